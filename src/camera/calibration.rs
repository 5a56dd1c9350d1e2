//! One camera: its calibration, and the ideal camera behind its rectified image.

use nalgebra::{Point2, Point3};

use super::CalibrationError;
use crate::image::Size;

/// One camera's calibration: the content of a `sensor_msgs/CameraInfo`. Matrices are row by row.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Calibration {
    /// The size at which the camera was calibrated; 0x0 if that is not known.
    pub size: Size,
    /// `plumb_bob`, `rational_polynomial` or `equidistant` (`fisheye`).
    pub distortion_model: String,
    /// The raw image's distortion coefficients.
    pub d: Vec<f64>,
    /// The raw image's camera matrix.
    pub k: [f64; 9],
    /// The rotation from the camera's frame to the rectified one.
    pub r: [f64; 9],
    /// The rectified image's projection.
    pub p: [f64; 12],
    /// Sensor pixels in an image pixel, across and down; 0 means 1.
    pub binning: [usize; 2],
    /// The part of the sensor that is read out.
    pub roi: Roi,
}

/// A window of the sensor, in unbinned pixels. All zero means the whole sensor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Roi {
    /// The first column.
    pub x: usize,
    /// The first row.
    pub y: usize,
    /// The extent.
    pub size: Size,
}

impl Calibration {
    /// The ideal camera behind a rectified `image`: P, adjusted for ROI and binning.
    ///
    /// # Errors
    /// If P is not a camera's, or the calibration is for another size.
    pub fn pinhole(&self, image: Size) -> Result<Pinhole, CalibrationError> {
        let p = &self.p;
        self.adjusted("P", p, [p[0], p[5], p[2], p[6]], image)
    }

    /// Whether the two differ by no more than rounding does: no pixel moves by more than about a
    /// fiftieth, and no depth by more than a ten-thousandth.
    pub(crate) fn is_close_to(&self, other: &Self) -> bool {
        const PIXELS: f64 = 0.02;
        const SHARE: f64 = 1e-4;
        let within = |a: &[f64], b: &[f64], limit: f64| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() <= limit)
        };
        let shift = |p: &[f64; 12]| [p[3], p[7]];
        let radians = PIXELS / self.p[0].max(self.k[0]).max(1.0);
        let shift_limit = SHARE * self.p[3].hypot(self.p[7]).max(1.0);
        (self.size, &self.distortion_model, self.binning, self.roi)
            == (
                other.size,
                &other.distortion_model,
                other.binning,
                other.roi,
            )
            && within(&self.k, &other.k, PIXELS)
            && within(&self.p, &other.p, PIXELS)
            && within(&shift(&self.p), &shift(&other.p), shift_limit)
            && within(&self.d, &other.d, radians)
            && within(&self.r, &other.r, radians)
    }

    /// Applies ROI and binning to the focal lengths and centre of `matrix`.
    pub(super) fn adjusted(
        &self,
        matrix: &'static str,
        entries: &[f64],
        [fx, fy, cx, cy]: [f64; 4],
        image: Size,
    ) -> Result<Pinhole, CalibrationError> {
        const LARGEST: f64 = 1e9;
        let malformed = |fault| Err(CalibrationError::Malformed { matrix, fault });
        if !entries.iter().all(|entry| entry.abs() < LARGEST) {
            return malformed("holds a value that is not a number, infinite or absurdly large");
        }
        if fx == 0.0 {
            return Err(CalibrationError::Uncalibrated { matrix });
        }
        if fx.min(fy) < 1.0 {
            return malformed("has a focal length under 1 pixel");
        }
        match self.image_size()? {
            Some(calibrated) if calibrated != image => {
                return Err(CalibrationError::Size { image, calibrated });
            }
            _ => {}
        }
        let (binning, roi) = match self.is_already_binned() {
            true => Default::default(),
            false => (self.binning, self.roi),
        };
        let [across, down] = binning.map(|factor| factor.max(1) as f64);
        Ok(Pinhole {
            size: image,
            fx: fx / across,
            fy: fy / down,
            cx: (cx - roi.x as f64) / across,
            cy: (cy - roi.y as f64) / down,
        })
    }

    /// Whether K and P are the binned image's, as after calibrating with binning on: the principal
    /// point lies in the middle of that image, and far from the sensor's.
    pub(crate) fn is_already_binned(&self) -> bool {
        let off_centre = |size| {
            self.decentring(size)
                .map(f64::abs)
                .into_iter()
                .fold(0.0, f64::max)
        };
        let is_its_middle = |image| off_centre(image) < 0.12 && off_centre(self.size) > 0.15;
        self.binning.iter().any(|&factor| factor > 1)
            && matches!(self.image_size(), Ok(Some(image)) if is_its_middle(image))
    }

    /// K's principal point, or P's where K is unset.
    pub(super) fn principal_point(&self) -> [f64; 2] {
        match self.k[0] == 0.0 {
            true => [self.p[2], self.p[6]],
            false => [self.k[2], self.k[5]],
        }
    }

    /// How far the principal point lies from the middle of `size`, as shares of its sides.
    pub(super) fn decentring(&self, size: Size) -> [f64; 2] {
        let [x, y] = self.principal_point();
        [x / size.width as f64 - 0.5, y / size.height as f64 - 0.5]
    }

    /// The same lens without ROI and binning, as `image` shows it after downsampling by `factor`.
    /// P is `rectified`, with no translation.
    pub(crate) fn delivered(&self, image: Size, factor: usize, rectified: Pinhole) -> Self {
        let (k, ideal) = (&self.k, Self::from(rectified));
        let raw = self.adjusted("K", k, [k[0], k[4], k[2], k[5]], image);
        let Ok(raw) = raw.map(|raw| Self::from(raw.downsampled(factor))) else {
            return ideal;
        };
        Self {
            distortion_model: self.distortion_model.clone(),
            d: self.d.clone(),
            k: raw.k,
            r: self.r,
            ..ideal
        }
    }

    /// The camera that delivers this one's rectified images.
    pub(crate) fn undistorted(&self) -> Self {
        let [fx, _, cx, _, _, fy, cy, ..] = self.p;
        Self {
            binning: self.binning,
            roi: self.roi,
            ..Pinhole::new(self.size, [fx, fy, cx, cy]).into()
        }
    }

    /// The size of the images that the camera delivers, if the calibration states one.
    pub(crate) fn image_size(&self) -> Result<Option<Size>, CalibrationError> {
        let (Roi { x, y, size }, unknown) = (self.roi, Size::default());
        let window = if size == unknown { self.size } else { size };
        let fits = x.saturating_add(window.width) <= self.size.width
            && y.saturating_add(window.height) <= self.size.height;
        if self.size != unknown && !fits {
            return Err(CalibrationError::Malformed {
                matrix: "the ROI",
                fault: "reaches outside the calibrated size",
            });
        }
        let [across, down] = self.binning.map(|factor| factor.max(1));
        Ok((window != unknown).then(|| Size::new(window.width / across, window.height / down)))
    }
}

impl From<Pinhole> for Calibration {
    /// The calibration of a camera without distortion.
    fn from(pinhole: Pinhole) -> Self {
        let Pinhole { fx, fy, cx, cy, .. } = pinhole;
        Self {
            size: pinhole.size,
            distortion_model: "plumb_bob".to_owned(),
            d: vec![0.0; 5],
            k: [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
            r: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
            p: [fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
            ..Self::default()
        }
    }
}

/// A camera without distortion. All values are in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pinhole {
    /// The image's extent.
    pub size: Size,
    /// The focal length across.
    pub fx: f64,
    /// The focal length down.
    pub fy: f64,
    /// The principal point's column.
    pub cx: f64,
    /// The principal point's row.
    pub cy: f64,
}

impl Pinhole {
    pub(crate) fn new(size: Size, [fx, fy, cx, cy]: [f64; 4]) -> Self {
        Self {
            size,
            fx,
            fy,
            cx,
            cy,
        }
    }

    /// The camera whose pixels are the means of `factor` x `factor` blocks of this one's. Columns
    /// and rows that are left over are dropped.
    pub(crate) fn downsampled(self, factor: usize) -> Self {
        let n = factor as f64;
        let block_centre = (n - 1.0) / 2.0;
        Self {
            size: self.size.downsampled(factor),
            fx: self.fx / n,
            fy: self.fy / n,
            cx: (self.cx - block_centre) / n,
            cy: (self.cy - block_centre) / n,
        }
    }

    /// The camera of the same size that sees `degrees` from its left edge to its right one, around
    /// the same middle.
    pub(crate) fn spanning(self, degrees: f64) -> Self {
        let focal = self.size.width as f64 / 2.0 / (degrees.to_radians() / 2.0).tan();
        self.zoomed(focal / self.fx)
    }

    /// The camera whose image is `factor` times as large, around the image's middle.
    pub(crate) fn zoomed(self, factor: f64) -> Self {
        let [x, y] = self.size.centre();
        Self {
            fx: factor * self.fx,
            fy: factor * self.fy,
            cx: x + factor * (self.cx - x),
            cy: y + factor * (self.cy - y),
            ..self
        }
    }

    /// Where `point` appears.
    pub(crate) fn project(&self, point: Point3<f64>) -> Point2<f64> {
        Point2::new(
            self.fx * point.x / point.z + self.cx,
            self.fy * point.y / point.z + self.cy,
        )
    }

    /// The point at `depth` that appears at `pixel`.
    pub(crate) fn unproject(&self, pixel: Point2<f64>, depth: f64) -> Point3<f64> {
        Point3::new(
            (pixel.x - self.cx) / self.fx * depth,
            (pixel.y - self.cy) / self.fy * depth,
            depth,
        )
    }
}
