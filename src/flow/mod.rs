//! Optical flow by Horn and Schunck's method, and from it scene flow and time to contact.
//!
//! ```
//! use std::time::Duration;
//!
//! use parallax::flow::{Flow, FlowOutputs, FlowSettings};
//! use parallax::gpu::Device;
//! use parallax::image::{Image, Size};
//!
//! let mut flow = Flow::new(&Device::reference(), FlowSettings::default())?;
//! let mut frame = |shift: f32, millis| {
//!     let grey = |x, y| 128.0 + 90.0 * ((x as f32 - shift) / 3.0).sin() * (y as f32 / 4.0).cos();
//!     let image = Image::from_fn(Size::new(48, 32), |x, y| grey(x, y) as u8);
//!     flow.process(&(&image).into(), Duration::from_millis(millis), FlowOutputs::FLOW)
//! };
//! assert!(frame(0.0, 0)?.is_none());
//! let [u, v] = frame(1.5, 33)?.unwrap().flow.unwrap()[(24, 16)];
//! assert!((u - 1.5).abs() < 0.1 && v.abs() < 0.1);
//! # Ok::<(), parallax::flow::FlowError>(())
//! ```

mod algorithm;
mod estimator;
mod kernels;
mod output;
mod relaxer;
mod scene_flow;
mod settings;
mod twin;

use std::time::Duration;

pub(crate) use estimator::{Estimator, Step};
pub(crate) use scene_flow::{DepthInput, SceneFlow, SceneOutputs};
pub use settings::{FlowMedian, FlowMethod, FlowPreset, FlowSettings};

use crate::gpu::{Device, DeviceError, Timings};
use crate::image::{Image, RawImage, Rgb};
use crate::params::ParameterError;
use crate::prepare::{MonoPreparer, PrepareError};

/// Why there is no flow.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FlowError {
    /// The settings were refused.
    #[error(transparent)]
    Settings(#[from] ParameterError),
    /// The device failed, or the frame does not fit it.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The image cannot be used.
    #[error(transparent)]
    Input(PrepareError),
}

impl From<PrepareError> for FlowError {
    fn from(error: PrepareError) -> Self {
        match error {
            PrepareError::Device(error) => Self::Device(error),
            error => Self::Input(error),
        }
    }
}

bitflags::bitflags! {
    /// Which fields of a [`FlowFrame`] to compute.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FlowOutputs: u32 {
        /// [`FlowFrame::flow`].
        const FLOW = 1;
        /// [`FlowFrame::color`].
        const COLOR = 1 << 1;
    }
}

/// The motion between two frames, at the pixels of the earlier one.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FlowFrame {
    /// `[u, v]`: the pixel at (x, y) moved to (x + u, y + v). Always finite.
    pub flow: Option<Image<[f32; 2]>>,
    /// The direction as hue, with red to the right, and the length as saturation.
    pub color: Option<Image<Rgb>>,
    /// Where the device's time went.
    pub timings: Timings,
}

/// Optical flow for one camera. The previous frame and its flow stay on the device.
pub struct Flow {
    device: Device,
    preparer: MonoPreparer,
    estimator: Estimator,
}

impl Flow {
    /// Builds the kernels.
    ///
    /// # Errors
    /// If a setting is out of range, or the device's compiler fails.
    pub fn new(device: &Device, settings: FlowSettings) -> Result<Self, FlowError> {
        let estimator = Estimator::new(device, settings)?;
        estimator.build()?;
        Ok(Self {
            device: device.clone(),
            preparer: MonoPreparer::new(device),
            estimator,
        })
    }

    /// Changes the settings. Another `method`, `levels` or `skip_levels` may start over.
    ///
    /// # Errors
    /// If a setting is out of range; the old ones then stay.
    pub fn configure(&mut self, settings: FlowSettings) -> Result<(), FlowError> {
        Ok(self.estimator.configure(settings)?)
    }

    /// Forgets the previous frame.
    pub fn reset(&mut self) {
        self.preparer.reset();
        self.estimator.reset();
    }

    /// The flow from the previous frame to `image`, which was taken at `stamp` on any clock.
    ///
    /// There is none for the first frame, nor for one that starts over: after a failure, with a new
    /// size, after more than `max_gap`, or with a stamp that is not later than the last.
    ///
    /// # Errors
    /// If the device fails, or has too little memory for the image.
    pub fn process(
        &mut self,
        image: &RawImage<'_>,
        stamp: Duration,
        wanted: FlowOutputs,
    ) -> Result<Option<FlowFrame>, FlowError> {
        let stamp = i64::try_from(stamp.as_nanos()).unwrap_or(i64::MAX);
        let grey = self.preparer.submit(*image, 1)?;
        self.estimator.submit(stamp, grey, wanted)?;
        let timings = self.device.finish()?;
        let frame = self.estimator.collect()?;
        Ok(frame.map(|frame| FlowFrame { timings, ..frame }))
    }
}

#[cfg(test)]
mod tests;
