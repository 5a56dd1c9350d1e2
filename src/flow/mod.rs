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
//!     flow.process(&image, Duration::from_millis(millis), FlowOutputs::FLOW)
//! };
//! assert!(frame(0.0, 0)?.is_none());
//! let [u, v] = frame(1.5, 33)?.unwrap().flow.unwrap()[(24, 16)];
//! assert!((u - 1.5).abs() < 0.1 && v.abs() < 0.1);
//! # Ok::<(), parallax::flow::FlowError>(())
//! ```

mod constants;
mod device;
mod estimator;
mod frame;
mod motion;
mod pipeline;
mod reference;
mod relaxer;
mod scene_flow;
mod schedule;
mod settings;

pub(crate) use estimator::Step;
pub use frame::{FlowError, FlowFrame, FlowOutputs};
pub(crate) use motion::{Motion, MotionFrame, MotionOutputs, MotionSettings};
pub use pipeline::Flow;
pub use settings::{FlowMedian, FlowMethod, FlowPreset, FlowSettings};

#[cfg(test)]
mod tests;
