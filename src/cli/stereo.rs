//! `parallax stereo`.

use std::path::PathBuf;

use anyhow::Context;

use super::parameters::ParameterArgs;
use crate::cli::usage::UsageError;
use crate::files::{self, OutputFolder};
use crate::gpu::Device;
use crate::image::Image;
use crate::nodes::stereo::{StereoNodeSettings, StereoProcessor};
use crate::stereo::{Outputs, PixelStatus, Stereo, StereoFrame, StereoInput};

/// Match one pair of images.
///
/// Writes disparity.pfm (x_left - x_right, +inf for none), disparity.png, confidence.pfm and
/// pixel_status.png. With a calibration, also depth.pfm and depth_error.pfm (metres), depth.png
/// (millimetres), cloud.ply and cloud_sparse.ply; with `rectify`, left_rect.png and right_rect.png.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The left image.
    left: PathBuf,
    /// The right image.
    right: PathBuf,
    /// The folder to write to.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// One file for both cameras, or the left one's and the right one's: ROS YAML or INI, ost.txt,
    /// Middlebury calib.txt, EuRoC or Kalibr YAML.
    #[arg(long, value_name = "FILE", num_args = 1..=2)]
    calib: Vec<PathBuf>,
    /// Also write a picture of each stage (stage_*.png), and disparity_8bit.png, in which the
    /// searched range spans 1 to 255.
    #[arg(long)]
    stages: bool,
    #[command(flatten)]
    parameters: ParameterArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let node: StereoNodeSettings = args.parameters.resolve::<StereoProcessor, _>()?;
    let (device, mut settings) = node.into_pipeline();
    let left = files::read_image(&args.left)?;
    let right = files::read_image(&args.right)?;
    let calibration = (!args.calib.is_empty())
        .then(|| files::read_calibration(&args.calib))
        .transpose()?;
    match &calibration {
        Some(loaded) if loaded.needs_rectify && !settings.prepare.rectify => {
            tracing::info!("this kind of calibration is for raw images, so they are rectified");
            settings.prepare.rectify = true;
        }
        None if settings.gates_depth() => {
            return Err(UsageError("a limit on depth needs --calib".to_owned()).into());
        }
        _ => {}
    }
    let mut wanted = Outputs::all() - Outputs::RECTIFIED;
    if settings.prepare.rectify {
        wanted |= Outputs::LEFT_RECT | Outputs::RIGHT_RECT;
    }
    let mask = PathBuf::from(&settings.mask_file);
    let mut out = OutputFolder::create(&args.out, "stereo", [&args.left, &args.right, &mask])?;
    let mut stereo = Stereo::new(&Device::open(&device)?, settings)?;
    stereo.set_calibration(calibration.as_ref().map(|loaded| &loaded.stereo));
    if args.stages {
        stereo.keep_steps();
    }
    let frame = stereo
        .process(StereoInput::new(&left, &right), wanted)
        .with_context(|| format!("{} and {}", args.left.display(), args.right.display()))?;
    report(&frame);

    add_outputs(&mut out, &frame)?;
    if let Some(steps) = &frame.steps {
        let range = frame.searched.clone().count();
        let vertical = frame.rig.is_some_and(|rig| rig.vertical);
        for (number, (name, picture)) in (1..).zip(steps.pictures(range as i32, vertical)) {
            out.add(format!("stage_{number}_{name}.png"), &files::png(&picture)?)?;
        }
        let (first, last) = (*frame.searched.start() as f32, *frame.searched.end() as f32);
        let scaled = |d: f32| (1.0 + 254.0 * (d - first) / (last - first)).round() as u8;
        if let Some(disparity) = &frame.disparity {
            out.add("disparity_8bit.png", &files::png(&disparity.map(scaled))?)?;
        }
    }
    Ok(out.commit()?)
}

/// A disparity map as PFM files hold it.
pub(super) fn disparity_pfm(disparity: &Image<f32>) -> Vec<u8> {
    files::pfm(&disparity.map(|value| if value.is_nan() { f32::INFINITY } else { value }))
}

fn add_outputs(out: &mut OutputFolder, frame: &StereoFrame) -> anyhow::Result<()> {
    let cloud = |cloud: &crate::cloud::PointCloud| Ok(files::ply(cloud.points()));
    let floats = |image| Ok(files::pfm(image));
    let disparity = frame.disparity.as_ref().map(disparity_pfm);
    let color = frame.disparity_color.as_ref().map(files::png);
    for (name, bytes) in [
        ("disparity.pfm", disparity.map(Ok)),
        ("disparity.png", color),
        ("confidence.pfm", frame.confidence.as_ref().map(floats)),
        ("pixel_status.png", frame.status.as_ref().map(files::png)),
        ("depth.pfm", frame.depth.as_ref().map(floats)),
        ("depth_error.pfm", frame.depth_error.as_ref().map(floats)),
        ("depth.png", frame.depth_mm.as_ref().map(files::png)),
        ("cloud.ply", frame.cloud.as_ref().map(cloud)),
        ("cloud_sparse.ply", frame.sparse_cloud.as_ref().map(cloud)),
        ("left_rect.png", frame.left_rect.as_ref().map(files::png)),
        ("right_rect.png", frame.right_rect.as_ref().map(files::png)),
    ] {
        if let Some(bytes) = bytes {
            out.add(name, &bytes?)?;
        }
    }
    Ok(())
}

fn report(frame: &StereoFrame) {
    if let Some(counts) = &frame.counts {
        let percent = |count: usize| 100.0 * count as f64 / counts.total() as f64;
        let mut shares: Vec<_> = PixelStatus::ALL
            .map(|status| (status.name(), counts.count(status)))
            .into();
        shares.insert(1, ("filled", counts.filled()));
        let shares: Vec<_> = shares
            .iter()
            .filter(|&&(_, count)| count > 0)
            .map(|&(name, count)| format!("{:.1}% {name}", percent(count)))
            .collect();
        tracing::info!("{}: {}", frame.size, shares.join(", "));
    }
    if let Some(alignment) = &frame.health.alignment {
        tracing::debug!("{alignment:?}");
    }
    for warning in &frame.warnings {
        tracing::warn!("{warning}");
    }
}
