//! A frame's launches on an OpenCL queue.

use std::ops::Range;
use std::ptr::{null, with_exposed_provenance_mut};
use std::sync::Arc;
use std::time::Duration;

use opencl3::command_queue::enqueue_copy_buffer;
use opencl3::event::Event;
use opencl3::kernel::set_kernel_arg;

use super::queue::{During, Queue, check_status};
use crate::gpu::Result;
use crate::gpu::backend::{self, Kernel};
use crate::gpu::grid::Slice;

pub(super) struct Commands {
    queue: Arc<Queue>,
    is_timed: bool,
    events: Vec<(&'static str, Event)>,
}

impl Commands {
    pub(super) fn begin(queue: Arc<Queue>, is_timed: bool) -> Result<Self> {
        queue.set_timed(is_timed)?;
        let events = Vec::new();
        Ok(Self {
            queue,
            is_timed,
            events,
        })
    }
}

impl backend::Commands for Commands {
    unsafe fn launch(
        &mut self,
        name: &'static str,
        kernel: Kernel,
        slice: Slice,
        arguments: &[&[u8]],
    ) -> Result<()> {
        let (queue, kernel) = (
            self.queue.lock(),
            with_exposed_provenance_mut(kernel.handle),
        );
        for (index, value) in (0..).zip(arguments) {
            // SAFETY: the caller's contract; the driver checks the index and the size.
            unsafe { set_kernel_arg(kernel, index, value.len(), value.as_ptr().cast()) }
                .during("clSetKernelArg")?;
        }
        let items = [0, 1].map(|axis| slice.groups[axis] * slice.group[axis]);
        let sizes = [slice.offset(), items, slice.group];
        let [first, items, group] = sizes.each_ref().map(|size| size.as_ptr());
        // SAFETY: every argument is set, and the arrays have the two dimensions stated.
        let event = unsafe { queue.enqueue_nd_range_kernel(kernel, 2, first, items, group, &[]) };
        self.events.push((name, event.during(name)?));
        Ok(())
    }

    unsafe fn copy(&mut self, from: usize, to: usize, bytes: usize) -> Result<()> {
        let (queue, [from, to]) = (
            self.queue.lock(),
            [from, to].map(with_exposed_provenance_mut),
        );
        // SAFETY: the caller's contract.
        let event = unsafe { enqueue_copy_buffer(queue.get(), from, to, 0, 0, bytes, 0, null()) };
        self.events
            .push(("copy", Event::new(event.during("clEnqueueCopyBuffer")?)));
        Ok(())
    }

    fn submit(&mut self) -> Result<()> {
        self.queue.lock().flush().during("clFlush")
    }

    fn wait(&mut self) -> Result<()> {
        self.queue.lock().finish().during("clFinish")
    }

    fn spans(&self) -> Result<Vec<Range<Duration>>> {
        let span = |(name, event): &(&'static str, Event)| {
            check_status(event, name)?;
            // Some drivers keep no times, which is no reason to lose the frame.
            let times = self.is_timed.then(|| {
                let start = event.profiling_command_start().ok()?;
                Some([start, event.profiling_command_end().ok()?])
            });
            let [start, end] = times
                .flatten()
                .unwrap_or_default()
                .map(Duration::from_nanos);
            Ok(start..end)
        };
        self.events.iter().map(span).collect()
    }
}
