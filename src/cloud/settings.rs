//! The parameters of the clouds.

use crate::params::{Rules, parameters};

parameters! {
    /// What the clouds hold.
    pub struct CloudSettings {
        /// Gives the points an `rgb` field.
        use_color: bool = true;
        /// Packs the points of `points2` into 16 bytes, or 12 without colour, instead of 32 or 16.
        avoid_point_cloud_padding: bool = false;
        /// Puts filled pixels into `points2` too. A filled point behind an obstacle clears that
        /// obstacle from a costmap.
        cloud_filled: bool = false;
        /// `points2_sparse` keeps one point of the nearest surface in each square of this many
        /// pixels.
        sparse_stride: usize = 4, 1..=64;
        /// `points2_sparse` then keeps one point in each cube of this side, in metres; 0 keeps all.
        sparse_voxel: f64 = 0.0, 0.0..=10.0;
        /// Neighbouring depths that differ by more than this share are an edge, and pixels that
        /// hang in an edge are left out of `points2_sparse`.
        sparse_edge_step: f64 = 0.025, 0.001..=1.0;
    }
}

impl Rules for CloudSettings {}
