//! The solids of a stage, in metres.

use nalgebra::{Isometry3, Vector3};

use super::material::Material;
use super::shape::{Shape, Vector};
use crate::camera::Side;

/// What a pixel shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Thing {
    /// With its rug.
    #[default]
    Floor,
    /// Walls, ceiling, window and the garden outside.
    Wall,
    Furniture,
    /// The lamp's stem and two free-standing posts, 28 mm thick.
    Pole,
    /// A slanted board, or a way up.
    Ramp,
    Ball,
    Robot,
    /// The crate of [`Motion::Approach`](super::Motion::Approach).
    Crate,
    /// A kerb, or a stair.
    Step,
    /// All but the legs.
    Person,
    Leg(Side),
}

impl Thing {
    pub(super) fn moves(self) -> bool {
        matches!(
            self,
            Self::Ball | Self::Robot | Self::Crate | Self::Person | Self::Leg(_)
        )
    }
}

/// One solid.
pub(super) struct Part {
    pub(super) thing: Thing,
    pub(super) shape: Shape,
    pub(super) material: Material,
    pub(super) half: Vector,
    /// In the frame of its thing, which is the world for one that does not move.
    pub(super) pose: Isometry3<f64>,
}

impl Part {
    /// The unit normal at a `point` of the unstretched solid.
    pub(super) fn normal(&self, point: &Vector, face: usize) -> Vector {
        let unstretched = self.shape.normal(point, face);
        unstretched.component_div(&self.half).normalize()
    }
}

#[derive(Default)]
pub(super) struct Builder {
    pub(super) parts: Vec<Part>,
    thing: Thing,
    frame: Isometry3<f64>,
}

impl Builder {
    /// The next parts belong to `thing`, and are placed from `origin`, turned by `rotation` about
    /// x, then y, then z.
    pub(super) fn at(&mut self, thing: Thing, origin: [f64; 3], rotation: [f64; 3]) -> &mut Self {
        let [roll, pitch, yaw] = rotation;
        let rotation = nalgebra::UnitQuaternion::from_euler_angles(roll, pitch, yaw);
        (self.thing, self.frame) = (thing, Isometry3::from_parts(origin.into(), rotation));
        self
    }

    /// A solid that fills the box between two corners.
    pub(super) fn add(
        &mut self,
        shape: Shape,
        material: Material,
        low: [f64; 3],
        high: [f64; 3],
    ) -> &mut Self {
        let (low, high) = (Vector3::from(low), Vector3::from(high));
        self.parts.push(Part {
            thing: self.thing,
            shape,
            material,
            half: ((high - low) / 2.0).cast(),
            pose: self.frame * nalgebra::Translation3::from((low + high) / 2.0),
        });
        self
    }

    /// A solid as wide as it is deep, standing at `[x, y]` between two heights.
    pub(super) fn post(
        &mut self,
        shape: Shape,
        material: Material,
        [x, y]: [f64; 2],
        half: f64,
        [low, high]: [f64; 2],
    ) -> &mut Self {
        self.add(
            shape,
            material,
            [x - half, y - half, low],
            [x + half, y + half, high],
        )
    }
}
