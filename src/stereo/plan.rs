//! Settings, turned into what the stages need for one size of image.

use super::confidence::Model;
use super::constants::{REGION, ZNCC_ONE};
use super::{Fill, Preset, StereoSettings};
use crate::image::Size;

/// What decides the programs and the buffers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shape {
    /// The outputs' size.
    pub(super) upright: Size,
    /// A vertical rig's images are transposed for matching.
    pub(super) vertical: bool,
    pub(super) min_disparity: i32,
    pub(super) range: usize,
    pub(super) method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    SemiGlobal(Preset),
    Zncc { window: usize },
}

/// What can change from frame to frame at no cost.
#[derive(Clone, Debug)]
pub(super) struct Tuning {
    pub(super) p1: i32,
    pub(super) p1_ground: i32,
    pub(super) p2: i32,
    pub(super) view_tolerance: i32,
    pub(super) min_margin: i32,
    pub(super) speckle_support: i32,
    pub(super) speckle_range: i32,
    pub(super) fill: Fill,
    pub(super) fill_radius: i32,
    pub(super) medians: Vec<Median>,
    pub(super) model: Model,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Median {
    /// Between taps, in grid points.
    pub(super) spacing: i32,
    /// The difference in grey at which a tap stops counting.
    pub(super) reach: i32,
}

impl Shape {
    pub(super) fn new(settings: &StereoSettings, upright: Size, vertical: bool) -> Self {
        let (min_disparity, range) = settings.matched_range();
        let method = match settings.stereo_algorithm {
            0 => Method::Zncc {
                window: settings.correlation_window_size,
            },
            _ => Method::SemiGlobal(settings.preset),
        };
        Self {
            upright,
            vertical,
            min_disparity,
            range,
            method,
        }
    }

    /// The images as they are matched.
    pub(super) fn image(&self) -> Size {
        let Size { width, height } = self.upright;
        if self.vertical {
            Size::new(height, width)
        } else {
            self.upright
        }
    }

    /// Pixels between the points that are matched.
    pub(super) fn stride(&self) -> usize {
        if self.method == Method::SemiGlobal(Preset::Fast) {
            2
        } else {
            1
        }
    }

    /// Grid points between the taps of a window, which then spans 9 pixels at either stride.
    pub(super) fn spacing(&self) -> i32 {
        2 / self.stride() as i32
    }

    pub(super) fn grid(&self) -> Size {
        shrunk(self.image(), self.stride())
    }

    pub(super) fn regions(&self) -> Size {
        shrunk(self.grid(), REGION as usize)
    }

    /// Whether the right image has a pass of its own.
    pub(super) fn matches_both_views(&self) -> bool {
        self.method == Method::SemiGlobal(Preset::Accurate)
    }

    /// How many neighbouring lines share one pair of paths.
    pub(super) fn share(&self) -> usize {
        if self.method == Method::SemiGlobal(Preset::Balanced) {
            2
        } else {
            1
        }
    }

    /// The length of the pieces that rows are cut into. A path's steps cannot overlap, so on a
    /// large GPU the longest path sets the time.
    pub(super) fn piece(&self) -> usize {
        let width = self.grid().width;
        match self.method {
            Method::SemiGlobal(Preset::Accurate) => width,
            _ => width.div_ceil(width.div_ceil(448 / self.stride())),
        }
    }

    /// The highest matching cost. A cap limits the harm of occlusions, and takes time.
    pub(super) fn cost_cap(&self) -> i32 {
        if self.matches_both_views() { 14 } else { 32 }
    }

    /// A winner's margin is its strength less the first, shifted right by the second.
    pub(super) fn margin_scale(&self) -> (i32, i32) {
        match self.method {
            Method::SemiGlobal(_) => (0, 0),
            Method::Zncc { .. } => (ZNCC_ONE, (ZNCC_ONE / 32).ilog2() as i32),
        }
    }
}

pub(super) fn shrunk(size: Size, factor: usize) -> Size {
    Size::new(size.width.div_ceil(factor), size.height.div_ceil(factor))
}

/// How many bits the moments of a ZNCC window drop to stay under 2^30.
pub(super) fn moment_shift(window: usize) -> u32 {
    let largest = (window as u64).pow(4) * 128 * 128;
    (largest.ilog2() + 1).saturating_sub(30)
}

impl Tuning {
    pub(super) fn new(settings: &StereoSettings, shape: &Shape) -> Self {
        let wide_reach = if settings.median_passes == 2 { 24 } else { 40 };
        let medians = [
            Median {
                spacing: shape.spacing(),
                reach: wide_reach,
            },
            Median {
                spacing: 1,
                reach: 64,
            },
        ];
        Self {
            p1: settings.sgm_p1,
            // A transposed image has no ground below it.
            p1_ground: if shape.vertical {
                settings.sgm_p1
            } else {
                settings.sgm_p1_ground
            },
            p2: settings.sgm_p2,
            view_tolerance: settings.disp12_max_diff.max(1),
            min_margin: settings.min_margin,
            speckle_support: settings.speckle_support,
            speckle_range: settings.speckle_range,
            fill: settings.fill,
            fill_radius: settings.fill_radius,
            medians: medians[..settings.median_passes].to_vec(),
            model: Model::of(shape.method),
        }
    }
}
