//! The stereo node: two cameras' images and calibrations in; disparity, depth and motion out.

mod calibration;
mod camera;
mod color;
mod frames;
mod settings;
mod topics;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub(crate) use camera::{CameraSettings, ONLY_CALIBRATIONS, says_rectified};
pub(crate) use settings::StereoNodeSettings;

use super::depth::DepthTopics;
use super::motion;
use crate::camera::{Rig, StereoCalibration};
use crate::check::Pipeline;
use crate::flow::{Motion, MotionOutputs};
use crate::gpu::{Device, DeviceSettings};
use crate::messages::{Header, TfMessage, Time, TransformStamped};
use crate::prepare::{Basis, Expectation, PrepareError, Timing};
use crate::stereo::{Stereo, StereoError, StereoFrame, StereoInput, Warning};
use crate::stream::{
    Diagnosis, Failure, Input, Job, Outbox, PairingSettings, Pixels, Processor, Received, Report,
    Topic, Wanted,
};
use calibration::{Calibrator, Cameras};
use color::{LeftColor, ThirdCamera};
use topics::{ALIGNED, Views};

pub(crate) struct StereoProcessor {
    settings: StereoNodeSettings,
    stereo: Stereo,
    depth: DepthTopics,
    motion: Motion,
    calibrator: Calibrator,
    left_color: LeftColor,
    third: ThirdCamera,
    /// Though `swap_cameras` is set, the images have shown themselves to be in order.
    keeps_views: bool,
    /// The one that the pipeline has.
    calibration: Option<Arc<StereoCalibration>>,
    /// The geometry and search that were last logged.
    announced: Option<(Rig, RangeInclusive<i32>)>,
    /// The rectified frame that was last put on TF.
    on_tf: Option<TransformStamped>,
    /// The remarks on upstream's parameters that have been logged.
    remarked: Vec<String>,
}

impl Processor for StereoProcessor {
    type Settings = StereoNodeSettings;

    const NAME: &'static str = "stereo";
    const PIPELINE: Pipeline = Pipeline::Stereo;
    const ALIASES: &'static [&'static str] = &["disparity_node", "point_cloud_node"];
    const ADDS_TO_TF: bool = true;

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
            motion: Motion::default(),
            calibrator: Calibrator::new(settings)?,
            left_color: LeftColor::default(),
            third: ThirdCamera::default(),
            keeps_views: false,
            calibration: None,
            announced: None,
            on_tf: None,
            remarked: Vec::new(),
        };
        processor.remark(&settings.remarks);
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
        self.remark(&settings.remarks);
        Ok(())
    }

    fn reset(&mut self) {
        self.stereo.reset();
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
        let expectation = self.expectation(job.first());
        let cameras =
            self.calibrator
                .cameras(&self.settings, job, images, (left, expectation.raw))?;
        self.calibrate(&cameras, expectation);
        let own = Header {
            stamp: images[0].header.stamp,
            frame_id: cameras.frames[0].clone(),
        };

        let mut consumers = self.depth.consumers(outbox);
        let has_cloud = consumers.iter().any(|consumer| consumer.uses_color());
        let paints = has_cloud && self.settings.matcher.cloud.use_color;
        let aligns = ALIGNED.iter().any(|&topic| outbox.wants(topic));
        let mut warnings = Vec::new();
        let color = paints.then(|| self.left_color.of(job, left, &cameras));
        let color = or_warn(color, &mut warnings);
        let third = (paints || aligns).then(|| self.third.of(job, &cameras, (&own, paints)));
        let third = or_warn(third, &mut warnings);
        if aligns && third.is_none() && warnings.is_empty() {
            let message = "there is no aligned depth, since nothing has come on color/camera_info; \
                           set `color_image` to the colour camera's topic";
            warnings.push(Diagnosis::info("no_color_camera", message));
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
        let mut frame = frame.map_err(|error| blame(error, job, images, &cameras))?;
        if frame.health.are_only_views_swapped && cameras.is_exchanged && !self.keeps_views {
            tracing::info!("{ONLY_CALIBRATIONS}");
            self.keeps_views = true;
            self.reset();
            return self.process(job, outbox);
        }
        let third = third.map(|third| third.info).filter(|_| !frame.is_withheld);

        let moved = self.motion.take();
        let restart = |step| motion::warning(step, &motion_settings.flow, "flow_");
        warnings.splice(
            ..0,
            frame
                .warnings
                .iter()
                .map(|warning| diagnosis(warning, &frame)),
        );
        warnings.extend(moved.step.and_then(restart));
        if moves && self.calibrator.changes > 2 {
            let message = "no motion outputs: camera_info changes with every frame, and depths \
                           under two calibrations cannot be compared; have the driver keep it fixed";
            warnings.push(Diagnosis::warning("motion_restarted", message));
        }
        warnings.extend(frames::not_optical(&job.transforms, &cameras.frames));
        if own.frame_id.is_empty() && has_cloud {
            let message = format!(
                "{} has no frame_id, so TF cannot place the cloud; set `frame_id` to the left \
                 camera's optical frame",
                images[0].topic()
            );
            warnings.push(Diagnosis::warning("no_frame_id", message));
        }
        self.announce(&frame);
        let report = Report {
            size: frame.size,
            density: (frame.counts.as_ref()).map_or(f32::NAN, |counts| counts.density() as f32),
            timings: std::mem::take(&mut frame.timings),
            vertical_offset: frame.health.alignment.map(|a| a.offset as f32),
            warnings,
            ..Report::default()
        };

        let header = self.rectified_header(&own, &cameras, frame.health.raw, outbox);
        let right = Header {
            frame_id: images[1].header.frame().to_owned(),
            ..images[1].header.clone()
        };
        let infos = cameras.infos(&frame, left.size(), &own);
        topics::publish(
            frame,
            &Views {
                headers: [header.clone(), right],
                infos,
                third,
            },
            outbox,
        );
        self.depth.publish(outbox, &header);
        motion::publish(moved, outbox, &header);
        Ok(report)
    }
}

impl StereoProcessor {
    fn remark(&mut self, remarks: &[String]) {
        for remark in remarks {
            if !self.remarked.contains(remark) {
                tracing::warn!("{remark}");
                self.remarked.push(remark.clone());
            }
        }
    }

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
            (self.calibration, self.announced) = (cameras.stereo.clone(), None);
        }
    }

    /// The header of the outputs. A frame that they do not share with the camera is put on TF.
    fn rectified_header(
        &mut self,
        own: &Header,
        cameras: &Cameras,
        raw: bool,
        outbox: &mut Outbox,
    ) -> Header {
        let Some((frame_id, pose)) = cameras.rectified_frame(raw) else {
            return own.clone();
        };
        let parent = Header {
            stamp: Time::default(),
            ..own.clone()
        };
        let transform = TransformStamped::new(parent, &frame_id, &pose);
        if self.on_tf.replace(transform.clone()).as_ref() != Some(&transform) {
            let (degrees, own) = (pose.rotation.angle().to_degrees(), &own.frame_id);
            tracing::info!(
                "rectifying turns the view by {degrees:.2} degrees from `{own}`, so the outputs are in `{frame_id}`, on /tf_static"
            );
            outbox.put_static(TfMessage {
                transforms: vec![transform],
            });
        }
        Header {
            frame_id,
            ..own.clone()
        }
    }

    /// Logs what the rig can measure, whenever that changes.
    fn announce(&mut self, frame: &StereoFrame) {
        let current = frame.rig.map(|rig| (rig, frame.searched.clone()));
        if let Some((rig, searched)) = current.as_ref().filter(|_| current != self.announced) {
            let [near, far] = [searched.end(), searched.start()].map(|&d| rig.depth(d.into()));
            let far = if far.is_finite() {
                format!("{far:.2} m")
            } else {
                "infinity".to_owned()
            };
            let kind = if rig.vertical {
                "vertical"
            } else {
                "horizontal"
            };
            tracing::info!(
                "{kind} rig at {}: baseline {:.4} m, focal length {:.1} px; measurable range \
                 {near:.2} m to {far}",
                frame.size,
                rig.baseline,
                rig.focal()
            );
        }
        self.announced = current;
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

fn diagnosis(warning: &Warning, frame: &StereoFrame) -> Diagnosis {
    match warning {
        Warning::Calibration(fault) if frame.is_withheld && fault.is_fault() => {
            Diagnosis::error(warning.code(), StereoError::Withheld(fault.clone()))
        }
        _ => Diagnosis::warning(warning.code(), warning),
    }
}

/// Names the topic that brought what the pipeline refused.
fn blame(
    error: StereoError,
    job: &Job,
    [left, right]: [&Received; 2],
    cameras: &Cameras,
) -> Failure {
    match error {
        StereoError::Input(PrepareError::Calibration(error)) => cameras.refusal(job, error),
        StereoError::Input(error @ PrepareError::UnequalSizes { .. }) => {
            right.refusal("bad_image", error)
        }
        StereoError::Input(error) => left.refusal("bad_image", error),
        error => error.into(),
    }
}

impl From<StereoError> for Failure {
    fn from(error: StereoError) -> Self {
        match error {
            StereoError::Settings(error) => error.into(),
            StereoError::Device(error) => error.into(),
            StereoError::MaskSize { .. } => Self::refused("settings", error),
            StereoError::Input(_) | StereoError::Withheld(_) => Self::refused("bad_image", error),
        }
    }
}

#[cfg(test)]
mod tests;
