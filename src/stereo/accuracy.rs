//! Scores a disparity map against the truth.

use crate::image::Image;

/// A disparity that is off by more is bad.
const TOLERANCE: f32 = 2.0;

/// Percentages of the pixels whose truth is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Accuracy {
    /// Bad pixels, once holes are filled from the background as KITTI does.
    pub(crate) bad2_dense: f64,
    /// Pixels with a disparity.
    pub(crate) density: f64,
    /// Bad pixels among those; 100 if there are none.
    pub(crate) bad2_valid: f64,
}

impl Accuracy {
    /// A disparity counts if it is finite and not negative, a truth if it is finite. Returns `None`
    /// if no truth is known. The two must have one size.
    pub(crate) fn of(disparity: &Image<f32>, truth: &Image<f32>) -> Option<Self> {
        let size = truth.size();
        let sparse = disparity.map(|value| if value >= 0.0 { value } else { f32::INFINITY });
        let mut dense = sparse.clone();
        for y in 0..size.height {
            fill_line(
                dense.pixels_mut(),
                (0..size.width).map(|x| y * size.width + x),
            );
        }
        for x in 0..size.width {
            fill_line(
                dense.pixels_mut(),
                (0..size.height).map(|y| y * size.width + x),
            );
        }
        let (mut known, mut bad, mut valid, mut bad_valid) = (0, 0, 0, 0);
        for (i, truth) in truth
            .pixels()
            .iter()
            .enumerate()
            .filter(|(_, truth)| truth.is_finite())
        {
            let is_bad = (dense.pixels()[i] - truth).abs() > TOLERANCE;
            let is_valid = sparse.pixels()[i].is_finite();
            known += 1;
            bad += usize::from(is_bad);
            valid += usize::from(is_valid);
            bad_valid += usize::from(is_bad && is_valid);
        }
        let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole as f64;
        (known > 0).then(|| Self {
            bad2_dense: percent(bad, known),
            density: percent(valid, known),
            bad2_valid: if valid > 0 {
                percent(bad_valid, valid)
            } else {
                100.0
            },
        })
    }

    /// Every scene counts the same.
    pub(crate) fn mean(scenes: &[Self]) -> Self {
        let mean =
            |metric: fn(&Self) -> f64| scenes.iter().map(metric).sum::<f64>() / scenes.len() as f64;
        Self {
            bad2_dense: mean(|s| s.bad2_dense),
            density: mean(|s| s.density),
            bad2_valid: mean(|s| s.bad2_valid),
        }
    }
}

/// Gives each hole along `line` the smaller of its two nearest finite values.
fn fill_line(values: &mut [f32], line: impl DoubleEndedIterator<Item = usize> + Clone) {
    let carry = |last: &mut f32, value: f32| {
        *last = if value.is_finite() { value } else { *last };
        *last
    };
    let mut last = f32::INFINITY;
    let before: Vec<_> = line.clone().map(|i| carry(&mut last, values[i])).collect();
    last = f32::INFINITY;
    for (i, before) in line.rev().zip(before.into_iter().rev()) {
        values[i] = carry(&mut last, values[i]).min(before);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Size;

    #[test]
    fn holes_take_the_background_and_count_against_density_only() {
        let image =
            |values: [f32; 8]| Image::from_pixels(Size::new(4, 2), values.to_vec()).unwrap();
        let none = f32::NAN;
        let disparity = image([9.0, none, -1.0, 3.0, none, none, none, none]);
        let truth = image([1.0, 3.0, 9.0, 5.0, 9.0, none, none, none]);
        let expected = Accuracy {
            bad2_dense: 40.0,
            density: 40.0,
            bad2_valid: 50.0,
        };
        assert_eq!(Accuracy::of(&disparity, &truth), Some(expected));
    }
}
