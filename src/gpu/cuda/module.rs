//! A loaded CUDA program.

use std::collections::HashMap;
use std::ffi::CString;
use std::sync::{Arc, Mutex};

use cudarc::driver::sys::CUfunction_attribute::*;
use cudarc::driver::sys::CUmodule;

use super::context::{Context, call};
use crate::gpu::backend::{self, Kernel};
use crate::gpu::{Result, lock};

pub(super) struct Module {
    module: CUmodule,
    binary: Vec<u8>,
    /// Those that have been asked for.
    kernels: Mutex<HashMap<&'static str, Kernel>>,
    context: Arc<Context>,
}

// SAFETY: a module belongs to its context, not to a thread.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

impl Module {
    pub(super) fn load(context: &Arc<Context>, binary: Vec<u8>) -> Result<Self> {
        // SAFETY: NVRTC made the binary, and the cache returns only whole ones.
        let load = |_| unsafe { call!(cuModuleLoadData(&out, binary.as_ptr().cast())) };
        Ok(Self {
            module: context.with(load)?,
            binary,
            kernels: Mutex::default(),
            context: context.clone(),
        })
    }

    fn look_up(&self, name: &str) -> Result<Kernel> {
        let name = CString::new(name).expect("a kernel's name holds no NUL");
        // SAFETY: the module is live, and so its functions are.
        self.context.with(|_| unsafe {
            let function = call!(cuModuleGetFunction(&out, self.module, name.as_ptr()))?;
            let get = |attribute| call!(cuFuncGetAttribute(&out, attribute, function));
            Ok(Kernel {
                handle: function.expose_provenance(),
                max_group: get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize,
                scratch: get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as usize,
            })
        })
    }
}

impl backend::Module for Module {
    fn kernel(&self, name: &'static str) -> Result<Kernel> {
        let mut kernels = lock(&self.kernels);
        if !kernels.contains_key(name) {
            kernels.insert(name, self.look_up(name)?);
        }
        Ok(kernels[name])
    }

    fn binary(&self) -> Option<Vec<u8>> {
        Some(self.binary.clone())
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: its launches have ended.
        self.context
            .release(|| unsafe { call!(cuModuleUnload(self.module)) });
    }
}
