"""From radiance to what a pair of real cameras delivers, faults and all."""

import math
from random import choice, gauss, randint, uniform

import cv2
import numpy as np
from numpy.typing import NDArray

from render import HEIGHT, WIDTH
from scenes import HIGH_STAKES, Pair
from textures import Generator, Plane
from things import chance, spread

Grey = NDArray[np.uint8]
Y, X = np.indices((HEIGHT, WIDTH), np.float32)
OFF_CENTRE = ((X - WIDTH / 2) ** 2 + (Y - HEIGHT / 2) ** 2) / (WIDTH / 2) ** 2


def blurred(image: Plane, sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma))


def white(rng: Generator, rows: int = HEIGHT, columns: int = WIDTH) -> Plane:
    return rng.standard_normal((rows, columns), np.float32)


def blotches(rng: Generator, count: int) -> Plane:
    """Smooth noise with about `count` blotches across the image."""
    return np.asarray(
        cv2.resize(
            white(rng, count // 2 + 1, count), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC
        )
    )


def glare() -> Plane:
    """A light in the lens: its core, its veil, its rays and its ghosts."""
    x, y = uniform(0, WIDTH), uniform(-0.2, 0.8) * HEIGHT
    distance, angle = np.hypot(X - x, Y - y), np.arctan2(Y - y, X - x)
    light = spread(0.2, 4) * np.exp(-((distance / spread(10, 90)) ** 2))
    light += spread(0.02, 0.6) * np.exp(-distance / spread(50, 400))
    for _ in range(randint(0, 2)):
        rays = np.exp(spread(4, 150) * (np.cos(randint(2, 18) * angle + uniform(0, 6.3)) - 1))
        light += spread(0.05, 0.9) * rays * np.exp(-distance / spread(50, 300))
    for along in (uniform(0.3, 2) for _ in range(choice((0, 0, 1, 4)))):
        ghost = np.hypot(X - x - along * (WIDTH / 2 - x), Y - y - along * (HEIGHT / 2 - y))
        light += spread(0.01, 0.2) * ((spread(8, 60) - ghost) / spread(1, 8)).clip(0, 1)
    return np.asarray(light, np.float32)


def streak() -> Plane:
    """The kernel of a motion blur."""
    kernel, angle, reach = np.zeros((25, 25), np.float32), gauss(0, 0.6), spread(1.5, 11)
    dx, dy = round(reach * math.cos(angle)), round(reach * math.sin(angle))
    cv2.line(kernel, (12 - dx, 12 - dy), (12 + dx, 12 + dy), 1.0)
    return np.asarray(kernel / kernel.sum())


def through_lenses(rng: Generator, pair: list[Plane]) -> list[Plane]:
    exposure = spread(0.4, 1.3) / max(float(np.quantile(pair[0][::8, ::8], 0.93)), 1e-4)
    softness = spread(0.8, 1.8) if chance(0.12) else uniform(0.2, 0.7)
    mismatch = 0.5 if chance(0.15) else 0.06
    vignetting = exposure * (1 - chance(0.5) * uniform(0, 0.5) * OFF_CENTRE)
    pair = [
        blurred(image, softness * spread(0.85, 1.18)) * vignetting * math.exp(gauss(0, mismatch))
        for image in pair
    ]
    if chance(0.05):
        kernel = streak()
        pair = [np.asarray(cv2.filter2D(image, -1, kernel)) for image in pair]
    if chance(0.1):
        light, shift = glare(), chance(0.3) * randint(-6, 6)
        shares = (1.0, 1.0) if chance(0.6) else (uniform(0, 1), uniform(0, 1))
        pair = [pair[0] + shares[0] * light, pair[1] + shares[1] * np.roll(light, shift, 1)]
    if chance(0.03):
        side, dirt = randint(0, 1), (2 * blotches(rng, randint(4, 14)) - 1.5).clip(0, 1)
        pair[side] += dirt * (uniform(0.2, 1) * blurred(pair[side], 6) - pair[side])
    return pair


def through_sensors(rng: Generator, pair: list[Plane]) -> list[Grey]:
    is_dusk = chance(0.09)
    electrons = spread(100, 3000) if is_dusk else spread(6e3, 3e5) if chance(0.95) else 1e9
    read_noise, gamma = spread(1, 6), 1 / uniform(1.5, 2.4)
    brightness = 255 * (spread(0.1, 1) if chance(0.5 if is_dusk else 0.05) else 1)
    demosaicing, sharpening = uniform(0.2, 0.7), chance(0.25) * uniform(0.3, 1.5)
    floor = spread(0.3, 2.5) * chance(0.35)
    pattern: NDArray[np.floating] = np.zeros_like(X)
    if chance(0.08):
        columns = chance(0.5) * uniform(0, 1.5) * white(rng, 1)
        pattern = spread(0.5, 6) * (
            blurred(white(rng), uniform(0.2, 0.7)) * uniform(0.3, 1.3) + columns
        )
    quality = randint(15, 92) if chance(0.1) else 0

    def develop(light: Plane) -> Grey:
        deviation = np.sqrt(light.clip(0) * electrons + read_noise**2) / electrons
        noisy = light + deviation * blurred(white(rng), demosaicing)
        image = (
            brightness * noisy.clip(0, 1) ** (gamma * spread(0.97, 1.03))
            + pattern
            + floor * white(rng)
        )
        image += sharpening * (image - blurred(image, 1.2))
        grey = np.rint(image.clip(0, 255)).astype(np.uint8)
        if quality:
            grey = cv2.imdecode(
                cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 0
            )
        return np.asarray(grey)

    return [develop(light) for light in pair]


def photographed(rng: Generator, scene: Pair) -> Pair:
    pair, truth, stakes = through_lenses(rng, [scene.left, scene.right]), scene.truth, scene.stakes
    if chance(0.025):
        side = randint(0, 1)
        covered = np.full_like(scene.left, spread(1e-4, 0.05))
        pair[side] = choice(
            (covered, pair[side][::-1].copy(), np.roll(pair[side], randint(20, 200), 0))
        )
        truth[:], stakes[:] = np.nan, HIGH_STAKES
    images = through_sensors(rng, pair)
    if chance(0.03):
        # The black borders that rectification leaves.
        bend = uniform(0.02, 0.2)
        for side, image in enumerate(images):
            across, down = (
                abs(2 * X / WIDTH - 1 + gauss(0, 0.03)),
                abs(2 * Y / HEIGHT - 1 + gauss(0, 0.02)),
            )
            border = (
                np.maximum(across + bend * (1 - down**2) / 2, down + bend * (1 - across**2)) > 1
            )
            image[border] = 0
            truth[border & (side == 0)] = np.nan
    return Pair(images[0], images[1], truth, stakes)
