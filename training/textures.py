"""The textures of the training scenes: computed ones, and a few photographs."""

import random
import string
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import skimage
from numpy.typing import NDArray

Plane = NDArray[np.float32]
Generator = np.random.Generator

SIDE = 512
# scikit-image ships these, and lists each as CC0 or as in the public domain.
PHOTOGRAPHS = ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "rocket.jpg", "text.png")
MATERIALS = ("brick.png", "grass.png", "gravel.png")
Y, X = np.indices((SIDE, SIDE), np.float32)


def noise(rng: Generator, slope: float, cutoff: float = 1.0) -> Plane:
    """Noise of unit variance whose amplitude falls with frequency to the power `slope`."""
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(SIDE), np.fft.fftfreq(SIDE))).clip(1 / SIDE)
    spectrum = np.fft.rfft2(rng.normal(size=(SIDE, SIDE))) * frequency**-slope
    return standardised(np.fft.irfft2(spectrum * np.exp(-((frequency / cutoff) ** 2))))


def standardised(image: NDArray[Any]) -> Plane:
    return np.asarray((image - image.mean()) / image.std(), np.float32)


def photograph(name: str) -> Plane:
    grey = skimage.io.imread(Path(skimage.data_dir) / name, as_gray=True).astype(np.float32)
    grey = cv2.resize(grey / grey.max(), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return standardised(np.log(grey + 0.1))


def dead_leaves(rng: Generator) -> Plane:
    """Overlapping shapes of all sizes, which have the statistics of photographs."""
    image, smallest = np.zeros((SIDE, SIDE), np.float32), rng.uniform(1.5, 14)
    are_round, aspect = rng.random() < 0.5, rng.uniform(0.1, 1)
    for size in np.minimum(smallest / np.sqrt(rng.random(int(2e4 / smallest**1.7))), 120):
        (x, y), grey = rng.integers(SIDE, size=2).tolist(), rng.normal()
        a, b = int(size), int(size * rng.uniform(aspect, 1))
        if are_round:
            cv2.ellipse(image, (x, y), (a, b), rng.uniform(0, 180), 0, 360, grey, -1)
        else:
            cv2.rectangle(image, (x - a, y - b), (x + a, y + b), grey, -1)
    return image


def lettering(rng: Generator) -> Plane:
    image, height = np.zeros((SIDE, SIDE), np.uint8), int(rng.integers(12, 70))
    for y in range(height, SIDE, height):
        line = "".join(rng.choice(list(string.ascii_letters + " " * 14), 70))
        cv2.putText(image, line, (0, y), int(rng.integers(5)), height / 36, 255, 1 + height // 20)
    return np.asarray(image * rng.choice([-1.0, 1.0]), np.float32)


def grain(rng: Generator) -> Plane:
    """Wood, cloth or brushed metal, along either axis."""
    streaks = cv2.blur(noise(rng, rng.uniform(0.3, 1)), (int(rng.integers(8, 120)), 1))
    return np.rot90(standardised(streaks), int(rng.integers(2)))


def wave(rng: Generator, along: Plane) -> Plane:
    cycles = rng.choice([4, 8, 12, 16, 24, 32, 48])
    return np.asarray(np.sin(2 * np.pi * cycles * along / SIDE), np.float32)


def stripes(rng: Generator) -> Plane:
    bars = np.tanh(rng.choice([0.5, 3, 10]) * (wave(rng, X) + rng.uniform(-0.7, 0.7)))
    return np.asarray(standardised(bars) + rng.choice([0, 0.4]) * wave(rng, Y))


def tiles(rng: Generator) -> Plane:
    """Tiles, windows or mesh: high along the joints."""
    joints = np.maximum(wave(rng, X), wave(rng, Y)) - rng.choice([0.3, 0.8, 0.93])
    return standardised(np.tanh(12 * joints))


def dots(rng: Generator) -> Plane:
    seeds = (rng.random((SIDE, SIDE)) < rng.uniform(0.004, 0.03)).astype(np.float32)
    return standardised(cv2.GaussianBlur(seeds, (0, 0), rng.uniform(0.8, 1.4)))


# Each kind's number of textures, and how the n-th is made. The sky takes the very first.
KINDS: dict[str, tuple[int, Callable[[Generator, int], Plane]]] = {
    "smooth": (6, lambda rng, _: noise(rng, rng.uniform(1.5, 2), rng.uniform(0.03, 0.1))),
    "rough": (16, lambda rng, _: noise(rng, rng.uniform(0, 1.3), rng.uniform(0.25, 1))),
    "material": (len(MATERIALS), lambda _, n: photograph(MATERIALS[n])),
    "picture": (len(PHOTOGRAPHS), lambda _, n: photograph(PHOTOGRAPHS[n])),
    "leaves": (20, lambda rng, _: dead_leaves(rng)),
    "patches": (8, lambda rng, _: np.floor(noise(rng, rng.uniform(1.2, 2), 0.2) * 1.5) % 3.3),
    "lettering": (6, lambda rng, _: lettering(rng)),
    "grain": (10, lambda rng, _: grain(rng)),
    "stripes": (12, lambda rng, _: stripes(rng)),
    "tiles": (12, lambda rng, _: tiles(rng)),
    "dots": (4, lambda rng, _: dots(rng)),
}
NUMBERED = [kind for kind, (count, _) in KINDS.items() for _ in range(count)]


def any_of(*kinds: str) -> int:
    """The number of a texture of one of these kinds."""
    kind = random.choice(kinds)
    return NUMBERED.index(kind) + random.randrange(KINDS[kind][0])


def atlas(seed: int) -> Plane:
    """A row for each texture, which holds it at every size from `SIDE` down to one texel."""
    rng, rows = np.random.default_rng(seed), []
    for count, make in KINDS.values():
        for n in range(count):
            levels = [standardised(make(rng, n)).clip(-3, 6)]
            while (side := len(levels[-1]) // 2) > 0:
                levels.append(levels[-1].reshape(side, 2, side, 2).mean((1, 3)))
            rows.append(np.concatenate(levels, axis=None))
    return np.stack(rows)
