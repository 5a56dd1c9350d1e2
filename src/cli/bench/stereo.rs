//! `parallax bench stereo`: the whole pipeline up to the gated disparity.

use super::Workload;
use crate::camera::{Rig, StereoCalibration};
use crate::cli::parameters::ParameterArgs;
use crate::gpu::Device;
use crate::image::{Image, Size};
use crate::stereo::{Outputs, Stereo, StereoInput};

pub(super) fn workload(size: Size, parameters: &ParameterArgs) -> anyhow::Result<Workload> {
    let (device, settings) = crate::cli::stereo::settings(parameters)?;
    let device = Device::open(&device)?;
    let range = settings.disparity_range;
    let method = if settings.stereo_algorithm == 0 {
        "ZNCC".to_owned()
    } else {
        settings.preset.to_string()
    };
    let [left, right] = pair(size, settings.min_disparity, range);
    let mut stereo = Stereo::new(&device, settings)?;
    let rig = Rig::centred(size, size.width as f64, 0.1);
    stereo.set_calibration(Some(&StereoCalibration::from(rig)));
    Ok(Workload {
        device,
        title: format!("stereo, {method}, {size}x{range}"),
        unit: ("cell", size.area() * range),
        frame: Box::new(move || {
            Ok(stereo
                .process(StereoInput::new(&left, &right), Outputs::DISPARITY)?
                .timings)
        }),
        reference: None,
    })
}

/// A textured floor with boxes on it, under sensor noise: slants, edges and occlusions over most of
/// the range, since filling and the median take their time from those.
fn pair(size: Size, min_disparity: i32, range: usize) -> [Image<u8>; 2] {
    let mut random = fastrand::Rng::with_seed(0);
    let grain = Image::from_fn(size, |_, _| random.u8(..));
    let texture = |x: usize, y: usize| {
        [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|offset| grain.clamped((x, y), offset) / 4)
            .iter()
            .sum::<u8>()
    };
    let left = Image::from_fn(size, texture);
    let mut right = Image::from_fn(size, |x, y| texture(x, size.height - 1 - y));
    for (x, y) in (0..size.area()).map(|i| (i % size.width, i / size.width)) {
        let on_box = (8 * x / size.width) % 2 == 1 && (4 * y / size.height) % 2 == 1;
        let index = range / 16 + range * y / size.height / 2 + usize::from(on_box) * range / 4;
        if let Some(column) = x
            .checked_add_signed(-(min_disparity as isize + index as isize))
            .filter(|&column| column < size.width)
        {
            right[(column, y)] = left[(x, y)];
        }
    }
    [left, right].map(|image| image.map(|grey| grey.saturating_add(random.u8(..6))))
}
