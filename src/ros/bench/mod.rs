//! `node_bench`: a client that starts `stereo_node`, feeds it the scene and times its answers.

mod client;
mod subject;

use std::time::{Duration, Instant};

use anyhow::Result;

use super::parameters::Parameters;
use super::program::Node;
use crate::gpu::DeviceSettings;
use crate::image::Size;
use crate::nodes::depth::{DEPTH, POINTS};
use crate::params::{Rules, Table, parameters};
use crate::stereo::StereoSettings;
use client::Client;
use subject::Subject;

const IDLE: Duration = Duration::from_secs(5);

parameters! {
    /// What to measure.
    pub(super) struct BenchSettings {
        /// Of the images, in pixels.
        width: usize = 640, 64..=4096;
        /// Of the images, in pixels.
        height: usize = 480, 64..=4096;
        /// How many frames each measurement takes.
        frames: usize = 100, 2..=100_000;
    }
    nested {
        device: DeviceSettings = "";
        stereo: StereoSettings = "";
    }
}

impl Rules for BenchSettings {}

pub(super) fn run(node: &mut Node, parameters: Parameters<BenchSettings>) -> Result<()> {
    parameters.report();
    let BenchSettings {
        width,
        height,
        frames,
        ref device,
        ref stereo,
    } = parameters.settings;
    let size = Size { width, height };
    // A namespace of its own keeps the benchmark's depth from a robot's costmap.
    let namespace = format!("/node_bench_{}", std::process::id());
    let mut client = Client::new(node, &namespace, size)?;
    let given = parameters.given().iter();
    let subject = Subject::start(
        &namespace,
        given.filter(|(name, _)| device.get(name).or(stereo.get(name)).is_some()),
    )?;
    let ready = subject.age();

    let idle = subject.cpu_share(|| client.rest(IDLE))?;
    println!(
        "ready after {:.2} s; idle at {:.1}% of a core",
        ready.as_secs_f64(),
        idle * 100.0
    );
    println!(
        "{size} mono8, {frames} frames; times in ms, from publishing a pair to the last output"
    );
    println!("subscribed      p50     p99  pipeline   added  frames/s  CPU %  memory MB");
    for (label, output) in [("depth/image", DEPTH), ("+ points2", POINTS)] {
        client.listen(output)?;
        let trips: Vec<_> = (0..frames)
            .map(|_| client.round_trip())
            .collect::<Result<_>>()?;
        let latency = |share| quantile(trips.iter().map(|trip| trip.latency_ms), share);
        let pipeline = quantile(trips.iter().map(|trip| trip.pipeline_ms), 0.5);
        let added = quantile(
            trips.iter().map(|trip| trip.latency_ms - trip.pipeline_ms),
            0.5,
        );

        let start = Instant::now();
        let cpu = subject
            .cpu_share(|| client.saturate(frames, Duration::from_secs_f32(pipeline / 1e3)))?;
        let rate = frames as f64 / start.elapsed().as_secs_f64();
        println!(
            "{label:11} {:7.2} {:7.2} {pipeline:9.2} {added:7.2} {rate:9.1} {:6.0} {:10.0}",
            latency(0.5),
            latency(0.99),
            cpu * 100.0,
            subject.resident_bytes()? / 1e6,
        );
    }
    Ok(())
}

fn quantile(values: impl Iterator<Item = f32>, share: f64) -> f32 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f32::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}
