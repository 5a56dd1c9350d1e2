//! The solids that the room is built of. Each fills the cube from -1 to 1, and is then stretched.

use nalgebra::Vector3;

pub(super) type Vector = Vector3<f32>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    Block,
    Ball,
    /// Upright, with flat ends.
    Cylinder,
}

/// A place on a solid, as seen on the cube around it. Textures and light maps lie on that cube.
#[derive(Clone, Copy)]
pub(super) struct Chart {
    /// Twice the axis that the cube's face looks along, plus one for its positive side.
    pub(super) face: usize,
    /// From -1 to 1 along the face's [`axes`](Self::axes).
    pub(super) at: [f32; 2],
}

impl Chart {
    /// The second axis of an upright face points up.
    pub(super) fn axes(face: usize) -> [usize; 2] {
        [[1, 2], [0, 2], [0, 1]][face / 2]
    }
}

impl Shape {
    /// Where `origin + t * direction` enters the solid, if that is at a positive `t`.
    #[inline]
    pub(super) fn entry(self, origin: &Vector, direction: &Vector) -> Option<f32> {
        let [[ox, oy, oz], [dx, dy, dz]]: [[f32; 3]; 2] = [(*origin).into(), (*direction).into()];
        let (enter, leave) = match self {
            Self::Block => overlap(overlap(slab(ox, dx), slab(oy, dy)), slab(oz, dz)),
            Self::Ball => round([ox, oy, oz], [dx, dy, dz])?,
            Self::Cylinder => overlap(round([ox, oy, 0.0], [dx, dy, 0.0])?, slab(oz, dz)),
        };
        (enter > 0.0 && enter <= leave).then_some(enter)
    }

    pub(super) fn contains(self, point: &Vector) -> bool {
        match self {
            Self::Block => point.amax() < 1.0,
            Self::Ball => point.norm_squared() < 1.0,
            Self::Cylinder => point.xy().norm_squared().max(point.z.abs()) < 1.0,
        }
    }

    /// The chart of a `point` on the surface.
    #[inline]
    pub(super) fn chart(self, point: &Vector) -> Chart {
        let [x, y, z]: [f32; 3] = (*point).into();
        let across = x.abs().max(y.abs());
        let (widen, lift) = match self {
            Self::Block => (1.0, 1.0),
            Self::Ball => (1.0 / across.max(z.abs()), 1.0 / across.max(z.abs())),
            Self::Cylinder => ((x * x + y * y).sqrt() / across.max(1e-9), 1.0),
        };
        let on_cube = [x * widen, y * widen, z * lift];
        let axis = match z.abs() * lift > across * widen {
            true => 2,
            false => usize::from(y.abs() > x.abs()),
        };
        let face = 2 * axis + usize::from(on_cube[axis] > 0.0);
        let [u, v] = Chart::axes(face);
        Chart {
            face,
            at: [on_cube[u], on_cube[v]],
        }
    }

    /// The inverse of [`chart`](Self::chart).
    pub(super) fn point(self, chart: Chart) -> Vector {
        let mut point = facing(chart.face);
        let [u, v] = Chart::axes(chart.face);
        [point[u], point[v]] = chart.at;
        match self {
            Self::Block => point,
            Self::Ball => point.normalize(),
            Self::Cylinder => {
                let narrow = point.xy().amax() / point.xy().norm().max(1e-9);
                Vector::new(point.x * narrow, point.y * narrow, point.z)
            }
        }
    }

    /// The outward direction at `point`, which lies on `face`.
    #[inline]
    pub(super) fn normal(self, point: &Vector, face: usize) -> Vector {
        match self {
            Self::Ball => *point,
            Self::Cylinder if face < 4 => Vector::new(point.x, point.y, 0.0),
            Self::Block | Self::Cylinder => facing(face),
        }
    }
}

#[inline]
fn facing(face: usize) -> Vector {
    let mut direction = [0.0; 3];
    direction[face / 2] = [-1.0, 1.0][face % 2];
    direction.into()
}

/// Plain comparisons are single instructions, which `f32::max` and its care for NaN are not.
#[inline]
fn overlap(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
    (
        if a.0 > b.0 { a.0 } else { b.0 },
        if a.1 < b.1 { a.1 } else { b.1 },
    )
}

/// Where a line is between -1 and 1 on one axis.
#[inline]
fn slab(origin: f32, direction: f32) -> (f32, f32) {
    let (side, inverse) = (1_f32.copysign(direction), direction.recip());
    ((-side - origin) * inverse, (side - origin) * inverse)
}

/// Where a line is within 1 of the centre. Starting from its closest point keeps the precision
/// for a thin pole seen from afar.
#[inline]
fn round(origin: [f32; 3], direction: [f32; 3]) -> Option<(f32, f32)> {
    let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    let inverse = dot(direction, direction).max(1e-20).recip();
    let middle = -dot(origin, direction) * inverse;
    let along = |axis: usize| origin[axis] + middle * direction[axis];
    let closest = [along(0), along(1), along(2)];
    let inside = 1.0 - dot(closest, closest);
    (inside > 0.0).then(|| {
        let half = (inside * inverse).sqrt();
        (middle - half, middle + half)
    })
}
