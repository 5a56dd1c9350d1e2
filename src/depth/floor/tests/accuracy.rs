//! The figures of docs/floor.md: rendered courses through the matcher, with default settings.

use super::*;
use crate::gpu::testing;
use crate::params::resolve;
use crate::scene::{Built, Course, Motion, TofSimulator};
use crate::stereo::{Outputs, Stereo, StereoInput};
use crate::tof::{Tof, TofOutputs};

/// Heights, and pitches in degrees.
const MOUNTS: [(f64, f64); 5] = [
    (0.3, 5.0),
    (0.3, 20.0),
    (0.55, 12.0),
    (0.8, 5.0),
    (0.8, 20.0),
];

/// What each mount sees while it rocks, having seen an empty floor. `PARALLAX_FLOOR_FRAMES` and
/// `PARALLAX_FLOOR_PRESET` make it a measurement.
fn frames(course: Course) -> Vec<FloorFrame> {
    let variable = |name, default: &str| std::env::var(name).unwrap_or(default.to_owned());
    let count: u64 = variable("PARALLAX_FLOOR_FRAMES", "3").parse().unwrap();
    let settings = resolve(&format!(
        "preset:={}",
        variable("PARALLAX_FLOOR_PRESET", "balanced")
    ));
    let rig = Rig::centred(Size::new(640, 400), 512.0, 0.12);
    let mut stereo = Stereo::new(&testing::device(), settings.unwrap()).unwrap();
    stereo.set_calibration(Some(&rig.into()));
    let (empty, course) = (Course::floor().built(), course.built());
    let (mut random, mut frames) = (fastrand::Rng::with_seed(1), Vec::new());
    for (height, pitch) in MOUNTS {
        let mut floor = Floor::default();
        floor.reference(
            &ideal(rig, &empty.depth(rig.left, pose(0.0, height, [0.0, pitch]))),
            &Default::default(),
        );
        floor.take();
        let mut see = |course: Built, number: u64| {
            let [roll, tilt] =
                [random.f64(), (number % 3) as f64 / 2.0].map(|share| 4.0 * share - 2.0);
            let aside = Isometry3::translation(0.0, 0.04 * (random.f64() - 0.5), 0.0);
            let [left, right] = course.pair(
                &rig,
                aside * pose(0.0, height, [roll, pitch + tilt]),
                random.u32(..).into(),
            );
            let stamp = 100_000_000 * number as i64;
            floor.request(
                &FloorSettings::default(),
                Situation {
                    stamp,
                    ..Situation::default()
                },
            );
            let input = StereoInput::new(&left, &right);
            stereo
                .process_for(input, Outputs::empty(), vec![&mut floor])
                .unwrap();
            floor.take().unwrap()
        };
        frames.extend((0..count).map(|number| see(course, number)));
    }
    frames
}

/// The share of `frames` that pass `test`.
fn share(what: &str, frames: &[FloorFrame], test: impl Fn(&FloorFrame) -> bool) -> f64 {
    let passed = frames.iter().filter(|frame| test(frame)).count();
    println!("{what}: {passed} of {} frames", frames.len());
    passed as f64 / frames.len() as f64
}

/// The least and the greatest of `values`.
fn span(what: &str, values: impl Iterator<Item = f32>) -> [f32; 2] {
    let (least, greatest) = values.fold((f32::INFINITY, 0.0), |(a, b), v| (v.min(a), v.max(b)));
    println!("{what}: {least:.3} to {greatest:.3} m");
    [least, greatest]
}

#[test]
fn obstacles_of_5_cm_are_found_out_to_3_m() {
    for (name, front, depth, half) in [
        ("kerb", 3.0, 9.0, 9.0),
        ("box", 3.0, 0.2, 0.15),
        ("box", 1.9, 0.2, 0.15),
    ] {
        let frames = frames(Course::floor().block([front, front + depth], half, [0.0, 0.05]));
        let is_found = |frame: &FloorFrame| (frame.nearest(2.0) - front as f32).abs() < 0.15;
        assert!(
            share(
                &format!("a {name} at {front} m is found"),
                &frames,
                is_found
            ) >= 0.95
        );
    }
}

#[test]
fn an_empty_floor_is_free_and_has_no_return() {
    let frames = frames(Course::floor());
    assert!(
        share(
            "an empty floor has no return",
            &frames,
            FloorFrame::is_empty
        ) > 0.99
    );
    assert!(
        share("it is free to 3.5 m", &frames, |frame| frame.free(15.0)[0]
            > 3.5)
            >= 0.95
    );
}

#[test]
fn a_ramp_of_10_percent_is_floor() {
    for foot in [1.0, 2.2] {
        let frames = frames(Course::ramp(foot, 0.1));
        assert_eq!(
            share(
                &format!("a ramp from {foot} m has no return"),
                &frames,
                FloorFrame::is_empty
            ),
            1.0
        );
        assert!(
            share("it is free to 2.6 m", &frames, |frame| frame.free(2.0)[0]
                > 2.6)
                >= 0.95
        );
    }
}

#[test]
fn free_space_ends_just_before_stairs() {
    for (edge, is_paved, least_share) in [(1.9, true, 0.95), (2.3, true, 0.95), (1.9, false, 0.9)] {
        let frames = frames(Course::stairs(edge, is_paved));
        let short = |reach: f32| edge as f32 - reach;
        let free = frames.iter().flat_map(|frame| frame.free(2.0));
        let what = format!("before stairs at {edge} m (paved: {is_paved}) it ends by");
        assert!(span(&what, free.map(short))[0] >= 0.0);
        let is_close = |frame: &FloorFrame| {
            short(frame.free(0.0)[0]) <= 0.15 && short(frame.nearest(0.0)).abs() <= 0.15
        };
        assert!(share("that and the edge are within 15 cm", &frames, is_close) >= least_share);
    }
}

#[test]
fn free_space_passes_nothing_blank_or_dark() {
    for (name, brightness, top) in [
        ("blank panel", 0.4, 1.0),
        ("black box", 0.0, 0.3),
        ("low white box", 0.9, 0.1),
    ] {
        let frames = frames(Course::floor().blank(brightness, [2.0, 2.3], 0.4, [0.0, top]));
        let free = frames.iter().flat_map(|frame| frame.free(9.0));
        assert!(span(&format!("free space before a {name} at 2 m"), free)[1] <= 2.0);
        assert!(
            share("the floor is free to 1.6 m", &frames, |frame| frame
                .free(9.0)[0]
                > 1.6)
                >= 0.95
        );
    }
}

#[test]
fn what_is_too_near_to_measure_is_an_obstacle() {
    for front in [0.2, 0.35] {
        let frames = frames(Course::floor().block([front, front + 0.2], 0.2, [0.0, 1.0]));
        let is_marked = |frame: &FloorFrame| {
            let is_close = |&[x, y, _]: &[f32; 3]| x < 0.5 && y.abs() < 0.1;
            frame.nearest(2.0) < 0.5 && frame.obstacles.iter().any(is_close)
        };
        assert_eq!(
            share(&format!("a box at {front} m is marked"), &frames, is_marked),
            1.0
        );
        assert!(frames.iter().all(|frame| frame.free(15.0)[1] <= MIN_RANGE));
    }
}

#[test]
fn time_of_flight_finds_the_yards_kerb_stairs_and_person_but_not_its_ramp() {
    let simulator = TofSimulator::new(Motion::Walk, 0);
    let mut tof = Tof::new(&testing::device(), Default::default()).unwrap();
    tof.set_sensor(simulator.sensor.clone());
    let mut floor = Floor::default();
    let [near, far] = [0.0, 4.0].map(|time| {
        tof.process_for(
            &simulator.packet(time),
            TofOutputs::empty(),
            vec![&mut floor],
        )
        .unwrap();
        floor.take().unwrap()
    });
    let has = |frame: &FloorFrame, [x, y]: [f32; 2]| {
        (frame.obstacles.iter()).any(|point| (point[0] - x).hypot(point[1] - y) < 0.1)
    };
    for frame in [&near, &far] {
        frame.assert_camera(0.8, 8.0);
        assert!(has(frame, [2.6, 1.3]) && has(frame, [2.3, -1.0]));
    }
    assert!(has(&near, [2.1, 0.2]));
    assert!(
        far.nearest(4.0).is_infinite() && far.free(4.0)[0] > 3.5,
        "{:?}",
        far.free(4.0)
    );
}
