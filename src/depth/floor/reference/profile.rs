//! What is seen along one bearing, from the view's lower edge upwards.

use super::geometry::{Vector, inverse};
use crate::depth::DepthView;
use crate::depth::floor::constants::{BORDER, NEVER_SEEN, UNKNOWN, UNUSABLE};
use crate::depth::floor::layout::Level;
use crate::depth::floor::plan::Plan;
use crate::gpu::OnHost;

/// In millimetres. `error` is the height's standard deviation.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) range: i32,
    pub(super) height: i32,
    pub(super) error: i32,
}

#[derive(Clone, Copy)]
pub(super) enum Sample {
    Measured(Point),
    /// With the height that it would have at the least depth.
    TooNear(i32),
    Unknown,
    /// The sensor could not have measured even the floor here.
    Blind,
}

pub(super) fn sample(
    view: &DepthView<OnHost>,
    plan: &Plan,
    level: &Level,
    [cosine, sine]: [f32; 2],
) -> Vec<Sample> {
    let (c, [up, ahead, left]) = (
        &plan.camera,
        [level.up, level.ahead, level.left].map(Vector::from),
    );
    // The bearing's upright plane cuts the image in a line.
    let (along, normal) = (ahead * cosine + left * sine, ahead * -sine + left * cosine);
    let in_image = |[x, y]: [f32; 2]| normal.x * x + normal.y * y;
    let scale = -inverse(in_image(c.across));
    let corner = Vector::new(c.corner[0], c.corner[1], 1.0);
    let start = if scale == 0.0 {
        -1.0
    } else {
        normal.dot(&corner) * scale
    };
    let (slant, per_height) = (in_image(c.upward) * scale, inverse(level.height));

    let sample = |row: i32| {
        let upward = (row as f32 + 0.5) * plan.limits.spacing;
        let seen = c.look(view, start + slant * upward, upward)?;
        let (run, rise) = (seen.ray.dot(&along), seen.ray.dot(&up));
        let is_border = seen.code == UNUSABLE && upward < BORDER;
        (run > 0.0 && seen.code != NEVER_SEEN && !is_border).then_some(())?;

        let within = |value: f32, low: f32, high: f32| value.max(low).min(high) as i32;
        let height_at = |z: f32| within(1000.0 * (level.height + z * rise), -32767.0, 32767.0);
        let z = seen.depth;
        if seen.code > 0 && z > 0.0 && z < 1000.0 {
            let share = z * (f32::from(seen.code) * c.error_per_code) + c.relative_error;
            return Some(Sample::Measured(Point {
                range: within(1000.0 * z * run, 0.0, 65535.0),
                height: height_at(z),
                error: within(
                    1000.0 * (z * rise).abs() * share,
                    0.0,
                    f32::from(UNKNOWN - 1),
                ),
            }));
        }
        let floor_w = if rise < 0.0 { -rise * per_height } else { 0.0 };
        (floor_w * c.nearest < 0.9).then_some(())?;
        if z == f32::NEG_INFINITY || seen.is_saturated {
            return Some(Sample::TooNear(height_at(c.nearest)));
        }
        let is_shared = |i: usize| seen.ray[i] - c.baseline[i] * floor_w >= c.margin[i];
        (is_shared(0) && is_shared(1)).then_some(Sample::Unknown)
    };
    let rows = 0..plan.limits.samples;
    rows.map(|row| sample(row).unwrap_or(Sample::Blind))
        .collect()
}
