//! Flow from frame to frame: when two frames make a pair.

use super::device::DeviceFlow;
use super::reference::{self, Field};
use super::schedule::{self, Schedule};
use super::{FlowFrame, FlowMethod, FlowOutputs, FlowSettings};
use crate::gpu::{Cached, Frame, Location, OnDevice, OnHost, Result};
use crate::image::Size;
use crate::prepare::Grey;

/// A warm start is not stretched or squeezed by more than this.
const WARM_STRETCH: f64 = 8.0;

/// How a frame follows the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    /// It makes a pair, this many seconds long.
    Pair(f64),
    /// It is the first since the start, a reset, or a change of size, pyramid or grey scale.
    First,
    /// It comes this many seconds later, which is more than `max_gap`.
    Gap(f64),
    /// Its stamp is the same, or earlier.
    NotLater,
}

/// Each level's size, and whether it is solved. This decides the buffers.
type Pyramid = Vec<(Size, bool)>;

/// The frame that the next one is compared with.
struct Previous {
    stamp: i64,
    step: Step,
    pyramid: Pyramid,
}

/// One image's settings, pixels, stamp in nanoseconds, and wanted outputs.
pub(super) type FlowInput<'a, L> = (&'a FlowSettings, &'a Grey<L>, i64, FlowOutputs);

/// Optical flow on prepared images.
#[derive(Default)]
pub(super) struct Estimator {
    previous: Option<Previous>,
    on_device: Cached<Pyramid, DeviceFlow>,
    on_host: Field,
}

impl Estimator {
    pub(super) fn reset(&mut self) {
        self.previous = None;
    }

    pub(super) fn launch<'a>(
        &'a mut self,
        frame: &mut Frame<'a>,
        (settings, grey, stamp, wanted): FlowInput<'_, OnDevice>,
        result: &'a mut FlowFrame,
    ) -> Result<(Step, &'a DeviceFlow)> {
        let (schedule, current) = self.plan(settings, grey, stamp);
        let (step, pyramid) = (current.step, current.pyramid.clone());
        frame.carry(&mut self.previous, current);
        let build = || DeviceFlow::new(frame.gpu(), &schedule.levels);
        let flow = self.on_device.get(pyramid, build)?;
        flow.solve(frame, &grey.pixels, &schedule);
        if let Step::Pair(_) = step {
            flow.read_back(frame, wanted, settings.color_scale as f32, result)?;
        }
        Ok((step, flow))
    }

    pub(super) fn reference(
        &mut self,
        (settings, grey, stamp, wanted): FlowInput<'_, OnHost>,
        result: &mut FlowFrame,
    ) -> (Step, &Field) {
        let (schedule, current) = self.plan(settings, grey, stamp);
        let step = self.previous.insert(current).step;
        self.on_host = reference::solve(std::mem::take(&mut self.on_host), &grey.pixels, &schedule);
        if let Step::Pair(_) = step {
            let (flow, scale) = (self.on_host.flow(), settings.color_scale as f32);
            let wants = |output| wanted.contains(output);
            let color = |flow| reference::color(flow, scale);
            result.flow = wants(FlowOutputs::FLOW).then(|| flow.map(Into::into));
            result.color = wants(FlowOutputs::COLOR).then(|| flow.map(color));
        }
        (step, &self.on_host)
    }

    fn plan(
        &self,
        settings: &FlowSettings,
        grey: &Grey<impl Location>,
        stamp: i64,
    ) -> (Schedule, Previous) {
        let levels = settings.pyramid(grey.size);
        let pyramid = Vec::from_iter(levels.iter().map(|level| (level.size, level.warps > 0)));
        let previous = (self.previous.as_ref())
            .filter(|previous| previous.pyramid == pyramid && !grey.is_rescaled);
        let step = match previous.map(|previous| stamp.saturating_sub(previous.stamp) as f64 / 1e9)
        {
            None => Step::First,
            Some(..=0.0) => Step::NotLater,
            Some(seconds) if seconds > settings.max_gap => Step::Gap(seconds),
            Some(seconds) => Step::Pair(seconds),
        };
        let mut stages = Vec::new();
        if let Step::Pair(seconds) = step {
            let warm = match previous.map(|previous| previous.step) {
                Some(Step::Pair(before)) if settings.warm_start => Some(seconds / before),
                _ => None,
            };
            let warm = warm.filter(|scale| (1.0 / WARM_STRETCH..=WARM_STRETCH).contains(scale));
            stages = schedule::stages(settings, &levels, warm.map(|scale| scale as f32));
        }
        let soften = settings.method == FlowMethod::Pyramid;
        let schedule = Schedule {
            levels,
            soften,
            stages,
        };
        (
            schedule,
            Previous {
                stamp,
                step,
                pyramid,
            },
        )
    }
}
