use std::time::Duration;

use super::*;
use crate::gpu::{Device, Profile, testing};
use crate::image::{Image, Size};
use crate::params::{Table, Value};

/// Smooth noise at several scales, which can be sampled anywhere.
pub(super) fn texture(seed: u64) -> impl Fn(f32, f32) -> f32 {
    let mut random = fastrand::Rng::with_seed(seed);
    let waves: Vec<_> = (0..40)
        .map(|i| {
            let (frequency, angle) = (1.2 * 0.92f32.powi(i), 6.3 * random.f32());
            let phase = 6.3 * random.f32();
            (frequency * angle.cos(), frequency * angle.sin(), phase)
        })
        .collect();
    move |x, y| {
        let heights = waves
            .iter()
            .map(|(a, b, phase)| (a * x + b * y + phase).sin());
        128.0 + 8.0 * heights.sum::<f32>()
    }
}

fn shifted(size: Size, [u, v]: [f32; 2]) -> Image<u8> {
    let texture = texture(1);
    Image::from_fn(size, |x, y| {
        texture(x as f32 - u, y as f32 - v).round() as u8
    })
}

/// A square of 24 pixels at `(left, 12)`, before a background that has moved down by `sink`.
fn with_square(size: Size, left: f32, sink: f32) -> Image<u8> {
    let (background, square) = (shifted(size, [0.0, sink]), texture(2));
    Image::from_fn(size, |x, y| {
        let inside = (0.0..24.0).contains(&(x as f32 - left)) && (12..36).contains(&y);
        let value = square(x as f32 - left, y as f32).round() as u8;
        if inside { value } else { background[(x, y)] }
    })
}

fn settings(pairs: &[(&str, &str)]) -> FlowSettings {
    let pairs = pairs.iter().map(|(n, v)| (n.to_string(), Value::parse(v)));
    FlowSettings::resolve(&pairs.collect()).unwrap()
}

fn feed(flow: &mut Flow, image: &Image<u8>, millis: u64) -> Option<FlowFrame> {
    let stamp = Duration::from_millis(millis);
    flow.process(image, stamp, FlowOutputs::all()).unwrap()
}

/// The last pair's frame.
fn run(device: &Device, settings: FlowSettings, images: &[Image<u8>]) -> FlowFrame {
    let mut flow = Flow::new(device, settings).unwrap();
    let frames = (0..)
        .zip(images)
        .map(|(i, image)| feed(&mut flow, image, 30 * i));
    frames.fold(None, |_, frame| frame).unwrap()
}

/// The end-point errors of the pixels that `truth` knows, in rising order.
fn errors(frame: &FlowFrame, truth: impl Fn(usize, usize) -> Option<[f32; 2]>) -> Vec<f32> {
    let flow = frame.flow.as_ref().unwrap();
    let error = |x, y| truth(x, y).map(|[u, v]| (flow[(x, y)][0] - u).hypot(flow[(x, y)][1] - v));
    let errors = Image::from_fn(flow.size(), error).into_pixels();
    let mut errors: Vec<_> = errors.into_iter().flatten().collect();
    errors.sort_by(f32::total_cmp);
    errors
}

fn mean(errors: &[f32]) -> f32 {
    errors.iter().sum::<f32>() / errors.len() as f32
}

#[test]
fn flow_equals_reference() {
    // Two tiles wide, with a ragged last vector; ten iterations take two launches of a tile.
    let size = Size::new(37, 19);
    let images = [0.0, 1.0, 2.0].map(|t| with_square(size, 4.0 + 2.3 * t, 0.6 * t));
    let quick = [
        ("iterations", "10"),
        ("coarse_warps", "2"),
        ("median", "warp"),
    ];
    // Five make whole warps, of which the coarser level does two in one launch.
    let whole = [("iterations", "5"), ("coarse_warps", "2")];
    let textbook = [("iterations", "3"), ("method", "textbook")];
    for settings in [settings(&quick), settings(&whole), settings(&textbook)] {
        let exact = run(&Device::reference(), settings.clone(), &images);
        for (variant, device) in testing::variants() {
            let frame = run(&device, settings.clone(), &images);
            let errors = errors(&frame, |x, y| Some(exact.flow.as_ref()?[(x, y)]));
            assert!(errors[size.area() - 1] < 1e-3, "{variant}: {errors:?}");
            let [ours, theirs] = [&frame, &exact].map(|f| f.color.as_ref().unwrap().pixels());
            let mut channels = ours.as_flattened().iter().zip(theirs.as_flattened());
            assert!(channels.all(|(a, b)| a.abs_diff(*b) <= 1), "{variant}");
        }
    }
}

#[test]
fn flow_in_bands_equals_reference() {
    // Two bands and their seam, and two sweeps of which the first has an odd length.
    let size = Size::new(67, 63);
    let images = [0.0, 1.0].map(|t| with_square(size, 9.0 + t, 0.4 * t));
    let settings = settings(&[("levels", "1"), ("iterations", "15")]);
    let device = testing::device_with(|settings| settings.device_profile = Profile::Cpu);
    let exact = run(&Device::reference(), settings.clone(), &images);
    let errors = errors(&run(&device, settings, &images), |x, y| {
        Some(exact.flow.as_ref()?[(x, y)])
    });
    assert!(errors[size.area() - 1] < 1e-3, "{errors:?}");
}

#[test]
fn flow_of_tiny_images_equals_reference() {
    let quick = settings(&[("iterations", "2")]);
    for profile in [Profile::Cpu, Profile::Integrated] {
        let device = testing::device_with(|settings| settings.device_profile = profile);
        for size in [Size::new(1, 1), Size::new(1, 9), Size::new(9, 2)] {
            let images = [0.0, 0.3].map(|shift| shifted(size, [shift; 2]));
            let exact = run(&Device::reference(), quick.clone(), &images);
            let frame = run(&device, quick.clone(), &images);
            let errors = errors(&frame, |x, y| Some(exact.flow.as_ref()?[(x, y)]));
            assert!(mean(&errors) < 1e-3, "{profile} at {size}: {errors:?}");
        }
    }
}

#[test]
fn every_preset_follows_a_large_shift_through_a_change_of_exposure() {
    let (size, shift) = (Size::new(160, 120), [11.3, -6.6]);
    let darker = shifted(size, shift).map(|grey| (f32::from(grey) * 0.6 + 20.0) as u8);
    let images = [shifted(size, [0.0; 2]), darker];
    for (preset, bound) in [("fast", 0.15), ("balanced", 0.1), ("accurate", 0.1)] {
        let frame = run(&testing::device(), settings(&[("preset", preset)]), &images);
        let error = mean(&errors(&frame, |_, _| Some(shift)));
        assert!(error < bound, "{preset}: {error}");
    }
}

#[test]
fn the_textbook_method_finds_a_small_shift_and_warm_starts_add_up() {
    let (size, shift) = (Size::new(64, 48), [0.4, -0.25]);
    let images: Vec<_> = (0..12)
        .map(|i| shifted(size, shift.map(|s| s * i as f32)))
        .collect();
    let error = |more: &[(&str, &str)], frames: usize| {
        let settings = settings(&[&[("method", "textbook")], more].concat());
        let frame = run(&testing::device(), settings, &images[..frames]);
        mean(&errors(&frame, |_, _| Some(shift)))
    };
    assert!(error(&[], 2) < 0.05);
    assert!(error(&[("iterations", "2")], 12) < 0.08);
    assert!(error(&[("iterations", "2"), ("warm_start", "false")], 12) > 0.2);
}

#[test]
fn a_warm_start_follows_a_small_object_across_dropped_frames() {
    let size = Size::new(128, 48);
    let error = |warm_start| {
        let mut flow =
            Flow::new(&testing::device(), settings(&[("warm_start", warm_start)])).unwrap();
        let frames = [0, 1, 7].map(|t| {
            feed(
                &mut flow,
                &with_square(size, 8.0 + 4.0 * t as f32, 0.0),
                30 * t,
            )
        });
        let inside = |x, y| (14..30).contains(&x) && (15..33).contains(&y);
        mean(&errors(frames[2].as_ref().unwrap(), |x, y| {
            inside(x, y).then_some([24.0, 0.0])
        }))
    };
    let (warm, cold) = (error("true"), error("false"));
    assert!(warm < 0.5 && cold > 5.0, "warm {warm}, cold {cold}");
}

#[test]
fn a_wrong_warm_start_leaves_no_trail() {
    let size = Size::new(96, 64);
    let images = [0.0, 9.0, 9.0].map(|shift| shifted(size, [shift, 0.0]));
    let frame = run(&testing::device(), FlowSettings::default(), &images);
    assert!(errors(&frame, |_, _| Some([0.0; 2]))[size.area() - 1] < 0.01);
}

#[test]
fn a_gap_a_jump_back_and_a_new_size_start_over() {
    let mut flow = Flow::new(&testing::device(), FlowSettings::default()).unwrap();
    let [image, wider] = [40, 41].map(|width| shifted(Size::new(width, 30), [0.0; 2]));
    for (image, millis, paired) in [
        (&image, 0, false),
        (&image, 1000, true),
        (&image, 2001, false),
        (&image, 2030, true),
        (&image, 2030, false),
        (&image, 500, false),
        (&image, 530, true),
        (&wider, 560, false),
        (&wider, 590, true),
    ] {
        assert_eq!(
            feed(&mut flow, image, millis).is_some(),
            paired,
            "at {millis} ms"
        );
    }
    flow.reset();
    assert!(feed(&mut flow, &wider, 620).is_none());
}

#[test]
fn a_new_threshold_keeps_frames_and_buffers_and_a_bad_one_changes_nothing() {
    let (device, image) = (testing::device(), shifted(Size::new(40, 30), [0.0; 2]));
    let mut flow = Flow::new(&device, FlowSettings::default()).unwrap();
    feed(&mut flow, &image, 0);
    feed(&mut flow, &image, 30);
    let allocations = device.gpu().unwrap().allocations();
    flow.configure(FlowSettings::with_preset(FlowPreset::Accurate))
        .unwrap();
    let refused = FlowSettings {
        max_gap: 0.001,
        smoothness: f64::NAN,
        ..FlowSettings::default()
    };
    assert!(flow.configure(refused).is_err());
    assert!(feed(&mut flow, &image, 60).is_some());
    assert_eq!(device.gpu().unwrap().allocations(), allocations);
}

#[test]
fn blank_and_unrelated_images_give_finite_flow_at_the_extreme_settings() {
    let (size, mut random) = (Size::new(50, 40), fastrand::Rng::with_seed(3));
    let mut noise = || Image::from_fn(size, |_, _| 255 * random.u8(0..2));
    let stripes = |shift| Image::from_fn(size, |x, y| 255 * ((x + y + shift) / 2 % 2) as u8);
    let images = [
        Image::filled(size, 0),
        noise(),
        noise(),
        stripes(0),
        stripes(1),
    ];
    for smoothness in ["0.01", "100"] {
        let extreme = [
            ("smoothness", smoothness),
            ("iterations", "100"),
            ("median", "none"),
        ];
        let mut flow = Flow::new(&testing::device(), settings(&extreme)).unwrap();
        for frame in (0..)
            .zip(&images)
            .filter_map(|(i, image)| feed(&mut flow, image, i))
        {
            assert!(
                errors(&frame, |_, _| Some([0.0; 2]))
                    .iter()
                    .all(|e| e.is_finite())
            );
        }
    }
}

#[test]
fn colour_is_white_at_rest_and_half_red_at_the_scale_to_the_right() {
    let color = |u, v| reference::color(reference::Vector::new(u, v), 2.0);
    assert_eq!(color(0.0, 0.0), [255; 3]);
    assert_eq!(color(2.0, 0.0), [255, 128, 128]);
    assert_eq!(color(-1e6, 0.0), [0, 255, 255]);
    assert_eq!(color(0.5e6, 0.866e6), [255, 255, 0]);
}
