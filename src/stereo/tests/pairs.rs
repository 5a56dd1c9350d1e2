//! Synthetic pairs with exact truth, and a short way to match them.

use crate::gpu::{Device, testing};
use crate::image::{Image, Size};
use crate::params::{Table, Value};
use crate::stereo::{Outputs, Stereo, StereoFrame, StereoInput, StereoSettings};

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
            layers.iter().find_map(
                |Layer {
                     plane: [origin, by_x, by_y],
                     paint,
                 }| {
                    let x = if right {
                        (x + origin + by_y * y) / (1.0 - by_x)
                    } else {
                        x
                    };
                    Some((paint(x, y)?, origin + by_x * x + by_y * y))
                },
            )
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

    /// All outputs on the test device, with `parameters` such as `preset=fast fill=none`.
    pub(super) fn matched(&self, parameters: &str) -> StereoFrame {
        pipeline(&shared_device(), parameters)
            .process(self.input(), Outputs::all())
            .unwrap()
    }
}

/// A device for one test's thread, which keeps its programs.
pub(super) fn shared_device() -> Device {
    thread_local!(static DEVICE: Device = testing::device());
    DEVICE.with(Device::clone)
}

pub(super) fn settings(parameters: &str) -> StereoSettings {
    let assignments = parameters
        .split_whitespace()
        .map(|word| word.split_once('=').unwrap());
    let overrides: crate::params::Overrides = assignments
        .map(|(name, value)| (name.to_owned(), Value::parse(value)))
        .collect();
    for name in overrides.keys() {
        crate::params::check_name(&StereoSettings::specs(), name).unwrap();
    }
    StereoSettings::resolve(&overrides).unwrap()
}

pub(super) fn pipeline(device: &Device, parameters: &str) -> Stereo {
    Stereo::new(device, settings(parameters)).unwrap()
}

/// A slanted wall with a blank patch, behind a box and a fence: something for every stage to do.
pub(super) fn cluttered(size: Size, disparity: f32, seed: u64) -> Pair {
    let [width, height] = [size.width as f32, size.height as f32];
    let wall = |x: f32, y: f32| {
        Some(if x > 0.8 * width {
            200.0
        } else {
            120.0 + 25.0 * texture(1, 2.0, x, y)
        })
    };
    let crate_ = |x: f32, y: f32| {
        ((0.4..0.6).contains(&(x / width)) && y > 0.3 * height)
            .then(|| 70.0 + 20.0 * texture(2, 2.0, x, y))
    };
    let fence = |x: f32, y: f32| {
        (y < 0.25 * height).then_some(if x.rem_euclid(6.0) < 3.0 { 40.0 } else { 220.0 })
    };
    let slanted = Layer {
        plane: [disparity, -0.06, 0.1],
        paint: &wall,
    };
    Pair::render(
        size,
        &[
            layer(disparity + 9.0, &fence),
            layer(disparity + 7.3, &crate_),
            slanted,
        ],
        2.0,
        seed,
    )
}
