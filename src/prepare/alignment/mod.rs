//! Measures how well the live pair's rows agree, and what else it says of the calibration.

mod fit;
mod matches;
mod monitor;
mod report;

pub use fit::Alignment;
pub(super) use monitor::Monitor;
pub use report::{CalibrationHealth, CalibrationWarning};

#[cfg(test)]
mod tests;
