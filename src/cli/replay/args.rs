//! The arguments of `parallax replay`.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::bail;

use super::source::{Source, TopicArgs};
use super::truth::TruthArgs;
use crate::bag::Destination;
use crate::cli::parameters::{NodeKind, ParameterArgs};
use crate::cli::recording::OutputArgs;
use crate::cli::usage::UsageError;
use crate::params::Overrides;
use crate::stream::{Processor, Topic, Wanted};

/// Of these, a replay records those that its node offers. A cloud is many times their size.
pub(in crate::cli) const DEFAULT_OUTPUTS: [&str; 3] =
    ["disparity", "depth/image", "depth/camera_info"];

/// Run the node's own code over every frame of a bag, and record its outputs.
///
/// Needs no ROS, drops no frame, and gives the same bits each time. It takes stereo pairs, raw or
/// compressed, and time-of-flight packets. The input's TF is copied.
#[derive(clap::Args)]
pub(in crate::cli) struct Args {
    /// A rosbag2 folder, a bare .mcap or .db3 file, a EuRoC or KITTI sequence, or a folder with
    /// images in left/ and right/.
    pub(super) bag: PathBuf,
    /// The bag to write: a folder, or a bare file if the name ends in `.mcap`.
    #[arg(long, value_name = "BAG", required_unless_present_any = ["report", "export", "strict", "truth"])]
    pub(super) out: Option<PathBuf>,
    #[command(flatten)]
    pub(super) output: OutputArgs,
    /// The node's topics to record, separated by commas, or `all`
    /// [default: disparity,depth/image,depth/camera_info].
    #[arg(long, value_name = "TOPICS", value_delimiter = ',')]
    pub(super) outputs: Vec<String>,
    /// Save each frame's pictures and cloud in this folder too.
    #[arg(long, value_name = "DIR")]
    pub(super) export: Option<PathBuf>,
    #[command(flatten)]
    pub(super) topics: TopicArgs,
    /// Use this stereo calibration in place of camera_info: one file, or the left and the right.
    #[arg(long, value_name = "FILE", num_args = 1..=2)]
    pub(super) calib: Vec<PathBuf>,
    /// Begin this many seconds into the bag.
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = nanoseconds)]
    pub(super) start: u64,
    /// Stop this many seconds after the start.
    #[arg(long, value_name = "SECONDS", value_parser = nanoseconds)]
    pub(super) duration: Option<u64>,
    /// Write a page that shows the run, its frames and what is wrong with it.
    #[arg(long, value_name = "FILE.html")]
    pub(super) report: Option<PathBuf>,
    /// Exit with 1 on any warning, failed frame or lost pair.
    #[arg(long)]
    pub(super) strict: bool,
    #[command(flatten)]
    pub(super) truth: TruthArgs,
    /// Print the summary as JSON.
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) parameters: ParameterArgs,
}

fn nanoseconds(seconds: &str) -> anyhow::Result<u64> {
    let time = Duration::try_from_secs_f64(seconds.trim().parse()?)?;
    Ok(time.as_nanos().try_into()?)
}

impl Args {
    pub(super) fn overrides<P: Processor>(
        &self,
        source: Option<&Source>,
    ) -> anyhow::Result<Overrides> {
        let kind = NodeKind {
            namespace: source.map(|source| source.namespace.as_str()),
            ..NodeKind::of::<P>()
        };
        self.parameters.overrides::<P::Settings>(kind)
    }

    pub(super) fn destination(&self) -> Option<Destination> {
        Some(self.output.destination(self.out.as_ref()?, true))
    }

    /// The outputs to record.
    pub(super) fn recorded(&self, offered: &[Topic]) -> anyhow::Result<Wanted> {
        let named = |name: &str| {
            offered
                .iter()
                .filter(|t| t.name == name)
                .copied()
                .collect::<Vec<_>>()
        };
        if self.outputs.is_empty() {
            return Ok(DEFAULT_OUTPUTS.into_iter().flat_map(named).collect());
        }
        let mut recorded = Wanted::new();
        for name in &self.outputs {
            match (name.trim(), named(name.trim().trim_start_matches('/'))) {
                ("all", _) => recorded.extend(offered),
                (_, topics) if !topics.is_empty() => recorded.extend(topics),
                _ => {
                    let names = Vec::from_iter(offered.iter().map(|topic| topic.name)).join(", ");
                    bail!(UsageError(format!(
                        "--outputs: `{name}` is not one of {names}"
                    )));
                }
            }
        }
        Ok(recorded)
    }

    /// The times to replay, in a bag that lasts from `first` to `last`.
    pub(super) fn window(&self, (first, last): (u64, u64)) -> anyhow::Result<Range<u64>> {
        let start = first.saturating_add(self.start);
        if start > last {
            let length = (last - first) as f64 / 1e9;
            bail!(UsageError(format!(
                "--start: the bag lasts only {length:.3} s"
            )));
        }
        Ok(start..start.saturating_add(self.duration.unwrap_or(u64::MAX)))
    }
}
