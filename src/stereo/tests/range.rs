//! The range that is chosen, and what is said of things outside it.

use super::pairs::*;
use crate::camera::Rig;
use crate::gpu::Device;
use crate::image::{Image, Size};
use crate::stereo::{Outputs, PixelStatus, StereoInput};

#[test]
fn a_range_that_is_not_given_follows_the_width_and_min_depth() {
    let rig = Rig::centred(Size::new(640, 480), 500.0, 0.1);
    for (parameters, width, expected) in [
        ("", 200, (0, 64)),
        ("", 640, (0, 128)),
        ("", 1280, (0, 256)),
        ("", 4000, (0, 512)),
        ("min_depth=2", 640, (0, 128)),
        ("min_depth=0.25", 640, (0, 224)),
        ("min_depth=0.25 min_disparity=-40", 640, (-40, 256)),
        ("min_depth=0.001", 640, (0, 512)),
        ("min_depth=0.25 disparity_range=48", 640, (0, 48)),
    ] {
        assert_eq!(
            settings(parameters).matched_range(width, Some(&rig)),
            expected,
            "{parameters}"
        );
    }
}

#[test]
fn a_range_that_min_depth_widens_is_refused_where_it_does_not_fit() {
    let image = Image::filled(Size::new(640, 14_000), 9_u8);
    let mut stereo = pipeline(&Device::reference(), "min_depth=0.01");
    stereo.set_calibration(Some(&Rig::centred(image.size(), 500.0, 0.1).into()));
    let refusal = stereo.process(StereoInput::new(&image, &image), Outputs::DISPARITY);
    let message = refusal.err().unwrap().to_string();
    assert!(message.contains("pixels x disparities"), "{message}");
}

#[test]
fn a_box_that_is_too_near_is_an_obstacle_until_min_depth_reaches_it() {
    let size = Size::new(480, 240);
    let lid = |x: f32, y: f32| {
        ((250.0..400.0).contains(&x) && (50.0..190.0).contains(&y))
            .then(|| 90.0 + 8.0 * texture(1, 4.0, x, y))
    };
    let wall = |x, y| Some(140.0 + 15.0 * texture(2, 2.0, x, y));
    let pair = Pair::render(size, &[layer(125.0, &lid), layer(20.0, &wall)], 1.5, 0);
    for preset in ["preset=balanced", "preset=fast", "preset=accurate"] {
        let on_box = |more: &str, test: fn(f32) -> bool| {
            let mut stereo = pipeline(&shared_device(), &format!("{preset} {more}"));
            stereo.set_calibration(Some(&Rig::centred(size, 500.0, 0.1).into()));
            let frame = stereo.process(pair.input(), Outputs::all()).unwrap();
            let depth = frame.depth.as_ref().unwrap();
            (
                percent((50..190).flat_map(|y| &depth.row(y)[250..400]), |&z| {
                    test(z)
                }),
                warning_codes(&frame),
            )
        };
        let (share, warnings) = on_box("", |z| z == f32::NEG_INFINITY);
        assert!(
            share > 60.0 && warnings == ["nearer_than_range"],
            "{preset}: {share} {warnings:?}"
        );
        let (share, warnings) = on_box("min_depth=0.35", |z| (z - 0.4).abs() < 0.01);
        assert!(
            share > 90.0 && warnings.is_empty(),
            "{preset}: {share} {warnings:?}"
        );
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn scenes_within_the_range_have_nothing_too_near() {
    for scene in real_scenes() {
        let counts = scene
            .pair
            .matched(&format!("disparity_range={}", scene.range))
            .counts
            .unwrap();
        let share = 100.0 * counts.count(PixelStatus::TooNear) as f64 / counts.total() as f64;
        println!("{}: {share:.3}", scene.name);
        assert!(share < 0.05, "{}: {share}", scene.name);
    }
}
