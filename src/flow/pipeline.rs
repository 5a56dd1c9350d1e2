//! One camera's images to their flow, on a device or through the reference.

use std::time::Duration;

use super::estimator::Estimator;
use super::{FlowError, FlowFrame, FlowOutputs, FlowSettings, Step, device};
use crate::gpu::{Device, Frame};
use crate::image::{RawImage, Size};
use crate::params::Table;
use crate::prepare::{self, DeviceCamera, Grey, PrepareError, ToneMapper};

/// Optical flow for one camera. The previous frame and its flow stay on the device.
pub struct Flow {
    device: Device,
    settings: FlowSettings,
    tone_mapper: ToneMapper,
    camera: DeviceCamera,
    estimator: Estimator,
}

impl Flow {
    /// Builds the kernels.
    ///
    /// # Errors
    /// If a setting is out of range, or the device's compiler fails.
    pub fn new(device: &Device, settings: FlowSettings) -> Result<Self, FlowError> {
        settings.validate()?;
        device.gpu().map(device::program).transpose()?;
        Ok(Self {
            device: device.clone(),
            settings,
            tone_mapper: ToneMapper::default(),
            camera: DeviceCamera::default(),
            estimator: Estimator::default(),
        })
    }

    /// Changes the settings. Another `method`, `levels` or `skip_levels` may start over.
    ///
    /// # Errors
    /// If a setting is out of range; the old ones then stay.
    pub fn configure(&mut self, settings: FlowSettings) -> Result<(), FlowError> {
        settings.validate()?;
        self.settings = settings;
        Ok(())
    }

    /// Forgets the previous frame.
    pub fn reset(&mut self) {
        self.tone_mapper.reset();
        self.estimator.reset();
    }

    /// The flow from the previous frame to `image`, which was taken at `stamp` on any clock.
    ///
    /// There is none for the first frame, nor for one that starts over: after a failure, with a new
    /// size, after more than `max_gap`, or with a stamp that is not later than the last.
    ///
    /// # Errors
    /// If the device fails, or has too little memory for the image.
    pub fn process<'a>(
        &mut self,
        image: impl Into<RawImage<'a>>,
        stamp: Duration,
        wanted: FlowOutputs,
    ) -> Result<Option<FlowFrame>, FlowError> {
        let stamp = i64::try_from(stamp.as_nanos()).unwrap_or(i64::MAX);
        let (step, frame) = self.advance(image.into(), 1, stamp, wanted)?;
        Ok(matches!(step, Step::Pair(_)).then_some(frame))
    }

    /// [`process`](Self::process) at 1/`downsample` of the size, with a stamp in nanoseconds.
    pub(crate) fn advance(
        &mut self,
        image: RawImage<'_>,
        downsample: usize,
        stamp: i64,
        wanted: FlowOutputs,
    ) -> Result<(Step, FlowFrame), FlowError> {
        Self::output_size(image, downsample)?;
        let (source, settings) = (self.tone_mapper.source(image, downsample), &self.settings);
        let mut result = FlowFrame::default();
        let Some(gpu) = self.device.gpu() else {
            let grey = prepare::reference::grey(&source);
            let input = (settings, &grey, stamp, wanted);
            let (step, _) = self.estimator.reference(input, &mut result);
            return Ok((step, result));
        };
        let mut frame = Frame::new(gpu);
        let samples = self.camera.upload(&mut frame, &source)?;
        let pixels = self.camera.grey(&mut frame, &source, &samples)?;
        let input = (settings, &Grey::of(&source, pixels), stamp, wanted);
        let (step, _) = self.estimator.launch(&mut frame, input, &mut result)?;
        result.timings = frame.finish()?;
        Ok((step, result))
    }

    pub(crate) fn output_size(
        image: RawImage<'_>,
        downsample: usize,
    ) -> Result<Size, PrepareError> {
        PrepareError::unless_at_least(image.size().check()?, downsample, "downsample")?;
        Ok(image.size().downsampled(downsample))
    }

    /// Forgets the previous frame, and frees the buffers.
    pub(crate) fn release(&mut self) {
        (self.camera, self.estimator) = Default::default();
    }
}
