//! A Kinect v2 in the room, where the left camera is.
//!
//! Modelled: the mirror image, lens distortion, striped phase offsets, the light source's place,
//! inverse-square and Lambertian fall-off, vignetting, mixed pixels at edges, shot and read noise,
//! and the 11-bit codes. Not modelled: multipath, harmonics, flare and motion within a packet.

use std::f32::consts::TAU;

use nalgebra::{Complex, Isometry3};

use super::picture::gaussian;
use super::shape::Vector;
use super::view::{Hit, Ray, View};
use super::{Motion, frame_noise};
use crate::image::Image;
use crate::tof::{FREQUENCIES, LIGHT_OFFSET, PERIOD_UNIT, SENSOR_SIZE, Sensor, packet};

/// fx, fy, unused, cx, cy, k1, k2, p1, p2, k3: like a real lens, but visibly off centre and tilted.
const LENS: [f32; 10] = [
    366.0, 365.0, 0.0, 259.5, 207.0, 0.09, -0.27, 0.002, -0.003, 0.095,
];
/// The amplitude from a white wall at 1 m.
const POWER: f32 = 2400.0;
/// Four rays of a pixel, in pixels from its centre.
const SAMPLES: [[f32; 2]; 4] = [
    [-0.375, -0.125],
    [0.125, -0.375],
    [0.375, 0.125],
    [-0.125, 0.375],
];

/// The forward model of the time-of-flight sensor.
pub(crate) struct TofSimulator {
    /// The "P0 tables" response.
    pub(crate) p0_tables: Vec<u8>,
    /// The IR camera parameters response.
    pub(crate) ir_parameters: Vec<u8>,
    pub(crate) sensor: Sensor,
    motion: Motion,
    seed: u64,
}

impl TofSimulator {
    pub(crate) fn new(motion: Motion, seed: u64) -> Self {
        let table = |frequency: usize| {
            let offsets = Image::from_fn(SENSOR_SIZE, |x, y| {
                (9000 + 17000 * frequency + 11 * x + 7 * y + 2500 * (y % 4)) as u16
            });
            [&[0], offsets.pixels(), &[0]].concat()
        };
        let words = [vec![0; 16], table(0), table(1), table(2)].concat();
        let p0_tables = Vec::from_iter(words.into_iter().flat_map(u16::to_le_bytes));
        let floats = LENS.into_iter().chain([0.0; 13]);
        let ir_parameters = Vec::from_iter(floats.flat_map(f32::to_le_bytes));
        Self {
            sensor: Sensor::new(&p0_tables, &ir_parameters).expect("the tables above are whole"),
            p0_tables,
            ir_parameters,
            motion,
            seed,
        }
    }

    /// The raw packet at `time`.
    pub(crate) fn packet(&self, time: f64) -> Vec<u8> {
        let (seed, pitch) = (frame_noise(self.seed, time).u64(..), LENS[0].recip());
        let ray = |x, y| self.ray((x, y));
        let samples = self.view(time).scan(SENSOR_SIZE, ray, |sight, x, y| {
            let centre = ray(x, y);
            let own = sight
                .cast(centre)
                .map(|hit| (hit.surface(), echo(&hit, centre, pitch)));
            let mut light = [Complex::default(); 3];
            for [dx, dy] in SAMPLES {
                let ray = [centre[0] + dx * pitch, centre[1] + dy * pitch];
                let echo = sight.cast(ray).map(|hit| match own {
                    Some((surface, echo)) if surface == hit.surface() => echo,
                    _ => echo(&hit, ray, pitch),
                });
                for (sum, part) in light.iter_mut().zip(echo.unwrap_or_default()) {
                    *sum += part / SAMPLES.len() as f32;
                }
            }
            let random =
                fastrand::Rng::with_seed(seed.wrapping_add((y * SENSOR_SIZE.width + x) as u64));
            self.measure(light, (x, y), random)
        });
        packet::encode(&samples)
    }

    /// The depth at each pixel's centre, with the columns in the order of a picture.
    #[cfg(test)]
    pub(crate) fn true_depth(&self, time: f64) -> Image<f32> {
        let ray = |x, y| self.ray((SENSOR_SIZE.width - 1 - x, y));
        self.view(time).scan(SENSOR_SIZE, ray, |sight, x, y| {
            sight.cast(ray(x, y)).map_or(f32::NAN, |hit| hit.depth)
        })
    }

    fn view(&self, time: f64) -> View {
        self.motion.view(Isometry3::identity(), time)
    }

    /// Where one of the sensor's pixels really looks.
    fn ray(&self, pixel: (usize, usize)) -> Ray {
        let [across, down] = self.sensor.ray(pixel);
        [-across as f32, down as f32]
    }

    /// Three samples of each frequency, a third of a turn apart.
    fn measure(
        &self,
        light: [Complex<f32>; 3],
        pixel: (usize, usize),
        mut random: fastrand::Rng,
    ) -> [f32; 9] {
        let third_of_a_turn = Complex::new(-0.5, 0.75_f32.sqrt());
        let mut samples = [0.0; 9];
        for (index, steps) in samples.chunks_mut(3).enumerate() {
            let gain = FREQUENCIES[index].gain;
            let offset = self.sensor.phase_offset(index, pixel);
            let mut wave = light[index] * Complex::from_polar(gain.recip() as f32, -offset as f32);
            let noise = (9.0 + 0.03 * wave.norm_sqr().sqrt()).sqrt();
            for sample in steps {
                *sample = wave.re + noise * gaussian(&mut random);
                wave *= third_of_a_turn;
            }
        }
        samples
    }
}

/// The amplitude and phase that come back along one ray, at each frequency.
fn echo(hit: &Hit<'_>, [across, down]: Ray, pitch: f32) -> [Complex<f32>; 3] {
    let point = Vector::new(across, down, 1.0) * hit.depth;
    let to_light = Vector::new(-LIGHT_OFFSET as f32, 0.0, 0.0) - point;
    let normal = hit.placed.camera_from_part.rotation.cast::<f32>() * hit.normal();
    let (out, back) = (to_light.norm(), point.norm());
    // Most dyes pass near infrared, so things are paler there than they look in red.
    let reflectance = 0.12 + 0.8 * hit.color(pitch)[0].min(1.0);
    let vignetting = (hit.depth / back).powi(2);
    let amplitude = POWER * reflectance * vignetting * normal.dot(&to_light).max(0.0) / out.powi(3);
    FREQUENCIES.map(|frequency| {
        let period = f32::from(frequency.period) * PERIOD_UNIT as f32;
        Complex::from_polar(amplitude, TAU * (out + back) / 2.0 / period)
    })
}
