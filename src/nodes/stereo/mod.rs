//! The stereo node: two cameras' images and calibrations in; disparity, depth and motion out.

mod calibration;
mod camera;
mod color;
mod diagnoses;
mod frames;
mod log;
mod settings;
mod topics;

use std::sync::Arc;

use nalgebra::Isometry3;

pub(crate) use camera::{CameraSettings, ONLY_CALIBRATIONS, says_rectified};
pub(crate) use diagnoses::{NO_FRAME_ID, of_frame as diagnoses_of};
pub(crate) use settings::StereoNodeSettings;
pub(crate) use topics::{COLOR, DISPARITY_COLOR, LEFT_RECT, RIGHT_RECT, STATUS};

use super::depth::DepthTopics;
use super::floor::FloorTopics;
use super::motion;
use super::view::ViewFrame;
use crate::camera::StereoCalibration;
use crate::check::Pipeline;
use crate::flow::{Motion, MotionOutputs};
use crate::gpu::{Device, DeviceSettings};
use crate::messages::Header;
use crate::prepare::{Basis, Expectation, Timing};
use crate::stereo::{Stereo, StereoInput};
use crate::stream::{
    Diagnosis, Failure, Input, Job, Outbox, PairingSettings, Pixels, Processor, Received, Report,
    TF, TF_STATIC, Topic, Wanted,
};
use calibration::{Calibrator, Cameras};
use color::{LeftColor, ThirdCamera};
use frames::RectifiedFrame;
use log::Log;
use topics::{ALIGNED, Views};

pub(crate) struct StereoProcessor {
    settings: StereoNodeSettings,
    stereo: Stereo,
    depth: DepthTopics,
    floor: FloorTopics,
    view: ViewFrame,
    motion: Motion,
    calibrator: Calibrator,
    left_color: LeftColor,
    third: ThirdCamera,
    /// Though `swap_cameras` is set, the images have shown themselves to be in order.
    keeps_views: bool,
    /// The one that the pipeline has.
    calibration: Option<Arc<StereoCalibration>>,
    rectified_frame: RectifiedFrame,
    log: Log,
}

impl Processor for StereoProcessor {
    type Settings = StereoNodeSettings;

    const NAME: &'static str = "stereo";
    const PIPELINE: Pipeline = Pipeline::Stereo;
    const ALIASES: &'static [&'static str] = &["disparity_node", "point_cloud_node"];
    const ADDS_TO_TF: &'static [Topic] = &[TF_STATIC, TF];

    fn alternatives(settings: &StereoNodeSettings) -> Vec<StereoNodeSettings> {
        settings.alternatives()
    }

    fn inputs(settings: &StereoNodeSettings) -> Vec<Input> {
        topics::inputs(settings)
    }

    fn outputs(settings: &StereoNodeSettings) -> Vec<Topic> {
        topics::outputs(settings)
    }

    fn needs(settings: &StereoNodeSettings, input: &Input, wanted: &Wanted) -> bool {
        topics::needs(settings, input, wanted)
    }

    fn device(settings: &StereoNodeSettings) -> &DeviceSettings {
        &settings.rows.device
    }

    fn pairing(settings: &StereoNodeSettings) -> PairingSettings {
        settings.rows.pairing.clone()
    }

    fn new(device: &Device, settings: &StereoNodeSettings) -> Result<Self, Failure> {
        let mut processor = Self {
            settings: settings.clone(),
            stereo: Stereo::new(device, settings.matcher.clone())?,
            depth: DepthTopics::default(),
            floor: FloorTopics::default(),
            view: ViewFrame::default(),
            motion: Motion::default(),
            calibrator: Calibrator::new(settings)?,
            left_color: LeftColor::default(),
            third: ThirdCamera::default(),
            keeps_views: false,
            calibration: None,
            rectified_frame: RectifiedFrame::default(),
            log: Log::default(),
        };
        processor.log.remark(&settings.remarks);
        Ok(processor)
    }

    fn configure(&mut self, settings: &StereoNodeSettings) -> Result<(), Failure> {
        self.stereo.configure(settings.matcher.clone())?;
        let old = std::mem::replace(&mut self.settings, settings.clone());
        if old.camera().swap_cameras != settings.camera().swap_cameras {
            self.keeps_views = false;
            self.reset();
        }
        // Depths from before and after would differ by more than the motion.
        if old.matcher != settings.matcher {
            self.motion.reset();
        }
        self.log.remark(&settings.remarks);
        Ok(())
    }

    fn reset(&mut self) {
        self.stereo.reset();
        self.floor.reset();
        self.motion.reset();
    }

    fn process(&mut self, job: &Job, outbox: &mut Outbox) -> Result<Report, Failure> {
        let camera = self.settings.camera();
        let (first, second) = pixels(job)?;
        let views = camera.views(first.raw(), second.as_ref().map(Pixels::raw));
        let (mut views, mut images) = (
            views.map_err(|error| job.first().refusal("bad_image", error))?,
            job.sides(),
        );
        if camera.swap_cameras && !self.keeps_views {
            views.reverse();
            images.reverse();
        }
        let [left, right] = views;
        let mut expectation = self.expectation(job.first());
        let cameras =
            self.calibrator
                .cameras(&self.settings, job, images, (left, expectation.raw))?;
        if self.settings.takes_files && !says_rectified(job.first().topic()) {
            expectation = self.settings.expectation_of_files(cameras.file.as_deref());
        }
        self.calibrate(&cameras, expectation);
        let own = Header {
            stamp: images[0].header.stamp,
            frame_id: cameras.frames[0].clone(),
        };

        let mut consumers = self.depth.consumers(outbox);
        let turned = cameras
            .rectified_frame(expectation.raw)
            .unwrap_or_default()
            .1;
        let (floor, tf) = (&self.settings.rows.floor, &job.transforms);
        let floor = self.floor.consumer(outbox, floor, tf, (&own, turned));
        let needs_tf = floor.is_some();
        consumers.extend(floor);
        let has_cloud = consumers.iter().any(|consumer| consumer.uses_color());
        let paints = has_cloud && self.settings.matcher.cloud.use_color;
        let aligns = ALIGNED.iter().any(|&topic| outbox.wants(topic));
        let mut warnings = Vec::new();
        let color = paints.then(|| self.left_color.of(job, left, &cameras));
        let color = or_warn(color, &mut warnings);
        let third = (paints || aligns).then(|| self.third.of(job, &cameras, (&own, paints)));
        let third = or_warn(third, &mut warnings);
        if aligns && third.is_none() && warnings.is_empty() {
            warnings.push(diagnoses::no_color_camera());
        }
        let input = StereoInput {
            color: color.as_ref().map(Pixels::raw),
            timing: Some(Timing {
                stamp: images[0].stamp(),
                skew: job.exposure_skew(),
            }),
            third: third
                .as_ref()
                .map(|third| (third.target, third.image.as_ref().map(Pixels::raw))),
            ..StereoInput::new(left, right)
        };
        let (wanted, motion_settings) = (motion::wanted(outbox), &self.settings.rows.motion);
        let moves = wanted != MotionOutputs::default();
        if moves {
            self.motion
                .request(motion_settings, images[0].stamp(), wanted);
            consumers.push(&mut self.motion);
        } else {
            self.motion = Motion::default();
        }
        let frame = self
            .stereo
            .process_for(input, topics::demand(outbox), consumers);
        let mut frame = frame.map_err(|error| diagnoses::blame(error, job, images, &cameras))?;
        if frame.health.are_only_views_swapped && cameras.is_exchanged && !self.keeps_views {
            tracing::info!("{ONLY_CALIBRATIONS}");
            self.keeps_views = true;
            self.reset();
            return self.process(job, outbox);
        }
        let third = third.map(|third| third.info).filter(|_| !frame.is_withheld);

        let moved = self.motion.take();
        let restart = |step| motion::warning(step, &motion_settings.flow, "flow_");
        warnings.splice(..0, diagnoses::of_frame(&frame));
        warnings.extend(moved.step.and_then(restart));
        warnings
            .extend((moves && self.calibrator.changes > 2).then(diagnoses::changing_calibration));
        warnings.extend(frames::not_optical(&job.transforms, &cameras.frames));
        if own.frame_id.is_empty() && (has_cloud || needs_tf) {
            warnings.push(diagnoses::no_frame_id(images[0]));
        }
        self.log.announce(&frame);
        let mut report = Report {
            size: frame.size,
            density: (frame.counts.as_ref()).map_or(f32::NAN, |counts| counts.density() as f32),
            timings: std::mem::take(&mut frame.timings),
            vertical_offset: frame.health.alignment.map(|a| a.offset as f32),
            is_vertical: frame.rig.is_some_and(|rig| rig.vertical),
            warnings,
            ..Report::default()
        };

        let turned = cameras.rectified_frame(frame.health.raw);
        let turn = turned
            .as_ref()
            .map_or(Isometry3::identity(), |turned| turned.1);
        let header = self.rectified_frame.header(&own, turned, outbox);
        let right = Header {
            frame_id: images[1].header.frame().to_owned(),
            ..images[1].header.clone()
        };
        let infos = cameras.infos(&frame, left.size(), &own);
        let headers = [header.clone(), right];
        let views = Views {
            headers,
            infos,
            third,
        };
        // What a robot steers by goes first.
        let floor = self.floor.publish(outbox, &header, &mut report);
        let (view, floor) = (&self.settings.rows.view, floor.map(|pose| turn * pose));
        self.view
            .publish(outbox, view, (&own, &job.transforms), floor);
        topics::publish(frame, &views, outbox);
        self.depth.publish(outbox, &header);
        motion::publish(moved, outbox, &header);
        Ok(report)
    }
}

impl StereoProcessor {
    /// What the images on `image`'s topic are likely to be.
    fn expectation(&self, image: &Received) -> Expectation {
        let (for_raw, topic) = (topics::is_for_raw(image.input()), image.topic());
        let raw = for_raw && !says_rectified(topic);
        // Raw topics are remapped onto the rectified inputs both by mistake and on purpose.
        let is_remapped = !for_raw && !says_rectified(topic) && topic.contains("raw");
        self.settings.expectation(
            raw,
            if is_remapped {
                Basis::Guessed
            } else {
                Basis::Named
            },
        )
    }

    fn calibrate(&mut self, cameras: &Cameras, expectation: Expectation) {
        self.stereo.expect(expectation);
        if self.calibration.as_ref().map(Arc::as_ptr) != cameras.stereo.as_ref().map(Arc::as_ptr) {
            self.stereo.set_calibration(cameras.stereo.as_deref());
            self.motion.reset();
            (self.calibration, self.log.announced) = (cameras.stereo.clone(), None);
        }
    }
}

/// The frame's one image, or its two.
fn pixels(job: &Job) -> Result<(Pixels<'_>, Option<Pixels<'_>>), Failure> {
    let [left, right] = job.frame() else {
        return Ok((job.first().pixels()?, None));
    };
    // Decompressing a pair can take longer than matching it.
    let (left, right) = match left.is_compressed() {
        true => rayon::join(|| left.pixels(), || right.pixels()),
        false => (left.pixels(), right.pixels()),
    };
    let pair = (left?, Some(right?));
    let cause = "it repeats its last picture under a new stamp while the other camera goes on, so \
                 the pair is of two moments; have the driver send each picture once, at a rate that \
                 the camera keeps";
    job.stale().map_or(
        Ok(pair),
        |stale| Err(stale.refusal("repeated_frame", cause)),
    )
}

/// What the frame can do without.
fn or_warn<T>(
    found: Option<Result<Option<T>, Diagnosis>>,
    warnings: &mut Vec<Diagnosis>,
) -> Option<T> {
    found?
        .map_err(|warning| warnings.push(warning))
        .ok()
        .flatten()
}

#[cfg(test)]
mod tests;
