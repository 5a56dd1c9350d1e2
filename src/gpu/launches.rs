//! A frame's launches: cut into short submissions, proved and timed.

use std::sync::atomic::Ordering;
use std::time::Instant;

use super::backend::Commands;
use super::proof::Proof;
use super::{Arg, Buffer, DeviceError, Gpu, Grid, Parameters, Program, Result, Timings, lock};

/// Dropped unfinished, it drains the queue.
pub(super) struct Launches {
    gpu: Gpu,
    commands: Box<dyn Commands>,
    /// `None` before the first launch.
    proof: Option<(Proof, Instant)>,
    /// The name and the traffic of each command.
    queued: Vec<(&'static str, usize)>,
    instructions: u64,
    /// Of those, the ones since the last submission.
    pending: u64,
    is_drained: bool,
}

impl Launches {
    pub(super) fn begin(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            commands: gpu
                .0
                .backend
                .begin(gpu.0.is_timed.load(Ordering::Relaxed))?,
            proof: None,
            queued: Vec::new(),
            instructions: 0,
            pending: 0,
            is_drained: false,
        })
    }

    pub(super) fn launch(
        &mut self,
        program: &Program,
        name: &'static str,
        grid: Grid,
        arguments: &[&dyn Arg],
    ) -> Result<()> {
        let (kernel, shared) = (program.kernel(name)?, &self.gpu.0);
        let whole = grid.whole(kernel.max_group);
        let what = format_args!("kernel {name} (work-items in a group)");
        DeviceError::unless_within(what, whole.group[0] * whole.group[1], kernel.max_group)?;
        let (proof, _) = match &mut self.proof {
            Some(begun) => begun,
            none => {
                let spare = lock(&shared.proofs).pop();
                let proof = spare.map_or_else(|| Proof::new(&*shared.backend), Ok)?;
                none.insert((proof, Instant::now()))
            }
        };
        let mut parameters = Parameters::default();
        arguments.bind(&mut parameters);
        parameters.push(proof.memory.handle());
        proof.expect(name, whole.count()).bind(&mut parameters);

        let (budget, values, mut traffic) =
            (shared.pace.budget(), parameters.values(), grid.traffic);
        #[cfg(test)]
        let budget = super::testing::budget(&self.gpu, grid).unwrap_or(budget);
        let of_a_group = (grid.instructions() / whole.count().max(1) as u64).max(1);
        for slice in whole.cut((budget / of_a_group).try_into().unwrap_or(usize::MAX)) {
            let instructions = of_a_group * slice.count() as u64;
            if self.pending > 0 && self.pending + instructions > budget {
                self.commands.submit()?;
                self.pending = 0;
            }
            // SAFETY: the program and the buffers are borrowed, and a back end frees nothing that
            // queued work uses. A launcher's arguments fit its kernel: the tests run each on
            // OpenCL, which checks their number and sizes.
            unsafe { self.commands.launch(name, kernel, slice, &values) }?;
            self.queued.push((name, std::mem::take(&mut traffic)));
            self.pending += instructions;
            self.instructions += instructions;
        }
        Ok(())
    }

    pub(super) fn copy<T>(&mut self, source: &Buffer<T>, target: &Buffer<T>) -> Result<()> {
        let bytes = source.bytes().min(target.bytes());
        let [from, to] = [source, target].map(|buffer| buffer.memory.handle());
        // SAFETY: both buffers are borrowed, and hold `bytes`.
        unsafe { self.commands.copy(from, to, bytes) }?;
        self.queued.push(("copy", 2 * bytes));
        Ok(())
    }

    /// Waits for all that is queued, and succeeds only if every work-group reached its end.
    pub(super) fn finish(&mut self) -> Result<Timings> {
        let (begun, mut counters) = (self.proof.take(), Vec::new());
        let memory = begun.as_ref().map(|(proof, _)| &proof.memory);
        let returning = memory
            .map(|memory| memory.queue_return(true, false))
            .transpose()?;
        self.commands.wait()?;
        self.is_drained = true;
        let spans = self.commands.spans()?;
        let mut read = |bytes: &[u8]| counters.extend_from_slice(bytemuck::cast_slice(bytes));
        // SAFETY: the queue was just waited for.
        returning.map_or(Ok(()), |returning| unsafe { returning.complete(&mut read) })?;
        let mut timings = Timings::of(&self.queued, &spans);
        if let Some((proof, start)) = begun {
            let proof = proof.check(&counters)?;
            lock(&self.gpu.0.proofs).push(proof);
            let elapsed = start.elapsed();
            self.gpu.0.pace.observe(self.instructions, elapsed);
            if timings.device.is_zero() {
                timings.device = elapsed;
            }
        }
        Ok(timings)
    }
}

impl Drop for Launches {
    fn drop(&mut self) {
        if !self.is_drained {
            // The frame is lost already, and a device that is lost too fails the next one.
            self.commands.wait().ok();
        }
    }
}
