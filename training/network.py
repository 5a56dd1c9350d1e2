"""The refinement, stage by stage as in kernels/stereo/refinement. docs/stereo.md explains it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from evidence import Evidence
from layers import Choice, Feature, Layers, floored, log_size, rounded, signed_log

LEVELS = 5
ONE_SURFACE, ONE_SLOPE = 32, 48
POLE_WIDTH, POLE_ROWS, NO_GREY, NO_MATCH = 3, 4, 1024, -1024
NINE = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]


class Design(NamedTuple):
    step: int  # the preset's, in src/stereo/preset.rs
    channels: tuple[int, ...]  # for each level
    encoder_depths: tuple[int, ...]  # convolutions
    decoder_depths: tuple[int, ...]
    spacings: tuple[int, ...] = ()  # of further passes over level 0
    is_lean: bool = False  # proposals have four candidates, not nine, and are not aligned


DESIGNS = {
    "fast": Design(2, (8, 16, 16, 24, 24), (0, 0, 1, 0, 1), (1, 1, 1, 1), is_lean=True),
    "balanced": Design(1, (16, 24, 32, 48, 48), (1, 1, 1, 1, 2), (1, 1, 2, 2)),
    "accurate": Design(1, (24, 40, 64, 64, 64), (1, 1, 1, 1, 2), (1, 2, 2, 2), (2,)),
}


class Cells(NamedTuple):
    disparity: Array
    grey: Array
    trust: Array
    activations: Array


@dataclass
class Result:
    disparity: Array = field(init=False)
    score: Array = field(init=False)
    is_near: Array = field(init=False)
    is_far: Array = field(init=False)
    # For the loss: every choice with its level, where the pixels are level -1.
    poolings: list[tuple[int, Choice]] = field(default_factory=list)
    choices: list[tuple[int, Choice, int]] = field(default_factory=list)
    values: list[tuple[int, Array, float]] = field(default_factory=list)


def beside(plane: Array, by: int, axis: int, outside: Array | int) -> Array:
    places = np.arange(plane.shape[axis]) + by
    is_inside = (places >= 0) & (places < len(places))
    is_inside = is_inside if axis == 2 else is_inside[:, None]
    return jnp.where(is_inside, jnp.roll(plane, -by, axis), outside)


def shifted(plane: Array, offsets: list[tuple[int, int]], spacing: int = 1) -> Array:
    """A step that would leave the plane is not taken."""
    rows = {dy: beside(plane, spacing * dy, 1, plane) for _, dy in offsets}
    return jnp.stack([beside(rows[dy], spacing * dx, 2, rows[dy]) for dx, dy in offsets])


def steps(disparity: Array, grey: Array) -> list[Array]:
    """To the four neighbours."""
    cross = [(-1, 0), (1, 0), (0, -1), (0, 1)]
    return [
        *signed_log(shifted(disparity, cross) - disparity),
        *signed_log(8 * (shifted(grey, cross) - grey)),
    ]


def children(plane: Array) -> Array:
    """The 2x2 blocks, on a new first axis."""
    pairs, height, width, *rest = plane.shape
    blocks = plane.reshape(pairs, height // 2, 2, width // 2, 2, *rest)
    return jnp.moveaxis(blocks, (2, 4), (0, 1)).reshape(4, pairs, height // 2, width // 2, *rest)


def doubled(plane: Array, axis: int) -> Array:
    return plane.repeat(2, axis).repeat(2, axis + 1)


def four_nearest(plane: Array) -> Array:
    """For each place of the level below: its parent, the cell beside that, the one above or below,
    and the diagonal one."""
    nine = doubled(shifted(plane, NINE), 2)
    is_right, is_lower = sides(nine[0], 2) > 0, sides(nine[0], 1) > 0
    left, middle, right = (jnp.where(is_lower, nine[6 + i], nine[i]) for i in range(3))
    return jnp.stack(
        [nine[4], jnp.where(is_right, nine[5], nine[3]), middle, jnp.where(is_right, right, left)]
    )


def places_of_four(plane: Array) -> tuple[Array, Array]:
    """Theirs, in quarters of a cell."""
    dx, dy = jnp.array([[-1.0, 3, -1, 3], [-1, -1, 3, 3]]).reshape(2, 4, 1, 1, 1)
    return dx * sides(plane, 2), dy * sides(plane, 1)


def affinity(c: Array, cues: list[Array], gap: Array, dx: Array, dy: Array) -> Array:
    """Candidates' logits, from three cues, their `gap` in disparity and their place."""
    terms = [*cues, signed_log(gap), log_size(gap), dx * dx + dy * dy, 4 * dx, 4 * dy]
    return floored(jnp.asarray(sum(c[i] * term for i, term in enumerate(terms))) / 16)


class Refinement:
    def __init__(self, design: Design, layers: Layers, pair: dict[str, Array]) -> None:
        self.design, self.layers, self.pair, self.result = design, layers, pair, Result()
        self.evidence, self.grey = Evidence.of(pair, design.step)
        self.top = 16.0 * (pair["range"][:, None, None] - 1)
        self.winner = self.evidence.subpixel().clip(0, self.top)

    def run(self) -> Result:
        pyramid = [self.encode_matches()]
        for level in range(1, LEVELS):
            pyramid.append(self.encode_level(level, pyramid[-1]))
        cells = pyramid.pop()
        for level in reversed(range(LEVELS - 1)):
            cells, verdict = self.decode(f"decode{level}", level, pyramid[level], cells, 0)
        for n, spacing in enumerate(self.design.spacings):
            cells, verdict = self.decode(f"again{n}", 0, cells, cells, spacing)
        self.result.is_near, self.result.is_far = verdict[6], verdict[7]
        self.upsample(cells, 128 + verdict[5])
        return self.result

    def encode_matches(self) -> Cells:
        e, pair, grey = self.evidence, self.pair, self.grey.astype(jnp.float32)
        filled = 16.0 * (e.step * pair["filled"].astype(jnp.int32) + e.stagger)
        is_kept = pair["checks"] == 3
        start = jnp.where(is_kept, self.winner, filled).clip(0, self.top)
        step, mismatch, texture, offset = e.alignment(start)
        own = (start + is_kept * step).clip(0, self.top)
        flanks = e.cost(start - 32) + e.cost(start + 32)
        features: list[Feature] = [
            *steps(16.0 * e.step * pair["filled"], grey),
            *((jnp.floor(grey / 4), 32), (texture, 24), (mismatch, 16), offset),
            *(
                (1.0 * pair["margin"], 16),
                (16.0 * pair["checks"], 32),
                signed_log(self.winner - start),
                e.occlusion(start),
            ),
            *(
                (cost, 16)
                for cost in (e.cost(start), e.cost(self.winner), flanks / 2, e.cost(0 * start))
            ),
            *(e.room(start), jnp.floor(log_size(start) / 2), (log_size(self.top - start), 48)),
            (2.0 * jax.lax.population_count(e.trusted), 56),
            *self.thin_things(jnp.where(is_kept, e.winner, NO_MATCH), filled, grey),
        ]
        x = self.layers.dense("encode0", [], features, self.design.channels[0])
        return Cells(
            own, grey, 0 * grey, self.layers.convolve("encode0", x, self.design.encoder_depths[0])
        )

    def thin_things(self, kept: Array, filled: Array, grey: Array) -> list[Feature]:
        """A pole or a cable is too thin for the levels above to see."""
        column = (beside(kept, dy, 1, NO_MATCH) for dy in range(-POLE_ROWS, POLE_ROWS + 1))
        rows = jnp.asarray(sum(7.0 * (abs(match - self.winner) < ONE_SURFACE) for match in column))
        both = jnp.stack([beside(filled, dx, 2, NO_MATCH) for dx in (-POLE_WIDTH, POLE_WIDTH)])
        lead = jnp.where(both.min(0) < 0, 0, self.winner - both.max(0))

        def contrast(axis: int) -> Feature:
            before, after = (beside(grey, by, axis, NO_GREY) for by in (-POLE_WIDTH, POLE_WIDTH))
            return log_size(4 * (abs(before - grey) + abs(after - grey))), 24

        return [(rows, 40), signed_log(lead), contrast(2), contrast(1)]

    def encode_level(self, level: int, finer: Cells) -> Cells:
        disparities, inputs = children(finer.disparity), children(finer.activations)
        choice = Choice.among(disparities, inputs[..., 0], ONE_SURFACE << level - 1)
        self.result.poolings.append((level - 1, choice))
        own, grey = choice.blend(), choice.best(children(finer.grey))
        words = inputs.reshape(*inputs.shape[:-1], -1, 4)
        by_word = jnp.moveaxis(words, 0, -2).reshape(*own.shape, -1)
        side = 2 ** (LEVELS - 1 - level)
        region = jnp.floor(self.pair["regions"].repeat(side, 1).repeat(side, 2) / 4)
        features: list[Feature] = [
            *steps(own, grey),
            *(log_size(disparities.max(0) - own), log_size(disparities.min(0) - own)),
            *(self.evidence.at_level(level).room(own), jnp.floor(log_size(own) / 2)),
            *(region[..., 0], region[..., 1], (region[..., 3], 32), region[..., 5]),
        ]
        x = self.layers.dense(f"encode{level}", [by_word], features, self.design.channels[level])
        x = self.layers.convolve(f"encode{level}", x, self.design.encoder_depths[level])
        return Cells(own, grey, choice.best(inputs[..., 0]), x)

    def decode(
        self, name: str, level: int, own: Cells, source: Cells, spacing: int
    ) -> tuple[Cells, Array]:
        """With a `spacing`, the candidates come from this level, and else from the one above."""
        e, layers = self.evidence.at_level(level), self.layers
        across, down = sides(own.grey, 2), sides(own.grey, 1)
        inputs = [own.activations] if spacing else [own.activations, doubled(source.activations, 1)]
        if self.design.is_lean:
            disparities, greys, trusts = (four_nearest(plane) for plane in source[:3])
            (dx, dy), central = places_of_four(own.grey), disparities[0]
            slopes = across * (disparities[1] - central), down * (disparities[2] - central)
        else:
            nines = [shifted(plane, NINE, spacing or 1) for plane in source[:3]]
            dx, dy = 4.0 * jnp.array(NINE).T.reshape(2, 9, 1, 1, 1)
            if not spacing:
                nines, dx, dy = [doubled(nine, 2) for nine in nines], dx - across, dy - down
            disparities, greys, trusts = nines
            central = disparities[4]
            slopes = disparities[5] - disparities[3], disparities[7] - disparities[1]

        c = layers.head(f"{name}.propose", inputs, [-0.5, -0.2, -0.2, 0, 0, -1.0, 0, 0])
        contrasts = log_size(8 * (greys - own.grey))
        cues = [contrasts, log_size(disparities - own.disparity), e.cost(disparities)]
        logits = trusts + affinity(c, cues, disparities - central, dx, dy)
        choice = Choice.among(disparities, logits, ONE_SLOPE << level)
        proposal = choice.blend()
        step = mismatch = jnp.zeros_like(proposal)
        if level == 0 and not self.design.is_lean:
            step, mismatch, _, _ = e.alignment(proposal)
        features: list[Feature] = [
            *(
                signed_log(proposal - own.disparity),
                (e.cost(proposal), 16),
                e.occlusion(proposal),
                e.room(proposal),
            ),
            *(
                (mismatch, 16),
                2 * step,
                log_size(disparities.max(0) - proposal),
                log_size(disparities.min(0) - proposal),
            ),
            *(signed_log(slope) for slope in slopes),
            *(
                (choice.best(contrasts), 16),
                (floored(64 * choice.kept.sum(0) / choice.weights.sum(0)), 64),
            ),
        ]
        x = layers.dense(name, inputs, features, self.design.channels[level])
        x = layers.convolve(name, x, self.design.decoder_depths[level])

        verdict = layers.head(f"{name}.select", [x], [0, -2, 0, 0, 0, 1, -3, -3])
        moved = (
            proposal + floored(verdict[2] * 2**level / 2) + floored((verdict[3] * step + 8) / 16)
        )
        candidates = jnp.stack(
            [moved, own.disparity, own.disparity if level else self.winner]
        ).clip(0, self.top)
        selection = Choice.among(
            candidates, jnp.stack([0 * moved, verdict[0], verdict[1]]), ONE_SURFACE
        )
        selected = selection.blend()
        self.result.choices += [(level, choice, 2 << level), (level, selection, max(2, 1 << level))]
        self.result.values += [(level, moved, 0.4), (level, selected, 0.6)]
        return Cells(selected, own.grey, verdict[4], x), verdict

    def upsample(self, cells: Cells, score: Array) -> None:
        pixels = self.pair["left"].astype(jnp.float32)
        disparities, greys, trusts, scores = (four_nearest(plane) for plane in (*cells[:3], score))
        c = doubled(
            self.layers.head("upsample", [cells.activations], [-0.8, 0, 0, 0, 0, -1.5, 0, 0]), 2
        )
        dx, dy = places_of_four(pixels)
        doubt = jax.lax.stop_gradient(jnp.floor((255 - scores) / 4))
        cues = [log_size(8 * (greys - pixels)), log_size(8 * (greys - greys[0])), doubt]
        choice = Choice.among(
            disparities,
            trusts + affinity(c, cues, disparities - disparities[0], dx, dy),
            ONE_SURFACE,
        )
        nine, weights = (
            shifted(cells.disparity, NINE),
            jnp.array([9.0, 3, 3, 1]).reshape(4, 1, 1, 1),
        )
        is_smooth = doubled(nine.max(0) - nine.min(0) <= ONE_SLOPE, 1)
        disparity, score = ((weights * values).sum(0) / 16 for values in (disparities, scores))
        at_edge = (choice.kept * scores).sum(0) / choice.weights.sum(0)
        self.result.disparity = jnp.where(is_smooth, rounded(disparity), choice.blend())
        self.result.score = floored(jnp.where(is_smooth, score, at_edge))
        self.result.choices.append((-1, choice, 2))
        self.result.values.append((-1, self.result.disparity, 1.0))


def sides(plane: Array, axis: int) -> Array:
    """-1 in the first half of each block of two, and 1 in the second."""
    signs = jnp.arange(plane.shape[axis]) % 2 * 2.0 - 1
    return signs if axis == 2 else signs[:, None]
