//! The stereo node: two cameras' images and calibrations in; disparity, depth and motion out.

mod settings;
mod topics;

use std::ops::RangeInclusive;

pub(crate) use settings::StereoNodeSettings;

use super::depth::DepthTopics;
use super::motion;
use crate::camera::{Rig, Side, StereoCalibration};
use crate::check::Pipeline;
use crate::flow::{Motion, MotionOutputs, MotionSettings};
use crate::gpu::{Device, DeviceSettings};
use crate::image::Size;
use crate::messages::{CameraInfo, Header};
use crate::prepare::PrepareError;
use crate::stereo::{Stereo, StereoError, StereoFrame, StereoInput, Warning};
use crate::stream::{
    Diagnosis, Failure, Input, Job, Outbox, PairingSettings, Pixels, Processor, Report, Role,
    Topic, Wanted,
};
use topics::{COLOR, INFOS};

pub(crate) struct StereoProcessor {
    stereo: Stereo,
    depth: DepthTopics,
    motion: Motion,
    motion_settings: MotionSettings,
    /// The inputs of the left and the right image.
    images: [&'static str; 2],
    calibration: Option<StereoCalibration>,
    /// How many frames in a row have brought a new calibration.
    recalibrations: u32,
    /// The geometry and search that were last logged.
    announced: Option<(Rig, RangeInclusive<i32>)>,
    /// The remarks on upstream's parameters that have been logged.
    remarked: Vec<String>,
}

impl Processor for StereoProcessor {
    type Settings = StereoNodeSettings;

    const NAME: &'static str = "stereo";
    const PIPELINE: Pipeline = Pipeline::Stereo;
    const ALIASES: &'static [&'static str] = &["disparity_node", "point_cloud_node"];

    fn inputs(settings: &StereoNodeSettings) -> Vec<Input> {
        topics::inputs(&settings.rows)
    }

    fn outputs(settings: &StereoNodeSettings) -> Vec<Topic> {
        topics::outputs(&settings.rows)
    }

    fn needs(settings: &StereoNodeSettings, input: &Input, wanted: &Wanted) -> bool {
        match input.role {
            Role::Optional => DepthTopics::use_color(wanted) && settings.matcher.cloud.use_color,
            _ => !wanted.is_empty(),
        }
    }

    fn device(settings: &StereoNodeSettings) -> &DeviceSettings {
        &settings.rows.device
    }

    fn pairing(settings: &StereoNodeSettings) -> PairingSettings {
        settings.rows.pairing.clone()
    }

    fn new(device: &Device, settings: &StereoNodeSettings) -> Result<Self, Failure> {
        let mut processor = Self {
            stereo: Stereo::new(device, settings.matcher.clone())?,
            depth: DepthTopics::default(),
            motion: Motion::default(),
            motion_settings: settings.rows.motion.clone(),
            images: topics::images(&settings.rows),
            calibration: None,
            recalibrations: 0,
            announced: None,
            remarked: Vec::new(),
        };
        processor.remark(&settings.remarks);
        Ok(processor)
    }

    fn configure(&mut self, settings: &StereoNodeSettings) -> Result<(), Failure> {
        let old = self.stereo.settings().clone();
        self.stereo.configure(settings.matcher.clone())?;
        self.motion_settings = settings.rows.motion.clone();
        // Depths from before and after would differ by more than the motion.
        if old != settings.matcher {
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
        let [left, right] = self.images.map(|name| job.required(name));
        // Decompressing a pair can take longer than matching it.
        let (left_pixels, right_pixels) = match left.is_compressed() {
            true => rayon::join(|| left.pixels(), || right.pixels()),
            false => (left.pixels(), right.pixels()),
        };
        let (left_pixels, right_pixels) = (left_pixels?, right_pixels?);
        self.calibrate(job)?;
        let header = output_header(job);

        let mut consumers = self.depth.consumers(outbox);
        let has_cloud = consumers.iter().any(|consumer| consumer.uses_color());
        let mut input = StereoInput::new(left_pixels.raw(), right_pixels.raw());
        let color = match has_cloud {
            true => color(job, input.left.size()),
            false => Ok(None),
        };
        input.color = color.as_ref().ok().and_then(|c| Some(c.as_ref()?.raw()));
        let (wanted, settings) = (motion::wanted(outbox), &self.motion_settings);
        let moves = wanted != MotionOutputs::default();
        if moves {
            self.motion.request(settings, left.stamp(), wanted);
            consumers.push(&mut self.motion);
        } else {
            self.motion = Motion::default();
        }
        let wanted = topics::demand(outbox);
        let frame = self.stereo.process_for(input, wanted, consumers);
        let mut frame = frame.map_err(|error| self.blame(error, job))?;
        self.announce(&frame);

        let warn = |warning: &Warning| Diagnosis::warning(warning.code(), warning);
        let mut warnings = Vec::from_iter(frame.warnings.iter().map(warn));
        let counts = frame.counts.as_ref();
        let report = Report {
            size: frame.size,
            density: counts.map_or(f32::NAN, |counts| counts.density() as f32),
            timings: std::mem::take(&mut frame.timings),
            vertical_offset: frame.health.alignment.map(|a| a.offset as f32),
            ..Report::default()
        };
        topics::publish(frame, [&header, &right.header], outbox);
        self.depth.publish(outbox, &header);
        let moved = self.motion.take();
        let restart = |step| motion::warning(step, &self.motion_settings.flow, "flow_");
        warnings.extend(moved.step.and_then(restart));
        motion::publish(moved, outbox, &header);
        warnings.extend(color.err());
        if moves && self.recalibrations > 2 {
            let message = "no motion outputs: camera_info changes with every frame, and depths \
                           under two calibrations cannot be compared; have the driver keep it fixed";
            warnings.push(Diagnosis::warning("motion_restarted", message));
        }
        if header.frame_id.is_empty() && has_cloud {
            let message = format!(
                "{} has no frame_id, so TF cannot place the cloud; have the driver name the \
                 camera's optical frame",
                left.topic()
            );
            warnings.push(Diagnosis::warning("no_frame_id", message));
        }
        Ok(Report { warnings, ..report })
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

    fn calibrate(&mut self, job: &Job) -> Result<(), Failure> {
        let [Some(left), Some(right)] = INFOS.map(|name| job.get(name)) else {
            return Ok(());
        };
        let [left, right] = [left.decode::<CameraInfo>()?, right.decode()?];
        let new = StereoCalibration::new(left.calibration(), right.calibration());
        // A driver that computes it anew for each frame makes its last digits jitter.
        let is_close = |old: &StereoCalibration| {
            old.left.is_close_to(&new.left) && old.right.is_close_to(&new.right)
        };
        if self.calibration.as_ref().is_some_and(is_close) {
            self.recalibrations = 0;
            return Ok(());
        }
        self.stereo.set_calibration(Some(&new));
        self.motion.reset();
        (self.calibration, self.announced) = (Some(new), None);
        self.recalibrations = self.recalibrations.saturating_add(1);
        Ok(())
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

    /// Names the topic that brought what the pipeline refused.
    fn blame(&self, error: StereoError, job: &Job) -> Failure {
        let [left, right] = self.images.map(|name| job.required(name));
        match error {
            StereoError::Input(PrepareError::Calibration(error)) => {
                let info = INFOS[usize::from(error.side() == Side::Right)];
                job.required(info).refusal("bad_calibration", error)
            }
            StereoError::Input(error @ PrepareError::UnequalSizes { .. }) => {
                right.refusal("bad_image", error)
            }
            StereoError::Input(error) => left.refusal("bad_image", error),
            error => error.into(),
        }
    }
}

impl From<StereoError> for Failure {
    fn from(error: StereoError) -> Self {
        match error {
            StereoError::Settings(error) => error.into(),
            StereoError::Device(error) => error.into(),
            StereoError::MaskSize { .. } => Self::refused("settings", error),
            StereoError::Input(_) => Self::refused("bad_image", error),
        }
    }
}

/// The left image's stamp, in the frame that the left calibration describes.
fn output_header(job: &Job) -> Header {
    let mut header = job.first().header.clone();
    if let Some(info) = job.get(INFOS[0]).filter(|i| !i.header.frame_id.is_empty()) {
        header.frame_id.clone_from(&info.header.frame_id);
    }
    header
}

/// The clouds' own colour image, if one came. A bad one costs the colour, not the frame.
fn color(job: &Job, size: Size) -> Result<Option<Pixels<'_>>, Diagnosis> {
    let Some(message) = job.get(COLOR.name) else {
        return Ok(None);
    };
    let cause = match message.pixels() {
        Ok(pixels) if pixels.raw().size() == size => return Ok(Some(pixels)),
        Ok(pixels) => {
            let (topic, own) = (message.topic(), pixels.raw().size());
            format!("{topic} is {own}, but must be {size} like the pair")
        }
        Err(failure) => failure.to_string(),
    };
    let message = format!("{cause}; the clouds take their colour from the left image");
    Err(Diagnosis::warning("bad_color", message))
}

#[cfg(test)]
mod tests;
