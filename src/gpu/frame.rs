//! A frame in flight.

use std::sync::Arc;

use bytemuck::Pod;

use super::buffer::Allocation;
use super::launches::Launches;
use super::{Arg, Buffer, DeviceKind, Gpu, Grid, Program, Result, Timings};
use crate::image::{Image, Pool, Size};

/// All that is queued on the device for one frame: uploads, launches and read-backs.
///
/// [`finish`](Self::finish) waits once, and then delivers the results to the places that the frame
/// has borrowed for `'a`. After an error nothing more is queued, and `finish` returns it. A frame
/// that fails or is dropped drains the queue, and leaves nothing for the next to build on.
pub(crate) struct Frame<'a> {
    gpu: Gpu,
    /// The first error takes their place.
    launches: Result<Launches>,
    transfers: Vec<Transfer<'a>>,
    on_success: Vec<Box<dyn FnOnce() + 'a>>,
}

/// Memory that returns to the host at the frame's end.
struct Transfer<'a> {
    memory: Arc<Allocation>,
    is_input: bool,
    readers: Vec<Reader<'a>>,
}

type Reader<'a> = Box<dyn FnOnce(&[u8]) + 'a>;

impl<'a> Frame<'a> {
    pub(crate) fn new(gpu: &Gpu) -> Self {
        Self {
            gpu: gpu.clone(),
            launches: Launches::begin(gpu),
            transfers: Vec::new(),
            on_success: Vec::new(),
        }
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Has `fill` write all of an input. Each frame that uses the buffer must do this first.
    pub(crate) fn upload(&mut self, buffer: &Buffer<u8>, mut fill: impl FnMut(&mut [u8])) {
        self.transfer(&buffer.memory).is_input = true;
        self.queue(|_| buffer.memory.upload(&mut fill));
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
        self.queue(|launches| launches.launch(of, name, grid, args));
    }

    /// Queues a copy between buffers of one length.
    pub(crate) fn copy<T>(&mut self, source: &Buffer<T>, target: &Buffer<T>) {
        self.queue(|launches| launches.copy(source, target));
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
        unsafe { self.lend(host, false) }
    }

    /// `output` as a buffer that this frame's kernels write. No other frame may use it.
    pub(crate) fn borrow_mut(&mut self, output: &'a mut [u8]) -> Result<Buffer<u8>> {
        // SAFETY: the borrow lasts until the frame has drained.
        let buffer = unsafe { self.lend(output, true) }?;
        // A driver may work on a copy all the same, and brings it back only for a mapping.
        self.download(&buffer, |_| ());
        Ok(buffer)
    }

    /// # Safety
    /// `host` must stay valid, and be changed by nothing else, until the frame has drained.
    unsafe fn lend(&self, host: *mut [u8], is_written: bool) -> Result<Buffer<u8>> {
        self.gpu.admit(host.len(), host.len())?;
        // SAFETY: the caller's contract.
        let memory = unsafe { self.gpu.0.backend.lend(host, is_written) }?;
        Ok(Buffer::new(&self.gpu, memory, host.len(), 0))
    }

    /// Leaves `value` for the next frame, if this one succeeds. Until then `place` is empty.
    pub(crate) fn carry<T>(&mut self, place: &'a mut Option<T>, value: T) {
        *place = None;
        self.on_success.push(Box::new(|| *place = Some(value)));
    }

    /// Queues the read-backs, waits for the device, and delivers the results if all of it ran.
    pub(crate) fn finish(mut self) -> Result<Timings> {
        let (mut launches, mut returns) = (self.launches?, Vec::new());
        for Transfer {
            memory,
            is_input,
            readers,
        } in &mut self.transfers
        {
            returns.push((
                memory.queue_return(!readers.is_empty(), *is_input)?,
                readers,
            ));
        }
        let timings = launches.finish()?;
        for (returning, readers) in returns {
            let mut read = |bytes: &[u8]| readers.drain(..).for_each(|reader| reader(bytes));
            // SAFETY: the launches have waited for the queue.
            unsafe { returning.complete(&mut read) }?;
        }
        self.on_success.into_iter().for_each(|step| step());
        Ok(timings)
    }

    /// Runs `step` unless the frame has failed.
    fn queue(&mut self, step: impl FnOnce(&mut Launches) -> Result<()>) {
        if let Ok(Err(error)) = self.launches.as_mut().map(step) {
            self.launches = Err(error);
        }
    }

    fn transfer(&mut self, memory: &Arc<Allocation>) -> &mut Transfer<'a> {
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
