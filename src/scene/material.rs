//! What the surfaces look like. All are matt, so a point has one colour from every side.

use super::grain::{grain, hash, split};
use super::shape::Vector;

/// Linear red, green and blue.
pub(super) type Color = [f32; 3];

const INKS: [Color; 8] = [
    [0.52, 0.06, 0.04],
    [0.04, 0.13, 0.32],
    [0.72, 0.43, 0.06],
    [0.04, 0.25, 0.22],
    [0.70, 0.64, 0.52],
    [0.05, 0.05, 0.07],
    [0.62, 0.20, 0.06],
    [0.16, 0.33, 0.46],
];

pub(super) const WHITE_PAINT: Material = Material::Plain([0.72, 0.70, 0.66], 0.08);
pub(super) const STEEL: Material = Material::Plain([0.05, 0.055, 0.06], 0.3);
pub(super) const OAK: Material = Material::Wood([0.50, 0.32, 0.16]);
pub(super) const WALNUT: Material = Material::Wood([0.19, 0.10, 0.05]);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Material {
    /// One colour, with grain of the given contrast: paint, plaster or cloth.
    Plain(Color, f32),
    Wood(Color),
    Planks,
    Bricks,
    Paving,
    Rug,
    Books,
    Painting,
    Cardboard,
    BeachBall,
    /// A lit lampshade.
    Glow(Color),
    /// The view through the window.
    Garden,
    /// A grey that is the same everywhere, whatever the light.
    #[cfg(test)]
    Blank(f32),
}

/// The patch of a surface that a pixel covers.
pub(super) struct Patch {
    /// Metres from the middle of the face.
    pub(super) at: [f32; 2],
    /// The pixel's extent along both axes, in metres.
    pub(super) blur: [f32; 2],
    /// The face's half extent, in metres.
    pub(super) half: [f32; 2],
    /// The place on the unstretched solid.
    pub(super) point: Vector,
    /// Differs from face to face, so that no two look alike.
    pub(super) variety: i32,
}

impl Material {
    /// Gives off its own light, takes none, and casts no shadow.
    pub(super) fn shines(self) -> bool {
        match self {
            Self::Glow(_) | Self::Garden => true,
            #[cfg(test)]
            Self::Blank(_) => true,
            _ => false,
        }
    }

    pub(super) fn color(self, patch: &Patch) -> Color {
        let ([u, v], [du, dv]) = (patch.at, patch.blur);
        let speckled =
            |color, contrast: f32| scaled(color, 1.0 + contrast * patch.grain([1.0; 2], 0));
        match self {
            Self::Plain(color, contrast) => speckled(color, contrast),
            #[cfg(test)]
            Self::Blank(grey) => [grey; 3],
            Self::Glow(color) => speckled(color, 0.12),
            Self::Wood(color) if patch.half[0] > patch.half[1] => {
                scaled(color, 1.0 + 0.26 * patch.grain([0.2, 1.0], 0))
            }
            Self::Wood(color) => scaled(color, 1.0 + 0.26 * patch.grain([1.0, 0.2], 0)),
            Self::Planks => {
                let (board, joint) = patch.bond([1.3, 0.15], 0.003, |row| hash(row, 1));
                let tone = mix([0.30, 0.16, 0.07], [0.46, 0.29, 0.14], hash(board, 2));
                scaled(
                    tone,
                    (1.0 + 0.24 * patch.grain([0.2, 1.2], board)) * (1.0 - 0.8 * joint),
                )
            }
            Self::Bricks => {
                let (brick, mortar) = patch.bond([0.25, 0.085], 0.012, |row| 0.5 * row as f32);
                let tone = mix([0.26, 0.08, 0.05], [0.50, 0.23, 0.13], hash(brick, 3));
                speckled(mix(tone, [0.46, 0.41, 0.35], mortar), 0.25)
            }
            Self::Paving => {
                let (slab, joint) = patch.bond([0.5, 0.35], 0.008, |row| 0.5 * row as f32);
                let tone = mix([0.22, 0.22, 0.21], [0.33, 0.31, 0.28], hash(slab, 5));
                speckled(scaled(tone, 1.0 - 0.6 * joint), 0.3)
            }
            Self::Rug => {
                let inset = (patch.half[0] - u.abs()).min(patch.half[1] - v.abs());
                let blur = du.max(dv);
                let lattice = lines(u + v, 0.47, 0.035, blur).max(lines(u - v, 0.47, 0.035, blur));
                let field = mix([0.05, 0.12, 0.19], [0.36, 0.38, 0.36], lattice);
                let border = mix(
                    [0.50, 0.46, 0.38],
                    INKS[6],
                    step(0.02 - (inset - 0.08).abs(), blur),
                );
                speckled(mix(border, field, step(inset - 0.16, blur)), 0.36)
            }
            Self::Books => {
                // Warping the shelf's length gives the spines their different widths.
                let along = u + 0.014 * (37.0 * u).sin();
                let (book, gap) = (split(along / 0.045), lines(along, 0.045, 0.005, du));
                let spine = |index: i32| {
                    let (ink, height) = (hash(index, patch.variety), hash(index, 4) - 0.3);
                    let title = step(0.015 - (v - height * patch.half[1]).abs(), dv);
                    mix(INKS[(8.0 * ink) as usize % 8], INKS[4], 0.6 * title)
                };
                speckled(
                    scaled(blend(book, du / 0.045, spine), 1.0 - 0.8 * gap),
                    0.15,
                )
            }
            Self::Painting => {
                let disc = |x: f32, y: f32| ((u - x).powi(2) + (v - y).powi(2)).sqrt();
                let sky = mix(INKS[4], INKS[6], step(0.13 - disc(0.2, 0.13), du));
                let ridge = |rank: usize| {
                    let shift = rank as f32;
                    0.06 - 0.12 * shift + 0.06 * ((5.0 + shift) * u + 2.4 * shift).sin()
                };
                let ridges = [2, 7, 3, 1].into_iter().enumerate();
                let layered = ridges.fold(sky, |behind, (rank, ink)| {
                    mix(behind, INKS[ink], step(ridge(rank) - v, dv))
                });
                speckled(layered, 0.2)
            }
            Self::Cardboard => {
                let [width, height] = patch.half;
                let within = |x: f32, y: f32, half: [f32; 2]| {
                    step(half[0] - (u - x).abs(), du) * step(half[1] - (v - y).abs(), dv)
                };
                let tape = within(0.0, height, [0.03, 0.7 * height]);
                let label = within(0.45 * width, -0.4 * height, [0.07, 0.05]);
                let print = mix([0.75; 3], [0.1; 3], lines(v, 0.025, 0.007, dv));
                let card = mix([0.47, 0.30, 0.15], [0.62, 0.48, 0.28], tape);
                speckled(mix(card, print, label), 0.17)
            }
            Self::BeachBall => {
                let (point, blur) = (patch.point, du.max(dv) / patch.half[0]);
                let to_gores = 3.0 / std::f32::consts::PI;
                let (gore, from_axis) = (point.y.atan2(point.x) * to_gores, point.xy().norm());
                let ink = |gore: i32| INKS[[0, 4, 7, 4, 2, 4][gore.rem_euclid(6) as usize]];
                let gores = blend(split(gore), blur / from_axis.max(blur), ink);
                speckled(
                    scaled(mix(INKS[4], gores, step(from_axis - 0.2, blur)), 1.15),
                    0.16,
                )
            }
            Self::Garden => {
                let leaves = patch.grain([0.2, 0.3], 0);
                let foliage = scaled([0.30, 0.52, 0.16], (1.0 + 0.8 * leaves).max(0.2));
                mix(foliage, [1.1, 1.4, 1.9], step(0.9 * v - 0.5 + leaves, 2.0))
            }
        }
    }
}

impl Patch {
    /// Grain, squeezed by `scale`; each `piece` is cut from another place.
    fn grain(&self, scale: [f32; 2], piece: i32) -> f32 {
        let shift = ((self.variety + piece) & 63) as f32;
        let u = self.at[0] * scale[0] + 0.37 * shift;
        let v = self.at[1] * scale[1] + 0.23 * shift;
        grain(
            [u, v],
            0.6 * (self.blur[0] * scale[0] + self.blur[1] * scale[1]),
        )
    }

    /// Rows of tiles of one `size`, each row shifted by its own share of a tile. Returns the
    /// tile's number and the share of the pixel that is joint.
    fn bond(&self, size: [f32; 2], joint: f32, shift: impl Fn(i32) -> f32) -> (i32, f32) {
        let row = split(self.at[1] / size[1]).0;
        let along = self.at[0] + shift(row) * size[0];
        let ends = lines(along, size[0], joint, self.blur[0]);
        let sides = lines(self.at[1], size[1], joint, self.blur[1]);
        (131 * row + split(along / size[0]).0, ends.max(sides))
    }
}

/// The share of a pixel that lies where `distance` is positive.
fn step(distance: f32, blur: f32) -> f32 {
    (0.5 + distance / (1.5 * blur)).clamp(0.0, 1.0)
}

/// The share of a pixel covered by lines of `width`, one at each multiple of `period`.
fn lines(at: f32, period: f32, width: f32, blur: f32) -> f32 {
    let covered_before = |at: f32| {
        let (whole, rest) = split((at + width / 2.0) / period);
        whole as f32 * width + (rest * period).min(width)
    };
    let reach = 0.75 * blur;
    (covered_before(at + reach) - covered_before(at - reach)) / (2.0 * reach)
}

/// The colour of a numbered stripe, mixed with the next one's where the pixel spans both.
fn blend((stripe, rest): (i32, f32), blur: f32, color: impl Fn(i32) -> Color) -> Color {
    let neighbour = if rest < 0.5 { stripe - 1 } else { stripe + 1 };
    mix(
        color(neighbour),
        color(stripe),
        step(rest.min(1.0 - rest), blur),
    )
}

#[inline]
pub(super) fn mix(from: Color, to: Color, share: f32) -> Color {
    let channel = |index: usize| from[index] + (to[index] - from[index]) * share;
    [channel(0), channel(1), channel(2)]
}

#[inline]
pub(super) fn scaled([red, green, blue]: Color, factor: f32) -> Color {
    [red * factor, green * factor, blue * factor]
}
