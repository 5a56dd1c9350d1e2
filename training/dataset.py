"""Renders and matches the training pairs, on all cores."""

import mmap
import multiprocessing
import os
import random
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import DTypeLike, NDArray

import textures
from cameras import photographed
from matcher import Matcher, empty_matches
from render import HEIGHT, WIDTH, Renderer
from scenes import stereo_pair

RANGES = (48, 64, 96, 160)
# Truth is kept in 16 bits, with 0 for none.
TRUTH_ZERO, TRUTH_SCALE = 256, 64


class Dataset:
    """Arrays of `count` rows, which processes of its own fill in the background."""

    def __init__(self, seed: int, count: int, program: Path, presets: list[str]) -> None:
        self.seed, self.count, self.program = seed, count, program
        self.atlas = textures.atlas(seed)
        kinds = {"left": np.uint8, "right": np.uint8, "truth": np.uint16, "stakes": np.uint8}
        self.pairs = {name: self.shared((HEIGHT, WIDTH), kind) for name, kind in kinds.items()}
        self.pairs["range"] = np.resize(np.array(RANGES, np.int32), count)
        planes = empty_matches(HEIGHT, WIDTH)
        self.matches = {
            preset: {name: self.shared(plane.shape, np.uint8) for name, plane in planes.items()}
            for preset in presets
        }
        # A process keeps to one range, since each needs programs of its own.
        workers = len(RANGES) * max(1, len(os.sched_getaffinity(0)) // len(RANGES) - 1)
        shares = [range(first, count, workers) for first in range(workers)]
        fork = multiprocessing.get_context("fork")
        self.workers = [fork.Process(target=self.fill, args=(s,), daemon=True) for s in shares if s]
        for worker in self.workers:
            worker.start()

    def shared(self, shape: tuple[int, ...], kind: DTypeLike) -> NDArray[Any]:
        size = self.count * int(np.prod(shape)) * np.dtype(kind).itemsize
        return np.frombuffer(mmap.mmap(-1, size), kind).reshape(self.count, *shape)

    def fill(self, rows: range) -> None:
        cv2.setNumThreads(0)
        search, renderer = int(self.pairs["range"][rows[0]]), Renderer(self.atlas)
        matcher = Matcher(self.program, (HEIGHT, WIDTH), search, list(self.matches))
        for row in rows:
            random.seed(f"{self.seed} {row}")
            rng = np.random.default_rng([self.seed, row])
            left, right, truth, stakes = photographed(rng, stereo_pair(renderer, search))
            self.pairs["left"][row], self.pairs["right"][row] = left, right
            self.pairs["stakes"][row] = stakes
            stored = ((truth + TRUTH_ZERO) * TRUTH_SCALE).clip(1, 65535)
            self.pairs["truth"][row] = np.nan_to_num(stored).round()
            for preset, planes in matcher.match(left, right).items():
                for name, plane in planes.items():
                    self.matches[preset][name][row] = plane

    def wait(self) -> None:
        for worker in self.workers:
            worker.join()
            if worker.exitcode:
                raise RuntimeError("a process that renders the pairs failed")
