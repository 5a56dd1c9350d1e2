//! Follows the floor from frame to frame, and decides where the next frame looks for it.
//!
//! In one frame, a table that fills the view looks like a floor, and so does the landing below a
//! stair. The floor that the robot has stood on is therefore held, and given up only for good reason.

use std::ops::RangeInclusive;

use nalgebra::Vector3;

use super::layout::{Gate, Gates, Level};
use super::plane::{Mount, Plane};

/// The camera's, in metres.
const HEIGHTS: RangeInclusive<f64> = 0.05..=8.0;
/// How far above the floor `base_link` may be.
const AXLE: f64 = 0.35;
/// In degrees: how far the robot may rock, and how wrong TF may be.
const ROCKING: f64 = 8.0;
const TF_ERROR: f64 = 25.0;
/// Without TF the camera is upright, and looks from 20 degrees up to 64 down. No wall is in that cone.
const USUAL_PITCH: f64 = 22.0;
const ANY_PITCH: f64 = 42.0;
/// Planes that differ by fewer degrees may be parallel, and by more, no ramp leads from one to the other.
const PARALLEL: f64 = 4.0;
const STEEPEST: f64 = 12.0;
/// The seconds over which the floor is averaged, on a robot and in what may be a hand.
const RIGID_SMOOTHING: f64 = 2.0;
const LOOSE_SMOOTHING: f64 = 0.3;
/// A floor that has been seen for this many seconds is never given up for one of another height.
const PROVEN: f64 = 30.0;

/// Where a frame's floor comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sighting {
    Seen,
    /// From earlier frames, the last of them this many seconds ago.
    Held(f64),
    /// From TF, since none has been seen yet.
    Assumed,
    Unknown,
}

#[derive(Default)]
pub(super) struct Tracker {
    mount: Option<Mount>,
    held: Option<Held>,
}

struct Held {
    plane: Plane,
    /// In seconds: how long it was seen in all, how long it has been hidden, and how long another
    /// plane has been seen that may replace it.
    seen: f64,
    hidden: f64,
    rivalled: f64,
    /// When last seen it ended close ahead, so a lower plane is what lies beyond its edge.
    had_edge: bool,
}

impl Held {
    fn new(plane: Plane) -> Self {
        Self {
            plane,
            seen: 0.0,
            hidden: 0.0,
            rivalled: 0.0,
            had_edge: false,
        }
    }
}

/// How far a floor's height may be from that of `plane`, and still be that floor.
fn slack(plane: &Plane) -> f64 {
    (0.03 * plane.height).max(0.025)
}

impl Tracker {
    /// Takes the next frame's mounting.
    pub(super) fn remount(&mut self, mount: Option<Mount>) {
        let Some(mount) = mount else { return };
        // What was found before TF came is found again with its help.
        let last = self.mount.replace(mount);
        self.held = self.held.take().zip(last).and_then(|(held, last)| {
            let plane = held.plane.carried(&last, &mount);
            HEIGHTS
                .contains(&plane.height)
                .then_some(Held { plane, ..held })
        });
    }

    pub(super) fn gates(&self) -> Gates {
        let anywhere = self.anywhere();
        let followed = self
            .held
            .as_ref()
            .map_or(anywhere, |Held { plane, .. }| Gate {
                anchoring: 1.0,
                min_support: 8,
                ..gate(
                    plane,
                    ROCKING,
                    plane.height - slack(plane)..=plane.height + slack(plane),
                )
            });
        Gates { followed, anywhere }
    }

    fn anywhere(&self) -> Gate {
        let unplaced = |up: Vector3<f64>, cone: f64, ahead: Vector3<f64>| Gate {
            fallback: Plane {
                up: ahead,
                height: 0.0,
            }
            .level(),
            min_reach: 0.5,
            ..gate(&Plane { up, height: 0.0 }, cone, HEIGHTS)
        };
        let Some(mount) = &self.mount else {
            let (sine, cosine) = USUAL_PITCH.to_radians().sin_cos();
            return unplaced(Vector3::new(0.0, -cosine, -sine), ANY_PITCH, -Vector3::y());
        };
        let plane = mount.plane();
        let error = (0.1 * plane.height).max(0.05);
        let below = if mount.is_on_floor { error } else { AXLE };
        match HEIGHTS.contains(&plane.height) {
            true => Gate {
                likely_height: plane.height as f32,
                ..gate(
                    &plane,
                    TF_ERROR,
                    plane.height - error..=plane.height + below,
                )
            },
            // A robot whose frame is at its camera says nothing of the height.
            false => unplaced(plane.up, TF_ERROR, plane.up),
        }
    }

    /// Takes what the gates gave, `interval` seconds after the last frame, and whether the floor ends
    /// close ahead.
    pub(super) fn update(
        &mut self,
        levels: &[Level; 2],
        interval: f64,
        has_edge: bool,
    ) -> Sighting {
        let [followed, anywhere] = levels.each_ref().map(Plane::seen_in);
        let Some(held) = &mut self.held else {
            self.held = followed.map(|plane| Held {
                had_edge: has_edge,
                ..Held::new(plane)
            });
            return match followed {
                Some(_) => Sighting::Seen,
                None if levels[0].height > 0.0 => Sighting::Assumed,
                None => Sighting::Unknown,
            };
        };
        let is_other = |plane: &Plane| {
            let is_lower = plane.height > held.plane.height + 2.0 * slack(plane);
            followed.is_none() || is_lower
        };
        let rival = anywhere.filter(is_other);
        let patience = rival.and_then(|rival| held.patience(&rival, self.mount.as_ref()));
        held.rivalled = patience.map_or(0.0, |_| held.rivalled + interval);
        held.hidden = followed.map_or(held.hidden + interval, |_| 0.0);
        if let (Some(plane), None) = (followed, rival) {
            let smoothing = self.mount.map_or(LOOSE_SMOOTHING, |_| RIGID_SMOOTHING);
            held.seen += interval;
            let share = interval / (held.seen.min(smoothing) + interval).max(1e-9);
            (held.plane, held.had_edge) = (held.plane.towards(&plane, share), has_edge);
        }
        let sighting = followed.map_or(Sighting::Held(held.hidden), |_| Sighting::Seen);
        if let Some((rival, patience)) = rival.zip(patience)
            && held.rivalled >= patience
        {
            *held = Held::new(rival);
        }
        sighting
    }
}

impl Held {
    /// For how many seconds `rival` has to be seen before it is taken for the floor, if ever.
    fn patience(&self, rival: &Plane, mount: Option<&Mount>) -> Option<f64> {
        let (own, as_long) = (&self.plane, self.seen.max(0.5));
        let is_level_with =
            |plane: &Plane, other: &Plane| (plane.height - other.height).abs() < 2.0 * slack(other);
        let is_likelier = match mount
            .map(Mount::plane)
            .filter(|tf| HEIGHTS.contains(&tf.height))
        {
            Some(tf) => {
                rival.tilt_from(&tf) + PARALLEL < own.tilt_from(&tf)
                    || is_level_with(rival, &tf) && !is_level_with(own, &tf)
            }
            // The camera has been tilted.
            None if is_level_with(rival, own) && rival.tilt_from(own) > PARALLEL => {
                return Some(as_long.min(5.0));
            }
            // The first plane may have been a ramp or a table. A parallel, higher one is a table.
            None => match rival.tilt_from(own) {
                ..PARALLEL => rival.height > own.height && !self.had_edge,
                tilt => tilt < STEEPEST && !self.had_edge,
            },
        };
        (is_likelier && self.seen < PROVEN).then_some(as_long)
    }
}

/// The planes within `degrees` of `plane`, which stands for the floor if none is found.
fn gate(plane: &Plane, degrees: f64, heights: RangeInclusive<f64>) -> Gate {
    Gate {
        fallback: plane.level(),
        up: plane.up.cast().into(),
        min_cosine: degrees.to_radians().cos() as f32,
        min_height: heights.start().max(0.01) as f32,
        max_height: *heights.end() as f32,
        likely_height: 0.0,
        anchoring: 0.0,
        min_reach: 0.0,
        min_support: 16,
    }
}
