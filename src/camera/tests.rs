use nalgebra::{Isometry3, Point2, Point3, Vector3};

use super::map::{FRACTION_BITS, Map};
use super::*;
use crate::image::Size;

const SIZE: Size = Size::new(640, 480);
const RIG: Rig = Rig {
    left: Pinhole {
        size: SIZE,
        fx: 500.0,
        fy: 400.0,
        cx: 320.0,
        cy: 240.0,
    },
    baseline: 0.1,
    disparity_offset: 0.0,
    vertical: false,
};

fn rig_after(change: impl FnOnce(&mut StereoCalibration)) -> Result<Rig, CalibrationError> {
    let mut pair = StereoCalibration::from(RIG);
    change(&mut pair);
    pair.rig(SIZE, None)
}

#[test]
fn each_fault_is_named_with_its_fix() {
    type Change = fn(&mut StereoCalibration);
    let cases: [(Change, &[&str]); 10] = [
        (
            |c| c.right.p[3] = 50.0,
            &["P[3] is 50", "swapped", "opposite sign", "0.1000"],
        ),
        (
            |c| (c.right.p[3], c.right.p[7]) = (0.0, 40.0),
            &["P[7] is 40", "swapped"],
        ),
        (
            |c| c.right.p[3] = 0.0,
            &["baseline is missing", "set `baseline`"],
        ),
        (
            |c| c.left = Calibration::default(),
            &["left camera", "uncalibrated"],
        ),
        (
            |c| c.right.p[2] = f64::NAN,
            &["right camera", "not a number"],
        ),
        (|c| c.left.p[5] = -400.0, &["focal length"]),
        (
            |c| c.right.p[6] = 243.0,
            &["not rectified as a pair", "cy is 240", "243"],
        ),
        (
            |c| c.right.p[7] = -20.0,
            &["not rectified as a pair", "P[7]"],
        ),
        (|c| c.left.binning = [2, 2], &["640x480", "320x240"]),
        (
            |c| {
                c.left.roi = Roi {
                    x: usize::MAX,
                    y: 0,
                    size: SIZE,
                }
            },
            &["ROI reaches outside"],
        ),
    ];
    for (change, parts) in cases {
        let message = rig_after(change).unwrap_err().to_string();
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn a_given_baseline_mends_a_missing_reversed_or_mistyped_one() {
    for entry in [0.0, 50.0, -50_000.0] {
        let mut pair = StereoCalibration::from(RIG);
        pair.right.p[3] = entry;
        assert_eq!(pair.rig(SIZE, Some(0.1)), Ok(RIG));
        assert!(pair.rig(SIZE, Some(-0.1)).is_err());
    }
    assert_eq!(RIG.check_baseline(), Ok(()));
    for entry in [-30_000.0, -3000.0, -0.06] {
        let slipped = rig_after(|c| c.right.p[3] = entry).unwrap();
        let message = slipped.check_baseline().unwrap_err().to_string();
        assert!(message.contains("`baseline` to 0.0600"), "{message}");
    }
}

#[test]
fn depth_is_true_for_verged_vertical_and_offset_rigs() {
    let point = nalgebra::Vector4::new(0.3, -0.2, 2.5, 1.0);
    type Change = fn(&mut StereoCalibration);
    let cases: [Change; 3] = [
        |c| c.right.p[2] = 340.0,
        |c| (c.right.p[3], c.right.p[7], c.right.p[6]) = (0.0, -40.0, 225.0),
        |c| (c.left.p[3], c.left.p[7]) = (30.0, 0.2),
    ];
    for change in cases {
        let mut pair = StereoCalibration::from(RIG);
        change(&mut pair);
        let rig = pair.rig(SIZE, None).unwrap();
        let [left, right] = [pair.left.p, pair.right.p].map(|p| {
            let pixel = nalgebra::Matrix3x4::from_row_slice(&p) * point;
            pixel[usize::from(rig.vertical)] / pixel.z
        });
        assert!((rig.depth(left - right) - 2.5).abs() < 1e-9, "{rig:?}");
        assert!((rig.downsampled(4).depth((left - right) / 4.0) - 2.5).abs() < 1e-9);
    }
}

fn camera(model: &str, d: &[f64]) -> Calibration {
    Calibration {
        distortion_model: model.to_owned(),
        d: d.to_vec(),
        ..RIG.left.into()
    }
}

#[test]
fn lenses_project_as_opencv_does() {
    // From cv2.projectPoints and cv2.fisheye.projectPoints.
    let d = [-0.28, 0.07, 0.002, -0.001, 0.01, 0.1, -0.03, 0.004];
    for (model, count, expected) in [
        ("plumb_bob", 5, [578.7472, 85.0329]),
        ("rational_polynomial", 8, [566.9677, 92.1007]),
        ("equidistant", 4, [550.6744, 101.5953]),
    ] {
        let lens = Lens::new(&camera(model, &d[..count]), SIZE).unwrap();
        let (pixel, modelled) = lens.project(Point3::new(0.6, -0.45, 1.0));
        assert!(
            modelled && (pixel - Point2::from(expected)).norm() < 1e-3,
            "{model}: {pixel}"
        );
    }
}

#[test]
fn a_pixel_leads_back_to_its_ray() {
    let d = [
        -0.28, 0.07, 0.002, -0.001, 0.01, 0.1, -0.03, 0.004, 0.01, 0.0, -0.02, 0.0, 0.05, -0.03,
    ];
    for (model, count, x) in [
        ("plumb_bob", 5, 0.7),
        ("rational_polynomial", 14, -0.6),
        ("Fisheye", 2, 3.0),
    ] {
        let (lens, point) = (
            Lens::new(&camera(model, &d[..count]), SIZE).unwrap(),
            Point3::new(x, -0.45, 1.0),
        );
        let ray = lens.unproject(lens.project(point).0).unwrap();
        assert!((ray / ray.z - point).norm() < 1e-4, "{model}: {ray}");
    }
    let turning = Lens::new(&camera("plumb_bob", &[-0.4]), SIZE).unwrap();
    assert_eq!(turning.unproject(Point2::new(0.0, 0.0)), None);
}

#[test]
fn a_polynomial_that_turns_back_shows_nothing_twice() {
    let lens = Lens::new(&camera("plumb_bob", &[-0.4]), SIZE).unwrap();
    assert!(lens.project(Point3::new(0.85, 0.0, 1.0)).1);
    // Taken at its word, the polynomial would put this ray near the image's centre.
    assert!(!lens.project(Point3::new(1.55, 0.0, 1.0)).1);
    assert!(!lens.project(Point3::new(0.0, 0.1, -1.0)).1);
}

#[test]
fn a_map_is_within_a_twentieth_of_a_pixel_of_its_lens() {
    let lens = Lens::new(&camera("plumb_bob", &[-0.3, 0.08, 0.002, -0.001]), SIZE).unwrap();
    let source = |pixel| lens.project(RIG.left.unproject(pixel, 1.0));
    let map = Map::new(SIZE, source);
    for (x, y) in (0..SIZE.area())
        .step_by(13)
        .map(|i| (i % SIZE.width, i / SIZE.width))
    {
        let got = map
            .position(x, y)
            .map(|at| f64::from(at) / f64::from(1 << FRACTION_BITS));
        let exact = source(Point2::new(x as f64, y as f64)).0;
        assert!((Point2::from(got) - exact).norm() < 0.05, "({x}, {y})");
    }
}

#[test]
fn rectifying_from_extrinsics_aligns_the_views_and_keeps_the_distance() {
    for offset in [
        Vector3::new(0.12, 0.01, -0.008),
        Vector3::new(-0.01, 0.2, 0.01),
    ] {
        let right_to_left = Isometry3::new(offset, Vector3::new(0.02, -0.05, 0.03));
        let raw = [
            camera("plumb_bob", &[-0.2, 0.05]),
            camera("equidistant", &[0.1]),
        ];
        let [left, right] = raw.clone();
        let pair = StereoCalibration::from_extrinsics(left, right, right_to_left).unwrap();
        let rig = pair.rig(SIZE, None).unwrap();
        assert_eq!(rig.vertical, offset.y > offset.x);

        // A rectified match must be the two raw cameras' sight of one and the same point.
        let (pixel, disparity) = (Point2::new(500.0, 90.0), 25.0);
        let mut partner = pixel;
        partner[usize::from(rig.vertical)] -= disparity;
        let rectified = rig.left.unproject(pixel, rig.depth(disparity));
        let in_left = nalgebra::Matrix3::from_row_slice(&pair.left.r).transpose() * rectified;
        let seen = |camera, point| Lens::new(camera, SIZE).unwrap().project(point).0;
        let by_pose = seen(&raw[1], right_to_left.inverse() * in_left);
        assert!((seen(&pair.right, rig.left.unproject(partner, 1.0)) - by_pose).norm() < 1e-6);

        for camera in [&pair.left, &pair.right] {
            let lens = Lens::new(camera, SIZE).unwrap();
            let map = Map::new(SIZE, |pixel| lens.project(rig.left.unproject(pixel, 1.0)));
            assert!(map.outside().is_none());
        }
    }
}

#[test]
fn no_calibration_however_wild_panics() {
    const WILD: [f64; 9] = [
        0.0,
        -1.0,
        1.0,
        1e-300,
        9e8,
        -9e8,
        1e300,
        f64::INFINITY,
        f64::NAN,
    ];
    let (size, mut random) = (Size::new(19, 9), fastrand::Rng::with_seed(1));
    let mut usable = 0;
    for _ in 0..2000 {
        let model = ["plumb_bob", "equidistant"][random.usize(..2)];
        let mut c = Calibration {
            size,
            ..camera(model, &[0.0; 8])
        };
        for _ in 0..2 {
            let entries = [&mut c.k[..], &mut c.d[..], &mut c.r[..], &mut c.p[..]];
            let matrix = entries.into_iter().nth(random.usize(..4)).unwrap();
            matrix[random.usize(..matrix.len())] = WILD[random.usize(..WILD.len())];
        }
        if let (Ok(lens), Ok(ideal)) = (Lens::new(&c, size), c.pinhole(size)) {
            let map = Map::new(size, |pixel| lens.project(ideal.unproject(pixel, 1.0)));
            assert!(map.position(18, 8).iter().all(|at| at.abs() <= 1 << 23));
            assert!(map.outside().is_none_or(|mask| mask.size() == size));
            usable += 1;
        }
    }
    assert!(usable > 200);
}
