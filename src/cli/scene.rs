//! `parallax scene`.

use std::path::PathBuf;

use anyhow::ensure;

use super::parameters::{NodeKind, ParameterArgs};
use super::provenance::Provenance;
use super::recording::{OutputArgs, progress_bar};
use super::signals::Interrupt;
use crate::bag::{BagWriter, Record};
use crate::image::Pool;
use crate::messages::Time;
use crate::nodes::scene::{SceneSettings, SceneStream};
use crate::nodes::tof::CALIBRATION;
use crate::params::Table;
use crate::stream::Wanted;

/// The first frame's stamp, in nanoseconds. It is fixed, so that two recordings are equal.
const START: u64 = 1_700_000_000_000_000_000;

/// Record the rendered scene as a bag, with its truth and TF.
///
/// Parameters: sensor (stereo or tof), width, height, rate, motion, baseline, noise and seed.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The bag to write: a folder, or a bare file if the name ends in `.mcap`.
    #[arg(long, value_name = "BAG")]
    out: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    /// How many frames to record [default: one lap of 8 s].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    frames: Option<u64>,
    #[command(flatten)]
    parameters: ParameterArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let kind = NodeKind {
        name: "scene",
        aliases: &[],
        namespace: None,
        declares: |_| false,
    };
    let settings = SceneSettings::resolve(&args.parameters.overrides::<SceneSettings>(kind)?)?;
    let mut scene = SceneStream::new(&settings);
    let wanted = Wanted::from_iter(scene.topics());
    let absolute = |name: &str| format!("/{}", name.trim_start_matches('/'));

    let interrupt = Interrupt::catch();
    let mut bag = BagWriter::create(args.output.destination(&args.out, false))?;
    for topic in &wanted {
        bag.add_topic(
            &absolute(topic.name),
            topic.type_name,
            *topic == CALIBRATION,
        )?;
    }
    let frames = args.frames.unwrap_or(scene.lap());
    let (bar, pool) = (progress_bar(frames), Pool::default());
    for number in (0..frames).take_while(|_| !interrupt.has_come()) {
        let time = START + number * 1_000_000_000 / u64::from(settings.rate);
        for message in scene.frame(number, Time::from_nanos(time as i64), &wanted) {
            let topic = absolute(message.topic.name);
            message.with_cdr(&pool, |cdr| bag.write(&Record { topic, time, cdr }))?;
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    let mut made_by = Provenance::new(&settings);
    "the CPU".clone_into(&mut made_by.device);
    bag.finish(made_by.custom_data())?;

    let (out, done) = (args.out.display(), bar.position());
    ensure!(done == frames, "interrupted; {out} holds {done} frames");
    tracing::info!("wrote {frames} frames to {out}");
    if let Some(range) = scene.disparity_range() {
        tracing::info!("a disparity_range of {range} covers the scene");
    }
    Ok(())
}
