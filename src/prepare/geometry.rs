//! What the calibration, the settings and the image size decide: the rig, the maps and the masks.

use nalgebra::Point2;

use super::alignment::Alignment;
use super::{PrepareError, PrepareSettings};
use crate::camera::map::Map;
use crate::camera::{Lens, Pinhole, Rig, Side, StereoCalibration};
use crate::image::{Image, Size};

pub(super) struct Geometry {
    pub(super) size: Size,
    pub(super) rig: Option<Rig>,
    /// Each side's rectified and real camera, if the images are raw.
    cameras: Option<[(Pinhole, Lens); 2]>,
}

impl Geometry {
    pub(super) fn new(
        settings: &PrepareSettings,
        calibration: Option<&StereoCalibration>,
        size: Size,
    ) -> Result<Self, PrepareError> {
        PrepareError::unless_at_least(size, settings.downsample, "downsample")?;
        let baseline = (settings.baseline > 0.0).then_some(settings.baseline);
        let rig = calibration.map(|c| c.rig(size, baseline)).transpose()?;
        let mut cameras = None;
        if settings.rectify {
            PrepareError::unless_at_least(size, 2, "rectify")?;
            let pair = calibration.ok_or(PrepareError::NoCalibration)?;
            let [left, right] =
                [(&pair.left, Side::Left), (&pair.right, Side::Right)].map(|(camera, side)| {
                    let lens = Lens::new(camera, size).map_err(|error| error.of(side))?;
                    camera.pinhole(size).map(|rectified| (rectified, lens))
                });
            cameras = Some([left?, right?]);
        }
        Ok(Self { size, rig, cameras })
    }

    pub(super) fn is_vertical(&self) -> bool {
        self.rig.is_some_and(|rig| rig.vertical)
    }

    /// The map that rectifies `side` and undoes `misalignment`, unless there is nothing to do.
    pub(super) fn map(&self, side: Side, misalignment: Option<Alignment>) -> Option<Map> {
        let camera = self.cameras.map(|cameras| cameras[side as usize]);
        let source = |pixel: Point2<f64>| {
            let pixel =
                misalignment.map_or(pixel, |m| m.apply(pixel, self.size, self.is_vertical()));
            camera.map_or((pixel, true), |(rectified, lens)| {
                lens.project(rectified.unproject(pixel, 1.0))
            })
        };
        (camera.is_some() || misalignment.is_some()).then(|| Map::new(self.size, source))
    }

    /// The pixels that `map` takes from outside the raw image. Where a map only corrects a
    /// misalignment, the row or two that it lacks repeat the edge instead.
    pub(super) fn outside(&self, map: Option<&Map>) -> Option<Image<u8>> {
        map.filter(|_| self.cameras.is_some())?.outside()
    }
}

/// Marks each `factor` x `factor` block of which any pixel is marked.
pub(crate) fn downsample_mask(mask: &Image<u8>, factor: usize) -> Image<u8> {
    Image::from_fn(mask.size().downsampled(factor), |x, y| {
        let mut rows = (0..factor).map(|row| &mask.row(y * factor + row)[x * factor..][..factor]);
        u8::from(rows.any(|row| row.contains(&1)))
    })
}
