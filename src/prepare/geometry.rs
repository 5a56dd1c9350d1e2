//! What the calibration, the settings and the image size decide: the rig and the maps.

use nalgebra::Point2;

use super::{PrepareError, PrepareSettings};
use crate::camera::{Calibration, Lens, Model, Pinhole, Rig, Side, StereoCalibration};
use crate::image::Size;

/// What the images are taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Rectified,
    Raw,
    /// Raw, but of a fisheye where the calibration has a pinhole, or the reverse.
    OtherModel,
}

/// The pair under one [`Reading`].
#[derive(Clone)]
pub(super) struct Geometry {
    pub(super) size: Size,
    pub(super) rig: Option<Rig>,
    /// Each side's rectified and real camera, unless the images are rectified as they are.
    cameras: Option<[(Pinhole, Lens); 2]>,
}

impl Geometry {
    pub(super) fn new(
        settings: &PrepareSettings,
        calibration: Option<&StereoCalibration>,
        size: Size,
        reading: Reading,
    ) -> Result<Self, PrepareError> {
        PrepareError::unless_at_least(size, settings.downsample, "downsample")?;
        let mut rig = calibration
            .map(|pair| checked_rig(pair, size, settings.baseline))
            .transpose()?;
        if reading == Reading::Rectified {
            return Ok(Self {
                size,
                rig,
                cameras: None,
            });
        }
        PrepareError::unless_at_least(size, 2, "rectify")?;
        let (pair, rig) = calibration
            .zip(rig.as_mut())
            .ok_or(PrepareError::NoCalibration)?;
        if settings.rectified_fov > 0.0 {
            rig.left = rig.left.spanning(settings.rectified_fov);
            rig.disparity_offset = 0.0;
        }
        let camera = |camera: &Calibration, side| {
            let mut camera = camera.clone();
            if let Some(model) = camera.model().filter(|_| reading == Reading::OtherModel) {
                camera.distortion_model = model.other().name(camera.d.len()).to_owned();
            }
            let lens = Lens::new(&camera, size).map_err(|error| error.of(side))?;
            match settings.rectified_fov > 0.0 {
                true => Ok((rig.left, lens)),
                false => camera.pinhole(size).map(|rectified| (rectified, lens)),
            }
        };
        let cameras = [
            camera(&pair.left, Side::Left)?,
            camera(&pair.right, Side::Right)?,
        ];
        let is_needed = !cameras.iter().all(|(rectified, lens)| lens.is(*rectified));
        Ok(Self {
            size,
            rig: Some(*rig),
            cameras: is_needed.then_some(cameras),
        })
    }

    pub(super) fn is_vertical(&self) -> bool {
        self.rig.is_some_and(|rig| rig.vertical)
    }

    /// Whether the images have to be resampled.
    pub(super) fn rectifies(&self) -> bool {
        self.cameras.is_some()
    }

    pub(super) fn model(&self) -> Option<Model> {
        self.cameras.map(|[(_, lens), _]| lens.model())
    }

    /// Where a rectified pixel lies in the camera's image, and whether the lens model holds there.
    pub(super) fn source(&self, side: usize, pixel: Point2<f64>) -> (Point2<f64>, bool) {
        self.cameras.as_ref().map_or((pixel, true), |cameras| {
            let (rectified, lens) = &cameras[side];
            lens.project(rectified.unproject(pixel, 1.0))
        })
    }

    /// Where a pixel of the camera's image lies in the rectified one, if it lies within it.
    pub(super) fn rectified(&self, side: usize, pixel: Point2<f64>) -> Option<Point2<f64>> {
        let Some(cameras) = &self.cameras else {
            return Some(pixel);
        };
        let (rectified, lens) = &cameras[side];
        let pixel = rectified.project(lens.unproject(pixel).filter(|ray| ray.z > 0.0)?);
        let within = |at: f64, extent: usize| (0.0..extent as f64).contains(&at);
        (within(pixel.x, self.size.width) && within(pixel.y, self.size.height)).then_some(pixel)
    }
}

/// A `baseline` above zero is the user's, and is not doubted.
fn checked_rig(pair: &StereoCalibration, size: Size, baseline: f64) -> Result<Rig, PrepareError> {
    let rig = pair.rig(size, (baseline > 0.0).then_some(baseline))?;
    for (camera, side) in [(&pair.left, Side::Left), (&pair.right, Side::Right)] {
        camera
            .check_not_a_default(size)
            .map_err(|error| error.of(side))?;
    }
    if baseline == 0.0 {
        rig.check_baseline()?;
    }
    Ok(rig)
}
