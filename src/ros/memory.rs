//! Returns freed memory to the system.
#![allow(unsafe_code)]

/// Call this once frames have changed: glibc keeps the old ones' blocks, which few new ones fit.
pub(super) fn release_freed_blocks() {
    #[cfg(target_env = "gnu")]
    {
        // SAFETY: this is the signature of malloc_trim(3), which takes any number.
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
