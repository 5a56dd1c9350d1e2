use nalgebra::{Point2, Rotation2, Vector2};

use super::monitor::{DELAY, PERIOD};
use super::*;
use crate::camera::map::Map;
use crate::camera::{Pinhole, Rig, StereoCalibration};
use crate::gpu::Device;
use crate::image::{Image, Size};
use crate::prepare::tests::{Bench, bench};
use crate::prepare::{CalibrationHealth, CalibrationWarning, Wanted, reference, to_grey};
use crate::{files, test_data};

type Pair = [Image<u8>; 2];

/// A slanted, textured wall. The right camera is darker.
fn wall(seed: u64) -> Pair {
    let mut random = fastrand::Rng::with_seed(seed);
    let lattice = Image::from_fn(Size::new(256, 256), |_, _| random.f64());
    let texture = |x: f64, y: f64| {
        let octave = |period: f64| {
            let (x, y) = (x / period, y / period);
            let corner = |dx, dy| lattice[(x as usize + dx, y as usize + dy)];
            let row = |dy| corner(0, dy) + (corner(1, dy) - corner(0, dy)) * x.fract();
            row(0) + (row(1) - row(0)) * y.fract()
        };
        (octave(2.7) + octave(7.1) + octave(19.0)) * 85.0
    };
    let size = Size::new(400, 240);
    [(0.0, 1.0), (1.0, 0.7)].map(|(side, gain)| {
        Image::from_fn(size, |x, y| {
            let disparity = 9.0 + 0.05 * y as f64;
            (gain * texture(x as f64 + side * disparity, y as f64)) as u8
        })
    })
}

fn warped(image: &Image<u8>, source: impl Fn(Vector2<f64>) -> Vector2<f64>) -> Image<u8> {
    let size = image.size();
    let centre = Point2::from(size.centre());
    let map = Map::new(size, |pixel| (centre + source(pixel - centre), true));
    reference::rectify(image, &map)
}

/// The pair with its right image turned clockwise by `degrees` and moved down by `offset`.
fn knocked([left, right]: &Pair, offset: f64, degrees: f64) -> Pair {
    let back = Rotation2::new(-degrees.to_radians());
    [
        left.clone(),
        warped(right, |at| back * (at - Vector2::y() * offset)),
    ]
}

fn aligning(auto_align: bool) -> Bench {
    bench(&Device::reference(), |settings| {
        settings.auto_align = auto_align
    })
}

/// The pair as it would be matched, and the report on it.
fn process(bench: &mut Bench, pair: &Pair) -> (Pair, CalibrationHealth) {
    let outcome = bench
        .run(
            pair.each_ref().map(Into::into),
            None,
            Wanted::default(),
            0.0,
        )
        .unwrap();
    (outcome.prepared.pair, outcome.health)
}

fn health(pair: &Pair) -> CalibrationHealth {
    process(&mut aligning(false), pair).1
}

fn swapped([left, right]: &Pair) -> Pair {
    [right.clone(), left.clone()]
}

fn assert_faults_are_found(name: &str, pair: &Pair) {
    let (sound, size) = (health(pair), pair[0].size());
    assert_eq!(sound.warnings, [], "{name}");
    for (offset, degrees) in [(1.0, 0.0), (0.0, 0.2), (-3.4, -0.7)] {
        let report = health(&knocked(pair, offset, degrees));
        let planted = Alignment {
            offset,
            roll: f64::to_radians(degrees),
            scale: 0.0,
        };
        let miss = report
            .alignment
            .unwrap()
            .less(sound.alignment.unwrap())
            .less(planted);
        let at_edge = miss.offset.abs() + (miss.roll * size.centre()[0]).abs();
        assert!(at_edge < 0.2, "{name}: {planted:?} missed by {at_edge}");
        let is_warned = matches!(report.warnings[..], [CalibrationWarning::Misaligned { .. }]);
        assert!(is_warned || offset == 0.0, "{name}: {report:?}");
    }
    let warnings = health(&swapped(pair)).warnings;
    assert!(
        matches!(warnings[..], [CalibrationWarning::Swapped { .. }]),
        "{name}: {warnings:?}"
    );
}

#[test]
fn planted_faults_are_found_and_a_sound_pair_raises_no_warning() {
    assert_faults_are_found("wall", &wall(1));
}

#[test]
#[ignore = "needs the public data sets"]
fn planted_faults_are_found_in_real_pairs() {
    let folder = test_data::path("stereo");
    let index = files::read_text(&folder.join("index.tsv")).unwrap();
    for row in index.lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        let read =
            |cell: usize| to_grey(files::read_image(folder.join(cells[cell])).unwrap().raw());
        assert_faults_are_found(cells[0], &[read(2), read(3)]);
    }
}

#[test]
fn auto_align_corrects_the_first_frame_and_follows_a_later_knock() {
    let (sound, mut bench) = (wall(2), aligning(true));
    assert!(
        process(&mut bench, &sound).0 == sound,
        "a sound pair is left alone"
    );
    bench.preparer.reset();
    for (frames, offset, degrees) in [(1, 1.0, 0.2), (PERIOD + DELAY, -2.0, 0.0)] {
        let pair = knocked(&sound, offset, degrees);
        let (corrected, report) = (0..frames)
            .map(|_| process(&mut bench, &pair))
            .last()
            .unwrap();
        assert!(report.corrected && report.warnings.is_empty(), "{report:?}");
        assert!((report.alignment.unwrap().offset - offset).abs() < 0.1);
        let rest = health(&corrected).alignment.unwrap();
        assert!(rest.magnitude(sound[0].size()) < 0.1, "{rest:?}");
    }
}

#[test]
fn a_camera_that_comes_loose_loses_its_depth_until_it_is_back_and_one_odd_pair_costs_none() {
    let (sound, mut bench) = (wall(2), aligning(true));
    bench
        .preparer
        .set_calibration(Some(&Rig::centred(sound[0].size(), 300.0, 0.1).into()));
    let loose = knocked(&sound, 9.0, 0.0);
    let is_faulty = |frame: &usize| {
        let is_loose = *frame == PERIOD || (2 * PERIOD..3 * PERIOD).contains(frame);
        let (_, report) = process(&mut bench, if is_loose { &loose } else { &sound });
        assert!(!report.corrected);
        report.fault().is_some()
    };
    assert!(
        (0..4 * PERIOD)
            .filter(is_faulty)
            .eq(2 * PERIOD + DELAY..3 * PERIOD)
    );
}

#[test]
fn a_dark_start_does_not_put_off_the_first_check() {
    let (sound, mut bench) = (wall(2), aligning(true));
    let dark = sound.each_ref().map(|image| image.map(|_| 3));
    assert_eq!(process(&mut bench, &dark).1, CalibrationHealth::default());
    assert!(process(&mut bench, &swapped(&sound)).1.fault().is_some());
}

#[test]
fn a_gross_offset_is_found_by_a_wider_search() {
    let found = health(&knocked(&wall(9), 19.0, 0.0)).alignment.unwrap();
    assert!((found.offset - 19.0).abs() < 0.1, "{found:?}");
}

#[test]
fn a_vertical_rig_is_measured_across_its_baseline() {
    let pair = knocked(&wall(3), 1.5, 0.3)
        .each_ref()
        .map(Image::transposed);
    let (size, mut bench) = (pair[0].size(), aligning(true));
    bench
        .preparer
        .set_calibration(Some(&StereoCalibration::from(Rig {
            left: Pinhole {
                size,
                fx: 300.0,
                fy: 300.0,
                cx: 120.0,
                cy: 200.0,
            },
            baseline: 0.1,
            disparity_offset: 0.0,
            vertical: true,
        })));
    let (corrected, report) = process(&mut bench, &pair);
    assert!((report.alignment.unwrap().offset - 1.5).abs() < 0.1);
    let upright = corrected.each_ref().map(Image::transposed);
    assert!(
        health(&upright)
            .alignment
            .unwrap()
            .magnitude(upright[0].size())
            < 0.1
    );
}

#[test]
fn negative_disparities_that_are_searched_are_not_a_swap() {
    let pair = swapped(&wall(4));
    let outcome = aligning(false).run(
        pair.each_ref().map(Into::into),
        None,
        Wanted::default(),
        -32.0,
    );
    assert_eq!(outcome.unwrap().health.warnings, []);
}

#[test]
fn distorted_and_identical_images_are_named() {
    let [left, right] = wall(5);
    let bent = warped(&right, |at| at + Vector2::y() * 3.0 * (at.x / 40.0).sin());
    let warnings = health(&[left.clone(), bent]).warnings;
    assert!(
        matches!(warnings[..], [CalibrationWarning::Unrectified { .. }]),
        "{warnings:?}"
    );
    assert_eq!(
        health(&[left.clone(), left]).warnings,
        [CalibrationWarning::Identical]
    );
}

#[test]
fn a_pair_that_shows_nothing_reports_nothing() {
    let ([one, _], [_, other]) = (wall(6), wall(7));
    assert_eq!(health(&[one, other]), CalibrationHealth::default());
    let mut random = fastrand::Rng::with_seed(8);
    for (width, height) in [
        (1, 1),
        (22, 22),
        (23, 500),
        (900, 22),
        (2000, 45),
        (320, 240),
    ] {
        for contrast in [1, 255] {
            let size = Size::new(width, height);
            let pair = [(); 2].map(|()| Image::from_fn(size, |_, _| random.u8(..contrast)));
            assert_eq!(health(&pair), CalibrationHealth::default(), "{size}");
        }
    }
}
