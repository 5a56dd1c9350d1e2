//! Calibration files: ROS's YAML, INI and `ost.txt`, Middlebury's `calib.txt`, and EuRoC's and
//! Kalibr's YAML. The content decides the format, not the name.

mod entries;
mod ini;
mod middlebury;
mod yaml;

use std::path::Path;

use super::{FileError, InFile, read_text};
use crate::camera::StereoCalibration;
use entries::{Camera, lines};

/// A stereo calibration as files gave it.
#[derive(Debug)]
#[non_exhaustive]
pub struct LoadedCalibration {
    /// Both cameras.
    pub stereo: StereoCalibration,
    /// The rectification was computed here from extrinsics, so no image can have it yet: the
    /// images must be raw, and `rectify` set.
    pub needs_rectify: bool,
}

/// Reads one file that holds both cameras, or the left camera's file and the right one's.
///
/// # Errors
/// If a file is none of ROS's YAML, INI and `ost.txt`, Middlebury's `calib.txt`, and EuRoC's and
/// Kalibr's YAML, or if they do not hold two cameras.
pub fn read_calibration(paths: &[impl AsRef<Path>]) -> Result<LoadedCalibration, FileError> {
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

#[cfg(test)]
mod tests;
