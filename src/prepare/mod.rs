//! Decodes, rectifies and downsamples camera images, and watches the pair's alignment.
//!
//! The host plans each frame, and a device or the reference carries the plan out. All but the
//! prefilter is integer arithmetic, so they give the same bits.

mod alignment;
mod camera;
mod error;
mod geometry;
mod levels;
mod pack;
mod pair;
mod plan;
mod preparer;
pub(crate) mod reference;
mod settings;

pub use alignment::{Alignment, CalibrationHealth, CalibrationWarning};
pub(crate) use camera::DeviceCamera;
pub use error::PrepareError;
pub(crate) use geometry::downsample_mask;
pub(crate) use pair::DevicePair;
pub(crate) use plan::{Grey, PairPlan, Prepared, Rectified, ToneMapper, Wanted};
pub(crate) use preparer::Preparer;
pub(crate) use reference::{to_grey, to_rgb};
pub use settings::{Prefilter, PrepareSettings};

#[cfg(test)]
mod tests;
