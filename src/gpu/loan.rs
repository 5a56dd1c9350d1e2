//! Kernels on the caller's own memory. On a CPU, a copy in and out can take longer than the work.

use std::ffi::c_void;

use opencl3::memory::{
    self, CL_MAP_READ, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, ClMem,
};
use opencl3::types::{cl_mem, cl_mem_flags};

use super::host_buffer::Mapping;
use super::{Arg, DeviceError, DeviceKind, During, Gpu, Timings};

/// Host memory as a buffer. It exists only within [`Gpu::run_in_place`].
pub(super) struct Loan<'a> {
    gpu: &'a Gpu,
    memory: memory::Buffer<u8>,
    bytes: usize,
}

impl Gpu {
    /// Whether [`run_in_place`](Self::run_in_place) saves the copies. A GPU would have to pin the
    /// pages of each frame.
    pub(crate) fn works_in_place(&self) -> bool {
        self.info().kind == DeviceKind::Cpu && self.info().shares_host_memory
    }

    /// Has `launch` queue a frame from `input` to `outputs`, and finishes it. None may be empty.
    pub(crate) fn run_in_place(
        &self,
        input: &[u8],
        outputs: &mut [&mut [u8]],
        launch: impl FnOnce(&dyn Arg, &[&dyn Arg]) -> Result<(), DeviceError>,
    ) -> Result<Timings, DeviceError> {
        // SAFETY: the slices outlive the loans, which are dropped here. Kernels only read `input`.
        let (input, outputs) = unsafe {
            let lend = |output: &mut &mut [u8]| {
                Loan::new(
                    self,
                    output.as_mut_ptr().cast(),
                    output.len(),
                    CL_MEM_READ_WRITE,
                )
            };
            let source = input.as_ptr().cast_mut().cast();
            (
                Loan::new(self, source, input.len(), CL_MEM_READ_ONLY)?,
                outputs
                    .iter_mut()
                    .map(lend)
                    .collect::<Result<Vec<_>, _>>()?,
            )
        };
        launch(
            &input,
            &Vec::from_iter(outputs.iter().map(|loan| loan as &dyn Arg)),
        )?;
        // A driver may work on a copy all the same, and brings it back only for a mapping.
        for loan in &outputs {
            let (_mapping, ready) = Mapping::new(self, loan.handle(), loan.bytes, CL_MAP_READ)?;
            ready.wait().during("clWaitForEvents")?;
        }
        self.finish()
    }
}

impl<'a> Loan<'a> {
    /// # Safety
    /// `host` must point to `bytes` bytes that nothing else changes until the loan is dropped.
    unsafe fn new(
        gpu: &'a Gpu,
        host: *mut c_void,
        bytes: usize,
        access: cl_mem_flags,
    ) -> Result<Self, DeviceError> {
        gpu.admit(bytes, bytes)?;
        let flags = access | CL_MEM_USE_HOST_PTR;
        // SAFETY: the caller's contract.
        let memory = unsafe { memory::Buffer::create(&gpu.0.context, flags, bytes, host) };
        let memory = memory.during("clCreateBuffer")?;
        Ok(Self { gpu, memory, bytes })
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.memory.get()
    }
}

impl Drop for Loan<'_> {
    /// After a failure, kernels may still be at work on the memory.
    fn drop(&mut self) {
        if let Err(error) = self.gpu.0.queue.finish().during("clFinish") {
            self.gpu.defer(error);
        }
    }
}
