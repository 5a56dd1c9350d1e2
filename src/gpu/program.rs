//! Builds programs from the sources under `kernels/`, specialised by defines.

use std::ops::Index;
use std::sync::Arc;

use opencl3::program as cl;

use super::cache::{Cache, Key};
use super::context::lock;
use super::{Defines, DeviceError, During, Gpu, Kernel, Source};

/// A built program.
pub(crate) struct Program {
    program: Arc<cl::Program>,
    gpu: Gpu,
}

impl Program {
    pub(crate) fn kernel(&self, name: &'static str) -> Result<Kernel, DeviceError> {
        Kernel::new(&self.gpu, &self.program, name)
    }

    pub(crate) fn kernels(&self, names: &[&'static str]) -> Result<KernelSet, DeviceError> {
        let kernels = names.iter().map(|name| self.kernel(name));
        kernels.collect::<Result<_, _>>().map(KernelSet)
    }
}

/// Kernels of one program, by name.
pub(crate) struct KernelSet(Vec<Kernel>);

impl Index<&str> for KernelSet {
    type Output = Kernel;

    fn index(&self, name: &str) -> &Kernel {
        let kernel = self.0.iter().find(|kernel| kernel.name == name);
        kernel.expect("the set was made with this name")
    }
}

impl Gpu {
    /// Builds a program, or takes it from memory or from the disk cache.
    pub(crate) fn program(
        &self,
        source: Source,
        defines: &Defines,
    ) -> Result<Program, DeviceError> {
        // Some drivers print their warnings to the terminal.
        let options = format!("-cl-std=CL1.2 -w{}", defines.0);
        let key = Key::new(self.info(), source.text, &options);
        #[cfg(test)]
        super::testing::dump_program(self, source, &options, &key);
        let known = lock(&self.0.programs).get(&key).cloned();
        let program = match known {
            Some(program) => program,
            None => Arc::new(self.load_or_build(&Cache::of_user(), &key, source, &options)?),
        };
        lock(&self.0.programs).insert(key, program.clone());
        Ok(Program {
            program,
            gpu: self.clone(),
        })
    }

    /// Builds a kernel whose group size is compiled in. `build` is given a limit, at most
    /// `preferred`, and returns the kernel and the group size that it chose. A kernel's own limit
    /// is known only once it is built, so `build` may be asked again with a lower one.
    pub(crate) fn fit_kernel(
        &self,
        preferred: usize,
        mut build: impl FnMut(usize) -> Result<(Kernel, usize), DeviceError>,
    ) -> Result<(Kernel, usize), DeviceError> {
        let mut limit = preferred.min(self.info().max_work_group);
        loop {
            let (kernel, group) = build(limit)?;
            // A builder that exceeds its limit cannot go lower; the launch will say so.
            if group <= kernel.max_group() || group > limit {
                return Ok((kernel, group));
            }
            limit = kernel.max_group();
        }
    }

    pub(super) fn load_or_build(
        &self,
        cache: &Cache,
        key: &Key,
        source: Source,
        options: &str,
    ) -> Result<cl::Program, DeviceError> {
        let context = &self.0.context;
        if let Some(binary) = cache.load(key) {
            match cl::Program::create_and_build_from_binary(context, &[&binary], options) {
                Ok(program) => return Ok(program),
                Err(error) => tracing::debug!("rebuilding {}: {error}", source.name),
            }
        }
        tracing::debug!("building {} with {options}", source.name);
        let device = self.info().handle.id();
        let mut program = cl::Program::create_from_source(context, source.text)
            .during("clCreateProgramWithSource")?;
        if let Err(error) = program.build(&[device], options) {
            return Err(DeviceError::Build {
                device: self.info().name.clone(),
                program: source.name.to_owned(),
                options: options.to_owned(),
                log: format!(
                    "{}\n{error}",
                    program.get_build_log(device).unwrap_or_default().trim()
                ),
            });
        }
        cache.store(key, || program.get_binaries().ok()?.pop());
        Ok(program)
    }
}
