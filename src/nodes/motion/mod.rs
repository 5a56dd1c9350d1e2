//! The motion topics.

use crate::flow::{FlowFrame, FlowOutputs, FlowSettings, MotionFrame, MotionOutputs, Step};
use crate::messages::Header;
use crate::stream::{Diagnosis, Outbox, Payload, Topic};

/// Pixels from the previous frame to this one, at the previous frame's pixels like all four.
pub(crate) const FLOW: Topic = Topic::image("flow");
pub(crate) const FLOW_COLOR: Topic = Topic::image("flow_color");
/// Metres a second.
pub(crate) const SCENE_FLOW: Topic = Topic::image("scene_flow");
/// Seconds.
pub(crate) const TIME_TO_CONTACT: Topic = Topic::image("time_to_contact");
pub(crate) const MOTION_TOPICS: [Topic; 4] = [FLOW, FLOW_COLOR, SCENE_FLOW, TIME_TO_CONTACT];

pub(super) fn wanted(outbox: &Outbox) -> MotionOutputs {
    let mut flow = FlowOutputs::empty();
    flow.set(FlowOutputs::FLOW, outbox.wants(FLOW));
    flow.set(FlowOutputs::COLOR, outbox.wants(FLOW_COLOR));
    MotionOutputs {
        flow,
        velocity: outbox.wants(SCENE_FLOW),
        contact: outbox.wants(TIME_TO_CONTACT),
    }
}

pub(super) fn publish_flow(frame: FlowFrame, outbox: &mut Outbox, header: &Header) {
    frame.flow.put(outbox, FLOW, header);
    frame.color.put(outbox, FLOW_COLOR, header);
}

pub(super) fn publish(frame: MotionFrame, outbox: &mut Outbox, header: &Header) {
    publish_flow(frame.flow, outbox, header);
    frame.scene.velocity.put(outbox, SCENE_FLOW, header);
    frame.scene.contact.put(outbox, TIME_TO_CONTACT, header);
}

/// Why a frame made no pair. The node has `prefix` before the names of the flow's parameters.
pub(super) fn warning(step: Step, settings: &FlowSettings, prefix: &str) -> Option<Diagnosis> {
    let cause = match step {
        Step::Pair(_) | Step::First => return None,
        Step::Gap(seconds) => format!(
            "it comes {seconds:.2} s after the last one computed, and `{prefix}max_gap` is {} s; \
             raise that, or the frame rate",
            settings.max_gap
        ),
        Step::NotLater => "its stamp is not later than the last one's; have the camera driver \
                           stamp each image with its time of capture"
            .to_owned(),
    };
    let message = format_args!("no motion outputs for a frame: {cause}");
    Some(Diagnosis::warning("motion_restarted", message))
}

#[cfg(test)]
mod tests;
