//! Ray casting: a stage as it stands at one time, seen from one place.

use nalgebra::{Isometry3, Matrix3};
use rayon::prelude::*;

use super::material::{Color, Patch};
use super::part::{Part, Thing};
use super::shape::{Chart, Vector};
use crate::image::{Image, Size};

/// The side of the squares of pixels that share one list of the parts in sight.
const TILE: usize = 16;

/// A ray's direction (x/z, y/z) in the optical frame.
pub(super) type Ray = [f32; 2];

pub(super) struct View {
    pub(super) parts: Vec<Placed>,
}

/// A part, with the camera in its frame.
pub(super) struct Placed {
    /// The part's place on its stage.
    pub(super) index: usize,
    pub(super) part: &'static Part,
    pub(super) world_from_part: Isometry3<f32>,
    pub(super) camera_from_part: Isometry3<f64>,
    /// The camera's place and axes on the scale of the unstretched solid.
    eye: Vector,
    axes: [Vector; 3],
    /// The centre and the half axes of the box around the part, in the optical frame.
    centre: Vector,
    extent: Matrix3<f32>,
}

/// The parts that the rays of a tile can meet.
pub(super) struct Sight<'a>(Vec<&'a Placed>);

/// Where a ray ends.
pub(super) struct Hit<'a> {
    pub(super) placed: &'a Placed,
    /// Metres along the optical axis.
    pub(super) depth: f32,
    /// The place, and the ray's direction, on the scale of the unstretched solid.
    pub(super) point: Vector,
    direction: Vector,
    pub(super) chart: Chart,
}

impl View {
    /// `camera` is the optical frame in the world, and `pose_of` places a thing, if it is there.
    pub(super) fn new(
        camera: Isometry3<f64>,
        parts: &'static [Part],
        pose_of: impl Fn(Thing) -> Option<Isometry3<f64>>,
    ) -> Self {
        let place = |(index, part): (usize, &'static Part)| {
            let world_from_part = pose_of(part.thing)? * part.pose;
            let camera_from_part = camera.inv_mul(&world_from_part);
            let pose = camera_from_part.cast::<f32>();
            let rotation = pose.rotation.to_rotation_matrix().into_inner();
            let shrink = |vector: Vector| rotation.tr_mul(&vector).component_div(&part.half);
            Some(Placed {
                index,
                part,
                world_from_part: world_from_part.cast(),
                camera_from_part,
                eye: shrink(-pose.translation.vector),
                axes: [Vector::x(), Vector::y(), Vector::z()].map(shrink),
                centre: pose.translation.vector,
                extent: rotation * Matrix3::from_diagonal(&part.half),
            })
        };
        Self {
            parts: parts.iter().enumerate().filter_map(place).collect(),
        }
    }

    /// Calls `pixel` for each pixel, on all cores. Its sight holds for rays up to a pixel away
    /// from those that `ray` gives.
    pub(super) fn scan<T: Copy + Default + Send>(
        &self,
        size: Size,
        ray: impl Fn(usize, usize) -> Ray + Sync,
        pixel: impl Fn(&Sight<'_>, usize, usize) -> T + Sync,
    ) -> Image<T> {
        let mut image = Image::filled(size, T::default());
        let bands = image
            .pixels_mut()
            .par_chunks_mut((TILE * size.width).max(1));
        bands.enumerate().for_each(|(band, pixels)| {
            let (top, rows) = (band * TILE, pixels.len() / size.width);
            for left in (0..size.width).step_by(TILE) {
                let right = (left + TILE).min(size.width);
                let corners = [left, right - 1].map(|x| [top, top + rows - 1].map(|y| ray(x, y)));
                let sight = self.sight(
                    corners.as_flattened(),
                    2.0 / size.width.max(size.height) as f32,
                );
                for row in 0..rows {
                    for x in left..right {
                        pixels[row * size.width + x] = pixel(&sight, x, top + row);
                    }
                }
            }
        });
        image
    }

    /// The parts whose boxes reach into the pyramid around `rays`, widened by `margin`.
    pub(super) fn sight(&self, rays: &[Ray], margin: f32) -> Sight<'_> {
        let sides = [(0, -1.0), (0, 1.0), (1, -1.0), (1, 1.0)].map(|(axis, sign)| {
            let furthest = rays
                .iter()
                .map(|ray| sign * ray[axis])
                .fold(f32::MIN, f32::max);
            (axis, sign, furthest + margin)
        });
        let reaches_in = |placed: &&Placed| {
            sides.iter().all(|&(axis, sign, slope)| {
                let inward = |vector: &[f32; 3]| slope * vector[2] - sign * vector[axis];
                let [a, b, c]: &[[f32; 3]; 3] = placed.extent.as_ref();
                let reach = inward(a).abs() + inward(b).abs() + inward(c).abs();
                inward(placed.centre.as_ref()) + reach >= 0.0
            })
        };
        let mut parts = Vec::from_iter(self.parts.iter().filter(reaches_in));

        // A solid is convex, so one that stops the pyramid's four edges hides all behind them.
        let [left, right, top, bottom] = sides.map(|(_, sign, slope)| sign * slope);
        let edges = [[left, top], [right, top], [left, bottom], [right, bottom]];
        let stops_all = |placed: &&Placed| {
            let deeper = |depth: f32, &edge| Some(depth.max(placed.entry(edge)?));
            edges.iter().try_fold(0.0, deeper)
        };
        if let Some(end) = parts.iter().filter_map(stops_all).reduce(f32::min) {
            parts.retain(|placed| {
                let corners = edges.map(|edge| placed.eye + placed.direction(edge) * (1.001 * end));
                let low = corners.iter().fold(placed.eye, |low, at| low.inf(at));
                let high = corners.iter().fold(placed.eye, |high, at| high.sup(at));
                low.max() <= 1.0 && high.min() >= -1.0
            });
        }
        Sight(parts)
    }
}

impl<'a> Sight<'a> {
    /// The nearest surface along `ray`. Only a ray out of the back of the stage finds none.
    pub(super) fn cast(&self, ray: Ray) -> Option<Hit<'a>> {
        let (mut nearest, mut depth) = (None, f32::INFINITY);
        for &placed in &self.0 {
            match placed.entry(ray) {
                Some(entry) if entry < depth => (nearest, depth) = (Some(placed), entry),
                _ => {}
            }
        }
        nearest.map(|placed| {
            let direction = placed.direction(ray);
            let point = placed.eye + direction * depth;
            Hit {
                placed,
                depth,
                point,
                direction,
                chart: placed.part.shape.chart(&point),
            }
        })
    }
}

impl Placed {
    #[inline]
    fn entry(&self, ray: Ray) -> Option<f32> {
        self.part.shape.entry(&self.eye, &self.direction(ray))
    }

    #[inline]
    fn direction(&self, [x, y]: Ray) -> Vector {
        let [right, down, ahead] = &self.axes;
        Vector::new(
            right.x * x + down.x * y + ahead.x,
            right.y * x + down.y * y + ahead.y,
            right.z * x + down.z * y + ahead.z,
        )
    }
}

impl Hit<'_> {
    /// Tells one face of one part from all others.
    pub(super) fn surface(&self) -> usize {
        6 * self.placed.index + self.chart.face
    }

    /// The unit normal in the part's frame.
    pub(super) fn normal(&self) -> Vector {
        self.placed.part.normal(&self.point, self.chart.face)
    }

    /// The surface's own colour, averaged over a pixel that spans `pitch` in the ray's units.
    pub(super) fn color(&self, pitch: f32) -> Color {
        let (Placed { part, axes, .. }, [u, v]) = (self.placed, Chart::axes(self.chart.face));
        let normal = part.shape.normal(&self.point, self.chart.face);
        // A step to the next pixel slides along the ray until it meets the tangent plane.
        let facing = normal.dot(&self.direction).min(-1e-6);
        let slide = [normal.dot(&axes[0]) / facing, normal.dot(&axes[1]) / facing];
        let blur = |axis: usize| {
            let step = |side: usize| axes[side][axis] - self.direction[axis] * slide[side];
            let length = (step(0).powi(2) + step(1).powi(2)).sqrt();
            (length * part.half[axis] * self.depth * pitch).clamp(1e-4, 1.0)
        };
        let half = [part.half[u], part.half[v]];
        part.material.color(&Patch {
            at: [self.chart.at[0] * half[0], self.chart.at[1] * half[1]],
            blur: [blur(u), blur(v)],
            half,
            point: self.point,
            variety: self.surface() as i32,
        })
    }
}
