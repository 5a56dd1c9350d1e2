//! Looks for the faults that fool every pixel of a region alike.

use super::{Descriptors, rejected};
use crate::image::Image;
use crate::stereo::PixelStatus;
use crate::stereo::confidence::Model;
use crate::stereo::constants::{
    BLANK_PENALTY, CHANCE_COST, CHANCE_DIP, CLEAR_BLANK, CLEAR_REPEAT, CLEAR_SYMPTOM,
    FURTHER_REACH, LEAST_RELIEF, NEARER_REACH, REGION, REPEAT_PENALTY, SAMPLES, SURE_COST,
};
use crate::stereo::plan::Shape;

pub(super) fn probe(
    shape: &Shape,
    descriptors: &Descriptors,
    kept: &Image<i16>,
    smooth: &Image<i16>,
) -> Image<[u8; 8]> {
    let (grid, range, side) = (shape.grid(), shape.range as i32, REGION as usize);
    Image::from_fn(shape.regions(), |x, y| {
        let samples: Vec<_> = (0..SAMPLES as usize)
            .map(|i| {
                (
                    (x * side + i * 7 % side).min(grid.width - 1),
                    (y * side + i * side / SAMPLES as usize).min(grid.height - 1),
                )
            })
            .collect();
        let cost = |point: (usize, usize), index| {
            let differing =
                |column| descriptors.left[point].bits ^ descriptors.right[(column, point.1)];
            shape
                .seen_at(point.0, index)
                .map_or(CHANCE_COST, |column| differing(column).count_ones() as i32)
        };
        let at_index = |index: i32| samples.iter().map(|&point| cost(point, index)).sum::<i32>();
        let shifted = |by: i32| {
            samples
                .iter()
                .map(|&point| cost(point, i32::from(smooth[point].max(0)) - by))
                .sum::<i32>()
        };

        let best = shifted(-1).min(shifted(0)).min(shifted(1));
        let gain = |indices: std::ops::Range<i32>| {
            if best <= SURE_COST {
                return 0;
            }
            let costs: Vec<_> = indices.map(at_index).collect();
            let mean = costs.iter().sum::<i32>() / costs.len() as i32;
            best.min(mean - CHANCE_DIP) - costs.into_iter().fold(i32::MAX, i32::min)
        };
        let (nearer, further) = (
            gain(range..range + range.max(NEARER_REACH)),
            gain(-FURTHER_REACH..0),
        );
        let grey = |point, dx| i32::from(descriptors.left.clamped(point, (dx, 0)).grey);
        let is_uneven = |&&point: &&(usize, usize)| {
            (grey(point, -1) + grey(point, 1) - 2 * grey(point, 0)).abs() > shape.stride() as i32
        };
        let uneven = samples.iter().filter(is_uneven).count() as i32;
        let holes = samples
            .iter()
            .filter(|&&point| kept[point] < 0 && kept[point] != rejected(PixelStatus::Masked))
            .count();
        let surroundings: i32 = (-8..8).map(shifted).sum();
        let repeat = (-range..range)
            .filter(|shift| shift.abs() >= 3)
            .map(|shift| (shifted(shift / 2), shifted(shift)))
            .filter(|(height, cost)| 2 * (height - cost) > LEAST_RELIEF)
            .map(|(height, cost)| 256 * (height - cost) / (height - best).max(LEAST_RELIEF))
            .fold(0, i32::max);
        let found = [
            4 * nearer,
            4 * further,
            8 * holes as i32 - 64,
            256 - (surroundings - 16 * best) / 6,
            256 - 64 * uneven,
            repeat,
            0,
            0,
        ];
        found.map(|symptom| symptom.clamp(0, 255) as u8)
    })
}

/// The mean symptoms of the regions within `radius` of one.
fn mean(symptoms: &Image<[u8; 8]>, region: (usize, usize), radius: isize) -> [i32; 8] {
    let around = (-radius..=radius)
        .flat_map(|dy| (-radius..=radius).map(move |dx| symptoms.clamped(region, (dx, dy))));
    std::array::from_fn(|i| {
        around.clone().map(|found| i32::from(found[i])).sum::<i32>()
            / (2 * radius as i32 + 1).pow(2)
    })
}

/// What [`Model::regional`] weighs.
pub(in crate::stereo) fn features(symptoms: &Image<[u8; 8]>, region: (usize, usize)) -> [i32; 6] {
    let [inner, outer] = [1, 2].map(|radius| mean(symptoms, region, radius));
    [
        inner[0].max(inner[1]),
        inner[2],
        inner[3],
        outer[0].max(outer[1]),
        outer[2],
        outer[3],
    ]
}

pub(super) fn judge(symptoms: &Image<[u8; 8]>, model: &Model) -> Image<i32> {
    Image::from_fn(symptoms.size(), |x, y| {
        let [nearer, further, _, _, blank, repeat, ..] = mean(symptoms, (x, y), 1);
        let repeats = repeat.max(symptoms[(x, y)][5].into()) >= CLEAR_REPEAT;
        let cause = match nearer.max(further) >= CLEAR_SYMPTOM {
            true if nearer >= further => PixelStatus::TooNear,
            true => PixelStatus::TooFar,
            false if blank >= CLEAR_BLANK => PixelStatus::Textureless,
            false if repeats => PixelStatus::Ambiguous,
            false => PixelStatus::Measured,
        };
        let penalty =
            REPEAT_PENALTY * i32::from(repeats) + BLANK_PENALTY * i32::from(blank >= CLEAR_BLANK);
        let terms = features(symptoms, (x, y)).into_iter().zip(model.regional);
        16 * (terms.map(|(feature, weight)| feature * weight).sum::<i32>() - penalty) + cause as i32
    })
}
