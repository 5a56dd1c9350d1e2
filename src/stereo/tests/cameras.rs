//! Bad light and bad sensors: what is published is right, and the confidence knows how far.

use image::codecs::jpeg::JpegEncoder;

use super::faults::Misses;
use super::pairs::*;
use crate::camera::Rig;
use crate::image::{Image, Size};
use crate::scene::Scene;
use crate::stereo::{Outputs, StereoFrame};
use crate::{files, prepare, test_data};

const PRESETS: [&str; 3] = ["preset=balanced", "preset=fast", "preset=accurate"];

fn frame_of(pair: &Pair, parameters: &str) -> StereoFrame {
    let mut stereo = pipeline(&shared_device(), parameters);
    stereo.set_calibration(Some(&Rig::centred(pair.left.size(), 500.0, 0.1).into()));
    stereo.process(pair.input(), Outputs::all()).unwrap()
}

/// The percentage of these rows that has a disparity.
fn published(frame: &StereoFrame, rows: std::ops::Range<usize>) -> f64 {
    let disparity = frame.disparity.as_ref().unwrap();
    percent(rows.flat_map(|y| disparity.row(y)), |d| d.is_finite())
}

/// Nothing in `pair` may be at infinity.
fn expect_honest(misses: &mut Misses, what: &str, pair: &Pair, frame: &StereoFrame) {
    let [disparity, confidence, depth] = [&frame.disparity, &frame.confidence, &frame.depth]
        .map(|image| image.as_ref().unwrap().pixels());
    let errors = disparity
        .iter()
        .zip(pair.truth.pixels())
        .map(|(d, truth)| (d - truth).abs());
    let judged: Vec<_> = errors
        .zip(confidence)
        .filter(|(error, _)| error.is_finite())
        .collect();
    let wrong = percent(&judged, |&(error, _)| error > 2.0);
    let claimed = 100.0
        * judged
            .iter()
            .map(|&(_, &right)| f64::from(1.0 - right))
            .sum::<f64>()
        / judged.len() as f64;
    misses.expect(format!("{what}, % wrong"), wrong, ..=8.0);
    misses.expect(
        format!("{what}, times what is claimed"),
        wrong / claimed,
        ..=1.5,
    );
    misses.expect(
        format!("{what}, % +inf"),
        percent(depth, |&z| z == f32::INFINITY),
        ..0.2,
    );
}

impl Pair {
    /// Changes each grey, given its side and its place.
    fn changed(&self, mut change: impl FnMut(usize, f32, f32, f32) -> f32) -> Self {
        let [left, right] = [(0, &self.left), (1, &self.right)].map(|(side, image)| {
            Image::from_fn(image.size(), |x, y| {
                change(side, x as f32, y as f32, image[(x, y)].into()).round() as u8
            })
        });
        Self {
            left,
            right,
            truth: self.truth.clone(),
        }
    }

    fn compressed(&self, quality: u8) -> Self {
        let [left, right] = [&self.left, &self.right].map(|image| {
            let (size, mut file) = (image.size(), Vec::new());
            let (width, height) = (size.width as u32, size.height as u32);
            JpegEncoder::new_with_quality(&mut file, quality)
                .encode(image.pixels(), width, height, image::ExtendedColorType::L8)
                .unwrap();
            Image::from_pixels(
                size,
                image::load_from_memory(&file)
                    .unwrap()
                    .into_luma8()
                    .into_raw(),
            )
            .unwrap()
        });
        Self {
            left,
            right,
            truth: self.truth.clone(),
        }
    }
}

#[test]
fn the_room_is_right_or_absent_through_a_bad_camera() {
    let clean = room(&Scene::new(Size::new(480, 360)), 1.0);
    let glare = |_, x: f32, y: f32, grey: f32| {
        let (distance, angle) = ((x - 300.0).hypot(y - 90.0), (y - 90.0).atan2(x - 300.0));
        grey + (-distance / 90.0).exp() * (260.0 + 200.0 * (5.0 * angle).cos().powi(30))
    };
    let blurred = |side: usize, x: f32, y: f32, _| {
        let image = [&clean.left, &clean.right][side];
        (-5..=5)
            .map(|dx| f32::from(image.clamped((x as usize, y as usize), (dx, 0))))
            .sum::<f32>()
            / 11.0
    };
    let cases = [
        ("glare", clean.changed(glare)),
        (
            "shared noise",
            clean.changed(|_, x, y, grey| {
                grey + 3.0 * texture(1, 1.0, x, y) + 2.0 * texture(2, 1.0, x, 0.0)
            }),
        ),
        (
            "dusk",
            clean.changed(|side, x, y, grey| 0.2 * grey + 1.5 * texture(side as u64, 1.0, x, y)),
        ),
        (
            "unequal exposure",
            clean.changed(|side, _, _, grey| grey * [0.6, 1.4][side]),
        ),
        ("motion blur", clean.changed(blurred)),
        ("JPEG", clean.compressed(25)),
    ];
    let mut misses = Misses::default();
    for preset in PRESETS {
        for (name, pair) in &cases {
            let (frame, what) = (frame_of(pair, preset), format!("{preset}, {name}"));
            expect_honest(&mut misses, &what, pair, &frame);
            misses.expect(
                format!("{what}, % published"),
                published(&frame, 0..360),
                40.0..,
            );
        }
    }
    misses.assert_none();
}

#[test]
fn a_compressed_blank_wall_and_a_plain_level_bar_get_no_depth() {
    let bar = |_, y: f32| (100.0..106.0).contains(&y).then_some(50.0);
    let wall = |x, y| Some(140.0 + 20.0 * texture(1, 2.0, x, y));
    let barred = Pair::render(SMALL, &[layer(30.0, &bar), layer(12.0, &wall)], 1.0, 0);
    let mut misses = Misses::default();
    for preset in PRESETS {
        misses.expect(
            format!("{preset}, % of the bar"),
            published(&frame_of(&barred, preset), 100..106),
            ..15.0,
        );
        for quality in [30, 60, 85] {
            let frame = frame_of(&blank_wall(170.0, 1.5, 1).compressed(quality), preset);
            misses.expect(
                format!("{preset}, quality {quality}, % of the wall"),
                published(&frame, 0..SMALL.height),
                ..2.0,
            );
        }
    }
    misses.assert_none();
}

#[test]
fn only_a_measurement_clears_the_way() {
    let post = |x: f32, y| {
        (200.0..260.0)
            .contains(&x)
            .then(|| 70.0 + 15.0 * texture(1, 2.0, x, y))
    };
    let wall = |x, y| Some(140.0 + 20.0 * texture(2, 2.0, x, y));
    let pair = Pair::render(SMALL, &[layer(40.0, &post), layer(5.0, &wall)], 1.0, 0);
    // The wall is at 10 m, and the post hides its columns 165 to 199 from the right camera.
    let depth = frame_of(&pair, "max_depth=5 min_confidence=0")
        .depth
        .unwrap();
    let cleared = |columns: std::ops::Range<usize>| {
        percent(
            (0..SMALL.height).flat_map(|y| &depth.row(y)[columns.clone()]),
            |&z| z == f32::INFINITY,
        )
    };
    assert!(cleared(30..150) > 99.0);
    assert!(cleared(170..195) < 0.2);
}

#[test]
#[ignore = "needs the public data sets"]
fn a_photograph_is_right_or_absent_through_a_bad_camera() {
    let path = |name: &str| test_data::path(&format!("hard/{name}"));
    let stored = image::open(path("truth.png")).unwrap().into_luma16();
    let size = Size::new(stored.width() as usize, stored.height() as usize);
    let truth = Image::from_pixels(size, stored.into_raw())
        .unwrap()
        .map(|d| {
            if d > 0 {
                f32::from(d) / 256.0
            } else {
                f32::NAN
            }
        });
    let pair = |name: &str, kind: &str| {
        let grey = |side| {
            prepare::to_grey(
                files::read_image(path(&format!("{name}-{side}.{kind}")))
                    .unwrap()
                    .raw(),
            )
        };
        Pair {
            left: grey("left"),
            right: grey("right"),
            truth: truth.clone(),
        }
    };
    let mut misses = Misses::default();
    for preset in PRESETS {
        let parameters = format!("{preset} disparity_range=80");
        for name in ["glare", "shared-noise", "level-bar", "dusk"] {
            let (pair, what) = (pair(name, "png"), format!("{preset}, {name}"));
            let frame = frame_of(&pair, &parameters);
            expect_honest(&mut misses, &what, &pair, &frame);
            match name {
                "dusk" if preset != "preset=fast" => misses.expect(
                    format!("{what}, % published"),
                    published(&frame, 0..size.height),
                    70.0..,
                ),
                "level-bar" => misses.expect(
                    format!("{what}, % of the bar"),
                    published(&frame, 100..106),
                    ..15.0,
                ),
                _ => {}
            }
        }
        let frame = frame_of(&pair("jpeg-wall", "jpg"), &parameters);
        misses.expect(
            format!("{preset}, % of the wall"),
            published(&frame, 0..size.height),
            ..2.0,
        );
    }
    misses.assert_none();
}
