//! Decodes, rectifies and downsamples camera images, and watches the pair's alignment.
//!
//! The host plans each frame, and a device or the reference carries the plan out. All but the
//! prefilter is integer arithmetic, so they give the same bits.

mod alignment;
mod borders;
mod camera;
mod error;
mod geometry;
mod levels;
mod luma;
mod mask;
mod matches;
mod pack;
mod pair;
mod plan;
mod preparer;
pub(crate) mod reference;
mod settings;
mod skew;
mod warning;

pub use alignment::Alignment;
pub(crate) use alignment::{Basis, Expectation};
pub(crate) use camera::DeviceCamera;
pub use error::PrepareError;
pub(crate) use luma::displacement;
pub(crate) use mask::{BEYOND, downsample_mask};
pub(crate) use pair::DevicePair;
pub use plan::Timing;
pub(crate) use plan::{Capture, Grey, PairPlan, Prepared, Rectified, Source, ToneMapper, Wanted};
pub(crate) use preparer::Preparer;
pub(crate) use reference::{to_grey, to_rgb};
pub use settings::{Prefilter, PrepareSettings};
pub use warning::{CalibrationHealth, CalibrationWarning};

#[cfg(test)]
mod tests;
