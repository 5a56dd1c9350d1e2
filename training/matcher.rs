//! Gives the training the real matcher's results. `matcher.py` runs it:
//!
//!     matcher WIDTH HEIGHT RANGE PRESET...
//!
//! For each pair of grey images on its input, it writes what each preset's network is given.

use std::io::{Read, Write};

use anyhow::Context;
use parallax::gpu::{Device, DeviceSettings};
use parallax::image::{Image, Size};
use parallax::stereo::{Outputs, Preset, Stereo, StereoInput, StereoSettings};

fn main() -> anyhow::Result<()> {
    let args = Vec::from_iter(std::env::args().skip(1));
    let [width, height, range, presets @ ..] = &args[..] else {
        anyhow::bail!("usage: matcher WIDTH HEIGHT RANGE PRESET...");
    };
    let device = Device::open(&DeviceSettings::default())?;
    let mut matchers = Vec::new();
    for name in presets {
        let preset = [Preset::Fast, Preset::Balanced, Preset::Accurate]
            .into_iter()
            .find(|preset| preset.to_string() == *name);
        let mut settings = StereoSettings::with_preset(preset.context("no such preset")?);
        settings.disparity_range = range.parse()?;
        let mut stereo = Stereo::new(&device, settings)?;
        stereo.keep_steps();
        matchers.push(stereo);
    }

    let size = Size::new(width.parse()?, height.parse()?);
    let [mut left, mut right] = [Image::filled(size, 0_u8), Image::filled(size, 0)];
    let (mut input, mut output) = (std::io::stdin().lock(), std::io::stdout().lock());
    while input.read_exact(left.pixels_mut()).is_ok() {
        input.read_exact(right.pixels_mut())?;
        for stereo in &mut matchers {
            let frame = stereo.process(StereoInput::new(&left, &right), Outputs::STATUS)?;
            output.write_all(&frame.matches())?;
        }
        output.flush()?;
    }
    Ok(())
}
