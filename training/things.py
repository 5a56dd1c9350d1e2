"""Materials, and the things that scenes are furnished with. x is right, y down and z ahead."""

import math
from dataclasses import replace
from random import choice, gauss, randint, random, uniform

from render import BALL, BOX, CYLINDER, HEIGHT, ROUNDED, WIDTH, Material, Solid, Texture, Vector
from textures import any_of

# Its centre, radii, material and roundness.
Part = tuple[Vector, Vector, Material, Vector]

UPRIGHT = (0.0, 0.0, 0.0)
PRINTS = ("leaves", "leaves", "picture", "patches", "lettering", "rough", "material", "grain")


def chance(probability: float) -> bool:
    return random() < probability


def spread(low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return math.exp(uniform(math.log(low), math.log(high)))


def tumbled() -> Vector:
    return uniform(0, 6.3), uniform(0, 6.3), uniform(0, 6.3)


class Stage:
    """Solids before a camera at the origin, which is `height` above the ground."""

    def __init__(self, focal: float, height: float, pitch: float) -> None:
        self.focal, self.height, self.pitch = focal, height, pitch
        self.solids: list[Solid] = []
        self.bareness = uniform(0, 0.5)

    def add(
        self,
        centre: Vector,
        radii: Vector,
        material: Material,
        shape: Vector = BOX,
        angles: Vector = UPRIGHT,
    ) -> None:
        self.solids.append(Solid(centre, radii, shape, angles, material))

    def pixel(self, distance: float) -> float:
        """The metres that a pixel covers."""
        return max(distance, 0.1) / self.focal

    def in_view(self, distance: float) -> Vector:
        x, y = (uniform(-0.55, 0.55) * side * self.pixel(distance) for side in (WIDTH, HEIGHT))
        cos, sin = math.cos(self.pitch), math.sin(self.pitch)
        return x, y * cos + distance * sin, distance * cos - y * sin

    def on_ground(self, distance: float) -> Vector:
        return self.in_view(distance)[0], self.height, distance

    def plain(self, distance: float) -> Material:
        pixel = self.pixel(distance)
        shading = Texture(any_of("smooth"), pixel * spread(0.5, 5), spread(0.01, 0.15))
        fine = Texture(any_of("rough", "grain"), pixel * spread(0.6, 2), spread(0.008, 0.09))
        return Material(spread(0.08, 0.9), shading, fine)

    def rough(self, distance: float) -> Material:
        pixel = self.pixel(distance)
        coarse = Texture(
            any_of("rough", "material", "leaves"), pixel * spread(0.7, 4), spread(0.1, 0.8)
        )
        fine = Texture(any_of("rough", "material"), pixel * spread(0.4, 1.5), spread(0.12, 0.7))
        return Material(spread(0.06, 0.6), coarse, fine)

    def material(self, distance: float) -> Material:
        """Anything that a surface may be."""
        pixel, material = self.pixel(distance), self.plain(distance)
        if not chance(self.bareness):
            kinds = ("tiles", "tiles", "stripes", "dots") if chance(0.15) else PRINTS
            strength = spread(0.15, 1.1) * choice((-1, 1))
            material.coarse = Texture(any_of(*kinds), pixel * spread(0.35, 2.5), strength)
            material.fine = material.fine._replace(strength=spread(0.04, 0.35))
            material.albedo *= 0.7
        material.gloss = chance(0.3) * spread(0.05, 1.5)
        material.mirror = chance(0.08) * spread(0.02, 0.3)
        return material

    def ground(self, material: Material, reach: float) -> None:
        self.add((0, self.height + 0.5, 0), (reach, 0.5, reach), material)

    def assemble(self, foot: Vector, yaw: float, parts: list[Part]) -> None:
        """Parts whose centres are given as right, up and ahead of `foot`."""
        cos, sin = math.cos(yaw), math.sin(yaw)
        for (x, up, z), radii, material, shape in parts:
            centre = foot[0] + x * cos + z * sin, foot[1] - up, foot[2] + z * cos - x * sin
            self.add(centre, radii, material, shape, (yaw, 0, 0))

    def item(self, foot: Vector, size: float) -> None:
        """A box, a ball or a can that stands or leans."""
        radii = size * spread(0.25, 1), size * spread(0.3, 1.2), size * spread(0.25, 1)
        material = self.material(foot[2])
        if chance(0.1):
            self.perforate(material, foot[2])
        angles = tumbled() if chance(0.25) else (uniform(0, 6.3), 0, 0)
        shape = choice((BOX, BOX, BALL, CYLINDER, ROUNDED))
        self.add((foot[0], foot[1] - radii[1], foot[2]), radii, material, shape, angles)

    def perforate(self, material: Material, distance: float) -> None:
        kind, level = choice((("smooth", uniform(-0.8, 0.8)), ("tiles", 0.0), ("patches", 0.0)))
        material.holes = Texture(any_of(kind), self.pixel(distance) * spread(0.5, 2), level)

    def figure(self, foot: Vector, size: float) -> None:
        """A toy, a statue or a person: rounded parts that hang together."""
        material, (x, y, z) = self.material(foot[2]), foot
        for _ in range(randint(3, 9)):
            centre = gauss(x, size / 4), y - uniform(0.1, 1.8) * size, gauss(z, size / 5)
            radii = size * spread(0.1, 0.5), size * spread(0.2, 0.7), size * spread(0.1, 0.4)
            self.add(
                centre,
                radii,
                material,
                choice((BALL, BALL, ROUNDED)),
                (uniform(0, 6.3), gauss(0, 0.5), gauss(0, 0.5)),
            )
            material = self.material(z) if chance(0.25) else material

    def sticks(self, centre: Vector, length: float, count: int) -> None:
        material, pixel = self.material(centre[2]), self.pixel(centre[2])
        for _ in range(count):
            x, y, z = (gauss(value, length / 4) for value in centre)
            radius = pixel * spread(0.7, 5)
            self.add(
                (x, y, z),
                (radius, length * uniform(0.5, 1), radius),
                material,
                CYLINDER,
                (uniform(0, 6.3), gauss(0, 0.5), gauss(0, 0.5)),
            )

    def plant(self, foot: Vector, size: float) -> None:
        """Stems with single leaves."""
        x, y, z = foot
        self.sticks((x, y - size, z), size, randint(1, 4))
        leaf, width = self.material(z), size * spread(0.06, 0.25)
        for _ in range(randint(6, 25)):
            centre = gauss(x, size / 2), gauss(y - 1.4 * size, size / 2), gauss(z, size / 3)
            self.add(centre, (width, width * uniform(1, 2.5), width / 8), leaf, BALL, tumbled())

    def tree(self, foot: Vector, size: float, trunk: float) -> None:
        """With no trunk, a bush."""
        (x, y, z), foliage = foot, self.rough(foot[2])
        foliage.holes = Texture(
            any_of("smooth", "leaves"), self.pixel(z) * spread(0.3, 1), uniform(-1, 0.3)
        )
        if trunk:
            radius = size * uniform(0.04, 0.15)
            self.add(
                (x, y - trunk / 2, z),
                (radius, trunk, radius),
                self.rough(z),
                CYLINDER,
                (0, 0, gauss(0, 0.08)),
            )
        for _ in range(randint(2, 5)):
            centre = gauss(x, size / 2), gauss(y - trunk - size / 2, size / 3), gauss(z, size / 2)
            self.add(
                centre,
                (size * uniform(0.4, 1), size * uniform(0.4, 0.9), size * uniform(0.4, 1)),
                foliage,
                BALL,
                tumbled(),
            )

    def furniture(self, foot: Vector) -> None:
        """A table, a chair or shelves, with things on it."""
        wood, (x, y, z) = self.material(foot[2]), foot
        wide, deep, tall, leg = (
            uniform(0.2, 0.8),
            uniform(0.15, 0.5),
            uniform(0.4, 1.9),
            uniform(0.01, 0.04),
        )
        boards = max(1, round(tall / uniform(0.3, 0.8)))
        parts: list[Part] = [
            ((a * wide, tall / 2, b * deep), (leg, tall / 2, leg), wood, BOX)
            for a in (-1, 1)
            for b in (-1, 1)
        ]
        for board in range(1, boards + 1):
            parts.append(((0, tall * board / boards, 0), (wide, leg, deep), wood, BOX))
            for _ in range(randint(0, 3)):
                self.item(
                    (gauss(x, wide / 2), y - tall * board / boards, gauss(z, deep / 2)),
                    uniform(0.05, 0.2),
                )
        if chance(0.5):
            parts.append(
                (
                    (0, tall * uniform(0.5, 1.3), deep),
                    (wide, tall * uniform(0.15, 0.5), leg),
                    wood,
                    BOX,
                )
            )
        self.assemble(foot, uniform(0, 6.3), parts)

    def car(self, foot: Vector, yaw: float) -> None:
        paint, glass, rubber = (self.plain(foot[2]) for _ in range(3))
        paint = replace(
            paint, albedo=spread(0.02, 0.9), gloss=spread(0.3, 4), mirror=uniform(0.03, 0.2)
        )
        glass = replace(
            glass,
            albedo=0.02,
            gloss=1,
            mirror=uniform(0.05, 0.3),
            clear=chance(0.6) * uniform(0.1, 0.5),
        )
        rubber.albedo = 0.02
        wide, long, cabin = uniform(0.82, 1), uniform(1.8, 2.4), uniform(0.45, 0.85)
        roundness = uniform(0.4, 0.7)
        body, top = (roundness, roundness / 2, roundness), (0.8, 0.7, 0.9)
        parts: list[Part] = [
            ((0, 0.62, 0), (wide, 0.4, long), paint, body),
            ((0, 0.9, -0.2), (0.92 * wide, cabin, 0.75 * long), glass, top),
            ((0, 0.86 + cabin, -0.2), (0.66 * wide, 0.06, 0.42 * long), paint, body),
            ((0, 0.9, gauss(-0.3, 0.2)), (0.94 * wide, cabin, 0.06), paint, (0.8, 0.7, 0)),
            ((0, 0.25, 0), (0.85 * wide, 0.15, 0.85 * long), rubber, BOX),
        ]
        lamp, plate = self.material(foot[2]), self.material(foot[2])
        for end in (-1, 1):
            parts.append(
                ((0, uniform(0.4, 0.7), end * long), (uniform(0.25, 0.5), 0.07, 0.02), plate, BOX)
            )
            for side in (-1, 1):
                parts.append(
                    (
                        (side * wide * 0.88, 0.32, end * long * 0.62),
                        (0.12, 0.32, 0.32),
                        rubber,
                        (0, 1, 1),
                    )
                )
                parts.append(
                    ((side * wide * 0.62, 0.8, end * long * 0.92), (0.2, 0.09, 0.14), lamp, ROUNDED)
                )
        self.assemble(foot, yaw, parts)

    def poles(self, distance: float, most: int = 4) -> None:
        pixel, material = self.pixel(distance), self.material(distance)
        for _ in range(randint(1, most)):
            radius, tilt = pixel * spread(1.2, 4.5), chance(0.5) * gauss(0, 0.1)
            self.add(
                self.in_view(distance),
                (radius, pixel * uniform(100, 800), radius / 4),
                material,
                BOX,
                (0, -self.pitch, tilt),
            )

    def cables(self, distance: float) -> None:
        """Level, so that nothing along them can be matched."""
        pixel, material = self.pixel(distance), self.plain(distance)
        for _ in range(randint(1, 3)):
            radius, tilt = pixel * spread(1, 9), chance(0.4) * gauss(0, 0.04)
            self.add(
                self.in_view(distance),
                (pixel * spread(200, 2500), radius, radius / 4),
                material,
                BOX,
                (0, -self.pitch, tilt),
            )

    def fence(self, distance: float) -> None:
        pixel, material = self.pixel(distance), self.plain(distance)
        material.holes = Texture(
            any_of("stripes", "stripes", "tiles"), pixel * spread(0.3, 1.2), uniform(-0.2, 0.9)
        )
        radii = pixel * spread(80, 1200), pixel * spread(50, 800), pixel / 8
        self.add(
            self.in_view(distance),
            radii,
            material,
            BOX,
            (chance(0.5) * gauss(0, 0.5), -self.pitch, 0),
        )
