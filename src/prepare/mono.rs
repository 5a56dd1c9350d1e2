//! Decoding for the pipelines that have one camera.

use super::lane::Lane;
use super::pack::{BitDepth, pack, packed_len};
use super::twin::{self, Pixel};
use super::{Bgr0, PrepareError};
use crate::gpu::{Device, Plane};
use crate::image::{Image, RawImage, Rgb, Size};

/// Brings one camera's images to the device, whatever their encoding.
pub(crate) struct MonoPreparer {
    lane: Lane,
    bit_depth: BitDepth,
}

impl MonoPreparer {
    pub(crate) fn new(device: &Device) -> Self {
        Self {
            lane: Lane::new(device),
            bit_depth: BitDepth::default(),
        }
    }

    /// Forgets how many bits earlier 16-bit images used.
    pub(crate) fn reset(&mut self) {
        self.bit_depth = BitDepth::default();
    }

    /// Queues `image`, and returns it in grey at 1/`downsample` of its size.
    pub(crate) fn submit(
        &mut self,
        image: RawImage<'_>,
        downsample: usize,
    ) -> Result<(Size, Plane<'_, u8>), PrepareError> {
        let size = image.size().check()?;
        PrepareError::unless_at_least(size, downsample, "downsample")?;
        self.lane.upload(image, self.bit_depth.observe(image))?;
        self.lane.make_grey(downsample)?;
        Ok((size.downsampled(downsample), self.lane.grey().reduced))
    }

    /// Queues `image`, and returns it in colour.
    pub(crate) fn submit_color(
        &mut self,
        image: RawImage<'_>,
    ) -> Result<Plane<'_, Bgr0>, PrepareError> {
        image.size().check()?;
        self.lane.upload(image, self.bit_depth.observe(image))?;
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
    pack(image, BitDepth::default().observe(image), &mut samples);
    let mut decoded = Image::filled(image.size(), T::zeroed());
    let layout = image.encoding().layout();
    twin::decode(&samples, layout, image.size(), decoded.pixels_mut());
    decoded
}
