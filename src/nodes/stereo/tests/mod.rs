//! The ROS contract, on a wall at a known distance.

mod advice;
mod color;
mod frames;
mod time;

use std::collections::BTreeMap;

use super::topics::{COLOR, INFOS};
use super::*;
use crate::camera::Pinhole;
use crate::camera::Rig;
use crate::files;
use crate::image::{Image, Size};
use crate::messages::{
    CameraInfo, CompressedImage, DisparityImage, FrameStats, ImageMessage, Message, PointCloud2,
};
use crate::nodes::depth::{DEPTH, POINTS};
use crate::nodes::floor::FLOOR_TOPICS;
use crate::nodes::motion::MOTION_TOPICS;
use crate::params::{Table, resolve};
use crate::stereo::Outputs;
use crate::stream::testing::{MS, Node, header};

const SIZE: Size = Size::new(128, 64);
const SHIFT: usize = 10;
const CENTRE: (usize, usize) = (80, 32);

/// With the wall [`SHIFT`] pixels apart in its images, the wall is 2 m away.
const RIG: Rig = Rig {
    left: Pinhole {
        size: SIZE,
        fx: 200.0,
        fy: 200.0,
        cx: 60.0,
        cy: 30.0,
    },
    baseline: 0.1,
    disparity_offset: 0.0,
    vertical: false,
};

type Published = BTreeMap<&'static str, Vec<u8>>;

fn wall(dx: usize, dy: usize) -> Image<u8> {
    let grain = |x, y| fastrand::Rng::with_seed(((x + dx) * 1000 + y + dy) as u64).u8(..);
    Image::from_fn(SIZE, grain)
}

fn floats(image: &ImageMessage) -> Image<f32> {
    let size = Size::new(image.width as usize, image.height as usize);
    Image::from_bytes(size, image.data)
}

fn depth(outputs: &Published) -> Image<f32> {
    floats(&ImageMessage::from_cdr(&outputs["depth/image"]).unwrap())
}

fn centre_point(outputs: &Published) -> ([f32; 3], Option<[u8; 3]>) {
    let cloud = PointCloud2::from_cdr(&outputs["points2"]).unwrap();
    let point = cloud
        .points()
        .unwrap()
        .nth(CENTRE.1 * SIZE.width + CENTRE.0);
    point.unwrap()
}

#[track_caller]
fn assert_near(got: f32, expected: f32) {
    assert!((got / expected - 1.0).abs() < 0.02, "{got} for {expected}");
}

impl Node<StereoProcessor> {
    fn stereo(assignments: &str, rig: Rig) -> Self {
        let mut node = Self::new(&format!(
            "device:=reference disparity_range:=32 {assignments}"
        ));
        let others = [&MOTION_TOPICS[..], &ALIGNED, &FLOOR_TOPICS].concat();
        node.wanted.retain(|topic| !others.contains(topic));
        node.calibrate(&rig.into());
        node
    }

    fn calibrate(&mut self, calibration: &StereoCalibration) {
        for (name, camera) in INFOS
            .into_iter()
            .zip([&calibration.left, &calibration.right])
        {
            self.send(name, &CameraInfo::new(header(-1), camera));
        }
    }

    fn show(&mut self, left: &Image<u8>, right: &Image<u8>) -> Published {
        self.wait(50);
        let header = header(self.now.as_nanos() as i64);
        self.send("left/image_rect", &ImageMessage::new(header.clone(), left));
        self.send("right/image_rect", &ImageMessage::new(header, right));
        self.outputs()
    }

    fn show_wall(&mut self) -> Published {
        self.show(&wall(0, 0), &wall(SHIFT, 0))
    }
}

#[test]
fn a_cloud_is_encoded_alike_whether_or_not_its_header_fits_before_it() {
    let mut stereo = Stereo::new(&Device::reference(), Default::default()).unwrap();
    stereo.set_calibration(Some(&RIG.into()));
    let pair = [wall(0, 0), wall(SHIFT, 0)];
    let frame = stereo
        .process(
            StereoInput::new(&pair[0], &pair[1]),
            Outputs::CLOUD | Outputs::SPARSE_CLOUD,
        )
        .unwrap();
    for cloud in [frame.cloud.unwrap(), frame.sparse_cloud.unwrap()] {
        for length in (0..600).step_by(7) {
            let header = Header {
                frame_id: "x".repeat(length),
                ..header(MS)
            };
            let (buffer, start) =
                crate::stream::convert::encode_cloud(header.clone(), cloud.clone());
            assert!(
                buffer[start..] == PointCloud2::new(header, &cloud).to_cdr(),
                "{length}"
            );
            assert!(start > 0 || length > 300);
        }
    }
}

#[test]
fn disparity_depth_and_cloud_agree_whatever_the_vergence() {
    for offset in [0.0, -6.0, 5.0] {
        let rig = Rig {
            disparity_offset: offset.into(),
            ..RIG
        };
        let outputs = Node::stereo("", rig).show_wall();
        let z = 20.0 / (10.0 - offset);

        let message = DisparityImage::from_cdr(&outputs["disparity"]).unwrap();
        let limits = [message.min_disparity, message.max_disparity];
        assert_eq!(limits, [-offset, 31.0 - offset]);
        assert_eq!(
            (message.f, message.t, message.delta_d),
            (200.0, 0.1, 0.0625)
        );
        assert_eq!(
            [&message.header, &message.image.header],
            [&header(50 * MS); 2]
        );
        assert_eq!(
            (message.valid_window.width, message.valid_window.height),
            (128, 64)
        );
        let (disparity, depth) = (floats(&message.image), depth(&outputs));
        assert!(disparity.pixels().contains(&(-offset - 1.0)));
        for (&d, &z) in disparity.pixels().iter().zip(depth.pixels()) {
            assert_eq!(d >= message.min_disparity, z.is_finite(), "{d} and {z}");
            assert!(!z.is_finite() || (z * d / 20.0 - 1.0).abs() < 1e-5);
        }
        assert_near(depth[CENTRE], z);
        let (position, color) = centre_point(&outputs);
        for (got, expected) in position.into_iter().zip([0.1 * z, 0.01 * z, z]) {
            assert_near(got, expected);
        }
        assert_eq!(color, Some([wall(0, 0)[CENTRE]; 3]));
    }
}

#[test]
fn a_vertical_rig_is_matched_along_columns() {
    let rig = Rig {
        vertical: true,
        ..RIG
    };
    let outputs = Node::stereo("", rig).show(&wall(0, 0), &wall(0, SHIFT));
    assert_near(depth(&outputs)[CENTRE], 2.0);
}

#[test]
fn downsampling_rescales_the_camera_info_and_keeps_the_depth() {
    let outputs = Node::stereo("downsample:=2", RIG).show_wall();
    let info = CameraInfo::from_cdr(&outputs["depth/camera_info"]).unwrap();
    assert_eq!(
        (info.width, info.height, info.p[0], info.p[2]),
        (64, 32, 100.0, 29.75)
    );
    assert_eq!(
        DisparityImage::from_cdr(&outputs["disparity"]).unwrap().f,
        100.0
    );
    assert_near(depth(&outputs)[(40, 16)], 2.0);
}

#[test]
fn each_output_comes_when_it_alone_is_wanted() {
    let mut node = Node::stereo("", RIG);
    node.send(
        topics::THIRD_INFO,
        &CameraInfo::new(header(0), &RIG.left.into()),
    );
    for topic in StereoProcessor::outputs(&StereoNodeSettings::default()) {
        node.wanted = Wanted::from([topic]);
        node.show_wall();
        assert_eq!(Vec::from_iter(node.show_wall().into_keys()), [topic.name]);
    }
}

#[test]
fn a_bad_calibration_is_named_and_the_next_good_one_works() {
    type Spoil = fn(&mut StereoCalibration);
    let faults: [(Spoil, &[&str]); 5] = [
        (
            |c| c.right.p[3] = 20.0,
            &["right/camera_info", "is 20", "swapped", "opposite sign"],
        ),
        (
            |c| c.right.p[3] = 0.0,
            &["right/camera_info", "baseline is missing"],
        ),
        (
            |c| c.left = Default::default(),
            &["left/camera_info", "uncalibrated"],
        ),
        (
            |c| c.left.p[2] = f64::NAN,
            &["left/camera_info", "not a number"],
        ),
        (
            |c| c.right.size.width = 640,
            &["right/camera_info", "640x64"],
        ),
    ];
    let mut node = Node::stereo("", RIG);
    for (spoil, words) in faults {
        let mut calibration = RIG.into();
        spoil(&mut calibration);
        node.calibrate(&calibration);
        assert!(node.show_wall().is_empty());
        let message = node.diagnosis("bad_calibration");
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
        node.calibrate(&RIG.into());
        assert_near(depth(&node.show_wall())[CENTRE], 2.0);
    }
}

#[test]
fn a_baseline_in_millimetres_gives_no_depth_until_the_parameter_supplies_one() {
    let rig = Rig {
        baseline: 100.0,
        ..RIG
    };
    let mut node = Node::stereo("", rig);
    assert!(node.show_wall().is_empty());
    assert!(node.diagnosis("implausible_baseline").contains("0.1000"));

    let settings = resolve("device:=reference baseline:=0.1").unwrap();
    node.worker.configure(settings).unwrap();
    node.wait(2000);
    assert_near(depth(&node.show_wall())[CENTRE], 2.0);
    assert_eq!(node.diagnoses(), []);
}

#[test]
fn a_malformed_image_costs_one_frame() {
    let mut node = Node::stereo("", RIG);
    let image = wall(1, 0);
    let good = ImageMessage::new(header(MS), &image);
    for (bad, cause) in [
        (
            ImageMessage {
                height: 65,
                ..good.clone()
            },
            "the data is 8192 bytes",
        ),
        (
            ImageMessage {
                width: 127,
                ..good.clone()
            },
            "must be of one size",
        ),
        (
            ImageMessage {
                encoding: "a\nb",
                ..good.clone()
            },
            "`a b` is not supported",
        ),
    ] {
        node.send("left/image_rect", &good);
        node.send("right/image_rect", &bad);
        assert!(node.outputs().is_empty());
        let message = node.diagnosis("bad_image");
        assert!(
            message.starts_with("right/image_rect") && message.contains(cause),
            "{message}"
        );
    }
    let stats = FrameStats::from_cdr(&node.show_wall()["stats"]).unwrap();
    assert_eq!((stats.frames_processed, stats.frames_failed), (1, 3));
    assert!(stats.density > 0.8);
}

#[test]
fn a_covered_lens_is_explained() {
    let mut node = Node::stereo("", RIG);
    node.show(&Image::filled(SIZE, 9), &Image::filled(SIZE, 8));
    assert!(node.diagnosis("no_depth").contains("lenses"));
}

#[test]
fn the_cloud_takes_the_colour_topic_if_that_is_sound() {
    let mut node = Node::stereo("", RIG);
    let red = Image::filled(SIZE, [200_u8, 10, 0]);
    node.send(COLOR.name, &ImageMessage::new(header(50 * MS), &red));
    assert_eq!(centre_point(&node.show_wall()).1, Some([200, 10, 0]));

    let small = Image::filled(Size::new(4, 4), [200_u8, 10, 0]);
    node.send(COLOR.name, &ImageMessage::new(header(100 * MS), &small));
    assert_eq!(
        centre_point(&node.show_wall()).1,
        Some([wall(0, 0)[CENTRE]; 3])
    );
    assert!(node.diagnosis("bad_color").contains("is 4x4"));
}

#[test]
fn the_colour_topic_is_needed_only_for_a_coloured_cloud() {
    let needs = |assignments, topic| {
        let settings = resolve::<StereoNodeSettings>(assignments).unwrap();
        let mut inputs = StereoProcessor::inputs(&settings).into_iter();
        let color = inputs.find(|input| input.topic == COLOR).unwrap();
        StereoProcessor::needs(&settings, &color, &Wanted::from([topic]))
    };
    assert!(needs("", POINTS));
    assert!(!needs("use_color:=false", POINTS));
    assert!(!needs("", DEPTH));
}

#[test]
fn the_format_of_a_compressed_image_says_what_its_channels_are() {
    let color = files::png(&Image::filled(SIZE, [1_u8, 2, 3])).unwrap();
    let grey = files::png(&wall(0, 0)).unwrap();
    for (format, data, encoding) in [
        ("rgb8; png compressed bgr8", &color, "rgb8"),
        ("bgr8; png compressed bgr8", &color, "rgb8"),
        ("rgb8; png compressed rgb8", &color, "bgr8"),
        ("bgr8; tiff compressed ", &color, "rgb8"),
        ("rgb8; tiff compressed ", &color, "bgr8"),
        ("bayer_rggb8; jpeg compressed mono8", &grey, "mono8"),
        ("bayer_rggb8; jpeg compressed bgr8", &color, "rgb8"),
        (
            "bayer_rggb16; png compressed bayer_rggb8",
            &grey,
            "bayer_rggb8",
        ),
        ("png", &color, "rgb8"),
        ("", &grey, "mono8"),
        ("bayer_grbg8; png compressed ", &grey, "bayer_grbg8"),
    ] {
        let header = header(0);
        let image = CompressedImage {
            header,
            format,
            data,
        }
        .decompress()
        .unwrap();
        assert_eq!(image.raw().encoding().to_string(), encoding, "{format}");
    }
}

#[test]
fn without_a_calibration_only_disparity_and_its_kin_are_offered() {
    let outputs = Node::<StereoProcessor>::new("device:=reference uncalibrated:=true").show_wall();
    let topics = [
        "confidence",
        "disparity",
        "disparity_color",
        "disparity_color/compressed",
        "pixel_status",
        "stats",
    ];
    assert!(outputs.keys().eq(&topics), "{:?}", outputs.keys());
    let message = DisparityImage::from_cdr(&outputs["disparity"]).unwrap();
    assert_eq!((message.f, message.t), (0.0, 0.0));
    assert_near(floats(&message.image)[CENTRE], 10.0);
}

#[test]
fn upstream_values_are_converted_or_remarked_on() {
    let resolve = |assignments| resolve::<StereoNodeSettings>(assignments).unwrap();
    assert!(resolve("").remarks.is_empty());

    let sgbm =
        resolve("P1:=200 uniqueness_ratio:=15.0 correlation_window_size:=15 speckle_range:=4");
    assert_eq!(sgbm.remarks.len(), 3);
    assert!(sgbm.remarks[1].contains("`P1`") && sgbm.remarks[1].contains("`sgm_p1`"));
    assert_eq!(sgbm.matcher.speckle_range, 4);

    let blocks = resolve("stereo_algorithm:=0 speckle_range:=31 speckle_size:=0");
    assert_eq!(
        (blocks.matcher.speckle_range, blocks.matcher.speckle_support),
        (2, 0)
    );
    assert_eq!(
        blocks.get("speckle_range"),
        Some(crate::params::Value::Integer(31))
    );
}

#[test]
fn no_two_parameters_share_a_name() {
    let mut names = Vec::from_iter(StereoNodeSettings::specs().into_iter().map(|s| s.name));
    names.sort();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}

#[test]
fn the_status_message_names_the_pipeline_s_codes() {
    use crate::stereo::PixelStatus;
    let lines = include_str!("../../../../msg/PixelStatus.msg").lines();
    let constants = lines.filter_map(|line| line.split(' ').nth(1).filter(|w| w.contains('=')));
    let codes = PixelStatus::ALL.map(|s| format!("{}={}", s.name().to_uppercase(), s as u8));
    let filled = format!("FILLED={}", PixelStatus::FILLED);
    assert_eq!(Vec::from_iter(constants), [&codes[..], &[filled]].concat());
}

#[test]
fn the_floor_comes_only_if_it_is_wanted_and_never_without_depth() {
    let mut node = Node::stereo("", RIG);
    let has_floor = |outputs: Published| outputs.keys().any(|name| name.starts_with("floor/"));
    assert!(!has_floor(node.show_wall()) && node.diagnoses().is_empty());
    node.wanted.insert(FLOOR_TOPICS[1]);
    assert!(has_floor(node.show_wall()));
    assert!(node.diagnosis("no_floor").contains("base_link"));
    node.calibrate(
        &Rig {
            baseline: 100.0,
            ..RIG
        }
        .into(),
    );
    assert!(!has_floor(node.show_wall()));
}
