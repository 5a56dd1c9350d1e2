//! The motion at the centre of a sequence of image files.
//!
//!     cargo run --release --example flow IMAGE IMAGE...

use std::time::Duration;

use parallax::files::read_image;
use parallax::flow::{Flow, FlowOutputs, FlowSettings};
use parallax::gpu::{Device, DeviceSettings};

fn main() -> anyhow::Result<()> {
    let mut flow = Flow::new(
        &Device::open(&DeviceSettings::default())?,
        FlowSettings::default(),
    )?;
    for (number, path) in (0..).zip(std::env::args_os().skip(1)) {
        let (image, stamp) = (read_image(path)?, Duration::from_millis(33 * number));
        // The first image has none before it.
        let frame = flow.process(&image, stamp, FlowOutputs::FLOW)?;
        if let Some(vectors) = frame.and_then(|frame| frame.flow) {
            let [u, v] = vectors[(image.size().width / 2, image.size().height / 2)];
            println!("{u:.1} px to the right, {v:.1} px down");
        }
    }
    Ok(())
}
