use nalgebra::{Isometry3, Point2, Vector3};

use super::*;
use crate::camera::{Calibration, ColorCamera, Lens, Pinhole, Rig};
use crate::depth::DepthView;
use crate::gpu::{Device, Frame, Location, testing};
use crate::image::{Bgr0, Image, Rgb, Size};
use crate::prepare::ToneMapper;
use crate::scene::Scene;
use crate::stereo::{Outputs, Stereo, StereoInput};

const OWN: Bgr0 = [1, 2, 3, 0];

fn view_of<L: Location>(
    camera: Pinhole,
    depth: L::Pixels<f32>,
    color: L::Pixels<Bgr0>,
) -> DepthView<L> {
    DepthView {
        color: Some(color),
        ..DepthView::new(camera, depth)
    }
}

fn pinhole(width: usize, height: usize, focal: f64) -> Pinhole {
    Rig::centred(Size::new(width, height), focal, 0.1).left
}

/// `pose` is the colour camera's in the depth's frame.
fn target(calibration: Calibration, pose: Isometry3<f64>) -> Target {
    Target::new(ColorCamera {
        calibration,
        from_depth: pose.inverse(),
    })
    .unwrap()
}

/// The aligned depth, and the depth image's colours.
fn run(
    device: &Device,
    (depth, camera): (&Image<f32>, Pinhole),
    target: &Target,
    image: &Image<Rgb>,
) -> (Image<u16>, Image<Bgr0>) {
    let work = Registration::new(
        target,
        Some((image.into(), &mut ToneMapper::default())),
        true,
    )
    .unwrap();
    let (size, own) = (camera.size, Image::filled(camera.size, OWN));
    let Some(gpu) = device.gpu() else {
        let mut view = view_of(camera, depth.clone(), own);
        return (register(&work, &mut view).unwrap(), view.color.unwrap());
    };
    let depth = gpu.buffer_from(depth.pixels()).unwrap();
    let mut view = view_of(camera, depth, gpu.buffer_from(own.pixels()).unwrap());
    let (mut stage, mut aligned, mut colors) = (DeviceRegistration::default(), None, None);
    let mut frame = Frame::new(gpu);
    stage
        .launch(&mut frame, &work, &mut view, &mut aligned)
        .unwrap();
    frame.download_image(&view.color.unwrap(), size, &Default::default(), &mut colors);
    frame.finish().unwrap();
    (aligned.unwrap(), colors.unwrap())
}

fn pixels(size: Size) -> impl Iterator<Item = (usize, usize)> {
    (0..size.area()).map(move |index| (index % size.width, index / size.width))
}

#[test]
fn registration_equals_reference() {
    let (camera, mut random) = (pinhole(37, 23, 30.0), fastrand::Rng::with_seed(1));
    let odd = [
        f32::NAN,
        f32::INFINITY,
        -f32::INFINITY,
        0.0,
        1e-3,
        70.0,
        3e38,
    ];
    let depth = Image::from_fn(camera.size, |x, y| match random.usize(..40) {
        index if index < odd.len() => odd[index],
        _ => 0.6 + (x / 9 % 2) as f32 + 0.01 * y as f32 + 0.05 * random.f32(),
    });
    for (name, device) in testing::variants() {
        for (width, height, k1, roll) in [
            (67, 41, 0.0, 0.02),
            (21, 30, -0.08, 1.6),
            (50, 31, 0.2, 3.0),
        ] {
            let mut color = Calibration::from(pinhole(width, height, 0.9 * width as f64));
            color.d[0] = k1;
            let image = Image::from_fn(color.size, |_, _| [0; 3].map(|_| random.u8(..)));
            let target = target(
                color,
                Isometry3::new([0.07, -0.02, 0.03].into(), [0.05, -0.1, roll].into()),
            );
            let [got, expected] = [&device, &Device::reference()]
                .map(|on| run(on, (&depth, camera), &target, &image));
            assert!(got == expected, "{name}, {width}x{height}");
            assert!(got.0.pixels().iter().filter(|&&z| z > 0).count() > width * height / 3);
        }
    }
}

#[test]
fn a_slanted_wall_has_its_depth_and_no_pinholes_through_any_lens() {
    let (camera, normal) = (pinhole(160, 120, 80.0), Vector3::new(0.3, -0.2, 1.0));
    let plane = |x, y| {
        (1.0 / normal.dot(
            &camera
                .unproject(Point2::new(x as f64, y as f64), 1.0)
                .coords,
        )) as f32
    };
    let depth = Image::from_fn(camera.size, plane);
    for (width, model, k1, roll) in [
        (480, "plumb_bob", 0.0, 0.05),
        (300, "plumb_bob", -0.2, 0.8),
        (100, "fisheye", 0.02, 3.1),
    ] {
        let mut color = Calibration::from(pinhole(width, width * 3 / 4, 1.5 * width as f64));
        (color.distortion_model, color.d[0]) = (model.to_owned(), k1);
        let pose = Isometry3::new([0.1, 0.02, -0.03].into(), [0.02, -0.08, roll].into());
        let (lens, image) = (
            Lens::new(&color, color.size).unwrap(),
            Image::filled(color.size, [9; 3]),
        );
        let (aligned, _) = run(
            &testing::device(),
            (&depth, camera),
            &target(color, pose),
            &image,
        );
        for (x, y) in pixels(aligned.size()) {
            let ray = lens
                .unproject(Point2::new(x as f64, y as f64))
                .unwrap()
                .coords;
            let z =
                ray.z * (1.0 - normal.dot(&pose.translation.vector)) / normal.dot(&(pose * ray));
            let got = f64::from(aligned[(x, y)]) / 1000.0;
            assert!(
                (got / z - 1.0).abs() < 0.01,
                "{model} at {width}, ({x}, {y}): {got} for {z}"
            );
        }
    }
}

#[test]
fn what_a_near_thing_hides_has_neither_its_colour_nor_a_place_in_the_aligned_depth() {
    let camera = pinhole(200, 20, 100.0);
    let depth = Image::from_fn(
        camera.size,
        |x, _| if (100..140).contains(&x) { 0.5 } else { 2.0 },
    );
    let image = Image::from_fn(camera.size, |x, _| [x as u8, 0, 0]);
    let target = target(camera.into(), Isometry3::translation(0.1, 0.0, 0.0));
    let (aligned, colors) = run(&testing::device(), (&depth, camera), &target, &image);
    // The box moves 20 px and the wall 5.
    let expected = |x| match x {
        80..120 => 500,
        120..135 | 195.. => 0,
        _ => 2000,
    };
    assert_eq!(aligned.row(9), Vec::from_iter((0..200).map(expected)));
    let expected = |x: u8| match x {
        ..5 | 85..100 => OWN,
        100..140 => [0, 0, x - 20, 0],
        _ => [0, 0, x - 5, 0],
    };
    assert_eq!(colors.row(9), Vec::from_iter((0..200).map(expected)));
}

/// Of the pixels within 6 px of a step in `truth` that have a depth, the percentage whose depth is
/// that of no pixel within 2 px.
fn misplaced(aligned: &Image<u16>, truth: &Image<f32>) -> f64 {
    let around = |pixel, reach: isize| {
        let offsets = (-reach..=reach).flat_map(move |j| (-reach..=reach).map(move |i| (i, j)));
        offsets.map(move |offset| truth.clamped(pixel, offset))
    };
    let near_a_step = |&pixel: &_| {
        aligned[pixel] > 0 && around(pixel, 6).any(|z| (z / truth[pixel] - 1.0).abs() > 0.3)
    };
    let edge = Vec::from_iter(pixels(truth.size()).filter(near_a_step));
    let is_misplaced = |&&pixel: &&_| {
        around(pixel, 2).all(|z| (f32::from(aligned[pixel]) / 1000.0 / z - 1.0).abs() > 0.1)
    };
    assert!(edge.len() > 5000);
    100.0 * edge.iter().filter(is_misplaced).count() as f64 / edge.len() as f64
}

#[test]
fn the_rooms_edges_lie_within_two_pixels_of_the_colour_cameras() {
    let (scene, color) = (Scene::new(Size::new(640, 480)), pinhole(800, 450, 700.0));
    let pose = Isometry3::new([0.05, -0.02, 0.005].into(), [0.01, -0.02, 0.015].into());
    let ((image, truth), target) = (scene.seen_by(color, pose, 1.0), target(color.into(), pose));
    let (of_truth, _) = run(
        &testing::device(),
        (&scene.truth(1.0).depth, scene.rig().left),
        &target,
        &image,
    );

    let ([left, right], mut stereo) = (
        scene.pair(1.0),
        Stereo::new(&testing::device(), Default::default()).unwrap(),
    );
    stereo.set_calibration(Some(&scene.calibration()));
    let input = StereoInput {
        third: Some((&target, None)),
        ..StereoInput::new(&left, &right)
    };
    let matched = stereo
        .process(input, Outputs::ALIGNED_DEPTH)
        .unwrap()
        .aligned_depth
        .unwrap();
    let shares = [of_truth, matched].map(|aligned| misplaced(&aligned, &truth));
    println!("misplaced: {shares:?}");
    assert!(shares[0] < 0.3 && shares[1] < 3.0, "{shares:?}");
}
