//! Evidence that a frame's kernels ran to their end.
//!
//! A driver may kill a job, or skip it, and report success. So each work-group adds one to its
//! kernel's counter when all its work-items have ended (`PROVE` in `kernels/common.cl`), and the
//! host compares the counters with what it launched. They are never cleared, so a stale read-back
//! fails as well.

use super::backend::{Backend, Memory, Usage};
use super::{DeviceError, Result};

/// More than any frame has kernels.
const COUNTERS: usize = 64;

pub(super) struct Proof {
    pub(super) memory: Box<dyn Memory>,
    /// What the counters held before this frame.
    before: [u32; COUNTERS],
    /// For each counter in use, its kernel and the groups launched.
    launched: Vec<(&'static str, u32)>,
}

impl Proof {
    pub(super) fn new(backend: &dyn Backend) -> Result<Self> {
        let before = [0; COUNTERS];
        let memory = backend.allocate(size_of_val(&before), Usage::Kernels)?;
        memory.overwrite(bytemuck::bytes_of(&before))?;
        let launched = Vec::new();
        Ok(Self {
            memory,
            before,
            launched,
        })
    }

    /// Notes a launch, and returns the number of its counter.
    pub(super) fn expect(&mut self, kernel: &'static str, groups: usize) -> usize {
        let known = self.launched.iter().position(|&(name, _)| name == kernel);
        let number = known.unwrap_or_else(|| {
            assert!(
                self.launched.len() < COUNTERS,
                "a frame has too many kernels"
            );
            self.launched.push((kernel, 0));
            self.launched.len() - 1
        });
        let count = &mut self.launched[number].1;
        *count = count.wrapping_add(groups as u32);
        number
    }

    /// Judges the counters, as read after the frame. Only a proof that holds serves another.
    pub(super) fn check(mut self, counters: &[u32]) -> Result<Self> {
        let counts = self.before.iter_mut().zip(counters);
        for ((kernel, launched), (before, &now)) in self.launched.drain(..).zip(counts) {
            let finished = now.wrapping_sub(std::mem::replace(before, now));
            if finished != launched {
                return Err(DeviceError::Incomplete {
                    kernel,
                    launched,
                    finished,
                });
            }
        }
        Ok(self)
    }
}
