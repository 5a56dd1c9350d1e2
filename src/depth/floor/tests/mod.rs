//! The floor's outputs against known geometry, and the kernels against the reference.

mod accuracy;
mod kernels;
mod robot;

use nalgebra::{Isometry3, Vector3};

use super::*;
use crate::camera::Rig;
use crate::depth::{DepthConsumer, DepthView};
use crate::gpu::OnHost;
use crate::image::{Image, Size};
use crate::prepare::Grey;
use crate::scene::camera_at;

/// A camera `along` the world's x, at a height, and rolled and pitched by degrees.
fn pose(along: f64, height: f64, [roll, pitch]: [f64; 2]) -> Isometry3<f64> {
    camera_at(
        [along, 0.0, height],
        [roll, pitch, 0.0].map(f64::to_radians),
    )
}

/// A depth as a matcher would give it that is never wrong.
fn ideal(rig: Rig, depth: &Image<f32>) -> DepthView<OnHost> {
    const NEAREST: f32 = 0.4;
    let (size, pixels) = (depth.size(), Image::filled(depth.size(), 0));
    DepthView {
        nearest: NEAREST,
        deviation: Some(depth.map(|z| u8::from(z >= NEAREST) * 6)),
        stereo: Some((
            rig,
            Grey {
                size,
                pixels,
                is_rescaled: false,
            },
        )),
        ..DepthView::new(
            rig.left,
            depth.map(|z| if z < NEAREST { f32::NEG_INFINITY } else { z }),
        )
    }
}

impl FloorFrame {
    /// How far ahead those of `ranges` reach that are within `degrees` of straight ahead.
    fn ahead(&self, ranges: &[f32], degrees: f32) -> Vec<f32> {
        let angle =
            |index: usize| (index as f32 - (ranges.len() / 2) as f32) * super::INCREMENT as f32;
        let within = (0..ranges.len()).filter(|&index| angle(index).abs() <= degrees.to_radians());
        within
            .map(|index| ranges[index] * angle(index).cos())
            .collect()
    }

    fn nearest(&self, degrees: f32) -> f32 {
        self.ahead(&self.scan, degrees)
            .into_iter()
            .fold(f32::INFINITY, f32::min)
    }

    /// The least and the greatest free space.
    fn free(&self, degrees: f32) -> [f32; 2] {
        let free = self.ahead(&self.free_space, degrees);
        [f32::min, f32::max].map(|pick| free.iter().copied().reduce(pick).unwrap())
    }

    fn is_empty(&self) -> bool {
        self.obstacles.is_empty() && self.scan.iter().all(|&range| range == f32::INFINITY)
    }

    /// The camera's height, and its pitch in degrees.
    fn camera(&self) -> [f64; 2] {
        let pose = self.pose.expect("there is a floor");
        [
            pose.translation.vector.norm(),
            (pose * -Vector3::z()).z.asin().to_degrees(),
        ]
    }

    #[track_caller]
    fn assert_camera(&self, height: f64, pitch: f64) {
        let found = self.camera();
        let is_right = (found[0] - height).abs() < 0.012 && (found[1] - pitch).abs() < 0.5;
        assert!(is_right, "{found:?} for {height} m and {pitch} degrees");
    }
}
