//! Builds programs from the sources under `kernels/`, specialised by defines.

use std::collections::HashMap;
use std::sync::Arc;

use opencl3::kernel::create_program_kernels;
use opencl3::program as cl;

use super::cache::{Cache, Key};
use super::context::lock;
use super::kernel::Kernel;
use super::{Defines, DeviceError, During, Gpu, Result, Source};

/// A built program's kernels, by name.
pub(crate) struct Program(HashMap<String, Kernel>);

impl Program {
    pub(super) fn kernel(&self, name: &str) -> &Kernel {
        &self.0[name]
    }

    /// The most work-items that a group of a kernel may have.
    pub(crate) fn max_group(&self, name: &str) -> usize {
        self.kernel(name).max_group
    }
}

impl Gpu {
    /// Builds a program, or takes it from memory or from the disk cache.
    pub(crate) fn program(&self, source: Source, defines: &Defines) -> Result<Program> {
        // Some drivers print their warnings to the terminal.
        let options = format!("-cl-std=CL1.2 -w{}", defines.0);
        #[cfg(test)]
        let options = options + super::testing::simulator_options(self, source);
        let key = Key::new(self.info(), source.text, &options);
        #[cfg(test)]
        super::testing::dump_program(self, source, &options, &key);
        let known = lock(&self.0.programs).get(&key).cloned();
        let program = match known {
            Some(program) => program,
            None => Arc::new(self.load_or_build(&Cache::of_user(), &key, source, &options)?),
        };
        let kernels = create_program_kernels(&program).during("clCreateKernelsInProgram")?;
        lock(&self.0.programs).insert(key, program);
        let named = kernels.into_iter().map(|kernel| {
            let name = kernel.function_name().during("clGetKernelInfo")?;
            Ok((name, Kernel::new(self, kernel)?))
        });
        named.collect::<Result<_>>().map(Program)
    }

    /// Builds the kernel `name`, whose group size is compiled in. `build` is given a limit, at most
    /// `preferred`, and returns the program and the group size that it chose. A kernel's own limit
    /// is known only once it is built, so `build` may be asked again with a lower one.
    pub(crate) fn fit_kernel(
        &self,
        name: &str,
        preferred: usize,
        mut build: impl FnMut(usize) -> Result<(Program, usize)>,
    ) -> Result<(Program, usize)> {
        let mut limit = preferred.min(self.info().max_work_group);
        loop {
            let (program, group) = build(limit)?;
            // A builder that exceeds its limit cannot go lower; the launch will say so.
            if group <= program.max_group(name) || group > limit {
                return Ok((program, group));
            }
            limit = program.max_group(name);
        }
    }

    pub(super) fn load_or_build(
        &self,
        cache: &Cache,
        key: &Key,
        source: Source,
        options: &str,
    ) -> Result<cl::Program> {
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
