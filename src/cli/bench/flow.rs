//! `parallax bench flow`: from a grey image to the flow's vectors, in a running sequence.

use std::time::Duration;

use anyhow::Context;

use super::workload::Workload;
use crate::camera::Side;
use crate::check::Pipeline;
use crate::cli::flow::Settings;
use crate::cli::parameters::ParameterArgs;
use crate::flow::{Flow, FlowMethod, FlowOutputs};
use crate::gpu::Device;
use crate::image::Size;
use crate::nodes::flow::FlowProcessor;
use crate::prepare::to_grey;
use crate::scene::Scene;

pub(super) fn workload(size: Size, parameters: &ParameterArgs) -> anyhow::Result<Workload> {
    let Settings { device, flow } = parameters.resolve::<FlowProcessor, _>()?;
    let title = match flow.method {
        FlowMethod::Pyramid => format!("flow, {}, {size}", flow.preset),
        FlowMethod::Textbook => format!("flow, textbook, {size}"),
    };
    let device = Device::open_for(&device, Pipeline::Flow)?;
    let mut flow = Flow::new(&device, flow)?;

    // The tour at 30 Hz, to and fro: time goes to motion edges and to warm starts that are wrong.
    let scene = Scene::new(size);
    let images = [0.0, 1.0, 2.0].map(|frame| scene.image(Side::Left, 1.0 + frame / 30.0));
    let images = images.map(|image| to_grey((&image).into()));
    let mut frames = (0..).zip([0, 1, 2, 1].into_iter().cycle());
    let mut next = move || {
        let (count, image) = frames.next().expect("the cycle has no end");
        let stamp = Duration::from_micros(count);
        flow.process(&images[image], stamp, FlowOutputs::FLOW)
    };
    next()?;
    Ok(Workload {
        device,
        title,
        unit: ("pixel", size.area()),
        frame: Box::new(move || Ok(next()?.context("two frames made no pair")?.timings)),
        reference: None,
    })
}
