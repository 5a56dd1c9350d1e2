//! Every parser, as a function of any bytes that must not panic, hang or allocate wildly.
//!
//! `scripts/fuzz` runs these under libFuzzer, starting from `tests/samples/<target>/`. Each also
//! uses what it has read, since a value that should have been refused does its harm only then.

use std::error::Error;
use std::path::Path;

use crate::arguments::{Arguments, NodeName};
use crate::bag::Bag;
use crate::camera::{Calibration, Lens, map::Map};
use crate::cli::compare::grid::{self, Grid};
use crate::cli::provenance::Provenance;
use crate::files;
use crate::filter::{Filter, FilterMode, FilterSettings};
use crate::gpu::Device;
use crate::image::{Image, Size};
use crate::messages::{CameraInfo, CompressedImage, ImageMessage, Message, TfMessage};
use crate::nodes::stereo::StereoNodeSettings;
use crate::nodes::tof::TofNodeSettings;
use crate::params::Table;
use crate::prepare::{to_grey, to_rgb};
use crate::stream::Transforms;
use crate::tof::{Sensor, Tof, TofOutputs, TofSettings, packet};

/// An error is a refusal, which is fine.
type Parsed = Result<(), Box<dyn Error>>;
/// Takes the input, and a file that holds it.
type Target = fn(&[u8], &Path) -> Parsed;

const TARGETS: [(&str, Target); 12] = [
    ("calibration", calibration),
    ("image", image),
    ("index", |_, path| Ok(files::read_index(path).map(drop)?)),
    ("kernel", kernel),
    ("marks", marks),
    ("mcap", |_, path| bag(path)),
    ("message", message),
    ("metadata", metadata),
    ("params", params),
    ("sequence", sequence),
    ("sqlite", |_, path| bag(path)),
    ("tof", tof),
];

/// Whether the target of this name accepts `bytes`.
pub fn accepts(name: &str, bytes: &[u8]) -> bool {
    let (_, target) = (TARGETS.iter().find(|target| target.0 == name)).expect("a target's name");
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, bytes).expect("room for it");
    target(bytes, file.path()).is_ok()
}

fn calibration(_: &[u8], path: &Path) -> Parsed {
    let read = |paths: &[&Path]| files::read_calibration(paths, Size::new(672, 376));
    // A file of one camera is parsed, and then refused for its lack of a baseline.
    let pair = read(&[path]).or_else(|_| read(&[path; 2]))?;
    rectify(&pair.right)?;
    pair.rig(pair.left.size, Some(0.1))?;
    Ok(pair.rig(pair.left.size, None).map(drop)?)
}

/// Makes a corner of the camera's map.
fn rectify(camera: &Calibration) -> Parsed {
    let size = camera.image_size()?.unwrap_or(Size::new(16, 16));
    let (lens, view) = (Lens::new(camera, size)?, camera.pinhole(size)?);
    Map::new(Size::new(9, 9), |at| lens.project(view.unproject(at, 1.0))).outside();
    Ok(())
}

fn image(bytes: &[u8], path: &Path) -> Parsed {
    let image = files::decode_image(bytes);
    Ok(files::read_values(path).map(drop).or(image.map(drop))?)
}

fn kernel(_: &[u8], path: &Path) -> Parsed {
    let mut settings = FilterSettings::default();
    (settings.mode, settings.shape.kernel_file) =
        (FilterMode::Convolve, path.display().to_string());
    Filter::new(&Device::reference(), settings)?.process(&Image::filled(Size::new(3, 2), 9_u8))?;
    Ok(())
}

/// The bytes are the list that says whether a file may be replaced.
fn marks(bytes: &[u8], _: &Path) -> Parsed {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("a"), "a")?;
    std::fs::write(folder.path().join(".parallax.json"), bytes)?;
    let mut output = files::OutputFolder::create(folder.path(), "fuzz", None::<&Path>)?;
    output.add("a", b"b")?;
    Ok(output.commit()?)
}

fn bag(path: &Path) -> Parsed {
    let mut bag = Bag::open(path)?;
    bag.is_ours();
    Provenance::of_bag(&bag);
    let topics = bag.contents.topics.keys();
    let everything = topics.map(|name| (name.clone(), 0..u64::MAX)).collect();
    let entries = bag.list(&everything, |_, _| ())?;
    let fetched = bag
        .fetch(entries.iter().rev())
        .try_for_each(|record| record.map(drop));
    Ok(fetched?)
}

fn metadata(bytes: &[u8], _: &Path) -> Parsed {
    let folder = tempfile::tempdir()?;
    let part = include_bytes!("../tests/samples/mcap/plain.mcap");
    std::fs::write(folder.path().join("plain.mcap"), part)?;
    std::fs::write(folder.path().join("metadata.yaml"), bytes)?;
    match Bag::open(folder.path())?.damage.warnings.pop() {
        Some(fault) => Err(fault.into()),
        None => Ok(()),
    }
}

/// The bytes are taken for EuRoC's table of frames, for KITTI's list of times, and for images' names.
fn sequence(bytes: &[u8], _: &Path) -> Parsed {
    let with = |names: &[&str]| -> Parsed {
        let folder = tempfile::tempdir()?;
        for camera in ["cam0", "cam1"].map(|name| folder.path().join(name)) {
            std::fs::create_dir(&camera)?;
            for name in ["0.png", "1.png"].iter().chain(names) {
                std::fs::write(camera.join(name), bytes)?;
            }
        }
        Ok(files::Sequence::read(folder.path()).map(drop)?)
    };
    let name = String::from_utf8_lossy(bytes).replace('/', "") + ".png";
    with(&[&name]).ok();
    with(&["data.csv"]).or(with(&["timestamps.txt"]))
}

/// The bytes are taken for each type in turn.
fn message(cdr: &[u8], _: &Path) -> Parsed {
    let raw = || -> Parsed {
        let message = ImageMessage::from_cdr(cdr)?;
        drop(message.as_jpeg());
        let image = message.raw()?;
        let halves = [false, true]
            .into_iter()
            .flat_map(|stacked| image.halves(stacked))
            .flatten();
        for image in halves.chain(image.with_other_luma()).chain([image]) {
            drop((to_grey(image), to_rgb(image)));
        }
        Ok(())
    };
    let compressed = || Ok(CompressedImage::from_cdr(cdr)?.decompress().map(drop)?);
    let info = || rectify(&CameraInfo::from_cdr(cdr)?.calibration());
    let tf = || -> Parsed {
        let (message, mut tree) = (TfMessage::from_cdr(cdr)?, Transforms::default());
        tree.insert(&message);
        for transform in &message.transforms {
            tree.between(&transform.child_frame_id, "base_link");
        }
        Ok(())
    };
    let compared = grid::TYPES.map(|type_name| {
        let grid = Grid::decode(type_name, cdr)?;
        Ok(grid.difference(&grid, 0.0).map(drop)?)
    });
    let results = [raw(), compressed(), info(), tf()]
        .into_iter()
        .chain(compared);
    results.reduce(Result::or).expect("there are some")
}

/// The bytes are taken for a params file, and for a node's arguments.
fn params(bytes: &[u8], path: &Path) -> Parsed {
    let node = NodeName::new("/front", "stereo".to_owned());
    let resolve = |words: &mut dyn Iterator<Item = &str>| -> Parsed {
        let arguments = Arguments::parse(words.map(Into::into))?;
        node.resolve("left/image_rect", &arguments.remappings);
        arguments.log_level("front.stereo");
        let given = arguments.overrides::<StereoNodeSettings>(&node, &[]);
        let tables = [
            StereoNodeSettings::resolve(&given).map(drop),
            FilterSettings::resolve(&given).map(drop),
            TofNodeSettings::resolve(&given).map(drop),
        ];
        Ok(tables.into_iter().collect::<Result<(), _>>()?)
    };
    let (path, text) = (path.to_string_lossy(), String::from_utf8_lossy(bytes));
    let file = resolve(&mut ["--ros-args", "--params-file", &path].into_iter());
    // No path that the fuzzer makes up is opened.
    let mut words = text.split_whitespace().filter(|w| *w != "--params-file");
    resolve(&mut words).or(file)
}

/// The IR parameters of a tiny sensor; what follows is repeated as its tables and a packet.
fn tof(bytes: &[u8], _: &Path) -> Parsed {
    const SIZE: Size = Size::new(32, 4);
    let (lens, rest) = bytes.split_at(bytes.len().min(92));
    let data = Vec::from_iter(rest.iter().copied().cycle().take(packet::length(SIZE)));
    let mut tof = Tof::new(&Device::reference(), TofSettings::default())?;
    tof.set_sensor(Sensor::of_size(SIZE, &data, lens)?);
    Ok(tof.process(&data, TofOutputs::all()).map(drop)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_parser_survives_its_samples_and_their_mutations() {
        let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
        let mut random = fastrand::Rng::with_seed(1);
        for (name, _) in TARGETS {
            let paths = samples.join(name).read_dir().unwrap();
            let mut paths = Vec::from_iter(paths.map(|entry| entry.unwrap().path()));
            paths.sort();
            let mut accepted = 0;
            for path in paths {
                let sample = std::fs::read(&path).unwrap();
                accepted += usize::from(accepts(name, &sample));
                for _ in 0..50 {
                    let mut bytes = sample.clone();
                    for _ in 0..random.usize(1..4) {
                        let other = sample[random.usize(..sample.len())];
                        let byte = random.choice([0, 0xff, other]).unwrap();
                        bytes[random.usize(..sample.len())] = byte;
                    }
                    accepts(name, &bytes);
                }
            }
            assert!(accepted > 0, "no sample gets through {name}");
        }
    }
}
