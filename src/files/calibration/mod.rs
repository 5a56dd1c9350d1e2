//! Calibration files: ROS's YAML, INI and `ost.txt`, Middlebury's `calib.txt`, and EuRoC's and
//! Kalibr's YAML. The content decides the format, not the name.

mod ini;
mod middlebury;
mod yaml;

use std::path::Path;

use nalgebra::Isometry3;

use super::{FileError, InFile, read_text};
use crate::camera::{Calibration, StereoCalibration};

/// A stereo calibration as files gave it.
#[derive(Debug)]
pub(crate) struct LoadedCalibration {
    pub(crate) stereo: StereoCalibration,
    /// The rectification was computed here from extrinsics, so no image can have it yet: the
    /// images must be raw, and `rectify` set.
    pub(crate) needs_rectify: bool,
}

/// One camera of a file.
struct Camera {
    calibration: Calibration,
    /// From the camera's frame to the body's, where the format gives that in place of R and P.
    pose: Option<Isometry3<f64>>,
}

impl From<Calibration> for Camera {
    fn from(calibration: Calibration) -> Self {
        let pose = None;
        Self { calibration, pose }
    }
}

/// Reads one file that holds both cameras, or the left camera's file and the right one's.
pub(crate) fn read_calibration(paths: &[impl AsRef<Path>]) -> Result<LoadedCalibration, FileError> {
    let mut cameras = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        cameras.extend(parse(&read_text(path)?).in_file(path)?);
    }
    pair(cameras).in_file(paths.last().map_or(Path::new(""), AsRef::as_ref))
}

fn parse(text: &str) -> Result<Vec<Camera>, String> {
    let has = |test: fn(&str) -> bool| lines(text).any(|(_, line)| test(&line.to_lowercase()));
    if has(|line| {
        line.split_once('=')
            .is_some_and(|(key, _)| key.trim() == "cam0")
    }) {
        middlebury::parse(text)
    } else if has(|line| line == "[image]") {
        ini::parse(text)
    } else {
        yaml::parse(text)
    }
}

fn pair(cameras: Vec<Camera>) -> Result<LoadedCalibration, String> {
    let [left, right] = <[Camera; 2]>::try_from(cameras).map_err(|cameras| {
        format!(
            "a stereo calibration has 2 cameras, not {}; give one file that holds both, or the \
             left camera's file and then the right one's",
            cameras.len()
        )
    })?;
    let stereo = match (left.pose, right.pose) {
        (None, None) => StereoCalibration::new(left.calibration, right.calibration),
        (Some(left_pose), Some(right_pose)) => {
            let right_to_left = left_pose.inverse() * right_pose;
            StereoCalibration::from_extrinsics(left.calibration, right.calibration, right_to_left)
                .map_err(|error| error.to_string())?
        }
        _ => return Err("the two cameras' files are of different kinds".to_owned()),
    };
    Ok(LoadedCalibration {
        stereo,
        needs_rectify: left.pose.is_some(),
    })
}

/// The lines that are not blank, trimmed, without `#` comments, and with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bare = text
        .lines()
        .map(|line| line.split('#').next().unwrap_or(line).trim());
    (1..).zip(bare).filter(|(_, line)| !line.is_empty())
}

/// The `N` numbers of the entry `name`.
fn exactly<const N: usize>(name: &str, values: &[f64]) -> Result<[f64; N], String> {
    values
        .try_into()
        .map_err(|_| format!("`{name}` has {} numbers, not {N}", values.len()))
}

/// The entry `name` as a count of pixels.
fn whole(name: &str, value: f64) -> Result<usize, String> {
    (value >= 0.0 && value.fract() == 0.0)
        .then_some(value as usize)
        .ok_or_else(|| format!("`{name}` is {value}, not a whole number"))
}

/// The model that ROS assumes where a file names none.
fn implied_model(coefficients: &[f64]) -> String {
    let rational = coefficients.len() > 5;
    if rational {
        "rational_polynomial"
    } else {
        "plumb_bob"
    }
    .to_owned()
}

#[cfg(test)]
mod tests;
