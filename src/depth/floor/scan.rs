//! From the walks to ranges and points. A walk stands alone, so here its neighbours must bear it out.

use super::constants::{NO_MARK, SLICES};
use super::layout::{Survey, Walk};
use super::plan::Plan;

/// What `free_space` gives where nothing is known, in metres. A costmap clears from the sensor up to
/// a range whatever the scan's own minimum, so that must be next to nothing.
pub(crate) const MIN_RANGE: f32 = 0.01;
/// The way ends this far before an obstacle, and before the edge of a drop.
const BEFORE_OBSTACLE: f32 = 0.08;
const BEFORE_DROP: f32 = 0.03;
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

fn obstacle(walks: &[Walk], index: usize, slice: usize) -> Option<Return> {
    let mark = Some(walks[index].marks[slice]).filter(|&mark| mark != NO_MARK)?;
    let range = (mark >> 16) as i32;
    let has_it = |walk: &Walk| {
        let marks = &walk.marks[slice.saturating_sub(1)..(slice + 2).min(SLICES)];
        marks
            .iter()
            .any(|&other| other != NO_MARK && agree(range, (other >> 16) as i32))
    };
    // Noise is what most looks like a low thing.
    let others = if slice == 0 { 2 } else { 1 };
    is_borne_out(walks, index, others, has_it).then(|| Return {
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

impl Scan {
    /// `was_too_near` holds for each bearing from one frame to the next.
    pub(super) fn new(
        Survey { levels, walks }: &Survey,
        plan: &Plan,
        was_too_near: &mut Vec<bool>,
    ) -> Self {
        let mut scan = Self {
            beams: Vec::with_capacity(walks.len()),
            points: Vec::new(),
            has_edge: false,
        };
        // The last point that was kept in each slice, and of the edges.
        let mut kept = [[f32::INFINITY; 2]; SLICES + 1];
        *was_too_near = too_near(walks, plan.limits.samples, was_too_near);
        let (height, too_near) = (levels[0].height, &*was_too_near);
        for (index, (walk, &[cosine, sine])) in walks.iter().zip(plan.bearings.pixels()).enumerate()
        {
            let mut returns = [None; SLICES + 1];
            for (slice, place) in returns[..SLICES].iter_mut().enumerate() {
                *place = obstacle(walks, index, slice);
            }
            returns[SLICES] = edge(walks, index, plan.limits.max_range);
            for (found, last) in returns.iter().zip(&mut kept) {
                if let Some(Return { range, height }) = found {
                    let [x, y] = [range * cosine, range * sine];
                    if (x - last[0]).abs().max((y - last[1]).abs()) >= THINNING {
                        *last = [x, y];
                        scan.points.push([x, y, *height]);
                    }
                }
            }
            // It may be anywhere up to the least depth.
            if too_near[index] && (index % 4 == 0 || !too_near[index - 1]) {
                let ranges = (1..=4).map(|i| plan.camera.nearest.max(0.2) * i as f32 / 4.0);
                let z = 0.5 * height.min(metres(plan.limits.clearance));
                scan.points
                    .extend(ranges.map(|range| [range * cosine, range * sine, z]));
            }
            let beam = Beam::new(walk, &returns, too_near[index], (plan, height));
            scan.has_edge |= returns[SLICES].is_some_and(|edge| edge.range < 1.5 * beam.first);
            scan.beams.push(beam);
        }
        scan.close_gaps();
        scan
    }

    /// No beam clears through a narrow gap, which may be a kerb that was missed there, or along the
    /// very side of a thing.
    fn close_gaps(&mut self) {
        let free = Vec::from_iter(self.beams.iter().map(|beam| beam.free));
        let least = |index| {
            around(&free, index, NARROW + 1)
                .iter()
                .copied()
                .fold(f32::INFINITY, f32::min)
        };
        let eroded = Vec::from_iter((0..free.len()).map(least));
        for (index, beam) in self.beams.iter_mut().enumerate() {
            let opened = around(&eroded, index, NARROW)
                .iter()
                .copied()
                .fold(0.0, f32::max);
            if opened < beam.free - 0.04 {
                beam.free = opened;
            }
        }
    }
}

impl Beam {
    fn new(
        walk: &Walk,
        returns: &[Option<Return>; SLICES + 1],
        is_too_near: bool,
        (plan, camera): (&Plan, f32),
    ) -> Self {
        let least = |returns: &[Option<Return>]| {
            returns
                .iter()
                .flatten()
                .fold(f32::INFINITY, |least, one| least.min(one.range))
        };
        let (obstacle, edge) = (least(&returns[..SLICES]), least(&returns[SLICES..]));
        let range = obstacle.min(edge);
        let there = returns
            .iter()
            .flatten()
            .filter(|one| one.range < range + 0.2);
        let nearest = there
            .map(|one| one.height)
            .reduce(f32::max)
            .map(|height| Return { range, height });

        let clear = metres(walk.clear);
        let seen = match () {
            () if edge < 1.15 * clear => edge,
            () if obstacle < clear + 0.2 || clear == 0.0 => clear - 0.5 * BEFORE_OBSTACLE,
            // Floor that ends for no reason that is seen may have been carried onto a blank thing.
            () => camera * (clear - camera * plan.blur) / (camera + clear * plan.blur),
        };
        let free = seen
            .min(obstacle - BEFORE_OBSTACLE)
            .min(edge - BEFORE_DROP)
            .min(plan.range - MIN_RANGE);
        Self {
            nearest,
            is_too_near,
            free: if is_too_near { 0.0 } else { free.max(0.0) },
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
