//! What a signal does to a command: it ends it, and leaves no scratch folder behind.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::files;

static CAUGHT: AtomicBool = AtomicBool::new(false);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Starts the thread that takes the signals.
pub(super) fn watch() -> io::Result<()> {
    // Under `nohup`, a command must outlive its terminal.
    let optional = [SIGHUP, SIGQUIT].into_iter().filter(|s| !is_ignored(*s));
    let mut signals = Signals::new(optional.chain([SIGINT, SIGTERM]))?;
    thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            if !CAUGHT.load(Ordering::Relaxed) || INTERRUPTED.swap(true, Ordering::Relaxed) {
                let held = files::uninterrupted();
                held.remove_scratch();
                emulate_default_handler(signal).ok();
            }
        }
    })?;
    Ok(())
}

fn is_ignored(signal: c_int) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// Turns the first signal into a request to stop, so that a bag can be closed.
pub(super) struct Interrupt(());

impl Interrupt {
    pub(super) fn catch() -> Self {
        CAUGHT.store(true, Ordering::Relaxed);
        Self(())
    }

    pub(super) fn has_come(&self) -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }
}
