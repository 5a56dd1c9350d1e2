//! One sensor's calibration.

use std::f64::consts::PI;

use super::lens::Lens;
use super::{SENSOR_SIZE, TofError};
use crate::image::{Image, Size};

/// The P0 response starts with a header. Each table then has a spare word before and after it.
const HEADER_BYTES: usize = 32;
const RADIANS_PER_COUNT: f64 = 0.000_031 * PI;

/// The calibration that a Kinect v2 reports of itself.
#[derive(Clone, Debug)]
pub struct Sensor {
    /// For each frequency, in the sensor's counts.
    phase_offsets: [Image<u16>; 3],
    lens: Lens,
    rays: Image<[f64; 2]>,
}

impl Sensor {
    /// Reads the sensor's "P0 tables" and IR camera parameters responses.
    ///
    /// # Errors
    /// If either has the wrong length, or the lens is impossible.
    pub fn new(p0_tables: &[u8], ir_parameters: &[u8]) -> Result<Self, TofError> {
        Self::of_size(SENSOR_SIZE, p0_tables, ir_parameters)
    }

    pub(crate) fn of_size(
        size: Size,
        p0_tables: &[u8],
        ir_parameters: &[u8],
    ) -> Result<Self, TofError> {
        let block = 2 * (size.area() + 2);
        let (got, expected) = (p0_tables.len(), HEADER_BYTES + 3 * block);
        if got < expected {
            return Err(TofError::TableSize { got, expected });
        }
        let table = |frequency: usize| {
            let (words, _) = p0_tables[HEADER_BYTES + frequency * block + 2..].as_chunks();
            Image::copied(size, words).map(u16::from_le_bytes)
        };
        let lens = Lens::parse(ir_parameters, size)?;
        Ok(Self {
            phase_offsets: [0, 1, 2].map(table),
            rays: lens.rays()?,
            lens,
        })
    }

    pub(super) fn size(&self) -> Size {
        self.rays.size()
    }

    /// What the sensor takes off a pixel's phase, in radians.
    pub(crate) fn phase_offset(&self, frequency: usize, pixel: (usize, usize)) -> f64 {
        RADIANS_PER_COUNT * f64::from(self.phase_offsets[frequency][pixel])
    }

    /// The (x/z, y/z) of one of the sensor's pixels, in its mirror image of the scene.
    pub(crate) fn ray(&self, pixel: (usize, usize)) -> [f64; 2] {
        self.rays[pixel]
    }

    /// The sensor's pixel behind that of an output.
    pub(super) fn pixel(&self, mirrored: bool, (x, y): (usize, usize)) -> (usize, usize) {
        (
            if mirrored {
                self.size().width - 1 - x
            } else {
                x
            },
            y,
        )
    }

    /// The rays of an output's pixels.
    pub(super) fn rays(&self, mirrored: bool) -> Image<[f32; 2]> {
        Image::from_fn(self.size(), |x, y| {
            let [across, down] = self.ray(self.pixel(mirrored, (x, y)));
            [if mirrored { -across } else { across } as f32, down as f32]
        })
    }

    pub(super) fn lens(&self, mirrored: bool) -> Lens {
        if mirrored {
            self.lens.mirrored()
        } else {
            self.lens
        }
    }
}
