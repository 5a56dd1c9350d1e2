//! Carries out a [`PairPlan`] on an OpenCL device.

use super::{DeviceCamera, Grey, PairPlan, Prepared, Rectified};
use crate::convolution::{DeviceFilter, Format};
use crate::gpu::{Buffer, Frame, OnDevice, Result, Slot, Uploaded};
use crate::image::{Image, Pool, Rgb, rgb};

#[derive(Default)]
pub(crate) struct DevicePair {
    /// The left, the right and the colour camera.
    cameras: [DeviceCamera; 3],
    outside: [Uploaded<u8>; 2],
    prefilter: DeviceFilter,
    filtered: [Slot<u8>; 2],
    grey_pools: [Pool<u8>; 2],
    color_pool: Pool<Rgb>,
}

impl DevicePair {
    pub(crate) fn prepare<'a>(
        &mut self,
        frame: &mut Frame<'a>,
        plan: &PairPlan<'_>,
        rectified: &'a mut Rectified,
    ) -> Result<Prepared<OnDevice>> {
        let ([left, right, third], [left_source, right_source]) = (&mut self.cameras, &plan.sides);
        let size = plan.size;
        // All uploads come first, or the device would idle between kernels while the host copies.
        let samples = [
            left.upload(frame, left_source)?,
            right.upload(frame, right_source)?,
        ];
        let upload = |source| third.upload(frame, source);
        let color_samples = plan.color.as_ref().map(upload).transpose()?;

        let greys = [
            left.grey(frame, left_source, &samples[0])?,
            right.grey(frame, right_source, &samples[1])?,
        ];
        for (side, image) in rectified.grey.iter_mut().enumerate() {
            if plan.wanted.rectified[side] {
                frame.download_image(&greys[side], size, &self.grey_pools[side], image);
            }
        }
        let color = match plan.color.as_ref().zip(color_samples) {
            Some((source, samples)) => Some(third.color(frame, source, &samples)?),
            None if plan.wanted.any_color() => Some(left.color(frame, left_source, &samples[0])?),
            None => None,
        };
        if let Some(color) = color.as_ref().filter(|_| plan.wanted.rectified_color) {
            let (pool, image) = (self.color_pool.clone(), &mut rectified.color);
            frame.download(color, move |pixels| {
                let fill = |target: &mut Vec<_>| target.extend(pixels.iter().copied().map(rgb));
                *image = Some(Image::recycled(&pool, size, fill));
            });
        }

        let [left, right] = greys;
        let mut outside =
            |side: usize| self.outside[side].of(frame.gpu(), plan.outside[side].as_ref());
        let color = color.filter(|_| plan.wanted.color);
        Ok(Prepared {
            outside: [outside(0)?, outside(1)?],
            unfiltered: Grey::of(left_source, left.clone()),
            pair: self.prefilter(frame, plan, [left, right])?,
            color,
        })
    }

    fn prefilter(
        &mut self,
        frame: &mut Frame,
        plan: &PairPlan<'_>,
        mut pair: [Buffer<u8>; 2],
    ) -> Result<[Buffer<u8>; 2]> {
        let Some(filter) = &plan.prefilter else {
            (self.prefilter, self.filtered) = Default::default();
            return Ok(pair);
        };
        for (image, slot) in pair.iter_mut().zip(&mut self.filtered) {
            let layers = [slot.buffer(frame.gpu(), plan.size.area())?];
            self.prefilter
                .launch(frame, filter, (image, Format::of::<u8>(plan.size)), &layers)?;
            [*image] = layers;
        }
        Ok(pair)
    }
}
