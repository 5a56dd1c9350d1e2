//! From the walks to ranges and points. A walk stands alone, so here its neighbours must bear it out.

use std::iter::zip;

use super::constants::{NO_MARK, SLICES};
use super::layout::{Survey, Walk};
use super::plan::{INCREMENT, Plan};

/// What `free_space` gives where nothing is known, in metres. A costmap clears from the sensor up to
/// a range whatever the scan's own minimum, so that must be next to nothing.
pub(crate) const MIN_RANGE: f32 = 0.01;
/// The way ends this far before an obstacle, and before the edge of a drop.
const BEFORE_OBSTACLE: f32 = 0.08;
const BEFORE_DROP: f32 = 0.03;
/// How much the end of the clear way varies from one bearing to the next.
const NOISE: f32 = 0.04;
/// What lies within this distance along a bearing is one thing.
const DEPTH: f32 = 0.2;
/// What is no wider than this, and within one slice, is no obstacle.
const SPECK: f32 = 0.025;
/// Points that are closer together are thinned out.
const THINNING: f32 = 0.02;
/// No robot fits into this many bearings to each side of one: 30 cm at 3 m.
const NARROW: usize = 8;
/// The share of a profile that has to be too near.
const TOO_NEAR_SHARE: f32 = 0.06;

/// A point on a bearing, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Return {
    pub(super) range: f32,
    pub(super) height: f32,
}

/// What is known along one bearing, in metres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Beam {
    /// The range of the nearest obstacle or edge, and the greatest height that it has there.
    pub(super) nearest: Option<Return>,
    pub(super) is_too_near: bool,
    pub(super) free: f32,
    /// Where the floor comes into view.
    pub(super) first: f32,
}

pub(super) struct Scan {
    pub(super) beams: Vec<Beam>,
    /// In the level frame.
    pub(super) points: Vec<[f32; 3]>,
    /// Whether the floor drops away soon after it comes into view.
    pub(super) has_edge: bool,
}

fn metres(millimetres: i32) -> f32 {
    millimetres as f32 * 1e-3
}

/// Whether two ranges, in millimetres, may be of one thing.
fn agree(own: i32, other: i32) -> bool {
    10 * (own - other).abs() < own
}

/// The items up to `reach` places from that at `index`, itself included.
fn around<T>(items: &[T], index: usize, reach: usize) -> &[T] {
    &items[index.saturating_sub(reach)..(index + reach + 1).min(items.len())]
}

/// Whether more than `others` walks pass `test`, of those up to as many places from `index`.
fn is_borne_out(walks: &[Walk], index: usize, others: usize, test: impl Fn(&Walk) -> bool) -> bool {
    around(walks, index, others)
        .iter()
        .filter(|walk| test(walk))
        .nth(others)
        .is_some()
}

/// The mark in a slice that has one, unless it stands alone.
fn obstacle(walks: &[Walk], index: usize, slice: usize) -> Option<Return> {
    let mark = walks[index].marks[slice];
    let range = (mark >> 16) as i32;
    let agreeing = |walk: &Walk| {
        let marks = around(&walk.marks, slice, 1).iter();
        marks
            .filter(|&&other| other != NO_MARK && agree(range, (other >> 16) as i32))
            .count()
    };
    // Noise is what most looks like a low thing.
    let others = if slice == 0 { 2 } else { 1 };
    // False matches come in specks, which are many bearings wide only if they seem near.
    let speck = (SPECK / (metres(range) * INCREMENT as f32)).min(NARROW as f32) as usize;
    let is_larger = || {
        around(walks, index, speck)
            .iter()
            .map(agreeing)
            .sum::<usize>()
            > speck
    };
    (is_borne_out(walks, index, others, |walk| agreeing(walk) > 0) && is_larger()).then(|| Return {
        range: metres(range),
        height: metres((mark as i16).into()),
    })
}

/// Noise carries single walks past an edge or stops them short, so it is at the mean of those around
/// that agree. A walk that has missed it takes that of most of its neighbours.
fn edge(walks: &[Walk], index: usize, max_range: i32) -> Option<Return> {
    let own = &walks[index];
    let found = match is_borne_out(walks, index, 1, |walk| agree(own.drop, walk.drop)) {
        true => own,
        false => {
            let others = around(walks, index, NARROW)
                .iter()
                .filter(|walk| walk.drop > 0);
            others
                .clone()
                .nth(NARROW)
                .and(others.min_by_key(|walk| walk.drop))?
        }
    };
    let drops = around(walks, index, 2 * NARROW)
        .iter()
        .map(|walk| walk.drop);
    let agreeing = drops.filter(|&other| agree(found.drop, other));
    let mean = agreeing.clone().sum::<i32>() / agreeing.count() as i32;
    (mean < max_range).then(|| Return {
        range: metres(mean),
        height: metres(found.drop_height),
    })
}

/// A matcher finds only part of a thing that is too near to be so, and not in every frame. The rest
/// lies beside that part, or where it was `before`, and has next to no depth.
fn too_near(walks: &[Walk], samples: i32, before: &[bool]) -> Vec<bool> {
    let is_enough = |walk: &Walk| walk.too_near as f32 > TOO_NEAR_SHARE * samples as f32;
    let is_empty = |walk: &Walk| is_enough(walk) || walk.unknown > 4 * walk.measured;
    let mut found = Vec::with_capacity(walks.len());
    for run in walks.chunk_by(|a, b| is_empty(a) && is_empty(b)) {
        let was = before
            .iter()
            .skip(found.len())
            .take(run.len())
            .any(|&was| was);
        let is = run.iter().any(is_enough) || was && is_empty(&run[0]);
        found.resize(found.len() + run.len(), is);
    }
    found
}

/// The `pick` of each value and those up to `reach` places from it.
fn spread(values: &[f32], reach: usize, pick: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    let mut picked = values.to_vec();
    for shift in 1..=reach.min(values.len()) {
        zip(&mut picked[shift..], values).for_each(|(own, &other)| *own = pick(*own, other));
        zip(&mut picked, &values[shift..]).for_each(|(own, &other)| *own = pick(*own, other));
    }
    picked
}

impl Scan {
    /// `was_too_near` holds for each bearing from one frame to the next.
    pub(super) fn new(
        Survey { levels, walks }: &Survey,
        plan: &Plan,
        was_too_near: &mut Vec<bool>,
    ) -> Self {
        *was_too_near = too_near(walks, plan.limits.samples, was_too_near);
        let (camera, too_near) = (levels[0].height, &*was_too_near);
        let (mut beams, mut points, mut has_edge) =
            (Vec::with_capacity(walks.len()), Vec::new(), false);
        // The last point that was kept in each slice, and of the edges.
        let (mut kept, mut obstacles) = ([[f32::INFINITY; 2]; SLICES + 1], Vec::new());
        let has_drops = walks.iter().any(|walk| walk.drop > 0);
        for (index, (walk, &[cosine, sine])) in zip(walks, plan.bearings.pixels()).enumerate() {
            let mut thin = |found: &Return, place: usize| {
                let ([x, y], last) = ([found.range * cosine, found.range * sine], &mut kept[place]);
                if (x - last[0]).abs().max((y - last[1]).abs()) >= THINNING {
                    *last = [x, y];
                    points.push([x, y, found.height]);
                }
            };
            obstacles.clear();
            for slice in (0..SLICES).filter(|&slice| walk.marks[slice] != NO_MARK) {
                obstacles.extend(obstacle(walks, index, slice).inspect(|found| thin(found, slice)));
            }
            let edge = has_drops.then(|| edge(walks, index, plan.limits.max_range));
            let edge = edge.flatten().inspect(|found| thin(found, SLICES));
            // It may be anywhere up to the least depth.
            if too_near[index] && (index % 4 == 0 || !too_near[index - 1]) {
                let ranges = (1..=4).map(|i| plan.camera.nearest.max(0.2) * i as f32 / 4.0);
                let z = 0.5 * camera.min(metres(plan.limits.clearance));
                points.extend(ranges.map(|range| [range * cosine, range * sine, z]));
            }
            let beam = Beam::new(walk, (&obstacles, edge), too_near[index], (plan, camera));
            has_edge |= edge.is_some_and(|edge| edge.range < 1.5 * beam.first);
            beams.push(beam);
        }
        close_gaps(&mut beams);
        Self {
            beams,
            points,
            has_edge,
        }
    }
}

/// No beam clears through a narrow gap, which may be a kerb that was missed there, or along the very
/// side of a thing.
fn close_gaps(beams: &mut [Beam]) {
    let free = Vec::from_iter(beams.iter().map(|beam| beam.free));
    let opened = spread(&spread(&free, NARROW + 1, f32::min), NARROW, f32::max);
    for (beam, opened) in zip(beams, opened).filter(|(beam, opened)| *opened < beam.free - NOISE) {
        beam.free = opened;
    }
}

impl Beam {
    fn new(
        walk: &Walk,
        (obstacles, edge): (&[Return], Option<Return>),
        is_too_near: bool,
        (plan, camera): (&Plan, f32),
    ) -> Self {
        let obstacle = obstacles
            .iter()
            .fold(f32::INFINITY, |least, one| least.min(one.range));
        let drop = edge.map_or(f32::INFINITY, |edge| edge.range);
        let range = obstacle.min(drop);
        let there = obstacles
            .iter()
            .chain(&edge)
            .filter(|one| one.range < range + DEPTH);
        let top = there.map(|one| one.height).reduce(f32::max);

        let clear = metres(walk.clear);
        let seen = match () {
            () if drop < 1.15 * clear => drop,
            () if obstacle < clear + DEPTH || clear == 0.0 => clear - NOISE,
            // Floor that ends for no reason that is seen may have been carried onto a blank thing.
            () => camera * (clear - camera * plan.blur) / (camera + clear * plan.blur),
        };
        let limit = (obstacle - BEFORE_OBSTACLE)
            .min(drop - BEFORE_DROP)
            .min(plan.range - MIN_RANGE);
        Self {
            nearest: top.map(|height| Return { range, height }),
            is_too_near,
            free: if is_too_near {
                0.0
            } else {
                seen.min(limit).max(0.0)
            },
            first: if walk.first == 0 {
                f32::INFINITY
            } else {
                metres(walk.first)
            },
        }
    }

    /// Stops it at something that is not in view.
    pub(super) fn block(&mut self, at: Return) {
        self.free = self.free.min(at.range - BEFORE_OBSTACLE);
        if self.nearest.is_none_or(|nearest| at.range < nearest.range) {
            self.nearest = Some(at);
        }
    }
}
