//! A short way to match a pair, and to judge the result.

pub(super) use super::synthetic::*;
use crate::gpu::{Device, testing};
use crate::image::Size;
use crate::stereo::{Outputs, StereoFrame, Warning};

impl Pair {
    /// All outputs on the test device, with `parameters` such as `preset=fast fill=none`.
    pub(super) fn matched(&self, parameters: &str) -> StereoFrame {
        pipeline(&shared_device(), parameters)
            .process(self.input(), Outputs::all())
            .unwrap()
    }

    /// The matched and the true disparity of each pixel whose truth is known.
    pub(super) fn against_truth(&self, frame: &StereoFrame) -> Vec<(f32, f32)> {
        let matched = frame.disparity.as_ref().unwrap().pixels().iter().copied();
        matched
            .zip(self.truth.pixels().iter().copied())
            .filter(|(_, truth)| truth.is_finite())
            .collect()
    }
}

/// A device for one test's thread, which keeps its programs.
pub(super) fn shared_device() -> Device {
    thread_local!(static DEVICE: Device = testing::device());
    DEVICE.with(Device::clone)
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

pub(super) fn real_scenes() -> Vec<Real> {
    read_scenes(&crate::test_data::path("stereo/index.tsv"))
}

pub(super) fn warning_codes(frame: &StereoFrame) -> Vec<&'static str> {
    frame.warnings.iter().map(Warning::code).collect()
}
