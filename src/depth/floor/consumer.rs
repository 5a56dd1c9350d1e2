//! One frame's way from the depth to the floor's outputs.

use std::convert::Infallible;

use nalgebra::{Isometry2, Isometry3, Vector3};

use super::device::DeviceFloor;
use super::layout::{Gates, Survey};
use super::memory::Memory;
use super::plan::{Basis, Plan};
use super::plane::Mount;
use super::reference;
use super::scan::{Beam, MIN_RANGE, Scan};
use super::settings::FloorSettings;
use super::tracker::{Sighting, Tracker};
use crate::cloud::CloudSettings;
use crate::depth::{DepthConsumer, DepthView};
use crate::gpu::{Cached, Footprint, Frame, Location, OnDevice, OnHost, Result};
use crate::image::Size;

/// A frame stands for no more seconds than this, however long ago the last one was.
const LONGEST_INTERVAL: f64 = 0.5;

/// What is known of a frame beside its depth.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Situation {
    /// In nanoseconds.
    pub(crate) stamp: i64,
    pub(crate) mount: Option<Mount>,
    /// The optical frame in one that stands still and has z up.
    pub(crate) odometry: Option<Isometry3<f64>>,
}

/// Ranges and points are metres in the level frame: on the floor under the camera, with x ahead.
/// Bearings run from right to left, with the middle one ahead.
#[derive(Debug, PartialEq)]
pub(crate) struct FloorFrame {
    pub(crate) sighting: Sighting,
    /// The level frame in the optical one, unless the floor is unknown.
    pub(crate) pose: Option<Isometry3<f64>>,
    /// Seconds since the last frame.
    pub(crate) interval: f32,
    pub(crate) max_range: f32,
    /// The nearest obstacle or edge: +inf for none, and -inf for one too near to measure.
    pub(crate) scan: Vec<f32>,
    /// From [`MIN_RANGE`] to just short of `max_range`.
    pub(crate) free_space: Vec<f32>,
    pub(crate) obstacles: Vec<[f32; 3]>,
}

/// Takes no memory before its first frame.
#[derive(Default)]
pub(crate) struct Floor {
    settings: FloorSettings,
    situation: Situation,
    last_stamp: Option<i64>,
    plan: Cached<Basis, Plan>,
    tracker: Tracker,
    memory: Memory,
    too_near: Vec<bool>,
    on_device: DeviceFloor,
    survey: Option<Survey>,
}

impl Floor {
    /// Before each frame. Other settings start afresh.
    pub(crate) fn request(&mut self, settings: &FloorSettings, situation: Situation) {
        if self.settings != *settings {
            self.settings = settings.clone();
            self.reset();
        }
        self.tracker.remount(situation.mount);
        (self.situation, self.survey) = (situation, None);
    }

    /// Forgets earlier frames.
    pub(crate) fn reset(&mut self) {
        (self.tracker, self.memory, self.too_near, self.last_stamp) = Default::default();
    }

    /// Once the frame has finished; `None` if it had no depth.
    pub(crate) fn take(&mut self) -> Option<FloorFrame> {
        let (survey, plan) = (self.survey.take()?, self.plan.last()?);
        let Situation {
            stamp, odometry, ..
        } = self.situation;
        let since = |last: i64| stamp.saturating_sub(last).max(0) as f64 / 1e9;
        let interval = self.last_stamp.replace(stamp).map_or(0.0, since);
        let (counted, level) = (interval.min(LONGEST_INTERVAL), &survey.levels[0]);

        let mut scan = Scan::new(&survey, plan, &mut self.too_near);
        let sighting = self.tracker.update(&survey.levels, counted, scan.has_edge);
        if let Some(camera) = odometry.filter(|_| level.height > 0.0) {
            let ahead = camera * Vector3::from(level.ahead).cast::<f64>();
            let pose = Isometry2::new(camera.translation.vector.xy(), ahead.y.atan2(ahead.x));
            self.memory.complete(&mut scan, pose, level.height, counted);
        }
        let nearest = |beam: &Beam| match beam.nearest {
            _ if beam.is_too_near => f32::NEG_INFINITY,
            Some(nearest) if nearest.range < plan.range => nearest.range.max(MIN_RANGE),
            _ => f32::INFINITY,
        };
        Some(FloorFrame {
            sighting,
            pose: level.pose(),
            interval: interval as f32,
            max_range: plan.range,
            scan: scan.beams.iter().map(nearest).collect(),
            free_space: scan
                .beams
                .iter()
                .map(|beam| beam.free.max(MIN_RANGE))
                .collect(),
            obstacles: scan.points,
        })
    }
}

/// The plan for `view`, which is the `last` one unless something has changed.
fn plan_for<'a, L: Location>(
    last: &'a mut Cached<Basis, Plan>,
    view: &DepthView<L>,
    gates: &Gates,
    settings: &FloorSettings,
) -> &'a Plan {
    let basis = Basis::new(view, gates.followed.up.into(), settings);
    let Ok(plan) = last.get(basis.clone(), || Ok::<_, Infallible>(Plan::new(&basis)));
    plan
}

impl DepthConsumer for Floor {
    fn footprint(&self, size: Size, _: &CloudSettings) -> Footprint {
        DeviceFloor::footprint(size)
    }

    fn launch<'a>(
        &'a mut self,
        frame: &mut Frame<'a>,
        view: &DepthView<OnDevice>,
        _: &CloudSettings,
    ) -> Result<()> {
        let gates = self.tracker.gates();
        let plan = plan_for(&mut self.plan, view, &gates, &self.settings);
        self.on_device
            .launch(frame, view, (plan, gates), &mut self.survey)
    }

    fn reference(&mut self, view: &DepthView<OnHost>, _: &CloudSettings) {
        let gates = self.tracker.gates();
        let plan = plan_for(&mut self.plan, view, &gates, &self.settings);
        self.survey = Some(reference::survey(view, plan, gates));
    }
}
