//! Builds programs from the sources under `kernels/`, specialised by defines.

use std::sync::Arc;

use super::backend::{Kernel, Module};
use super::cache::{Cache, Key};
use super::{Defines, Gpu, Profile, Result, Source, lock, proof};

/// A built program's kernels, by name.
pub(crate) struct Program {
    module: Arc<dyn Module>,
    /// The device's limit, which may be a forced one.
    max_group: usize,
}

impl Program {
    pub(super) fn kernel(&self, name: &'static str) -> Result<Kernel> {
        let kernel = self.module.kernel(name)?;
        let max_group = kernel.max_group.min(self.max_group);
        Ok(Kernel {
            max_group,
            ..kernel
        })
    }

    /// The most work-items that a group of a kernel may have.
    pub(crate) fn max_group(&self, name: &'static str) -> Result<usize> {
        Ok(self.kernel(name)?.max_group)
    }

    /// The bytes of a work-item's variables that the compiler has put in memory.
    pub(crate) fn scratch(&self, name: &'static str) -> Result<usize> {
        Ok(self.kernel(name)?.scratch)
    }
}

impl Gpu {
    /// Builds a program, or takes it from memory or from the disk cache.
    pub(crate) fn program(&self, source: Source, defines: &Defines) -> Result<Program> {
        let mut all = proof::defines().flag("ON_CPU", self.profile() == Profile::Cpu);
        all.0 += &defines.0;
        let options = self.0.backend.options() + &all.0;
        #[cfg(test)]
        let options = options + super::testing::simulator_options(self, source);
        let key = Key::new(self.info(), source.text, &options);
        #[cfg(test)]
        super::testing::dump_program(self, source, &all, &key);
        let known = lock(&self.0.programs).get(&key).cloned();
        let module = match known {
            Some(module) => module,
            // PoCL has a cache of its own, and would compile each kernel once more to give a binary.
            None if self.info().is_pocl() => self.build(source, &options)?.into(),
            None => self
                .load_or_build(&Cache::of_user(), &key, source, &options)?
                .into(),
        };
        lock(&self.0.programs).insert(key, module.clone());
        let max_group = self.info().max_work_group;
        Ok(Program { module, max_group })
    }

    /// Builds the kernel `name`, whose group size is compiled in. `build` is given a limit, at most
    /// `preferred`, and returns the program and the group size that it chose. A kernel's own limit
    /// is known only once it is built, so `build` may be asked again with a lower one.
    pub(crate) fn fit_kernel(
        &self,
        name: &'static str,
        preferred: usize,
        mut build: impl FnMut(usize) -> Result<(Program, usize)>,
    ) -> Result<(Program, usize)> {
        let mut limit = preferred.min(self.info().max_work_group);
        loop {
            let (program, group) = build(limit)?;
            // A builder that exceeds its limit cannot go lower; the launch will say so.
            if group <= program.max_group(name)? || group > limit {
                return Ok((program, group));
            }
            limit = program.max_group(name)?;
        }
    }

    pub(super) fn load_or_build(
        &self,
        cache: &Cache,
        key: &Key,
        source: Source,
        options: &str,
    ) -> Result<Box<dyn Module>> {
        if let Some(binary) = cache.load(key) {
            match self.0.backend.load(&binary, options) {
                Ok(module) => return Ok(module),
                Err(error) => tracing::debug!("rebuilding {}: {error}", source.name),
            }
        }
        let module = self.build(source, options)?;
        cache.store(key, || module.binary());
        Ok(module)
    }

    fn build(&self, source: Source, options: &str) -> Result<Box<dyn Module>> {
        tracing::debug!("building {} with {options}", source.name);
        self.0.backend.build(source, options)
    }
}
