use super::*;
use crate::camera::{Calibration, CalibrationError, Rig, Roi, Side, StereoCalibration};
use crate::gpu::{self, Buffer, Device, OnDevice, OnHost, Timings, testing};
use crate::image::{Encoding, Image, Layout, RawImage, Rgb, Size, rgb};

const EVERYTHING: Wanted = Wanted {
    color: true,
    rectified: [true; 2],
    rectified_color: true,
};

/// A preparer, and the device that carries out its plans.
pub(super) struct Bench {
    pub(super) preparer: Preparer,
    device: Device,
    on_device: DevicePair,
}

/// All that comes of a pair.
pub(super) struct Outcome {
    pub(super) prepared: Prepared<OnHost>,
    pub(super) health: CalibrationHealth,
    rectified: Rectified,
    rig: Option<Rig>,
    timings: Timings,
}

impl Bench {
    pub(super) fn run(
        &mut self,
        pair: [RawImage<'_>; 2],
        color: Option<RawImage<'_>>,
        wanted: Wanted,
        min_disparity: f64,
    ) -> Result<Outcome, PrepareError> {
        let plan = self.preparer.plan(
            Capture {
                color,
                ..pair.into()
            },
            wanted,
            min_disparity,
        )?;
        let (mut rectified, mut timings) = Default::default();
        let prepared;
        if let Some(gpu) = self.device.gpu() {
            let (mut greys, mut color): ([Option<Image<u8>>; 5], _) = Default::default();
            let mut frame = gpu::Frame::new(gpu);
            let on_device: Prepared<OnDevice> =
                self.on_device.prepare(&mut frame, &plan, &mut rectified)?;
            let ([left, right], [left_outside, right_outside]) =
                (on_device.pair, on_device.outside);
            let buffers: [Option<Buffer<u8>>; 5] = [
                Some(left),
                Some(right),
                Some(on_device.unfiltered.pixels),
                left_outside,
                right_outside,
            ];
            for (buffer, image) in buffers.iter().zip(&mut greys) {
                buffer.iter().zip([image]).for_each(|(buffer, image)| {
                    frame.download_image(buffer, plan.size, &Default::default(), image)
                });
            }
            if let Some(buffer) = &on_device.color {
                frame.download_image(buffer, plan.size, &Default::default(), &mut color);
            }
            timings = frame.finish()?;
            let [left, right, unfiltered, left_outside, right_outside] = greys;
            prepared = Prepared {
                pair: [left.unwrap(), right.unwrap()],
                unfiltered: Grey::of(&plan.sides[0], unfiltered.unwrap()),
                outside: [left_outside, right_outside],
                color,
            };
        } else {
            (prepared, rectified) = reference::prepare(&plan);
        }
        self.preparer.finish(&mut rectified);
        Ok(Outcome {
            prepared,
            health: plan.health,
            rectified,
            rig: plan.rig,
            timings,
        })
    }
}

/// Every image of a frame.
#[derive(PartialEq)]
struct Frame {
    grey: [Image<u8>; 2],
    unfiltered: Image<u8>,
    is_rescaled: bool,
    outside: [Option<Image<u8>>; 2],
    color: Image<Rgb>,
    rectified: [Image<u8>; 2],
    rectified_color: Image<Rgb>,
    rig: Option<Rig>,
}

fn prepare(bench: &mut Bench, left: RawImage<'_>, right: RawImage<'_>) -> Frame {
    let Outcome {
        prepared,
        rectified,
        rig,
        ..
    } = bench.run([left, right], None, EVERYTHING, 0.0).unwrap();
    Frame {
        grey: prepared.pair,
        unfiltered: prepared.unfiltered.pixels,
        is_rescaled: prepared.unfiltered.is_rescaled,
        outside: prepared.outside,
        color: prepared.color.unwrap().map(rgb),
        rectified: rectified.grey.map(Option::unwrap),
        rectified_color: rectified.color.unwrap(),
        rig,
    }
}

pub(super) fn bench(device: &Device, change: impl FnOnce(&mut PrepareSettings)) -> Bench {
    let (mut settings, mut preparer) = (PrepareSettings::default(), Preparer::default());
    change(&mut settings);
    preparer.configure(settings).unwrap();
    Bench {
        preparer,
        device: device.clone(),
        on_device: DevicePair::default(),
    }
}

fn noise(len: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// A pair with pincushion distortion, so that the rectified corners lie outside the raw images.
fn distorted_rig(size: Size) -> StereoCalibration {
    let mut pair = StereoCalibration::from(Rig::centred(size, size.width as f64, 0.1));
    pair.left.d = vec![0.4, -0.1, 0.01, -0.02, 0.0];
    pair.right.d = vec![0.6, 0.0, 0.0, 0.0];
    pair.right.distortion_model = "equidistant".to_owned();
    pair
}

#[test]
fn decoding_equals_reference() {
    for (variant, device) in testing::variants() {
        let [mut tested, mut exact] = [&device, &Device::reference()].map(|d| bench(d, |_| ()));
        for (seed, &encoding) in (0..).zip(Encoding::ALL) {
            let is_yuv = matches!(
                encoding.layout(),
                Layout::Yuv422 { .. } | Layout::SemiPlanar { .. }
            );
            let size = if is_yuv {
                Size::new(70, 4)
            } else {
                Size::new(69, 5)
            };
            let step = encoding.row_bytes(size.width) + 3;
            let bytes = noise(step * encoding.rows(size.height), seed);
            let [left, right] =
                [false, true].map(|big| RawImage::new(size, step, encoding, big, &bytes).unwrap());
            let same = prepare(&mut tested, left, right) == prepare(&mut exact, left, right);
            assert!(same, "{encoding}, {variant}");
        }
    }
}

#[test]
fn rectifying_and_downsampling_equals_reference() {
    for (variant, device) in testing::variants() {
        for size in [Size::new(43, 19), Size::new(16, 8), Size::new(3, 3)] {
            let bytes = noise(3 * size.area(), 1);
            let image = RawImage::new(size, 3 * size.width, Encoding::Bgr8, false, &bytes).unwrap();
            let [tested, exact] = [&device, &Device::reference()].map(|device| {
                let mut bench = bench(device, |s| (s.rectify, s.downsample) = (true, 3));
                bench.preparer.set_calibration(Some(&distorted_rig(size)));
                prepare(&mut bench, image, image)
            });
            assert!(tested == exact, "{size}, {variant}");
        }
    }
}

/// A camera's bytes for `scene`, written from the encoding's name and not from its `Layout`.
fn encode(scene: &Image<Rgb>, name: &str, bits: u32, big_endian: bool) -> Vec<u8> {
    let Size { width, height } = scene.size();
    let pixels = |step| {
        (0..height)
            .step_by(step)
            .flat_map(move |y| (0..width).step_by(step).map(move |x| (x, y)))
    };
    let channel = |at, letter: char| {
        let [r, g, b] = scene[at].map(f64::from);
        match letter {
            'r' => r,
            'g' => g,
            'b' => b,
            'a' => 255.0,
            'm' => 0.299 * r + 0.587 * g + 0.114 * b,
            'y' => 16.0 + 0.2568 * r + 0.5041 * g + 0.0979 * b,
            'u' => 128.0 - 0.1482 * r - 0.2910 * g + 0.4392 * b,
            _ => 128.0 + 0.4392 * r - 0.3678 * g - 0.0714 * b,
        }
    };
    let plane = |step, letters: &str| -> Vec<f64> {
        pixels(step)
            .flat_map(|at| letters.chars().map(move |letter| channel(at, letter)))
            .collect()
    };
    let letters: Vec<_> = name.trim_start_matches("bayer_").chars().collect();
    let samples = match name.trim_end_matches(['8', '1', '6']) {
        "mono" => plane(1, "m"),
        "nv12" => [plane(1, "y"), plane(2, "uv")].concat(),
        "nv2" => [plane(1, "y"), plane(2, "vu")].concat(),
        "nv24" => [plane(1, "y"), plane(1, "uv")].concat(),
        "uyvy" | "yuyv" => pixels(1)
            .flat_map(|(x, y)| [0, 1].map(|i| channel((x, y), letters[x % 2 * 2 + i])))
            .collect(),
        mosaic if mosaic.starts_with("bayer") => pixels(1)
            .map(|(x, y)| channel((x, y), letters[y % 2 * 2 + x % 2]))
            .collect(),
        interleaved => plane(1, interleaved),
    };
    let bytes = |sample: f64| {
        let value = (sample * f64::from((1 << bits) - 1) / 255.0).round() as u16;
        match (name.ends_with("16"), big_endian) {
            (false, _) => vec![sample.round() as u8],
            (true, false) => value.to_le_bytes().to_vec(),
            (true, true) => value.to_be_bytes().to_vec(),
        }
    };
    samples.into_iter().flat_map(bytes).collect()
}

#[test]
fn every_encoding_shows_the_scene_that_it_was_made_from() {
    let size = Size::new(64, 48);
    let scene = Image::from_fn(size, |x, y| [250 - x, 20 + x + y, 100 - y].map(|v| v as u8));
    for &encoding in Encoding::ALL {
        for (bits, big_endian) in [(16, false), (12, true), (10, false)] {
            let bytes = encode(&scene, encoding.name(), bits, big_endian);
            let step = encoding.row_bytes(size.width);
            let image = RawImage::new(size, step, encoding, big_endian, &bytes).unwrap();
            let got = to_rgb(image);
            let expected = match encoding.is_color() {
                true => scene.clone(),
                false => to_grey((&scene).into()).map(|grey| [grey; 3]),
            };
            let tolerance = match encoding.layout() {
                Layout::Interleaved { .. } => 0,
                Layout::Mono => 1,
                _ => 3,
            };
            let pairs = got
                .pixels()
                .as_flattened()
                .iter()
                .zip(expected.pixels().as_flattened());
            let worst = pairs.map(|(a, b)| a.abs_diff(*b)).max().unwrap();
            assert!(
                worst <= tolerance,
                "{encoding} in {bits} bits is off by {worst}"
            );
        }
    }
}

#[test]
fn the_bit_depth_ignores_hot_pixels_and_outlasts_a_dark_frame() {
    let size = Size::new(40, 30);
    let mut bench = bench(&Device::reference(), |_| ());
    let grey_of = |bench: &mut Bench, level: u16| {
        let mut samples = vec![level.to_le_bytes(); size.area()];
        samples[7] = [0xff; 2];
        let image =
            RawImage::new(size, 80, Encoding::Mono16, false, samples.as_flattened()).unwrap();
        let frame = prepare(bench, image, image);
        [frame.grey[0][(0, 0)], frame.grey[0][(7, 0)]]
    };
    assert_eq!(grey_of(&mut bench, 3200), [200, 255]);
    assert_eq!(grey_of(&mut bench, 160), [10, 255]);
    bench.preparer.reset();
    assert_eq!(grey_of(&mut bench, 160), [160, 255]);
    let settings = PrepareSettings {
        bit_depth: 10,
        ..PrepareSettings::default()
    };
    bench.preparer.configure(settings).unwrap();
    assert_eq!(grey_of(&mut bench, 160), [40, 255]);
}

/// The frame of two 16-bit images of 64x48.
fn narrowed(bench: &mut Bench, levels: [&dyn Fn(usize, usize) -> usize; 2]) -> Frame {
    let size = Size::new(64, 48);
    let images =
        levels.map(|level| Image::from_fn(size, |x, y| (level(x, y) as u16).to_le_bytes()));
    let [left, right] = images.each_ref().map(|image| {
        let bytes = image.pixels().as_flattened();
        RawImage::new(size, 128, Encoding::Mono16, false, bytes).unwrap()
    });
    prepare(bench, left, right)
}

#[test]
fn an_odd_frame_spoils_no_other_and_odd_rows_not_even_their_own() {
    let ten_bits = |x: usize, y: usize| 1 + (x * 37 + y * 101) % 1000;
    let mut bench = bench(&Device::reference(), |_| ());
    let clean = narrowed(&mut bench, [&ten_bits; 2]).grey;
    for garbage in [0xffff, 0xabcd, 3000] {
        let rows = |x, y| if y < 2 { garbage } else { ten_bits(x, y) };
        for _ in 0..4 {
            let [left, _] = narrowed(&mut bench, [&rows, &ten_bits]).grey;
            assert_eq!(left.pixels()[128..], clean[0].pixels()[128..]);
        }
        narrowed(&mut bench, [&|_, _| garbage, &ten_bits]);
        assert!(
            narrowed(&mut bench, [&ten_bits; 2]).grey == clean,
            "{garbage}"
        );
    }
}

#[test]
fn thermal_counts_keep_their_contrast_and_a_steady_scale() {
    let counts = |base: usize| move |x: usize, y: usize| base + (x * 37 + y * 101) % 500;
    let mut bench = bench(&Device::reference(), |_| ());
    // Each sensor has an offset of its own.
    let [left, right] = narrowed(&mut bench, [&counts(21750), &counts(29000)]).grey;
    let levels = std::collections::BTreeSet::from_iter(left.pixels());
    assert!(levels.len() > 180 && left == right, "{}", levels.len());
    assert!(!narrowed(&mut bench, [&counts(21770), &counts(29020)]).is_rescaled);
    let warm = narrowed(&mut bench, [&counts(22100), &counts(29350)]);
    assert!(warm.is_rescaled);
    assert!(warm.grey[0].pixels().iter().all(|&grey| grey < 255));
}

#[test]
fn a_point_lands_where_p_says_with_roi_binning_and_downsampling() {
    // K halves what P shows, about another centre; there is no distortion to hide a slip.
    let sensor = Size::new(400, 300);
    let mut pair = distorted_rig(sensor);
    for camera in [&mut pair.left, &mut pair.right] {
        *camera = Calibration {
            k: [200.0, 0.0, 180.0, 0.0, 200.0, 160.0, 0.0, 0.0, 1.0],
            distortion_model: "plumb_bob".to_owned(),
            d: Vec::new(),
            binning: [2, 2],
            roi: Roi {
                x: 40,
                y: 20,
                size: Size::new(320, 240),
            },
            ..camera.clone()
        };
    }
    // The ray (0.1, -0.05, 1) meets the sensor at (200, 150).
    let raw = Image::from_fn(Size::new(160, 120), |x, y| {
        if (x, y) == (80, 65) { 255 } else { 0 }
    });
    let mut bench = bench(&Device::reference(), |s| {
        (s.rectify, s.downsample) = (true, 2)
    });
    bench.preparer.set_calibration(Some(&pair));
    let frame = prepare(&mut bench, (&raw).into(), (&raw).into());
    let image = &frame.grey[0];
    let moment = |factor: fn(usize, usize) -> usize| {
        let terms = Image::from_fn(image.size(), |x, y| {
            factor(x, y) * usize::from(image[(x, y)])
        });
        terms.pixels().iter().sum::<usize>() as f64
    };
    let found = nalgebra::Point2::new(moment(|x, _| x), moment(|_, y| y)) / moment(|_, _| 1);
    let camera = frame.rig.unwrap().left;
    let expected = camera.project([0.1, -0.05, 1.0].into());
    assert!((found - expected).norm() < 0.02, "{found} for {expected}");
}

#[test]
fn pixels_outside_the_raw_image_are_marked_and_published_black() {
    let size = Size::new(80, 60);
    let white = Image::filled(size, 255_u8);
    let mut bench = bench(&Device::reference(), |s| s.rectify = true);
    bench.preparer.set_calibration(Some(&distorted_rig(size)));
    let frame = prepare(&mut bench, (&white).into(), (&white).into());
    for (outside, published) in frame.outside.iter().zip(&frame.rectified) {
        let outside = outside.as_ref().unwrap();
        assert_eq!(
            [outside[(0, 0)], outside[(79, 59)], outside[(40, 30)]],
            [BEYOND, BEYOND, 0]
        );
        assert!(*published == outside.map(|flag| 255 * u8::from(flag == 0)));
    }
}

#[test]
fn rectified_grey_takes_no_launch_and_no_frame_allocates() {
    let device = testing::device();
    let mut bench = bench(&device, |_| ());
    let grey = Image::filled(Size::new(33, 21), 9_u8);
    let image = RawImage::from(&grey);
    let plain = bench.run([image; 2], None, Wanted::default(), 0.0);
    assert_eq!(plain.unwrap().timings.stages, []);
    prepare(&mut bench, image, image);
    let allocations = device.gpu().unwrap().allocations();
    for wanted in [Wanted::default(), EVERYTHING, EVERYTHING] {
        bench.run([image; 2], None, wanted, 0.0).unwrap();
    }
    assert_eq!(device.gpu().unwrap().allocations(), allocations);
}

#[test]
fn a_separate_colour_image_colours_the_frame() {
    let size = Size::new(6, 4);
    let (grey, color) = (Image::filled(size, 9_u8), Image::filled(size, [1, 2, 3]));
    for device in [testing::device(), Device::reference()] {
        let mut bench = bench(&device, |s| s.downsample = 2);
        let outcome = bench.run([(&grey).into(); 2], Some((&color).into()), EVERYTHING, 0.0);
        assert_eq!(
            outcome.unwrap().prepared.color.unwrap().pixels(),
            [[3, 2, 1, 0]; 6]
        );
    }
}

#[test]
fn a_refused_frame_does_not_harm_the_next() {
    let [small, large] = [2, 12].map(|side| Image::filled(Size::new(side, side), 9_u8));
    let mut bench = bench(&Device::reference(), |s| {
        (s.rectify, s.downsample) = (true, 4)
    });
    let refusal = |bench: &mut Bench, left: &Image<u8>, right: &Image<u8>| {
        bench
            .run([left.into(), right.into()], None, EVERYTHING, 0.0)
            .err()
    };
    let p = &mut bench;
    assert!(matches!(
        refusal(p, &large, &small),
        Some(PrepareError::UnequalSizes { .. })
    ));
    assert!(matches!(
        refusal(p, &small, &small),
        Some(PrepareError::TooSmall { .. })
    ));
    assert!(matches!(
        refusal(p, &large, &large),
        Some(PrepareError::NoCalibration)
    ));
    let mut pair = distorted_rig(large.size());
    pair.left.distortion_model = "double_sphere".to_owned();
    p.preparer.set_calibration(Some(&pair));
    assert!(matches!(
        refusal(p, &large, &large),
        Some(PrepareError::Calibration(CalibrationError::Camera {
            side: Side::Left,
            ..
        }))
    ));
    p.preparer
        .set_calibration(Some(&distorted_rig(large.size())));
    assert!(refusal(p, &large, &large).is_none());
}

#[test]
fn a_prefilter_reaches_the_matched_pair_alone() {
    let ramp = Image::from_fn(Size::new(40, 6), |x, _| 200 - 2 * x as u8);
    for device in [testing::device(), Device::reference()] {
        let mut bench = bench(&device, |s| {
            (s.downsample, s.prefilter) = (2, Prefilter::Convolve);
            s.prefilter_shape.kernel = crate::convolution::NamedKernel::Sobel;
        });
        let frame = prepare(&mut bench, (&ramp).into(), (&ramp).into());
        assert_eq!(frame.grey.map(|image| image[(9, 1)]), [128 - 32; 2]);
        assert_eq!(frame.rectified[0], frame.unfiltered);
        assert_eq!(frame.unfiltered[(0, 0)], 199);
    }
}
