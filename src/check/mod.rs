//! No device is trusted before it has given the reference's results on a small, known input.

mod case;
mod comparison;
mod open;
mod runs;

pub(crate) use case::{CASES, Pipeline};
pub(crate) use open::{Checker, choose};

#[cfg(test)]
mod tests;
