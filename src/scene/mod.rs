//! A rendered room and a yard, with exact truth, for the demo and the tests.
//!
//! The world has x forward, y left and z up, with the floor at z = 0 (REP 103). Every image is a
//! pure function of the [`Scene`] and the time in seconds, so frames may be made in any order.

#[cfg(test)]
mod course;
#[cfg(test)]
mod flow;
mod grain;
mod light;
mod material;
mod motion;
mod part;
mod picture;
mod room;
mod shape;
mod tof;
mod truth;
mod view;
mod yard;

use nalgebra::Isometry3;

pub(crate) use motion::{Motion, PERIOD};
pub(crate) use tof::TofSimulator;
#[cfg(test)]
pub(crate) use {
    course::{Built, Course},
    motion::camera_at,
    part::Thing,
};

use crate::camera::{Pinhole, Rig, Side, StereoCalibration};
use crate::image::{Image, Rgb, Size};
use view::View;

/// Nothing comes nearer to the cameras, in metres of depth.
const NEAREST: f64 = 1.0;

/// A rectified colour rig. Change fields with `Scene { .., ..Scene::new(size) }`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scene {
    pub(crate) size: Size,
    pub(crate) motion: Motion,
    /// In metres.
    pub(crate) baseline: f64,
    /// The sensor noise's standard deviation at mid grey, in grey levels.
    pub(crate) noise: f32,
    /// Chooses the noise, which also differs between the cameras and from time to time.
    pub(crate) seed: u64,
}

impl Scene {
    /// The tour, as a good camera sees it.
    pub(crate) fn new(size: Size) -> Self {
        Self {
            size,
            motion: Motion::Tour,
            baseline: 0.12,
            noise: 1.5,
            seed: 0,
        }
    }

    /// The field of view is 64 degrees along the longer side, at any size.
    pub(crate) fn rig(&self) -> Rig {
        let Size { width, height } = self.size;
        let focal = 0.8 * width.max(height) as f64;
        Rig {
            left: Pinhole {
                size: self.size,
                fx: focal,
                fy: focal,
                cx: (width as f64 - 1.0) / 2.0,
                cy: (height as f64 - 1.0) / 2.0,
            },
            baseline: self.baseline,
            disparity_offset: 0.0,
            vertical: false,
        }
    }

    pub(crate) fn calibration(&self) -> StereoCalibration {
        self.rig().into()
    }

    /// A `disparity_range` that covers the scene: 64 at 640x480.
    pub(crate) fn disparity_range(&self) -> usize {
        let largest = self.rig().focal() * self.baseline / NEAREST;
        (largest as usize + 1).next_multiple_of(16)
    }

    /// The left camera's optical frame in the world.
    pub(crate) fn camera_pose(&self, time: f64) -> Isometry3<f64> {
        self.motion.camera_pose(time)
    }

    /// What one camera sees.
    pub(crate) fn image(&self, side: Side, time: f64) -> Image<Rgb> {
        let mut random = frame_noise(self.seed, time);
        let seed = match side {
            Side::Left => random.u64(..),
            Side::Right => random.fork().u64(..),
        };
        let view = self.view(side, time);
        picture::take(
            (self.motion.stage(), &view),
            self.rig().left,
            self.noise,
            seed,
        )
    }

    /// The left and the right image.
    pub(crate) fn pair(&self, time: f64) -> [Image<Rgb>; 2] {
        [Side::Left, Side::Right].map(|side| self.image(side, time))
    }

    fn view(&self, side: Side, time: f64) -> View {
        let offset = match side {
            Side::Left => 0.0,
            Side::Right => self.baseline,
        };
        self.motion
            .view(Isometry3::translation(offset, 0.0, 0.0), time)
    }
}

/// The source of one frame's noise.
fn frame_noise(seed: u64, time: f64) -> fastrand::Rng {
    fastrand::Rng::with_seed(fastrand::Rng::with_seed(seed).u64(..) ^ time.to_bits())
}

#[cfg(test)]
mod tests;
