//! Returns freed memory to the system.
#![allow(unsafe_code)]

/// Call this before there is a second thread. glibc would give each thread a heap of its own, whose free
/// top [`release_freed_blocks`] does not reach, so memory would creep up with each hold-up.
pub(super) fn use_one_heap() {
    #[cfg(target_env = "gnu")]
    {
        use std::ffi::c_int;
        const M_ARENA_MAX: c_int = -8;
        // SAFETY: this is the signature of mallopt(3), which refuses what it does not know.
        unsafe extern "C" {
            safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        }
        mallopt(M_ARENA_MAX, 1);
    }
}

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
