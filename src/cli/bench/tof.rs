//! `parallax bench tof`: a simulated packet to depth, infrared and confidence.

use super::workload::Workload;
use crate::check::Pipeline;
use crate::cli::parameters::ParameterArgs;
use crate::gpu::Device;
use crate::image::Size;
use crate::nodes::tof::{TofNodeSettings, TofProcessor};
use crate::scene::{Motion, TofSimulator};
use crate::tof::{SENSOR_SIZE, Tof, TofOutputs};

/// The sensor has one size, which the title states.
pub(super) fn workload(_: Size, parameters: &ParameterArgs) -> anyhow::Result<Workload> {
    let settings: TofNodeSettings = parameters.resolve::<TofProcessor, _>()?;
    let device = Device::open_for(&settings.device, Pipeline::Tof)?;
    let title = format!("tof, {} hypotheses, {SENSOR_SIZE}", settings.tof.hypotheses);
    let simulator = TofSimulator::new(Motion::Still, 0);
    let packet = simulator.packet(0.0);
    let mut tof = Tof::new(&device, settings.tof)?;
    tof.set_sensor(simulator.sensor);
    let wanted = TofOutputs::DEPTH | TofOutputs::IR | TofOutputs::CONFIDENCE;
    Ok(Workload {
        device,
        title,
        unit: ("pixel", SENSOR_SIZE.area()),
        frame: Box::new(move || Ok(tof.process(&packet, wanted)?.timings)),
        reference: None,
    })
}
