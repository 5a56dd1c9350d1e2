//! The stereo node's topics, and how a frame becomes their messages.

use std::ops::RangeInclusive;

use super::settings::Rows;
use crate::camera::{Calibration, Rig, Roi, Side};
use crate::image::Image;
use crate::messages::{CameraInfo, DisparityImage, Header, ImageMessage, Message};
use crate::nodes::depth::{CONFIDENCE, DEPTH, DEPTH_INFO, DepthTopics};
use crate::nodes::motion::MOTION_TOPICS;
use crate::stereo::{Outputs, StereoFrame};
use crate::stream::{Input, Outbox, Payload, Role, STATS, Topic};

pub(super) const INFOS: [&str; 2] = ["left/camera_info", "right/camera_info"];
const RAW: [&str; 2] = ["left/image_raw", "right/image_raw"];

// Inputs, or with `rectify`, outputs.
const LEFT_RECT: Topic = Topic::image("left/image_rect");
const RIGHT_RECT: Topic = Topic::image("right/image_rect");
pub(super) const COLOR: Topic = Topic::image("left/image_rect_color");

/// One of the matcher's own topics: what it takes to compute, and how it becomes a message.
struct Output(Topic, Outputs, fn(&mut StereoFrame, Destination));

/// Where a message goes, with the headers of the left and the right view.
struct Destination<'a, 'b>(&'a mut Outbox<'b>, Topic, [&'a Header; 2]);

impl Destination<'_, '_> {
    fn left(self, payload: impl Payload) {
        payload.put(self.0, self.1, self.2[0]);
    }

    fn right(self, payload: impl Payload) {
        payload.put(self.0, self.1, self.2[1]);
    }
}

#[rustfmt::skip]
const OUTPUTS: &[Output] = &[
    Output(Topic::of::<DisparityImage>("disparity"), Outputs::DISPARITY, put_disparity),
    Output(DEPTH_INFO, Outputs::empty(), put_camera_info),
    Output(DEPTH, Outputs::DEPTH, |f, to| to.left(f.depth.take())),
    Output(Topic::image("depth/error"), Outputs::DEPTH_ERROR, |f, to| to.left(f.depth_error.take())),
    Output(CONFIDENCE, Outputs::CONFIDENCE, |f, to| to.left(f.confidence.take())),
    Output(Topic::image("pixel_status"), Outputs::STATUS, |f, to| to.left(f.status.take())),
    Output(Topic::image("disparity_color"), Outputs::DISPARITY_COLOR, |f, to| to.left(f.disparity_color.take())),
    Output(LEFT_RECT, Outputs::LEFT_RECT, |f, to| to.left(f.left_rect.take())),
    Output(RIGHT_RECT, Outputs::RIGHT_RECT, |f, to| to.right(f.right_rect.take())),
    Output(COLOR, Outputs::LEFT_RECT_COLOR, |f, to| to.left(f.left_rect_color.take())),
    // The worker fills this one.
    Output(STATS, Outputs::COUNTS, |_, _| ()),
];

/// The left and the right image's inputs.
pub(super) fn images(rows: &Rows) -> [&'static str; 2] {
    match rows.stereo.prepare.rectify {
        true => RAW,
        false => [LEFT_RECT.name, RIGHT_RECT.name],
    }
}

pub(super) fn inputs(rows: &Rows) -> Vec<Input> {
    let (images, transport) = (images(rows), rows.image_transport);
    let rectifies = rows.stereo.prepare.rectify;
    let mut inputs = Vec::from([Side::Left, Side::Right].map(|side| Input {
        advice: match rectifies {
            true => ", or unset `rectify` for image_rect, or set `image_transport`",
            false => ", or set `rectify` for image_raw, or `image_transport` for compressed images",
        },
        ..Input::image(images[side as usize], Role::Paired(side), transport)
    }));
    if !rows.uncalibrated {
        inputs.extend(INFOS.into_iter().zip(images).map(|(name, image)| Input {
            advice: ", or set `uncalibrated` for disparity without depth",
            ..Input::camera_info(name, rows.use_image_transport_camera_info.then_some(image))
        }));
    }
    if !rectifies && !rows.uncalibrated {
        inputs.push(Input::image(COLOR.name, Role::Optional, transport));
    }
    inputs
}

pub(super) fn outputs(rows: &Rows) -> Vec<Topic> {
    let is_offered = |&&Output(topic, outputs, _): &&Output| {
        let is_metric = topic == DEPTH_INFO || outputs.intersects(Outputs::METRIC);
        !(is_metric && rows.uncalibrated)
            && (rows.stereo.prepare.rectify || !outputs.intersects(Outputs::RECTIFIED))
    };
    let own = OUTPUTS.iter().filter(is_offered).map(|output| output.0);
    let from_depth = DepthTopics::offered().chain(MOTION_TOPICS);
    own.chain(from_depth.filter(|_| !rows.uncalibrated))
        .collect()
}

/// What the pipeline is to compute. Whatever is matched is counted too, so that an empty depth
/// image never goes unexplained.
pub(super) fn demand(outbox: &Outbox) -> Outputs {
    let wanted = OUTPUTS.iter().filter(|output| outbox.wants(output.0));
    let mut outputs: Outputs = wanted.map(|output| output.1).collect();
    let is_projected = DepthTopics::offered().any(|topic| outbox.wants(topic));
    if is_projected || !Outputs::RECTIFIED.contains(outputs) {
        outputs |= Outputs::COUNTS;
    }
    outputs
}

pub(super) fn publish(mut frame: StereoFrame, headers: [&Header; 2], outbox: &mut Outbox) {
    for &Output(topic, _, put) in OUTPUTS {
        put(&mut frame, Destination(outbox, topic, headers));
    }
}

fn put_camera_info(frame: &mut StereoFrame, Destination(outbox, topic, [header, _]): Destination) {
    if let Some(rig) = frame.rig {
        let info = CameraInfo::new(header.clone(), &Calibration::from(rig.left));
        outbox.put(topic, info);
    }
}

fn put_disparity(frame: &mut StereoFrame, Destination(outbox, topic, [header, _]): Destination) {
    if let Some(disparity) = frame.disparity.take() {
        let (header, rig, searched) = (header.clone(), frame.rig, frame.searched.clone());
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
