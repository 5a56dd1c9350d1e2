//! The ROS 2 nodes. Only this module names r2r.
//!
//! A node is a [`Processor`] hosted on three threads:
//!
//! ```text
//! spin: inputs, parameters, diagnostics -> compute: the newest frame -> publish: encode and send
//! ```

mod bench;
mod compute;
mod diagnostics;
mod host;
mod inputs;
mod interfaces;
mod logging;
mod memory;
mod outputs;
mod parameters;
mod program;
mod qos;
mod scene;
mod services;
mod transport;
mod wiring;

use std::process::ExitCode;

use crate::arguments::Request;
use crate::nodes::filter::FilterProcessor;
use crate::nodes::flow::FlowProcessor;
use crate::nodes::stereo::StereoProcessor;
use crate::nodes::tof::TofProcessor;
use crate::stream::Processor;
use transport::Transport;

/// Runs `stereo_node`.
pub fn stereo_node() -> ExitCode {
    run::<StereoProcessor>("Disparity, depth, clouds and motion from a stereo pair.")
}

/// Runs `flow_node`.
pub fn flow_node() -> ExitCode {
    run::<FlowProcessor>("Optical flow from one camera.")
}

/// Runs `filter_node`.
pub fn filter_node() -> ExitCode {
    run::<FilterProcessor>("Convolution, box blur or difference of Gaussians.")
}

/// Runs `tof_node`.
pub fn tof_node() -> ExitCode {
    run::<TofProcessor>("Depth and clouds from a Kinect v2's raw packets.")
}

/// Runs `scene_node`.
pub fn scene_node() -> ExitCode {
    let about = "A rendered stereo camera in a moving scene, with its truth.";
    program::main(
        "scene",
        &[],
        about,
        Transport::LargeMessages,
        |_, _| Vec::new(),
        scene::run,
    )
}

/// Runs `node_bench`.
pub fn node_bench() -> ExitCode {
    let about = "Starts stereo_node and measures it through DDS.";
    program::main(
        "node_bench",
        &[],
        about,
        Transport::Default,
        |_, _| Vec::new(),
        bench::run,
    )
}

fn run<P: Processor + 'static>(about: &str) -> ExitCode {
    program::main(
        P::NAME,
        P::ALIASES,
        about,
        Transport::LargeMessages,
        |settings, request| match request {
            Request::Inputs => P::inputs(settings)
                .into_iter()
                .map(|input| input.name)
                .collect(),
            _ => P::outputs(settings)
                .iter()
                .map(|topic| topic.name.to_owned())
                .collect(),
        },
        host::run::<P>,
    )
}
