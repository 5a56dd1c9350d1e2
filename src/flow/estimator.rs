//! Flow from frame to frame: when two frames make a pair, and the outputs' way to the host.

use super::algorithm::{self, Stages};
use super::kernels::{self, Kernels};
use super::output::Readback;
use super::settings::{FlowMethod, FlowSettings, Level};
use super::twin::{self, Twin};
use super::{FlowFrame, FlowOutputs};
use crate::gpu::{Device, DeviceError};
use crate::params::{ParameterError, Table};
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

/// The last pair's frames and flow, wherever the [`Device`] keeps them.
#[derive(Clone, Copy)]
pub(super) enum Field<'a> {
    Device(&'a Kernels),
    Host(&'a Twin),
}

enum Backend {
    Kernels(Box<(Kernels, Readback)>),
    Twin(Box<Twin>),
}

/// The frame that the next one is compared with.
#[derive(Clone, Copy)]
struct Previous {
    stamp: i64,
    step: Step,
}

/// Optical flow on grey planes, for the pipelines that own the upload.
pub(crate) struct Estimator {
    device: Device,
    settings: FlowSettings,
    levels: Vec<Level>,
    /// Made for the first frame, and again for another shape of pyramid.
    backend: Option<Backend>,
    previous: Option<Previous>,
    /// Becomes `previous` once it is collected, so that nothing builds on a failed frame.
    submitted: Option<(Previous, FlowOutputs)>,
}

impl Estimator {
    /// Builds and allocates nothing before the first frame.
    pub(crate) fn new(device: &Device, settings: FlowSettings) -> Result<Self, ParameterError> {
        settings.validate()?;
        Ok(Self {
            device: device.clone(),
            settings,
            levels: Vec::new(),
            backend: None,
            previous: None,
            submitted: None,
        })
    }

    /// Builds the program now, so that the first frame does not wait for it.
    pub(crate) fn build(&self) -> Result<(), DeviceError> {
        self.device.gpu().map(kernels::program).transpose()?;
        Ok(())
    }

    pub(crate) fn configure(&mut self, settings: FlowSettings) -> Result<(), ParameterError> {
        settings.validate()?;
        self.settings = settings;
        Ok(())
    }

    pub(crate) fn settings(&self) -> &FlowSettings {
        &self.settings
    }

    pub(crate) fn reset(&mut self) {
        self.previous = None;
    }

    /// Resets, and frees the buffers.
    pub(crate) fn release(&mut self) {
        (self.backend, self.previous, self.submitted) = (None, None, None);
    }

    /// Queues the flow from the previous frame to this one, whose stamp is in nanoseconds.
    pub(crate) fn submit(
        &mut self,
        stamp: i64,
        grey: Grey<'_>,
        wanted: FlowOutputs,
    ) -> Result<Step, DeviceError> {
        let (size, levels) = (grey.size, self.settings.pyramid(grey.size));
        let mut previous = self.previous.take().filter(|_| !grey.is_rescaled);
        let shape = |level: &Level| (level.size, level.warps > 0);
        // A frame that was never collected may have left the pyramids half made.
        if self.submitted.take().is_some()
            || !levels.iter().map(shape).eq(self.levels.iter().map(shape))
        {
            (self.backend, previous) = (None, None);
        }
        self.levels = levels;
        let step = previous.map_or(Step::First, |previous| self.step(previous.stamp, stamp));
        self.submitted = Some((Previous { stamp, step }, wanted));

        let backend = match (self.backend.take(), self.device.gpu()) {
            (Some(backend), _) => backend,
            (None, Some(gpu)) => {
                let kernels = Kernels::new(gpu, &self.levels)?;
                Backend::Kernels(Box::new((kernels, Readback::new(gpu, size)?)))
            }
            (None, None) => Backend::Twin(Box::default()),
        };
        let backend = self.backend.insert(backend);
        let stages: &mut dyn Stages = match backend {
            Backend::Kernels(device) => &mut device.0,
            Backend::Twin(twin) => &mut **twin,
        };
        let soften = self.settings.method == FlowMethod::Pyramid;
        stages.push_frame(grey.plane, &self.levels, soften)?;
        if let Step::Pair(seconds) = step {
            let warm = match previous.map(|previous| previous.step) {
                Some(Step::Pair(before)) if self.settings.warm_start => Some(seconds / before),
                _ => None,
            };
            let warm = warm.filter(|scale| (1.0 / WARM_STRETCH..=WARM_STRETCH).contains(scale));
            algorithm::solve(stages, &self.settings, &self.levels, warm.map(|s| s as f32))?;
            if let Backend::Kernels(device) = backend {
                let (kernels, readback) = &mut **device;
                readback.request(kernels.flow(), wanted, self.settings.color_scale as f32)?;
            }
        }
        Ok(step)
    }

    /// The flow that was just submitted, and its pair's length in seconds.
    pub(super) fn pair(&self) -> Option<(Field<'_>, f64)> {
        let Step::Pair(seconds) = self.submitted?.0.step else {
            return None;
        };
        let field = match self.backend.as_ref()? {
            Backend::Kernels(device) => Field::Device(&device.0),
            Backend::Twin(twin) => Field::Host(twin),
        };
        Some((field, seconds))
    }

    /// The outputs of the last [`submit`](Self::submit), once the device has finished; `None` if
    /// that frame made no pair.
    pub(crate) fn collect(&mut self) -> Result<Option<FlowFrame>, DeviceError> {
        let (Some((frame, wanted)), Some(backend)) = (self.submitted, &mut self.backend) else {
            return Ok(None);
        };
        let scale = self.settings.color_scale as f32;
        let outputs = match (frame.step, backend) {
            (Step::Pair(_), Backend::Kernels(device)) => Some(device.1.collect()?),
            (Step::Pair(_), Backend::Twin(twin)) => Some(FlowFrame {
                flow: wanted
                    .contains(FlowOutputs::FLOW)
                    .then(|| twin.flow().map(Into::into)),
                color: wanted
                    .contains(FlowOutputs::COLOR)
                    .then(|| twin.flow().map(|flow| twin::color(flow, scale))),
                ..FlowFrame::default()
            }),
            _ => None,
        };
        (self.previous, self.submitted) = (Some(frame), None);
        Ok(outputs)
    }

    fn step(&self, from: i64, to: i64) -> Step {
        match to.saturating_sub(from) as f64 / 1e9 {
            ..=0.0 => Step::NotLater,
            seconds if seconds > self.settings.max_gap => Step::Gap(seconds),
            seconds => Step::Pair(seconds),
        }
    }
}
