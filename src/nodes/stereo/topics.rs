//! The stereo node's topics, and how a frame becomes their messages.

use std::ops::RangeInclusive;

use super::settings::StereoNodeSettings;
use crate::camera::{Calibration, Rig, Roi, Side};
use crate::image::Image;
use crate::messages::{CameraInfo, CompressedImage, DisparityImage, Header, ImageMessage, Message};
use crate::nodes::depth::{CONFIDENCE, DEPTH, DEPTH_INFO, DepthTopics};
use crate::nodes::floor::FLOOR_TOPICS;
use crate::nodes::motion::MOTION_TOPICS;
use crate::stereo::{Outputs, StereoFrame};
use crate::stream::{Compressed, Input, Outbox, Payload, Role, STATS, Topic, Transforms, Wanted};

// Inputs, or with `calibration_files`, outputs.
pub(super) const INFOS: [&str; 2] = ["left/camera_info", "right/camera_info"];
const RAW: [&str; 2] = ["left/image_raw", "right/image_raw"];
const BOTH_VIEWS: &str = "image_raw";
pub(super) const THIRD: &str = "color/image_raw";
pub(super) const THIRD_INFO: &str = "color/camera_info";

// Inputs, or where raw images are taken, outputs.
pub(crate) const LEFT_RECT: Topic = Topic::image("left/image_rect");
pub(crate) const RIGHT_RECT: Topic = Topic::image("right/image_rect");
pub(crate) const COLOR: Topic = Topic::image("left/image_rect_color");

pub(crate) const STATUS: Topic = Topic::image("pixel_status");
pub(crate) const DISPARITY_COLOR: Topic = Topic::image("disparity_color");

pub(super) const ALIGNED: [Topic; 2] = [
    Topic::image("aligned_depth_to_color/image_raw"),
    Topic::of::<CameraInfo>("aligned_depth_to_color/camera_info"),
];

/// What the messages say of the cameras.
pub(super) struct Views {
    /// Of the left and the right rectified image.
    pub(super) headers: [Header; 2],
    /// Of each camera, if the node is to offer them.
    pub(super) infos: [Option<CameraInfo>; 2],
    pub(super) third: Option<CameraInfo>,
}

/// One of the matcher's own topics: what it takes to compute, and how it becomes a message.
struct Output(Topic, Outputs, fn(&mut StereoFrame, Destination));

/// Where a message goes.
struct Destination<'a, 'b>(&'a mut Outbox<'b>, Topic, &'a Views);

impl Destination<'_, '_> {
    fn left(self, payload: impl Payload) {
        payload.put(self.0, self.1, &self.2.headers[0]);
    }

    fn right(self, payload: impl Payload) {
        payload.put(self.0, self.1, &self.2.headers[1]);
    }

    fn third(self, payload: impl Payload) {
        if let Some(info) = &self.2.third {
            payload.put(self.0, self.1, &info.header);
        }
    }

    fn info(self, of: fn(&Views) -> &Option<CameraInfo>) {
        if let Some(info) = of(self.2) {
            self.0.put(self.1, info.clone());
        }
    }
}

#[rustfmt::skip]
const OUTPUTS: &[Output] = &[
    Output(Topic::of::<DisparityImage>("disparity"), Outputs::DISPARITY, put_disparity),
    Output(DEPTH_INFO, Outputs::empty(), put_camera_info),
    Output(DEPTH, Outputs::DEPTH, |f, to| to.left(f.depth.take())),
    Output(Topic::image("depth/error"), Outputs::DEPTH_ERROR, |f, to| to.left(f.depth_error.take())),
    Output(ALIGNED[1], Outputs::empty(), |_, to| to.info(|views| &views.third)),
    Output(ALIGNED[0], Outputs::ALIGNED_DEPTH, |f, to| to.third(f.aligned_depth.take())),
    Output(CONFIDENCE, Outputs::CONFIDENCE, |f, to| to.left(f.confidence.take())),
    Output(STATUS, Outputs::STATUS, |f, to| to.left(f.status.take())),
    Output(Topic::of::<CompressedImage>("disparity_color/compressed"), Outputs::DISPARITY_COLOR,
           |f, to| to.left(f.disparity_color.clone().map(Compressed::from))),
    Output(DISPARITY_COLOR, Outputs::DISPARITY_COLOR, |f, to| to.left(f.disparity_color.take())),
    Output(Topic::of::<CameraInfo>(INFOS[0]), Outputs::empty(), |_, to| to.info(|views| &views.infos[0])),
    Output(Topic::of::<CameraInfo>(INFOS[1]), Outputs::empty(), |_, to| to.info(|views| &views.infos[1])),
    Output(LEFT_RECT, Outputs::LEFT_RECT, |f, to| to.left(f.left_rect.take())),
    Output(RIGHT_RECT, Outputs::RIGHT_RECT, |f, to| to.right(f.right_rect.take())),
    Output(COLOR, Outputs::LEFT_RECT_COLOR, |f, to| to.left(f.left_rect_color.take())),
    // The worker fills this one.
    Output(STATS, Outputs::COUNTS, |_, _| ()),
];

/// Whether the input of this name is one for raw images.
pub(super) fn is_for_raw(input: &str) -> bool {
    input != LEFT_RECT.name
}

pub(super) fn inputs(settings: &StereoNodeSettings) -> Vec<Input> {
    let (rows, camera, raw) = (&settings.rows, settings.camera(), settings.takes_raw());
    let transport = rows.image_transport;
    let side = |side: Side, given: &str| {
        let name = if raw {
            RAW
        } else {
            [LEFT_RECT.name, RIGHT_RECT.name]
        }[side as usize];
        Input {
            advice: ", or name the topics with `left_image` and `right_image`, or set \
                     `stereo_layout` if one image holds both views",
            ..Input::image_on(given, name, Role::Paired(side), transport)
        }
    };
    let mut inputs = match camera.is_separate() {
        true => vec![
            side(Side::Left, &camera.left_image),
            side(Side::Right, &camera.right_image),
        ],
        false => vec![Input {
            advice: ", or name the topic with `image`",
            ..Input::image_on(&camera.image, BOTH_VIEWS, Role::Frame, transport)
        }],
    };
    if rows.uncalibrated {
        return inputs;
    }
    let beside = |image: &Input| {
        rows.use_image_transport_camera_info
            .then(|| image.name.clone())
    };
    if settings.calibration_paths.is_empty() {
        let images = [0, 1].map(|side| {
            inputs
                .get(side)
                .filter(|_| camera.is_separate())
                .and_then(beside)
        });
        inputs.extend(INFOS.into_iter().zip(images).map(|(name, image)| Input {
            advice: ", or set `calibration_files`, or `uncalibrated` for disparity without depth",
            ..Input::camera_info(name, image)
        }));
    }
    if !makes_rectified(settings) {
        inputs.push(Input::image(COLOR.name, Role::Optional, transport));
    }
    let third = Input::image_on(&camera.color_image, THIRD, Role::Nearest, transport);
    inputs.push(Input {
        role: Role::Latest,
        ..Input::camera_info(THIRD_INFO, beside(&third))
    });
    inputs.push(third);
    inputs.extend(Transforms::inputs());
    inputs
}

fn makes_rectified(settings: &StereoNodeSettings) -> bool {
    !settings.rows.uncalibrated && (settings.takes_raw() || !settings.camera().is_separate())
}

pub(super) fn outputs(settings: &StereoNodeSettings) -> Vec<Topic> {
    let is_calibrated = !settings.rows.uncalibrated;
    let is_offered = |&&Output(topic, outputs, _): &&Output| match topic {
        _ if INFOS.contains(&topic.name) => !settings.calibration_paths.is_empty(),
        _ if outputs.intersects(Outputs::RECTIFIED) => makes_rectified(settings),
        _ => {
            is_calibrated
                || !(topic.type_name == CameraInfo::TYPE || outputs.intersects(Outputs::METRIC))
        }
    };
    let own = OUTPUTS.iter().filter(is_offered).map(|output| output.0);
    let from_depth = DepthTopics::offered()
        .chain(FLOOR_TOPICS)
        .chain(MOTION_TOPICS);
    own.chain(from_depth.filter(|_| is_calibrated)).collect()
}

pub(super) fn needs(settings: &StereoNodeSettings, input: &Input, wanted: &Wanted) -> bool {
    let paints = DepthTopics::use_color(wanted) && settings.matcher.cloud.use_color;
    let aligns = ALIGNED.iter().any(|topic| wanted.contains(topic));
    match input.role {
        Role::Optional => paints,
        // A calibration file names no frame, so the image has to.
        Role::Nearest => paints || aligns && !settings.calibration_paths.is_empty(),
        Role::Latest => paints || aligns,
        _ => !wanted.is_empty(),
    }
}

/// What the pipeline is to compute. Whatever is matched is counted too, so that an empty depth
/// image never goes unexplained.
pub(super) fn demand(outbox: &Outbox) -> Outputs {
    let wanted = OUTPUTS.iter().filter(|output| outbox.wants(output.0));
    let mut outputs: Outputs = wanted.map(|output| output.1).collect();
    let is_projected = DepthTopics::offered()
        .chain(FLOOR_TOPICS)
        .any(|topic| outbox.wants(topic));
    if is_projected || !Outputs::RECTIFIED.contains(outputs) {
        outputs |= Outputs::COUNTS;
    }
    outputs
}

pub(super) fn publish(mut frame: StereoFrame, views: &Views, outbox: &mut Outbox) {
    // A disparity image is in metres too, by its `f` and `t`.
    if frame.is_withheld {
        (frame.disparity, frame.rig) = (None, None);
    }
    for &Output(topic, _, put) in OUTPUTS {
        if outbox.wants(topic) {
            put(&mut frame, Destination(outbox, topic, views));
        }
    }
}

fn put_camera_info(frame: &mut StereoFrame, Destination(outbox, topic, views): Destination) {
    if let Some(rig) = frame.rig {
        let info = CameraInfo::new(views.headers[0].clone(), &Calibration::from(rig.left));
        outbox.put(topic, info);
    }
}

fn put_disparity(frame: &mut StereoFrame, Destination(outbox, topic, views): Destination) {
    if let Some(disparity) = frame.disparity.take() {
        let (header, rig, searched) = (views.headers[0].clone(), frame.rig, frame.searched.clone());
        outbox.put_with(topic, move |cdr| {
            write_disparity(header, disparity, rig, searched, cdr)
        });
    }
}

/// The offset between the principal points comes off the pixels and their limits alike, so that
/// Z = f t / d, and a pixel is valid exactly if it is not below `min_disparity`.
fn write_disparity(
    header: Header,
    mut disparity: Image<f32>,
    rig: Option<Rig>,
    searched: RangeInclusive<i32>,
    cdr: &mut Vec<u8>,
) {
    let [f, t, offset] = rig.map_or([0.0; 3], |rig| {
        [rig.focal(), rig.baseline, rig.disparity_offset].map(|value| value as f32)
    });
    let [min, max] = [searched.start(), searched.end()].map(|&limit| limit as f32 - offset);
    for pixel in disparity.pixels_mut() {
        *pixel = if pixel.is_nan() {
            min - 1.0
        } else {
            *pixel - offset
        };
    }
    // Blocks are cut at the border and the search at the image's edge, so any pixel can be valid.
    let everything = Roi {
        size: disparity.size(),
        ..Roi::default()
    };
    DisparityImage {
        image: ImageMessage::new(header.clone(), &disparity),
        header,
        f,
        t,
        valid_window: everything.into(),
        min_disparity: min,
        max_disparity: max,
        delta_d: 1.0 / 16.0,
    }
    .write_cdr(cdr);
}
