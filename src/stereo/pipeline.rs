//! A frame's way from camera images to outputs, on a device or through the twins.

use super::device::Kernels;
use super::engine::{Demand, Engine, Steps};
use super::mask::Mask;
use super::plan::Shape;
use super::twin::Twin;
use super::{Doubt, Outputs, StatusCounts, StereoError, StereoFrame, StereoInput, StereoSettings};
use crate::camera::{Rig, StereoCalibration};
use crate::cloud::{CloudFrame, CloudInput, CloudOutputs, Projector, Rays};
use crate::gpu::{Device, DeviceError, Footprint, Gpu, Plane};
use crate::image::RawImage;
use crate::params::Table;
use crate::prepare::{self, CalibrationDoubt, Grey, Preparer};

/// The stereo pipeline. It keeps its programs and buffers from frame to frame.
pub struct Stereo {
    device: Device,
    settings: StereoSettings,
    mask: Option<Mask>,
    preparer: Preparer,
    projector: Projector,
    engine: Option<Engine>,
    /// What the frame in flight is to yield.
    wanted: Outputs,
}

/// A frame in flight, for pipelines that build on its depth.
#[derive(Clone, Copy)]
pub(crate) struct DepthPlanes<'a> {
    pub(crate) rig: Rig,
    /// The left image, before any prefilter.
    pub(crate) grey: Grey<'a>,
    /// As [`StereoFrame::depth`].
    pub(crate) depth: Plane<'a, f32>,
    /// 1 where the depth is measured, else 0.
    pub(crate) measured: Plane<'a, u8>,
}

impl Stereo {
    /// Sets up the pipeline. Programs are built and buffers made when the first pair comes.
    ///
    /// # Errors
    /// If the settings are refused.
    pub fn new(device: &Device, settings: StereoSettings) -> Result<Self, StereoError> {
        settings.validate()?;
        Ok(Self {
            device: device.clone(),
            mask: Mask::read(&settings.mask_file)?,
            preparer: Preparer::new(device, settings.prepare.clone())?,
            projector: Projector::new(device)?,
            settings,
            engine: None,
            wanted: Outputs::empty(),
        })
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
        self.forget_setup();
        Ok(())
    }

    /// Sets the calibration, which is checked against the next pair. Repeating one costs nothing.
    pub fn set_calibration(&mut self, calibration: Option<&StereoCalibration>) {
        self.preparer.set_calibration(calibration);
    }

    /// Forgets earlier frames: the next gives what it would give as the first.
    pub fn reset(&mut self) {
        self.preparer.reset();
        self.forget_setup();
    }

    /// Matches one pair.
    ///
    /// # Errors
    /// If the images, the calibration or the mask do not fit each other, or the device fails.
    pub fn process(
        &mut self,
        input: StereoInput<'_>,
        wanted: Outputs,
    ) -> Result<StereoFrame, StereoError> {
        self.submit(input, wanted, None)?;
        self.collect()
    }

    /// Queues a frame. With a calibration, [`depth_planes`](Self::depth_planes) can feed more
    /// stages before [`collect`](Self::collect), if `later` says how many bytes a pixel those take.
    pub(crate) fn submit(
        &mut self,
        input: StereoInput<'_>,
        wanted: Outputs,
        later: Option<usize>,
    ) -> Result<(), StereoError> {
        let planes = later.is_some();
        match self.device.gpu() {
            Some(gpu) => self.footprint(gpu, input.left, wanted, later).admit(gpu)?,
            None => Twin::admit(&self.upright_shape(input.left))?,
        }
        let extras = self.extras(wanted);
        let pair = self
            .preparer
            .submit(input.left, input.right, input.color, extras)?;
        self.wanted = if pair.rig.is_some() {
            wanted
        } else {
            wanted - Outputs::METRIC
        };
        let projects = self.wanted.intersects(Outputs::PROJECTED);
        let demand = Demand {
            outputs: self.wanted - Outputs::RECTIFIED,
            planes: planes || projects,
        };

        let shape = Shape::new(
            &self.settings,
            pair.size,
            pair.rig.is_some_and(|rig| rig.vertical),
        );
        // The old buffers go before the new ones come.
        self.engine.take_if(|engine| engine.shape != shape);
        let engine = match &mut self.engine {
            Some(engine) => engine,
            none => none.insert(Engine::new(&self.device, shape)?),
        };
        if !engine.is_set_up_for(pair.rig) {
            let fit =
                |mask: &Mask| mask.fitted(input.left.size(), self.settings.prepare.downsample);
            engine.set_up(
                &self.settings,
                pair.rig,
                self.mask.as_ref().map(fit).transpose()?,
            )?;
        }
        engine.submit(&pair, demand)?;

        if let Some(rig) = pair.rig.filter(|_| projects) {
            let (depth, measured) = engine.depth_planes();
            let input = CloudInput {
                depth,
                measured: Some(measured),
                color: pair.color,
            };
            let projected = projected(self.wanted);
            self.projector.submit(
                &self.settings.cloud,
                &Rays::Pinhole(rig.left),
                input,
                projected,
            )?;
        }
        Ok(())
    }

    /// Neither the memory nor its refusal depends on which way the rig is turned.
    fn upright_shape(&self, image: RawImage<'_>) -> Shape {
        let size = image.size().downsampled(self.settings.prepare.downsample);
        Shape::new(&self.settings, size, false)
    }

    fn extras(&self, wanted: Outputs) -> prepare::Wanted {
        prepare::Wanted {
            color: wanted.intersects(Outputs::CLOUDS) && self.settings.cloud.use_color,
            rectified: [Outputs::LEFT_RECT, Outputs::RIGHT_RECT].map(|side| wanted.contains(side)),
            rectified_color: wanted.contains(Outputs::LEFT_RECT_COLOR),
        }
    }

    /// The memory that a frame takes in all its stages.
    pub(super) fn footprint(
        &self,
        gpu: &Gpu,
        image: RawImage<'_>,
        mut outputs: Outputs,
        later: Option<usize>,
    ) -> Footprint {
        let (shape, extras) = (self.upright_shape(image), self.extras(outputs));
        if !self.preparer.is_calibrated() {
            outputs -= Outputs::METRIC;
        }
        let planes = later.is_some() || outputs.intersects(Outputs::PROJECTED);
        let memories = usize::from(self.settings.temporal_filter) * size_of::<u32>();
        let others = Footprint {
            device: (later.unwrap_or(0) + memories) * shape.upright.area(),
            ..Footprint::default()
        };
        self.preparer.footprint(image, extras)
            + Kernels::footprint(gpu, &shape, Demand { outputs, planes })
            + (self.settings.cloud).footprint(shape.upright, projected(outputs))
            + others
    }

    /// The depth of a frame that was submitted for later stages, unless there is no calibration.
    pub(crate) fn depth_planes(&self) -> Option<DepthPlanes<'_>> {
        let (depth, measured) = self.engine.as_ref()?.depth_planes();
        let pair = self.preparer.prepared();
        Some(DepthPlanes {
            rig: pair.rig?,
            grey: pair.unfiltered,
            depth,
            measured,
        })
    }

    /// Waits for all that is queued on the device, and returns the submitted frame.
    pub(crate) fn collect(&mut self) -> Result<StereoFrame, StereoError> {
        let engine = self.engine.as_mut().expect("a frame has been submitted");
        engine.request()?;
        let timings = self.device.finish()?;
        let maps = engine.collect()?;
        let rectified = self.preparer.collect()?;
        let projected = match self.wanted.intersects(Outputs::PROJECTED) {
            true => self.projector.collect()?,
            false => CloudFrame::default(),
        };
        let Shape {
            upright,
            min_disparity,
            range,
            ..
        } = engine.shape;
        let health = self.preparer.health(self.settings.min_disparity.into());
        // A pair that is swapped or unrectified misleads every region, and has its own diagnosis.
        let is_pair = (health.doubts.iter())
            .all(|doubt| matches!(doubt, CalibrationDoubt::Misaligned { .. }));
        let verdicts = if is_pair { &maps.verdicts[..] } else { &[] };
        let doubts = Doubt::from_verdicts(verdicts, &self.settings);
        let counted = maps
            .status
            .as_ref()
            .filter(|_| self.wanted.contains(Outputs::COUNTS));
        Ok(StereoFrame {
            size: upright,
            rig: self.preparer.prepared().rig,
            searched: min_disparity..=min_disparity + range as i32 - 1,
            counts: counted.map(|status| StatusCounts::of(status.pixels())),
            status: maps
                .status
                .filter(|_| self.wanted.contains(Outputs::STATUS)),
            disparity: maps.disparity,
            disparity_color: maps.color,
            confidence: maps.confidence,
            depth: maps.depth,
            depth_error: maps.depth_error,
            depth_mm: projected.depth_mm,
            cloud: projected.cloud,
            sparse_cloud: projected.sparse_cloud,
            left_rect: rectified.left,
            right_rect: rectified.right,
            left_rect_color: rectified.color,
            doubts,
            health,
            timings,
        })
    }

    /// The steps of the last frame, which must have been matched.
    pub(super) fn steps(&self) -> Result<(Shape, Steps), DeviceError> {
        let engine = self.engine.as_ref().expect("a frame has been matched");
        Ok((engine.shape, engine.steps()?))
    }

    fn forget_setup(&mut self) {
        if let Some(engine) = &mut self.engine {
            engine.forget_setup();
        }
    }
}

fn projected(wanted: Outputs) -> CloudOutputs {
    CloudOutputs {
        depth_mm: wanted.contains(Outputs::DEPTH_MM),
        cloud: wanted.contains(Outputs::CLOUD),
        sparse_cloud: wanted.contains(Outputs::SPARSE_CLOUD),
    }
}
