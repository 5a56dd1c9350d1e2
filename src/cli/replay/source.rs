//! Finds the sensor's topics in a bag.

use std::collections::HashSet;

use anyhow::bail;

use crate::bag::Contents;
use crate::cli::usage::UsageError;
use crate::messages::{
    CameraInfo, CompressedImage, ImageMessage, Message, TofCalibration, TofPacket,
};

/// How drivers name the two cameras of a pair.
const SIDES: [[&str; 2]; 6] = [
    ["left", "right"],
    ["Left", "Right"],
    ["LEFT", "RIGHT"],
    ["cam0", "cam1"],
    ["infra1", "infra2"],
    ["fisheye1", "fisheye2"],
];

#[derive(clap::Args)]
pub(super) struct TopicArgs {
    /// The left camera's image topic [default: found by its name].
    #[arg(long, value_name = "TOPIC", requires = "right")]
    left: Option<String>,
    /// The right camera's image topic.
    #[arg(long, value_name = "TOPIC", requires = "left")]
    right: Option<String>,
    /// The left camera's camera_info topic [default: that beside its image].
    #[arg(long, value_name = "TOPIC", conflicts_with = "calib")]
    left_info: Option<String>,
    /// The right camera's camera_info topic.
    #[arg(long, value_name = "TOPIC", conflicts_with = "calib")]
    right_info: Option<String>,
    /// The topic of a time-of-flight sensor's packets.
    #[arg(long, value_name = "TOPIC", conflicts_with_all = ["left", "calib"])]
    packets: Option<String>,
}

/// A sensor's topics, role by role in the order of its processor's inputs. Those that the bag
/// lacks have the name that they should have had.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Source {
    /// The left and right images, or the packets.
    pub(super) frames: Vec<String>,
    pub(super) calibrations: Vec<String>,
    pub(super) color: Option<String>,
    pub(super) is_compressed: bool,
    /// Where the outputs go; it ends with a slash.
    pub(super) namespace: String,
}

impl Source {
    pub(super) fn is_stereo(&self) -> bool {
        self.frames.len() == 2
    }

    /// By REP 104, only topics that say so are rectified.
    pub(super) fn is_rectified(&self) -> bool {
        let words = self.frames[0].split(['/', '_']);
        words.into_iter().any(|word| word.starts_with("rect"))
    }

    fn flags(&self) -> String {
        match &self.frames[..] {
            [left, right] => format!("--left {left} --right {right}"),
            packets => format!("--packets {}", packets.concat()),
        }
    }
}

/// The topics that hold messages.
struct Held<'a>(&'a Contents);

impl Held<'_> {
    fn of_type(&self, types: &[&str]) -> Vec<&str> {
        let topics = self.0.topics.iter();
        let topics = topics.filter(|(_, t)| t.count > 0 && types.contains(&&*t.type_name));
        topics.map(|(name, _)| name.as_str()).collect()
    }

    fn images(&self) -> Vec<&str> {
        let mut images = self.of_type(&[ImageMessage::TYPE, CompressedImage::TYPE]);
        images.retain(|name| !name.ends_with("/compressedDepth"));
        images
    }

    fn is_compressed(&self, image: &str) -> bool {
        self.0.topics[image].type_name == CompressedImage::TYPE
    }

    fn list(&self) -> String {
        let topics = self.0.topics.iter().filter(|(_, topic)| topic.count > 0);
        let lines = topics.map(|(name, t)| format!("\n  {name}: {} x {}", t.count, t.type_name));
        match lines.collect::<String>() {
            lines if lines.is_empty() => "it holds no messages".to_owned(),
            lines => format!("it holds{lines}"),
        }
    }

    /// The topic among `names` that a flag means; the first slash may be left out.
    fn given(&self, flag: &str, given: &str, names: &[&str]) -> anyhow::Result<String> {
        let bare = given.trim_start_matches('/');
        match names.iter().find(|n| n.trim_start_matches('/') == bare) {
            Some(name) => Ok((*name).to_owned()),
            None => bail!(UsageError(format!(
                "{flag}: the bag has no such messages on {given}; {}",
                self.list()
            ))),
        }
    }

    fn stereo(&self, left: &str, right: &str) -> Source {
        let infos = self.of_type(&[CameraInfo::TYPE]);
        let info = |image: &str| {
            let below = format!("{}/camera_info", base(image));
            let beside = format!("{}camera_info", folder(base(image)));
            // As in `/left_camera/compressed`, the image's name may be the camera's.
            let is_camera = folder(base(left)) == folder(base(right)) && !infos.contains(&&*beside);
            if is_camera || infos.contains(&&*below) {
                below
            } else {
                beside
            }
        };
        let suffix = &left[base(left).len()..];
        let color = format!("{}image_rect_color{suffix}", folder(base(left)));
        let has_color = color != left && self.images().contains(&color.as_str());
        Source {
            frames: vec![left.to_owned(), right.to_owned()],
            calibrations: vec![info(left), info(right)],
            color: has_color.then_some(color),
            is_compressed: self.is_compressed(left),
            namespace: folder(&shared_start(left, right)).to_owned(),
        }
    }

    fn tof(&self, packets: &str) -> Source {
        let namespace = folder(packets);
        let calibrations = self.of_type(&[TofCalibration::TYPE]);
        let calibration = match &calibrations[..] {
            [only] => Some(only),
            _ => calibrations.iter().find(|name| folder(name) == namespace),
        };
        let absent = format!("{namespace}calibration");
        Source {
            frames: vec![packets.to_owned()],
            calibrations: vec![calibration.map_or(absent, |name| (*name).to_owned())],
            namespace: namespace.to_owned(),
            ..Source::default()
        }
    }

    fn candidates(&self) -> Vec<Source> {
        let images = self.images();
        let mut pairs = Vec::new();
        for &left in &images {
            let is_partner = |right: &&str| self.is_compressed(left) == self.is_compressed(right);
            let held = |name: String| images.iter().copied().find(|image| *image == name);
            let partners = partner_names(left).filter_map(held).filter(is_partner);
            pairs.extend(partners.map(|right| (left, right)));
        }
        // A rig may be called `left` too. Its own cameras' names part later than two rigs' do.
        pairs.sort_by_key(|(left, right)| std::cmp::Reverse(shared_start(left, right).len()));
        let mut taken = HashSet::new();
        pairs.retain(|(left, right)| {
            !taken.contains(right) && taken.insert(*left) && taken.insert(*right)
        });
        pairs.sort_unstable();
        let mut found = Vec::from_iter(pairs.iter().map(|(left, right)| self.stereo(left, right)));
        // A colour pair beside a grey one is the same camera, and lends the cloud its colour.
        let colors: Vec<_> = found
            .iter()
            .filter(|s| s.is_rectified())
            .flat_map(|s| s.color.clone())
            .collect();
        found.retain(|source| !colors.contains(&source.frames[0]));
        let packets = self.of_type(&[TofPacket::TYPE]);
        found.extend(packets.into_iter().map(|name| self.tof(name)));
        found
    }
}

/// What the right camera may be called: `left`, with the other side's word in place of its own
/// from some point on. A name that goes on to say `right` is of a rig called `left`.
fn partner_names(left: &str) -> impl Iterator<Item = String> {
    SIDES.iter().flat_map(move |[own, other]| {
        let splits = left.match_indices(own).map(|(at, _)| left.split_at(at));
        let is_rig = |rest: &str| rest.split(['/', '_']).any(|word| word == *other);
        let splits = splits.filter(move |(_, rest)| !is_rig(rest));
        splits.map(move |(start, rest)| start.to_owned() + &rest.replace(own, other))
    })
}

fn shared_start(a: &str, b: &str) -> String {
    let shared = std::iter::zip(a.chars(), b.chars()).take_while(|(a, b)| a == b);
    shared.map(|(letter, _)| letter).collect()
}

/// Whether a bag holds anything to replay.
pub(in crate::cli) fn has_sensor(contents: &Contents) -> bool {
    !Held(contents).candidates().is_empty()
}

/// An image topic without its transport.
fn base(image: &str) -> &str {
    image.strip_suffix("/compressed").unwrap_or(image)
}

/// A name up to and with its last slash.
fn folder(name: &str) -> &str {
    name.trim_end_matches(|c| c != '/')
}

impl TopicArgs {
    pub(super) fn source(&self, contents: &Contents) -> anyhow::Result<Source> {
        let held = Held(contents);
        let mut source = match (&self.left, &self.right, &self.packets) {
            (Some(left), Some(right), _) => {
                let left = held.given("--left", left, &held.images())?;
                let right = held.given("--right", right, &held.images())?;
                if left == right || held.is_compressed(&left) != held.is_compressed(&right) {
                    let fault = "--left and --right must be two topics of one type";
                    bail!(UsageError(fault.to_owned()));
                }
                held.stereo(&left, &right)
            }
            (.., Some(packets)) => {
                held.tof(&held.given("--packets", packets, &held.of_type(&[TofPacket::TYPE]))?)
            }
            _ => only_candidate(&held)?,
        };
        let infos = [
            ("--left-info", &self.left_info),
            ("--right-info", &self.right_info),
        ];
        for (topic, (flag, given)) in source.calibrations.iter_mut().zip(infos) {
            if let Some(given) = given {
                *topic = held.given(flag, given, &held.of_type(&[CameraInfo::TYPE]))?;
            }
        }
        Ok(source)
    }
}

fn only_candidate(held: &Held) -> anyhow::Result<Source> {
    let mut candidates = held.candidates();
    match (candidates.len(), held.images().len()) {
        (1, _) => Ok(candidates.remove(0)),
        (0, 0) => bail!("the bag has no images or packets; {}", held.list()),
        (0, 1) => bail!("the bag has only one camera's images; {}", held.list()),
        (0, _) => bail!(UsageError(format!(
            "no two image topics are named like a stereo pair, so pass --left TOPIC --right \
             TOPIC; {}",
            held.list()
        ))),
        _ => {
            let lines = candidates.iter().map(|c| format!("\n  {}", c.flags()));
            let lines: String = lines.collect();
            bail!(UsageError(format!(
                "the bag has several sensors; pass one of{lines}"
            )))
        }
    }
}
