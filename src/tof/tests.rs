use std::io::Read;
use std::path::Path;

use super::sample::{SMALL, ir_parameters, small_sensor};
use super::*;
use crate::gpu::{Device, testing};
use crate::image::Image;
use crate::scene::{Motion, Scene, TofSimulator};
use crate::{files, test_data};

fn settings(change: impl FnOnce(&mut TofSettings)) -> TofSettings {
    let mut settings = TofSettings::default();
    change(&mut settings);
    settings
}

fn decoder(device: &Device, settings: TofSettings, sensor: &Sensor) -> Tof {
    let mut tof = Tof::new(device, settings).unwrap();
    tof.set_sensor(sensor.clone());
    tof
}

fn assert_close<T: Copy + Into<f64>>(images: [&Option<Image<T>>; 2], tolerance: f64, case: &str) {
    let [first, second] = images.map(|image| image.as_ref().unwrap().map(T::into).into_pixels());
    for (index, (a, b)) in first.into_iter().zip(second).enumerate() {
        let same = a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= tolerance;
        assert!(same, "{case}, pixel {index}: {a} and {b}");
    }
}

#[test]
fn decoding_equals_reference() {
    let (sensor, packet) = small_sensor();
    let cases = [
        settings(|s| s.max_depth = 7.5),
        settings(|s| (s.bilateral, s.min_confidence) = (false, 0.3)),
        settings(|s| (s.exact_reference, s.hypotheses, s.max_depth) = (true, 3, 4.5)),
    ];
    let mut exact = decoder(&Device::reference(), TofSettings::default(), &sensor);
    for (variant, device) in testing::variants() {
        let mut tof = decoder(&device, TofSettings::default(), &sensor);
        for settings in &cases {
            let [got, expected] = [&mut tof, &mut exact].map(|tof| {
                tof.configure(settings.clone()).unwrap();
                tof.process(&packet, TofOutputs::all()).unwrap()
            });
            let case = format!("{variant}, {settings:?}");
            assert!((0.2..0.8).contains(&expected.density.unwrap()), "{case}");
            assert_close([&got.depth, &expected.depth], 1e-4, &case);
            assert_close([&got.confidence, &expected.confidence], 1e-3, &case);
            assert_close([&got.ir, &expected.ir], 1.0, &case);
            assert_close([&got.depth_mm, &expected.depth_mm], 1.0, &case);
            let greys = [got, expected].map(|frame| {
                let points = frame.cloud.unwrap();
                Image::from_pixels(SMALL, points.points().map(|p| p.1.unwrap()[2]).collect())
            });
            assert_close(greys.each_ref(), 1.0, &case);
        }
    }
}

#[test]
fn depths_outside_the_limits_and_saturated_pixels_say_so() {
    let (sensor, packet) = small_sensor();
    let mut tof = decoder(&testing::device(), settings(|s| s.max_depth = 4.5), &sensor);
    let frame = tof.process(&packet, TofOutputs::all()).unwrap();
    let (depth, saturated) = (frame.depth.unwrap(), (SMALL.width - 1 - 16, 4));
    assert_eq!(
        (depth[(27, 5)], depth[(2, 3)]),
        (f32::NEG_INFINITY, f32::INFINITY)
    );
    assert!((depth[(16, 5)] - 2.2).abs() < 0.02);
    assert!(depth[saturated].is_nan());
    assert_eq!(frame.confidence.unwrap()[saturated], 0.0);
    assert_eq!(frame.ir.unwrap()[saturated], 65535);
}

#[test]
fn only_wanted_stages_run_and_no_frame_allocates() {
    let ((sensor, packet), device) = (small_sensor(), testing::device());
    let mut tof = decoder(&device, TofSettings::default(), &sensor);
    tof.process(&packet, TofOutputs::all()).unwrap();
    let allocations = device.gpu().unwrap().allocations();
    tof.configure(settings(|s| s.min_confidence = 0.6)).unwrap();
    for (wanted, stages) in [
        (TofOutputs::IR, 1),
        (TofOutputs::DEPTH, 3),
        (TofOutputs::all(), 6),
    ] {
        let frame = tof.process(&packet, wanted).unwrap();
        assert_eq!(frame.timings.stages.len(), stages);
        assert_eq!(frame.cloud.is_some(), wanted.is_all());
    }
    assert_eq!(device.gpu().unwrap().allocations(), allocations);
}

#[test]
fn bad_packets_and_settings_are_refused_and_the_next_packet_works() {
    let (sensor, packet) = small_sensor();
    let mut tof = Tof::new(&testing::device(), TofSettings::default()).unwrap();
    assert!(matches!(
        tof.process(&packet, TofOutputs::DEPTH),
        Err(TofError::Uncalibrated)
    ));
    tof.set_sensor(sensor);
    let density = tof.process(&packet, TofOutputs::DEPTH).unwrap().density;
    for bad in [&[], &packet[1..], &[&packet[..], &[0]].concat()] {
        let refusal = tof.process(bad, TofOutputs::DEPTH);
        assert!(matches!(refusal, Err(TofError::PacketSize { got, .. }) if got == bad.len()));
    }
    assert!(tof.configure(settings(|s| s.hypotheses = 4)).is_err());
    assert!(
        tof.configure(settings(|s| (s.min_depth, s.max_depth) = (3.0, 2.0)))
            .is_err()
    );
    assert_eq!(
        tof.process(&packet, TofOutputs::DEPTH).unwrap().density,
        density
    );
}

#[test]
fn darkness_glare_and_garbage_give_no_surface() {
    let simulator = TofSimulator::new(Motion::Still, 0);
    let mut tof = decoder(
        &testing::device(),
        TofSettings::default(),
        &simulator.sensor,
    );
    let mut random = fastrand::Rng::with_seed(4);
    let mut decode = |level: f32, noise: f32| {
        let mut sample = |_| level + noise * (random.f32() - 0.5);
        let samples = Image::from_fn(SENSOR_SIZE, |_, _| std::array::from_fn(&mut sample));
        tof.process(&packet::encode(&samples), TofOutputs::SPARSE_CLOUD)
            .unwrap()
    };
    for (level, noise) in [(0.0, 0.0), (0.0, 10.0), (20000.0, 0.0)] {
        let density = decode(level, noise).density.unwrap();
        assert!(density < 0.001, "{level}, {noise}: {density}");
    }
    // Loud garbage lets about one lone pixel in a thousand win its own vote.
    assert_eq!(decode(0.0, 30000.0).sparse_cloud.unwrap().size().width, 0);
}

#[test]
fn short_tables_and_impossible_lenses_are_refused_by_name() {
    let tables = vec![0; 1_302_572];
    let lens = [365.0, 365.0, 0.0, 256.0, 205.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    let refusal = |tables: &[u8], lens: &[u8]| Sensor::new(tables, lens).unwrap_err().to_string();
    assert!(refusal(&tables[1..], &ir_parameters(lens)).contains("1302571 bytes"));
    assert!(refusal(&tables, &ir_parameters(lens)[..56]).contains("56 bytes"));
    for (index, value, cause) in [
        (0, 0.0, "fx is 0.0"),
        (1, -365.0, "fy is -365.0"),
        (3, f32::INFINITY, "cx is inf"),
        (7, f32::NAN, "p1 is NaN"),
        (5, -1.0, "without a ray"),
    ] {
        let mut lens = lens;
        lens[index] = value;
        let message = refusal(&tables, &ir_parameters(lens));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_simulated_room_decodes_to_its_truth_the_right_way_round() {
    let simulator = TofSimulator::new(Motion::Tour, 0);
    let (packet, truth) = (simulator.packet(3.0), simulator.true_depth(3.0));
    let pose = Scene::new(SENSOR_SIZE).camera_pose(3.0);
    for exact_reference in [false, true] {
        let settings = settings(|s| s.exact_reference = exact_reference);
        let mut tof = decoder(&testing::device(), settings, &simulator.sensor);
        let frame = tof.process(&packet, TofOutputs::CLOUD).unwrap();
        let (cloud, camera) = (frame.cloud.unwrap(), tof.calibration().unwrap());
        let lens = crate::camera::Lens::new(&camera, SENSOR_SIZE).unwrap();
        let (mut errors, mut on_right_wall) = (Vec::new(), 0);
        for (index, (point, _)) in cloud.points().enumerate().filter(|p| p.1.0[2] > 0.0) {
            let (x, y) = (index % 512, index / 512);
            let (pixel, _) = lens.project(point.map(f64::from).into());
            assert!((pixel.x - x as f64).abs().max((pixel.y - y as f64).abs()) < 0.01);
            errors.push(point[2] - truth[(if exact_reference { 511 - x } else { x }, y)]);
            let in_world = pose * nalgebra::Point3::from(point.map(f64::from));
            on_right_wall += usize::from((in_world.y + 2.6).abs() < 0.02);
        }
        errors.sort_by(f32::total_cmp);
        let at = |share: f32| errors[(share * errors.len() as f32) as usize];
        assert!(errors.len() > SENSOR_SIZE.area() * 9 / 10);
        assert!(at(0.5).abs() < 0.001 && at(0.75) - at(0.25) < 0.015);
        assert!(at(0.01) > -0.3 && at(0.99) < 0.3);
        assert_eq!(on_right_wall > 5000, !exact_reference, "{on_right_wall}");
    }
}

/// A simulated packet with a real sensor's calibration, and libfreenect2's results for it.
struct Hall {
    folder: std::path::PathBuf,
    sensor: Sensor,
    packet: Vec<u8>,
}

impl Hall {
    fn read() -> Self {
        let folder = test_data::path("tof");
        let unzip = |path: &Path| {
            let (file, mut bytes) = (std::fs::File::open(path).unwrap(), Vec::new());
            flate2::read::GzDecoder::new(file)
                .read_to_end(&mut bytes)
                .unwrap();
            bytes
        };
        let lens = std::fs::read(folder.join("ir_params.bin")).unwrap();
        Self {
            sensor: Sensor::new(&unzip(&folder.join("p0_tables.bin.gz")), &lens).unwrap(),
            packet: unzip(&folder.join("sim_hall.packet.gz")),
            folder,
        }
    }

    fn decode(&self, settings: TofSettings) -> TofFrame {
        let mut tof = decoder(&testing::device(), settings, &self.sensor);
        tof.process(&self.packet, TofOutputs::all()).unwrap()
    }

    fn stored(&self, name: &str) -> Image<f32> {
        files::read_values(&self.folder.join(format!("sim_hall.{name}.png"))).unwrap()
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn exact_reference_agrees_with_libfreenect2() {
    let hall = Hall::read();
    for (name, hypotheses, bilateral, max_depth) in [
        ("ref_h2", 2, true, 18.75),
        ("ref_h3", 3, true, 18.75),
        ("ref_h2_max4500", 2, true, 4.5),
        ("ref_h2_nobilateral", 2, false, 18.75),
    ] {
        let frame = hall.decode(TofSettings {
            exact_reference: true,
            hypotheses,
            bilateral,
            max_depth,
            ..TofSettings::default()
        });
        let (ours, theirs) = (frame.depth_mm.unwrap().map(f32::from), hall.stored(name));
        let count = |test: fn(f32, f32) -> bool| {
            let pairs = ours.pixels().iter().zip(theirs.pixels());
            pairs.filter(|&(&a, &b)| test(a, b)).count() as f64
        };
        let validity = count(|a, b| (a > 0.0) == (b > 0.0)) / count(|_, _| true);
        let close = count(|a, b| a * b > 0.0 && (a - b).abs() <= 1.0) / count(|a, b| a * b > 0.0);
        println!("{name}: same validity {validity:.5}, within 1 mm {close:.5}");
        assert!(validity >= 0.999 && close >= 0.999, "{name}");
        let ir = Some(frame.ir.unwrap().map(f32::from));
        assert_close([&ir, &Some(hall.stored("ref_ir"))], 1.0, name);
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn a_depth_limit_makes_no_false_depths() {
    let hall = Hall::read();
    let depth = hall
        .decode(settings(|s| s.max_depth = 4.5))
        .depth_mm
        .unwrap();
    let truth = hall.stored("truth");
    let error = |x, y| {
        Some(f32::from(depth[(511 - x, y)]))
            .filter(|&z| z > 0.0)
            .map(|z| z - truth[(x, y)])
    };
    let errors = Vec::from_iter(
        Image::from_fn(SENSOR_SIZE, error)
            .into_pixels()
            .into_iter()
            .flatten(),
    );
    let wrong = errors.iter().filter(|error| error.abs() >= 300.0).count();
    println!("{} depths, {wrong} wrong", errors.len());
    assert!(errors.len() >= 68_000 && 100 * wrong < errors.len());
}
