//! A depth image, and all that is known about it.

use crate::camera::{Pinhole, Rig};
use crate::gpu::{Location, kernel_struct};
use crate::image::{Bgr0, Size};
use crate::prepare::Grey;

/// One frame of a depth sensor. All its images are of one size.
pub(crate) struct DepthView<L: Location> {
    pub(crate) size: Size,
    pub(crate) rays: Rays<L>,
    /// Metres along the optical axis. What is not positive and finite is no depth.
    pub(crate) depth: L::Pixels<f32>,
    /// Zero where the depth was filled in. Without it, all depths are measured.
    pub(crate) measured: Option<L::Pixels<u8>>,
    /// Only if a consumer uses it, and `use_color` is set.
    pub(crate) color: Option<L::Pixels<Bgr0>>,
    /// Of a stereo camera: its geometry, and the left image before any prefilter.
    pub(crate) stereo: Option<(Rig, Grey<L>)>,
}

/// The direction (x/z, y/z) of each pixel.
pub(crate) enum Rays<L: Location> {
    /// A rectified image.
    Pinhole(InversePinhole),
    /// Any lens.
    Table(L::Pixels<[f32; 2]>),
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
