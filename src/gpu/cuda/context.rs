//! A CUDA context and its stream.

use std::mem::MaybeUninit;
use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUcontext, CUdevice, CUgreenCtx, CUresult, CUstream};

use crate::gpu::{DeviceError, Result};
use crate::params::ParameterError;

/// Calls the driver. `&out` at the start stands for the pointer through which it answers.
macro_rules! call {
    ($function:ident(&out $(, $argument:expr)*)) => {{
        let mut out = std::mem::MaybeUninit::zeroed();
        call!($function(out.as_mut_ptr() $(, $argument)*)).map(|()| out.assume_init())
    }};
    ($function:ident($($argument:expr),*)) => {
        $crate::gpu::cuda::context::check(
            stringify!($function),
            cudarc::driver::sys::$function($($argument),*),
        )
    };
}
pub(super) use call;

pub(super) fn check(call: &'static str, result: CUresult) -> Result<()> {
    match result {
        CUresult::CUDA_SUCCESS => Ok(()),
        _ => Err(DeviceError::Cuda {
            call: call.trim_end_matches("_v2"),
            error: format!("{result:?}"),
        }),
    }
}

/// The device's primary context, which goes with its last user, or a part of that.
pub(super) struct Context {
    device: CUdevice,
    context: CUcontext,
    /// Null unless the context has only some of the multiprocessors.
    part: CUgreenCtx,
    stream: CUstream,
}

// SAFETY: the driver is thread-safe, and each use makes the context current first.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    pub(super) fn new(device: CUdevice, multiprocessors: Option<usize>) -> Result<Self> {
        let mut own = Self {
            device,
            // SAFETY: the driver gave `device`.
            context: unsafe { call!(cuDevicePrimaryCtxRetain(&out, device)) }?,
            part: null_mut(),
            stream: null_mut(),
        };
        if let Some(count) = multiprocessors {
            own.part = green_context(device, count)?;
            // SAFETY: `part` was just made.
            own.context = unsafe { call!(cuCtxFromGreenCtx(&out, own.part)) }?;
        }
        let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the context is current.
        own.stream = own.with(|_| unsafe { call!(cuStreamCreate(&out, flags)) })?;
        Ok(own)
    }

    /// Runs `work` with this context current, and leaves the thread's own as it was.
    pub(super) fn with<T>(&self, work: impl FnOnce(CUstream) -> Result<T>) -> Result<T> {
        // SAFETY: the context is live.
        unsafe { call!(cuCtxPushCurrent_v2(self.context)) }?;
        let result = work(self.stream);
        // SAFETY: it was pushed above.
        let popped = unsafe { call!(cuCtxPopCurrent_v2(&out)) };
        result.and_then(|value| popped.map(|_| value))
    }

    pub(super) fn wait(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.with(|stream| unsafe { call!(cuStreamSynchronize(stream)) })
    }

    /// Frees something that queued work may use. After a fault it goes with the context instead.
    pub(super) fn release(&self, free: impl FnOnce() -> Result<()>) {
        self.wait().ok();
        self.with(|_| free()).ok();
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: all that was made in this context held it, and so has gone.
        unsafe {
            if !self.stream.is_null() {
                self.with(|stream| call!(cuStreamDestroy_v2(stream))).ok();
            }
            if !self.part.is_null() {
                sys::cuGreenCtxDestroy(self.part);
            }
            sys::cuDevicePrimaryCtxRelease_v2(self.device);
        }
    }
}

/// A context with exactly `count` multiprocessors.
fn green_context(device: CUdevice, count: usize) -> Result<CUgreenCtx> {
    let refusal = |reason| Err(ParameterError::invalid("max_compute_units", reason).into());
    let kind = sys::CUdevResourceType::CU_DEV_RESOURCE_TYPE_SM;
    let flags = sys::CUgreenCtxCreate_flags::CU_GREEN_CTX_DEFAULT_STREAM as u32;
    // SAFETY: the driver's version has these functions, and fills each resource before it is read.
    unsafe {
        if call!(cuDriverGetVersion(&out))? < 12040 {
            return refusal("it needs a driver for CUDA 12.4 or later".to_owned());
        }
        let mut all = MaybeUninit::zeroed();
        call!(cuDeviceGetDevResource(device, all.as_mut_ptr(), kind))?;
        let (all, mut parts, least) = (all.as_ptr(), 1, count as u32);
        let mut part = call!(cuDevSmResourceSplitByCount(
            &out,
            &mut parts,
            all,
            null_mut(),
            0,
            least
        ))?;
        let given = part.__bindgen_anon_1.sm.smCount;
        if given != least {
            return refusal(format!(
                "this GPU cannot be cut to {count}; the next size is {given}"
            ));
        }
        let description = call!(cuDevResourceGenerateDesc(&out, &mut part, 1))?;
        call!(cuGreenCtxCreate(&out, description, device, flags))
    }
}
