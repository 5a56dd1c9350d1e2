"""Muon (Jordan and others, 2024) for the hidden layers' weights, and Adam for the rest."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from layers import HEAD, Weights

MUON_RATE, ADAM_RATE, DECAY, MOMENTUM = 0.009, 0.002, 0.05, 0.95


class State(NamedTuple):
    weights: Weights
    means: Weights
    squares: Weights

    @staticmethod
    def of(weights: Weights) -> "State":
        return State(weights, *(jax.tree.map(np.zeros_like, weights) for _ in range(2)))


def orthogonalised(kernels: list[Array]) -> list[Array]:
    """Each with its singular values near 1, by Newton-Schulz steps on all at once."""
    flat = [kernel.reshape(-1, kernel.shape[-1]).T for kernel in kernels]
    rows, columns = (max(m.shape[axis] for m in flat) for axis in (0, 1))
    x = jnp.stack([jnp.pad(m, ((0, rows - m.shape[0]), (0, columns - m.shape[1]))) for m in flat])
    x /= jnp.linalg.norm(x, axis=(1, 2), keepdims=True) + 1e-12
    for _ in range(5):
        gram = x @ x.mT
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return [
        x[i, : m.shape[0], : m.shape[1]].T.reshape(kernels[i].shape) for i, m in enumerate(flat)
    ]


def updated(state: State, gradients: Weights, rate: Array) -> State:
    """One step, at `rate` times the full rates."""
    norm = jnp.sqrt(sum((g * g).sum() for g in jax.tree.leaves(gradients)))
    gradients = jax.tree.map(lambda g: jnp.nan_to_num(g / jnp.maximum(norm, 1)), gradients)
    means = jax.tree.map(lambda m, g: MOMENTUM * m + (1 - MOMENTUM) * g, state.means, gradients)
    squares = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, state.squares, gradients)
    directions = jax.tree.map(lambda m, s: ADAM_RATE * m / (jnp.sqrt(s) + 1e-9), means, squares)
    hidden = [name for name in means if not name.endswith(HEAD)]
    ahead = [
        MOMENTUM * means[n]["weights"] + (1 - MOMENTUM) * gradients[n]["weights"] for n in hidden
    ]
    for name, direction in zip(hidden, orthogonalised(ahead), strict=True):
        directions[name]["weights"] = MUON_RATE * (
            direction + DECAY * state.weights[name]["weights"]
        )
    return State(jax.tree.map(lambda w, d: w - rate * d, state.weights, directions), means, squares)
