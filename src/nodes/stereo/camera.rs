//! The parameters that describe the user's camera, and the two views that they make of its images.

use std::path::PathBuf;

use crate::files::Clues;
use crate::image::{ImageError, RawImage};
use crate::params::{ParameterError, Rules, choice, parameters};

/// For the log, when `swap_cameras` turns out to apply to the calibrations alone.
pub(crate) const ONLY_CALIBRATIONS: &str =
    "the images are in order, so `swap_cameras` exchanges only their calibrations";

choice! {
    /// How a camera sends its two views.
    pub(crate) enum StereoLayout {
        Separate = "separate",
        SideBySide = "side_by_side",
        TopBottom = "top_bottom",
    }
}

parameters! {
    /// Where the images and their calibration are.
    pub(crate) struct CameraSettings {
        /// `separate`; or `side_by_side` or `top_bottom`, where one image holds both views.
        stereo_layout: StereoLayout = StereoLayout::Separate, start_only;
        /// The topic of an image that holds both views, in place of `image_raw`.
        image: String = String::new(), start_only;
        /// The left camera's image topic, in place of `left/image_rect` or `left/image_raw`.
        left_image: String = String::new(), start_only;
        /// The right camera's.
        right_image: String = String::new(), start_only;
        /// A colour camera's image topic, in place of `color/image_raw`.
        color_image: String = String::new(), start_only;
        /// A calibration file, or two with a comma between, in place of camera_info.
        calibration_files: String = String::new(), start_only;
        /// Which of a file's cameras are the left and the right one, as in `cam1,cam2`, where
        /// neither size nor topic tells.
        calibration_cameras: String = String::new(), start_only;
        /// Exchanges the two views and their calibrations; or, where only one of those is the wrong
        /// way round, that one.
        swap_cameras: bool = false;
        /// The left camera's optical frame, where the driver gives none or a wrong one.
        frame_id: String = String::new();
    }
}

impl Rules for CameraSettings {
    fn check(&self) -> Result<(), ParameterError> {
        let refuse = |name, reason: &str| Err(ParameterError::invalid(name, reason));
        let sides = [&self.left_image, &self.right_image].map(|name| !name.is_empty());
        if self.calibration_paths().len() > 2 {
            refuse(
                "calibration_files",
                "it takes one file, or two with a comma between",
            )
        } else if sides[0] != sides[1] {
            refuse("left_image", "it goes with `right_image`; give both")
        } else if sides[0] && !self.is_separate() {
            refuse(
                "left_image",
                "with this `stereo_layout` there is one topic, which `image` names",
            )
        } else if !self.image.is_empty() && self.is_separate() {
            refuse(
                "image",
                "it holds both views, so set `stereo_layout` to side_by_side or top_bottom",
            )
        } else if self.frame_id.contains('\0') {
            refuse("frame_id", "it holds a NUL")
        } else {
            Ok(())
        }
    }
}

impl CameraSettings {
    pub(crate) fn is_separate(&self) -> bool {
        self.stereo_layout == StereoLayout::Separate
    }

    /// Drivers take theirs as URLs, so these may be too.
    pub(super) fn calibration_paths(&self) -> Vec<PathBuf> {
        let names = self
            .calibration_files
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty());
        names
            .map(|name| name.trim_start_matches("file://").into())
            .collect()
    }

    /// The two views as the camera sends them, from its one image or its two.
    pub(crate) fn views<'a>(
        &self,
        first: RawImage<'a>,
        second: Option<RawImage<'a>>,
    ) -> Result<[RawImage<'a>; 2], ImageError> {
        let stacked = self.stereo_layout == StereoLayout::TopBottom;
        second.map_or_else(|| first.halves(stacked), |second| Ok([first, second]))
    }

    /// What to choose a file's cameras by.
    pub(crate) fn clues(&self, view: RawImage<'_>, sources: [String; 2]) -> Clues {
        Clues {
            size: view.size(),
            sources,
            is_color: view.encoding().is_color(),
            chosen: self.calibration_cameras.clone(),
            is_swapped: self.swap_cameras,
        }
    }
}

/// By REP 104, only topics that say so are rectified.
pub(crate) fn says_rectified(topic: &str) -> bool {
    topic.split(['/', '_']).any(|word| word.starts_with("rect"))
}
