//! Known geometry in, the same geometry out.

use super::faults::Misses;
use super::pairs::*;
use super::reference::rig;
use crate::camera::{Rig, StereoCalibration};
use crate::cloud::CloudSettings;
use crate::depth::{DepthConsumer, DepthView, Projections};
use crate::gpu::{DeviceError, Footprint, Frame, OnDevice, OnHost, Profile, Result, testing};
use crate::image::{Image, Size};
use crate::params::{Table, Value};
use crate::stereo::plan::Shape;
use crate::stereo::{Outputs, PixelStatus, StereoError, StereoFrame, StereoInput, StereoSettings};

fn wall(x: f32, y: f32) -> Option<f32> {
    Some(120.0 + 20.0 * texture(7, 2.0, x, y))
}

/// A box at disparity 30 from column `left`, before a wall at 10.
fn boxed(left: f32, noise: f32, seed: u64) -> Pair {
    let lid = |x: f32, y: f32| {
        ((left..left + 100.0).contains(&x) && (60.0..180.0).contains(&y))
            .then(|| 70.0 + 15.0 * texture(8, 2.0, x - left, y))
    };
    Pair::render(SMALL, &[layer(30.0, &lid), layer(10.0, &wall)], noise, seed)
}

fn calibrated(pair: &Pair, rig: Rig, parameters: &str) -> StereoFrame {
    let mut stereo = pipeline(&shared_device(), parameters);
    stereo.set_calibration(Some(&rig.into()));
    stereo.process(pair.input(), Outputs::all()).unwrap()
}

fn rms(errors: impl Iterator<Item = f32>) -> f64 {
    let squares: Vec<_> = errors
        .filter(|error| error.is_finite())
        .map(|error| f64::from(error).powi(2))
        .collect();
    (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
}

#[test]
fn slanted_planes_have_no_staircase() {
    let mut misses = Misses::default();
    for plane in [
        [12.0, 0.01, 0.0],
        [10.0, 0.0, 0.02],
        [8.0, 0.0, 0.2],
        [6.0, 0.1, 0.03],
        [45.0, -0.08, 0.0],
    ] {
        let pair = Pair::render(
            SMALL,
            &[Layer {
                plane,
                paint: &wall,
            }],
            2.0,
            1,
        );
        for method in ["preset=balanced", "preset=fast", "preset=accurate"] {
            let frame = pair.matched(method);
            let pixels = pair
                .against_truth(&frame)
                .into_iter()
                .zip(frame.status.unwrap().into_pixels());
            let errors: Vec<_> = pixels
                .filter(|(_, status)| *status == PixelStatus::Measured as u8)
                .map(|((d, truth), _)| d - truth)
                .collect();
            assert!(errors.len() > SMALL.area() * 3 / 4);
            misses.expect(
                format!("{method}, {plane:?}, RMS px"),
                rms(errors.into_iter()),
                ..=0.1,
            );
        }
    }
    misses.assert_none();
}

#[test]
fn a_pole_four_pixels_wide_is_measured_and_shows_in_the_sparse_cloud() {
    let columns = [90, 171, 262, 353];
    let mut misses = Misses::default();
    // For each preset, the percentage of the worst pole's rows, and the sparse points on all four.
    for (contrast, least) in [
        (
            [10.0, 10.0],
            [(100.0, 420.0), (100.0, 420.0), (99.0, 420.0)],
        ),
        ([0.0, 6.0], [(100.0, 420.0), (100.0, 420.0), (92.0, 420.0)]),
        ([4.0, 4.0], [(100.0, 420.0), (100.0, 420.0), (100.0, 420.0)]),
        ([20.0, 20.0], [(99.0, 418.0), (96.0, 406.0), (95.0, 420.0)]),
    ] {
        let pair = poles(&columns.map(|x| x as f32), contrast, 1);
        let methods = ["preset=balanced", "preset=accurate", "preset=fast"];
        for (method, (rows, points)) in methods.into_iter().zip(least) {
            let frame = calibrated(&pair, rig(SMALL), method);
            let (disparity, status) = (frame.disparity.unwrap(), frame.status.unwrap());
            let found = |x: usize, y| {
                (x..x + 4).any(|x| status[(x, y)] == 0 && (disparity[(x, y)] - 15.0).abs() <= 1.0)
            };
            let worst = columns
                .map(|x| percent(0..SMALL.height, |y| found(x, y)))
                .into_iter()
                .fold(100.0, f64::min);
            misses.expect(
                format!("{method}, contrast {contrast:?}, % of rows"),
                worst,
                rows..,
            );
            let on_pole = frame
                .sparse_cloud
                .unwrap()
                .points()
                .filter(|([.., z], _)| (z - 20.0 / 15.0).abs() < 0.1)
                .count();
            misses.expect(
                format!("{method}, contrast {contrast:?}, sparse points"),
                on_pole as f64,
                points..,
            );
        }
    }
    misses.assert_none();
}

#[test]
fn each_pixel_says_what_it_is() {
    let frame = boxed(200.0, 1.0, 0).matched("min_confidence=0");
    let (status, disparity) = (frame.status.unwrap(), frame.disparity.unwrap());
    let share = |columns: std::ops::Range<usize>, code: u8| {
        percent(columns.flat_map(|x| (70..170).map(move |y| (x, y))), |at| {
            status[at] == code
        })
    };
    assert!(share(210..290, PixelStatus::Measured as u8) > 99.0);
    assert!(share(183..197, PixelStatus::FILLED | PixelStatus::Occluded as u8) > 80.0);
    assert!(share(0..8, PixelStatus::FILLED | PixelStatus::OutsideView as u8) > 90.0);
    assert!(
        percent(70..170, |y| (disparity[(188, y)] - 10.0).abs() < 1.0) > 95.0,
        "an occlusion takes the background"
    );
    assert_eq!(frame.counts.unwrap().density(), 1.0);
}

#[test]
fn the_fill_methods_differ_as_named() {
    let pair = boxed(200.0, 1.0, 0);
    let near_the_box = |parameters: &str| {
        let disparity = pair
            .matched(&format!("min_confidence=0 median_passes=0 {parameters}"))
            .disparity
            .unwrap();
        move |x: usize, test: fn(f32) -> bool| percent(80..160, |y| test(disparity[(x, y)]))
    };
    assert!(near_the_box("fill=nearest")(195, |d| d > 25.0) > 80.0);
    assert!(near_the_box("fill=nearest fill_radius=2")(190, f32::is_nan) > 80.0);
    assert!(near_the_box("fill=none")(194, f32::is_nan) > 80.0);
}

#[test]
fn gates_apply_alike_to_disparity_depth_and_cloud() {
    // The box is at 0.67 m, and the wall at 2 m.
    let (pair, (on_box, on_wall)) = (boxed(200.0, 1.0, 0), ((250, 120), (100, 120)));
    for (gate, dropped, kept, status, depth) in [
        (
            "min_depth=1",
            on_box,
            on_wall,
            PixelStatus::TooNear,
            f32::NEG_INFINITY,
        ),
        (
            "max_depth=1",
            on_wall,
            on_box,
            PixelStatus::TooFar,
            f32::INFINITY,
        ),
        (
            "max_depth_error=0.012",
            on_wall,
            on_box,
            PixelStatus::LowConfidence,
            f32::NAN,
        ),
    ] {
        let frame = calibrated(&pair, rig(SMALL), &format!("{gate} cloud_filled=true"));
        let (disparity, depths) = (frame.disparity.unwrap(), frame.depth.unwrap());
        assert_eq!(frame.status.unwrap()[dropped], status as u8);
        assert_eq!(depths[dropped].to_bits(), depth.to_bits());
        assert!(
            (depths[kept] - 20.0 / pair.truth[kept]).abs() < 0.03,
            "{gate}"
        );
        let outputs = disparity
            .pixels()
            .iter()
            .zip(depths.pixels())
            .zip(frame.depth_mm.unwrap().into_pixels());
        for (((disparity, depth), millimetres), ([.., z], _)) in
            outputs.zip(frame.cloud.unwrap().points())
        {
            assert_eq!(
                [depth.is_finite(), millimetres > 0, z.is_finite()],
                [disparity.is_finite(); 3]
            );
        }
    }
}

#[test]
fn verged_and_vertical_rigs_and_downsampling_give_the_true_depth() {
    let level = Pair::render(SMALL, &[layer(-6.5, &wall)], 1.0, 0);
    let upright = |image: &Image<u8>| {
        Image::from_fn(Size::new(SMALL.height, SMALL.width), |x, y| image[(y, x)])
    };
    let vertical = Pair {
        left: upright(&level.left),
        right: upright(&level.right),
        ..level.clone()
    };
    for (pair, vertical) in [(level, false), (vertical, true)] {
        let size = pair.left.size();
        let rig = Rig {
            disparity_offset: -26.5,
            vertical,
            ..rig(size)
        };
        for (factor, algorithm) in [(1, 1), (2, 1), (1, 0), (2, 0)] {
            let frame = calibrated(
                &pair,
                rig,
                &format!(
                    "min_disparity=-30 disparity_range={} downsample={factor} stereo_algorithm={algorithm}",
                    64 * factor
                ),
            );
            assert_eq!(
                (frame.size, frame.searched.clone()),
                (
                    size.downsampled(factor),
                    -30 / factor as i32..=63 - 30 / factor as i32
                )
            );
            assert!(
                percent(frame.depth.unwrap().into_pixels(), |depth| (depth - 1.0)
                    .abs()
                    < 0.03)
                    > 90.0
            );
        }
    }
}

#[test]
fn the_temporal_filter_steadies_a_still_scene_and_leaves_no_trail() {
    let run = |parameters| {
        let mut stereo = pipeline(&shared_device(), parameters);
        let mut next = |left, seed| {
            stereo
                .process(boxed(left, 5.0, seed).input(), Outputs::DISPARITY)
                .unwrap()
                .disparity
                .unwrap()
        };
        let still: Vec<_> = (0..7).map(|seed| next(200.0, seed)).collect();
        let flicker = rms(still[5]
            .pixels()
            .iter()
            .zip(still[6].pixels())
            .map(|(a, b)| a - b)
            .filter(|step| step.abs() < 1.0));
        (flicker, next(260.0, 7))
    };
    let ((plain_flicker, plain), (flicker, filtered)) = (run(""), run("temporal_filter=true"));
    assert!(
        flicker < 0.6 * plain_flicker,
        "{flicker} against {plain_flicker}"
    );
    for (filtered, plain) in filtered.pixels().iter().zip(plain.pixels()) {
        assert!((filtered - plain).abs() <= 0.5 || filtered.is_nan() && plain.is_nan());
    }
}

#[test]
fn a_mask_hides_its_pixels_and_must_fit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("body.png");
    let mask = Image::from_fn(SMALL, |x, y| u8::from(x < 150 || y < 200));
    std::fs::write(&path, crate::files::png(&mask).unwrap()).unwrap();
    let parameters = format!("min_confidence=0 mask_file={}", path.display());
    let frame = boxed(200.0, 1.0, 0).matched(&parameters);
    assert_eq!(
        frame.disparity.unwrap().map(|d| u8::from(d.is_finite())),
        mask
    );
    assert_eq!(frame.counts.unwrap().count(PixelStatus::Masked), 250 * 40);

    let other = cluttered(Size::new(64, 48), 5.0, 0);
    let refusal =
        pipeline(&shared_device(), &parameters).process(other.input(), Outputs::DISPARITY);
    assert!(matches!(refusal, Err(StereoError::MaskSize { .. })));
}

#[test]
fn the_range_has_a_limit_that_downsampling_lifts() {
    let resolve = |factor| {
        StereoSettings::resolve(
            &[("disparity_range", 528), ("downsample", factor)]
                .map(|(name, value)| (name.to_owned(), Value::Integer(value)))
                .into(),
        )
    };
    assert!(
        resolve(1)
            .unwrap_err()
            .to_string()
            .contains("the limit is 512")
    );
    assert_eq!(resolve(2).unwrap().matched_range(640, None), (0, 272));
}

/// Ends a frame after all the matcher's stages have been queued.
struct Refuser;

impl DepthConsumer for Refuser {
    fn footprint(&self, _: Size, _: &CloudSettings) -> Footprint {
        Footprint::default()
    }

    fn launch(&mut self, _: &mut Frame, _: &DepthView<OnDevice>, _: &CloudSettings) -> Result<()> {
        DeviceError::unless_within("this test", 1, 0)
    }

    fn reference(&mut self, _: &DepthView<OnHost>, _: &CloudSettings) {}
}

#[test]
fn an_abandoned_frame_leaves_nothing_to_the_next() {
    let [lost, next] = [9.3, 9.0].map(|disparity| cluttered(SMALL, disparity, 0));
    let mut stereo = pipeline(&testing::device(), "temporal_filter=true");
    stereo.set_calibration(Some(&rig(SMALL).into()));
    let clean = stereo.process(next.input(), Outputs::all()).unwrap();
    for wanted in [Outputs::DISPARITY, Outputs::DEPTH_MM] {
        assert!(
            stereo
                .process_for(lost.input(), Outputs::all(), vec![&mut Refuser])
                .is_err()
        );
        let frame = stereo.process(next.input(), wanted).unwrap();
        assert!(frame.cloud.is_none() && frame.depth.is_none() && frame.left_rect.is_none());
        let expected = clean
            .depth_mm
            .as_ref()
            .filter(|_| wanted == Outputs::DEPTH_MM);
        assert_eq!(frame.depth_mm.as_ref(), expected);
    }
}

#[test]
fn frames_and_thresholds_allocate_nothing_and_unwanted_outputs_cost_nothing() {
    let (device, pair) = (testing::device(), boxed(200.0, 1.0, 0));
    let mut stereo = pipeline(&device, "");
    stereo.set_calibration(Some(&rig(SMALL).into()));
    let lean = stereo.process(pair.input(), Outputs::DISPARITY).unwrap();
    let (allocations, memory) = (device.gpu().unwrap().allocations(), device.memory_in_use());
    stereo
        .configure(settings(
            "min_confidence=0.2 sgm_p1=9 fill=nearest max_depth=3",
        ))
        .unwrap();
    stereo.process(pair.input(), Outputs::DISPARITY).unwrap();
    assert_eq!(device.gpu().unwrap().allocations(), allocations);

    assert!(lean.depth.is_none() && lean.cloud.is_none() && lean.confidence.is_none());
    let full = stereo.process(pair.input(), Outputs::all()).unwrap();
    assert!(
        full.timings.stages.len() > lean.timings.stages.len() && device.memory_in_use() > memory
    );
    assert_eq!(
        stereo
            .process(pair.input(), Outputs::empty())
            .unwrap()
            .timings
            .stages,
        []
    );
}

#[test]
fn full_hd_at_range_256_fits_buffers_of_128_mb() {
    let pair = Pair::render(
        Size::new(1920, 1080),
        &[Layer {
            plane: [30.0, 0.0, 0.2],
            paint: &|x, y| {
                Some(
                    30.0 + (x as u32)
                        .wrapping_mul(2_654_435_761 + y as u32 * 40_503)
                        .wrapping_pow(3) as f32
                        / 2.2e7,
                )
            },
        }],
        1.0,
        0,
    );
    let [capped, free] = [128, 0].map(|cap| {
        let device = testing::device_with(|settings| {
            (settings.max_allocation_mb, settings.device_profile) = (cap, Profile::Auto)
        });
        pipeline(&device, "disparity_range=256")
            .process(pair.input(), Outputs::all())
            .unwrap()
    });
    assert!(
        percent(pair.against_truth(&capped), |(d, truth)| (d - truth).abs()
            < 1.0)
            > 85.0
    );
    assert_eq!(
        capped.disparity.unwrap().map(f32::to_bits),
        free.disparity.unwrap().map(f32::to_bits)
    );
}

#[test]
fn the_memory_that_is_admitted_is_what_a_frame_takes() {
    let size = Size::new(640, 480);
    let image = Image::filled(size, [9_u8; 3]);
    // Room for resampling both sides is always admitted, since `auto_align` may come to need it.
    let mut calibration = StereoCalibration::from(Rig::centred(size, 400.0, 0.1));
    for camera in [&mut calibration.left, &mut calibration.right] {
        (camera.distortion_model, camera.d) = ("plumb_bob".to_owned(), vec![0.2, 0.0, 0.0, 0.0]);
    }
    for profile in [Profile::Cpu, Profile::Integrated] {
        for parameters in ["", "preset=fast", "preset=accurate", "stereo_algorithm=0"] {
            for wanted in [Outputs::DISPARITY, Outputs::all()] {
                let device = testing::device_with(|settings| settings.device_profile = profile);
                let mut stereo = pipeline(&device, &format!("{parameters} rectify=true"));
                stereo.set_calibration(Some(&calibration));
                let (gpu, input) = (device.gpu().unwrap(), StereoInput::new(&image, &image));
                let mut projections = Projections::default();
                let consumers = projections.consumers([wanted.is_all(); 3]);
                let shape = Shape::new(stereo.settings(), size, None);
                let admitted = stereo
                    .footprint(gpu, &shape, input.left, wanted, &consumers)
                    .total(gpu);
                stereo.process(input, wanted).unwrap();
                let share = admitted as f64 / device.memory_in_use() as f64;
                assert!(
                    (0.98..1.05).contains(&share),
                    "{profile} {parameters} {wanted:?}: {share}"
                );
            }
        }
    }
}
