//! Drops matches that too few of their neighbours share.

use super::window::taps;
use crate::image::Image;
use crate::stereo::PixelStatus;
use crate::stereo::plan::Plan;
use crate::stereo::winner::rejected;

pub(super) fn speckle_filter(plan: &Plan, checked: &Image<i16>) -> Image<i16> {
    Image::from_fn(plan.shape.grid(), |x, y| {
        let own = checked[(x, y)];
        let shares =
            |&tap: &(usize, usize)| i32::from((checked[tap] - own).abs()) <= plan.speckle_range;
        let support = taps(plan.shape.grid(), (x, y), plan.shape.spacing())
            .filter(shares)
            .count();
        if own >= 0 && support < plan.speckle_support as usize {
            rejected(PixelStatus::Speckle)
        } else {
            own
        }
    })
}
