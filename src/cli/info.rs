//! `parallax info`.

use std::io::Write;
use std::path::PathBuf;

use super::provenance::Provenance;
use crate::bag::Bag;

/// List a bag's topics, and the version, device and parameters that made it.
///
/// The text is a params file, with which a replay can be repeated.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Anything that `replay` takes.
    bag: PathBuf,
    /// Print it as JSON.
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let bag = Bag::open(&args.bag)?;
    let (topics, made_by) = (&bag.contents.topics, Provenance::of_bag(&bag));
    let seconds = (bag.contents.span).map_or(0.0, |(first, last)| (last - first) as f64 / 1e9);
    let mut out = std::io::stdout().lock();
    if args.json {
        let info = serde_json::json!({"seconds": seconds, "topics": topics, "made_by": made_by});
        return Ok(writeln!(out, "{info:#}")?);
    }
    let mut comment = |text: String| writeln!(out, "# {}", text.escape_debug());
    comment(format!("{seconds:.3} s"))?;
    for (name, topic) in topics {
        comment(format!("{name}: {} x {}", topic.count, topic.type_name))?;
    }
    if let Some(made_by) = made_by {
        comment(format!(
            "made by parallax {} on {}",
            made_by.version, made_by.device
        ))?;
        write!(out, "{}", made_by.params_file())?;
    }
    Ok(())
}
