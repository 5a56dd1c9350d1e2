//! Decoding for the pipelines that have one camera.

use super::lane::Lane;
use super::levels::Levels;
use super::pack::{pack, packed_len};
use super::twin::{self, Pixel};
use super::{Bgr0, PrepareError};
use crate::gpu::{Device, Plane};
use crate::image::{Image, RawImage, Rgb, Size};

/// A grey image on the device.
#[derive(Clone, Copy)]
pub(crate) struct Grey<'a> {
    pub(crate) size: Size,
    pub(crate) plane: Plane<'a, u8>,
    /// Its values are on another scale than the last image's, so no flow leads from there.
    pub(crate) is_rescaled: bool,
}

/// Brings one camera's images to the device, whatever their encoding.
pub(crate) struct MonoPreparer {
    lane: Lane,
    levels: Levels,
}

impl MonoPreparer {
    pub(crate) fn new(device: &Device) -> Self {
        Self {
            lane: Lane::new(device),
            levels: Levels::default(),
        }
    }

    /// Forgets which levels earlier 16-bit images used.
    pub(crate) fn reset(&mut self) {
        self.levels = Levels::default();
    }

    /// Queues `image`, and returns it in grey at 1/`downsample` of its size.
    pub(crate) fn submit(
        &mut self,
        image: RawImage<'_>,
        downsample: usize,
    ) -> Result<Grey<'_>, PrepareError> {
        let size = image.size().check()?;
        PrepareError::unless_at_least(size, downsample, "downsample")?;
        self.lane.upload(image, self.levels.observe(image))?;
        self.lane.make_grey(downsample)?;
        Ok(Grey {
            size: size.downsampled(downsample),
            plane: self.lane.grey().reduced,
            is_rescaled: self.lane.is_rescaled(),
        })
    }

    /// Queues `image`, and returns it in colour.
    pub(crate) fn submit_color(
        &mut self,
        image: RawImage<'_>,
    ) -> Result<Plane<'_, Bgr0>, PrepareError> {
        image.size().check()?;
        self.lane.upload(image, self.levels.observe(image))?;
        self.lane.make_color(1)?;
        Ok(self.lane.color().full)
    }
}

/// Decodes to grey on the host.
pub(crate) fn to_grey(image: RawImage<'_>) -> Image<u8> {
    decode(image)
}

/// Decodes to colour on the host.
pub(crate) fn to_rgb(image: RawImage<'_>) -> Image<Rgb> {
    decode(image).map(super::rgb)
}

fn decode<T: Pixel>(image: RawImage<'_>) -> Image<T> {
    let mut samples = vec![0; packed_len(image)];
    pack(image, Levels::default().observe(image), &mut samples);
    let mut decoded = Image::filled(image.size(), T::zeroed());
    let layout = image.encoding().layout();
    twin::decode(&samples, layout, image.size(), decoded.pixels_mut());
    decoded
}
