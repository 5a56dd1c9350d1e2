"""Has the real matcher, through `matcher.rs`, find the matches that the networks refine."""

import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

REGION, MAX_MARGIN = 16, 40
NONE = 255
# The mark of a match that passed the left-right check but not the speckle filter, and of one
# that only lacked margin. See `rejected` in kernels/stereo/common.cl.
SPECKLE, AMBIGUOUS = -69, -68


def empty_matches(height: int, width: int) -> dict[str, Bytes]:
    """One pair's planes. Indices are bytes, so a range must be under 256."""
    grid = (height + 1) // 2, (width + 1) // 2
    planes = ("winner", "right_view", "filled", "checks", "margin")
    regions = np.empty((-(-grid[0] // REGION), -(-grid[1] // REGION), 8), np.uint8)
    return {name: np.empty(grid, np.uint8) for name in planes} | {"regions": regions}


class Matcher:
    def __init__(
        self, program: Path, size: tuple[int, int], search: int, presets: list[str]
    ) -> None:
        self.size, self.presets = size, presets
        command = [str(word) for word in (program, size[1], size[0], search, *presets)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def match(self, left: Bytes, right: Bytes) -> dict[str, dict[str, Bytes]]:
        assert self.process.stdin
        self.process.stdin.write(left.tobytes() + right.tobytes())
        self.process.stdin.flush()
        return {preset: self.read() for preset in self.presets}

    def read(self) -> dict[str, Bytes]:
        assert self.process.stdout
        out = empty_matches(*self.size)
        grid, regions = out["winner"], out["regions"]
        words = np.frombuffer(self.process.stdout.read(10 * grid.size), np.int16)
        winner, right_view, kept, filled, margin = words.reshape(5, *grid.shape)
        out["winner"][:], out["right_view"][:], out["filled"][:] = winner, right_view & NONE, filled
        out["checks"][:] = 3 * (kept >= 0) + 2 * (kept == SPECKLE) + (kept == AMBIGUOUS)
        out["margin"][:] = margin.clip(0, MAX_MARGIN)
        regions.flat[:] = np.frombuffer(self.process.stdout.read(regions.size), np.uint8)
        return out
