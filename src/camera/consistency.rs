//! Signs that a calibration, though well formed, does not describe the camera.

use super::{Calibration, CalibrationError, Rig};
use crate::image::Size;

impl Calibration {
    /// Refuses the intrinsics that Gazebo states, whatever it renders, unless it is told others.
    pub(crate) fn check_not_a_default(&self, image: Size) -> Result<(), CalibrationError> {
        const DEFAULT: [f64; 3] = [277.0, 160.0, 120.0];
        let is_default = |values: [f64; 3]| {
            std::iter::zip(values, DEFAULT).all(|(value, default)| (value - default).abs() <= 0.6)
        };
        let ([fx, _, cx, _, _, cy, ..], [p_fx, _, p_cx, _, _, _, p_cy, ..]) = (self.k, self.p);
        let is_larger = image.width >= 400 && image.height >= 300;
        match is_larger && (is_default([fx, cx, cy]) || is_default([p_fx, p_cx, p_cy])) {
            true => Err(CalibrationError::SimulatorDefault { image }),
            false => Ok(()),
        }
    }

    /// The principal point and the sensor's size, if the one lies where a calibration at another
    /// resolution would put it. A cropped sensor or a shifted lens can look the same.
    pub(crate) fn off_centre(&self, image: Size) -> Option<([f64; 2], Size)> {
        let [across, down] = self.binning.map(|factor| factor.max(1));
        let sensor = match self.size {
            _ if self.is_already_binned() => return None,
            Size { width: 0, .. } => Size::new(image.width * across, image.height * down),
            size => size,
        };
        let [x, y] = self.decentring(sensor);
        let is_scaled = x * y > 0.0 && x.abs().min(y.abs()) > 0.09;
        (is_scaled || x.abs().max(y.abs()) > 0.24).then(|| (self.principal_point(), sensor))
    }
}

impl Rig {
    /// Refuses a baseline that looks like a slip of units.
    pub(crate) fn check_baseline(&self) -> Result<(), CalibrationError> {
        let baseline = self.baseline;
        let (cause, meant) = match baseline {
            20.0.. => ("it is in millimetres", baseline / 1000.0),
            3.0.. => ("it is in centimetres", baseline / 100.0),
            ..0.003 => ("P lacks the factor f", baseline * self.focal()),
            _ => return Ok(()),
        };
        Err(CalibrationError::ImplausibleBaseline {
            baseline,
            cause,
            meant,
        })
    }
}
