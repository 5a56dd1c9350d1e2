//! Depth from the raw packets of a Kinect v2.
//!
//! The sensor measures the delay of light at three modulation frequencies, each of which gives
//! distance only modulo its own period. Every pixel keeps its best ways of unwrapping them, and its
//! neighbourhood votes: F. Järemo Lawin, P.-E. Forssén and H. Ovrén, *Efficient Multi-Frequency
//! Phase Unwrapping using Kernel Density Estimation*, ECCV 2016.

mod device;
mod error;
mod frame;
mod lens;
mod model;
pub(crate) mod packet;
mod pipeline;
mod reference;
pub(crate) mod sample;
mod sensor;
mod settings;

pub use error::TofError;
pub use frame::{TofFrame, TofOutputs};
pub use lens::LensError;
pub(crate) use model::{FREQUENCIES, LIGHT_OFFSET, PERIOD_UNIT};
pub use packet::{PACKET_BYTES, SENSOR_SIZE};
pub use pipeline::Tof;
pub use sensor::Sensor;
pub use settings::TofSettings;

#[cfg(test)]
mod tests;
