//! What the host decides for a frame, and what comes of it.

use std::sync::Arc;

use super::CalibrationHealth;
use super::levels::{Levels, Window};
use crate::camera::Rig;
use crate::camera::map::Map;
use crate::convolution::FilterPlan;
use crate::gpu::Location;
use crate::image::{Bgr0, Image, RawImage, Rgb, Size};

/// When a pair was taken, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// The left image's stamp.
    pub stamp: i64,
    /// The time between the two exposures.
    pub skew: u64,
}

/// What the cameras gave for one frame.
#[derive(Clone, Copy)]
pub(crate) struct Capture<'a> {
    pub(crate) pair: [RawImage<'a>; 2],
    /// The left camera's colour image, where that is not the left image.
    pub(crate) color: Option<RawImage<'a>>,
    pub(crate) timing: Option<Timing>,
}

impl<'a> From<[RawImage<'a>; 2]> for Capture<'a> {
    fn from(pair: [RawImage<'a>; 2]) -> Self {
        Self {
            pair,
            color: None,
            timing: None,
        }
    }
}

/// One camera's image, and what is to be done to it.
#[derive(Clone)]
pub(crate) struct Source<'a> {
    pub(super) image: RawImage<'a>,
    /// For 16-bit samples.
    pub(super) window: Window,
    /// Its grey values are on another scale than the last image's, so no flow leads from there.
    pub(crate) is_rescaled: bool,
    /// Of the image's size, which is then at least 2x2.
    pub(crate) map: Option<Arc<Map>>,
    pub(super) downsample: usize,
}

impl Source<'_> {
    /// After downsampling.
    pub(crate) fn size(&self) -> Size {
        self.image.size().downsampled(self.downsample)
    }
}

/// Chooses how one camera's 16-bit samples are narrowed to 8 bits, from frame to frame.
#[derive(Default)]
pub(crate) struct ToneMapper {
    pub(super) levels: Levels,
    last: Option<Window>,
}

impl ToneMapper {
    /// Forgets which levels earlier 16-bit images used.
    pub(crate) fn reset(&mut self) {
        self.levels = Levels::default();
    }

    /// For a camera on its own, whose images are not rectified.
    pub(crate) fn source<'a>(&mut self, image: RawImage<'a>, downsample: usize) -> Source<'a> {
        let window = self.levels.observe(image);
        self.source_in(window, image, downsample)
    }

    pub(super) fn source_in<'a>(
        &mut self,
        window: Window,
        image: RawImage<'a>,
        downsample: usize,
    ) -> Source<'a> {
        let is_rescaled = self.last.replace(window) != Some(window);
        Source {
            image,
            window,
            is_rescaled,
            map: None,
            downsample,
        }
    }
}

/// What a frame is to yield beyond the grey pair.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wanted {
    /// [`Prepared::color`].
    pub(crate) color: bool,
    /// [`Rectified::grey`].
    pub(crate) rectified: [bool; 2],
    /// [`Rectified::color`].
    pub(crate) rectified_color: bool,
}

impl Wanted {
    pub(super) fn any_color(self) -> bool {
        self.color || self.rectified_color
    }
}

/// One pair's work.
pub(crate) struct PairPlan<'a> {
    /// After downsampling.
    pub(crate) size: Size,
    /// The geometry at `size`, if there is a calibration.
    pub(crate) rig: Option<Rig>,
    pub(super) sides: [Source<'a>; 2],
    /// A colour image that comes apart from the left one.
    pub(super) color: Option<Source<'a>>,
    /// See [`Prepared::outside`].
    pub(super) outside: [Option<Arc<Image<u8>>>; 2],
    pub(super) prefilter: Option<FilterPlan>,
    pub(super) wanted: Wanted,
    /// What the images so far say of the calibration.
    pub(crate) health: CalibrationHealth,
}

/// A grey image, ready for optical flow.
pub(crate) struct Grey<L: Location> {
    pub(crate) size: Size,
    pub(crate) pixels: L::Pixels<u8>,
    /// See [`Source::is_rescaled`].
    pub(crate) is_rescaled: bool,
}

impl<L: Location> Grey<L> {
    pub(crate) fn of(source: &Source<'_>, pixels: L::Pixels<u8>) -> Self {
        Self {
            size: source.size(),
            pixels,
            is_rescaled: source.is_rescaled,
        }
    }
}

/// A frame that is ready for matching: upright, rectified and downsampled.
pub(crate) struct Prepared<L: Location> {
    /// The left and the right image, after any prefilter.
    pub(crate) pair: [L::Pixels<u8>; 2],
    /// The left image before any prefilter.
    pub(crate) unfiltered: Grey<L>,
    /// For the left and right image: not zero where a pixel lies outside the raw image, is on or
    /// beside a black border, or is spoilt by skew. `None` if no pixel is.
    pub(crate) outside: [Option<L::Pixels<u8>>; 2],
    /// The left image in colour.
    pub(crate) color: Option<L::Pixels<Bgr0>>,
}

/// The rectified images, downsampled.
#[derive(Debug, Default)]
pub(crate) struct Rectified {
    pub(crate) grey: [Option<Image<u8>>; 2],
    /// The left image.
    pub(crate) color: Option<Image<Rgb>>,
}
