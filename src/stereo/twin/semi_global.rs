//! Semi-global matching along four paths (Hirschmüller, 2008).

use super::{Descriptors, Views, winner};
use crate::image::Image;
use crate::stereo::constants::{P2_PLATEAU, P2_SLOPE, UNSEEN_COST};
use crate::stereo::plan::{Shape, Tuning};

const WORST_SUM: i32 = 127;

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
    let mut follow = |line: &mut dyn Iterator<Item = (usize, usize)>, rising: i32, falling: i32| {
        let (mut path, mut previous_grey) = (vec![0; range], 0);
        for point in line {
            let grey = descriptors.left[point].grey;
            let edge = i32::from(grey.abs_diff(previous_grey));
            let jump = (tuning.p2 + P2_PLATEAU - P2_SLOPE * edge)
                .min(tuning.p2)
                .max(tuning.p1);
            let least = *path.iter().min().expect("the range is not empty");
            let mut below = None;
            for (index, cell) in cells(point).enumerate() {
                let stay = path[index].min(least + jump);
                let rise = below.map_or(stay, |cost| cost + rising);
                let fall = path.get(index + 1).map_or(stay, |cost| cost + falling);
                let penalty = stay.min(rise).min(fall) - least;
                below = Some(path[index]);
                path[index] = i32::from(costs[cell]) + penalty;
                sums[cell] += (penalty as u8 + 2) / 4;
            }
            previous_grey = grey;
        }
    };
    for y in 0..grid.height {
        follow(&mut (0..grid.width).map(|x| (x, y)), tuning.p1, tuning.p1);
        follow(
            &mut (0..grid.width).rev().map(|x| (x, y)),
            tuning.p1,
            tuning.p1,
        );
    }
    for x in 0..grid.width {
        follow(
            &mut (0..grid.height).map(|y| (x, y)),
            tuning.p1_ground,
            tuning.p1,
        );
        follow(
            &mut (0..grid.height).rev().map(|y| (x, y)),
            tuning.p1,
            tuning.p1_ground,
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
