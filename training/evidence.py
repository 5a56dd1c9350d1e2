"""What the images say of a disparity, as in kernels/stereo/refinement/evidence.cl."""

from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
from jax import Array

from layers import log_size, signed_log
from matcher import NONE

ACROSS_LEVELS, DOWN_LEVELS = (-83, -35, -15, -3, 1, 13, 33, 81), (-35, -7, 5, 33)
TRUSTED_CONTRAST, UNSEEN_COST, MAX_SHIFT = 128, 9, 12


def padded(image: Array, rows: int, columns: int) -> Array:
    return jnp.pad(image, ((0, 0), (rows, rows), (columns, columns)), "edge")


def census(image: Array, step: int, stagger: bool) -> tuple[Array, Array, Array]:
    """Descriptors, trusted bits and greys: see kernels/stereo/census_transform.cl."""
    _, height, width = image.shape
    wide = padded(image.astype(jnp.int32), 3, 4)
    sums = wide[:, :-1, :-1] + wide[:, 1:, :-1] + wide[:, :-1, 1:] + wide[:, 1:, 1:]
    if stagger:
        is_odd = (jnp.arange(height // 2) % 2 == 1)[:, None]

    def at(dx: int, dy: int) -> Array:
        rows = sums[:, 3 + dy : 3 + dy + height : 2]
        own, before = (rows[..., x : x + width : step] for x in (4 + dx, 3 + dx))
        return jnp.where(is_odd, before, own) if stagger else own

    window = [(dx, dy) for dy in range(-2, 3) for dx in range(-2, 3) if 0 < abs(dx) + abs(dy) < 4]
    contrasts = [at(*tap) - at(0, 0) for tap in window]
    across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1)
    down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1)

    def word(bits: list[Array]) -> Array:
        return jnp.asarray(sum(bit.astype(jnp.int32) << place for place, bit in enumerate(bits)))

    tests = [c < 0 for c in contrasts] + [across > level for level in ACROSS_LEVELS]
    bits = word(tests + [down > level for level in DOWN_LEVELS])
    trusted = word([jnp.abs(c) <= TRUSTED_CONTRAST for c in contrasts]) | -1 << len(window)
    return bits, trusted, at(0, 0) + 2 >> 2


def along_rows(plane: Array, columns: Array) -> Array:
    """`plane` at `columns`, which may have candidates on an axis before the pairs."""
    plane = jnp.expand_dims(plane, tuple(range(columns.ndim - 3)))
    return jnp.take_along_axis(
        plane, columns.clip(0, plane.shape[-1] - 1), -1, mode="promise_in_bounds"
    )


@dataclass
class Evidence:
    """The grid points that stand for the cells of one level. Disparities are in sixteenths."""

    step: int
    x: Array
    stagger: Array
    bits: Array
    trusted: Array
    winner: Array  # in whole steps
    # Whole rows.
    right: Array
    right_view: Array
    left_rows: Array
    right_rows: Array

    @staticmethod
    def of(pair: dict[str, Array], step: int) -> tuple["Evidence", Array]:
        """That of level 0, and its greys."""
        bits, trusted, grey = census(pair["left"], 2, False)
        right = census(pair["right"], step, step == 2)[0]
        rows = [
            image[:, ::2].astype(jnp.int32) + image[:, 1::2]
            for image in (pair["left"], pair["right"])
        ]
        bits, trusted, right = jax.lax.optimization_barrier((bits, trusted, right))
        x, stagger = jnp.arange(grey.shape[2]), (jnp.arange(grey.shape[1]) % step)[:, None]
        index, right_view = (pair[name].astype(jnp.int32) for name in ("winner", "right_view"))
        winner = 16 * (step * index + stagger)
        return Evidence(step, x, stagger, bits, trusted, winner, right, right_view, *rows), grey

    def at_level(self, level: int) -> "Evidence":
        middle = slice(2**level // 2, None, 2**level)
        points = [plane[:, middle, middle] for plane in (self.bits, self.trusted, self.winner)]
        rows = [
            plane[:, middle]
            for plane in (self.right, self.right_view, self.left_rows, self.right_rows)
        ]
        return Evidence(self.step, self.x[middle], self.stagger[middle], *points, *rows)

    def column(self, disparity: Array) -> Array:
        index = (disparity.astype(jnp.int32) - 16 * self.stagger + 8 * self.step) // (
            16 * self.step
        )
        return 2 // self.step * self.x - index

    def is_in_view(self, column: Array) -> Array:
        return (column >= 0) & (column < self.right.shape[-1])

    def cost(self, disparity: Array) -> Array:
        """From 0 to 64."""
        column = self.column(disparity)
        differing = jax.lax.population_count(
            (self.bits ^ along_rows(self.right, column)) & self.trusted
        )
        return 2.0 * jnp.where(self.is_in_view(column), differing, UNSEEN_COST)

    def subpixel(self) -> Array:
        """The winner, moved to the tip of a V through three costs of whole descriptors."""
        whole = replace(self, trusted=jnp.int32(-1))
        below, own, above = (whole.cost(self.winner + self.step * by) for by in (-16, 0, 16))
        run = jnp.maximum(jnp.maximum(below, above) - own, 2)
        shift = jnp.minimum((16 * jnp.abs(below - above) + run) // (2 * run), MAX_SHIFT)
        return self.winner + self.step * jnp.sign(below - above) * shift

    def occlusion(self, disparity: Array) -> Array:
        """How much nearer a thing the right camera sees there."""
        column = self.column(disparity)
        index = along_rows(self.right_view, column // (2 // self.step))
        nearer_by = 16 * (self.step * index + self.stagger) - disparity
        return jnp.where(self.is_in_view(column) & (index != NONE), signed_log(nearer_by), -32)

    def room(self, disparity: Array) -> Array:
        """How far the match lies from the right image's left edge."""
        return jnp.floor(signed_log(32 * self.x - disparity) / 2)

    def alignment(self, disparity: Array) -> tuple[Array, Array, Array, Array]:
        """The Gauss-Newton step of 4x2 pixels, and their mismatch, texture and offset in grey."""
        whole, part = jnp.divmod(disparity.astype(jnp.int32), 16)
        width = self.left_rows.shape[-1]
        first = jnp.broadcast_to(2 * self.x - 1, whole.shape).clip(0, width - 4)
        seen = (first - 1 - whole).clip(0, width - 5)
        left = [along_rows(self.left_rows, first + k) for k in range(4)]
        right = [along_rows(self.right_rows, seen + k) for k in range(5)]
        slopes = [right[k + 1] - right[k] for k in range(4)]
        errors = [16 * (left[k] - right[k + 1]) + part * slopes[k] for k in range(4)]
        error, slope, grey = (jnp.asarray(sum(terms)) for terms in (errors, slopes, left))
        pull = error * slope - 4 * sum(e * s for e, s in zip(errors, slopes, strict=True))
        hold = jnp.minimum((4 * sum(s * s for s in slopes) - slope * slope >> 4) + 16, 32767)
        step = jnp.sign(pull) * (
            (jnp.minimum(jnp.abs(pull) >> 4, MAX_SHIFT * hold) + hold // 2) // hold
        )
        mismatch = jnp.asarray(sum(jnp.abs(4 * e - error) for e in errors)) >> 6
        texture = jnp.asarray(sum(jnp.abs(4 * g - grey) for g in left)) >> 2
        return (
            step.astype(jnp.float32),
            log_size(mismatch),
            log_size(texture),
            signed_log(error >> 4),
        )
