//! Settings, resolved into what the kernels and the twins both carry out.

use super::weights::Weights;
use super::{FilterError, FilterMode, FilterOutput, FilterSettings};
use crate::params::Table;

/// How a result is stored; see [`FilterOutput`]. `kernels/filter/samples.cl` has the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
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
pub(super) struct Plan {
    pub(super) operation: Operation,
    pub(super) form: Form,
}

impl Plan {
    pub(super) fn new(settings: &FilterSettings) -> Result<Self, FilterError> {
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

    /// How many images come out.
    pub(super) fn layers(&self) -> usize {
        match &self.operation {
            Operation::Blur { radii, .. } if radii.len() > 1 => radii.len() - 1,
            _ => 1,
        }
    }
}

impl Form {
    pub(super) fn sample_bytes(self) -> usize {
        if self == Self::Float {
            size_of::<f32>()
        } else {
            1
        }
    }
}
