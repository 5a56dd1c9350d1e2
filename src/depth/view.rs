//! A depth image, and all that is known about it.

use crate::camera::{Pinhole, Rig};
use crate::gpu::{Location, kernel_struct};
use crate::image::{Bgr0, Size};
use crate::prepare::Grey;

/// One frame of a depth sensor. All its images are of one size.
pub(crate) struct DepthView<L: Location> {
    pub(crate) size: Size,
    /// The camera, apart from its distortion.
    pub(crate) pinhole: Pinhole,
    /// The direction (x/z, y/z) of each pixel, unless the image is rectified.
    pub(crate) rays: Option<L::Pixels<[f32; 2]>>,
    /// Metres along the optical axis. What is not positive and finite is no depth.
    pub(crate) depth: L::Pixels<f32>,
    /// The least depth that can be measured.
    pub(crate) nearest: f32,
    /// A [`deviation`] code for each pixel. Without them, all depths are measured.
    pub(crate) deviation: Option<L::Pixels<u8>>,
    /// 1 where a sensor with its own light is dazzled, as by a thing that is very near.
    pub(crate) saturated: Option<L::Pixels<u8>>,
    /// Only if a consumer uses it, and `use_color` is set.
    pub(crate) color: Option<L::Pixels<Bgr0>>,
    /// Of a stereo camera: its geometry, and the left image before any prefilter.
    pub(crate) stereo: Option<(Rig, Grey<L>)>,
}

impl<L: Location> DepthView<L> {
    /// A rectified depth image, of which nothing more is known.
    pub(crate) fn new(pinhole: Pinhole, depth: L::Pixels<f32>) -> Self {
        Self {
            size: pinhole.size,
            pinhole,
            rays: None,
            depth,
            nearest: 0.0,
            deviation: None,
            saturated: None,
            color: None,
            stereo: None,
        }
    }
}

/// A measured disparity's standard deviation as a byte. 0 is a pixel that is filled in, or empty.
pub(crate) mod deviation {
    pub(crate) const PER_PIXEL: f32 = 64.0;
    pub(crate) const LARGEST: u8 = 253;
    /// No depth, since the pixel is at a black border or spoilt by skew.
    pub(crate) const UNUSABLE: u8 = 254;
    /// Never a depth, since the pixel shows the robot itself or is outside the raw image.
    pub(crate) const NEVER_SEEN: u8 = 255;
}

kernel_struct! {
    /// A pinhole with the reciprocals of its focal lengths, since devices do not divide alike.
    pub(crate) struct InversePinhole {
        cx: f32,
        cy: f32,
        inverse_fx: f32,
        inverse_fy: f32,
    }
}

impl From<Pinhole> for InversePinhole {
    fn from(pinhole: Pinhole) -> Self {
        Self {
            cx: pinhole.cx as f32,
            cy: pinhole.cy as f32,
            inverse_fx: pinhole.fx.recip() as f32,
            inverse_fy: pinhole.fy.recip() as f32,
        }
    }
}

impl InversePinhole {
    pub(crate) fn ray(self, x: f32, y: f32) -> [f32; 2] {
        [
            (x - self.cx) * self.inverse_fx,
            (y - self.cy) * self.inverse_fy,
        ]
    }
}
