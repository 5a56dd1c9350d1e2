//! What the kernels and the reference share.

use crate::camera::Rig;
use crate::gpu::kernel_constants;
use crate::image::{Image, Size};

kernel_constants! {
    /// Pixels between the nodes at which growth is fitted.
    NODE_STEP: usize = 4;
    /// A fit takes this many nodes each way,
    TAPS: isize = 5;
    /// this many nodes apart.
    TAP_STEP: isize = 2;
    /// So many taps share their errors, and count as one.
    ALIKE_TAPS: f32 = 4.0;
    /// Disparities on one surface differ by less than this many pixels,
    SURFACE_STEP: f32 = 0.75;
    /// plus this share.
    SURFACE_SHARE: f32 = 0.04;
    /// A node's weight near the rim of its surface.
    RIM_WEIGHT: f32 = 0.1;
    /// A tap counts half if its flow is off by this many pixels,
    FLOW_STEP: f32 = 0.15;
    /// or by this share of its distance.
    FLOW_STRETCH: f32 = 0.02;
    /// Added to the taps' mean squared reach in pixels, so that a lone one can be fitted.
    LEAST_REACH: f32 = 0.1;
    /// The least noise of a pixel's flow, in pixels.
    FLOW_NOISE: f32 = 0.02;
    /// The same for its disparity.
    DISPARITY_NOISE: f32 = 0.1;
    /// The error in a change of disparity that no averaging removes, in pixels,
    CHANGE_FLOOR: f32 = 0.03;
    /// and as a share of it: subpixel disparities lean towards whole ones.
    CHANGE_BIAS: f32 = 0.15;
    /// Looming may correct that change by this many pixels beyond its uncertainty.
    LEEWAY: f32 = 0.15;
    /// An unexplained change of disparity is an occlusion from this many pixels,
    JUMP_STEP: f32 = 1.0;
    /// plus this share of the disparity.
    JUMP_SHARE: f32 = 0.1;
    /// Neighbours this many pixels away are asked whether a pixel gets covered,
    COVER_REACH: isize = 4;
    /// in this many rings, each twice as wide as the last.
    COVER_RINGS: isize = 3;
    /// Two windows are unlike if their squared difference is this share of their contrast,
    UNLIKE_SHARE: f32 = 0.4;
    /// beyond a noise of this many grey levels.
    UNLIKE_NOISE: f32 = 4.0;
}

/// At the pixels of the earlier frame; NaN where one is occluded or lacks depth in either frame.
#[derive(Debug, Default)]
pub(crate) struct SceneFrame {
    /// Metres a second in the optical frame, relative to the camera.
    pub(crate) velocity: Option<Image<[f32; 3]>>,
    /// Seconds from the later frame until the point reaches the camera's plane; infinite unless it
    /// certainly comes closer.
    pub(crate) contact: Option<Image<f32>>,
}

/// Two frames in a row, and what is wanted of them.
#[derive(Clone, Copy)]
pub(crate) struct Interval {
    pub(crate) rig: Rig,
    pub(crate) seconds: f32,
    /// How many standard deviations make an approach certain.
    pub(crate) certainty: f32,
    pub(crate) wants_velocity: bool,
    pub(crate) wants_contact: bool,
}

/// The disparity of a point one metre away.
pub(super) fn at_one_metre(rig: &Rig) -> f32 {
    (rig.focal() * rig.baseline) as f32
}

pub(super) fn nodes(size: Size) -> Size {
    size.blocks(NODE_STEP)
}
