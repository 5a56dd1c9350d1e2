//! Prints the confidence weights for `src/stereo/preset.rs`. Run it after a change to the matcher:
//!
//!     cargo run --release --features training --example fit_confidence INDEX.tsv

use anyhow::Context;
use parallax::gpu::{Device, DeviceSettings};

fn main() -> anyhow::Result<()> {
    let index = std::env::args_os()
        .nth(1)
        .context("name an index of scenes")?;
    let device = Device::open(&DeviceSettings::default())?;
    parallax::stereo::training::fit_confidence(&device, index.as_ref());
    Ok(())
}
