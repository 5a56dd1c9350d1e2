//! The strongest vertical edge of a grey image file.
//!
//!     cargo run --release --example filter IMAGE

use anyhow::{Context, bail};
use parallax::files::read_image;
use parallax::filter::{
    CameraFrame, Filter, FilterFrame, FilterMode, FilterOutput, FilterSettings, Layers, NamedKernel,
};
use parallax::gpu::{Device, DeviceSettings};

fn main() -> anyhow::Result<()> {
    let image = read_image(std::env::args_os().nth(1).context("give an image")?)?;
    let mut settings = FilterSettings::default();
    settings.mode = FilterMode::Convolve;
    settings.shape.kernel = NamedKernel::Sobel;
    settings.output = FilterOutput::Float;
    let mut filter = Filter::new(&Device::open(&DeviceSettings::default())?, settings)?;

    let CameraFrame::Grey(FilterFrame {
        layers: Layers::Floats(layers),
        ..
    }) = filter.process(&image)?
    else {
        bail!("the image is not grey");
    };
    let responses = layers[0].pixels().iter().map(|response| response.abs());
    println!("{} at the strongest edge", responses.fold(0.0, f32::max));
    Ok(())
}
