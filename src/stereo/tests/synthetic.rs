//! Pairs with known truth.

use std::ops::Range;
use std::path::Path;

use crate::files;
use crate::gpu::Device;
use crate::image::{Image, Rgb, Size};
use crate::params::resolve;
use crate::scene::Scene;
use crate::stereo::{Stereo, StereoInput, StereoSettings};

#[derive(Clone)]
pub(super) struct Pair {
    pub(super) left: Image<u8>,
    pub(super) right: Image<u8>,
    /// NaN where unknown.
    pub(super) truth: Image<f32>,
}

/// A flat surface, in the left image's coordinates.
pub(super) struct Layer<'a> {
    /// The disparity at the origin, and its change with x and y.
    pub(super) plane: [f32; 3],
    /// The grey, or `None` where the layer is open.
    pub(super) paint: &'a dyn Fn(f32, f32) -> Option<f32>,
}

pub(super) fn layer(disparity: f32, paint: &dyn Fn(f32, f32) -> Option<f32>) -> Layer<'_> {
    Layer {
        plane: [disparity, 0.0, 0.0],
        paint,
    }
}

/// Smooth noise with a standard deviation near 1, and grains of about `grain` pixels.
pub(super) fn texture(seed: u64, grain: f32, x: f32, y: f32) -> f32 {
    let knot = |i: f32, j: f32| {
        let key = (i as i64 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ (j as i64 as u64) << 32
            ^ seed << 20;
        fastrand::Rng::with_seed(key).f32() - 0.5
    };
    let (x, y) = (x / grain, y / grain);
    let (i, j) = (x.floor(), y.floor());
    let along = |j| knot(i, j) + (x - i) * (knot(i + 1.0, j) - knot(i, j));
    5.0 * (along(j) + (y - j) * (along(j + 1.0) - along(j)))
}

impl Pair {
    /// Renders `layers`, nearest first, with sensor noise of the standard deviation `noise`.
    pub(super) fn render(size: Size, layers: &[Layer<'_>], noise: f32, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let hit = |right: bool, x: f32, y: f32| {
            layers.iter().find_map(|layer| {
                let [origin, by_x, by_y] = layer.plane;
                let seen = (x + origin + by_y * y) / (1.0 - by_x);
                let x = if right { seen } else { x };
                Some(((layer.paint)(x, y)?, origin + by_x * x + by_y * y))
            })
        };
        let [left, right] = [false, true].map(|right| {
            Image::from_fn(size, |x, y| {
                let rays = [-0.375, -0.125, 0.125, 0.375]
                    .map(|dx| hit(right, x as f32 + dx, y as f32).map_or(0.0, |(grey, _)| grey));
                let grain = 2.0 * (random.f32() + random.f32() + random.f32() - 1.5);
                (rays.iter().sum::<f32>() / 4.0 + noise * grain).round() as u8
            })
        });
        let truth = Image::from_fn(size, |x, y| {
            hit(false, x as f32, y as f32).map_or(f32::NAN, |(_, disparity)| disparity)
        });
        Self { left, right, truth }
    }

    pub(super) fn input(&self) -> StereoInput<'_> {
        StereoInput::new(&self.left, &self.right)
    }
}

pub(super) fn settings(parameters: &str) -> StereoSettings {
    resolve(parameters).unwrap()
}

pub(super) fn pipeline(device: &Device, parameters: &str) -> Stereo {
    Stereo::new(device, settings(parameters)).unwrap()
}

pub(super) const SMALL: Size = Size::new(400, 240);

/// A wall under vignetting, with nothing on it but sensor noise.
pub(super) fn blank_wall(grey: f32, noise: f32, seed: u64) -> Pair {
    let paint = |x: f32, y: f32| {
        Some(grey * (1.0 - 0.3 * ((x / 200.0 - 1.0).powi(2) + (y / 120.0 - 1.0).powi(2))))
    };
    Pair::render(SMALL, &[layer(0.0, &paint)], noise, seed)
}

/// Bars of a third of `period` across `columns`, before a wall of this `contrast` at disparity 8.
pub(super) fn fence(
    period: f32,
    disparity: f32,
    columns: Range<f32>,
    contrast: f32,
    seed: u64,
) -> Pair {
    let bars =
        |x: f32, _| (columns.contains(&x) && x.rem_euclid(period) < period / 3.0).then_some(60.0);
    let wall = |x, y| Some(160.0 + contrast * texture(seed, 2.0, x, y));
    let layers = [layer(disparity, &bars), layer(8.0, &wall)];
    Pair::render(SMALL, &layers, 1.5, seed)
}

/// A board with a pattern of this `period`, over `columns`, before a textured wall.
pub(super) fn striped_board(period: f32, disparity: f32, columns: Range<f32>, seed: u64) -> Pair {
    let stripes = |x: f32, y: f32| {
        columns.contains(&x).then(|| {
            120.0 + 45.0 * (std::f32::consts::TAU * x / period).sin() + 15.0 * (0.3 * y).sin()
        })
    };
    let wall = |x, y| Some(150.0 + 15.0 * texture(seed, 2.0, x, y));
    let layers = [layer(disparity, &stripes), layer(8.0, &wall)];
    Pair::render(SMALL, &layers, 1.5, seed)
}

/// Poles 4 px wide from these columns, 20 grey levels and 5 px of disparity away from their wall.
/// `contrast` is the texture of the poles and of the wall.
pub(super) fn poles(columns: &[f32], contrast: [f32; 2], seed: u64) -> Pair {
    let on_pole = |x: f32| {
        columns
            .iter()
            .any(|first| (first - 0.5..first + 3.5).contains(&x))
    };
    let pole = |x, y| on_pole(x).then(|| 140.0 + contrast[0] * texture(seed + 1, 1.5, x, y));
    let wall = |x, y| Some(120.0 + contrast[1] * texture(seed, 1.5, x, y));
    Pair::render(SMALL, &[layer(15.0, &pole), layer(10.0, &wall)], 1.5, seed)
}

/// The rendered room in grey.
pub(super) fn room(scene: &Scene, time: f64) -> Pair {
    let grey = |image: Image<Rgb>| crate::prepare::to_grey((&image).into());
    let [left, right] = scene.pair(time).map(grey);
    Pair {
        left,
        right,
        truth: scene.truth(time).disparity,
    }
}

/// A scene of the public data.
pub(super) struct Real {
    pub(super) name: String,
    pub(super) set: String,
    pub(super) range: usize,
    pub(super) pair: Pair,
}

pub(super) fn read_scenes(index: &Path) -> Vec<Real> {
    let entries = files::read_index(index).unwrap();
    let grey = |path| crate::prepare::to_grey(files::read_image(path).unwrap().raw());
    let scenes = entries.iter().map(|entry| Real {
        name: entry.scene.clone(),
        set: entry.set.clone(),
        range: (entry.max_disparity as usize).next_multiple_of(16),
        pair: Pair {
            left: grey(&entry.left),
            right: grey(&entry.right),
            truth: entry.read_truth().unwrap(),
        },
    });
    scenes.collect()
}

/// The percentage of `pixels` that pass `test`.
pub(super) fn percent<T>(pixels: impl IntoIterator<Item = T>, test: impl Fn(T) -> bool) -> f64 {
    let (passed, all) = pixels.into_iter().fold((0, 0), |(passed, all), pixel| {
        (passed + u32::from(test(pixel)), all + 1)
    });
    assert!(all > 0, "no pixels to judge");
    100.0 * f64::from(passed) / f64::from(all)
}

impl Pair {
    /// This left image beside another pair's right one, both cut to [`SMALL`].
    pub(super) fn unrelated_to(&self, other: &Self) -> Self {
        let cut = |image: &Image<u8>| {
            let top = (image.size().height - SMALL.height) as isize / 2;
            Image::from_fn(SMALL, |x, y| image.clamped((x, y), (0, top)))
        };
        Self {
            left: cut(&self.left),
            right: cut(&other.right),
            truth: Image::filled(SMALL, f32::NAN),
        }
    }
}
