//! `parallax tof`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use flate2::read::GzDecoder;
use indicatif::ProgressIterator;

use super::parameters::ParameterArgs;
use crate::check::Pipeline;
use crate::files::{self, InFile, OutputFolder};
use crate::gpu::Device;
use crate::nodes::tof::{TofNodeSettings, TofProcessor};
use crate::tof::{PACKET_BYTES, Sensor, Tof, TofError, TofOutputs};

/// No file of the sensor's comes near this many bytes.
const MAX_FILE: u64 = 4 * PACKET_BYTES as u64;

/// Decode raw Kinect v2 packets to depth, infrared and a cloud.
///
/// Writes depth.png (millimetres), ir.png, confidence.pfm and cloud.ply. Any input whose name ends
/// in .gz is unzipped.
#[derive(clap::Args)]
pub(super) struct Args {
    /// A packet, or a folder of them. The outputs of a folder's NAME.packet are NAME_depth.png and
    /// so on.
    packet: PathBuf,
    /// The sensor's "P0 tables" response.
    #[arg(long, value_name = "FILE")]
    p0: PathBuf,
    /// The sensor's IR camera parameters response.
    #[arg(long, value_name = "FILE")]
    ir_params: PathBuf,
    /// The folder for the results.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    parameters: ParameterArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let settings: TofNodeSettings = args.parameters.resolve::<TofProcessor, _>()?;
    let sensor = Sensor::new(&read(&args.p0)?, &read(&args.ir_params)?).map_err(|error| {
        let path = match error {
            TofError::Lens(_) => &args.ir_params,
            _ => &args.p0,
        };
        anyhow::anyhow!("{}: {error}", path.display())
    })?;
    let packets = match args.packet.is_dir() {
        true => list_packets(&args)?,
        false => vec![(args.packet.clone(), String::new())],
    };
    let inputs = packets.iter().map(|(path, _)| path);
    let mut output = OutputFolder::create(&args.out, "tof", inputs)?;
    let device = Device::open_for(&settings.device, Pipeline::Tof)?;
    device.time_stages(tracing::enabled!(tracing::Level::DEBUG));
    let mut tof = Tof::new(&device, settings.tof)?;
    tof.set_sensor(sensor);

    let wanted = TofOutputs::DEPTH_MM | TofOutputs::IR | TofOutputs::CONFIDENCE | TofOutputs::CLOUD;
    let mut densities = 0.0;
    for (path, prefix) in packets.iter().progress() {
        let frame = tof.process(&read(path)?, wanted);
        let frame = frame.with_context(|| path.display().to_string())?;
        if let Some(warning) = frame.warning() {
            tracing::warn!("{}: {warning}", path.display());
        }
        tracing::debug!("{}: {:?}", path.display(), frame.timings);
        densities += frame.density.unwrap_or_default();
        let cloud = frame.cloud.map(|cloud| files::ply(cloud.points()));
        let confidence = frame.confidence.as_ref().map(files::pfm);
        for (name, bytes) in [
            ("depth.png", frame.depth_mm.as_ref().map(files::png)),
            ("ir.png", frame.ir.as_ref().map(files::png)),
            ("confidence.pfm", confidence.map(Ok)),
            ("cloud.ply", cloud.map(Ok)),
        ] {
            output.add(format!("{prefix}{name}"), &bytes.expect("it was wanted")?)?;
        }
    }
    output.commit()?;
    tracing::info!(
        "decoded {} packet(s) on {}, with depth at {:.1}% of the pixels, into {}",
        packets.len(),
        device.name(),
        100.0 * densities / packets.len() as f32,
        args.out.display()
    );
    Ok(())
}

fn read(path: &Path) -> Result<Vec<u8>, files::FileError> {
    let bytes = files::read_bytes(path, MAX_FILE)?;
    match has_extension(path, "gz") {
        true => files::read_stream(GzDecoder::new(&bytes[..]), MAX_FILE).in_file(path),
        false => Ok(bytes),
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|found| found.eq_ignore_ascii_case(wanted))
}

/// The name without `.gz`.
fn unzipped(path: &Path) -> PathBuf {
    match has_extension(path, "gz") {
        true => path.with_extension(""),
        false => path.to_owned(),
    }
}

/// The folder's packets in the order of their names, each with the prefix of its outputs. They are
/// the files named `*.packet`; failing those, all but the calibration and hidden ones.
fn list_packets(args: &Args) -> anyhow::Result<Vec<(PathBuf, String)>> {
    let folder = &args.packet;
    let calibration = [args.p0.canonicalize()?, args.ir_params.canonicalize()?];
    let mut paths = Vec::new();
    for entry in folder.read_dir().in_file(folder)? {
        let entry = entry.in_file(folder)?;
        let path = entry.path();
        let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !hidden && !path.is_dir() && !calibration.contains(&path.canonicalize().in_file(&path)?)
        {
            paths.push(path);
        }
    }
    let is_named_packet = |path: &PathBuf| has_extension(&unzipped(path), "packet");
    if paths.iter().any(is_named_packet) {
        paths.retain(is_named_packet);
    }
    ensure!(
        !paths.is_empty(),
        "{}: the folder holds no packets",
        folder.display()
    );
    paths.sort();

    let mut packets: Vec<(PathBuf, String)> = Vec::new();
    for path in paths {
        let stem = unzipped(&path)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let prefix = stem + "_";
        if let Some((other, _)) = packets.iter().find(|(_, taken)| *taken == prefix) {
            let (other, path) = (other.display(), path.display());
            anyhow::bail!("{other} and {path} would both give {prefix}depth.png; rename one");
        }
        packets.push((path, prefix));
    }
    Ok(packets)
}
