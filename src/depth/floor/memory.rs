//! Low obstacles and edges that have passed below the view.
//!
//! The floor behind such a thing is seen to be clear, and a costmap clears from the robot up to
//! there. So they are kept, in the odometry's frame, until their place is seen to be empty.

use std::collections::BTreeMap;

use nalgebra::{Isometry2, Point2};

use super::plan::INCREMENT;
use super::scan::{Return, Scan};

/// One point is kept in each square of this side, in metres.
const CELL: f64 = 0.025;
/// How far from where the floor comes into view, as a factor and in metres, a thing is about to leave.
const LEAVING: (f32, f32) = (1.25, 0.3);
/// Nothing further away is kept.
const REACH: f32 = 6.0;
/// The seconds for which a place has to look empty. A thing may be missed in a frame or two.
const REFUTATION: f64 = 0.7;

#[derive(Default)]
pub(super) struct Memory(BTreeMap<[i64; 2], Kept>);

struct Kept {
    place: Point2<f64>,
    /// As it was last seen.
    seen: Return,
    refuted: f64,
}

impl Memory {
    /// Adds to `scan` what is kept, and keeps what is about to leave it. `pose` is that of the level
    /// frame in the odometry's, and `camera` the camera's height.
    pub(super) fn complete(
        &mut self,
        scan: &mut Scan,
        pose: Isometry2<f64>,
        camera: f32,
        interval: f64,
    ) {
        let (seen, middle) = (scan.beams.clone(), (scan.beams.len() / 2) as f64);
        let horizon = |first: f32| (LEAVING.0 * first + LEAVING.1).min(REACH);
        self.0.retain(|_, kept| {
            let at = pose.inverse_transform_point(&kept.place);
            let (range, index) = (
                at.coords.norm() as f32,
                at.y.atan2(at.x) / INCREMENT + middle,
            );
            let Some(beam) = seen.get(index.round() as usize).filter(|_| index > -0.5) else {
                return range < REACH;
            };
            // Its top shows from here on; and from where it was seen, it would be seen again.
            let in_view = 1.15 * beam.first * (1.0 - kept.seen.height.max(0.0) / camera);
            let would_show = range >= in_view.min(kept.seen.range - 0.01);
            if would_show && beam.free > range + 0.1 {
                kept.refuted += interval;
            } else if !would_show
                && beam
                    .nearest
                    .is_none_or(|nearest| nearest.range > range + CELL as f32)
            {
                let half = (CELL / f64::from(range.max(0.05)) / INCREMENT).ceil();
                let beside = (index - half).round() as usize..=(index + half).round() as usize;
                let blocked = scan
                    .beams
                    .iter_mut()
                    .take(beside.end() + 1)
                    .skip(*beside.start());
                blocked.for_each(|beam| beam.block(Return { range, ..kept.seen }));
                scan.points
                    .push([at.x as f32, at.y as f32, kept.seen.height]);
            }
            kept.refuted < REFUTATION && range < horizon(beam.first) + LEAVING.1
        });
        for (index, beam) in seen.iter().enumerate() {
            let is_leaving =
                |seen: &Return| seen.range < horizon(beam.first) && seen.height < 0.8 * camera;
            if let Some(seen) = beam.nearest.filter(is_leaving) {
                let (sine, cosine) = ((index as f64 - middle) * INCREMENT).sin_cos();
                let place = pose * (Point2::new(cosine, sine) * f64::from(seen.range));
                let cell = [place.x, place.y].map(|metres| (metres / CELL).floor() as i64);
                self.0.insert(
                    cell,
                    Kept {
                        place,
                        seen,
                        refuted: 0.0,
                    },
                );
            }
        }
    }
}
