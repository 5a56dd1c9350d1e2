"""How wrong a refinement is. Errors are in pixels."""

import jax
import jax.numpy as jnp
from jax import Array

from dataset import TRUTH_SCALE, TRUTH_ZERO
from layers import ONE, Choice
from network import LEVELS, Result, children

# How much each level counts, from the pixels upwards.
LEVEL_WEIGHTS = (1.0, 0.6, 0.3, 0.2, 0.15)
THIN_WEIGHT = 4.0


class Targets:
    """A cell may stand for the nearest or the furthest surface in it."""

    def __init__(self, truth: Array, weight: Array, pair_weight: Array) -> None:
        self.pair_weight = pair_weight
        self.levels = {-1: (truth, truth, weight)}
        for level in range(LEVELS - 1):
            far, near, weights = (children(plane) for plane in self.levels[level - 1])
            far, near = (
                -self.nearest(-far, weights, 2**level),
                self.nearest(near, weights, 2**level),
            )
            # A pole has to live on the finest levels, if its gaps are to be filled.
            if level < 2:
                far = jnp.where(weights.max(0) > 1, near, far)
            self.levels[level] = far, near, weights.mean(0)

    @staticmethod
    def nearest(values: Array, weights: Array, tolerance: float) -> Array:
        top = jnp.where(weights > 0, values, -1e4).max(0)
        is_on_it = (weights > 0) & (values > top - 1.5 * tolerance)
        return (values * is_on_it).sum(0) / jnp.maximum(is_on_it.sum(0), 1)

    def error(self, level: int, sixteenths: Array) -> Array:
        far, near, _ = self.levels[level]
        return jnp.minimum(jnp.abs(sixteenths / 16 - far), jnp.abs(sixteenths / 16 - near))

    def mean(self, level: int, losses: Array) -> Array:
        return LEVEL_WEIGHTS[level + 1] * (losses * self.levels[level][2] * self.pair_weight).mean()


def is_thin(truth: Array) -> Array:
    """Poles and cables have few pixels, and matter most."""

    def largest(plane: Array, window: tuple[int, int, int]) -> Array:
        return jnp.asarray(
            jax.lax.reduce_window(plane, -jnp.inf, jax.lax.max, window, (1, 1, 1), "SAME")
        )

    def opened(side: int) -> Array:
        plane = -largest(largest(-truth, (1, 1, side)), (1, side, 1))
        return largest(largest(plane, (1, 1, side)), (1, side, 1))

    return truth > opened(9) + 3


def missed(choice: Choice, errors: Array, tolerance: float, worth: Array | int = 1) -> Array:
    """Minus the logarithm of the chance that a good candidate is chosen."""
    goodness = worth / (1 + (jax.lax.stop_gradient(errors) / tolerance) ** 4)
    return -jnp.log((jax.nn.softmax(choice.logits * jnp.log(2) / 8, 0) * goodness).sum(0) + 0.03)


def cross_entropy(logit: Array, label: Array, weight: Array | int = 1) -> Array:
    return (weight * (jax.nn.softplus(logit) - logit * label)).mean()


def loss(result: Result, pair: dict[str, Array]) -> tuple[Array, dict[str, Array]]:
    """Also returns some percentages to watch."""
    truth, top = pair["truth"] / TRUTH_SCALE - TRUTH_ZERO, pair["range"][:, None, None] - 1
    is_known = pair["truth"] > 0
    is_in_range = is_known & (truth > -1) & (truth < top + 1)
    thin = is_thin(truth) & is_in_range
    is_right = is_known & (jnp.abs(result.disparity / 16 - truth) <= 2)
    # A pair that can hardly be matched has little to teach about disparity.
    pair_weight = 0.3 / (0.2 + (is_in_range & ~is_right).mean((1, 2), keepdims=True))
    targets = Targets(truth, is_in_range + THIN_WEIGHT * thin, pair_weight)

    total = jnp.zeros(())
    for level, value, share in result.values:
        error = targets.error(level, value) / 2 ** max(level - 1, 0)
        total += share * targets.mean(
            level, 0.4 * jnp.log1p(error / 0.2) + jax.nn.sigmoid(2.5 * (error - 2))
        )
    for level, choice, tolerance in result.choices:
        total += 0.6 * targets.mean(
            level, missed(choice, targets.error(level, choice.candidates), tolerance)
        )
    for level, choice in result.poolings:
        far, near, weight = (children(plane) for plane in targets.levels[level])
        errors = jnp.minimum(
            jnp.abs(choice.candidates / 16 - far), jnp.abs(choice.candidates / 16 - near)
        )
        total += (
            0.1
            * (
                missed(choice, errors, 2 << level, (weight + 1) / (weight.max(0) + 1))
                * weight.mean(0)
                * (weight.min(0) > 0)
            ).mean()
        )

    # To see through a thin obstacle is the worst mistake.
    is_missed = thin & (result.disparity / 16 < truth - 3)
    stakes = jnp.where(is_right, 1, jnp.maximum(pair["stakes"], 1)) + 2 * thin + 3 * is_missed
    # Nothing is quite certain, which also keeps the logit inside its byte.
    label = 0.002 + 0.996 * (is_right & (pair["stakes"] > 0))
    doubt = cross_entropy((result.score - 127.5) / ONE, label, stakes)
    total += 1.5 * doubt
    for logit, is_out in (result.is_near, truth > top + 2), (result.is_far, truth < -2):
        total += 0.4 * cross_entropy(
            logit / ONE, 0.001 + 0.99 * children(is_out & is_known).mean(0)
        )

    is_published = result.score >= 148
    return total, {
        "loss": total,
        "doubt": doubt,
        "bad2": 100 * (is_in_range & ~is_right).sum() / (is_in_range.sum() + 1),
        "thin": 100 * (thin & is_right & is_published).sum() / (thin.sum() + 1),
        "density": 100 * is_published.mean(),
        "wrong": 100 * (is_published & ~is_right).sum() / (is_published.sum() + 1),
    }
