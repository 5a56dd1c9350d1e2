//! The IR camera's lens, and the ray of each pixel.

use nalgebra::{Matrix2, Vector2};

use crate::camera::{Calibration, Pinhole};
use crate::image::{Image, Size};

/// The sensor's response has 23 floats.
const RESPONSE_BYTES: usize = 92;

/// What is wrong with a sensor's IR parameters.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum LensError {
    /// They are not the sensor's response.
    #[error(
        "the IR parameters have {got} bytes, but the sensor's response has {RESPONSE_BYTES}: 23 \
         little-endian floats"
    )]
    Size {
        /// Their length.
        got: usize,
    },
    /// A value is one that no lens on this sensor has.
    #[error("the IR parameters give an impossible lens: {name} is {value:?}, not {min} to {max}")]
    OutOfRange {
        /// The parameter.
        name: &'static str,
        /// Its value.
        value: f32,
        /// The least that is accepted.
        min: f32,
        /// The most that is accepted.
        max: f32,
    },
    /// The distortion turns back within the image.
    #[error(
        "the IR parameters give an impossible lens: its distortion leaves {pixels} pixels \
         without a ray"
    )]
    Folded {
        /// How many pixels no ray reaches.
        pixels: usize,
    },
}

/// A Brown-Conrady lens. Pixel centres have whole coordinates, as in ROS.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lens {
    pub(super) pinhole: Pinhole,
    /// k1, k2, p1, p2, k3.
    distortion: [f64; 5],
}

impl Lens {
    pub(super) fn parse(response: &[u8], size: Size) -> Result<Self, LensError> {
        if response.len() != RESPONSE_BYTES {
            return Err(LensError::Size {
                got: response.len(),
            });
        }
        let read = |index: usize, name, min, max| {
            let value =
                f32::from_le_bytes(bytemuck::pod_read_unaligned(&response[4 * index..][..4]));
            let error = LensError::OutOfRange {
                name,
                value,
                min,
                max,
            };
            (min..=max)
                .contains(&value)
                .then_some(f64::from(value))
                .ok_or(error)
        };
        let (width, height) = (size.width as f32, size.height as f32);
        let focal = |index, name| read(index, name, width / 4.0, width * 4.0);
        let coefficient = |index, name| read(index, name, -10.0, 10.0);
        Ok(Self {
            pinhole: Pinhole {
                size,
                fx: focal(0, "fx")?,
                fy: focal(1, "fy")?,
                // The sensor counts from the first pixel's corner.
                cx: read(3, "cx", 0.0, width)? - 0.5,
                cy: read(4, "cy", 0.0, height)? - 0.5,
            },
            distortion: [
                coefficient(5, "k1")?,
                coefficient(6, "k2")?,
                coefficient(7, "p1")?,
                coefficient(8, "p2")?,
                coefficient(9, "k3")?,
            ],
        })
    }

    /// The lens behind the image with its columns reversed.
    pub(super) fn mirrored(mut self) -> Self {
        self.pinhole.cx = (self.pinhole.size.width - 1) as f64 - self.pinhole.cx;
        self.distortion[3] = -self.distortion[3];
        self
    }

    pub(super) fn calibration(self) -> Calibration {
        Calibration {
            d: self.distortion.to_vec(),
            ..self.pinhole.into()
        }
    }

    /// Each pixel's (x/z, y/z). A fit may turn back in the far corners, which then have NaN.
    pub(super) fn rays(self) -> Result<Image<[f64; 2]>, LensError> {
        let Pinhole {
            size,
            fx,
            fy,
            cx,
            cy,
        } = self.pinhole;
        let rays = Image::from_fn(size, |x, y| {
            let seen = Vector2::new((x as f64 - cx) / fx, (y as f64 - cy) / fy);
            self.undistort(seen).map_or([f64::NAN; 2], Into::into)
        });
        match rays.pixels().iter().filter(|ray| ray[0].is_nan()).count() {
            pixels if pixels > size.area() / 50 => Err(LensError::Folded { pixels }),
            _ => Ok(rays),
        }
    }

    /// Newton's method; `None` if it leaves the part of the lens that is not folded over.
    fn undistort(self, seen: Vector2<f64>) -> Option<Vector2<f64>> {
        let [k1, k2, p1, p2, k3] = self.distortion;
        let (tilt, mut ray) = (Vector2::new(p2, p1), seen);
        for _ in 0..20 {
            let r2 = ray.norm_squared();
            let gain = 1.0 + r2 * (k1 + r2 * (k2 + r2 * k3)) + 2.0 * tilt.dot(&ray);
            let slope = k1 + r2 * (2.0 * k2 + r2 * 3.0 * k3);
            let outer = (ray * slope + tilt) * ray.transpose() + ray * tilt.transpose();
            let jacobian = Matrix2::from_diagonal_element(gain) + outer * 2.0;
            if gain <= 0.0 || jacobian.determinant() <= 0.0 {
                return None;
            }
            let miss = ray * gain + tilt * r2 - seen;
            if miss.norm_squared() < 1e-20 {
                return Some(ray);
            }
            ray -= jacobian.try_inverse()? * miss;
        }
        None
    }
}
