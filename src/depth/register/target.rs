//! The colour camera, as the kernels take it.

use std::sync::Arc;

use nalgebra::{Matrix3, Point2};

use crate::camera::map::Map;
use crate::camera::{Calibration, CalibrationError, ColorCamera, Lens, Pinhole};
use crate::gpu::{Footprint, kernel_struct};
use crate::image::{Image, RawImage, Size};
use crate::prepare::{Source, ToneMapper};

/// Places count 1/8 pixel from this many pixels outside the image, in 16 bits.
pub(super) const BIAS: i32 = 64;
const MAX_SIDE: usize = 8000;

/// A colour camera as a pinhole of its size, with the ways between that and its own pixels.
pub(crate) struct Target {
    camera: ColorCamera,
    pub(super) pinhole: Pinhole,
    /// `None` if the camera is that pinhole.
    pub(super) distortion: Option<Distortion>,
}

pub(super) struct Distortion {
    /// From the pinhole's pixels to the camera's.
    map: Arc<Map>,
    /// 1 where that leads outside the camera's image.
    pub(super) blind: Option<Arc<Image<u8>>>,
    /// For each of the camera's pixels, the index of the pinhole's, or -1.
    pub(super) lens: Arc<Image<i32>>,
}

/// One frame's work.
pub(crate) struct Registration<'a> {
    pub(super) target: &'a Target,
    /// The colour image, if the clouds are to have its colours.
    pub(super) image: Option<Source<'a>>,
    pub(super) wants_depth: bool,
}

kernel_struct! {
    /// See `kernels/depth/register.cl`.
    pub(super) struct Reprojection {
        pub(super) ray: [f32; 9],
        pub(super) shift: [f32; 3],
        pub(super) end: [f32; 2],
        pub(super) reach: [i32; 2],
    }
}

impl std::fmt::Debug for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.camera.fmt(f)
    }
}

impl Target {
    pub(crate) fn new(camera: ColorCamera) -> Result<Self, CalibrationError> {
        let calibration = Calibration {
            r: [0.0; 9],
            ..camera.calibration.clone()
        };
        let size = calibration.image_size()?.unwrap_or_default();
        if size.width.min(size.height) < 2 || size.width.max(size.height) > MAX_SIDE {
            let (matrix, fault) = ("the size", "must be 2 to 8000 pixels each way");
            return Err(CalibrationError::Malformed { matrix, fault });
        }
        let lens = Lens::new(&calibration, size)?;
        if lens.is(lens.pinhole()) {
            return Ok(Self {
                camera,
                pinhole: lens.pinhole(),
                distortion: None,
            });
        }
        let pinhole = enclosing(&lens);
        let map = Map::new(size, |pixel| lens.project(pinhole.unproject(pixel, 1.0)));
        let inverse = Map::new(size, |pixel| {
            match lens.unproject(pixel).filter(|ray| ray.z > 0.0) {
                Some(ray) => (pinhole.project(ray), true),
                None => (pixel, false),
            }
        });
        let unseen = inverse.outside();
        let index = |x, y| {
            let seen = inverse
                .nearest(x, y)
                .filter(|_| unseen.as_ref().is_none_or(|mask| mask[(x, y)] == 0));
            seen.map_or(-1, |(u, v)| (v * size.width + u) as i32)
        };
        let distortion = Distortion {
            blind: map.outside().map(Arc::new),
            map: map.into(),
            lens: Image::from_fn(size, index).into(),
        };
        Ok(Self {
            camera,
            pinhole,
            distortion: Some(distortion),
        })
    }

    pub(crate) fn camera(&self) -> &ColorCamera {
        &self.camera
    }

    pub(crate) fn size(&self) -> Size {
        self.pinhole.size
    }

    pub(super) fn reprojection(&self, depth: Pinhole) -> Reprojection {
        /// Past this many pixels for each depth pixel, the picture is no use and takes too long.
        const MOST: f64 = 32.0;
        let matrix = |p: Pinhole| Matrix3::new(p.fx, 0.0, p.cx, 0.0, p.fy, p.cy, 0.0, 0.0, 1.0);
        // The half rounds to the nearest place.
        let origin = 8.0 * f64::from(BIAS) + 0.5;
        let places =
            Matrix3::new(8.0, 0.0, origin, 0.0, 8.0, origin, 0.0, 0.0, 1.0) * matrix(self.pinhole);
        let pose = self.camera.from_depth;
        let turn = pose.rotation.to_rotation_matrix().into_inner();
        let ray = places * turn * matrix(depth).try_inverse().unwrap_or_default();
        let reach = |axis: usize, focal: f64| {
            let spans =
                focal * (turn[(axis, 0)].abs() / depth.fx + turn[(axis, 1)].abs() / depth.fy);
            (4.0 * spans.min(MOST)).ceil() as i32
        };
        let Size { width, height } = self.size();
        Reprojection {
            ray: std::array::from_fn(|index| ray[(index / 3, index % 3)] as f32),
            shift: (places * pose.translation.vector).cast().into(),
            end: [width, height].map(|side| 8.0 * (side as f32 + 2.0 * BIAS as f32)),
            reach: [reach(0, self.pinhole.fx), reach(1, self.pinhole.fy)],
        }
    }
}

/// The pinhole that shows all that `lens` does, unless that would halve the resolution.
fn enclosing(lens: &Lens) -> Pinhole {
    let (raw, [x, y]) = (lens.pinhole(), lens.pinhole().size.centre());
    let outline = [0.0, 1.0, 2.0]
        .into_iter()
        .flat_map(|i| [0.0, 1.0, 2.0].map(|j| Point2::new(i * x, j * y)));
    let spread = outline.map(|pixel| {
        let at = lens
            .unproject(pixel)
            .filter(|ray| ray.z > 0.0)
            .map(|ray| raw.project(ray));
        at.map_or(1.0, |at| ((at.x - x).abs() / x).max((at.y - y).abs() / y))
    });
    raw.zoomed(spread.fold(1.0, f64::max).min(2.0).recip())
}

impl<'a> Registration<'a> {
    /// `image` is of the target's size. `None` if there is nothing to do.
    pub(crate) fn new(
        target: &'a Target,
        image: Option<(RawImage<'a>, &mut ToneMapper)>,
        wants_depth: bool,
    ) -> Option<Self> {
        let image = image.map(|(image, tone_mapper)| {
            let mut source = tone_mapper.source(image, 1);
            source.map = target
                .distortion
                .as_ref()
                .map(|distortion| distortion.map.clone());
            source
        });
        (wants_depth || image.is_some()).then_some(Self {
            target,
            image,
            wants_depth,
        })
    }

    /// The device memory that it takes for a depth image of `size`.
    pub(crate) fn footprint(&self, size: Size) -> Footprint {
        let (own, target) = (size.area(), self.target.size().area());
        let is_distorted = usize::from(self.target.distortion.is_some());
        let paints = usize::from(self.image.is_some());
        Footprint {
            device: (14 + 4 * paints) * own
                + (4 + 4 * paints + (5 + 4 * paints) * is_distorted) * target,
            transferred: (4 * paints + 2 * usize::from(self.wants_depth)) * target,
            largest: 4 * own.max(target),
        }
    }
}
