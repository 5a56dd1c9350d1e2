//! Measures how well the live pair's rows agree, and what that says of the calibration.
//!
//! Points are matched in the images as they come. Each explanation of how those relate to the
//! calibration is then tried on the points alone, and the one under which the rows agree is true.

mod fit;
mod hypothesis;
mod judge;
mod monitor;

pub use fit::Alignment;
pub(super) use judge::Judge;
pub(crate) use judge::{Basis, Expectation};
pub(super) use monitor::Monitor;

#[cfg(test)]
mod tests;
