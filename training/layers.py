"""The arithmetic of kernels/stereo/refinement, in floats that hold the same whole numbers.

Rounding passes gradients on unchanged. Arrays are pairs x rows x columns, with channels last and
candidates first.
"""

import math
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.lax import stop_gradient

# The activation that stands for 1.
ONE = 16
HEAD = ".head"
Weights = dict[str, dict[str, Any]]
# With a typical value, where that is not 0.
Feature: TypeAlias = Array | tuple[Array, int]


def rounded(x: Array) -> Array:
    return x + stop_gradient(jnp.floor(x + 0.5) - x)


def floored(x: Array) -> Array:
    return x + stop_gradient(jnp.floor(x) - x)


def log_size(x: Array) -> Array:
    """Eight steps for each doubling of |x| + 8, from 0 to 63."""
    bits = jax.lax.bitcast_convert_type(
        jnp.abs(stop_gradient(x)).astype(jnp.float32) + 8, jnp.int32
    )
    return jnp.minimum((bits - 0x41000000) >> 20, 63).astype(jnp.float32)


def signed_log(x: Array) -> Array:
    return jnp.sign(stop_gradient(x)) * log_size(x)


def quantised(layer: dict[str, Array]) -> tuple[Array, Array, Array]:
    """Whole weights and biases, and the bits that their sums drop."""
    largest = stop_gradient(jnp.abs(layer["weights"]).max())
    shift = jnp.clip(jnp.floor(jnp.log2(127 / largest)), 0, 10)
    scale = jnp.round(2**shift)
    return rounded(layer["weights"] * scale), rounded((ONE * layer["biases"] + 0.5) * scale), shift


@dataclass
class Layers:
    """Applies layers by name, and makes the weights of those that it has not met."""

    weights: Weights
    rng: np.random.Generator | None = None
    # For each layer in order of use, what its last inputs, the features, are centred on.
    centres: dict[str, list[int]] = field(default_factory=dict)
    # How far each layer's outputs overflow a byte, where they would have no gradient.
    overflows: list[Array] = field(default_factory=list)

    def linear(self, name: str, x: Array, side: int, biases: list[float], gain: float) -> Array:
        if name not in self.weights:
            assert self.rng
            shape = side, side, x.shape[-1], len(biases)
            noise = self.rng.standard_normal(shape, np.float32)
            spread = gain / math.sqrt(math.prod(shape[:3]))
            self.weights[name] = {"weights": spread * noise, "biases": np.array(biases, np.float32)}
        self.centres.setdefault(name, [])
        weights, bias, shift = quantised(self.weights[name])
        # Both are bytes, which this type holds exactly. It rounds a sum by under half a step.
        x, weights = x.astype(jnp.bfloat16), weights.astype(jnp.bfloat16)
        if side == 1:
            sums = x @ weights[0, 0]
        else:
            layout = "NHWC", "HWIO", "NHWC"
            sums = jax.lax.conv_general_dilated(
                x, weights, (1, 1), "SAME", dimension_numbers=layout
            )
        outputs = floored((sums.astype(jnp.float32) + bias) / jnp.round(2**shift))
        self.overflows.append((jax.nn.relu(jnp.abs(outputs) / ONE - 7) ** 2).mean())
        return outputs

    def dense(
        self, name: str, inputs: list[Array], features: list[Feature], channels: int
    ) -> Array:
        pairs = [feature if isinstance(feature, tuple) else (feature, 0) for feature in features]
        self.centres[name] = [centre for _, centre in pairs]
        centred = jnp.stack([value - centre for value, centre in pairs], -1)
        x = jnp.concatenate([*inputs, stop_gradient(centred)], -1)
        return self.linear(name, x, 1, [0.3] * channels, 1.0).clip(0, 127)

    def convolve(self, name: str, x: Array, count: int) -> Array:
        for n in range(count):
            x = self.linear(f"{name}.{n}", x, 3, [0.3] * x.shape[-1], 1.1).clip(0, 127)
        return x

    def head(self, name: str, inputs: list[Array], biases: list[float]) -> Array:
        """Eight signed outputs, on the first axis."""
        x = self.linear(name + HEAD, jnp.concatenate(inputs, -1), 1, biases, 0.05)
        return jnp.moveaxis(x.clip(-128, 127), -1, 0)


@dataclass
class Choice:
    """A blend of the candidates that lie within a tolerance of the likeliest one."""

    candidates: Array
    logits: Array
    is_best: Array
    weights: Array  # of all candidates
    kept: Array  # the same, but 0 outside the tolerance

    @staticmethod
    def among(candidates: Array, logits: Array, tolerance: int) -> "Choice":
        order = jnp.arange(len(logits)).reshape(-1, 1, 1, 1)
        rank = stop_gradient(logits) * 16 - order
        is_best = rank == rank.max(0)
        behind = (logits * is_best).sum(0) - logits
        steps = jnp.minimum(behind, 127).astype(jnp.int32)
        smooth = 128 * jnp.exp2(-behind / 8)
        weights = smooth + stop_gradient((128 - 8 * (steps & 7) >> (steps >> 3)) - smooth)
        is_near = jnp.abs(candidates - (candidates * is_best).sum(0)) <= tolerance
        return Choice(candidates, logits, is_best, weights, weights * is_near)

    def best(self, values: Array) -> Array:
        return (values * self.is_best).sum(0)

    def blend(self) -> Array:
        best = stop_gradient(self.best(self.candidates))
        mean = (self.kept * (self.candidates - best)).sum(0) / self.kept.sum(0)
        return best + mean + stop_gradient(jnp.sign(mean) * jnp.floor(jnp.abs(mean) + 0.5) - mean)
