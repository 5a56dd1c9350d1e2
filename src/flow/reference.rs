//! The stages in plain Rust. The kernels of the same names say what each computes.

use std::array::from_fn;

use nalgebra::{Matrix2, Vector2};

use super::constants::*;
use super::schedule::{Schedule, Stage};
use super::settings::Level;
use crate::image::{Image, Rgb, Size};

pub(super) type Vector = Vector2<f32>;
type Pixel = (usize, usize);

pub(super) const SIDES: [(isize, isize); 4] = [(-1, 0), (1, 0), (0, -1), (0, 1)];

#[derive(Default)]
struct Layer {
    grey: Image<f32>,
    texture: Image<f32>,
}

/// One pixel's row of the linear system.
#[derive(Clone, Copy, Default)]
struct Equation {
    inverse: Matrix2<f32>,
    pull: Vector,
    /// To each of [`SIDES`].
    links: [f32; 4],
}

/// Two frames' pyramids, and the flow between them.
#[derive(Default)]
pub(super) struct Field {
    first: Vec<Layer>,
    second: Vec<Layer>,
    system: Image<Equation>,
    /// The textbook method's gradient, and change over time.
    derivatives: Image<(Vector, f32)>,
    flow: Image<Vector>,
    last: Image<Vector>,
}

/// The field from the second frame of the `last` one to `grey`.
pub(super) fn solve(last: Field, grey: &Image<u8>, schedule: &Schedule) -> Field {
    let mut field = Field {
        first: last.second,
        second: pyramid(grey, schedule),
        last: last.flow,
        ..Field::default()
    };
    for (level, stage) in &schedule.stages {
        match *stage {
            Stage::Enlarge { above } => field.enlarge(above, level),
            Stage::Adopt { warm } => field.adopt(level, warm),
            Stage::Warp { count, iterations } => {
                for _ in 0..count {
                    field.linearise(level);
                    field.relax(level, iterations);
                }
            }
            Stage::Median => field.median(level),
            Stage::TextbookDerivatives { warm } => field.textbook_derivatives(level, warm),
            Stage::TextbookIterate { alpha } => field.textbook_iterate(level, alpha),
        }
    }
    field
}

fn pyramid(grey: &Image<u8>, schedule: &Schedule) -> Vec<Layer> {
    let (sharp, mut layers) = (grey.map(f32::from), Vec::<Layer>::new());
    for level in &schedule.levels {
        let grey = match layers.last() {
            Some(finer) => halve(&finer.grey, level.size),
            None if schedule.soften => softened(&sharp),
            None => sharp.clone(),
        };
        let texture = match level.warps {
            0 => Image::default(),
            _ => texture(&grey),
        };
        layers.push(Layer { grey, texture });
    }
    layers
}

impl Field {
    pub(super) fn flow(&self) -> &Image<Vector> {
        &self.flow
    }

    /// The first and the second frame.
    pub(super) fn greys(&self) -> [&Image<f32>; 2] {
        [&self.first[0].grey, &self.second[0].grey]
    }

    fn linearise(&mut self, level: &Level) {
        let (first, second) = (&self.first[level.index], &self.second[level.index]);
        self.system = Image::from_fn(level.size, |x, y| {
            let own = self.flow[(x, y)];
            let links = SIDES.map(|side| {
                let step = self.flow.clamped((x, y), side) - own;
                let edge = (first.grey.clamped((x, y), side) - first.grey[(x, y)]) / EDGE_STEP;
                let weight = level.smoothness * (EDGE_LINK + 1.0 / (1.0 + edge * edge))
                    / (step.norm_squared() + SMOOTH_STEP * SMOOTH_STEP).sqrt();
                let beside = Vector::new(side.0 as f32, side.1 as f32);
                Target::of((x, y), beside, level.size).map_or(0.0, |_| weight)
            });
            let (mut tensor, mut slope) = (Matrix2::identity() * DAMPING, Vector::zeros());
            if let Some(target) = Target::of((x, y), own, level.size) {
                let from = jet(&first.texture, Target::at((x, y)));
                let to = jet(&second.texture, target);
                let constraints: [_; 3] = from_fn(|i| {
                    let gradient = 0.5 * (from[i].1 + to[i].1);
                    let scale = (gradient.norm_squared() + FLAT * FLAT).sqrt();
                    ((to[i].0 - from[i].0) / scale, gradient / scale)
                });
                for (share, group) in [(VALUE_WEIGHT, &constraints[..1]), (1.0, &constraints[1..])]
                {
                    let squares: f32 = group.iter().map(|(residual, _)| residual * residual).sum();
                    let weight = share / (squares + SMALL_RESIDUAL * SMALL_RESIDUAL).sqrt();
                    for (residual, gradient) in group {
                        tensor += weight * gradient * gradient.transpose();
                        slope += weight * residual * gradient;
                    }
                }
            }
            let tied = tensor + Matrix2::identity() * links.iter().sum::<f32>();
            Equation {
                inverse: tied.try_inverse().unwrap_or_default(),
                pull: tensor * own - slope,
                links,
            }
        });
    }

    fn relax(&mut self, level: &Level, iterations: usize) {
        let mut older = self.flow.clone();
        for iteration in 0..iterations {
            let momentum = (4 * iteration + 2) as f32 / (2 * iteration + 3) as f32;
            let next = Image::from_fn(level.size, |x, y| {
                let Equation {
                    inverse,
                    mut pull,
                    links,
                } = self.system[(x, y)];
                for (side, link) in SIDES.into_iter().zip(links) {
                    pull += link * self.flow.clamped((x, y), side);
                }
                older[(x, y)] + (inverse * pull - older[(x, y)]) * momentum
            });
            older = std::mem::replace(&mut self.flow, next);
        }
    }

    fn enlarge(&mut self, above: Option<Size>, level: &Level) {
        self.flow = Image::from_fn(level.size, |x, y| {
            let [dx, dy] = [x, y].map(|i| if i % 2 == 0 { -1 } else { 1 });
            let at = |offset| self.flow.clamped((x / 2, y / 2), offset);
            let row = |dy| at((0, dy)).lerp(&at((dx, dy)), 0.25);
            above.map_or(Vector::zeros(), |_| 2.0 * row(0).lerp(&row(dy), 0.25))
        });
    }

    fn adopt(&mut self, &Level { index, size, .. }: &Level, warm: Option<f32>) {
        let (first, second) = (&self.first[index].grey, &self.second[index].grey);
        self.flow = Image::from_fn(size, |x, y| {
            let own = self.flow[(x, y)];
            let neighbours = [NEAR_REACH, FAR_REACH].into_iter().flat_map(|reach| {
                SIDES.map(|(dx, dy)| self.flow.clamped((x, y), (dx * reach, dy * reach)))
            });
            let last = warm.map(|scale| {
                let centre = (1 << index) >> 1;
                let last = self
                    .last
                    .clamped((x << index, y << index), (centre, centre));
                last * (scale / (1 << index) as f32)
            });
            let cost = |flow| mismatch(first, second, (x, y), flow);
            neighbours
                .chain(last)
                .filter(|rival| (rival - own).abs().sum() >= RIVAL_DISTANCE)
                .filter_map(|rival| Some((cost(rival)?, rival)))
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .filter(|best| {
                    cost(own).is_some_and(|own| best.0 < own * RIVAL_SHARE - RIVAL_MARGIN)
                })
                .map_or(own, |best| best.1)
        });
    }

    fn median(&mut self, level: &Level) {
        self.flow = Image::from_fn(level.size, |x, y| {
            let window = window(&self.flow, (x, y));
            Vector::from_fn(|component, _| {
                let mut values = window.map(|flow| flow[component]);
                *values.select_nth_unstable_by(4, f32::total_cmp).1
            })
        });
    }

    fn textbook_derivatives(&mut self, level: &Level, warm: Option<f32>) {
        self.derivatives = Image::from_fn(level.size, |x, y| {
            let (mut gradient, mut change) = (Vector::zeros(), 0.0);
            for corner in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                let [a, b] = [&self.first, &self.second].map(|f| f[0].grey.clamped((x, y), corner));
                gradient +=
                    Vector::new(corner.0 as f32 - 0.5, corner.1 as f32 - 0.5) * (a + b) / 2.0;
                change += (b - a) / 4.0;
            }
            (gradient, change)
        });
        self.flow = match warm {
            Some(scale) => self.last.map(|flow| flow * scale),
            None => Image::filled(level.size, Vector::zeros()),
        };
    }

    fn textbook_iterate(&mut self, level: &Level, alpha: f32) {
        const TWELFTHS: [f32; 9] = [1.0, 2.0, 1.0, 2.0, 0.0, 2.0, 1.0, 2.0, 1.0];
        self.flow = Image::from_fn(level.size, |x, y| {
            let window = window(&self.flow, (x, y));
            let mean = (0..9).map(|i| window[i] * TWELFTHS[i]).sum::<Vector>() / 12.0;
            let (gradient, change) = self.derivatives[(x, y)];
            let excess = (gradient.dot(&mean) + change) / (alpha * alpha + gradient.norm_squared());
            mean - gradient * excess
        });
    }
}

/// A place in an image: the pixel above and left of it, and the rest from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) pixel: Pixel,
    pub(super) rest: Vector,
}

impl Target {
    fn at(pixel: Pixel) -> Self {
        let rest = Vector::zeros();
        Self { pixel, rest }
    }

    /// Where `flow` takes a pixel, unless that is outside the image.
    pub(super) fn of((x, y): Pixel, flow: Vector, size: Size) -> Option<Self> {
        let to = Vector::new(x as f32, y as f32) + flow;
        let inside = |at: f32, side: usize| (0.0..=(side - 1) as f32).contains(&at);
        (inside(to.x, size.width) && inside(to.y, size.height)).then(|| Self {
            pixel: (to.x as usize, to.y as usize),
            rest: to.map(f32::fract),
        })
    }
}

/// The 3x3 pixels around `pixel`, row by row.
pub(super) fn window<T: Copy>(image: &Image<T>, pixel: Pixel) -> [T; 9] {
    from_fn(|i| image.clamped(pixel, (i as isize % 3 - 1, i as isize / 3 - 1)))
}

/// The same around a target, interpolated bilinearly.
pub(super) fn sample_window(image: &Image<f32>, target: Target) -> [f32; 9] {
    let patch = patch(image, target.pixel);
    let blend = |a: f32, b: f32, share: f32| a + (b - a) * share;
    from_fn(|i| {
        let along = |row: [f32; 4]| blend(row[i % 3], row[i % 3 + 1], target.rest.x);
        blend(along(patch[i / 3]), along(patch[i / 3 + 1]), target.rest.y)
    })
}

/// The 4x4 pixels whose second column and row are `pixel`'s.
fn patch(image: &Image<f32>, pixel: Pixel) -> [[f32; 4]; 4] {
    from_fn(|row| from_fn(|column| image.clamped(pixel, (column as isize - 1, row as isize - 1))))
}

fn softened(sharp: &Image<f32>) -> Image<f32> {
    const WEIGHTS: [f32; 9] = [1.0, 3.0, 1.0, 3.0, 9.0, 3.0, 1.0, 3.0, 1.0];
    Image::from_fn(sharp.size(), |x, y| {
        let weighted = window(sharp, (x, y)).into_iter().zip(WEIGHTS);
        weighted.map(|(grey, weight)| grey * weight).sum::<f32>() / 25.0
    })
}

fn halve(fine: &Image<f32>, size: Size) -> Image<f32> {
    let blur = |[a, b, c, d]: [f32; 4]| (a + d + 3.0 * (b + c)) / 8.0;
    Image::from_fn(size, |x, y| blur(patch(fine, (2 * x, 2 * y)).map(blur)))
}

fn texture(grey: &Image<f32>) -> Image<f32> {
    Image::from_fn(grey.size(), |x, y| {
        let differences: [f32; 25] = from_fn(|i| {
            grey[(x, y)] - grey.clamped((x, y), (i as isize % 5 - 2, i as isize / 5 - 2))
        });
        let mean = differences.iter().sum::<f32>() / 25.0;
        let variance = differences.iter().map(|d| (d - mean).powi(2)).sum::<f32>() / 25.0;
        mean / (variance + NOISE * NOISE).sqrt()
    })
}

fn mismatch(first: &Image<f32>, second: &Image<f32>, pixel: Pixel, flow: Vector) -> Option<f32> {
    let target = Target::of(pixel, flow, second.size())?;
    let (from, to) = (window(first, pixel), sample_window(second, target));
    let differences: [f32; 9] = from_fn(|i| to[i] - from[i]);
    let mean = differences.iter().sum::<f32>() / 9.0;
    Some(differences.iter().map(|d| (d - mean).abs()).sum::<f32>() / 9.0)
}

/// The texture and its two slopes at `place`, each with its gradient.
fn jet(texture: &Image<f32>, place: Target) -> [(f32, Vector); 3] {
    // The cubic B-spline's weights, and their first and second derivatives.
    let [across, down] = [place.rest.x, place.rest.y].map(|t| {
        let half = |t: f32| {
            [
                [t * t * t / 6.0, 2.0 / 3.0 - t * t + t * t * t / 2.0],
                [t * t / 2.0, t * (1.5 * t - 2.0)],
                [t, 3.0 * t - 2.0],
            ]
        };
        let (ahead, behind) = (half(t), half(1.0 - t));
        from_fn::<_, 3, _>(|order| {
            let sign = if order == 1 { -1.0 } else { 1.0 };
            let ([d, b], [a, c]) = (ahead[order], behind[order]);
            [sign * a, b, sign * c, d]
        })
    });
    let patch = patch(texture, place.pixel);
    let dot = |a: [f32; 4], b: [f32; 4]| (0..4).map(|i| a[i] * b[i]).sum::<f32>();
    let rows = across.map(|weights| patch.map(|row| dot(row, weights)));
    let derivative = |x: usize, y: usize| dot(rows[x], down[y]);
    [(0, 0), (1, 0), (0, 1)].map(|(x, y)| {
        let gradient = Vector::new(derivative(x + 1, y), derivative(x, y + 1));
        (derivative(x, y), gradient)
    })
}

pub(super) fn color(flow: Vector, half_length: f32) -> Rgb {
    let (length, turned) = (flow.norm(), 0.866 * flow.y);
    [flow.x, turned - 0.5 * flow.x, -turned - 0.5 * flow.x].map(|along| {
        let lack = (0.5 * length - along).max(0.0).min(length);
        (255.5 - lack * 255.0 / (length + half_length)) as u8
    })
}
