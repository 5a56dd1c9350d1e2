//! `parallax bench prepare`: from a camera's pair to the grey pair that is matched.

use super::workload::Workload;
use crate::camera::{Rig, StereoCalibration};
use crate::cli::parameters::ParameterArgs;
use crate::gpu::{Device, DeviceSettings, Frame};
use crate::image::{Encoding, OwnedImage, Size};
use crate::nodes::stereo::StereoProcessor;
use crate::params::{ParameterError, Rules, parameters};
use crate::prepare::{DevicePair, PrepareSettings, Preparer, Rectified, Wanted, reference};

parameters! {
    struct Settings {
        /// The cameras' encoding.
        encoding: String = "bgr8".to_owned();
        /// Make the left colour image too, as for a coloured cloud.
        use_color: bool = false;
    }
    nested {
        device: DeviceSettings = "";
        prepare: PrepareSettings = "";
    }
}

impl Rules for Settings {}

pub(super) fn workload(size: Size, parameters: &ParameterArgs) -> anyhow::Result<Workload> {
    let settings: Settings = parameters.resolve::<StereoProcessor, _>()?;
    let encoding = settings.encoding.parse::<Encoding>();
    let encoding =
        encoding.map_err(|error| ParameterError::invalid("encoding", error.to_string()))?;
    // Noise at infinity, which fits any lens, so that the check of the rows comes to rest.
    let mut bytes = vec![0; encoding.row_bytes(size.width) * encoding.rows(size.height)];
    fastrand::Rng::with_seed(0).fill(&mut bytes);
    let left = OwnedImage::new(size, encoding, bytes.clone())?;
    bytes.iter_mut().for_each(|byte| *byte ^= 1);
    let right = OwnedImage::new(size, encoding, bytes)?;
    let wanted = Wanted {
        color: settings.use_color,
        ..Wanted::default()
    };
    let state = if settings.prepare.rectify {
        "raw"
    } else {
        "rectified"
    };

    let device = Device::open(&settings.device)?;
    let (mut preparer, mut cameras) = (Preparer::default(), DevicePair::default());
    preparer.configure(settings.prepare)?;
    preparer.set_calibration(Some(&wide_angle_rig(size)));
    Ok(Workload {
        device: device.clone(),
        title: format!("prepare, {size} {state} {encoding}"),
        unit: ("pixel", size.area()),
        frame: Box::new(move || {
            let plan = preparer.plan([left.raw(), right.raw()].into(), wanted, 0.0)?;
            let (mut rectified, mut timings) = (Rectified::default(), Default::default());
            if let Some(mut frame) = device.gpu().map(Frame::new) {
                cameras.prepare(&mut frame, &plan, &mut rectified)?;
                timings = frame.finish()?;
            } else {
                (_, rectified) = reference::prepare(&plan);
            }
            preparer.finish(&mut rectified);
            Ok(timings)
        }),
        reference: None,
    })
}

fn wide_angle_rig(size: Size) -> StereoCalibration {
    let focal = 1.0 + 0.6 * size.width as f64;
    let mut pair = StereoCalibration::from(Rig::centred(size, focal, 0.1));
    for camera in [&mut pair.left, &mut pair.right] {
        camera.d = vec![-0.28, 0.07, 0.0, 0.0];
    }
    pair
}
