//! Whatever the messages and the parameters, a frame gives all its outputs or a diagnosis.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::filter::FilterProcessor;
use super::flow::FlowProcessor;
use super::motion::MOTION_TOPICS;
use super::stereo::StereoProcessor;
use crate::camera::{Rig, StereoCalibration};
use crate::image::{Encoding, Size};
use crate::messages::{CameraInfo, ImageMessage, Message};
use crate::params::{Kind, Spec, Table, resolve};
use crate::stream::testing::{MS, Node, header};
use crate::stream::{Processor, Severity, Topic};

const STRANGE: [f64; 10] = [
    f64::NAN,
    f64::INFINITY,
    -f64::INFINITY,
    0.0,
    -1.0,
    1.0,
    5e-324,
    1e8,
    -1e8,
    1e300,
];

/// Parameters with which a frame comes on other topics, or is not taken.
const OTHER_TOPICS: [&str; 4] = [
    "image_transport",
    "uncalibrated",
    "stereo_layout",
    "max_rate",
];

/// A camera's image. One of its header's numbers may be replaced by a lie.
#[derive(Clone, Debug)]
struct Picture {
    size: Size,
    encoding: Encoding,
    padding: usize,
    lie: Option<(usize, u32)>,
}

fn picture() -> impl Strategy<Value = Picture> {
    let lie = (0..3_usize, select(&[0, 1, 7, 16384, u32::MAX][..]));
    let fields = (
        1..24_usize,
        1..24_usize,
        select(Encoding::ALL),
        0..3_usize,
        prop::option::weighted(0.15, lie),
    );
    fields.prop_map(|(width, height, encoding, padding, lie)| Picture {
        size: Size::new(width, height),
        encoding,
        padding,
        lie,
    })
}

impl Picture {
    fn send<P: Processor>(&self, node: &mut Node<P>, input: &str) {
        let Size { width, height } = self.size;
        let step = self.encoding.row_bytes(width) + self.padding;
        let mut data = vec![0; step * self.encoding.rows(height)];
        fastrand::Rng::with_seed(node.now.as_millis() as u64).fill(&mut data);
        let mut numbers = [width, height, step].map(|number| number as u32);
        if let Some((field, value)) = self.lie {
            numbers[field] = value;
        }
        let [width, height, step] = numbers;
        let image = ImageMessage {
            header: header(node.now.as_millis() as i64 * MS),
            height,
            width,
            encoding: self.encoding.name(),
            is_bigendian: self.padding as u8,
            step,
            data: &data,
        };
        node.send(input, &image);
    }
}

/// A few parameters, each at an end of its range or at one of its choices.
fn parameters<P: Processor>() -> impl Strategy<Value = String> {
    let assignments = P::Settings::specs().into_iter().flat_map(
        |Spec {
             name, kind, bounds, ..
         }| {
            let values = match (kind, bounds) {
                _ if OTHER_TOPICS.contains(&name.as_str()) => vec![],
                (Kind::Bool, _) => vec!["true".to_owned(), "false".to_owned()],
                (Kind::Choice(names), _) => names.iter().map(|&name| name.to_owned()).collect(),
                (_, Some(b)) => [b.min, b.min + b.step.max(1.0), b.max]
                    .map(|n| n.to_string())
                    .into(),
                _ => vec![],
            };
            values
                .into_iter()
                .map(move |value| format!("{name}:={value}"))
        },
    );
    let chosen = prop::collection::vec(select(Vec::from_iter(assignments)), 0..6);
    let joined = chosen.prop_map(|words| format!("device:=reference {}", words.join(" ")));
    joined.prop_filter("the table refuses these", |text| {
        resolve::<P::Settings>(text).is_ok()
    })
}

/// Runs two frames, so that the motion outputs are computed too.
fn judge<P: Processor>(node: &mut Node<P>, send: impl Fn(&mut Node<P>)) {
    for _ in 0..2 {
        node.wait(30);
        send(node);
        let outcome = node.work().expect("the frame is whole");
        let failed = outcome
            .diagnoses
            .iter()
            .any(|d| d.severity == Severity::Error);
        let published = Vec::from_iter(outcome.messages.iter().map(|message| message.topic));
        let mut due = node
            .wanted
            .iter()
            .filter(|t| !MOTION_TOPICS.contains(t) && !t.name.starts_with("aligned"));
        let is_metric =
            |topic: &Topic| topic.name.contains("depth") || topic.name.contains("points");
        assert!(!outcome.fatal);
        match failed {
            true if outcome.stats.is_none() => assert_eq!(published, []),
            true => assert!(!published.iter().any(is_metric), "{published:?}"),
            false => assert!(due.all(|topic| published.contains(topic)), "{published:?}"),
        }
        for message in outcome.messages {
            let (topic, cdr) = (message.topic, message.into_cdr());
            if topic == super::depth::DEPTH {
                let depths: Vec<f32> =
                    bytemuck::pod_collect_to_vec(ImageMessage::from_cdr(&cdr).unwrap().data);
                assert!(
                    depths.iter().all(|z| !z.is_finite() || *z > 0.0),
                    "{depths:?}"
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_stereo_node_survives(
        parameters in parameters::<StereoProcessor>(),
        picture in picture(),
        (rectify, vertical) in any::<(bool, bool)>(),
        flaws in prop::collection::vec((any::<Index>(), select(&STRANGE[..])), 0..3),
        window in prop::option::weighted(0.1, prop::array::uniform4(select(&[0, 2, 9, u32::MAX][..]))),
    ) {
        let mut node = Node::<StereoProcessor>::new(&format!("{parameters} rectify:={rectify}"));
        let rig = Rig { vertical, ..Rig::centred(picture.size, 30.0, 0.1) };
        let StereoCalibration { left, right, .. } = rig.into();
        let mut infos = [left, right].map(|camera| CameraInfo::new(header(0), &camera));
        for (place, value) in flaws {
            let entries = infos.iter_mut().flat_map(|i| [&mut i.d[..], &mut i.k, &mut i.r, &mut i.p]);
            **place.get_mut(&mut Vec::from_iter(entries.flatten())) = value;
        }
        for (info, input) in infos.iter_mut().zip(["left/camera_info", "right/camera_info"]) {
            if let Some(numbers) = window {
                [info.binning_x, info.roi.x_offset, info.roi.width, info.height] = numbers;
            }
            node.send(input, info);
        }
        let image = if rectify { "image_raw" } else { "image_rect" };
        judge(&mut node, |node| {
            picture.send(node, &format!("left/{image}"));
            picture.send(node, &format!("right/{image}"));
        });
    }

    #[test]
    fn the_flow_node_survives(parameters in parameters::<FlowProcessor>(), picture in picture()) {
        judge(&mut Node::<FlowProcessor>::new(&parameters), |node| picture.send(node, "image"));
    }

    #[test]
    fn the_filter_node_survives(parameters in parameters::<FilterProcessor>(), picture in picture()) {
        judge(&mut Node::<FilterProcessor>::new(&parameters), |node| picture.send(node, "image"));
    }
}
