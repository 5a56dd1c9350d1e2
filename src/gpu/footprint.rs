//! What a frame will take of a device's memory, so that it can be refused before it takes any.

use std::ops::Add;

use super::{Gpu, Result};

/// In bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Footprint {
    /// What only kernels use.
    pub(crate) device: usize,
    /// Inputs and outputs, which have a second copy where the device does not share host memory.
    pub(crate) transferred: usize,
    /// Of one buffer.
    pub(crate) largest: usize,
}

impl Add for Footprint {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            device: self.device + other.device,
            transferred: self.transferred + other.transferred,
            largest: self.largest.max(other.largest),
        }
    }
}

impl Footprint {
    /// Of memory that only kernels use.
    pub(crate) fn device(bytes: usize) -> Self {
        Self {
            device: bytes,
            ..Self::default()
        }
    }

    /// Of one output.
    pub(crate) fn output(bytes: usize) -> Self {
        Self {
            device: 0,
            transferred: bytes,
            largest: bytes,
        }
    }

    pub(crate) fn total(self, gpu: &Gpu) -> usize {
        let copies = if gpu.info().shares_host_memory { 1 } else { 2 };
        self.device + copies * self.transferred
    }

    /// Refuses work that is past the device's limits.
    pub(crate) fn admit(self, gpu: &Gpu) -> Result<()> {
        gpu.admit(self.total(gpu), self.largest)
    }
}
