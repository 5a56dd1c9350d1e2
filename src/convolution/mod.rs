//! Convolutions and box blurs, for the `filter` pipeline and for stereo's prefilter.

mod blur;
mod convolve;
mod device;
mod error;
mod pixel;
mod plan;
pub(crate) mod reference;
mod settings;
mod weights;

pub(crate) use device::DeviceFilter;
pub use error::FilterError;
pub use pixel::FilterPixel;
pub(crate) use pixel::Format;
pub(crate) use plan::{FilterPlan, Form};
pub use settings::{FilterMode, FilterOutput, FilterSettings, FilterShape, NamedKernel};
