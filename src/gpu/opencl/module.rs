//! A built OpenCL program.

use std::collections::HashMap;

use opencl3::device::Device;
use opencl3::kernel::{self as cl, create_program_kernels};
use opencl3::program::Program;

use super::queue::During;
use crate::gpu::Result;
use crate::gpu::backend::{self, Kernel};

pub(super) struct Module {
    kernels: HashMap<String, (Kernel, cl::Kernel)>,
    program: Program,
}

// SAFETY: of a kernel's calls, only setting its arguments is not thread-safe, and the queue's lock
// guards that.
unsafe impl Sync for Module {}

impl Module {
    pub(super) fn new(program: Program, device: Device) -> Result<Self> {
        let describe = |owner: cl::Kernel| {
            let (name, call) = (owner.function_name(), "clGetKernelWorkGroupInfo");
            let kernel = Kernel {
                handle: owner.get().expose_provenance(),
                max_group: owner.get_work_group_size(device.id()).during(call)?,
                scratch: owner.get_private_mem_size(device.id()).during(call)? as usize,
            };
            let name = name.during("clGetKernelInfo")?;
            tracing::debug!("kernel {name} has {} bytes of scratch", kernel.scratch);
            Ok((name, (kernel, owner)))
        };
        let kernels = create_program_kernels(&program).during("clCreateKernelsInProgram")?;
        let kernels = kernels.into_iter().map(describe).collect::<Result<_>>()?;
        Ok(Self { kernels, program })
    }
}

impl backend::Module for Module {
    fn kernel(&self, name: &'static str) -> Result<Kernel> {
        Ok(self.kernels[name].0)
    }

    fn binary(&self) -> Option<Vec<u8>> {
        self.program.get_binaries().ok()?.pop()
    }
}
