//! What the commands that write a bag have in common.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::bag::{BagError, BagWriter, Destination};

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// The bag to write: a folder, or a bare file if the name ends in `.mcap`.
    #[arg(long, value_name = "BAG")]
    pub(super) out: PathBuf,
    /// Replace the output of an earlier run.
    #[arg(long)]
    pub(super) force: bool,
    /// Compress the bag's chunks with zstd.
    #[arg(long)]
    compress: bool,
}

impl OutputArgs {
    pub(super) fn create(&self) -> Result<BagWriter, BagError> {
        BagWriter::create(Destination {
            path: self.out.clone(),
            replace: self.force,
            compress: self.compress,
        })
    }
}

/// Turns SIGINT and SIGTERM into a request to stop, so that the bag can be closed. A second
/// signal ends the program at once.
pub(super) struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub(super) fn catch() -> std::io::Result<Self> {
        let flag = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, flag.clone())?;
            signal_hook::flag::register(signal, flag.clone())?;
        }
        Ok(Self(flag))
    }

    pub(super) fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A bar on stderr, if that is a terminal.
pub(super) fn progress_bar(frames: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left");
    ProgressBar::new(frames)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}
