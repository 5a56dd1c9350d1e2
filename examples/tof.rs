//! Depth from a Kinect v2's raw packet, and the two tables that the sensor reports.
//!
//!     cargo run --release --example tof PACKET P0_TABLES IR_PARAMETERS

use anyhow::{Context, bail};
use parallax::gpu::{Device, DeviceSettings};
use parallax::tof::{SENSOR_SIZE, Sensor, Tof, TofOutputs, TofSettings};

fn main() -> anyhow::Result<()> {
    let files: Result<Vec<_>, _> = std::env::args_os().skip(1).map(std::fs::read).collect();
    let [packet, p0_tables, ir_parameters] = &files?[..] else {
        bail!("give the packet, the P0 tables and the IR parameters");
    };
    let mut tof = Tof::new(
        &Device::open(&DeviceSettings::default())?,
        TofSettings::default(),
    )?;
    tof.set_sensor(Sensor::new(p0_tables, ir_parameters)?);

    let depth = tof
        .process(packet, TofOutputs::DEPTH)?
        .depth
        .context("depth was wanted")?;
    println!(
        "{:.2} m at the centre",
        depth[(SENSOR_SIZE.width / 2, SENSOR_SIZE.height / 2)]
    );
    Ok(())
}
