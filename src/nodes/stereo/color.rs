//! Where the clouds' colours come from, if not from the left image: the left camera's colour
//! image, or a third camera.

use super::calibration::Cameras;
use super::frames;
use super::topics::{COLOR, THIRD, THIRD_INFO};
use crate::camera::ColorCamera;
use crate::depth::register::Target;
use crate::image::RawImage;
use crate::messages::{CameraInfo, Header};
use crate::prepare::displacement;
use crate::stream::{Diagnosis, Failure, Job, Pixels};

/// A bad colour image costs the colour, not the frame.
fn bad_color(cause: impl std::fmt::Display) -> Diagnosis {
    let message = format!("{cause}; the clouds take their colour from the left image");
    Diagnosis::warning("bad_color", message)
}

/// `left/image_rect_color`, which is checked for being the left camera's.
#[derive(Default)]
pub(super) struct LeftColor {
    frames: usize,
    /// How many pixels from the left image it last showed things.
    displacement: Option<f64>,
}

impl LeftColor {
    /// Frames from one check to the next, once one has told and until then.
    const PERIODS: [usize; 2] = [100, 10];
    const TOLERANCE: f64 = 2.0;

    pub(super) fn of<'a>(
        &mut self,
        job: &'a Job,
        left: RawImage<'_>,
        cameras: &Cameras,
    ) -> Result<Option<Pixels<'a>>, Diagnosis> {
        let Some(message) = job.get(COLOR.name) else {
            *self = Self::default();
            return Ok(None);
        };
        let (topic, pixels) = (message.topic(), message.pixels().map_err(bad_color)?);
        let (own, size) = (pixels.raw().size(), left.size());
        let advice = "a third camera's topic goes in `color_image`";
        if own != size {
            return Err(bad_color(format!(
                "{topic} is {own}, but must be {size} like the pair ({advice})"
            )));
        }
        let is_sound = self
            .displacement
            .is_some_and(|apart| apart <= Self::TOLERANCE);
        if self
            .frames
            .is_multiple_of(Self::PERIODS[usize::from(!is_sound)])
        {
            self.displacement = displacement([left, pixels.raw()]).or(self.displacement);
        }
        self.frames += 1;
        // Infrared and colour may not match at all, and then the frame's name has to tell.
        let frame = message.header.frame();
        let is_left = ["", &cameras.frames[0], job.first().header.frame()].contains(&frame);
        let evidence = match self.displacement {
            Some(apart) if apart > Self::TOLERANCE => {
                format!("it shows things {apart:.0} px from the left image")
            }
            None if !is_left => format!("its frame is `{frame}`"),
            _ => return Ok(Some(pixels)),
        };
        Err(bad_color(format!(
            "{topic} is of another camera: {evidence} ({advice})"
        )))
    }
}

/// The camera on `color/`.
#[derive(Default)]
pub(super) struct ThirdCamera {
    target: Option<Target>,
    /// Its frame, which lasts through frames that come without its image.
    frame: String,
}

/// One frame of it.
pub(super) struct Third<'a> {
    pub(super) target: &'a Target,
    /// With the depth's stamp.
    pub(super) info: CameraInfo,
    pub(super) image: Option<Pixels<'a>>,
}

impl ThirdCamera {
    /// `None` if nothing speaks of one. Its image is read only if it `paints`.
    pub(super) fn of<'a>(
        &'a mut self,
        job: &'a Job,
        cameras: &Cameras,
        (header, paints): (&Header, bool),
    ) -> Result<Option<Third<'a>>, Diagnosis> {
        let (message, info) = (job.get(THIRD), job.get(THIRD_INFO));
        let refuse = |cause: String| {
            let outcome =
                "there is no aligned depth, and the clouds take their colour from the left image";
            Diagnosis::warning("bad_color", format!("{cause}. Until then {outcome}"))
        };
        let failed = |failure: Failure| refuse(failure.to_string());
        let image = message
            .filter(|_| paints)
            .map(|image| image.pixels())
            .transpose()
            .map_err(failed)?;
        let stated = info
            .map(|info| info.decode::<CameraInfo>())
            .transpose()
            .map_err(failed)?;
        let stated = stated.map(CameraInfo::calibration);
        let mut named = [info, message]
            .into_iter()
            .flatten()
            .map(|message| message.header.frame());
        if let Some(frame) = named.find(|frame| !frame.is_empty()) {
            frame.clone_into(&mut self.frame);
        }

        let size = image.as_ref().map(|image| image.raw().size());
        let known = size.or(self.target.as_ref().map(Target::size));
        let source = message.map_or("", |message| message.topic());
        let (Some(stereo), left) = (&cameras.stereo, &cameras.frames[0]) else {
            return Ok(None);
        };
        let (calibration, from_left) = match (
            cameras
                .file
                .as_ref()
                .and_then(|file| file.third(known, source)),
            stated,
        ) {
            (Some((calibration, pose)), _) => (calibration.clone(), pose),
            (None, Some(stated)) => {
                let pose = job.transforms.between(left, &self.frame).ok_or_else(|| {
                    let frame = &self.frame;
                    refuse(format!(
                        "TF does not connect the colour camera's frame `{frame}` to `{left}`; \
                         publish its pose, or give a calibration file that holds all three cameras"
                    ))
                })?;
                (stated, pose)
            }
            (None, None) if message.is_none() => return Ok(None),
            (None, None) => {
                return Err(refuse(format!(
                    "{source} has no camera_info; publish one beside it, or give a calibration file \
                     that holds all three cameras"
                )));
            }
        };
        let camera = ColorCamera::new(calibration, from_left, &stereo.left);
        let is_same = |old: &Target| {
            old.camera().calibration.is_close_to(&camera.calibration)
                && frames::are_close(Some(old.camera().from_depth), Some(camera.from_depth))
        };
        let target = self
            .target
            .take()
            .filter(is_same)
            .map_or_else(|| Target::new(camera), Ok);
        let target = &*self
            .target
            .insert(target.map_err(|error| refuse(format!("the colour camera: {error}")))?);
        if let Some(size) = size.filter(|&size| size != target.size()) {
            let calibrated = target.size();
            return Err(refuse(format!(
                "{source} is {size}, but its calibration is for {calibrated}; mend that"
            )));
        }
        let header = Header {
            frame_id: self.frame.clone(),
            ..header.clone()
        };
        let info = CameraInfo::new(header, &target.camera().calibration);
        Ok(Some(Third {
            target,
            info,
            image,
        }))
    }
}
