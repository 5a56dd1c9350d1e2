//! Semi-global matching along four paths (Hirschmüller, 2008).

use super::{Descriptors, Views, winner};
use crate::image::Image;
use crate::stereo::constants::{LEAD_IN, P2_PLATEAU, P2_SLOPE, UNSEEN_COST};
use crate::stereo::plan::{Shape, Tuning};

const WORST_SUM: i32 = 127;

type Point = (usize, usize);

pub(super) fn pick_winners(shape: &Shape, tuning: &Tuning, descriptors: &Descriptors) -> Views {
    let (grid, range) = (shape.grid(), shape.range);
    let cells =
        |(x, y): (usize, usize)| (y * grid.width + x) * range..(y * grid.width + x + 1) * range;
    let mut costs = Vec::with_capacity(grid.area() * range);
    for (x, y) in (0..grid.area()).map(|i| (i % grid.width, i / grid.width)) {
        costs.extend((0..range as i32).map(|index| cost(shape, descriptors, x, y, index)));
    }

    // A quarter of the sum of the four paths' costs.
    let mut sums = costs.clone();
    // Adds one path's quarter penalties to the points that `served` names for each of its own.
    let mut follow = |line: &mut dyn Iterator<Item = Point>,
                      [rising, falling]: [i32; 2],
                      served: &dyn Fn(Point) -> Vec<Point>| {
        let (mut path, mut penalties, mut previous_grey) = (vec![0; range], vec![0; range], 0);
        for point in line {
            let grey = descriptors.left[point].grey;
            let edge = i32::from(grey.abs_diff(previous_grey));
            let jump = (tuning.p2 + P2_PLATEAU - P2_SLOPE * edge)
                .min(tuning.p2)
                .max(tuning.p1);
            let least = *path.iter().min().expect("the range is not empty");
            for (index, penalty) in penalties.iter_mut().enumerate() {
                let stay = path[index].min(least + jump);
                let rise = index
                    .checked_sub(1)
                    .map_or(stay, |below| path[below] + rising);
                let fall = path.get(index + 1).map_or(stay, |above| above + falling);
                *penalty = stay.min(rise).min(fall) - least;
            }
            for ((path, penalty), &cost) in
                path.iter_mut().zip(&penalties).zip(&costs[cells(point)])
            {
                *path = i32::from(cost) + penalty;
            }
            for point in served(point) {
                for (sum, &penalty) in sums[cells(point)].iter_mut().zip(&penalties) {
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
    let (p1, ground, lead_in) = (tuning.p1, tuning.p1_ground, LEAD_IN as usize);
    for rows in runs(grid.height, shape.share()) {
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
    for columns in runs(grid.width, shape.share()) {
        let served = |(_, y)| columns.clone().map(|x| (x, y)).collect();
        follow(
            &mut (0..grid.height).map(|y| (columns.start, y)),
            [ground, p1],
            &served,
        );
        follow(
            &mut (0..grid.height).rev().map(|y| (columns.end - 1, y)),
            [p1, ground],
            &served,
        );
    }

    let mut right_view = Image::filled(grid, 0);
    let winners = Image::from_fn(grid, |x, y| {
        let candidates = || {
            sums[cells((x, y))]
                .iter()
                .map(|&sum| i32::from(sum))
                .zip(0..)
        };
        let (sum, index): (i32, i32) = candidates().min().expect("the range is not empty");
        let rivals = candidates().filter(|(_, other)| (other - index).abs() > 1);
        if let Some(column) = shape.seen_at(x, index) {
            let bid = &mut right_view[(column / shape.stride(), y)];
            *bid = winner(WORST_SUM - sum, index).max(*bid);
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
        Some(column) => (((left.bits ^ descriptors.right[(column, y)]) & left.trusted).count_ones()
            as i32)
            .min(shape.cost_cap()),
        None => (UNSEEN_COST * left.trusted.count_ones() as i32 + 16) / 32,
    };
    cost as u8
}
