//! Follows the ground outwards along a profile.
//!
//! Heights are judged from the ground just before, and not from the plane, so a ramp is ground
//! however high it leads. The ground may follow the points no faster than the robot's slope.

use super::profile::{Point, Sample};
use crate::depth::floor::constants::*;
use crate::depth::floor::layout::{Level, Limits, Walk};

pub(super) fn walk(profile: &[Sample], limits: &Limits, level: &Level) -> Walk {
    let camera = (1000.0 * level.height) as i32;
    let rocking = if level.support == 0 { ROCKING } else { 0 };
    let mut walker = Walker {
        limits: *limits,
        camera,
        slope: limits.slope + rocking,
        rocking,
        is_clear: camera > 0,
        ..Walker::default()
    };
    walker.found.marks = [NO_MARK; SLICES];
    for (row, &sample) in profile.iter().enumerate() {
        let last_above = std::mem::take(&mut walker.above);
        match sample {
            Sample::Measured(point) => {
                if walker.found.measured == 0 {
                    walker.begin(point, &profile[row..]);
                }
                walker.visit(point, last_above);
                walker.settle_kerb();
            }
            Sample::Blind => walker.gap += 1,
            Sample::Unknown | Sample::TooNear(_) => {
                let is_low = matches!(sample, Sample::TooNear(height) if height < limits.clearance);
                walker.found.too_near += i32::from(is_low);
                walker.found.unknown += 1;
                walker.gap += 1;
            }
        }
    }
    if let Some(kerb) = walker.kerb.filter(|_| walker.gap > 1) {
        walker.mark(0, kerb.range, kerb.height);
    }
    walker.found
}

#[derive(Default)]
struct Walker {
    limits: Limits,
    /// Its height.
    camera: i32,
    /// The steepest ramp, which includes how far the plane may be tilted.
    slope: i32,
    rocking: i32,
    found: Walk,
    /// The ground's last point: its height in 256ths of a millimetre, and its range.
    ground: i32,
    ground_range: i32,
    /// How much of that height it has lately gained. Stereo smears a far step over half a metre of
    /// range, and the ground climbs part of it.
    gained: i32,
    /// A point that is such a step, unless the ground goes on rising behind it as a ramp does.
    kerb: Option<Point>,
    /// The samples since the ground's last point, and those of them that lie below it.
    gap: i32,
    below: i32,
    /// The last sample's range, if that was an obstacle.
    above: i32,
    is_clear: bool,
}

impl Walker {
    /// The ground comes into view at the floor's height, unless it is on a ramp whose foot lies
    /// between there and the robot.
    fn begin(&mut self, first: Point, onwards: &[Sample]) {
        self.gap = (self.found.unknown - self.limits.samples / RAGGED).max(0);
        let look_ahead = LOOK_AHEAD * if self.rocking > 0 { 3 } else { 1 };
        let later = onwards
            .iter()
            .take(look_ahead + 1)
            .fold(first, |last, sample| match sample {
                Sample::Measured(point) => *point,
                _ => last,
            });
        let (run, rise) = (later.range - first.range, later.height - first.height);
        if (1..=8 * MAX_RUN).contains(&run) && 170 * rise.abs() <= self.slope * run {
            let reach = rise * first.range / run;
            // What slopes by more than the plane is likely to be tilted is a ramp, and no kerb's top.
            let unsure = if 384 * rise.abs() > self.rocking * run {
                self.rocking
            } else {
                0
            };
            let slack =
                (self.limits.step / 2).max(first.range / UNEVEN) + ((unsure * first.range) >> 8);
            if (reach.min(0) - slack..=reach.max(0) + slack).contains(&first.height) {
                self.ground = 256 * first.height;
            }
        }
        self.found.first = match self.camera - first.height {
            fall @ 1.. => (first.range * self.camera / fall).min(65535),
            _ => 65535,
        };
        let is_below = self.ground == 0 && first.height < 0;
        self.ground_range = if is_below {
            self.found.first
        } else {
            first.range
        };
    }

    fn visit(&mut self, point: Point, last_above: i32) {
        self.found.measured += 1;
        let (step, run) = (self.limits.step, (point.range - self.ground_range).max(0));
        // What the steepest ramp gains, or loses, on the way here.
        let reach = self.slope * run.min(MAX_RUN);
        let descent = DESCENT * reach / 4;
        let (off, least) = (
            256 * point.height - self.ground,
            256 * step.max(SIGMAS * point.error),
        );
        let is_high = off + self.gained > least;

        let may_be_kerb =
            self.gained < ON_RAMP * step && off - reach > TOO_STEEP * step && off < KERB * step;
        if is_high
            && may_be_kerb
            && self.kerb.is_none()
            && (1..self.limits.max_range).contains(&point.range)
        {
            self.kerb = Some(point);
        }

        let unseen = if self.gap <= EDGE_SAMPLES {
            descent
        } else {
            DESCENT * self.slope * run.min(UNSEEN_RUN) / 4
        };
        if self.camera == 0 || is_high && off - reach > (SHEER * step).max(256 * point.error) {
            self.meet_obstacle(point, last_above);
        } else if -off > least && -off - unseen > least / 2 {
            // Half a step below the steepest ramp is enough, since the edge hides part of the run.
            self.meet_drop();
        } else if -off - descent <= 256 * point.error.max(step / 8) {
            self.tread(point, run, off.clamp(-descent, reach));
        }
    }

    fn settle_kerb(&mut self) {
        self.kerb
            .take_if(|kerb| self.ground - 256 * kerb.height > STILL_RISING * self.limits.step);
        if let Some(kerb) = self
            .kerb
            .take_if(|kerb| self.ground_range > kerb.range + LEVELLING)
        {
            self.mark(0, kerb.range, kerb.height);
        }
    }

    /// It takes two samples in a row at about one range, since one may be a false match.
    fn meet_obstacle(&mut self, Point { range, height, .. }: Point, last_above: i32) {
        if 8 * (range - last_above).abs() < range && range < self.limits.max_range {
            // Under what hangs over ground that was long passed, that is taken to be at its highest.
            let under = match self.ground_range > range + MAX_RUN {
                true => self.ground.clamp(0, self.slope * range),
                false => self.ground,
            };
            let over = height - (under >> 8);
            let slice = ((over * self.limits.slice_scale) >> 16).clamp(0, SLICES as i32 - 1);
            if over < self.limits.clearance {
                self.mark(slice as usize, last_above, height);
            }
        }
        (self.above, self.gap) = (range, self.gap + 1);
    }

    fn meet_drop(&mut self) {
        self.below += 1;
        if self.below == DROP_SAMPLES && self.found.drop == 0 {
            // Where all is blank behind an edge, a matcher carries the floor on by up to a sample.
            let (range, is_blank) = (self.ground_range, self.gap > EDGE_SAMPLES);
            let carried = i32::from(is_blank) * (range >> 4) * (range >> 4) / self.camera;
            (self.found.drop, self.found.drop_height) =
                ((range - carried).max(1), self.ground >> 8);
        }
        self.gap += 1;
    }

    /// The way stays clear while no gap could hide a step, and a step would show through the error.
    fn tread(&mut self, Point { range, error, .. }: Point, run: i32, change: i32) {
        let Limits { step, max_gap, .. } = self.limits;
        let faded = (self.gained * run.min(MAX_RUN)) >> FADING;
        self.gained = (self.gained + change - faded).clamp(0, 2 * ON_RAMP * step);
        (self.ground, self.ground_range) = (self.ground + change, self.ground_range + run);
        self.is_clear &= (self.gap <= SMALL_GAP || self.gap * range <= max_gap)
            && self.found.drop == 0
            && error <= step;
        if self.is_clear {
            // A point is as unsure of its range, by share, as of its depth below the camera.
            let share = ((error * (CLEAR_MARGIN * 256 / self.camera.max(16))) >> 6).min(1024);
            self.found.clear = self.found.clear.max(range - ((share * range) >> 10));
        }
        (self.gap, self.below) = (0, 0);
    }

    fn mark(&mut self, slice: usize, range: i32, height: i32) {
        let nearest = &mut self.found.marks[slice];
        *nearest = (*nearest).min((range as u32) << 16 | u32::from(height as u16));
    }
}
