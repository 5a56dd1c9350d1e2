//! What the parsers of the formats share.

use nalgebra::Isometry3;

use crate::camera::Calibration;

/// One camera of a file.
pub(super) struct Camera {
    pub(super) calibration: Calibration,
    /// From the camera's frame to the body's, where the format gives that in place of R and P.
    pub(super) pose: Option<Isometry3<f64>>,
}

impl From<Calibration> for Camera {
    fn from(calibration: Calibration) -> Self {
        let pose = None;
        Self { calibration, pose }
    }
}

/// The lines that are not blank, trimmed, without `#` comments, and with their numbers.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bare = text
        .lines()
        .map(|line| line.split('#').next().unwrap_or(line).trim());
    (1..).zip(bare).filter(|(_, line)| !line.is_empty())
}

/// The `N` numbers of the entry `name`.
pub(super) fn exactly<const N: usize>(name: &str, values: &[f64]) -> Result<[f64; N], String> {
    values
        .try_into()
        .map_err(|_| format!("`{name}` has {} numbers, not {N}", values.len()))
}

/// The entry `name` as a count of pixels.
pub(super) fn whole(name: &str, value: f64) -> Result<usize, String> {
    (value >= 0.0 && value.fract() == 0.0)
        .then_some(value as usize)
        .ok_or_else(|| format!("`{name}` is {value}, not a whole number"))
}

/// The model that ROS assumes where a file names none.
pub(super) fn implied_model(coefficients: &[f64]) -> String {
    let rational = coefficients.len() > 5;
    if rational {
        "rational_polynomial"
    } else {
        "plumb_bob"
    }
    .to_owned()
}
