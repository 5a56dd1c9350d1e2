//! Each pipeline on its known input, with the settings that a case gives.

use std::time::Duration;

use nalgebra::Isometry3;

use super::comparison::Output;
use crate::camera::{ColorCamera, Side};
use crate::depth::floor::Floor;
use crate::depth::register::Target;
use crate::filter::{Filter, FilterError, Layers};
use crate::flow::{Flow, FlowError, FlowOutputs, Motion, MotionOutputs, MotionSettings};
use crate::gpu::{Device, DeviceError};
use crate::image::Size;
use crate::params::resolve;
use crate::scene::Scene;
use crate::stereo::{Outputs, Stereo, StereoError, StereoInput};
use crate::tof::{Tof, TofError, TofOutputs, sample};

pub(super) type Outcome = Result<Vec<Output>, DeviceError>;

/// No side is a multiple of a tile or of a vector.
const SIZE: Size = Size::new(150, 61);

/// The inputs and the settings are sound, so only a device can fail.
macro_rules! on_device {
    ($error:ident, $result:expr) => {
        match $result {
            Ok(value) => value,
            Err($error::Device(error)) => return Err(error),
            Err(error) => unreachable!("a known input was refused: {error}"),
        }
    };
}

/// A wide baseline, so that the disparities span much of the default range.
fn scene() -> Scene {
    Scene {
        baseline: 0.4,
        ..Scene::new(SIZE)
    }
}

fn calibrated(device: &Device, parameters: &str) -> Result<Stereo, DeviceError> {
    let mut stereo = on_device!(StereoError, Stereo::new(device, resolve(parameters)?));
    let mut calibration = scene().calibration();
    for camera in [&mut calibration.left, &mut calibration.right] {
        camera.d = vec![0.01, 0.0, 0.0, 0.0, 0.0];
    }
    stereo.set_calibration(Some(&calibration));
    stereo.keep_quiet();
    Ok(stereo)
}

pub(super) fn stereo(device: &Device, parameters: &str) -> Outcome {
    let ([left, right], mut stereo) = (scene().pair(1.0), calibrated(device, parameters)?);
    let input = StereoInput::new(&left, &right);
    let frame = on_device!(StereoError, stereo.process(input, Outputs::all()));
    let clouds = [frame.cloud, frame.sparse_cloud];
    let points = clouds.iter().flatten().flat_map(|cloud| cloud.points());
    let rectified = [frame.left_rect, frame.right_rect].into_iter().flatten();
    Ok(vec![
        Output::exact(
            "the rectified pair",
            rectified.flat_map(|image| image.into_pixels()),
        ),
        Output::of("the disparity", frame.disparity),
        Output::of("the confidence", frame.confidence),
        Output::of("the status", frame.status),
        Output::of("the depth", frame.depth),
        Output::of("the depth's error", frame.depth_error),
        Output::of("the depth in millimetres", frame.depth_mm),
        Output::exact("the clouds", points.flat_map(|(position, _)| position)),
    ])
}

pub(super) fn aligned(device: &Device, parameters: &str) -> Outcome {
    let ([left, right], mut stereo) = (scene().pair(1.0), calibrated(device, parameters)?);
    let mut calibration = scene().calibration().left;
    calibration.d[0] = -0.1;
    let from_depth = Isometry3::new([-0.2, 0.01, 0.0].into(), [0.02; 3].into());
    let target = Target::new(ColorCamera {
        calibration,
        from_depth,
    })
    .expect("it is a sound camera");
    let input = StereoInput {
        third: Some((&target, Some((&right).into()))),
        ..StereoInput::new(&left, &right)
    };
    let frame = on_device!(
        StereoError,
        stereo.process(input, Outputs::ALIGNED_DEPTH | Outputs::CLOUD)
    );
    let colors = frame
        .cloud
        .iter()
        .flat_map(|cloud| cloud.points())
        .flat_map(|(_, color)| color);
    Ok(vec![
        Output::of("the aligned depth", frame.aligned_depth),
        Output::exact("the cloud's colours", colors.flatten()),
    ])
}

pub(super) fn floor(device: &Device, parameters: &str) -> Outcome {
    // A taller view than the others', which the floor reaches into.
    let scene = Scene {
        size: Size::new(SIZE.width, 111),
        ..scene()
    };
    let mut stereo = on_device!(StereoError, Stereo::new(device, resolve(parameters)?));
    stereo.set_calibration(Some(&scene.calibration()));
    let ([left, right], mut floor) = (scene.pair(1.0), Floor::default());
    let input = StereoInput::new(&left, &right);
    on_device!(
        StereoError,
        stereo.process_for(input, Outputs::empty(), vec![&mut floor])
    );
    let values = floor.take().into_iter().flat_map(|frame| {
        [
            frame.scan,
            frame.free_space,
            frame.obstacles.into_flattened(),
        ]
        .concat()
    });
    Ok(vec![Output::exact("the floor's outputs", values)])
}

pub(super) fn flow(device: &Device, parameters: &str) -> Outcome {
    let (mut flow, mut last) = (
        on_device!(FlowError, Flow::new(device, resolve(parameters)?)),
        None,
    );
    for time in [1.0, 1.05] {
        let (image, stamp) = (
            scene().image(Side::Left, time),
            Duration::from_secs_f64(time),
        );
        last = on_device!(FlowError, flow.process(&image, stamp, FlowOutputs::FLOW));
    }
    let vectors = last
        .and_then(|frame| frame.flow)
        .into_iter()
        .flat_map(|flow| flow.into_pixels());
    Ok(vec![
        Output::exact("the flow", vectors.flatten()).nearly_all_within(0.02),
    ])
}

pub(super) fn scene_flow(device: &Device, parameters: &str) -> Outcome {
    let (mut stereo, mut motion) = (calibrated(device, parameters)?, Motion::default());
    let wanted = MotionOutputs {
        velocity: true,
        ..MotionOutputs::default()
    };
    for time in [1.0, 1.05] {
        let [left, right] = scene().pair(time);
        motion.request(&MotionSettings::default(), (time * 1e9) as i64, wanted);
        let input = StereoInput::new(&left, &right);
        on_device!(
            StereoError,
            stereo.process_for(input, Outputs::empty(), vec![&mut motion])
        );
    }
    let vectors = motion
        .take()
        .scene
        .velocity
        .into_iter()
        .flat_map(|image| image.into_pixels());
    Ok(vec![
        Output::exact("the velocity", vectors.flatten()).nearly_all_within(0.02),
    ])
}

pub(super) fn filter(device: &Device, parameters: &str) -> Outcome {
    let mut filter = on_device!(FilterError, Filter::new(device, resolve(parameters)?));
    let image = scene().image(Side::Left, 1.0);
    let name = "the filtered image";
    Ok(
        match on_device!(FilterError, filter.process(&image)).layers {
            Layers::Bytes(layers) => Vec::from_iter(
                layers
                    .iter()
                    .map(|layer| Output::exact(name, layer.pixels().concat()).within(1.0)),
            ),
            Layers::Floats(layers) => Vec::from_iter(
                layers
                    .iter()
                    .map(|layer| Output::exact(name, layer.pixels().concat()).within(0.01)),
            ),
        },
    )
}

pub(super) fn tof(device: &Device, parameters: &str) -> Outcome {
    let (sensor, packet) = sample::small_sensor();
    let mut tof = on_device!(TofError, Tof::new(device, resolve(parameters)?));
    tof.set_sensor(sensor);
    let frame = on_device!(TofError, tof.process(&packet, TofOutputs::all()));
    Ok(vec![
        Output::of("the infrared image", frame.ir).within(1.0),
        Output::of("the depth", frame.depth).nearly_all_within(1e-3),
        Output::of("the confidence", frame.confidence).nearly_all_within(0.01),
    ])
}
