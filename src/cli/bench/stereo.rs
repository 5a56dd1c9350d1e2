//! `parallax bench stereo`: all that `stereo_node` does with a pair's messages for a subscriber to
//! `disparity`, the count of statuses and every tenth frame's alignment check included.

use std::time::Duration;

use anyhow::Context;
use nalgebra::Isometry3;

use super::workload::Workload;
use crate::camera::{Rig, StereoCalibration};
use crate::cli::parameters::ParameterArgs;
use crate::gpu::Device;
use crate::image::{Image, Size};
use crate::messages::{CameraInfo, Header, ImageMessage, Message, TfMessage, TransformStamped};
use crate::nodes::floor::FLOOR_TOPICS;
use crate::nodes::stereo::{StereoNodeSettings, StereoProcessor};
use crate::stream::{Outbox, Processor, Role, Synchroniser, Wanted};

/// What else has a subscriber.
#[derive(Clone, Copy)]
pub(super) enum Extra {
    None,
    /// In place of the disparity, the depth in a colour camera of the same size.
    Aligned,
    /// The three `floor/` topics.
    Floor,
}

pub(super) fn workload(
    size: Size,
    parameters: &ParameterArgs,
    extra: Extra,
) -> anyhow::Result<Workload> {
    let node: StereoNodeSettings = parameters.resolve::<StereoProcessor, _>()?;
    let device = Device::open(StereoProcessor::device(&node))?;
    let settings = node.matcher();
    let factor = settings.prepare.downsample;
    let range = factor * settings.matched_range(size.width / factor, None).1;
    let method = match settings.stereo_algorithm {
        0 => "ZNCC".to_owned(),
        _ => settings.preset.to_string(),
    };

    let images = pair(size, settings.min_disparity, range);
    let StereoCalibration { left, right, .. } = Rig::centred(size, size.width as f64, 0.1).into();
    let header = |frame: &str| Header {
        frame_id: frame.to_owned(),
        ..Header::default()
    };
    let info = |frame, camera| Some(CameraInfo::new(header(frame), camera).to_cdr());
    let (mut inputs, mut cameras) = (StereoProcessor::inputs(&node), [&left, &right].into_iter());
    let mut messages = Vec::new();
    for input in &mut inputs {
        messages.push(match input.role {
            Role::Paired(side) => {
                input.topic.type_name = ImageMessage::TYPE;
                Some(ImageMessage::new(Header::default(), &images[side as usize]).to_cdr())
            }
            Role::Calibration => cameras.next().and_then(|camera| info("left", camera)),
            Role::Latest => info("colour", &left),
            Role::Transforms => {
                let pose = Isometry3::new([0.04, 0.01, 0.0].into(), [0.01; 3].into());
                let transforms = vec![TransformStamped::new(header("left"), "colour", &pose)];
                Some(TfMessage { transforms }.to_cdr())
            }
            _ => None,
        });
    }
    let mut synchroniser = Synchroniser::new(inputs, StereoProcessor::pairing(&node));
    for (input, cdr) in messages.into_iter().enumerate() {
        cdr.into_iter()
            .for_each(|cdr| synchroniser.receive(input, cdr, Duration::ZERO));
    }
    let job = synchroniser
        .next(Duration::ZERO)
        .context("the messages make no frame")?;
    let offered = StereoProcessor::outputs(&node).into_iter();
    let wanted = Wanted::from_iter(offered.filter(|topic| match extra {
        Extra::None => topic.name == "disparity",
        Extra::Aligned => topic.name == "aligned_depth_to_color/image_raw",
        Extra::Floor => topic.name == "disparity" || FLOOR_TOPICS.contains(topic),
    }));
    let mut processor = StereoProcessor::new(&device, &node)?;
    Ok(Workload {
        device,
        title: format!("stereo, {method}, {size}x{range}"),
        unit: ("cell", size.area() * range),
        frame: Box::new(move || Ok(processor.process(&job, &mut Outbox::new(&wanted))?.timings)),
        reference: None,
    })
}

/// A textured floor with boxes on it, under sensor noise: slants, edges and occlusions over most of
/// the range, since filling and the median take their time from those.
fn pair(size: Size, min_disparity: i32, range: usize) -> [Image<u8>; 2] {
    let mut random = fastrand::Rng::with_seed(0);
    let grain = Image::from_fn(size, |_, _| random.u8(..));
    let texture = |x: usize, y: usize| {
        [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|offset| grain.clamped((x, y), offset) / 4)
            .iter()
            .sum::<u8>()
    };
    let left = Image::from_fn(size, texture);
    let mut right = Image::from_fn(size, |x, y| texture(x, size.height - 1 - y));
    for (x, y) in (0..size.area()).map(|i| (i % size.width, i / size.width)) {
        let on_box = (8 * x / size.width) % 2 == 1 && (4 * y / size.height) % 2 == 1;
        let index = range / 16 + range * y / size.height / 2 + usize::from(on_box) * range / 4;
        if let Some(column) = x
            .checked_add_signed(-(min_disparity as isize + index as isize))
            .filter(|&column| column < size.width)
        {
            right[(column, y)] = left[(x, y)];
        }
    }
    [left, right].map(|image| image.map(|grey| grey.saturating_add(random.u8(..6))))
}
