//! Depth from two image files and their calibration.
//!
//!     cargo run --release --example stereo LEFT RIGHT CALIBRATION...

use anyhow::{Context, bail};
use parallax::files::{read_calibration, read_image};
use parallax::gpu::{Device, DeviceSettings};
use parallax::stereo::{Outputs, Stereo, StereoInput, StereoSettings};

fn main() -> anyhow::Result<()> {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let [left, right, calibration @ ..] = &arguments[..] else {
        bail!("give the left image, the right image, and one or two calibration files");
    };
    let (left, right) = (read_image(left)?, read_image(right)?);
    let calibration = read_calibration(calibration, left.size())?;

    let device = Device::open(&DeviceSettings::default())?;
    let mut stereo = Stereo::new(&device, StereoSettings::default())?;
    stereo.set_calibration(Some(&calibration));

    let frame = stereo.process(
        StereoInput::new(&left, &right),
        Outputs::DEPTH | Outputs::COUNTS,
    )?;
    for warning in &frame.warnings {
        eprintln!("warning: {warning}");
    }
    let depth = frame.depth.context("depth was wanted")?;
    println!(
        "{:.2} m at the centre",
        depth[(frame.size.width / 2, frame.size.height / 2)]
    );
    Ok(())
}
