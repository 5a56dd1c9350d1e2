//! Folders of numbered images: EuRoC's and KITTI's sequences, and plain `left/` and `right/`.

mod names;
mod times;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{FileError, InFile};
use crate::camera::Side;
use names::{frame_keys, has_word, is_image, stem};
use times::Frames;

/// KITTI's grey pair and its colour pair, in the raw data and in the benchmarks.
const KITTI: [[&str; 2]; 4] = [
    ["image_00", "image_01"],
    ["image_02", "image_03"],
    ["image_0", "image_1"],
    ["image_2", "image_3"],
];

/// Where a calibration lies, seen from the sequence's folder. The first that is whole counts.
const CALIBRATIONS: &[&[&str]] = &[
    &["{left}/sensor.yaml", "{right}/sensor.yaml"],
    &["{left}.yaml", "{right}.yaml"],
    &["left.yaml", "right.yaml"],
    &["intrinsics.yml", "extrinsics.yml"],
    &["camchain.yaml"],
    &["ost.txt"],
    &["calib.txt"],
    &["calib_cam_to_cam.txt"],
    &["../calib_cam_to_cam.txt"],
];

/// Nanoseconds between frames that have no times.
const PERIOD: u64 = 100_000_000;

#[derive(Debug)]
pub(crate) struct Sequence {
    /// The left and the right camera; or one, whose images may hold both views.
    pub(crate) cameras: Vec<SequenceCamera>,
    /// The files that lie with the images, if any do.
    pub(crate) calibration: Vec<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct SequenceCamera {
    /// Its folder's name, if it has a folder of its own.
    pub(crate) name: String,
    pub(crate) frames: Frames,
}

/// A camera's name, folder and images.
struct Found(String, PathBuf, Vec<PathBuf>);

impl Sequence {
    /// `None` if the folder holds no images.
    pub(crate) fn read(folder: &Path) -> Result<Option<Self>, FileError> {
        let root = Some(folder.join("mav0")).filter(|inner| inner.is_dir());
        let root = root.as_deref().unwrap_or(folder);
        let found = find_cameras(root)?;
        if found.iter().all(|Found(.., images)| images.is_empty()) {
            return Ok(None);
        }
        let frames = stamp(root, &found)?;
        let names = Vec::from_iter(found.into_iter().map(|Found(name, ..)| name));
        let calibration = [root, folder]
            .iter()
            .find_map(|place| find_calibration(place, &names));
        let cameras = names.into_iter().zip(frames);
        Ok(Some(Self {
            cameras: cameras
                .map(|(name, frames)| SequenceCamera { name, frames })
                .collect(),
            calibration: calibration.unwrap_or_default(),
        }))
    }
}

/// What a folder holds, in order and without hidden files.
fn entries(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut paths = Vec::new();
    for entry in folder.read_dir().in_file(folder)? {
        let entry = entry.in_file(folder)?;
        if !entry.file_name().to_string_lossy().starts_with('.') {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

fn images(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let mut paths = entries(folder)?;
    paths.retain(|path| is_image(path));
    Ok(paths)
}

fn find_cameras(root: &Path) -> Result<Vec<Found>, FileError> {
    let name = |path: &Path| {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let folders = entries(root)?.into_iter().filter(|path| path.is_dir());
    let folders = BTreeMap::from_iter(folders.map(|path| (name(&path).to_lowercase(), path)));
    let pair = Side::WORDS.iter().chain(&KITTI).find_map(|[own, other]| {
        let lefts = folders.iter().filter(|(name, _)| name.contains(own));
        let pairs =
            lefts.filter_map(|(name, left)| Some([left, folders.get(&name.replace(own, other))?]));
        // `left_depth` may lie beside `left`.
        pairs.min_by_key(|[left, _]| left.as_os_str().len())
    });
    if let Some(pair) = pair {
        let camera = |folder: &PathBuf| {
            let inner = Some(folder.join("data")).filter(|inner| inner.is_dir());
            let images = images(inner.as_ref().unwrap_or(folder))?;
            Ok(Found(name(folder), folder.clone(), images))
        };
        return pair.into_iter().map(camera).collect();
    }
    let all = images(root)?;
    let sides = ["left", "right"].map(|side| {
        let own = all.iter().filter(|path| has_word(path, side));
        Found(side.to_owned(), root.to_owned(), own.cloned().collect())
    });
    Ok(
        match sides.iter().all(|Found(.., images)| !images.is_empty()) {
            true => sides.into(),
            false => vec![Found("camera".to_owned(), root.to_owned(), all)],
        },
    )
}

fn find_calibration(folder: &Path, cameras: &[String]) -> Option<Vec<PathBuf>> {
    let [left, right] = [cameras.first()?, cameras.last()?];
    let path = |name: &&str| folder.join(name.replace("{left}", left).replace("{right}", right));
    let mut places = CALIBRATIONS
        .iter()
        .map(|names| Vec::from_iter(names.iter().map(path)));
    places.find(|paths| paths.iter().all(|path| path.is_file()))
}

/// Each camera's frames. Images that have no stamps of their own get one stamp for each name, so an
/// image that is missing costs its own pair and shifts no other.
fn stamp(root: &Path, cameras: &[Found]) -> Result<Vec<Frames>, FileError> {
    let tables = Vec::from_iter(
        cameras
            .iter()
            .map(|Found(_, folder, _)| folder.join("data.csv")),
    );
    if tables.iter().all(|table| table.is_file()) && cameras[0].1 != root {
        return tables
            .iter()
            .map(|table| times::read_table(table))
            .collect();
    }
    let by_name = |path: &PathBuf| Some((times::since_1970(&stem(path))?, path.clone()));
    let named = cameras
        .iter()
        .map(|Found(.., images)| images.iter().map(by_name).collect());
    if let Some(frames) = named.collect() {
        return Ok(frames);
    }

    let keyed = frame_keys(&Vec::from_iter(
        cameras.iter().map(|Found(.., images)| &images[..]),
    ))?;
    let keys = Vec::from_iter(BTreeSet::from_iter(keyed.iter().flat_map(BTreeMap::keys)));
    // KITTI's cameras share a trigger, so the left one's times hold for both.
    let lists = [cameras[0].1.join("timestamps.txt"), root.join("times.txt")];
    let stamps = match lists.iter().find(|list| list.is_file()) {
        Some(list) => times::read_list(list, keys.iter().map(|key| key.number()))?,
        None => (0..keys.len() as u64).map(|place| place * PERIOD).collect(),
    };
    let stamps = BTreeMap::from_iter(keys.into_iter().zip(stamps));
    let frames = |images: &BTreeMap<_, &PathBuf>| {
        let frames = images
            .iter()
            .map(|(key, &path)| (stamps[key], path.clone()));
        frames.collect()
    };
    Ok(keyed.iter().map(frames).collect())
}
