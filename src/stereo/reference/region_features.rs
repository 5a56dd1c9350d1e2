//! Looks for the faults that mislead every pixel of a region alike.

use super::census_transform::Descriptors;
use crate::image::Image;
use crate::stereo::PixelStatus;
use crate::stereo::constants::{
    CHANCE_COST, CHANCE_DIP, FURTHER_REACH, LEAST_RELIEF, NEARER_REACH, REGION, SAMPLES, SURE_COST,
};
use crate::stereo::plan::Shape;
use crate::stereo::steps::RegionFeatures;
use crate::stereo::winner::rejected;

pub(super) fn region_features(
    shape: &Shape,
    descriptors: &Descriptors,
    kept: &Image<i16>,
    dense: &Image<i16>,
) -> Image<RegionFeatures> {
    let (grid, range, side) = (shape.grid(), shape.range() as i32, REGION as usize);
    let step = shape.step() as i32;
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
                .map(|&point| cost(point, i32::from(dense[point].max(0)) - by))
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
        let nearer = gain(range..range + (NEARER_REACH / step).max((range + 15) & !15));
        let further = gain(-FURTHER_REACH / step..0);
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
        let byte = |feature: i32| feature.clamp(0, 255) as u8;
        RegionFeatures {
            nearer: byte(4 * nearer),
            further: byte(4 * further),
            holes: byte(8 * holes as i32 - 64),
            weakness: byte(256 - (surroundings - 16 * best) / 6),
            blankness: byte(256 - 64 * uneven),
            repetition: byte(repeat),
            padding: 0,
        }
    })
}

/// The mean of one feature over the regions within `radius` of one.
pub(super) fn mean(
    features: &Image<RegionFeatures>,
    region: (usize, usize),
    radius: isize,
    feature: fn(RegionFeatures) -> u8,
) -> i32 {
    let offsets = (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy)));
    let values = offsets.map(|offset| i32::from(feature(features.clamped(region, offset))));
    values.sum::<i32>() / (2 * radius as i32 + 1).pow(2)
}
