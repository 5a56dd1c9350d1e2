//! A run's results, and how they may differ from the reference's.

use crate::image::Image;

pub(super) struct Output {
    name: &'static str,
    pub(super) values: Vec<f64>,
    tolerance: f64,
    /// The share of values that may be past it.
    outliers: f64,
}

impl Output {
    /// Values that every device gives bit for bit.
    pub(super) fn exact<T: Into<f64>>(
        name: &'static str,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        Self {
            name,
            values: values.into_iter().map(T::into).collect(),
            tolerance: 0.0,
            outliers: 0.0,
        }
    }

    /// An image that is absent has no values.
    pub(super) fn of<T: Into<f64>>(name: &'static str, image: Option<Image<T>>) -> Self {
        Self::exact(name, image.into_iter().flat_map(Image::into_pixels))
    }

    pub(super) fn within(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// For results in which rounding can tip a choice.
    pub(super) fn nearly_all_within(self, tolerance: f64) -> Self {
        let outliers = 0.02;
        Self {
            tolerance,
            outliers,
            ..self
        }
    }

    /// What is wrong with these values, if anything.
    pub(super) fn difference(&self, reference: &Self) -> Option<String> {
        let (name, count) = (self.name, reference.values.len());
        if self.values.len() != count {
            return Some(format!(
                "{name} has {} values, not {count}",
                self.values.len()
            ));
        }
        let is_same =
            |a: f64, b: f64| a == b || (a - b).abs() <= self.tolerance || a.is_nan() && b.is_nan();
        let pairs = self.values.iter().zip(&reference.values).enumerate();
        let wrong = Vec::from_iter(pairs.filter(|&(_, (&a, &b))| !is_same(a, b)));
        let (index, (got, expected)) = wrong.first()?;
        (wrong.len() as f64 > self.outliers * count as f64).then(|| {
            format!(
                "{} of {count} values of {name} differ from the reference's; number {index} is \
                 {got}, not {expected}",
                wrong.len()
            )
        })
    }
}
