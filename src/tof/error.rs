//! Why a packet was not decoded.

use super::LensError;
use crate::gpu::DeviceError;
use crate::params::ParameterError;

/// Why a calibration, a setting or a packet was refused.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TofError {
    /// The packet is cut short or too long.
    #[error(
        "the packet has {got} bytes, but a Kinect v2's has {expected}: ten sub-images without \
         their USB footers"
    )]
    PacketSize {
        /// Its length.
        got: usize,
        /// The sensor's.
        expected: usize,
    },
    /// The phase offsets are cut short.
    #[error("the P0 tables have {got} bytes, but the sensor's response has at least {expected}")]
    TableSize {
        /// Their length.
        got: usize,
        /// The least that the sensor sends.
        expected: usize,
    },
    /// The IR parameters describe no lens.
    #[error(transparent)]
    Lens(#[from] LensError),
    /// A packet came before [`Tof::set_sensor`](super::Tof::set_sensor).
    #[error("there is no calibration yet: a packet needs its sensor's P0 tables and IR parameters")]
    Uncalibrated,
    /// The settings were refused.
    #[error(transparent)]
    Settings(#[from] ParameterError),
    /// The device failed.
    #[error(transparent)]
    Device(#[from] DeviceError),
}
