//! From the kernels' source to one GPU's machine code, through NVRTC.

use std::ffi::CString;
use std::sync::LazyLock;

use cudarc::nvrtc::result::{self, NvrtcError};
use cudarc::nvrtc::sys;

use crate::gpu::source::UNFUSED;
use crate::gpu::{Result, Source};

/// NVRTC's, if it is installed.
pub(super) fn version() -> Option<[i32; 2]> {
    static VERSION: LazyLock<Option<[i32; 2]>> = LazyLock::new(|| {
        let [mut major, mut minor] = [0; 2];
        // SAFETY: loading the library has no other effect, and it is called only if it is there.
        let is_known = unsafe {
            sys::is_culib_present() && sys::nvrtcVersion(&mut major, &mut minor).result().is_ok()
        };
        is_known.then_some([major, minor])
    });
    *VERSION
}

/// Functions are the device's unless marked, and division and roots as precise as OpenCL's.
pub(in crate::gpu) fn options() -> &'static str {
    "--std=c++17 --device-as-default-execution-space --prec-div=false --prec-sqrt=false \
     --disable-warnings"
}

/// Machine code, not PTX, so that a driver older than NVRTC can load it.
pub(super) fn compile(device: &str, source: Source, options: &str) -> Result<Vec<u8>> {
    let rejected = |log: &str, error: NvrtcError| source.rejected(device, options, log, error);
    let text = CString::new(source.text).expect("the kernels hold no NUL");
    let program = result::create_program(&text, None).map_err(|error| rejected("", error))?;
    let unfused = options.contains(UNFUSED).then_some("--fmad=false");
    let words = Vec::from_iter(options.split_whitespace().chain(unfused));
    // SAFETY: `program` is live until the end, and the binary has the size that NVRTC asks for.
    unsafe {
        let binary = result::compile_program(program, &words).and_then(|()| {
            let mut size = 0;
            sys::nvrtcGetCUBINSize(program, &mut size).result()?;
            let mut binary = vec![0_u8; size];
            sys::nvrtcGetCUBIN(program, binary.as_mut_ptr().cast()).result()?;
            Ok(binary)
        });
        let log = result::get_program_log(program).unwrap_or_default();
        result::destroy_program(program).ok();
        binary
            .map_err(|error| rejected(&String::from_utf8_lossy(bytemuck::cast_slice(&log)), error))
    }
}
