//! The `parallax` command line.

mod bench;
pub(crate) mod compare;
mod devices;
mod eval;
mod filter;
mod flow;
mod info;
mod log;
mod parameters;
mod pictures;
pub(crate) mod provenance;
mod recording;
mod replay;
mod report;
mod scene;
mod signals;
mod stereo;
mod tof;
mod usage;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::Level;

use crate::params::ParameterError;
use usage::UsageError;

/// Stereo depth, optical flow, filters and time-of-flight decoding on any OpenCL or CUDA device.
#[derive(Parser)]
#[command(name = "parallax", version)]
struct Cli {
    /// The least severe messages to show: error, warn, info or debug.
    #[arg(long, global = true, default_value = "info", value_name = "LEVEL")]
    log_level: Level,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Devices(devices::Args),
    Stereo(stereo::Args),
    Eval(eval::Args),
    Bench(bench::Args),
    Replay(Box<replay::Args>),
    Compare(compare::Args),
    Info(info::Args),
    Scene(scene::Args),
    Flow(flow::Args),
    Filter(filter::Args),
    Tof(tof::Args),
}

/// Runs the command line. Exits with 0 on success, 1 on a failure and 2 on wrong usage.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    log::start(cli.log_level);
    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            let usage = error.is::<UsageError>() || error.is::<ParameterError>();
            ExitCode::from(if usage { 2 } else { 1 })
        }
    }
}

fn run(command: Command) -> anyhow::Result<()> {
    signals::watch()?;
    match command {
        Command::Devices(args) => devices::run(args),
        Command::Stereo(args) => stereo::run(args),
        Command::Eval(args) => eval::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Replay(args) => replay::run(*args),
        Command::Compare(args) => compare::run(args),
        Command::Info(args) => info::run(args),
        Command::Scene(args) => scene::run(args),
        Command::Flow(args) => flow::run(args),
        Command::Filter(args) => filter::run(args),
        Command::Tof(args) => tof::run(args),
    }
}
