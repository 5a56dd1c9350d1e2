//! A frame's way from camera images to outputs, on a device or through the reference.

use std::sync::Arc;

use super::device::Matcher;
use super::maps::{Demand, Maps};
use super::mask::Mask;
use super::plan::{Plan, Shape};
use super::reference::{self, Memories};
use super::{Outputs, StereoError, StereoFrame, StereoInput, StereoSettings, Warning};
use crate::camera::StereoCalibration;
use crate::depth::register::{DeviceRegistration, Registration, register};
use crate::depth::{Consumers, DepthView, Projections};
use crate::gpu::{Cached, Device, DeviceError, Footprint, Frame, Gpu, Location, Timings};
use crate::image::{Image, RawImage};
use crate::params::Table;
use crate::prepare::{
    self, Capture, DevicePair, Expectation, PairPlan, Prepared, Preparer, Rectified, ToneMapper,
};

/// The stereo pipeline. It keeps its programs and buffers from frame to frame.
pub struct Stereo {
    device: Device,
    settings: StereoSettings,
    mask: Option<Mask>,
    preparer: Preparer,
    /// `None` until a frame has come with the present settings.
    plan: Option<Arc<Plan>>,
    keeps_steps: bool,
    projections: Projections,
    /// Of a third camera.
    tone_mapper: ToneMapper,
    on_device: (DevicePair, Cached<Shape, Matcher>, DeviceRegistration),
    on_host: Memories,
}

/// One pair's work.
struct Work<'a> {
    pair: &'a PairPlan<'a>,
    plan: &'a Arc<Plan>,
    /// `None` if only rectified images are wanted.
    demand: Option<Demand>,
    registration: Option<Registration<'a>>,
}

/// What comes of it.
#[derive(Default)]
struct Results {
    maps: Maps,
    rectified: Rectified,
    aligned_depth: Option<Image<u16>>,
    timings: Timings,
}

impl Stereo {
    /// Sets up the pipeline. Programs are built and buffers made when the first pair comes.
    ///
    /// # Errors
    /// If the settings are refused.
    pub fn new(device: &Device, settings: StereoSettings) -> Result<Self, StereoError> {
        let mut stereo = Self {
            device: device.clone(),
            settings: StereoSettings::default(),
            mask: None,
            preparer: Preparer::default(),
            plan: None,
            keeps_steps: false,
            projections: Projections::default(),
            tone_mapper: ToneMapper::default(),
            on_device: Default::default(),
            on_host: Memories::default(),
        };
        stereo.configure(settings)?;
        Ok(stereo)
    }

    /// The settings in force.
    pub fn settings(&self) -> &StereoSettings {
        &self.settings
    }

    /// Changes the settings from the next frame on. A file is read when its name changes.
    ///
    /// # Errors
    /// If they are refused; the old ones then stay.
    pub fn configure(&mut self, settings: StereoSettings) -> Result<(), StereoError> {
        if settings == self.settings {
            return Ok(());
        }
        settings.validate()?;
        let same_mask = settings.mask_file == self.settings.mask_file;
        let new_mask = (!same_mask)
            .then(|| Mask::read(&settings.mask_file))
            .transpose()?;
        self.preparer.configure(settings.prepare.clone())?;
        self.mask = new_mask.unwrap_or_else(|| self.mask.take());
        self.settings = settings;
        self.plan = None;
        Ok(())
    }

    /// Sets the calibration, which is checked against the next pair. Repeating one costs nothing.
    pub fn set_calibration(&mut self, calibration: Option<&StereoCalibration>) {
        self.preparer.set_calibration(calibration);
    }

    /// What to take the images for unless `rectify` is set.
    pub(crate) fn expect(&mut self, expectation: Expectation) {
        self.preparer.expect(expectation);
    }

    /// For images of our own, which the log would pass off as the camera's.
    pub(crate) fn keep_quiet(&mut self) {
        self.preparer.is_quiet = true;
    }

    /// Forgets earlier frames: the next gives what it would give as the first.
    pub fn reset(&mut self) {
        self.preparer.reset();
        self.plan = None;
    }

    /// Matches one pair.
    ///
    /// # Errors
    /// If the images, the calibration or the mask do not fit each other, or the device fails. Also
    /// if anything in metres is wanted, and the images show that it would be wrong.
    pub fn process(
        &mut self,
        input: StereoInput<'_>,
        wanted: Outputs,
    ) -> Result<StereoFrame, StereoError> {
        let mut projections = std::mem::take(&mut self.projections);
        let consumers = projections.consumers(Outputs::PROJECTED.map(|one| wanted.contains(one)));
        let mut frame = self.process_for(input, wanted, consumers)?;
        (frame.depth_mm, frame.cloud, frame.sparse_cloud) = projections.take();
        self.projections = projections;
        match frame
            .health
            .fault()
            .filter(|_| frame.is_withheld && wanted.intersects(Outputs::IN_METRES))
        {
            Some(fault) => Err(StereoError::Withheld(fault.clone())),
            None => Ok(frame),
        }
    }

    /// Has each frame bring its [`steps`](StereoFrame::steps) to the host.
    #[doc(hidden)]
    pub fn keep_steps(&mut self) {
        self.keeps_steps = true;
    }

    /// Makes the matcher's own outputs. With a calibration that the images do not contradict, it
    /// gives the depth to `consumers` within the same frame.
    pub(crate) fn process_for(
        &mut self,
        input: StereoInput<'_>,
        mut wanted: Outputs,
        mut consumers: Consumers<'_>,
    ) -> Result<StereoFrame, StereoError> {
        if !self.preparer.is_calibrated() {
            wanted -= Outputs::METRIC;
            consumers.clear();
        }
        let (left, right) = (input.left, input.right);
        // Planning allocates, and only then is the rig known, which may widen the range.
        let size = left.size().downsampled(self.settings.prepare.downsample);
        let without_rig = Shape::new(&self.settings, size, None);
        self.admit(&without_rig, left, wanted, (&consumers, None))?;
        let (_, extras) = self.demand(wanted, &consumers, false);
        let capture = Capture {
            pair: [left, right],
            color: input.color,
            timing: input.timing,
        };
        let pair = self
            .preparer
            .plan(capture, extras, self.settings.min_disparity.into())?;
        let is_withheld = pair.rig.is_some() && pair.health.fault().is_some();
        if is_withheld {
            wanted -= Outputs::METRIC;
            consumers.clear();
        }
        let registration = input.third.and_then(|(target, image)| {
            let image = image.filter(|_| extras.color && !is_withheld);
            let wants_depth = wanted.contains(Outputs::ALIGNED_DEPTH);
            Registration::new(target, image.zip(Some(&mut self.tone_mapper)), wants_depth)
        });
        let plan = self.plan_for(left, &pair)?;
        if plan.shape != without_rig || registration.is_some() {
            self.admit(
                &plan.shape,
                left,
                wanted,
                (&consumers, registration.as_ref()),
            )?;
        }
        let (demand, _) = self.demand(wanted, &consumers, registration.is_some());
        let is_matched = demand.depth_view || !Outputs::RECTIFIED.contains(wanted);
        let work = Work {
            pair: &pair,
            plan: &plan,
            demand: is_matched.then_some(demand),
            registration,
        };
        let Results {
            maps,
            mut rectified,
            aligned_depth,
            timings,
        } = match self.device.gpu().cloned() {
            Some(gpu) => self.run_on_device(&gpu, work, consumers)?,
            None => self.run_reference(work, consumers),
        };

        self.preparer.finish(&mut rectified);
        let ([left_rect, right_rect], first) = (rectified.grey, plan.shape.min_disparity);
        Ok(StereoFrame {
            size: pair.size,
            rig: pair.rig,
            searched: first..=first + plan.shape.span as i32 - 1,
            warnings: Warning::of_frame(&self.settings, &pair.health, &maps),
            disparity: maps.disparity,
            disparity_color: maps.color,
            confidence: maps.confidence,
            status: maps.status,
            counts: maps.counts,
            depth: maps.depth,
            depth_error: maps.depth_error,
            depth_mm: None,
            cloud: None,
            sparse_cloud: None,
            left_rect,
            right_rect,
            left_rect_color: rectified.color,
            health: pair.health,
            timings,
            is_withheld,
            aligned_depth,
            steps: maps.steps,
        })
    }

    fn run_on_device(
        &mut self,
        gpu: &Gpu,
        work: Work<'_>,
        consumers: Consumers<'_>,
    ) -> Result<Results, DeviceError> {
        let (plan, (cameras, matcher, registrar)) = (work.plan, &mut self.on_device);
        let matcher = matcher.get(plan.shape, || Matcher::new(gpu, plan.shape))?;
        let mut results = Results::default();
        let mut frame = Frame::new(gpu);
        let prepared = cameras.prepare(&mut frame, work.pair, &mut results.rectified)?;
        if let Some(demand) = work.demand
            && let Some(depth) =
                matcher.match_pair(&mut frame, plan, &prepared, demand, &mut results.maps)?
            && let Some(mut view) = depth_view(plan, prepared, depth)
        {
            if let Some(registration) = &work.registration {
                registrar.launch(
                    &mut frame,
                    registration,
                    &mut view,
                    &mut results.aligned_depth,
                )?;
            }
            for consumer in consumers {
                consumer.launch(&mut frame, &view, &self.settings.cloud)?;
            }
        }
        results.timings = frame.finish()?;
        Ok(results)
    }

    fn run_reference(&mut self, work: Work<'_>, consumers: Consumers<'_>) -> Results {
        let (prepared, rectified) = prepare::reference::prepare(work.pair);
        let mut results = Results {
            rectified,
            ..Results::default()
        };
        if let Some(demand) = work.demand
            && let Some(depth) = reference::match_pair(
                &mut self.on_host,
                work.plan,
                &prepared,
                demand,
                &mut results.maps,
            )
            && let Some(mut view) = depth_view(work.plan, prepared, depth)
        {
            results.aligned_depth =
                (work.registration).and_then(|registration| register(&registration, &mut view));
            for consumer in consumers {
                consumer.reference(&view, &self.settings.cloud);
            }
        }
        results
    }

    /// What the matcher and the preparation have to yield.
    fn demand(
        &self,
        outputs: Outputs,
        consumers: &Consumers<'_>,
        registers: bool,
    ) -> (Demand, prepare::Wanted) {
        let demand = Demand {
            outputs,
            depth_view: registers || !consumers.is_empty(),
            steps: self.keeps_steps,
        };
        let extras = prepare::Wanted {
            color: self.settings.cloud.use_color && consumers.iter().any(|c| c.uses_color()),
            rectified: [Outputs::LEFT_RECT, Outputs::RIGHT_RECT].map(|side| outputs.contains(side)),
            rectified_color: outputs.contains(Outputs::LEFT_RECT_COLOR),
        };
        (demand, extras)
    }

    fn plan_for(
        &mut self,
        image: RawImage<'_>,
        pair: &PairPlan<'_>,
    ) -> Result<Arc<Plan>, StereoError> {
        let (settings, rig) = (&self.settings, pair.rig);
        let shape = Shape::new(settings, pair.size, rig.as_ref());
        if let Some(plan) = &self.plan
            && (plan.shape, plan.rig) == (shape, rig)
        {
            return Ok(plan.clone());
        }
        let fit = |mask: &Mask| mask.fitted(image.size(), settings.prepare.downsample);
        let mask = self.mask.as_ref().map(fit).transpose()?;
        let plan = Plan::new(settings, shape, rig, mask);
        Ok(self.plan.insert(Arc::new(plan)).clone())
    }

    fn admit(
        &self,
        shape: &Shape,
        image: RawImage<'_>,
        wanted: Outputs,
        (consumers, registration): (&Consumers<'_>, Option<&Registration<'_>>),
    ) -> Result<(), DeviceError> {
        match self.device.gpu() {
            Some(gpu) => {
                let registering = registration.map(|work| work.footprint(shape.upright));
                let own = self.footprint(gpu, shape, image, wanted, consumers);
                (own + registering.unwrap_or_default()).admit(gpu)
            }
            None => reference::admit(shape),
        }
    }

    /// The memory that a frame takes in all its stages.
    pub(super) fn footprint(
        &self,
        gpu: &Gpu,
        shape: &Shape,
        image: RawImage<'_>,
        wanted: Outputs,
        consumers: &Consumers<'_>,
    ) -> Footprint {
        let (demand, extras) = self.demand(wanted, consumers, false);
        let own = self.preparer.footprint(image, extras)
            + Matcher::footprint(gpu, shape, demand, self.settings.temporal_filter);
        consumers.iter().fold(own, |sum, consumer| {
            sum + consumer.footprint(shape.upright, &self.settings.cloud)
        })
    }
}

fn depth_view<L: Location>(
    plan: &Plan,
    prepared: Prepared<L>,
    (depth, deviation): (L::Pixels<f32>, L::Pixels<u8>),
) -> Option<DepthView<L>> {
    let rig = plan.rig?;
    Some(DepthView {
        nearest: plan.by_disparity[plan.gates.max_disparity.max(0) as usize].depth,
        deviation: Some(deviation),
        color: prepared.color,
        stereo: Some((rig, prepared.unfiltered)),
        ..DepthView::new(rig.left, depth)
    })
}
