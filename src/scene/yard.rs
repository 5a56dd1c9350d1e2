//! A walled yard with what a robot has to tell from a floor, in metres.

use std::sync::LazyLock;

use super::light::{Light, Stage};
use super::material::Material::{self, *};
use super::material::{STEEL, WALNUT, WHITE_PAINT};
use super::part::{Builder, Thing};
use super::shape::Shape::{Ball, Block, Cylinder};
use super::shape::Vector;
use crate::camera::Side;

/// The height of the person's hips, from which the body is placed.
pub(super) const HIPS: f64 = 0.88;
/// Where the ramp begins and ends, and its rise over its run.
const RAMP: [f64; 2] = [3.3, 7.3];
const SLOPE: f64 = 0.1;
const CONCRETE: Material = Plain([0.46, 0.44, 0.40], 0.3);

/// The sun, and the sky behind the camera.
pub(super) const DAYLIGHT: [Light; 2] = [
    Light {
        centre: Vector::new(-14.0, -12.0, 34.0),
        radius: 0.5,
        power: [1100.0, 980.0, 760.0],
        outdoors: true,
    },
    Light {
        centre: Vector::new(-20.0, 6.0, 16.0),
        radius: 6.0,
        power: [300.0, 320.0, 360.0],
        outdoors: false,
    },
];

pub(super) static YARD: LazyLock<Stage> = LazyLock::new(|| {
    let mut yard = Builder::default();
    ground(&mut yard);
    walls(&mut yard);
    person(&mut yard);
    Stage::new(yard.parts, &DAYLIGHT, 0.06)
});

pub(super) fn ramp_height(along: f64) -> f64 {
    SLOPE * (along.clamp(RAMP[0], RAMP[1]) - RAMP[0])
}

fn ground(yard: &mut Builder) {
    // Around the well of the stairs.
    yard.at(Thing::Floor, [0.0; 3], [0.0; 3])
        .add(Block, Paving, [-1.0, -4.0, -2.0], [2.3, 4.0, 0.0])
        .add(Block, Paving, [2.3, -0.65, -2.0], [4.3, 4.0, 0.0])
        .add(Block, Paving, [4.3, -4.0, -2.0], [9.0, 4.0, 0.0]);
    yard.at(Thing::Step, [0.0; 3], [0.0; 3]).add(
        Block,
        CONCRETE,
        [2.6, 0.85, -0.01],
        [9.0, 4.0, 0.05],
    );
    for stair in (1..=12).map(f64::from) {
        let left = -0.65 - 0.28 * (stair - 1.0);
        yard.add(
            Block,
            CONCRETE,
            [2.3, left - 0.28, -2.0],
            [4.3, left, -0.15 * stair],
        );
    }
    let ([foot, top], rise) = (RAMP, ramp_height(RAMP[1]));
    let deck = Wood([0.45, 0.30, 0.16]);
    yard.at(Thing::Ramp, [foot, 0.0, 0.0], [0.0, -SLOPE.atan(), 0.0])
        .add(
            Block,
            deck,
            [0.0, -0.45, -0.5],
            [(top - foot).hypot(rise), 0.85, 0.0],
        );
    yard.at(Thing::Ramp, [0.0; 3], [0.0; 3])
        .add(Block, deck, [top, -0.45, 0.0], [9.0, 0.85, rise]);
    yard.at(Thing::Furniture, [3.9, 1.75, 0.05], [0.0, 0.0, 0.4])
        .add(Block, Cardboard, [-0.2, -0.25, 0.0], [0.2, 0.25, 0.35]);
}

fn walls(yard: &mut Builder) {
    let plaster = Plain([0.62, 0.55, 0.42], 0.2);
    yard.at(Thing::Wall, [0.0; 3], [0.0; 3])
        .add(Block, Bricks, [9.0, -4.2, -0.1], [9.2, 4.2, 6.5])
        .add(Block, plaster, [-1.0, -4.2, -2.0], [9.0, -4.0, 5.0])
        .add(Block, plaster, [-1.0, 4.0, -0.1], [9.0, 4.2, 5.0])
        .add(Block, WHITE_PAINT, [8.97, -0.4, 0.4], [9.0, 0.8, 2.6])
        .add(Block, WALNUT, [8.95, -0.3, 0.4], [9.0, 0.7, 2.5]);
}

fn person(yard: &mut Builder) {
    let (coat, trousers) = (
        Plain([0.75, 0.55, 0.08], 0.35),
        Plain([0.08, 0.14, 0.30], 0.45),
    );
    for (side, y) in [(Side::Left, 0.1), (Side::Right, -0.1)] {
        yard.at(Thing::Leg(side), [0.0, y, 0.0], [0.0; 3])
            .post(Cylinder, trousers, [0.0; 2], 0.07, [0.04 - HIPS, 0.05])
            .add(Ball, STEEL, [-0.1, -0.06, -HIPS], [0.16, 0.06, 0.1 - HIPS]);
    }
    yard.at(Thing::Person, [0.0; 3], [0.0; 3])
        .add(Cylinder, coat, [-0.13, -0.2, -0.05], [0.13, 0.2, 0.5])
        .add(Ball, coat, [-0.13, -0.27, 0.36], [0.13, 0.27, 0.62])
        .post(Cylinder, coat, [0.0, 0.24], 0.045, [-0.08, 0.5])
        .post(Cylinder, coat, [0.0, -0.24], 0.045, [-0.08, 0.5])
        .post(
            Ball,
            Plain([0.16, 0.09, 0.05], 0.4),
            [0.0; 2],
            0.1,
            [0.61, 0.86],
        );
}
