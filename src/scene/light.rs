//! How much light falls on a surface.
//!
//! Soft shadows and ambient occlusion among the things that stand still are ray traced once, into
//! a light map for each face that comes into view. Things that move take the same lights without
//! shadows, and darken what is near them.

use std::f32::consts::TAU;
use std::sync::OnceLock;

use nalgebra::{Matrix3, Point3};

use super::material::{Color, mix, scaled};
use super::part::{Part, Thing};
use super::shape::{Chart, Shape, Vector};
use super::view::{Hit, View};
use crate::image::{Image, Size};

/// Rays from a node to each light, and into its surroundings.
const RAYS: usize = 12;
/// Light that has bounced, on a surface that faces down and on one that faces up.
const AMBIENT: [Color; 2] = [[0.34, 0.27, 0.21], [0.27, 0.29, 0.34]];
/// How far away a surface still keeps bounced light off, in metres.
const AMBIENT_REACH: f32 = 0.7;

/// A glowing ball.
pub(super) struct Light {
    pub(super) centre: Vector,
    pub(super) radius: f32,
    /// What falls on a surface that faces it from 1 m.
    pub(super) power: Color,
    /// Only the sun has to pass the walls.
    pub(super) outdoors: bool,
}

/// A part that casts shadows, in the world.
struct Occluder {
    shape: Shape,
    centre: Vector,
    radius: f32,
    shrink: Matrix3<f32>,
    encloses: bool,
}

/// A place to render: its parts, and the light on them.
pub(super) struct Stage {
    pub(super) parts: Vec<Part>,
    lights: &'static [Light],
    occluders: Vec<Occluder>,
    /// Of a light map's nodes, in metres.
    spacing: f32,
    /// The light on each face of each part, baked when it is first seen.
    maps: Vec<[OnceLock<Image<Color>>; 6]>,
}

/// The light at one time.
pub(super) struct Lighting {
    stage: &'static Stage,
    /// A ball for each thing that moves: its thing, centre and squared radius.
    movers: Vec<(Thing, Vector, f32)>,
}

impl Lighting {
    pub(super) fn new(stage: &'static Stage, view: &View) -> Self {
        let mut movers: Vec<(Thing, Vector, f32)> = Vec::new();
        // The first part of each is the one that stands on the floor.
        for placed in view.parts.iter().filter(|placed| placed.part.thing.moves()) {
            let (thing, radius) = (placed.part.thing, placed.part.half.xy().max());
            if movers.last().is_none_or(|mover| mover.0 != thing) {
                let centre = placed.world_from_part.translation.vector.xy().push(radius);
                movers.push((thing, centre, radius * radius));
            }
        }
        Self { stage, movers }
    }

    pub(super) fn on(&self, hit: &Hit<'_>) -> Color {
        let (part, pose) = (hit.placed.part, &hit.placed.world_from_part);
        let place = || (pose * Point3::from(hit.point.component_mul(&part.half))).coords;
        if part.material.shines() {
            return [1.0; 3];
        }
        if part.thing.moves() {
            return self.stage.unshadowed(&place(), &(pose * hit.normal()));
        }
        let map = &self.stage.maps[hit.placed.index][hit.chart.face];
        let map = map.get_or_init(|| self.stage.bake(part, hit.chart.face));
        let light = sample(map, hit.chart.at);
        if part.thing != Thing::Floor {
            return light;
        }
        let place = place();
        let open = |&(_, centre, radius_squared): &(Thing, Vector, f32)| {
            let distance_squared = (centre - place).norm_squared();
            let hidden = radius_squared * centre.z / (distance_squared * distance_squared.sqrt());
            (1.0 - 1.3 * hidden).max(0.1)
        };
        scaled(light, self.movers.iter().map(open).product())
    }
}

impl Light {
    fn unshadowed(&self, place: &Vector, normal: &Vector) -> Vector {
        let towards = self.centre - place;
        let distance = towards.norm();
        // A large light wraps around a little, and does not grow without bound up close.
        let facing = (towards.dot(normal) + 0.3 * self.radius) / distance;
        Vector::from(self.power) * (facing.max(0.0) / (distance * distance + 0.8))
    }
}

fn ambient(normal: &Vector) -> Vector {
    mix(AMBIENT[0], AMBIENT[1], 0.5 + 0.5 * normal.z).into()
}

impl Stage {
    pub(super) fn new(parts: Vec<Part>, lights: &'static [Light], spacing: f32) -> Self {
        let still = parts
            .iter()
            .filter(|part| !part.thing.moves() && !part.material.shines());
        let occluder = |part: &Part| {
            let pose = part.pose.cast::<f32>();
            let unturn = pose.rotation.inverse().to_rotation_matrix();
            Occluder {
                shape: part.shape,
                centre: pose.translation.vector,
                radius: part.half.norm(),
                shrink: Matrix3::from_diagonal(&part.half.map(f32::recip)) * unturn,
                encloses: matches!(part.thing, Thing::Floor | Thing::Wall),
            }
        };
        Self {
            occluders: still.map(occluder).collect(),
            maps: parts.iter().map(|_| Default::default()).collect(),
            parts,
            lights,
            spacing,
        }
    }

    /// The light on a moving thing: none from the sun, and less of the ambient near the floor.
    fn unshadowed(&self, place: &Vector, normal: &Vector) -> Color {
        let open = 1.0 - 0.4 * (1.0 - normal.z) * (1.0 - place.z / AMBIENT_REACH).max(0.0);
        let direct = self.lights.iter().filter(|light| !light.outdoors);
        let direct: Vector = direct.map(|light| light.unshadowed(place, normal)).sum();
        (ambient(normal) * open + direct).into()
    }

    fn shadowed(&self, place: &Vector, normal: &Vector, twist: f32) -> Vector {
        let rays =
            disc(normal, twist).map(|(offset, rise)| (offset + normal * rise) * AMBIENT_REACH);
        let near = |other: &Occluder| (other.centre - place).norm() < other.radius + AMBIENT_REACH;
        let open = self.trace(place, &rays, near).iter().sum::<f32>() / RAYS as f32;
        let direct = |light: &Light| match light.unshadowed(place, normal) {
            faint if faint.x < 0.01 => faint,
            full => full * self.visible(light, place, twist),
        };
        ambient(normal) * (0.1 + 0.9 * open) + self.lights.iter().map(direct).sum::<Vector>()
    }

    /// The share of its length that each ray travels before it meets an occluder.
    fn trace(
        &self,
        from: &Vector,
        rays: &[Vector; RAYS],
        matters: impl Fn(&Occluder) -> bool,
    ) -> [f32; RAYS] {
        let mut reached = [1.0_f32; RAYS];
        for occluder in self.occluders.iter().filter(|occluder| matters(occluder)) {
            let origin = occluder.shrink * (from - occluder.centre);
            if occluder.shape.contains(&origin) {
                return [0.0; RAYS];
            }
            for (ray, reached) in rays.iter().zip(&mut reached) {
                if let Some(entry) = occluder.shape.entry(&origin, &(occluder.shrink * ray)) {
                    *reached = reached.min(entry);
                }
            }
        }
        reached
    }

    /// The share of a light that reaches `place`.
    fn visible(&self, light: &Light, place: &Vector, twist: f32) -> f32 {
        let towards = light.centre - place;
        let (distance, axis) = (towards.norm(), towards.normalize());
        let in_cone = |occluder: &Occluder| {
            let offset = occluder.centre - place;
            let along = offset.dot(&axis).clamp(0.0, distance);
            let reach = occluder.radius + light.radius * along / distance;
            (light.outdoors || !occluder.encloses) && (offset - axis * along).norm() < reach
        };
        let rays = disc(&axis, twist).map(|(offset, _)| towards + offset * light.radius);
        let blocked = self.trace(place, &rays, in_cone);
        blocked.iter().filter(|&&reached| reached >= 1.0).count() as f32 / RAYS as f32
    }

    /// Neighbouring nodes use different rays, and a 3x3 mean then pools all nine sets.
    fn bake(&self, part: &Part, face: usize) -> Image<Color> {
        let nodes = |axis: usize| ((2.0 * part.half[axis] / self.spacing) as usize).max(2) + 1;
        let ([columns, rows], pose) = (Chart::axes(face).map(nodes), part.pose.cast::<f32>());
        let size = Size::new(columns, rows);
        let rough = Image::from_fn(size, |x, y| {
            let at = [(x, columns), (y, rows)]
                .map(|(i, n)| 0.998 * (2.0 * i as f32 / (n - 1) as f32 - 1.0));
            let point = part.shape.point(Chart { face, at });
            let normal = pose * part.normal(&point, face);
            let place = pose * Point3::from(point.component_mul(&part.half)) + normal * 0.006;
            self.shadowed(
                &place.coords,
                &normal,
                ((x % 3 * 3 + y % 3) as f32 + 0.5) / 9.0,
            )
        });
        Image::from_fn(size, |x, y| {
            let around = (0..9).map(|tap| rough.clamped((x, y), (tap % 3 - 1, tap / 3 - 1)));
            (around.sum::<Vector>() / 9.0).into()
        })
    }
}

/// Points spread evenly over the unit disc across `axis`, each with the height of the unit sphere
/// above it. A `twist` from 0 to 1 gives another such set.
fn disc(axis: &Vector, twist: f32) -> [(Vector, f32); RAYS] {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let across = axis.cross(&Vector::new(0.36, 0.48, 0.8)).normalize();
    let up = axis.cross(&across);
    std::array::from_fn(|index| {
        let area = (index as f32 + twist) / RAYS as f32;
        let (sin, cos) = (index as f32 * GOLDEN_ANGLE + 4.0 * TAU * twist).sin_cos();
        ((across * cos + up * sin) * area.sqrt(), (1.0 - area).sqrt())
    })
}

fn sample(map: &Image<Color>, [u, v]: [f32; 2]) -> Color {
    let locate = |at: f32, nodes: usize| {
        let position = (at + 1.0) / 2.0 * (nodes - 1) as f32;
        let node = (position as i32).clamp(0, nodes as i32 - 2);
        (node as usize, position - node as f32)
    };
    let ((x, right), (y, down)) = (locate(u, map.size().width), locate(v, map.size().height));
    let along = |y: usize| mix(map[(x, y)], map[(x + 1, y)], right);
    mix(along(y), along(y + 1), down)
}
