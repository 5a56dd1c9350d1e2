//! Finds the sensor's topics in a bag.

use std::collections::HashSet;

use anyhow::bail;

use crate::bag::Contents;
use crate::camera::Side;
use crate::cli::usage::UsageError;
use crate::messages::{
    CameraInfo, CompressedImage, ImageMessage, Message, TofCalibration, TofPacket,
};
use crate::nodes::stereo::{CameraSettings, says_rectified};

#[derive(clap::Args)]
pub(super) struct TopicArgs {
    /// The left camera's image topic, or with `stereo_layout` that of both views [default: found by
    /// its name].
    #[arg(long, value_name = "TOPIC")]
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
    pub(super) is_stereo: bool,
    /// The left and right images, or the one with both views, or the packets.
    pub(super) frames: Vec<String>,
    pub(super) calibrations: Vec<String>,
    pub(super) color: Option<String>,
    /// A third camera's images with their type, and its camera_info.
    pub(super) third: Option<(String, &'static str)>,
    pub(super) third_info: Option<String>,
    /// The true depths, if they are asked for.
    pub(super) truth: Option<String>,
    pub(super) is_compressed: bool,
    /// Where the outputs go; it ends with a slash.
    pub(super) namespace: String,
}

impl Source {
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
            is_stereo: true,
            frames: vec![left.to_owned(), right.to_owned()],
            calibrations: vec![info(left), info(right)],
            color: has_color.then_some(color),
            is_compressed: self.is_compressed(left),
            namespace: folder(&shared_start(left, right)).to_owned(),
            ..Source::default()
        }
    }

    /// A camera that sends both views in one image, on the topic `given` or else on the only one.
    fn both_views(&self, given: Option<&str>) -> anyhow::Result<Source> {
        let mut images = self.images();
        let raw = images.clone();
        images.retain(|name| {
            !name.contains("color/") && (base(name) == *name || !raw.contains(&base(name)))
        });
        let image = match (given, &images[..]) {
            (Some(given), _) => self.image("`image`", given)?,
            (None, [only]) => (*only).to_owned(),
            (None, _) => bail!(UsageError(format!(
                "pass the topic of both views as -p image:=TOPIC; {}",
                self.list()
            ))),
        };
        let namespace = folder(base(&image)).to_owned();
        Ok(Source {
            is_stereo: true,
            calibrations: ["left", "right"]
                .map(|side| format!("{namespace}{side}/camera_info"))
                .into(),
            is_compressed: self.is_compressed(&image),
            frames: vec![image],
            namespace,
            ..Source::default()
        })
    }

    fn pair(&self, [left, right]: [(&str, &str); 2]) -> anyhow::Result<Source> {
        let (left, right) = (self.image(left.0, left.1)?, self.image(right.0, right.1)?);
        if left == right || self.is_compressed(&left) != self.is_compressed(&right) {
            let fault = "--left and --right must be two topics of one type";
            bail!(UsageError(fault.to_owned()));
        }
        Ok(self.stereo(&left, &right))
    }

    /// The image topic that `given` means, in either transport.
    fn image(&self, flag: &str, given: &str) -> anyhow::Result<String> {
        let (given, images) = (given.trim(), self.images());
        self.given(flag, given, &images).or_else(|error| {
            self.given(flag, &format!("{given}/compressed"), &images)
                .or(Err(error))
        })
    }

    /// Adds the colour camera on `image`, as far as the bag has it.
    fn add_third(&self, source: &mut Source, image: &str) {
        let found = self
            .image("", image)
            .ok()
            .filter(|image| !source.frames.contains(image));
        let kind = |image: &str| {
            if self.is_compressed(image) {
                CompressedImage::TYPE
            } else {
                ImageMessage::TYPE
            }
        };
        source.third = found.map(|image| (image.clone(), kind(&image)));
        let info = format!("{}camera_info", folder(base(image)));
        source.third_info = self
            .given("", &info, &self.of_type(&[CameraInfo::TYPE]))
            .ok();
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
        let own = self
            .0
            .sequence
            .iter()
            .flat_map(|sequence| sequence.topics());
        if let [left, right] = &Vec::from_iter(own)[..] {
            return vec![self.stereo(left, right)];
        }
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
            .filter(|s| says_rectified(&s.frames[0]))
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
    Side::WORDS.iter().flat_map(move |[own, other]| {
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

pub(super) fn has_images(contents: &Contents) -> bool {
    !Held(contents).images().is_empty()
}

/// The topic that `--truth` means.
pub(super) fn truth(contents: &Contents, given: &str, source: &Source) -> anyhow::Result<String> {
    let held = Held(contents);
    let mut images = held.of_type(&[ImageMessage::TYPE]);
    images.retain(|name| !source.frames.iter().any(|own| own == name));
    let beside = format!("{}{given}", source.namespace);
    (held.given("--truth", given, &images))
        .or_else(|error| held.given("", &beside, &images).or(Err(error)))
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
    /// What the flags name, or else the bag's one sensor.
    pub(super) fn source(&self, contents: &Contents) -> anyhow::Result<Source> {
        let held = Held(contents);
        match (&self.left, &self.right, &self.packets) {
            (Some(left), Some(right), _) => held.pair([("--left", left), ("--right", right)]),
            (Some(_), ..) => bail!(UsageError(
                "--left needs --right, or -p stereo_layout".to_owned()
            )),
            (.., Some(packets)) => Ok(held.tof(&held.given(
                "--packets",
                packets,
                &held.of_type(&[TofPacket::TYPE]),
            )?)),
            _ => only_candidate(&held),
        }
    }

    /// The stereo camera that the node's parameters describe, where the flags do not. `found` is
    /// what [`source`](Self::source) gave.
    pub(super) fn stereo_source(
        &self,
        contents: &Contents,
        camera: &CameraSettings,
        found: anyhow::Result<Source>,
    ) -> anyhow::Result<Source> {
        let held = Held(contents);
        let named = |name: &'_ String| !name.is_empty();
        let mut source = if !camera.is_separate() {
            held.both_views(
                self.left
                    .as_ref()
                    .or(Some(&camera.image).filter(|name| named(name)))
                    .map(String::as_str),
            )?
        } else if self.left.is_none() && named(&camera.left_image) {
            // A relative name is in the node's namespace, which the pair that was found may have.
            held.pair([
                ("`left_image`", &camera.left_image),
                ("`right_image`", &camera.right_image),
            ])
            .or_else(|error| {
                found
                    .ok()
                    .filter(|own| base(&own.frames[0]).ends_with(&camera.left_image))
                    .ok_or(error)
            })?
        } else {
            found?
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
        let third = match camera.color_image.trim() {
            "" => format!("{}color/image_raw", source.namespace),
            given if given.starts_with('/') => given.to_owned(),
            given => format!("{}{given}", source.namespace),
        };
        held.add_third(&mut source, &third);
        Ok(source)
    }
}

fn only_candidate(held: &Held) -> anyhow::Result<Source> {
    let mut candidates = held.candidates();
    match (candidates.len(), held.images().len()) {
        (1, _) => Ok(candidates.remove(0)),
        (0, 0) => bail!("the bag has no images or packets; {}", held.list()),
        (0, 1) => bail!(
            "the bag has only one camera's images. If each holds both views, pass \
             -p stereo_layout:=side_by_side or top_bottom; {}",
            held.list()
        ),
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
