//! The room and all that stands in it, in metres.

use std::sync::LazyLock;

use super::light::{Light, Stage};
use super::material::Material::*;
use super::material::{OAK, STEEL, WALNUT, WHITE_PAINT};
use super::part::{Builder, Thing};
use super::shape::Shape::{Ball, Block, Cylinder};
use super::shape::Vector;

pub(super) const BALL_RADIUS: f64 = 0.18;
/// The middle of the floor lamp's shade.
const LAMP: [f64; 3] = [5.0, 1.75, 1.6];

const LIGHTS: [Light; 4] = [
    Light {
        centre: Vector::new(-25.0, 36.0, 14.0),
        radius: 0.3,
        power: [6500.0, 5200.0, 3400.0],
        outdoors: true,
    },
    // The sky, through the window.
    Light {
        centre: Vector::new(3.6, 2.15, 1.7),
        radius: 0.6,
        power: [1.5, 1.8, 2.3],
        outdoors: false,
    },
    // A ceiling lamp above the camera.
    Light {
        centre: Vector::new(1.2, -1.4, 2.5),
        radius: 0.45,
        power: [4.6, 4.3, 3.8],
        outdoors: false,
    },
    Light {
        centre: Vector::new(LAMP[0] as f32, LAMP[1] as f32, LAMP[2] as f32),
        radius: 0.15,
        power: [1.3, 0.75, 0.28],
        outdoors: false,
    },
];

pub(super) static ROOM: LazyLock<Stage> = LazyLock::new(|| {
    let mut room = Builder::default();
    shell(&mut room);
    bookcase(&mut room);
    table(&mut room);
    plant(&mut room);
    obstacles(&mut room);
    movers(&mut room);
    Stage::new(room.parts, &LIGHTS, 0.04)
});

fn shell(room: &mut Builder) {
    let plaster = Plain([0.62, 0.58, 0.50], 0.13);
    let sage = Plain([0.27, 0.38, 0.36], 0.16);
    room.at(Thing::Floor, [0.0; 3], [0.0; 3])
        .add(Block, Planks, [-1.0, -2.6, -0.1], [5.4, 2.2, 0.0])
        .add(Block, Rug, [1.55, -0.85, -0.01], [4.85, 0.95, 0.004]);
    room.at(Thing::Wall, [0.0; 3], [0.0; 3])
        .add(Block, plaster, [-1.1, -2.7, 2.7], [5.5, 2.35, 2.8])
        .add(Block, Bricks, [5.4, -2.7, -0.1], [5.5, 2.35, 2.75])
        .add(Block, sage, [-1.1, -2.7, -0.1], [5.45, -2.6, 2.75])
        .add(Block, WHITE_PAINT, [5.38, -2.6, 0.0], [5.4, 2.2, 0.1])
        .add(Block, WHITE_PAINT, [-1.0, -2.6, 0.0], [5.4, -2.58, 0.1])
        .add(Block, WHITE_PAINT, [-1.0, 2.18, 0.0], [5.4, 2.2, 0.1])
        // The left wall, around its window.
        .add(Block, plaster, [-1.1, 2.2, -0.1], [2.6, 2.35, 2.75])
        .add(Block, plaster, [4.7, 2.2, -0.1], [5.45, 2.35, 2.75])
        .add(Block, plaster, [2.6, 2.2, -0.1], [4.7, 2.35, 0.85])
        .add(Block, plaster, [2.6, 2.2, 2.3], [4.7, 2.35, 2.75])
        .add(Block, WHITE_PAINT, [2.55, 2.13, 0.85], [4.75, 2.36, 0.89])
        .add(Block, WHITE_PAINT, [2.6, 2.29, 1.73], [4.7, 2.33, 1.79])
        .post(Block, WHITE_PAINT, [3.3, 2.31], 0.03, [0.85, 2.3])
        .post(Block, WHITE_PAINT, [4.0, 2.31], 0.03, [0.85, 2.3])
        .add(Block, Garden, [1.0, 3.0, 0.0], [8.5, 3.1, 4.0]);
    room.at(Thing::Furniture, [5.4, 0.35, 1.65], [0.0; 3])
        .add(Block, STEEL, [-0.03, -0.65, -0.45], [0.0, 0.65, 0.45])
        .add(Block, Painting, [-0.035, -0.62, -0.42], [0.0, 0.62, 0.42]);
}

fn bookcase(room: &mut Builder) {
    let mut random = fastrand::Rng::with_seed(5);
    room.at(Thing::Furniture, [5.02, -2.3, 0.0], [0.0; 3])
        .add(Block, WALNUT, [0.34, 0.0, 0.0], [0.36, 1.4, 2.03])
        .add(Block, OAK, [0.0, -0.03, 0.0], [0.36, 0.0, 2.08])
        .add(Block, OAK, [0.0, 1.4, 0.0], [0.36, 1.43, 2.08]);
    for shelf in 0..6 {
        let top = 0.08 + 0.4 * f64::from(shelf);
        room.add(Block, OAK, [0.0, 0.0, top - 0.035], [0.34, 1.4, top]);
        let mut left = 0.25 * random.f64();
        while shelf < 5 && left < 1.1 {
            let right = (left + 0.22 + 0.25 * random.f64()).min(1.4);
            let (front, height) = (0.03 + 0.06 * random.f64(), 0.2 + 0.12 * random.f64());
            room.add(
                Block,
                Books,
                [front, left, top],
                [0.33, right, top + height],
            );
            left = right + 0.3 * random.f64().powi(3);
        }
    }
}

fn table(room: &mut Builder) {
    room.at(Thing::Furniture, [3.55, -1.65, 0.0], [0.0, 0.0, 0.12])
        .add(Block, OAK, [-0.7, -0.42, 0.69], [0.7, 0.42, 0.73])
        .post(
            Ball,
            Plain([0.06, 0.22, 0.36], 0.25),
            [0.1, 0.1],
            0.11,
            [0.71, 0.97],
        )
        .post(
            Cylinder,
            Plain([0.06, 0.22, 0.36], 0.25),
            [0.1, 0.1],
            0.04,
            [0.9, 1.06],
        )
        .add(
            Block,
            Plain([0.5, 0.07, 0.05], 0.2),
            [-0.55, -0.2, 0.73],
            [-0.3, 0.12, 0.77],
        )
        .add(Block, WHITE_PAINT, [-0.52, -0.16, 0.77], [-0.32, 0.1, 0.8]);
    for corner in [[-0.63, -0.35], [-0.63, 0.35], [0.63, -0.35], [0.63, 0.35]] {
        room.post(Block, STEEL, corner, 0.02, [0.0, 0.69]);
    }
    let cushion = Plain([0.66, 0.38, 0.05], 0.25);
    room.at(Thing::Furniture, [2.45, -1.35, 0.0], [0.0, 0.0, 0.5])
        .post(Cylinder, cushion, [0.0; 2], 0.19, [0.41, 0.46])
        .post(Ball, cushion, [0.0; 2], 0.19, [0.425, 0.495]);
    for corner in [[-0.11, -0.11], [-0.11, 0.11], [0.11, -0.11], [0.11, 0.11]] {
        room.post(Cylinder, WALNUT, corner, 0.016, [0.0, 0.41]);
    }
}

fn plant(room: &mut Builder) {
    let (mut random, [x, y]) = (fastrand::Rng::with_seed(2), [4.85, 1.05]);
    room.at(Thing::Furniture, [0.0; 3], [0.0; 3]).post(
        Cylinder,
        WHITE_PAINT,
        [x, y],
        0.17,
        [0.0, 0.38],
    );
    for leaf in 0..16 {
        let (lean, heading) = (0.08 + 0.04 * f64::from(leaf), 2.4 * f64::from(leaf));
        let (length, green) = (0.95 - 0.4 * lean + 0.15 * random.f64(), random.f32());
        let material = Plain([0.04 + 0.06 * green, 0.17 + 0.14 * green, 0.04], 0.3);
        room.at(Thing::Furniture, [x, y, 0.25], [0.0, lean, heading])
            .add(
                Ball,
                material,
                [-0.012, -0.055, 0.0],
                [0.012, 0.055, length],
            );
    }
}

fn obstacles(room: &mut Builder) {
    let [x, y, z] = LAMP;
    room.at(Thing::Furniture, [0.0; 3], [0.0; 3]).post(
        Cylinder,
        Glow([1.7, 1.15, 0.6]),
        [x, y],
        0.19,
        [z - 0.15, z + 0.15],
    );
    let yellow = Plain([0.90, 0.68, 0.06], 0.25);
    for (place, material, height) in [
        ([x, y], STEEL, z),
        ([3.1, -0.72], yellow, 1.25),
        ([3.45, 1.0], yellow, 1.25),
    ] {
        room.at(Thing::Furniture, [0.0; 3], [0.0; 3]).post(
            Cylinder,
            STEEL,
            place,
            0.12,
            [0.0, 0.03],
        );
        room.at(Thing::Pole, [0.0; 3], [0.0; 3]).post(
            Cylinder,
            material,
            place,
            0.014,
            [0.0, height],
        );
    }
    room.at(Thing::Furniture, [3.05, 1.6, 0.0], [0.0, 0.0, 0.3])
        .add(Block, Cardboard, [-0.25, -0.3, 0.0], [0.25, 0.3, 0.45]);
    room.at(Thing::Furniture, [3.08, 1.64, 0.45], [0.0, 0.0, -0.25])
        .add(Block, Cardboard, [-0.17, -0.2, 0.0], [0.17, 0.2, 0.3]);
    room.at(Thing::Ramp, [1.95, 1.22, 0.0], [0.0, -0.5, 0.3])
        .add(
            Block,
            Wood([0.58, 0.44, 0.26]),
            [0.0, -0.24, 0.0],
            [1.0, 0.24, 0.02],
        );
}

fn movers(room: &mut Builder) {
    let orange = Plain([0.80, 0.24, 0.03], 0.2);
    room.at(Thing::Ball, [0.0; 3], [0.6, 0.9, 0.0]).add(
        Ball,
        BeachBall,
        [-BALL_RADIUS; 3],
        [BALL_RADIUS; 3],
    );
    room.at(Thing::Robot, [0.0; 3], [0.0; 3])
        .post(Cylinder, STEEL, [0.0; 2], 0.22, [0.015, 0.1])
        .post(Cylinder, orange, [0.0; 2], 0.21, [0.1, 0.2])
        .post(Cylinder, Plain([0.7; 3], 0.18), [0.0; 2], 0.17, [0.2, 0.5])
        .post(Ball, Plain([0.7; 3], 0.18), [0.0; 2], 0.17, [0.41, 0.59])
        .post(Cylinder, STEEL, [0.0; 2], 0.02, [0.55, 0.72])
        .add(Block, orange, [-0.06, -0.13, 0.72], [0.06, 0.13, 0.82])
        .post(Ball, STEEL, [0.05, -0.07], 0.03, [0.74, 0.8])
        .post(Ball, STEEL, [0.05, 0.07], 0.03, [0.74, 0.8]);
    room.at(Thing::Crate, [0.0; 3], [0.0; 3]).add(
        Block,
        Plain([0.50, 0.33, 0.17], 0.4),
        [0.0, -0.35, 0.0],
        [0.5, 0.35, 1.4],
    );
}
