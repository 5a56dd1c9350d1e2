//! The pipeline's errors and warnings as diagnoses, and the node's own.

use super::calibration::Cameras;
use crate::prepare::PrepareError;
use crate::stereo::{StereoError, StereoFrame, Warning};
use crate::stream::{Diagnosis, Failure, Job, Received};

pub(crate) const NO_FRAME_ID: &str = "no_frame_id";

pub(crate) fn of_frame(frame: &StereoFrame) -> Vec<Diagnosis> {
    let diagnosis = |warning: &Warning| match warning {
        Warning::Calibration(fault) if frame.is_withheld && fault.is_fault() => {
            Diagnosis::error(warning.code(), StereoError::Withheld(fault.clone()))
        }
        _ => Diagnosis::warning(warning.code(), warning),
    };
    frame.warnings.iter().map(diagnosis).collect()
}

pub(super) fn no_color_camera() -> Diagnosis {
    let message = "there is no aligned depth, since nothing has come on color/camera_info; \
                   set `color_image` to the colour camera's topic";
    Diagnosis::info("no_color_camera", message)
}

pub(super) fn changing_calibration() -> Diagnosis {
    let message = "no motion outputs: camera_info changes with every frame, and depths under two \
                   calibrations cannot be compared; have the driver keep it fixed";
    Diagnosis::warning("motion_restarted", message)
}

pub(super) fn no_frame_id(image: &Received) -> Diagnosis {
    let message = format!(
        "{} has no frame_id, so TF cannot place the cloud; set `frame_id` to the left camera's \
         optical frame",
        image.topic()
    );
    Diagnosis::warning(NO_FRAME_ID, message)
}

/// Names the topic that brought what the pipeline refused.
pub(super) fn blame(
    error: StereoError,
    job: &Job,
    [left, right]: [&Received; 2],
    cameras: &Cameras,
) -> Failure {
    match error {
        StereoError::Input(PrepareError::Calibration(error)) => cameras.refusal(job, error),
        StereoError::Input(error @ PrepareError::UnequalSizes { .. }) => {
            right.refusal("bad_image", error)
        }
        StereoError::Input(error) => left.refusal("bad_image", error),
        error => error.into(),
    }
}

impl From<StereoError> for Failure {
    fn from(error: StereoError) -> Self {
        match error {
            StereoError::Settings(error) => error.into(),
            StereoError::Device(error) => error.into(),
            StereoError::MaskSize { .. } => Self::refused("settings", error),
            StereoError::Input(_) | StereoError::Withheld(_) => Self::refused("bad_image", error),
        }
    }
}
