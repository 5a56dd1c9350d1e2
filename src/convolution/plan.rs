//! Settings, resolved into what the kernels and the reference both carry out.

use super::weights::Weights;
use super::{FilterError, FilterMode, FilterOutput, FilterSettings, FilterShape};
use crate::params::Table;

/// How a result is stored; see [`FilterOutput`]. `kernels/convolution/samples.cl` has the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Float,
    Clamped,
    Offset,
    Wrapped,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operation {
    Convolve(Weights),
    /// With one radius, that blur. With more, each blur less the one before it.
    Blur {
        radii: Vec<usize>,
        passes: usize,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FilterPlan {
    pub(super) operation: Operation,
    pub(crate) form: Form,
}

impl FilterPlan {
    pub(crate) fn new(settings: &FilterSettings) -> Result<Self, FilterError> {
        settings.validate()?;
        let (shape, passes) = (&settings.shape, settings.shape.passes);
        let blur = |radii| Operation::Blur { radii, passes };
        let (operation, automatic) = match settings.mode {
            FilterMode::Convolve => (Operation::Convolve(Weights::new(shape)?), Form::Clamped),
            FilterMode::Box => (blur(vec![shape.radius]), Form::Clamped),
            FilterMode::Dog => (blur(vec![shape.radius, shape.outer_radius]), Form::Offset),
            FilterMode::DogStack => (blur(settings.stack_radii()?), Form::Offset),
        };
        let form = match settings.output {
            FilterOutput::Auto => automatic,
            FilterOutput::Float => Form::Float,
            FilterOutput::Clamped => Form::Clamped,
            FilterOutput::Offset => Form::Offset,
            FilterOutput::Wrapped => Form::Wrapped,
        };
        Ok(Self { operation, form })
    }

    /// From grey to grey. A kernel that takes away most of the brightness gives signed results, and
    /// they are put around 128 like a difference of Gaussians.
    pub(crate) fn prefilter(mode: FilterMode, shape: FilterShape) -> Result<Self, FilterError> {
        let mut plan = Self::new(&FilterSettings {
            mode,
            shape,
            ..FilterSettings::default()
        })?;
        if matches!(&plan.operation, Operation::Convolve(weights) if weights.gain().abs() < 0.1) {
            plan.form = Form::Offset;
        }
        Ok(plan)
    }

    /// How many images come out.
    pub(crate) fn layers(&self) -> usize {
        match &self.operation {
            Operation::Blur { radii, .. } if radii.len() > 1 => radii.len() - 1,
            _ => 1,
        }
    }
}

impl Form {
    pub(crate) fn sample_bytes(self) -> usize {
        if self == Self::Float {
            size_of::<f32>()
        } else {
            1
        }
    }
}
