//! A frame's launches on a CUDA stream.

use std::ops::Range;
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use cudarc::driver::sys::{self, CUevent, CUresult, CUstream};

use super::context::{Context, call, check};
use crate::gpu::Result;
use crate::gpu::backend::{self, Kernel};
use crate::gpu::grid::Slice;

type ElapsedTime = unsafe extern "C" fn(*mut f32, CUevent, CUevent) -> CUresult;

/// The bindings have only this function's successor, which drivers before CUDA 12.8 lack.
static ELAPSED_TIME: LazyLock<Option<ElapsedTime>> = LazyLock::new(|| {
    // SAFETY: the type is that of cuda.h, and the library is never unloaded.
    unsafe {
        sys::culib()
            .get(b"cuEventElapsedTime")
            .ok()
            .map(|function| *function)
    }
});

pub(super) struct Commands {
    context: Arc<Context>,
    is_timed: bool,
    count: usize,
    /// If timed, one before the first command and one after each.
    events: Vec<CUevent>,
}

impl Commands {
    pub(super) fn begin(context: Arc<Context>, is_timed: bool) -> Self {
        Self {
            context,
            is_timed,
            count: 0,
            events: Vec::new(),
        }
    }

    fn queue(&mut self, command: impl FnOnce(CUstream) -> Result<()>) -> Result<()> {
        let mut mark = |stream, is_due: bool| {
            if is_due && self.is_timed {
                // SAFETY: the context is current, and the stream is its own.
                unsafe {
                    let event = call!(cuEventCreate(&out, 0))?;
                    self.events.push(event);
                    call!(cuEventRecord(event, stream))?;
                }
            }
            Result::<_>::Ok(())
        };
        self.count += 1;
        self.context.with(|stream| {
            mark(stream, self.count == 1)?;
            command(stream)?;
            mark(stream, true)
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
        assert_eq!(slice.first, [0, 0], "CUDA's launches are never cut");
        let [[across, down], [x, y]] =
            [slice.groups, slice.group].map(|size| size.map(|n| n as u32));
        let mut values = Vec::from_iter(
            arguments
                .iter()
                .map(|value| value.as_ptr().cast_mut().cast()),
        );
        let (kernel, values) = (
            with_exposed_provenance_mut(kernel.handle),
            values.as_mut_ptr(),
        );
        // SAFETY: the caller's contract; the driver copies the values before it returns.
        self.queue(|stream| unsafe {
            let result = sys::cuLaunchKernel(
                kernel,
                across,
                down,
                1,
                x,
                y,
                1,
                0,
                stream,
                values,
                null_mut(),
            );
            check(name, result)
        })
    }

    unsafe fn copy(&mut self, from: usize, to: usize, bytes: usize) -> Result<()> {
        // SAFETY: the caller's contract.
        self.queue(|stream| unsafe {
            call!(cuMemcpyDtoDAsync_v2(to as u64, from as u64, bytes, stream))
        })
    }

    fn submit(&mut self) -> Result<()> {
        Ok(())
    }

    fn wait(&mut self) -> Result<()> {
        self.context.wait()
    }

    fn spans(&self) -> Result<Vec<Range<Duration>>> {
        let (Some(&first), Some(elapsed)) = (self.events.first(), *ELAPSED_TIME) else {
            return Ok(vec![Range::default(); self.count]);
        };
        let since_first = |&event: &CUevent| {
            let mut ms = 0.0;
            // SAFETY: both events are live, and have been reached.
            check("cuEventElapsedTime", unsafe {
                elapsed(&mut ms, first, event)
            })?;
            Ok(Duration::try_from_secs_f32(ms / 1e3).unwrap_or_default())
        };
        let times: Vec<_> = self
            .context
            .with(|_| self.events.iter().map(since_first).collect())?;
        Ok(times.windows(2).map(|pair| pair[0]..pair[1]).collect())
    }
}

impl Drop for Commands {
    fn drop(&mut self) {
        // SAFETY: each event is live; the driver keeps one that is still queued.
        let destroy = |&event: &CUevent| unsafe { call!(cuEventDestroy_v2(event)) };
        self.context
            .with(|_| self.events.iter().try_for_each(destroy))
            .ok();
    }
}
