//! A tiny sensor and a packet of it, on which a device is compared with the reference.

use super::model::{FREQUENCIES, Frequency, PERIOD_UNIT};
use super::packet;
use super::sensor::Sensor;
use crate::image::{Image, Size};

pub(super) const SMALL: Size = Size::new(32, 10);

pub(super) fn ir_parameters(lens: [f32; 10]) -> Vec<u8> {
    lens.into_iter()
        .chain([0.0; 13])
        .flat_map(f32::to_le_bytes)
        .collect()
}

/// Random phase offsets, and a packet with three walls: one too near, one bright, one dim and far.
pub(crate) fn small_sensor() -> (Sensor, Vec<u8>) {
    let mut random = fastrand::Rng::with_seed(3);
    let tables = Vec::from_iter((0..2100).map(|_| random.u8(..)));
    let lens = ir_parameters([23.0, 23.5, 0.0, 15.0, 5.5, 0.09, -0.27, 0.01, -0.02, 0.09]);
    let sensor = Sensor::of_size(SMALL, &tables, &lens).expect("the tables and the lens are sound");
    let samples = Image::from_fn(SMALL, |x, y| {
        let (range, amplitude) = [(0.4, 3000.0), (2.2, 200.0), (9.0, 5.0)][x / 11];
        std::array::from_fn(|index| {
            let Frequency { period, gain } = FREQUENCIES[index / 3];
            let turns = range / (f64::from(period) * PERIOD_UNIT) + (index % 3) as f64 / 3.0;
            let angle = std::f64::consts::TAU * turns - sensor.phase_offset(index / 3, (x, y));
            match (x, y, index) {
                (16, 4, 1) => 20000.0,
                (27, 7, 3..6) => 2.0,
                _ => (amplitude / gain * angle.cos() + 8.0 * random.f64() - 4.0) as f32,
            }
        })
    });
    (sensor, packet::encode(&samples))
}
