//! A frame in flight.

use std::ptr::null;
use std::sync::Arc;

use bytemuck::Pod;
use opencl3::command_queue::enqueue_copy_buffer;
use opencl3::event::Event;
use opencl3::memory::{CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};

use super::memory::Memory;
use super::timing::{Launch, check_status};
use super::{Arg, Buffer, DeviceError, DeviceKind, During, Gpu, Grid, Program, Result, Timings};
use crate::image::{Image, Pool, Size};

/// All that is queued on the device for one frame: uploads, launches and read-backs.
///
/// [`finish`](Self::finish) waits once, and then delivers the results to the places that the frame
/// has borrowed for `'a`. After an error nothing more is queued, and `finish` returns it. A frame
/// that fails or is dropped drains the queue, and leaves nothing for the next to build on.
pub(crate) struct Frame<'a> {
    gpu: Gpu,
    launches: Vec<Launch>,
    transfers: Vec<Transfer<'a>>,
    on_success: Vec<Box<dyn FnOnce() + 'a>>,
    error: Option<DeviceError>,
    is_drained: bool,
}

/// Memory that returns to the host at the frame's end.
struct Transfer<'a> {
    memory: Arc<Memory>,
    is_input: bool,
    readers: Vec<Reader<'a>>,
}

type Reader<'a> = Box<dyn FnOnce(&[u8]) + 'a>;

impl<'a> Frame<'a> {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            launches: Vec::new(),
            transfers: Vec::new(),
            on_success: Vec::new(),
            error: None,
            is_drained: false,
        }
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Has `fill` write all of an input. Each frame that uses the buffer must do this first.
    pub(crate) fn upload(&mut self, buffer: &Buffer<u8>, fill: impl FnOnce(&mut [u8])) {
        self.transfer(&buffer.memory).is_input = true;
        self.queue("upload", 0, |_| buffer.memory.upload(fill).map(|()| None));
    }

    /// Queues a kernel, whose time is reported under its name.
    ///
    /// Kernels are trusted to stay within the buffers that their pipeline sizes for them; the
    /// tests check that under Oclgrind.
    pub(crate) fn launch(
        &mut self,
        of: &Program,
        name: &'static str,
        grid: Grid,
        args: &[&dyn Arg],
    ) {
        self.queue(name, grid.traffic, |gpu| {
            of.kernel(name).enqueue(gpu, name, grid, args)
        });
    }

    /// Queues a copy between buffers of one length.
    pub(crate) fn copy<T>(&mut self, source: &Buffer<T>, target: &Buffer<T>) {
        let [from, to] = [source, target].map(|buffer| buffer.memory.handle());
        let (queue, bytes) = (self.gpu.0.queue.get(), source.bytes());
        self.queue("copy", 2 * bytes, |_| {
            // SAFETY: both handles are live, and the driver checks the ranges and their overlap.
            let event = unsafe { enqueue_copy_buffer(queue, from, to, 0, 0, bytes, 0, null()) };
            Ok(Some(Event::new(event.during("clEnqueueCopyBuffer")?)))
        });
    }

    /// Shows `read` what `buffer` holds after the frame's last launch.
    pub(crate) fn download<T: Pod>(&mut self, buffer: &Buffer<T>, read: impl FnOnce(&[T]) + 'a) {
        let reader = Box::new(|bytes: &[u8]| read(bytemuck::cast_slice(bytes)));
        self.transfer(&buffer.memory).readers.push(reader);
    }

    /// [`download`](Self::download) into an image whose memory comes from `pool`.
    pub(crate) fn download_image<T: Pod>(
        &mut self,
        buffer: &Buffer<T>,
        size: Size,
        pool: &Pool<T>,
        image: &'a mut Option<Image<T>>,
    ) {
        let pool = pool.clone();
        self.download(buffer, move |pixels| {
            let fill = |target: &mut Vec<T>| target.extend_from_slice(&pixels[..size.area()]);
            *image = Some(Image::recycled(&pool, size, fill));
        });
    }

    /// Whether kernels can work in the host's own memory, which saves more time than a small filter
    /// takes on a CPU. A GPU would have to pin the pages of each frame.
    pub(crate) fn can_borrow(&self) -> bool {
        self.gpu.info().kind == DeviceKind::Cpu && self.gpu.info().shares_host_memory
    }

    /// `input` as a buffer that this frame's kernels read. No other frame may use it.
    pub(crate) fn borrow(&mut self, input: &'a [u8]) -> Result<Buffer<u8>> {
        let host = std::ptr::from_ref(input).cast_mut();
        // SAFETY: the borrow lasts until the frame has drained, and nothing writes through it.
        let memory = unsafe { Memory::lent(&self.gpu, host, CL_MEM_READ_ONLY) }?;
        Ok(Buffer::new(memory, input.len()))
    }

    /// `output` as a buffer that this frame's kernels write. No other frame may use it.
    pub(crate) fn borrow_mut(&mut self, output: &'a mut [u8]) -> Result<Buffer<u8>> {
        let len = output.len();
        // SAFETY: the borrow lasts until the frame has drained.
        let memory = unsafe { Memory::lent(&self.gpu, output, CL_MEM_READ_WRITE) }?;
        let buffer = Buffer::new(memory, len);
        // A driver may work on a copy all the same, and brings it back only for a mapping.
        self.download(&buffer, |_| ());
        Ok(buffer)
    }

    /// Leaves `value` for the next frame, if this one succeeds. Until then `place` is empty.
    pub(crate) fn carry<T>(&mut self, place: &'a mut Option<T>, value: T) {
        *place = None;
        self.on_success.push(Box::new(|| *place = Some(value)));
    }

    /// Queues the read-backs, waits for the device, and delivers the results.
    pub(crate) fn finish(mut self) -> Result<Timings> {
        self.error.take().map_or(Ok(()), Err)?;
        let mut returns = Vec::new();
        for t in &self.transfers {
            returns.push(t.memory.queue_return(!t.readers.is_empty(), t.is_input)?);
        }
        self.gpu.0.queue.finish().during("clFinish")?;
        self.is_drained = true;
        let timings = Timings::of(&self.launches)?;
        for (t, returning) in self.transfers.iter_mut().zip(returns) {
            if let Some(event) = &returning.ready {
                check_status(event, "a read-back")?;
            }
            let read = |bytes: &[u8]| t.readers.drain(..).for_each(|reader| reader(bytes));
            // SAFETY: this memory gave `returning`, whose event was just checked.
            unsafe { t.memory.complete_return(returning, read) }?;
        }
        self.on_success.drain(..).for_each(|step| step());
        Ok(timings)
    }

    /// Runs `step` unless the frame has failed, and times the event that it returns.
    fn queue(
        &mut self,
        name: &'static str,
        traffic: usize,
        step: impl FnOnce(&Gpu) -> Result<Option<Event>>,
    ) {
        match self.error.is_none().then(|| step(&self.gpu)) {
            Some(Ok(Some(event))) => self.launches.push(Launch {
                name,
                traffic,
                event,
            }),
            Some(Err(error)) => self.error = Some(error),
            _ => {}
        }
    }

    fn transfer(&mut self, memory: &Arc<Memory>) -> &mut Transfer<'a> {
        let is_it = |transfer: &Transfer| Arc::ptr_eq(&transfer.memory, memory);
        let known = self.transfers.iter().position(is_it);
        let place = known.unwrap_or_else(|| {
            self.transfers.push(Transfer {
                memory: memory.clone(),
                is_input: false,
                readers: Vec::new(),
            });
            self.transfers.len() - 1
        });
        &mut self.transfers[place]
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        if !self.is_drained {
            // The frame is lost already, and a device that is lost too fails the next one.
            self.gpu.0.queue.finish().ok();
        }
    }
}
