use std::io::Write;

use bytemuck::Pod;

use super::*;
use crate::gpu::{Device, testing};
use crate::image::{Image, Rgb, Size};
use crate::params::{ParameterError, resolve};

fn settings(assignments: &str) -> Result<FilterSettings, ParameterError> {
    resolve(assignments)
}

/// Every layer's samples, in whichever form they come.
fn filtered<T: FilterPixel>(device: &Device, assignments: &str, image: &Image<T>) -> Vec<f32> {
    let mut filter = Filter::new(device, settings(assignments).unwrap()).unwrap();
    fn samples<P: Pod, S: Pod + Into<f32>>(layers: &[Image<P>]) -> Vec<f32> {
        let samples = layers
            .iter()
            .flat_map(|layer| bytemuck::cast_slice::<P, S>(layer.pixels()));
        samples.map(|&sample| sample.into()).collect()
    }
    match filter.process(image).unwrap().layers {
        Layers::Bytes(layers) => samples::<_, u8>(&layers),
        Layers::Floats(layers) => samples::<_, f32>(&layers),
    }
}

fn assert_close(got: &[f32], expected: &[f32], tolerance: f32, what: &str) {
    assert_eq!(got.len(), expected.len(), "{what}");
    for (index, (got, expected)) in got.iter().zip(expected).enumerate() {
        assert!(
            (got - expected).abs() <= tolerance,
            "{what}: {got} for {expected} at {index}"
        );
    }
}

fn assert_like_reference<T: FilterPixel>(
    variant: &(String, Device),
    assignments: &str,
    image: &Image<T>,
) {
    let [got, exact] = [&variant.1, &Device::reference()].map(|d| filtered(d, assignments, image));
    let tolerance = if assignments.contains("float") {
        0.01
    } else {
        1.0
    };
    assert_close(
        &got,
        &exact,
        tolerance,
        &format!("{assignments}, {image:?}, {}", variant.0),
    );
}

fn noise(width: usize, height: usize) -> Image<Rgb> {
    let mut random = fastrand::Rng::with_seed(3);
    Image::from_fn(Size::new(width, height), |_, _| {
        [(); 3].map(|()| random.u8(..))
    })
}

fn kernel_file(text: &str) -> (tempfile::NamedTempFile, String) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    let assignments = format!("mode=convolve kernel_file={}", file.path().display());
    (file, assignments)
}

fn random_kernel(columns: usize, rows: usize) -> String {
    let mut random = fastrand::Rng::with_seed(5);
    let mut weight = |_| format!("{}/{} ", random.i32(-5..10), 2 * columns * rows);
    (0..rows)
        .map(|_| (0..columns).map(&mut weight).collect::<String>() + "\n")
        .collect()
}

#[test]
fn convolution_equals_reference() {
    let (_small, small) = kernel_file(&random_kernel(5, 3));
    let (_large, large) = kernel_file(&random_kernel(31, 31));
    for variant in testing::variants() {
        for image in [noise(173, 3), noise(2, 131), noise(1, 1)] {
            assert_like_reference(&variant, &small, &image);
            assert_like_reference(&variant, "mode=convolve kernel=sobel output=float", &image);
        }
        assert_like_reference(
            &variant,
            &format!("{large} output=float"),
            &noise(5, 4).map(|p| f32::from(p[0])),
        );
    }
}

#[test]
fn blur_equals_reference() {
    for variant in testing::variants() {
        assert_like_reference(
            &variant,
            "mode=dog_stack output=float",
            &noise(37, 70).map(|p| p[0]),
        );
        assert_like_reference(&variant, "mode=dog radius=0 outer_radius=1", &noise(70, 17));
        assert_like_reference(&variant, "radius=9 passes=10 output=float", &noise(3, 2));
    }
}

#[test]
fn running_sums_do_not_drift_along_the_longest_image() {
    let stripes = Image::from_fn(Size::new(17, 16384), |x, y| ((y + x) % 7 * 41) as u8);
    for variant in testing::variants().take(2) {
        for radius in [1, 40, 500] {
            assert_like_reference(&variant, &format!("radius={radius} output=float"), &stripes);
        }
    }
}

#[test]
fn a_kernel_is_not_flipped_and_the_edge_repeats() {
    let image = Image::from_fn(Size::new(3, 2), |x, y| (10 * x + 100 * y) as u8);
    let (_file, shift) = kernel_file("0 0 0\n0 0 0\n0 0 1");
    let got = filtered(&Device::reference(), &shift, &image);
    assert_eq!(got, [110.0, 120.0, 120.0, 110.0, 120.0, 120.0]);
}

#[test]
fn a_box_at_the_border_is_the_mean_of_what_is_inside() {
    let image = Image::copied(Size::new(3, 2), &[0_u8, 12, 60, 24, 36, 0]);
    let got = filtered(
        &Device::reference(),
        "radius=1 passes=1 output=float",
        &image,
    );
    assert_close(
        &got,
        &[18.0, 22.0, 27.0, 18.0, 22.0, 27.0],
        1e-5,
        "one pass",
    );
    let got = filtered(
        &Device::reference(),
        "mode=dog radius=0 outer_radius=1 passes=1",
        &image,
    );
    assert_eq!(got, [146.0, 138.0, 95.0, 122.0, 114.0, 155.0]);
}

#[test]
fn each_form_writes_what_it_says() {
    let values = [-300.0_f32, -128.7, -2.5, -1.0, -0.6, 0.0, 0.9, 127.2, 300.0];
    let image = Image::from_fn(Size::new(72, 1), |x, _| values[x % 9]);
    for device in [testing::device(), Device::reference()] {
        for (form, expected) in [
            ("clamped", [0_u8, 0, 0, 0, 0, 0, 1, 127, 255]),
            ("offset", [0, 0, 126, 127, 127, 128, 129, 255, 255]),
            ("wrapped", [0, 128, 254, 255, 0, 0, 0, 127, 255]),
        ] {
            let got = filtered(
                &device,
                &format!("mode=convolve radius=0 output={form}"),
                &image,
            );
            assert_eq!(got, expected.map(f32::from).repeat(8), "{form}");
        }
    }
}

#[test]
fn a_refusal_leaves_the_old_filter() {
    for assignments in [
        "radii=3,2",
        "radii=4",
        "mode=dog radius=5",
        "mode=convolve radius=16",
    ] {
        assert!(settings(assignments).is_err(), "{assignments}");
    }
    let mut filter = Filter::new(&Device::reference(), settings("radius=0").unwrap()).unwrap();
    let (_file, even) = kernel_file("1 1");
    let refusal = filter.configure(settings(&even).unwrap());
    assert!(matches!(refusal, Err(FilterError::KernelFile { .. })));
    let image = noise(4, 3);
    assert!(matches!(filter.process(&image).unwrap().layers, Layers::Bytes(got) if got == [image]));
}

#[test]
fn a_reused_frame_follows_the_settings_and_the_size() {
    let mut filter = Filter::new(&testing::device(), FilterSettings::default()).unwrap();
    let mut frame = FilterFrame::default();
    for (assignments, width, layers) in [
        ("mode=dog_stack", 20, 3),
        ("mode=dog", 20, 1),
        ("mode=dog", 30, 1),
    ] {
        let flat = Image::filled(Size::new(width, 16), 77_u8);
        filter.configure(settings(assignments).unwrap()).unwrap();
        filter.process_into(&flat, &mut frame).unwrap();
        let expected = vec![Image::filled(flat.size(), 128); layers];
        assert!(matches!(&frame.layers, Layers::Bytes(got) if *got == expected));
    }
}

#[test]
fn a_cameras_image_gives_what_its_pixels_give() {
    let image = noise(21, 17);
    for device in [testing::device(), Device::reference()] {
        let mut filter = Filter::new(&device, settings("mode=dog output=float").unwrap()).unwrap();
        let from_camera = filter
            .process(&crate::image::RawImage::from(&image))
            .unwrap();
        let CameraFrame::Color(FilterFrame {
            layers: Layers::Floats(layers),
            ..
        }) = from_camera
        else {
            panic!("colour gives colour");
        };
        let expected = filtered(&device, "mode=dog output=float", &image);
        assert_close(
            layers[0].pixels().as_flattened(),
            &expected,
            0.01,
            device.name(),
        );
    }
}
