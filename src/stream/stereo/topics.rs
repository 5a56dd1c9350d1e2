//! The stereo node's topics, and how a frame becomes their messages.

use std::ops::RangeInclusive;

use super::settings::Rows;
use crate::camera::{Calibration, Rig, Roi};
use crate::image::Image;
use crate::messages::{CameraInfo, DisparityImage, Header, ImageMessage, Message};
use crate::stereo::{Outputs, StereoFrame};
use crate::stream::motion::MOTION_TOPICS;
use crate::stream::{
    CONFIDENCE, DEPTH, DEPTH_INFO, DEPTH_RAW, Input, Outbox, POINTS, POINTS_SPARSE, Role, STATS,
    Topic,
};

pub(super) const INFOS: [&str; 2] = ["left/camera_info", "right/camera_info"];
const RAW: [&str; 2] = ["left/image_raw", "right/image_raw"];

// Inputs, or with `rectify`, outputs.
const LEFT_RECT: Topic = Topic::image("left/image_rect");
const RIGHT_RECT: Topic = Topic::image("right/image_rect");
pub(super) const COLOR: Topic = Topic::image("left/image_rect_color");

const DISPARITY: Topic = Topic::of::<DisparityImage>("disparity");
const DISPARITY_COLOR: Topic = Topic::image("disparity_color");
const DEPTH_ERROR: Topic = Topic::image("depth/error");
const PIXEL_STATUS: Topic = Topic::image("pixel_status");

/// What each topic takes to compute.
const OUTPUTS: [(Topic, Outputs); 14] = [
    (DISPARITY, Outputs::DISPARITY),
    (DISPARITY_COLOR, Outputs::DISPARITY_COLOR),
    (DEPTH_INFO, Outputs::empty()),
    (DEPTH, Outputs::DEPTH),
    (DEPTH_RAW, Outputs::DEPTH_MM),
    (DEPTH_ERROR, Outputs::DEPTH_ERROR),
    (POINTS, Outputs::CLOUD),
    (POINTS_SPARSE, Outputs::SPARSE_CLOUD),
    (CONFIDENCE, Outputs::CONFIDENCE),
    (PIXEL_STATUS, Outputs::STATUS),
    (LEFT_RECT, Outputs::LEFT_RECT),
    (RIGHT_RECT, Outputs::RIGHT_RECT),
    (COLOR, Outputs::LEFT_RECT_COLOR),
    (STATS, Outputs::COUNTS),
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
    let mut inputs = Vec::from(images.map(|name| Input {
        advice: match rectifies {
            true => ", or unset `rectify` for image_rect, or set `image_transport`",
            false => ", or set `rectify` for image_raw, or `image_transport` for compressed images",
        },
        ..Input::image(name, Role::Frame, transport)
    }));
    if !rows.uncalibrated {
        inputs.extend(INFOS.into_iter().zip(images).map(|(name, image)| Input {
            advice: ", or set `uncalibrated` for disparity without depth",
            ..Input::camera_info(name, rows.use_image_transport_camera_info.then_some(image))
        }));
    }
    if !rectifies && !rows.uncalibrated {
        inputs.push(Input::image(COLOR.name, Role::Extra, transport));
    }
    inputs
}

pub(super) fn outputs(rows: &Rows) -> Vec<Topic> {
    let is_offered = |&(topic, outputs): &(Topic, Outputs)| {
        let is_metric = topic == DEPTH_INFO || outputs.intersects(Outputs::METRIC);
        !(is_metric && rows.uncalibrated)
            && (rows.stereo.prepare.rectify || !outputs.intersects(Outputs::RECTIFIED))
    };
    let own = OUTPUTS
        .into_iter()
        .filter(is_offered)
        .map(|(topic, _)| topic);
    let motion = MOTION_TOPICS.into_iter().filter(|_| !rows.uncalibrated);
    own.chain(motion).collect()
}

/// What the pipeline is to compute. Whatever is matched is counted too, so that an empty depth
/// image never goes unexplained.
pub(super) fn demand(outbox: &Outbox) -> Outputs {
    let wanted = OUTPUTS
        .into_iter()
        .filter(|(topic, _)| outbox.wants(*topic));
    let mut outputs: Outputs = wanted.map(|(_, outputs)| outputs).collect();
    outputs.set(Outputs::COUNTS, !Outputs::RECTIFIED.contains(outputs));
    outputs
}

/// `headers` are those of the left and the right view.
pub(super) fn publish(frame: StereoFrame, [header, right]: [&Header; 2], outbox: &mut Outbox) {
    if let Some(disparity) = frame.disparity {
        let (header, rig, searched) = (header.clone(), frame.rig, frame.searched);
        outbox.put_with(DISPARITY, move || {
            encode_disparity(header, disparity, rig, searched)
        });
    }
    if let Some(rig) = frame.rig {
        let calibration = Calibration::from(rig.left);
        outbox.put(DEPTH_INFO, CameraInfo::new(header.clone(), &calibration));
    }
    outbox.put_image(DEPTH, header, frame.depth);
    outbox.put_image(DEPTH_RAW, header, frame.depth_mm);
    outbox.put_cloud(POINTS_SPARSE, header, frame.sparse_cloud);
    outbox.put_image(DEPTH_ERROR, header, frame.depth_error);
    outbox.put_image(CONFIDENCE, header, frame.confidence);
    outbox.put_image(PIXEL_STATUS, header, frame.status);
    outbox.put_image(DISPARITY_COLOR, header, frame.disparity_color);
    outbox.put_image(LEFT_RECT, header, frame.left_rect);
    outbox.put_image(RIGHT_RECT, right, frame.right_rect);
    outbox.put_image(COLOR, header, frame.left_rect_color);
    // The largest goes last, so that it holds up no other.
    outbox.put_cloud(POINTS, header, frame.cloud);
}

/// The offset between the principal points comes off the pixels and their limits alike, so that
/// Z = f t / d, and a pixel is valid exactly if it is not below `min_disparity`.
fn encode_disparity(
    header: Header,
    mut disparity: Image<f32>,
    rig: Option<Rig>,
    searched: RangeInclusive<i32>,
) -> Vec<u8> {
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
    .to_cdr()
}
