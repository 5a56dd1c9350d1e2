"""Trains one network."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from layers import Layers, Weights
from loss import loss
from network import Design, Refinement
from optimiser import State, updated

WARM_UP, OVERFLOW_WEIGHT = 200, 0.03


class Trainer:
    def __init__(self, design: Design, seed: int, rows: dict[str, Any], batch: int) -> None:
        """Compiles the step for arrays like `rows`, which need not be filled yet."""
        self.design, self.batch, self.rng = design, batch, np.random.default_rng(seed)
        shapes = {
            name: jax.ShapeDtypeStruct(array.shape, array.dtype) for name, array in rows.items()
        }
        self.layers = Layers({}, np.random.default_rng(seed))
        one = {name: jax.ShapeDtypeStruct((1, *s.shape[1:]), s.dtype) for name, s in shapes.items()}
        jax.eval_shape(lambda pair: Refinement(design, self.layers, pair).run().score, one)
        self.state = State.of(self.layers.weights)
        arguments = self.state, shapes, np.zeros(batch, np.int32), np.float32(0)
        self.compiled = jax.jit(self.step, donate_argnums=0).lower(*arguments).compile()

    def step(
        self, state: State, rows: dict[str, Array], chosen: Array, rate: Array
    ) -> tuple[State, dict[str, Array]]:
        pair = jax.lax.optimization_barrier({name: array[chosen] for name, array in rows.items()})

        def objective(weights: Weights) -> tuple[Array, dict[str, Array]]:
            layers = Layers(weights)
            total, figures = loss(Refinement(self.design, layers, pair).run(), pair)
            overflow = OVERFLOW_WEIGHT * jnp.stack(layers.overflows).sum()
            return total + overflow, figures | {"overflow": overflow}

        gradients, figures = jax.grad(objective, has_aux=True)(state.weights)
        return updated(state, gradients, rate), figures

    def advance(self, rows: dict[str, Array], steps: range, total: int) -> dict[str, float]:
        """Takes these of all steps, and returns their mean figures."""
        history = []
        for step in steps:
            rate = np.float32(min((step + 1) / WARM_UP, 1, (total - step) / (0.8 * total)))
            chosen = self.rng.integers(len(rows["range"]), size=self.batch, dtype=np.int32)
            self.state, figures = self.compiled(self.state, rows, chosen, rate)
            history.append(figures)
        sampled = jax.device_get(history[:: max(len(history) // 200, 1)])
        return {name: float(np.mean([figures[name] for figures in sampled])) for name in sampled[0]}
