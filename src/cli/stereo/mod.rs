//! `parallax stereo`.

mod outputs;
mod page;

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

pub(super) use outputs::disparity_pfm;

use super::parameters::ParameterArgs;
use super::provenance::Provenance;
use super::report::ReportFile;
use crate::camera::ColorCamera;
use crate::cli::usage::UsageError;
use crate::depth::register::Target;
use crate::files::{self, CalibrationFiles, FilePair, OutputFolder};
use crate::gpu::Device;
use crate::image::{OwnedImage, RawImage};
use crate::nodes::stereo::{ONLY_CALIBRATIONS, StereoNodeSettings, StereoProcessor};
use crate::stereo::{Outputs, PixelStatus, Stereo, StereoError, StereoFrame, StereoInput};

/// Match one pair of images.
///
/// Writes disparity.pfm (x_left - x_right, +inf for none), disparity.png, confidence.pfm and
/// pixel_status.png. With a calibration, also depth.pfm and depth_error.pfm (metres), depth.png
/// (millimetres), cloud.ply and cloud_sparse.ply; of raw images, left_rect.png and right_rect.png.
/// depth_color.png, confidence_color.png and pixel_status_color.png are for the eye, with legends.
/// If the images show that the depth would be wrong, nothing in metres is written, and the status is 1.
#[derive(clap::Args)]
pub(super) struct Args {
    /// The left image, or with `stereo_layout` the one that holds both views.
    left: PathBuf,
    /// The right image.
    right: Option<PathBuf>,
    /// The folder to write to.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// One file for both cameras, or the left one's and the right one's, or OpenCV's
    /// intrinsics and extrinsics. ROS, OpenCV, Kalibr, EuRoC, ORB-SLAM, ZED, KITTI or Middlebury.
    #[arg(long, value_name = "FILE", num_args = 1..=2)]
    calib: Vec<PathBuf>,
    /// The image of a third camera in the calibration. It colours the clouds, and
    /// aligned_depth.png has the millimetres in its pixels.
    #[arg(long, value_name = "FILE")]
    color: Option<PathBuf>,
    /// Also write a picture of each stage (stage_*.png), and disparity_8bit.png, in which the
    /// searched range spans 1 to 255.
    #[arg(long)]
    stages: bool,
    /// Also write a page that shows the result and what is wrong with it.
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    parameters: ParameterArgs,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let node: StereoNodeSettings = args.parameters.resolve::<StereoProcessor, _>()?;
    let camera = node.camera().clone();
    if camera.is_separate() != args.right.is_some() {
        let fault = "give a left and a right image, or one that holds both views and \
                     -p stereo_layout:=side_by_side or top_bottom";
        bail!(UsageError(fault.to_owned()));
    }
    let first = files::read_image(&args.left)?;
    let second = args.right.as_ref().map(files::read_image).transpose()?;
    let color = args.color.as_ref().map(files::read_image).transpose()?;
    let paths = [&args.left, args.right.as_ref().unwrap_or(&args.left)];
    let sources = paths.map(|path| path.display().to_string());
    let named = || sources[..1 + usize::from(second.is_some())].join(" and ");
    let mut views = camera
        .views(first.raw(), second.as_ref().map(OwnedImage::raw))
        .with_context(named)?;
    if camera.swap_cameras {
        views.reverse();
    }

    let calib = if args.calib.is_empty() {
        &node.calibration_paths
    } else {
        &args.calib
    };
    let read = || CalibrationFiles::read(calib)?.pair(&camera.clues(views[0], sources.clone()));
    let pair = (!calib.is_empty()).then(read).transpose()?;
    if pair.is_none() && node.matcher().gates_depth() {
        bail!(UsageError("a limit on depth needs --calib".to_owned()));
    }
    let third = args.color.as_ref().zip(color.as_ref());
    let third = third
        .map(|(path, image)| third_camera(pair.as_ref(), path, image))
        .transpose()?;
    let expectation = node.expectation_of_files(pair.as_ref());
    let (mut made_by, floor) = (Provenance::new(&node), node.floor().clone());
    made_by.set_calibration(calib);

    let (device, settings) = node.into_pipeline();
    let mask = PathBuf::from(&settings.mask_file);
    let mut out = OutputFolder::create(
        &args.out,
        "stereo",
        paths.into_iter().chain([&mask]).chain(&args.color),
    )?;
    let report = args.report.as_deref().map(ReportFile::create).transpose()?;
    let device = Device::open(&device)?;
    device.name().clone_into(&mut made_by.device);
    let mut stereo = Stereo::new(&device, settings)?;
    stereo.set_calibration(pair.as_ref().map(|pair| &pair.stereo));
    stereo.expect(expectation);
    if args.stages {
        stereo.keep_steps();
    }
    let third = third
        .as_ref()
        .map(|target| (target, color.as_ref().map(OwnedImage::raw)));
    // Only the page shows the left image in colour.
    let mut wanted = Outputs::all();
    wanted.set(Outputs::LEFT_RECT_COLOR, report.is_some());
    let mut frame = process(&mut stereo, views, third, wanted).with_context(named)?;
    if frame.health.are_only_views_swapped && pair.is_some_and(|pair| pair.is_exchanged) {
        tracing::info!("{ONLY_CALIBRATIONS}");
        stereo.reset();
        views.reverse();
        frame = process(&mut stereo, views, third, wanted).with_context(named)?;
    }
    // One file on both sides is a way to see it rectified, and asks for no depth.
    let is_one_file = second.is_some() && paths[0] == paths[1];
    let fault = frame
        .health
        .fault()
        .filter(|_| frame.is_withheld && !is_one_file);
    log(&frame, fault.is_some());

    outputs::add_outputs(&mut out, &frame)?;
    out.commit()?;
    let fault = fault.cloned();
    if let Some(report) = report {
        let floor = page::find_floor(&mut stereo, views, &floor).with_context(named)?;
        report.write(
            ("stereo", &named()),
            page::body(frame, floor, &made_by, fault.is_some()),
        )?;
    }
    fault.map_or(Ok(()), |fault| {
        Err(StereoError::Withheld(fault)).with_context(named)
    })
}

/// The `wanted` outputs; or, where the depth would be wrong, those that show why.
fn process(
    stereo: &mut Stereo,
    [left, right]: [RawImage<'_>; 2],
    third: Option<(&Target, Option<RawImage<'_>>)>,
    wanted: Outputs,
) -> Result<StereoFrame, StereoError> {
    let input = StereoInput {
        third,
        ..StereoInput::new(left, right)
    };
    match stereo.process(input, wanted) {
        Err(StereoError::Withheld(_)) => stereo.process(input, wanted - Outputs::IN_METRES),
        outcome => outcome,
    }
}

fn third_camera(
    pair: Option<&FilePair>,
    path: &Path,
    image: &OwnedImage,
) -> anyhow::Result<Target> {
    let (name, size) = (path.display().to_string(), image.size());
    let camera = pair.and_then(|pair| {
        let (calibration, from_left) = pair.third(Some(size), &name)?;
        Some(ColorCamera::new(
            calibration.clone(),
            from_left,
            &pair.stereo.left,
        ))
    });
    let camera = camera.with_context(|| {
        format!("{name}: --calib must hold exactly one more camera of {size}, with its pose, as a Kalibr chain can")
    })?;
    Target::new(camera).context(name)
}

/// Logs the shares of the statuses, and the warnings unless the command `fails` with the worst.
fn log(frame: &StereoFrame, fails: bool) {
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
    for warning in frame.warnings.iter().filter(|_| !fails) {
        tracing::warn!("{warning}");
    }
}
