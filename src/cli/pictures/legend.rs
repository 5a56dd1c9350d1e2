//! What a picture's colours mean.

use colorous::Color;

use crate::image::{Image, Rgb};

#[derive(Default)]
pub(in crate::cli) struct Legend {
    pub(in crate::cli) scale: Option<Scale>,
    /// Colours that stand for no value, with their names.
    pub(in crate::cli) classes: Vec<(Rgb, String)>,
}

/// Colours for the values between two ends. Those beyond take their end's.
#[derive(Clone)]
pub(in crate::cli) struct Scale {
    ends: [f32; 2],
    is_logarithmic: bool,
    unit: &'static str,
    gradient: fn(f64) -> Color,
}

impl Scale {
    pub(super) fn linear(ends: [f32; 2], unit: &'static str, gradient: fn(f64) -> Color) -> Self {
        Self {
            ends,
            is_logarithmic: false,
            unit,
            gradient,
        }
    }

    /// From red to blue over nearly all values of `images`, if they have any. Where those are
    /// positive, equal steps are equal ratios, so that near things keep their detail.
    pub(in crate::cli) fn spanning(images: &[&Image<f32>], unit: &'static str) -> Option<Self> {
        let [low, high] = quantiles(images.iter().flat_map(|image| image.pixels()).copied())?;
        // A flat wall is not spread over all the colours.
        let widening = ((0.2 * high.abs()).max(1e-6) - (high - low)).max(0.0) / 2.0;
        Some(Self {
            ends: [low - widening, high + widening],
            is_logarithmic: low - widening > 0.0,
            unit,
            // Its ends are too dark to tell from black.
            gradient: |place| colorous::TURBO.eval_continuous(0.92 - 0.84 * place),
        })
    }

    pub(super) fn color(&self, value: f32) -> Rgb {
        let [low, high] = self.ends;
        self.color_at(match self.is_logarithmic {
            true => (value / low).max(1.0).log(high / low),
            false => (value - low) / (high - low),
        })
    }

    /// `place` runs from 0 to 1.
    pub(in crate::cli) fn color_at(&self, place: f32) -> Rgb {
        (self.gradient)(place.clamp(0.0, 1.0).into()).into_array()
    }

    /// The values at equal steps from end to end.
    pub(in crate::cli) fn labels(&self) -> [String; 5] {
        let [low, high] = self.ends;
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|place| {
            let value = match self.is_logarithmic {
                true => low * (high / low).powf(place),
                false => low + (high - low) * place,
            };
            let magnitude = if self.is_logarithmic {
                value
            } else {
                high.abs().max(low.abs())
            };
            let decimals = (2.0 - magnitude.log10().floor()).clamp(0.0, 6.0) as usize;
            format!("{value:.decimals$} {}", self.unit)
        })
    }
}

/// The first and the 99th percentile of the finite `values`.
pub(super) fn quantiles(values: impl Iterator<Item = f32>) -> Option<[f32; 2]> {
    let mut values = Vec::from_iter(values.filter(|value| value.is_finite()));
    let last = values.len().checked_sub(1)?;
    Some(
        [last / 100, last - last / 100]
            .map(|rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1),
    )
}
