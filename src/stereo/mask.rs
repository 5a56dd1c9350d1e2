//! The mask that hides the robot's own body.

use std::path::Path;

use super::StereoError;
use crate::files;
use crate::image::{Image, Size};
use crate::params::ParameterError;
use crate::prepare::downsample_mask;

/// 1 where the left camera sees the robot.
pub(super) struct Mask(Image<u8>);

impl Mask {
    /// Reads the parameter `mask_file`. A pixel is hidden if it is under half as bright as the
    /// brightest, which suits masks of 0 and 1 as well as JPEGs.
    pub(super) fn read(path: &str) -> Result<Option<Self>, ParameterError> {
        if path.is_empty() {
            return Ok(None);
        }
        let refuse = |reason: String| ParameterError::invalid("mask_file", reason);
        let values =
            files::read_values(Path::new(path)).map_err(|error| refuse(error.to_string()))?;
        let brightest = values.pixels().iter().copied().fold(0.0, f32::max);
        if brightest == 0.0 {
            return Err(refuse(format!(
                "{path} is all black, which hides everything; paint what is to be kept white"
            )));
        }
        Ok(Some(Self(
            values.map(|value| u8::from(2.0 * value < brightest)),
        )))
    }

    /// The mask for images of size `image` that are downsampled by `factor`: 1 where any of a
    /// pixel's sources is hidden.
    pub(super) fn fitted(&self, image: Size, factor: usize) -> Result<Image<u8>, StereoError> {
        let mask = self.0.size();
        if mask != image {
            return Err(StereoError::MaskSize { mask, image });
        }
        Ok(downsample_mask(&self.0, factor))
    }
}
