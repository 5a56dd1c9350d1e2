//! The structs that the kernels take and give. Directions are in the camera's optical frame.

use super::constants::SLICES;
use crate::gpu::kernel_struct;

kernel_struct! {
    /// A sensor, as the floor's kernels see it.
    pub(super) struct Camera {
        pub(super) width: i32,
        pub(super) height: i32,
        pub(super) focal: [f32; 2],
        pub(super) centre: [f32; 2],
        pub(super) inverse_focal: [f32; 2],
        /// The ray (x/z, y/z) through the view's lower left corner, however the camera is turned.
        pub(super) corner: [f32; 2],
        /// From there to the lower right corner.
        pub(super) across: [f32; 2],
        /// And to the upper left one.
        pub(super) upward: [f32; 2],
        /// The other camera of a pair sees a point unless its ray, less `baseline` times its inverse
        /// depth, is below `margin`.
        pub(super) baseline: [f32; 2],
        pub(super) margin: [f32; 2],
        pub(super) nearest: f32,
        /// An inverse depth's standard deviation is its deviation code times this,
        pub(super) error_per_code: f32,
        /// plus this share of it.
        pub(super) relative_error: f32,
    }
}

kernel_struct! {
    /// A floor, and the axes of the level frame on it.
    pub(super) struct Level {
        pub(super) up: [f32; 3],
        pub(super) ahead: [f32; 3],
        pub(super) left: [f32; 3],
        /// The camera's, in metres. 0 is no floor, and then all that is seen is an obstacle.
        pub(super) height: f32,
        /// The pairs of points, one above the other, that lie on it; 0 if it was not seen.
        pub(super) support: i32,
    }
}

kernel_struct! {
    /// The planes among which a floor is looked for.
    pub(super) struct Gate {
        /// What stands for it if none is found.
        pub(super) fallback: Level,
        pub(super) up: [f32; 3],
        /// Of the angle from `up`.
        pub(super) min_cosine: f32,
        pub(super) min_height: f32,
        pub(super) max_height: f32,
        /// What TF gives, or 0.
        pub(super) likely_height: f32,
        /// How many points the spot under the camera, at the middle of those heights, counts for.
        pub(super) anchoring: f32,
        /// Its nearest point may be the inverse of this times as far as the view's lower edge.
        pub(super) min_reach: f32,
        pub(super) min_support: i32,
    }
}

kernel_struct! {
    pub(super) struct Gates {
        /// Gives the level that the profiles are measured from.
        pub(super) followed: Gate,
        pub(super) anywhere: Gate,
    }
}

kernel_struct! {
    /// The profiles' size, and the robot's limits in millimetres.
    pub(super) struct Limits {
        pub(super) count: i32,
        pub(super) samples: i32,
        pub(super) step: i32,
        /// In 256ths.
        pub(super) slope: i32,
        /// The robot's height.
        pub(super) clearance: i32,
        /// Slices for each 65536 mm.
        pub(super) slice_scale: i32,
        pub(super) max_range: i32,
        /// Missing samples times their range: more could hide a step.
        pub(super) max_gap: i32,
        /// The share of the view's height from one sample to the next.
        pub(super) spacing: f32,
    }
}

kernel_struct! {
    /// What was found along one bearing, in millimetres.
    pub(super) struct Walk {
        /// The range at which the floor comes into view, or 0.
        pub(super) first: i32,
        /// Up to here the ground is seen without a gap.
        pub(super) clear: i32,
        /// The range of the ground's last point before it drops away, or 0.
        pub(super) drop: i32,
        pub(super) drop_height: i32,
        /// The samples with a depth,
        pub(super) measured: i32,
        /// those that should have had one,
        pub(super) unknown: i32,
        /// and those of them that are too near.
        pub(super) too_near: i32,
        /// The nearest obstacle in each slice: its range in the upper half, and its height.
        pub(super) marks: [u32; SLICES],
    }
}

/// A frame's results. On the device the walks follow the levels in one buffer.
#[derive(Debug, PartialEq)]
pub(super) struct Survey {
    /// In the order of the [`Gates`].
    pub(super) levels: [Level; 2],
    /// From right to left.
    pub(super) walks: Vec<Walk>,
}
