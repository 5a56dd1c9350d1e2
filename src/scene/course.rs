//! Blocks on a floor, laid out by a test and seen from where it likes.

use nalgebra::Isometry3;

use super::light::Stage;
use super::material::Material::{self, Paving, Plain};
use super::part::{Builder, Thing};
use super::shape::Shape::Block;
use super::view::View;
use super::yard::DAYLIGHT;
use super::{picture, truth};
use crate::camera::{Pinhole, Rig};
use crate::image::{Image, Rgb};

const TEXTURED: Material = Plain([0.4, 0.36, 0.3], 0.3);
/// Half of the floor's width.
const WIDE: f64 = 14.0;

/// Stands for a stage once it is [built](Self::built).
pub(crate) struct Course(Builder);

#[derive(Clone, Copy)]
pub(crate) struct Built(&'static Stage);

impl Course {
    /// A floor that ends at `end` along x, before a wall at 12 m.
    pub(crate) fn floor_to(end: f64) -> Self {
        let mut builder = Builder::default();
        builder.at(Thing::Floor, [0.0; 3], [0.0; 3]).add(
            Block,
            Paving,
            [-1.0, -WIDE, -3.0],
            [end, WIDE, 0.0],
        );
        // The grain repeats along one wide face, and a wall that repeats has no one depth.
        for left in (-14..14).map(f64::from) {
            builder.add(
                Block,
                TEXTURED,
                [12.0, left, -3.0],
                [12.2, left + 1.0, 12.0],
            );
        }
        Self(builder)
    }

    pub(crate) fn floor() -> Self {
        Self::floor_to(12.0)
    }

    /// Stairs that go down from `edge`. Unless they are paved, they look blank from a low camera.
    pub(crate) fn stairs(edge: f64, is_paved: bool) -> Self {
        (1..=6)
            .map(f64::from)
            .fold(Self::floor_to(edge), |course, stair| {
                let end = if stair < 6.0 {
                    edge + 0.28 * stair
                } else {
                    12.0
                };
                course.with(
                    if is_paved { Paving } else { TEXTURED },
                    [edge, end],
                    WIDE,
                    [-3.0, -0.17 * stair],
                )
            })
    }

    /// A floor that slopes from `foot` on.
    pub(crate) fn ramp(foot: f64, slope: f64) -> Self {
        let mut course = Self::floor_to(foot);
        let ramp = course
            .0
            .at(Thing::Ramp, [foot, 0.0, 0.0], [0.0, -slope.atan(), 0.0]);
        ramp.add(Block, Paving, [0.0, -WIDE, -0.5], [12.0, WIDE, 0.0]);
        course
    }

    /// A textured block between two `x` and two `z`, that reaches `half` to each side.
    pub(crate) fn block(self, x: [f64; 2], half: f64, z: [f64; 2]) -> Self {
        self.with(TEXTURED, x, half, z)
    }

    /// One of an even `brightness`, with neither grain nor shading.
    pub(crate) fn blank(self, brightness: f32, x: [f64; 2], half: f64, z: [f64; 2]) -> Self {
        self.with(Material::Blank(brightness), x, half, z)
    }

    fn with(mut self, material: Material, x: [f64; 2], half: f64, z: [f64; 2]) -> Self {
        let builder = self.0.at(Thing::Furniture, [0.0; 3], [0.0; 3]);
        builder.add(Block, material, [x[0], -half, z[0]], [x[1], half, z[1]]);
        self
    }

    pub(crate) fn built(self) -> Built {
        Built(Box::leak(Box::new(Stage::new(
            self.0.parts,
            &DAYLIGHT,
            0.5,
        ))))
    }
}

impl Built {
    /// What a rig sees whose left optical frame is at `pose`.
    pub(crate) fn pair(self, rig: &Rig, pose: Isometry3<f64>, seed: u64) -> [Image<Rgb>; 2] {
        let mut random = fastrand::Rng::with_seed(seed);
        [0.0, rig.baseline].map(|offset| {
            let view = self.view(pose * Isometry3::translation(offset, 0.0, 0.0));
            picture::take((self.0, &view), rig.left, 1.5, random.u64(..))
        })
    }

    pub(crate) fn depth(self, camera: Pinhole, pose: Isometry3<f64>) -> Image<f32> {
        truth::surfaces(&self.view(pose), camera).map(|(_, depth)| depth)
    }

    fn view(self, pose: Isometry3<f64>) -> View {
        View::new(pose, &self.0.parts, |_| Some(Isometry3::identity()))
    }
}
