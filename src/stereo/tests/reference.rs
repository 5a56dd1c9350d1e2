//! Every stage, on every kernel variant, equals the reference bit for bit.

use std::fmt::Debug;

use super::pairs::{Pair, cluttered, pipeline};
use crate::camera::{Rig, StereoCalibration};
use crate::gpu::{Device, Profile, testing};
use crate::image::{Image, Size};
use crate::stereo::{Outputs, StereoFrame};

pub(super) fn rig(size: Size) -> Rig {
    Rig::centred(size, 100.0, 0.2)
}

fn assert_same<T: Copy + Debug + PartialEq>(got: &Image<T>, expected: &Image<T>, what: &str) {
    assert_eq!(got.size(), expected.size(), "{what}");
    if let Some(i) = got
        .pixels()
        .iter()
        .zip(expected.pixels())
        .position(|(a, b)| a != b)
    {
        let (x, y) = (i % got.size().width, i / got.size().width);
        panic!(
            "{what} at ({x}, {y}): {:x?}, but the reference has {:x?}",
            got[(x, y)],
            expected[(x, y)]
        );
    }
}

fn floats(frame: &StereoFrame) -> [Image<u32>; 4] {
    [
        &frame.disparity,
        &frame.confidence,
        &frame.depth,
        &frame.depth_error,
    ]
    .map(|image| image.as_ref().unwrap().map(f32::to_bits))
}

/// Runs `pairs` in turn on each device and on the reference.
fn compare(
    devices: impl IntoIterator<Item = (String, Device)>,
    parameters: &str,
    calibration: &StereoCalibration,
    pairs: &[Pair],
) {
    let run = |device: &Device| {
        let mut stereo = pipeline(device, parameters);
        stereo.set_calibration(Some(calibration));
        stereo.keep_steps();
        let frames = pairs.iter().map(|pair| {
            stereo
                .process(pair.input(), Outputs::all())
                .unwrap_or_else(|error| panic!("{error}"))
        });
        let mut frame = frames.last().unwrap();
        let steps = frame.steps.take().unwrap();
        (frame, steps)
    };
    let (expected_frame, expected) = run(&Device::reference());
    for (name, device) in devices {
        let (frame, got) = run(&device);
        macro_rules! stages {
            ($($stage:ident),*) => {$(assert_same(&got.$stage, &expected.$stage, &format!("{name}, {parameters}: {}", stringify!($stage)));)*};
        }
        stages!(guide, winners, right_view, checked, evidence, kept);
        stages!(filled, region_features, estimates);
        for (got, expected) in floats(&frame).iter().zip(&floats(&expected_frame)) {
            assert_same(
                got,
                expected,
                &format!("{name}, {parameters}: a float output"),
            );
        }
        assert_eq!(frame.counts, expected_frame.counts, "{name}");
        assert_eq!(frame.status, expected_frame.status, "{name}");
        assert_eq!(
            frame.disparity_color, expected_frame.disparity_color,
            "{name}"
        );
        assert_eq!(frame.depth_mm, expected_frame.depth_mm, "{name}");
        assert_eq!(frame.warnings, expected_frame.warnings, "{name}");
    }
}

fn compare_on(
    devices: impl IntoIterator<Item = (String, Device)>,
    parameters: &str,
    size: Size,
    disparity: f32,
) {
    compare(
        devices,
        parameters,
        &rig(size).into(),
        &[cluttered(size, disparity, 0)],
    );
}

/// One device for the CPU's kernels and one for the GPU's.
fn both_kinds(max_allocation_mb: usize) -> [(String, Device); 2] {
    [Profile::Cpu, Profile::Integrated].map(|profile| {
        let device = testing::device_with(|settings| {
            settings.device_profile = profile;
            settings.max_allocation_mb = max_allocation_mb;
        });
        (profile.to_string(), device)
    })
}

#[test]
fn balanced_equals_reference() {
    compare_on(testing::variants(), "", Size::new(83, 35), 12.0);
}

#[test]
fn fast_equals_reference() {
    let parameters = "preset=fast min_disparity=-9 disparity_range=80 min_confidence=0.3";
    compare_on(both_kinds(0), parameters, Size::new(91, 37), -2.0);
}

#[test]
fn accurate_equals_reference() {
    let parameters = "preset=accurate min_disparity=3 disparity_range=16 min_confidence=0";
    compare_on(both_kinds(0), parameters, Size::new(67, 21), 8.0);
}

#[test]
fn zncc_equals_reference() {
    let parameters =
        "stereo_algorithm=0 disparity_range=32 min_disparity=-4 fill=nearest fill_radius=3";
    compare_on(both_kinds(0), parameters, Size::new(131, 27), 9.0);
    let parameters = "stereo_algorithm=0 disparity_range=16 correlation_window_size=35 fill=none";
    compare_on(both_kinds(0), parameters, Size::new(33, 9), 4.0);
}

#[test]
fn the_widest_range_equals_reference() {
    let devices =
        testing::variants().filter(|(name, _)| name.contains("cpu") || name.ends_with("12"));
    compare_on(
        devices.chain(both_kinds(0).into_iter().skip(1)),
        "disparity_range=496 min_disparity=-400",
        Size::new(41, 3),
        6.0,
    );
    compare_on(both_kinds(0), "disparity_range=512", Size::new(5, 2), 1.0);
}

#[test]
fn a_tiny_image_equals_reference() {
    for (width, height) in [(1, 1), (2, 19), (17, 1)] {
        compare_on(
            both_kinds(0),
            "min_confidence=0",
            Size::new(width, height),
            1.0,
        );
    }
}

#[test]
fn a_gated_filtered_masked_vertical_rig_equals_reference() {
    let (folder, size) = (tempfile::tempdir().unwrap(), Size::new(23, 59));
    let mask = folder.path().join("mask.png");
    let kept = Image::from_fn(size, |x, y| if x < 6 && y > 40 { 0_u8 } else { 255 });
    std::fs::write(&mask, crate::files::png(&kept).unwrap()).unwrap();
    let pairs = [0, 1].map(|seed| {
        let pair = cluttered(Size::new(size.height, size.width), 8.0, seed);
        Pair {
            left: pair.left.transposed(),
            right: pair.right.transposed(),
            ..pair
        }
    });
    // Pincushion distortion leaves the corners outside the raw images.
    let mut calibration = StereoCalibration::from(Rig {
        vertical: true,
        ..rig(size)
    });
    for camera in [&mut calibration.left, &mut calibration.right] {
        (camera.distortion_model, camera.d) =
            ("plumb_bob".to_owned(), vec![0.9, 0.0, 0.0, 0.0, 0.0]);
    }
    let gates = "min_confidence=0.1 min_depth=1.5 max_depth=2.8 max_depth_error=0.5";
    for preset in [
        "preset=balanced",
        "preset=fast min_disparity=-9 disparity_range=80",
    ] {
        let parameters = format!(
            "{preset} {gates} rectify=true temporal_filter=true mask_file={}",
            mask.display()
        );
        compare(both_kinds(0), &parameters, &calibration, &pairs);
    }
}

/// Under Oclgrind, this shows that nothing a calibration or a parameter says leads a kernel astray.
#[test]
fn any_small_size_with_extreme_settings_equals_reference() {
    let mut random = fastrand::Rng::with_seed(1);
    for parameters in [
        "min_disparity=2048",
        "min_disparity=-2048 fill=nearest fill_radius=1024",
        "min_disparity=-63 median_passes=2 speckle_support=25 speckle_range=31",
        "sgm_p1=31 sgm_p1_ground=31 sgm_p2=1 min_margin=0 disp12_max_diff=128",
        "sgm_p1=1 sgm_p1_ground=1 median_passes=0 min_margin=40",
    ] {
        let size = Size::new(random.usize(2..20), random.usize(2..8));
        let mut calibration = StereoCalibration::from(rig(size));
        for camera in [&mut calibration.left, &mut calibration.right] {
            let extreme = random.choice([-1e8, 1e8, 1e3]).unwrap();
            camera.k[random.choice([1, 2, 5]).unwrap()] = extreme;
            camera.d[random.usize(..5)] = extreme;
        }
        let pairs = [cluttered(size, 2.0, 0)];
        for (rectify, calibration) in [(true, calibration), (false, rig(size).into())] {
            let parameters = format!("{parameters} min_confidence=0 rectify={rectify}");
            compare(both_kinds(0), &parameters, &calibration, &pairs);
        }
    }
}

#[test]
fn rows_in_pieces_equals_reference() {
    compare_on(both_kinds(0), "", Size::new(451, 3), 30.0);
}

/// Too large for a simulator, so not named as the others are.
#[test]
fn bands_change_no_bit() {
    compare_on(
        both_kinds(1),
        "disparity_range=496 min_disparity=-400",
        Size::new(151, 97),
        20.0,
    );
    let parameters = "preset=fast min_disparity=-9 disparity_range=80";
    compare_on(both_kinds(2), parameters, Size::new(501, 245), 30.0);
}
