//! Pictures of a frame's stages, for `parallax stereo --stages`.

use super::Stereo;
use super::twin::{index_of, strength_of};
use crate::gpu::DeviceError;
use crate::image::Image;

impl Stereo {
    /// The grey image and the disparities after each stage of the last frame, upright, at the size
    /// that was matched. The searched range spans 1 to 255, and 0 is none.
    pub(crate) fn stage_pictures(&self) -> Result<Vec<(&'static str, Image<u8>)>, DeviceError> {
        let (shape, steps) = self.steps()?;
        let scaled = |index: i32| {
            if index < 0 {
                0
            } else {
                (1 + index * 254 / (shape.range as i32 - 1)) as u8
            }
        };
        let of_indices = |indices: &Image<i16>| indices.map(|index| scaled(index.into()));
        let pictures = [
            ("grey", steps.guide.map(|grey| grey as u8)),
            ("raw_left", steps.winners.map(|word| scaled(index_of(word)))),
            (
                "raw_right",
                steps.right_view.map(|word| {
                    if strength_of(word) > 0 {
                        scaled(index_of(word))
                    } else {
                        0
                    }
                }),
            ),
            ("checked", of_indices(&steps.checked)),
            ("despeckled", of_indices(&steps.kept)),
            ("filled", of_indices(&steps.filled)),
            ("smoothed", of_indices(&steps.smooth)),
        ];
        let upright = |picture: Image<u8>| match shape.vertical {
            true => picture.transposed(),
            false => picture,
        };
        Ok(pictures
            .map(|(name, picture)| (name, upright(picture)))
            .into())
    }
}
