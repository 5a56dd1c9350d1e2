//! Evidence that a frame's kernels ran to their end.
//!
//! A driver may kill a job, or skip it, and report success. So each work-group adds one to its
//! kernel's counter when all its work-items have ended (`PROVE` in `kernels/common.cl`), and the
//! host compares the counters with what it launched. They are never cleared, so a stale read-back
//! fails as well.

use super::backend::{Backend, Memory, Usage};
use super::{DeviceError, Result, kernel_constants};

kernel_constants! {
    /// More than any frame has kernels.
    PROOF_COUNTERS: usize = 64;
    /// Copies of all counters, over which the groups spread. Atomics on one cache line take turns,
    /// which would cost a large GPU a tenth of a frame.
    PROOF_STRIPES: usize = 16;
}

pub(super) struct Proof {
    pub(super) memory: Box<dyn Memory>,
    /// What the counters held before this frame.
    before: [u32; PROOF_COUNTERS],
    /// For each counter in use, its kernel and the groups launched.
    launched: Vec<(&'static str, u32)>,
}

impl Proof {
    pub(super) fn new(backend: &dyn Backend) -> Result<Self> {
        let zeros = [0_u32; PROOF_STRIPES * PROOF_COUNTERS];
        let memory = backend.allocate(size_of_val(&zeros), Usage::Input)?;
        memory.overwrite(bytemuck::cast_slice(&zeros))?;
        Ok(Self {
            memory,
            before: [0; PROOF_COUNTERS],
            launched: Vec::new(),
        })
    }

    /// Notes a launch, and returns the number of its counter.
    pub(super) fn expect(&mut self, kernel: &'static str, groups: usize) -> usize {
        let known = self.launched.iter().position(|&(name, _)| name == kernel);
        let number = known.unwrap_or_else(|| {
            assert!(
                self.launched.len() < PROOF_COUNTERS,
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
        for (number, (kernel, launched)) in self.launched.drain(..).enumerate() {
            let stripes = counters[number..].iter().step_by(PROOF_COUNTERS);
            let now = stripes.fold(0_u32, |sum, &count| sum.wrapping_add(count));
            let finished = now.wrapping_sub(std::mem::replace(&mut self.before[number], now));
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
