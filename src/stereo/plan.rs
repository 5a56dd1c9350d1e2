//! Settings, turned into what the stages need for one size of image.

use std::sync::Arc;

use super::confidence::Scale;
use super::constants::{REGION, ZNCC_ONE};
use super::tables::{DisparityEntry, Gates, ScoreEntry};
use super::{Fill, Preset, StereoSettings};
use crate::camera::Rig;
use crate::gpu::kernel_struct;
use crate::image::{Image, Size};

/// Rows are cut into pieces of at most this many points. A path's steps cannot overlap, so on a
/// large GPU the longest path sets the time.
const LONGEST_PIECE: usize = 224;

/// All that holds until the settings, the calibration or the size change, or the stream restarts.
pub(super) struct Plan {
    pub(super) shape: Shape,
    pub(super) rig: Option<Rig>,
    /// 1 where the left camera sees the robot.
    pub(super) mask: Option<Arc<Image<u8>>>,
    pub(super) penalties: Penalties,
    pub(super) check: CheckLimits,
    pub(super) speckle_support: i32,
    pub(super) speckle_range: i32,
    pub(super) fill: Fill,
    pub(super) fill_radius: i32,
    pub(super) medians: Vec<Median>,
    pub(super) temporal_filter: bool,
    /// By sixteenths of a pixel from the start of the range.
    pub(super) by_disparity: Vec<DisparityEntry>,
    pub(super) by_score: Vec<ScoreEntry>,
    pub(super) gates: Gates,
}

/// What decides the programs and the buffers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Shape {
    /// The outputs' size.
    pub(super) upright: Size,
    /// A vertical rig's images are transposed for matching.
    pub(super) vertical: bool,
    pub(super) min_disparity: i32,
    /// The pixels of disparity that the search spans.
    pub(super) span: usize,
    pub(super) method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Method {
    /// Semi-global matching, and a network that refines it.
    Sgm(Preset),
    /// Correlation of blocks of this side, and filters.
    Zncc { window: usize },
}

kernel_struct! {
    pub(super) struct Penalties {
        pub(super) p1: i32,
        pub(super) p1_ground: i32,
        pub(super) p2: i32,
    }
}

kernel_struct! {
    /// A margin is a winner's strength less `margin_floor`, shifted right by `margin_shift`.
    pub(super) struct CheckLimits {
        pub(super) max_difference: i32,
        pub(super) min_margin: i32,
        pub(super) margin_floor: i32,
        pub(super) margin_shift: i32,
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Median {
    /// Between taps, in grid points.
    pub(super) spacing: i32,
    /// The difference in grey at which a tap stops counting.
    pub(super) reach: i32,
}

impl Shape {
    pub(super) fn new(settings: &StereoSettings, upright: Size, rig: Option<&Rig>) -> Self {
        let vertical = rig.is_some_and(|rig| rig.vertical);
        let width = if vertical {
            upright.height
        } else {
            upright.width
        };
        let (min_disparity, span) = settings.matched_range(width, rig);
        let method = match settings.stereo_algorithm {
            0 => Method::Zncc {
                window: settings.correlation_window_size,
            },
            _ => Method::Sgm(settings.preset),
        };
        Self {
            upright,
            vertical,
            min_disparity,
            span,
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

    pub(super) fn is_zncc(&self) -> bool {
        matches!(self.method, Method::Zncc { .. })
    }

    /// Pixels between the points that are matched.
    pub(super) fn stride(&self) -> usize {
        match self.method {
            Method::Sgm(_) => 2,
            Method::Zncc { .. } => 1,
        }
    }

    /// Pixels between the disparities that are tried.
    pub(super) fn step(&self) -> usize {
        match self.method {
            Method::Sgm(preset) => preset.row().step,
            Method::Zncc { .. } => 1,
        }
    }

    /// How many neighbouring columns and rows share one pair of SGM's paths.
    pub(super) fn share(&self) -> Size {
        match self.method {
            Method::Sgm(preset) => preset.row().share,
            Method::Zncc { .. } => Size::new(1, 1),
        }
    }

    /// How many disparities are tried.
    pub(super) fn range(&self) -> usize {
        self.span / self.step()
    }

    /// `min_disparity` in steps, rounded down.
    pub(super) fn first_index(&self) -> i32 {
        self.min_disparity.div_euclid(self.step() as i32)
    }

    /// Right descriptors for each grid point.
    pub(super) fn columns(&self) -> usize {
        self.stride() / self.step()
    }

    /// Right descriptors in a row.
    pub(super) fn right_width(&self) -> usize {
        self.image().width.div_ceil(self.step())
    }

    /// The pixels that row `y` adds to each disparity: see `kernels/stereo/common.cl`.
    pub(super) fn stagger(&self, y: usize) -> i32 {
        (y % self.step()) as i32
    }

    /// The image column of a right descriptor in row `y`.
    pub(super) fn pixel_of(&self, column: usize, y: usize) -> i32 {
        self.step() as i32 * (column as i32 + self.first_index())
            - self.min_disparity
            - self.stagger(y)
    }

    /// Grid points between the taps of a window, which then spans 9 pixels at either stride.
    pub(super) fn spacing(&self) -> i32 {
        2 / self.stride() as i32
    }

    pub(super) fn grid(&self) -> Size {
        self.image().blocks(self.stride())
    }

    pub(super) fn regions(&self) -> Size {
        self.grid().blocks(REGION as usize)
    }

    /// The length of the equal pieces that rows are cut into.
    pub(super) fn piece(&self) -> usize {
        let width = self.grid().width;
        width.div_ceil(width.div_ceil(LONGEST_PIECE))
    }

    /// The right descriptor that grid column `x` sees at a disparity index, if it is in view.
    pub(super) fn seen_at(&self, x: usize, index: i32) -> Option<usize> {
        let column = (self.columns() * x) as i32 - self.first_index() - index;
        usize::try_from(column)
            .ok()
            .filter(|&column| column < self.right_width())
    }
}

/// How many bits the moments of a ZNCC window drop to stay under 2^30.
pub(super) fn moment_shift(window: usize) -> u32 {
    let largest = (window as u64).pow(4) * 128 * 128;
    (largest.ilog2() + 1).saturating_sub(30)
}

impl Plan {
    pub(super) fn new(
        settings: &StereoSettings,
        shape: Shape,
        rig: Option<Rig>,
        mask: Option<Image<u8>>,
    ) -> Self {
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
        let by_disparity = DisparityEntry::table(shape.min_disparity, shape.span, rig.as_ref());
        let by_score = ScoreEntry::table(match shape.method {
            Method::Sgm(preset) => &preset.row().scale,
            Method::Zncc { .. } => &Scale::FILTERS,
        });
        // The settings count in grid points, and the stages in indices.
        let columns = shape.columns() as i32;
        let (margin_floor, margin_shift) = match shape.method {
            Method::Sgm(_) => (0, 0),
            Method::Zncc { .. } => (ZNCC_ONE, (ZNCC_ONE / 32).ilog2() as i32),
        };
        Self {
            shape,
            rig,
            mask: mask.map(Arc::new),
            penalties: Penalties {
                p1: settings.sgm_p1,
                // A transposed image has no ground below it.
                p1_ground: if shape.vertical {
                    settings.sgm_p1
                } else {
                    settings.sgm_p1_ground
                },
                p2: settings.sgm_p2,
            },
            check: CheckLimits {
                max_difference: settings.disp12_max_diff.max(1) * columns,
                min_margin: settings.min_margin,
                margin_floor,
                margin_shift,
            },
            speckle_support: settings.speckle_support,
            speckle_range: settings.speckle_range * columns,
            fill: settings.fill,
            fill_radius: settings.fill_radius,
            medians: medians[..settings.median_passes].to_vec(),
            temporal_filter: settings.temporal_filter,
            gates: Gates::new(settings, &by_disparity, &by_score),
            by_disparity,
            by_score,
        }
    }
}
