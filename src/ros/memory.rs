//! Keeps frame-sized blocks with the allocator, for as long as frames stay alike.
//!
//! glibc hands a freed cloud's pages back to the kernel, and faults them in again for the next
//! frame. That costs more than making the cloud.
#![allow(unsafe_code)]

#[cfg(target_env = "gnu")]
mod glibc {
    use std::ffi::c_int;

    pub(super) const M_TRIM_THRESHOLD: c_int = -1;
    pub(super) const M_MMAP_THRESHOLD: c_int = -3;
    pub(super) const M_ARENA_MAX: c_int = -8;

    // SAFETY: these are the signatures of mallopt(3) and malloc_trim(3), which take any numbers.
    unsafe extern "C" {
        pub(super) safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        pub(super) safe fn malloc_trim(pad: usize) -> c_int;
    }
}

/// Call this before any thread is started.
pub(super) fn keep_freed_blocks() {
    #[cfg(target_env = "gnu")]
    {
        // Other arenas are unmapped whenever they fall empty.
        glibc::mallopt(glibc::M_ARENA_MAX, 1);
        // The most that glibc allows; a 1280x720 cloud fits.
        glibc::mallopt(glibc::M_MMAP_THRESHOLD, 32 << 20);
        glibc::mallopt(glibc::M_TRIM_THRESHOLD, 256 << 20);
    }
}

/// Call this once frames have changed: the old ones' blocks would stay as holes that few new fit.
pub(super) fn release_freed_blocks() {
    #[cfg(target_env = "gnu")]
    glibc::malloc_trim(0);
}
