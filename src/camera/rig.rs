//! A pair of cameras, and the checks that make it fit for measuring depth.

use super::{Calibration, CalibrationError, Pinhole, Side};
use crate::image::Size;

/// How far the two projections may put a point's rows apart, in pixels.
const ROW_TOLERANCE: f64 = 0.25;
/// How far the baseline may point off the image's axis, as a tangent. KITTI's is off by 0.006.
const AXIS_TOLERANCE: f64 = 0.02;

/// Both cameras' calibrations.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StereoCalibration {
    /// The camera whose view the depth belongs to; in a vertical rig, the upper one.
    pub left: Calibration,
    /// The other one, whose P holds the baseline.
    pub right: Calibration,
    /// R and P were computed here from the cameras' poses, so no image can be rectified yet.
    pub(crate) is_computed: bool,
}

impl StereoCalibration {
    /// Pairs two calibrations. [`rig`](Self::rig) checks them.
    pub fn new(left: Calibration, right: Calibration) -> Self {
        let is_computed = false;
        Self {
            left,
            right,
            is_computed,
        }
    }

    /// Whether the camera that is called right stands to the right of the other, or below it.
    pub(crate) fn is_in_order(&self) -> bool {
        let [x, y] = self.offset();
        (if y.abs() > x.abs() { y } else { x }) > 0.0
    }

    pub(crate) fn exchanged(self) -> Self {
        Self::new(self.right, self.left)
    }

    pub(crate) fn lacks_baseline(&self) -> bool {
        self.offset() == [0.0; 2]
    }

    /// Where the right camera is, across and down from the left one. Binning scales P[3] and P[0]
    /// alike, and some rigs count both positions from a third camera.
    fn offset(&self) -> [f64; 2] {
        let position = |p: &[f64; 12]| [-p[3] / p[0], -p[7] / p[5]];
        let (from, to) = (position(&self.left.p), position(&self.right.p));
        [to[0] - from[0], to[1] - from[1]]
    }

    /// The geometry of a rectified pair of size `image`. A `baseline` in metres replaces the
    /// calibration's own, whatever its sign.
    ///
    /// # Errors
    /// If a camera is uncalibrated or calibrated for another size, the baseline is missing or
    /// reversed, or the two are not rectified as a pair.
    pub fn rig(&self, image: Size, baseline: Option<f64>) -> Result<Rig, CalibrationError> {
        let left = self.left.pinhole(image).map_err(|e| e.of(Side::Left))?;
        let right = self.right.pinhole(image).map_err(|e| e.of(Side::Right))?;

        let offset = self.offset();
        let vertical = offset[1].abs() > offset[0].abs();
        let (along, across) = (usize::from(vertical), usize::from(!vertical));
        let [index, other_index] = [along, across].map(|axis| 3 + 4 * axis);

        let baseline = match baseline {
            Some(given) if given > 0.0 && given.is_finite() => given,
            Some(_) => return Err(CalibrationError::MissingBaseline),
            None if offset[along] > 0.0 => offset[along],
            None if offset[along] == 0.0 => return Err(CalibrationError::MissingBaseline),
            None => {
                return Err(CalibrationError::ReversedBaseline {
                    index,
                    value: self.right.p[index] - self.left.p[index],
                    baseline: -offset[along],
                });
            }
        };
        if offset[across].abs() > AXIS_TOLERANCE * offset[along].abs() {
            return Err(CalibrationError::Unrectified {
                quantity: ["P[3]", "P[7]"][across],
                left: self.left.p[other_index],
                right: self.right.p[other_index],
            });
        }

        let centres = [("cx", left.cx, right.cx), ("cy", left.cy, right.cy)];
        let at_edge = |extent: usize, focal: f64| extent as f64 / 2.0 / focal;
        for ((quantity, left, right), leverage) in [
            (("fx", left.fx, right.fx), at_edge(image.width, left.fx)),
            (("fy", left.fy, right.fy), at_edge(image.height, left.fy)),
            (centres[across], 1.0),
        ] {
            if (left - right).abs() * leverage > ROW_TOLERANCE {
                return Err(CalibrationError::Unrectified {
                    quantity,
                    left,
                    right,
                });
            }
        }
        Ok(Rig {
            left,
            baseline,
            disparity_offset: centres[along].1 - centres[along].2,
            vertical,
        })
    }
}

impl From<Rig> for StereoCalibration {
    /// The calibration of a pair that needs no rectifying.
    fn from(rig: Rig) -> Self {
        let mut right = rig.left;
        let (centre, index) = match rig.vertical {
            false => (&mut right.cx, 3),
            true => (&mut right.cy, 7),
        };
        *centre -= rig.disparity_offset;
        let mut right = Calibration::from(right);
        right.p[index] = -rig.focal() * rig.baseline;
        Self::new(rig.left.into(), right)
    }
}

/// The geometry of a rectified pair. A point at depth Z appears
/// `focal() * baseline / Z + disparity_offset` pixels further left in the right image, or further
/// up if the rig is vertical.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rig {
    /// The left camera.
    pub left: Pinhole,
    /// The distance between the cameras, in metres; positive.
    pub baseline: f64,
    /// The left principal point less the right one, along the baseline, in pixels.
    pub disparity_offset: f64,
    /// Whether the "right" camera is below the left one.
    pub vertical: bool,
}

impl Rig {
    /// A horizontal rig with square pixels, whose cameras look through their images' centres.
    pub(crate) fn centred(size: Size, focal: f64, baseline: f64) -> Self {
        let [cx, cy] = size.centre();
        Self {
            left: Pinhole {
                size,
                fx: focal,
                fy: focal,
                cx,
                cy,
            },
            baseline,
            disparity_offset: 0.0,
            vertical: false,
        }
    }

    /// The focal length along the baseline, in pixels.
    pub fn focal(&self) -> f64 {
        if self.vertical {
            self.left.fy
        } else {
            self.left.fx
        }
    }

    /// The depth in metres of a point that shifts by `disparity` pixels between the images;
    /// infinite if the rays do not meet in front of the cameras.
    pub fn depth(&self, disparity: f64) -> f64 {
        self.focal() * self.baseline / (disparity - self.disparity_offset).max(0.0)
    }

    /// See [`Pinhole::downsampled`].
    pub(crate) fn downsampled(self, factor: usize) -> Self {
        Self {
            left: self.left.downsampled(factor),
            disparity_offset: self.disparity_offset / factor as f64,
            ..self
        }
    }
}
