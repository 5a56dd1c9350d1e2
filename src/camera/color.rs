//! A third camera, beside the pair.

use nalgebra::Isometry3;

use super::Calibration;

/// A camera to whose pixels the depth is aligned, and from which the clouds take their colours.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ColorCamera {
    /// Its size, K and D. R and P are not used.
    pub(crate) calibration: Calibration,
    /// Takes points from the frame of the depth to this camera's optical frame.
    pub(crate) from_depth: Isometry3<f64>,
}

impl ColorCamera {
    /// `from_left` takes points from the left camera's own frame, before it is rectified, to this
    /// camera's optical frame.
    pub(crate) fn new(
        calibration: Calibration,
        from_left: Isometry3<f64>,
        left: &Calibration,
    ) -> Self {
        let from_depth = from_left * left.rectification().inverse();
        Self {
            calibration,
            from_depth,
        }
    }
}
