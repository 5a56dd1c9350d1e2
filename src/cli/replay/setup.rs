//! The stereo node's settings for a bag.

use anyhow::bail;

use super::args::Args;
use super::foreign;
use super::source::Source;
use crate::bag::Bag;
use crate::files::CalibrationFiles;
use crate::nodes::stereo::{StereoNodeSettings, StereoProcessor};
use crate::params::{Table, Value};

/// The stereo camera's topics, which the parameters may name where `found` has not, and the user's
/// parameters with what the bag implies.
pub(super) fn stereo(
    args: &Args,
    bag: &Bag,
    found: anyhow::Result<Source>,
) -> anyhow::Result<(Source, StereoNodeSettings)> {
    let mut overrides = args.overrides::<StereoProcessor>(found.as_ref().ok())?;
    let given = StereoNodeSettings::resolve(&overrides)?;
    let source = args
        .topics
        .stereo_source(&bag.contents, given.camera(), found)
        .or_else(|error| foreign::check_types(&bag.contents).and(Err(error)))?;

    let mut set =
        |name: &str, text: &str| overrides.insert(name.to_owned(), Value::Text(text.to_owned()));
    set(
        "image_transport",
        if source.is_compressed {
            "compressed"
        } else {
            "raw"
        },
    );
    if let [left, right] = &source.frames[..] {
        set("left_image", left);
        set("right_image", right);
    }
    let mut settings = StereoNodeSettings::resolve(&overrides)?;
    if !args.calib.is_empty() {
        settings.calibration_paths.clone_from(&args.calib);
    }
    if let Some(sequence) = &bag.contents.sequence {
        settings.takes_files = true;
        if settings.calibration_paths.is_empty() && settings.is_calibrated() {
            let Some(first) = sequence.calibration.first() else {
                bail!(
                    "{}: no calibration lies with the images; pass --calib FILE, or, for disparity \
                     without depth, -p uncalibrated:=true",
                    bag.path.display()
                );
            };
            tracing::info!("taking the calibration from {}", first.display());
            settings.calibration_paths.clone_from(&sequence.calibration);
        }
    }
    if !args.calib.is_empty() || settings.takes_files && settings.is_calibrated() {
        CalibrationFiles::read(&settings.calibration_paths)?;
    }
    Ok((source, settings))
}
