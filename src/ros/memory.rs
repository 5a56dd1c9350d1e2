//! Keeps frame-sized blocks with the allocator.
//!
//! glibc hands a freed cloud's pages back to the kernel, and faults them in again for the next
//! frame. That costs more than making the cloud.
#![allow(unsafe_code)]

/// Call this before any thread is started.
pub(super) fn keep_freed_blocks() {
    #[cfg(target_env = "gnu")]
    {
        use std::ffi::c_int;

        const M_TRIM_THRESHOLD: c_int = -1;
        const M_MMAP_THRESHOLD: c_int = -3;
        const M_ARENA_MAX: c_int = -8;

        // SAFETY: this is the signature of mallopt(3), which takes any two numbers.
        unsafe extern "C" {
            safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        }
        // Other arenas are unmapped whenever they fall empty.
        mallopt(M_ARENA_MAX, 1);
        // The most that glibc allows; a 1280x720 cloud fits.
        mallopt(M_MMAP_THRESHOLD, 32 << 20);
        mallopt(M_TRIM_THRESHOLD, 256 << 20);
    }
}
