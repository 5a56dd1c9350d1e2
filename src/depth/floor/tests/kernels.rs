use super::super::device::DeviceFloor;
use super::super::plan::{Basis, Plan};
use super::super::tracker::Tracker;
use super::*;
use crate::depth::deviation;
use crate::gpu::{Frame, Gpu, OnDevice, testing};
use crate::params::resolve;
use crate::scene::Course;

fn uploaded(gpu: &Gpu, view: &DepthView<OnHost>) -> DepthView<OnDevice> {
    let bytes = |image: &Image<u8>| gpu.buffer_from(image.pixels()).unwrap();
    DepthView {
        rays: (view.rays.as_ref()).map(|rays| gpu.buffer_from(rays.pixels()).unwrap()),
        nearest: view.nearest,
        deviation: view.deviation.as_ref().map(bytes),
        saturated: view.saturated.as_ref().map(bytes),
        ..DepthView::new(view.pinhole, gpu.buffer_from(view.depth.pixels()).unwrap())
    }
}

/// A noisy view of a ramp, a drop, a kerb and things that hang, with every kind of hole.
fn spoilt(
    size: Size,
    has_lens: bool,
    camera: Isometry3<f64>,
    random: &mut fastrand::Rng,
) -> DepthView<OnHost> {
    let course = Course::stairs(1.6, true)
        .block([1.0, 3.0], 0.25, [-1.0, 0.045])
        .block([0.9, 1.0], 0.1, [0.3, 0.35])
        .block([0.3, 0.32], 0.02, [0.0, 1.0])
        .block([2.8, 3.0], 0.5, [0.0, 2.0]);
    let rig = Rig::centred(size, 1.5 * size.width as f64, 0.3);
    let mut view = ideal(rig, &course.built().depth(rig.left, camera));
    let odd = [
        f32::NAN,
        f32::INFINITY,
        f32::NEG_INFINITY,
        0.0,
        -1.0,
        1e-30,
        900.0,
        0.7,
    ];
    for z in view.depth.pixels_mut() {
        *z = *odd
            .get(random.usize(..200))
            .unwrap_or(&(*z * (1.0 + 0.01 * (random.f32() - 0.5))));
    }
    if has_lens {
        let pinhole = crate::depth::InversePinhole::from(rig.left);
        let ray = |x, y| match x + y {
            ..3 => [f32::NAN; 2],
            _ => pinhole
                .ray(x as f32, y as f32)
                .map(|part| part * (1.0 + 0.1 * part * part)),
        };
        view.rays = Some(Image::from_fn(size, ray));
        view.saturated = Some(Image::from_fn(size, |x, _| u8::from(x % 23 == 0)));
        (view.deviation, view.stereo) = (None, None);
    }
    for (index, code) in view
        .deviation
        .iter_mut()
        .flat_map(Image::pixels_mut)
        .enumerate()
    {
        match random.u8(..60) {
            _ if !view.depth.pixels()[index].is_finite() => {
                *code = [0, deviation::UNUSABLE, deviation::NEVER_SEEN][index % 3]
            }
            rare @ ..3 => *code = [0, 40, deviation::LARGEST][usize::from(rare)],
            _ => (),
        }
    }
    view
}

#[test]
fn floor_equals_reference() {
    let (mut random, mut cases) = (fastrand::Rng::with_seed(3), Vec::new());
    for (size, has_lens, angles, settings) in [
        (Size::new(71, 67), false, [2.0, 17.0], ""),
        (
            Size::new(61, 53),
            true,
            [93.0, 20.0],
            "max_step:=0.01 max_slope:=0.7 robot_height:=0.2",
        ),
        (Size::new(9, 1), false, [0.0, -40.0], "floor_range:=50"),
    ] {
        let (camera, settings) = (pose(0.0, 0.5, angles), resolve(settings).unwrap());
        let (view, mut tracker) = (
            spoilt(size, has_lens, camera, &mut random),
            Tracker::default(),
        );
        tracker.remount(has_lens.then_some(Mount {
            pose: camera,
            is_on_floor: false,
        }));
        // The second frame follows the floor that the first has found.
        let frames = [(); 2].map(|()| {
            let gates = tracker.gates();
            let plan = Plan::new(&Basis::new(&view, gates.followed.up.into(), &settings));
            let survey = reference::survey(&view, &plan, gates);
            tracker.update(&survey.levels, 0.1, false);
            (plan, gates, survey)
        });
        let (survey, is_tiny) = (&frames[1].2, size.height == 1);
        assert_eq!(survey.levels[0].support == 0, is_tiny);
        let has = |test: fn(&layout::Walk) -> bool| is_tiny || survey.walks.iter().any(test);
        assert!(has(|walk| walk.drop > 0) && has(|walk| walk.marks[0] != constants::NO_MARK));
        cases.push((view, frames));
    }
    for (variant, device) in testing::variants() {
        let (gpu, mut floor) = (device.gpu().unwrap(), DeviceFloor::default());
        for (view, frames) in &cases {
            for (plan, gates, expected) in frames {
                let (view, mut survey) = (uploaded(gpu, view), None);
                let mut frame = Frame::new(gpu);
                floor
                    .launch(&mut frame, &view, (plan, *gates), &mut survey)
                    .unwrap();
                frame.finish().unwrap();
                let survey = survey.unwrap();
                assert_eq!(survey.levels, expected.levels, "{variant}");
                for (got, expected) in survey.walks.iter().zip(&expected.walks) {
                    assert_eq!(got, expected, "{variant}");
                }
            }
        }
    }
}

#[test]
fn any_depth_gives_ranges_within_their_limits() {
    let mut random = fastrand::Rng::with_seed(4);
    for round in 0..60 {
        let size = Size::new(random.usize(1..90), random.usize(1..90));
        let camera = pose(
            0.0,
            0.06 + 9.0 * random.f64().powi(3),
            [360.0 * random.f64(), 120.0 * random.f64() - 30.0],
        );
        let mut view = spoilt(size, round % 2 == 0, camera, &mut random);
        let scale = [1.0, 1.0, 0.01, 40.0][round % 4];
        view.depth = view.depth.map(|z| z * scale);
        let settings = [
            "",
            "max_step:=0.5 max_slope:=0.7 floor_range:=50",
            "max_step:=0.01 robot_height:=0.05",
        ];
        let (settings, mut floor) = (resolve(settings[round % 3]).unwrap(), Floor::default());
        for stamp in [i64::MIN, 0, i64::MAX] {
            let mount = random.bool().then_some(Mount {
                pose: camera,
                is_on_floor: true,
            });
            floor.request(
                &settings,
                Situation {
                    stamp,
                    mount,
                    odometry: Some(camera),
                },
            );
            floor.reference(&view, &Default::default());
            let frame = floor.take().unwrap();
            let limits = MIN_RANGE..frame.max_range;
            assert!(frame.free_space.iter().all(|range| limits.contains(range)));
            for (range, free) in frame.scan.iter().zip(&frame.free_space) {
                assert!(range.is_infinite() || limits.contains(range));
                assert!(*free <= range.max(MIN_RANGE));
            }
            assert!(frame.obstacles.as_flattened().iter().all(|v| v.is_finite()));
        }
    }
}
