//! What a finished frame gives reason to distrust.

use crate::prepare::CalibrationDoubt;
use crate::stereo::{PixelStatus, StatusCounts, StereoFrame, StereoSettings};
use crate::stream::Diagnosis;

/// A frame with a smaller share of measured pixels is as good as empty, however it is filled.
const EMPTY: f64 = 0.05;

pub(super) fn of(frame: &StereoFrame, settings: &StereoSettings) -> Vec<Diagnosis> {
    let is_calibrated_baseline = settings.prepare.baseline == 0.0;
    let baseline = frame.rig.filter(|_| is_calibrated_baseline);
    let baseline = baseline.and_then(|rig| rig.implausible_baseline());
    let baseline = baseline.map(|text| Diagnosis::warning("implausible_baseline", text));
    let calibration = frame.health.doubts.iter().map(|doubt| {
        let code = match doubt {
            CalibrationDoubt::Misaligned { .. } => "misaligned",
            CalibrationDoubt::Unrectified { .. } => "unrectified",
            CalibrationDoubt::Swapped { .. } => "swapped",
            CalibrationDoubt::Identical => "identical",
        };
        Diagnosis::warning(code, doubt)
    });
    let matching = frame.doubts.iter();
    let matching = matching.map(|doubt| Diagnosis::warning(doubt.code(), doubt));
    let doubts = baseline.into_iter().chain(calibration).chain(matching);
    doubts
        .chain(frame.counts.as_ref().and_then(emptiness))
        .collect()
}

fn emptiness(counts: &StatusCounts) -> Option<Diagnosis> {
    let measured = counts.count(PixelStatus::Measured) as f64 / counts.total() as f64;
    if measured >= EMPTY {
        return None;
    }
    let commonest = PixelStatus::ALL
        .into_iter()
        .max_by_key(|&s| counts.count(s))?;
    let cause = match commonest {
        PixelStatus::TooNear => "are too near; lower `min_depth`, or raise `disparity_range`",
        PixelStatus::TooFar => "are too far; raise `max_depth`, or lower `min_disparity`",
        PixelStatus::Masked => "are masked; check `mask_file` and the calibration",
        PixelStatus::Textureless => "are too blank to match; check lenses, light and exposure",
        PixelStatus::LowConfidence => {
            "fall to `min_confidence` or `max_depth_error`; check lenses, light and \
             calibration, or loosen those"
        }
        _ => {
            "have no match; check that both lenses are clear, and that the images are a \
             rectified pair within `disparity_range`"
        }
    };
    let percent = 100.0 * measured;
    let message = format!("only {percent:.1}% of the pixels are measured. Most others {cause}");
    Some(Diagnosis::warning("no_depth", message))
}
