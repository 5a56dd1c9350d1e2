//! An open OpenCL device.

use std::sync::Arc;

use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::program::Program;

use super::commands::Commands;
use super::memory::Memory;
use super::module::Module;
use super::queue::{During, Queue};
use crate::gpu::backend::{self, Backend, Usage};
use crate::gpu::{DeviceInfo, Result, Source};

pub(in crate::gpu) struct OpenCl {
    info: DeviceInfo,
    device: Device,
    queue: Arc<Queue>,
    /// NVIDIA's compiler takes inline PTX, but has no macro for the architecture.
    has_dp4a: bool,
}

impl OpenCl {
    pub(in crate::gpu) fn open(info: &DeviceInfo, device: Device) -> Result<Self> {
        let context = Context::from_device(&device).during("clCreateContext")?;
        let capability = || {
            let major = device.compute_capability_major_nv().ok()?;
            Some((major, device.compute_capability_minor_nv().ok()?))
        };
        Ok(Self {
            info: info.clone(),
            has_dp4a: info.is_nvidia() && capability() >= Some((6, 1)),
            device,
            queue: Arc::new(Queue::new(context)?),
        })
    }
}

impl Backend for OpenCl {
    fn options(&self) -> String {
        // Some drivers print their warnings to the terminal.
        format!(
            "-cl-std=CL1.2 -w -DON_MESA={} -DHAS_DP4A={}",
            u8::from(self.info.is_rusticl()),
            u8::from(self.has_dp4a)
        )
    }

    fn build(&self, source: Source, options: &str) -> Result<Box<dyn backend::Module>> {
        let mut program = Program::create_from_source(&self.queue.context, source.text)
            .during("clCreateProgramWithSource")?;
        if let Err(error) = program.build(&[self.device.id()], options) {
            let log = program.get_build_log(self.device.id()).unwrap_or_default();
            return Err(source.rejected(&self.info.name, options, &log, error));
        }
        Ok(Box::new(Module::new(program, self.device)?))
    }

    fn load(&self, binary: &[u8], options: &str) -> Result<Box<dyn backend::Module>> {
        let program =
            Program::create_and_build_from_binary(&self.queue.context, &[binary], options)
                .during("clCreateProgramWithBinary")?;
        Ok(Box::new(Module::new(program, self.device)?))
    }

    fn allocate(&self, bytes: usize, usage: Usage) -> Result<Box<dyn backend::Memory>> {
        let is_mapped = self.info.shares_host_memory;
        Ok(Box::new(Memory::new(&self.queue, bytes, usage, is_mapped)?))
    }

    unsafe fn lend(&self, host: *mut [u8], is_written: bool) -> Result<Box<dyn backend::Memory>> {
        // SAFETY: the caller's contract.
        Ok(Box::new(unsafe {
            Memory::lent(&self.queue, host, is_written)
        }?))
    }

    fn begin(&self, is_timed: bool) -> Result<Box<dyn backend::Commands>> {
        Ok(Box::new(Commands::begin(self.queue.clone(), is_timed)?))
    }
}
