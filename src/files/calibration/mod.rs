//! Calibration files, a module for each format. The content decides the format, not the name.

mod chain;
mod choice;
mod entries;
mod ini;
mod kitti;
mod middlebury;
mod node;
mod opencv;
mod orb_slam;
mod ros;
mod zed;

use std::path::{Path, PathBuf};

use nalgebra::Isometry3;
use yaml_serde::{Mapping, Value};

pub(crate) use choice::Clues;

use super::{FileError, InFile, read_text};
use crate::camera::{Calibration, StereoCalibration};
use crate::image::Size;
use entries::{Camera, lines};
use node::Node;

const UNKNOWN: &str = "it is not a known kind of calibration: ROS's camera_info (YAML, INI or \
    ost.txt), OpenCV's YAML or XML, a Kalibr chain, EuRoC's sensor.yaml, ORB-SLAM's settings, a \
    ZED's SN*.conf, KITTI's calib_cam_to_cam.txt, or KITTI's or Middlebury's calib.txt";

/// Reads the calibration for views of `size` from one file that holds both cameras, from the left
/// camera's file and the right one's, or from OpenCV's intrinsics and extrinsics.
///
/// # Errors
/// If a file is of no known kind, or they do not hold one pair of that size.
pub fn read_calibration(
    paths: &[impl AsRef<Path>],
    size: Size,
) -> Result<StereoCalibration, FileError> {
    Ok(CalibrationFiles::read(paths)?
        .pair(&Clues {
            size,
            ..Clues::default()
        })?
        .stereo)
}

/// Every camera that the files hold.
#[derive(Debug)]
pub(crate) struct CalibrationFiles {
    cameras: Vec<Camera>,
    /// The last file, which errors name.
    path: PathBuf,
}

/// The pair that took some images.
#[derive(Debug)]
pub(crate) struct FilePair {
    pub(crate) stereo: StereoCalibration,
    /// Whether the format is made for rectifying raw images, where ROS's goes with either kind.
    pub(crate) is_for_raw: bool,
    /// Whether the cameras were exchanged, to stand from left to right.
    pub(crate) is_exchanged: bool,
    /// The file's other cameras, with poses in the left one's frame.
    others: Vec<Camera>,
}

impl CalibrationFiles {
    pub(crate) fn read(paths: &[impl AsRef<Path>]) -> Result<Self, FileError> {
        let (mut cameras, mut of_opencv) = (Vec::new(), Mapping::new());
        for path in paths.iter().map(AsRef::as_ref) {
            cameras.extend(parse(&read_text(path)?, &mut of_opencv).in_file(path)?);
        }
        let path = paths.last().map_or(Path::new(""), AsRef::as_ref).to_owned();
        if !of_opencv.is_empty() {
            cameras.extend(opencv::parse(Node(&of_opencv.into())).in_file(&path)?);
        }
        choice::check_count(&cameras).in_file(&path)?;
        Ok(Self { cameras, path })
    }

    pub(crate) fn pair(&self, clues: &Clues) -> Result<FilePair, FileError> {
        let pair = choice::pair(&self.cameras, clues).and_then(|pair| self.paired(pair, clues));
        pair.in_file(&self.path)
    }

    fn paired(&self, mut pair: [&Camera; 2], clues: &Clues) -> Result<FilePair, String> {
        if let Some(cause) = pair.iter().find_map(|camera| camera.unusable.clone()) {
            return Err(cause);
        }
        let is_exchanged = clues.is_swapped && !is_in_order(pair);
        if is_exchanged {
            pair.reverse();
        }
        let [mut left, mut right] = pair.map(|camera| camera.calibration.clone());
        if left.size == Size::default() && pair[0].is_for_raw {
            (left.size, right.size) = (clues.size, clues.size);
        }
        let stereo = match pair.map(|camera| camera.pose) {
            [None, None] => StereoCalibration::new(left, right),
            [Some(left_pose), Some(right_pose)] => {
                StereoCalibration::from_extrinsics(left, right, left_pose.inv_mul(&right_pose))
                    .map_err(|error| error.to_string())?
            }
            _ => return Err("the two cameras' files are of different kinds".to_owned()),
        };
        let is_other = |camera: &&Camera| {
            camera.unusable.is_none() && pair.iter().all(|own| own.name != camera.name)
        };
        let relative = |camera: &Camera| {
            Some(Camera {
                pose: Some(pair[0].pose?.inv_mul(&camera.pose?)),
                ..camera.clone()
            })
        };
        Ok(FilePair {
            stereo,
            is_exchanged,
            is_for_raw: pair[0].is_for_raw,
            others: self
                .cameras
                .iter()
                .filter(is_other)
                .filter_map(relative)
                .collect(),
        })
    }
}

fn is_in_order([left, right]: [&Camera; 2]) -> bool {
    match left.pose.zip(right.pose) {
        Some((left, right)) => {
            let offset = left.inv_mul(&right).translation.vector.xy();
            offset[offset.iamax()] > 0.0
        }
        None => StereoCalibration::new(left.calibration.clone(), right.calibration.clone())
            .is_in_order(),
    }
}

impl FilePair {
    /// A third camera, by its images' size if that is known and by their topic or path, and what
    /// takes points from the left camera's frame to its own.
    pub(crate) fn third(
        &self,
        size: Option<Size>,
        source: &str,
    ) -> Option<(&Calibration, Isometry3<f64>)> {
        let camera = choice::third(&self.others, size, source)?;
        Some((&camera.calibration, camera.pose?.inverse()))
    }
}

/// OpenCV's entries may be spread over two files, so they are only gathered here.
fn parse(text: &str, of_opencv: &mut Mapping) -> Result<Vec<Camera>, String> {
    let has = |test: fn(&str) -> bool| lines(text).any(|(_, line)| test(&line.to_lowercase()));
    let tree = if has(|line| {
        line.split_once('=')
            .is_some_and(|(key, _)| key.trim() == "cam0")
    }) {
        return middlebury::parse(text);
    } else if has(|line| line == "[image]") {
        return ini::parse(text);
    } else if has(|line| line.starts_with("[left_cam_")) {
        return zed::parse(text);
    } else if has(|line| line.starts_with("p_rect_0")) {
        return kitti::parse(text);
    } else if has(|line| line.starts_with("p0:")) {
        return kitti::parse_projections(text);
    } else if text.trim_start().starts_with('<') {
        node::from_xml(text)
    } else {
        node::from_yaml(text)
    };
    let tree = tree.map_err(|cause| format!("it is not a known kind of calibration; {cause}"))?;
    match (Node(&tree), &tree) {
        (root, _) if orb_slam::is_one(root) => orb_slam::parse(root),
        (root, _) if chain::is_one(root) => chain::parse(root),
        (root, _) if ros::is_one(root) => ros::parse(root),
        (root, Value::Mapping(entries)) if opencv::is_part(root) => {
            of_opencv.extend(entries.clone());
            Ok(Vec::new())
        }
        _ => Err(UNKNOWN.to_owned()),
    }
}

#[cfg(test)]
mod tests;
