//! What the commands that write a bag have in common.

use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::bag::Destination;

#[derive(clap::Args)]
pub(super) struct OutputArgs {
    /// Replace the bag of an earlier run. No other file is ever replaced.
    #[arg(long)]
    pub(super) force: bool,
    /// Whether to compress the bag's chunks with zstd [default: true for a replay].
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    compress: Option<bool>,
}

impl OutputArgs {
    /// `compress` holds unless the flag is given.
    pub(super) fn destination(&self, path: &Path, compress: bool) -> Destination {
        Destination {
            path: path.to_owned(),
            replace: self.force,
            compress: self.compress.unwrap_or(compress),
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
