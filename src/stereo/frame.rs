//! What goes into the pipeline, and what comes out.

use std::ops::RangeInclusive;

use super::steps::Steps;
use super::{StatusCounts, Warning};
use crate::camera::Rig;
use crate::cloud::PointCloud;
use crate::depth::register::Target;
use crate::gpu::Timings;
use crate::image::{Image, RawImage, Rgb, Size};
use crate::prepare::{CalibrationHealth, Timing};

/// One pair of images, of one size.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StereoInput<'a> {
    /// The view that all outputs belong to.
    pub left: RawImage<'a>,
    /// The other view.
    pub right: RawImage<'a>,
    /// The left view in colour, for the clouds, where that is not `left` itself.
    pub color: Option<RawImage<'a>>,
    /// When the two were taken, if not at once. What moves too far between them gets no depth.
    pub timing: Option<Timing>,
    /// A third camera, and its image if that is to colour the clouds.
    pub(crate) third: Option<(&'a Target, Option<RawImage<'a>>)>,
}

impl<'a> StereoInput<'a> {
    /// A pair whose left image also colours the clouds.
    pub fn new(left: impl Into<RawImage<'a>>, right: impl Into<RawImage<'a>>) -> Self {
        Self {
            left: left.into(),
            right: right.into(),
            color: None,
            timing: None,
            third: None,
        }
    }
}

/// The results for one pair. An output is `None` if it was not wanted, or if it is in metres and
/// there is no calibration.
#[derive(Debug)]
#[non_exhaustive]
pub struct StereoFrame {
    /// The size of the outputs: the input's, divided by `downsample`.
    pub size: Size,
    /// The geometry at that size.
    pub rig: Option<Rig>,
    /// The disparities that were searched, at that size.
    pub searched: RangeInclusive<i32>,
    /// x_left - x_right in steps of 1/16 px (y for a vertical rig), or NaN.
    pub disparity: Option<Image<f32>>,
    /// The searched range from blue to red, and black for none.
    pub disparity_color: Option<Image<Rgb>>,
    /// The estimated chance that the disparity is within 2 px, also where a gate dropped it.
    pub confidence: Option<Image<f32>>,
    /// [`PixelStatus`](super::PixelStatus) codes.
    pub status: Option<Image<u8>>,
    /// How often each status occurs.
    pub counts: Option<StatusCounts>,
    /// Metres along the optical axis: NaN for none, -inf for too near, +inf for too far (REP 117).
    pub depth: Option<Image<f32>>,
    /// Millimetres, and 0 for none.
    pub depth_mm: Option<Image<u16>>,
    /// The depth's standard deviation in metres, or NaN.
    pub depth_error: Option<Image<f32>>,
    /// One point a pixel.
    pub cloud: Option<PointCloud>,
    /// Measured points only, thinned.
    pub sparse_cloud: Option<PointCloud>,
    /// The rectified left image.
    pub left_rect: Option<Image<u8>>,
    /// The rectified right image.
    pub right_rect: Option<Image<u8>>,
    /// The rectified left image in colour.
    pub left_rect_color: Option<Image<Rgb>>,
    /// All that `stereo_node` would say of this frame.
    pub warnings: Vec<Warning>,
    /// What the recent frames say of the calibration.
    pub health: CalibrationHealth,
    /// Where the device's time went.
    pub timings: Timings,
    /// Whether the calibration's health has a fault, for which there is nothing in metres.
    pub(crate) is_withheld: bool,
    /// Millimetres in the third camera's pixels.
    pub(crate) aligned_depth: Option<Image<u16>>,
    /// After [`Stereo::keep_steps`](super::Stereo::keep_steps).
    pub(crate) steps: Option<Steps>,
}

#[cfg(feature = "training")]
impl StereoFrame {
    /// What the network is given, as `training/matcher.py` reads it.
    #[doc(hidden)]
    pub fn matches(&self) -> Vec<u8> {
        self.steps.as_ref().map_or_else(Vec::new, Steps::matches)
    }
}
