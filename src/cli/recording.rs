//! What the commands that write a bag have in common.

use std::path::PathBuf;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::bag::Destination;

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// The bag to write: a folder, or a bare file if the name ends in `.mcap`.
    #[arg(long, value_name = "BAG")]
    pub(super) out: PathBuf,
    /// Replace the bag of an earlier run. No other file is ever replaced.
    #[arg(long)]
    pub(super) force: bool,
    /// Compress the bag's chunks with zstd.
    #[arg(long)]
    compress: bool,
}

impl OutputArgs {
    pub(super) fn destination(&self) -> Destination {
        Destination {
            path: self.out.clone(),
            replace: self.force,
            compress: self.compress,
        }
    }
}

/// A bar on stderr, if that is a terminal.
pub(super) fn progress_bar(frames: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} frames, {eta} left");
    ProgressBar::new(frames)
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear)
}
