//! An open CUDA device.

use std::sync::Arc;

use super::commands::Commands;
use super::compiler;
use super::context::Context;
use super::memory::Memory;
use super::module::Module;
use crate::gpu::backend::{self, Backend, Usage};
use crate::gpu::{DeviceInfo, Result, Source};

pub(in crate::gpu) struct Cuda {
    info: DeviceInfo,
    architecture: i32,
    context: Arc<Context>,
}

impl Cuda {
    /// With all of the device, or only some `multiprocessors`.
    pub(in crate::gpu) fn open(
        info: &DeviceInfo,
        device: i32,
        architecture: i32,
        multiprocessors: Option<usize>,
    ) -> Result<Self> {
        Ok(Self {
            info: info.clone(),
            architecture,
            context: Arc::new(Context::new(device, multiprocessors)?),
        })
    }
}

impl Backend for Cuda {
    fn options(&self) -> String {
        format!(
            "--gpu-architecture=sm_{} {}",
            self.architecture,
            compiler::options()
        )
    }

    fn build(&self, source: Source, options: &str) -> Result<Box<dyn backend::Module>> {
        self.load(
            &compiler::compile(&self.info.name, source, options)?,
            options,
        )
    }

    fn load(&self, binary: &[u8], _: &str) -> Result<Box<dyn backend::Module>> {
        Ok(Box::new(Module::load(&self.context, binary.to_vec())?))
    }

    fn allocate(&self, bytes: usize, usage: Usage) -> Result<Box<dyn backend::Memory>> {
        let is_mapped = self.info.shares_host_memory && usage == Usage::Output;
        Ok(Box::new(Memory::new(&self.context, bytes, is_mapped)?))
    }

    fn begin(&self, is_timed: bool) -> Result<Box<dyn backend::Commands>> {
        Ok(Box::new(Commands::begin(self.context.clone(), is_timed)))
    }
}
