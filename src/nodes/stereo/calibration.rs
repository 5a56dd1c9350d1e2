//! The pair's calibration and frames, from camera_info or from files, and from TF.

use std::sync::Arc;

use nalgebra::{Isometry3, Translation3};

use super::frames;
use super::settings::StereoNodeSettings;
use super::topics::INFOS;
use crate::camera::{CalibrationError, Side, StereoCalibration};
use crate::files::{CalibrationFiles, Clues, FilePair};
use crate::gpu::Cached;
use crate::image::{RawImage, Size};
use crate::messages::{CameraInfo, Header};
use crate::params::ParameterError;
use crate::stereo::StereoFrame;
use crate::stream::{Failure, Job, Received};

#[derive(Default)]
pub(super) struct Calibrator {
    files: Option<CalibrationFiles>,
    from_files: Cached<Clues, Arc<FilePair>>,
    /// What was last stated, with TF's pose if that was needed, and what was made of them.
    last: Option<(
        StereoCalibration,
        Option<Isometry3<f64>>,
        Arc<StereoCalibration>,
    )>,
    /// How many frames in a row have brought a new calibration.
    pub(super) changes: u32,
}

/// The cameras of one frame.
pub(super) struct Cameras {
    /// `None` with `uncalibrated`.
    pub(super) stereo: Option<Arc<StereoCalibration>>,
    pub(super) file: Option<Arc<FilePair>>,
    /// The left and the right camera's own frames.
    pub(super) frames: [String; 2],
    /// Whether `swap_cameras` has exchanged the calibrations.
    pub(super) is_exchanged: bool,
    /// The inputs that the two calibrations came on.
    infos: [&'static str; 2],
}

impl Calibrator {
    pub(super) fn new(settings: &StereoNodeSettings) -> Result<Self, ParameterError> {
        let paths = Some(&settings.calibration_paths).filter(|paths| !paths.is_empty());
        let files = paths.map(|paths| CalibrationFiles::read(paths)).transpose();
        let files = files
            .map_err(|error| ParameterError::invalid("calibration_files", error.to_string()))?;
        Ok(Self {
            files,
            ..Self::default()
        })
    }

    /// `images` brought the left and the right view, of which `view` is one. It is likely `raw`.
    pub(super) fn cameras(
        &mut self,
        settings: &StereoNodeSettings,
        job: &Job,
        images: [&Received; 2],
        (view, raw): (RawImage<'_>, bool),
    ) -> Result<Cameras, Failure> {
        let camera = settings.camera();
        let mut cameras = Cameras {
            stereo: None,
            file: None,
            frames: images.map(|image| image.header.frame().to_owned()),
            is_exchanged: false,
            infos: INFOS,
        };
        let stated = match &self.files {
            Some(files) => {
                let clues = camera.clues(view, job.sides().map(|image| image.topic().to_owned()));
                let pair = self
                    .from_files
                    .get(clues.clone(), || files.pair(&clues).map(Arc::new));
                let pair = pair.map_err(|error| Failure::refused("bad_calibration", error))?;
                cameras.is_exchanged = pair.is_exchanged;
                Some(cameras.file.insert(pair.clone()).stereo.clone())
            }
            None => cameras.read_infos(job, camera.swap_cameras)?,
        };
        let given_frame = camera.frame_id.trim().trim_start_matches('/');
        if !given_frame.is_empty() {
            given_frame.clone_into(&mut cameras.frames[0]);
        } else if let Some(view) = settings
            .rows
            .view
            .name()
            .filter(|_| cameras.frames[0].is_empty())
        {
            // A viewer can place nothing that has no frame.
            cameras.frames[0] = format!("{view}_optical");
        }
        if let Some(stated) = stated {
            let needs_tf = stated.lacks_baseline() && settings.matcher.prepare.baseline == 0.0;
            let pose = needs_tf
                .then(|| frames::right_to_left(&job.transforms, &cameras.frames))
                .flatten();
            let made = self.complete(stated, pose, view.size(), raw);
            cameras.stereo = Some(made.map_err(|error| cameras.refusal(job, error))?);
        }
        Ok(cameras)
    }

    /// The same allocation as before, unless something has changed by more than rounding. A driver
    /// that computes camera_info anew for each frame makes its last digits jitter.
    fn complete(
        &mut self,
        stated: StereoCalibration,
        pose: Option<Isometry3<f64>>,
        size: Size,
        raw: bool,
    ) -> Result<Arc<StereoCalibration>, CalibrationError> {
        if let Some((old, old_pose, made)) = &self.last
            && old.left.is_close_to(&stated.left)
            && old.right.is_close_to(&stated.right)
            && frames::are_close(*old_pose, pose)
        {
            self.changes = 0;
            return Ok(made.clone());
        }
        if stated.left.is_already_binned() && self.changes == 0 {
            tracing::info!(
                "K and P are those of the binned image already, so binning is not applied again"
            );
        }
        let made = Arc::new(match pose {
            Some(pose) => stated.clone().posed(pose, size, raw)?,
            None => stated.clone(),
        });
        if let Some(pose) = pose.filter(|_| self.changes == 0) {
            let baseline = pose.translation.vector.norm();
            tracing::info!(
                "P holds no baseline, so the cameras' pose is taken from TF: {baseline:.4} m apart"
            );
        }
        self.changes = self.changes.saturating_add(1);
        self.last = Some((stated, pose, made.clone()));
        Ok(made)
    }
}

impl Cameras {
    fn read_infos(
        &mut self,
        job: &Job,
        is_swapped: bool,
    ) -> Result<Option<StereoCalibration>, Failure> {
        let [Some(left), Some(right)] = INFOS.map(|name| job.get(name)) else {
            return Ok(None);
        };
        let [left, right] = [left.decode::<CameraInfo>()?, right.decode()?];
        let mut stated = StereoCalibration::new(left.calibration(), right.calibration());
        if is_swapped && !stated.is_in_order() {
            stated = stated.exchanged();
            self.infos.reverse();
            self.is_exchanged = true;
        }
        // By convention the right camera_info has the left camera's frame, so the image may know better.
        let [left, right] = self.infos.map(|name| job.required(name).header.frame());
        if !left.is_empty() {
            left.clone_into(&mut self.frames[0]);
        }
        if !right.is_empty() && right != self.frames[0] {
            right.clone_into(&mut self.frames[1]);
        }
        Ok(Some(stated))
    }

    /// Names where the faulty calibration came from.
    pub(super) fn refusal(&self, job: &Job, error: CalibrationError) -> Failure {
        let code = match error {
            CalibrationError::ImplausibleBaseline { .. } => "implausible_baseline",
            _ => "bad_calibration",
        };
        match job.get(self.infos[usize::from(error.side() == Side::Right)]) {
            Some(info) => info.refusal(code, error),
            None => Failure::refused(code, format_args!("the calibration file: {error}")),
        }
    }

    /// The frame of the rectified left view and its pose in the camera's own, if it needs one.
    ///
    /// ROS gives a camera_info's rectified images the camera's frame, whatever R is. That is kept
    /// while it errs by less than a degree, and for images that do not come `raw`.
    pub(super) fn rectified_frame(&self, raw: bool) -> Option<(String, Isometry3<f64>)> {
        let (stereo, own) = (self.stereo.as_ref()?, &self.frames[0]);
        let is_of_ros =
            !stereo.is_computed && self.file.as_ref().is_none_or(|file| !file.is_for_raw);
        let least = f64::to_radians(if is_of_ros { 1.0 } else { 0.01 });
        let turn = stereo.left.rectification().inverse();
        (raw && !own.is_empty() && turn.angle() > least).then(|| {
            (
                format!("{own}_rect"),
                Isometry3::from_parts(Translation3::identity(), turn),
            )
        })
    }

    /// A file's calibration as each side's camera_info, for the images that `frame` has rectified
    /// from views of `size`.
    pub(super) fn infos(
        &self,
        frame: &StereoFrame,
        size: Size,
        header: &Header,
    ) -> [Option<CameraInfo>; 2] {
        let (Some(stereo), Some(rig), Some(_)) = (&self.stereo, frame.rig, &self.file) else {
            return [None, None];
        };
        let (ideal, factor) = (StereoCalibration::from(rig), size.width / frame.size.width);
        [(&stereo.left, ideal.left), (&stereo.right, ideal.right)].map(|(real, ideal)| {
            let mut camera = real.delivered(size, factor, rig.left);
            let model = frame.health.model.or(camera.model())?;
            model
                .name(camera.d.len())
                .clone_into(&mut camera.distortion_model);
            camera.p = ideal.p;
            Some(CameraInfo::new(header.clone(), &camera))
        })
    }
}
