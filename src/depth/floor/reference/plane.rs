//! The floor's plane: RANSAC on a grid of points, then least squares on their inverse depths.

use nalgebra::Matrix3x4;

use super::geometry::{Vector, inverse, inverse_root};
use crate::depth::DepthView;
use crate::depth::floor::constants::*;
use crate::depth::floor::layout::{Camera, Gate, Level};
use crate::depth::floor::plan::Plan;
use crate::gpu::OnHost;

#[derive(Clone, Copy)]
struct Point {
    ray: Vector,
    /// The inverse depth, and its standard deviation.
    w: f32,
    error: f32,
}

/// From the view's lowest row upwards.
pub(super) struct Grid {
    rows: Vec<[Option<Point>; COLUMNS]>,
    /// The first row that is mostly in view, and the first that has depths.
    edge: usize,
    lowest: usize,
}

/// The points X with p.X = 1.
#[derive(Clone, Copy)]
struct Plane(Vector);

impl Plane {
    /// The camera's, or 0 for no plane.
    fn height(self) -> f32 {
        match self.0.dot(&self.0) {
            square if square > 1e-6 && square < 1e6 => inverse_root(square),
            _ => 0.0,
        }
    }

    /// Gives by how much a point's inverse depth exceeds the plane's, and by how much it may.
    fn residuals(self) -> impl Fn(Point) -> (f32, f32) {
        let roughness = (ROUGHNESS * inverse(self.height())).max(CAMBER);
        move |point| {
            (
                point.w - self.0.dot(&point.ray),
                point.w * roughness + point.error,
            )
        }
    }

    fn level(self, support: i32) -> Level {
        let up = self.0 * -self.height();
        let side = up.cross(&if up.z.abs() < 0.98 {
            Vector::z()
        } else {
            Vector::new(0.0, -1.0, 0.0)
        });
        let left = side * inverse_root(side.dot(&side));
        Level {
            up: up.into(),
            ahead: left.cross(&up).into(),
            left: left.into(),
            height: self.height(),
            support,
        }
    }
}

impl Gate {
    fn foot(&self) -> Vector {
        Vector::from(self.up) * (-0.5 * (self.min_height + self.max_height))
    }

    fn admits(&self, plane: Plane, slack: f32) -> bool {
        let height = plane.height();
        height * slack >= self.min_height
            && height <= self.max_height * slack
            && -plane.0.dot(&Vector::from(self.up)) * height >= self.min_cosine
    }
}

/// The p for which a.p, b.p and c.p are `values`; zero if there is none.
fn solve([a, b, c]: [Vector; 3], values: Vector) -> Vector {
    let sum = b.cross(&c) * values.x + c.cross(&a) * values.y + a.cross(&b) * values.z;
    sum * inverse(a.dot(&b.cross(&c)))
}

/// How far up the view a row is. The lowest are close together, for when only a strip of floor shows.
fn place_of(row: usize) -> f32 {
    let even = (row as f32 + 0.5) * ROW_HEIGHT;
    even * (0.3 + 0.7 * even)
}

impl Grid {
    pub(super) fn sample(view: &DepthView<OnHost>, plan: &Plan) -> Self {
        let camera = &plan.camera;
        let look = |column: usize, row: usize| {
            camera.look(view, (column as f32 + 0.5) * COLUMN_WIDTH, place_of(row))
        };
        let point = |column, row| {
            let seen = look(column, row)?;
            let w = inverse(seen.depth);
            (seen.code > 0 && seen.depth < plan.fit_depth && w > 0.0).then(|| Point {
                ray: seen.ray,
                w,
                error: f32::from(seen.code) * camera.error_per_code + w * camera.relative_error,
            })
        };
        let rows =
            Vec::from_iter((0..ROWS).map(|row| std::array::from_fn(|column| point(column, row))));
        let has_depths = |row: &[_; COLUMNS]| row.iter().flatten().count() >= COLUMNS / 8;
        let lowest = rows.iter().position(has_depths).unwrap_or(ROWS - 1);
        let is_in_view = |row| {
            let seen = (0..COLUMNS).filter_map(|column| look(column, row));
            seen.filter(|seen| seen.code != NEVER_SEEN).count() >= COLUMNS / 2
        };
        let edge = (0..ROWS).position(is_in_view).unwrap_or(ROWS - 1);
        Self { rows, edge, lowest }
    }

    pub(super) fn fit(&self, camera: &Camera, gate: &Gate) -> Level {
        self.find(camera, gate).unwrap_or(gate.fallback)
    }

    fn find(&self, camera: &Camera, gate: &Gate) -> Option<Level> {
        let planes = (0..HYPOTHESES)
            .rev()
            .filter_map(|number| self.hypothesis(gate, number));
        let admitted = planes.filter(|&plane| gate.admits(plane, 1.1));
        let rated = admitted.filter_map(|plane| Some((self.merit(gate, plane)?, plane)));
        let (_, best) = rated.max_by_key(|&(merit, _)| merit)?;
        let (plane, pairs, nearest) = (0..ROUNDS)
            .fold((best, Vector::zeros(), 0.0), |(plane, ..), _| {
                self.refined(gate, plane)
            });
        // Any plane cuts a wall or a table in a strip of points, but does not slope as that does.
        let support = pairs.x as i32;
        let is_surface = support >= gate.min_support && pairs.z.abs() < MISFIT * pairs.y.abs();
        // A table that stands on a blank floor begins much further away than the view does.
        let at_edge = plane.0.dot(&camera.ray(0.5, place_of(self.edge)));
        let reaches =
            nearest >= gate.min_reach * at_edge || nearest * camera.nearest >= gate.min_reach;
        (is_surface && gate.admits(plane, 1.0) && reaches).then(|| plane.level(support))
    }

    /// The plane through two points of a row, and the foot or a third point above them.
    fn hypothesis(&self, gate: &Gate, number: usize) -> Option<Plane> {
        let (row, column) = (number / 8, 4 * (number % 8) + number / 8 % 4);
        let at = |up: usize, right: usize| {
            self.rows[row + up][(column + right) % COLUMNS].map(|p| (p.ray, p.w))
        };
        let third = match gate.anchoring > 0.0 {
            true => (gate.foot(), 1.0),
            false => at(1 + number % 3, 3)?,
        };
        let points = [at(0, 0)?, at(0, 7)?, third];
        Some(Plane(solve(
            points.map(|p| p.0),
            points.map(|p| p.1).into(),
        )))
    }

    /// The robot stands on what reaches the view's lower edge. A table may reach it too, but then
    /// the floor shows beside it. So does the ground below an edge, and only TF can tell the two apart.
    fn merit(&self, gate: &Gate, plane: Plane) -> Option<usize> {
        let residual = plane.residuals();
        let count = |rows: &[[Option<Point>; COLUMNS]], test: fn((f32, f32), f32) -> bool| {
            let points = rows.iter().flatten().flatten();
            points
                .filter(|&&point| test(residual(point), point.w))
                .count()
        };
        let (all, row) = (&self.rows[..], &self.rows[self.lowest..][..1]);
        let [on, lowest] = [all, row].map(|rows| count(rows, |(off, limit), _| off.abs() < limit));
        let near = count(all, |(off, limit), _| 3.0 * off.abs() < limit);
        let under = count(row, |(off, limit), w| -off > limit + UNDERCUT * w);
        let is_likely =
            gate.likely_height > 0.0 && (plane.height() - gate.likely_height).abs() < LIKELY;
        let is_table = gate.anchoring == 0.0 && 8 * under > lowest && !is_likely;
        let standing = if is_table {
            0
        } else {
            (if is_likely { 4096 } else { 1024 }) * lowest.min(4) + 32 * lowest
        };
        (on >= gate.min_support as usize).then_some(on + 4 * near + standing)
    }

    /// One round of least squares. Also gives the points' greatest inverse depth, and sums over those
    /// whose lower neighbour is on the plane too: 1, and the step in the inverse depth and the residual.
    fn refined(&self, gate: &Gate, plane: Plane) -> (Plane, Vector, f32) {
        let (residual, mut nearest) = (plane.residuals(), 0.0_f32);
        let on_plane = |column: usize, row: usize| {
            let point = self.rows[row][column]?;
            let (off, limit) = residual(point);
            (off.abs() < limit).then_some((point.ray, point.w, off))
        };
        let mut terms = |column: usize, row: usize| {
            let (ray, w, off) = on_plane(column, row)?;
            let weight = if row == self.lowest { 4.0 } else { 1.0 };
            let below = row.checked_sub(1).and_then(|row| on_plane(column, row));
            let step =
                below.map(|(_, last_w, last_off)| Vector::new(1.0, w - last_w, off - last_off));
            nearest = nearest.max(w);
            Some(Matrix3x4::from_columns(&[
                ray * (weight * ray.x),
                Vector::new(ray.y * ray.y, ray.y, 1.0) * weight,
                ray * (weight * off),
                step.unwrap_or_default(),
            ]))
        };
        let of_band = |band: usize| -> Matrix3x4<f32> {
            let rows = band * ROWS / BANDS..(band + 1) * ROWS / BANDS;
            let of_column = |column| {
                rows.clone()
                    .filter_map(|row| terms(column, row))
                    .sum::<Matrix3x4<f32>>()
            };
            (0..COLUMNS).map(of_column).sum()
        };
        let sums: Matrix3x4<f32> = (0..BANDS).map(of_band).sum();
        // A strip of floor leaves the plane free to turn about it, and then the foot decides.
        let (foot, pull) = (gate.foot(), gate.foot() * gate.anchoring);
        let pulled = |terms: [usize; 3], by: f32| Vector::from(terms.map(|i| sums[i])) + pull * by;
        let rows = [
            pulled([0, 1, 2], foot.x),
            pulled([1, 3, 4], foot.y),
            pulled([2, 4, 5], foot.z),
        ];
        let step = solve(rows, pulled([6, 7, 8], 1.0 - plane.0.dot(&foot)));
        (Plane(plane.0 + step), sums.column(3).into(), nearest)
    }
}
