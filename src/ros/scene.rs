//! `scene_node`: publishes the rendered scene as a camera would, in real time.

use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::outputs::Outputs;
use super::parameters::Parameters;
use super::program::{Node, has_type};
use super::qos::Qos;
use super::services;
use crate::messages::Time;
use crate::nodes::scene::{SceneSettings, SceneStream};
use crate::nodes::tof::CALIBRATION;

pub(super) fn run(node: &mut Node, mut parameters: Parameters<SceneSettings>) -> Result<()> {
    let mut scene = SceneStream::new(&parameters.settings);
    let period = Duration::from_secs(1) / parameters.settings.rate;
    let (outputs, mut topics) = (Outputs::default(), Vec::new());
    for topic in scene.topics() {
        if !has_type(topic) {
            tracing::info!(
                "this ROS 2 has no {}, so {} is left out",
                topic.type_name,
                topic.name
            );
            continue;
        }
        let qos = if topic == CALIBRATION {
            Qos::latched()
        } else {
            Qos::default()
        };
        topics.push((topic, Outputs::declare(node, &mut parameters, topic, &qos)?));
    }
    outputs.offer(node, &topics)?;
    services::serve(node, parameters, async |_, _| Ok(()))?;
    if let Some(range) = scene.disparity_range() {
        tracing::info!("disparity_range:={range} covers the scene");
    }

    let (start, first_stamp) = (Instant::now(), SystemTime::UNIX_EPOCH.elapsed()?);
    let mut due = Duration::ZERO;
    while node.spin(due.saturating_sub(start.elapsed())) {
        let elapsed = start.elapsed();
        if elapsed >= due {
            // If rendering falls behind, frames are skipped, so that the speeds stay true.
            let number = elapsed.div_duration_f64(period) as u32;
            let stamp = Time::from_nanos((first_stamp + period * number).as_nanos() as i64);
            for message in scene.frame(number.into(), stamp, &outputs.wanted()) {
                outputs.publish(message);
            }
            due = period * (number + 1);
        }
    }
    Ok(())
}
