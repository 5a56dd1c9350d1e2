//! Semi-global matching along four paths (Hirschmüller, 2008).

use super::census_transform::Descriptors;
use crate::image::Image;
use crate::stereo::constants::{LEAD_IN, P2_PLATEAU, P2_SLOPE, UNSEEN_COST};
use crate::stereo::plan::{Penalties, Plan, Shape};
use crate::stereo::winner::{Views, winner};

const WORST_SUM: i32 = 127;

type Point = (usize, usize);

pub(super) fn sgm(plan: &Plan, descriptors: &Descriptors) -> Views {
    let costs = cost_volume(&plan.shape, descriptors);
    let sums = aggregate_costs(&plan.shape, plan.penalties, descriptors, &costs);
    winner_takes_all(&plan.shape, &sums)
}

/// Where a volume holds a point's disparities.
fn cells(shape: &Shape, (x, y): Point) -> std::ops::Range<usize> {
    let first = (y * shape.grid().width + x) * shape.range();
    first..first + shape.range()
}

fn cost_volume(shape: &Shape, descriptors: &Descriptors) -> Vec<u8> {
    let (grid, range) = (shape.grid(), shape.range());
    let mut costs = Vec::with_capacity(grid.area() * range);
    for (x, y) in (0..grid.area()).map(|i| (i % grid.width, i / grid.width)) {
        costs.extend((0..range as i32).map(|index| cost(shape, descriptors, x, y, index)));
    }
    costs
}

/// A quarter of the sum of the four paths' costs.
fn aggregate_costs(
    shape: &Shape,
    Penalties { p1, p1_ground, p2 }: Penalties,
    descriptors: &Descriptors,
    costs: &[u8],
) -> Vec<u8> {
    let (grid, range, mut sums) = (shape.grid(), shape.range(), costs.to_vec());
    // Adds one path's quarter penalties to the points that `served` names for each of its own.
    let mut follow = |line: &mut dyn Iterator<Item = Point>,
                      [rising, falling]: [i32; 2],
                      served: &dyn Fn(Point) -> Vec<Point>| {
        let (mut path, mut penalties, mut previous_grey) = (vec![0; range], vec![0; range], 0);
        for point in line {
            let grey = descriptors.left[point].grey;
            let edge = i32::from(grey.abs_diff(previous_grey));
            let jump = (p2 + P2_PLATEAU - P2_SLOPE * edge).min(p2).max(p1);
            let least = *path.iter().min().expect("the range is not empty");
            for (index, penalty) in penalties.iter_mut().enumerate() {
                let stay = path[index].min(least + jump);
                let rise = index
                    .checked_sub(1)
                    .map_or(stay, |below| path[below] + rising);
                let fall = path.get(index + 1).map_or(stay, |above| above + falling);
                *penalty = stay.min(rise).min(fall) - least;
            }
            for ((path, penalty), &cost) in path
                .iter_mut()
                .zip(&penalties)
                .zip(&costs[cells(shape, point)])
            {
                *path = i32::from(cost) + penalty;
            }
            for point in served(point) {
                for (sum, &penalty) in sums[cells(shape, point)].iter_mut().zip(&penalties) {
                    *sum += (penalty as u8 + 2) / 4;
                }
            }
            previous_grey = grey;
        }
    };
    let runs = |count: usize, length: usize| {
        (0..count)
            .step_by(length)
            .map(move |first| first..count.min(first + length))
    };
    let lead_in = LEAD_IN as usize;
    for rows in runs(grid.height, shape.share().height) {
        for piece in runs(grid.width, shape.piece()) {
            let served = |(x, _)| {
                rows.clone()
                    .filter(|_| piece.contains(&x))
                    .map(|y| (x, y))
                    .collect()
            };
            let rightward = piece.start.saturating_sub(lead_in)..piece.end;
            let leftward = (piece.start..grid.width.min(piece.end + lead_in)).rev();
            follow(&mut rightward.map(|x| (x, rows.start)), [p1, p1], &served);
            follow(&mut leftward.map(|x| (x, rows.end - 1)), [p1, p1], &served);
        }
    }
    // Columns that split the paths take turns, and each counts its own twice.
    let share = shape.share().width;
    for x in 0..grid.width {
        let (column, served) = ((0..grid.height).map(|y| (x, y)), |point| vec![point; share]);
        if x % share == 0 {
            follow(&mut column.clone(), [p1_ground, p1], &served);
        }
        if x % share == share - 1 {
            follow(&mut column.rev(), [p1, p1_ground], &served);
        }
    }
    sums
}

fn winner_takes_all(shape: &Shape, sums: &[u8]) -> Views {
    let mut right_view = Image::filled(shape.grid(), 0);
    let winners = Image::from_fn(shape.grid(), |x, y| {
        let candidates = || {
            sums[cells(shape, (x, y))]
                .iter()
                .map(|&sum| i32::from(sum))
                .zip(0..)
        };
        let (sum, index): (i32, i32) = candidates().min().expect("the range is not empty");
        let rivals = candidates().filter(|(_, other)| (other - index).abs() > 1);
        if let Some(column) = shape.seen_at(x, index) {
            let best_left = &mut right_view[(column / shape.columns(), y)];
            *best_left = winner(WORST_SUM - sum, index).max(*best_left);
        }
        winner(
            rivals.min().map_or(WORST_SUM, |(rival, _)| rival) - sum,
            index,
        )
    });
    [winners, right_view]
}

fn cost(shape: &Shape, descriptors: &Descriptors, x: usize, y: usize, index: i32) -> u8 {
    let left = descriptors.left[(x, y)];
    let cost = match shape.seen_at(x, index) {
        Some(column) => {
            ((left.bits ^ descriptors.right[(column, y)]) & left.trusted).count_ones() as i32
        }
        None => (UNSEEN_COST * left.trusted.count_ones() as i32 + 16) / 32,
    };
    cost as u8
}
