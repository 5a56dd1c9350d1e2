//! Depth from the raw packets of a Kinect v2.
//!
//! The sensor measures the delay of light at three modulation frequencies, each of which gives
//! distance only modulo its own period. Every pixel keeps its best ways of unwrapping them, and its
//! neighbourhood votes: F. Järemo Lawin, P.-E. Forssén and H. Ovrén, *Efficient Multi-Frequency
//! Phase Unwrapping using Kernel Density Estimation*, ECCV 2016.

mod kernels;
mod lens;
mod model;
pub(crate) mod packet;
mod sensor;
mod settings;
mod twin;

pub use lens::LensError;
pub(crate) use model::{FREQUENCIES, LIGHT_OFFSET, PERIOD_UNIT};
pub use packet::{PACKET_BYTES, SENSOR_SIZE};
pub use sensor::Sensor;
pub use settings::TofSettings;

use crate::camera::Calibration;
use crate::cloud::{CloudOutputs, PointCloud, Projector, Rays};
use crate::gpu::{Device, DeviceError, Timings};
use crate::image::Image;
use crate::params::{ParameterError, Table};
use kernels::Kernels;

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
    /// A packet came before [`Tof::set_sensor`].
    #[error("there is no calibration yet: a packet needs its sensor's P0 tables and IR parameters")]
    Uncalibrated,
    /// The settings were refused.
    #[error(transparent)]
    Settings(#[from] ParameterError),
    /// The device failed.
    #[error(transparent)]
    Device(#[from] DeviceError),
}

bitflags::bitflags! {
    /// Which fields of a [`TofFrame`] to compute.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct TofOutputs: u32 {
        /// [`TofFrame::depth`] and [`TofFrame::density`].
        const DEPTH = 1;
        /// [`TofFrame::depth_mm`].
        const DEPTH_MM = 1 << 1;
        /// [`TofFrame::ir`].
        const IR = 1 << 2;
        /// [`TofFrame::confidence`].
        const CONFIDENCE = 1 << 3;
        /// [`TofFrame::cloud`].
        const CLOUD = 1 << 4;
        /// [`TofFrame::sparse_cloud`].
        const SPARSE_CLOUD = 1 << 5;
    }
}

impl TofOutputs {
    /// The IR image is the one output that needs no unwrapping.
    fn need_depth(self) -> bool {
        !self.difference(Self::IR).is_empty()
    }

    fn need_color(self, settings: &TofSettings) -> bool {
        settings.cloud.use_color && self.intersects(Self::CLOUD | Self::SPARSE_CLOUD)
    }

    fn of_projector(self) -> CloudOutputs {
        CloudOutputs {
            depth_mm: self.contains(Self::DEPTH_MM),
            cloud: self.contains(Self::CLOUD),
            sparse_cloud: self.contains(Self::SPARSE_CLOUD),
        }
    }
}

/// The wanted outputs of one packet. The images keep the lens's distortion.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct TofFrame {
    /// Metres along the optical axis: NaN for none, -inf too near and +inf too far.
    pub depth: Option<Image<f32>>,
    /// The share of pixels with a finite depth; given with every output but `ir`.
    pub density: Option<f32>,
    /// Millimetres, or 0.
    pub depth_mm: Option<Image<u16>>,
    /// The brightness of the sensor's own light, free of ambient light.
    pub ir: Option<Image<u16>>,
    /// The share of the neighbourhood's vote that the depth won, from 0 to 1.
    pub confidence: Option<Image<f32>>,
    /// A point for each pixel, coloured by its brightness.
    pub cloud: Option<PointCloud>,
    /// Thinned, and without the pixels that fly at edges.
    pub sparse_cloud: Option<PointCloud>,
    /// Where the time went.
    pub timings: Timings,
}

impl TofFrame {
    /// Why there is next to no depth, if that is so.
    pub(crate) fn doubt(&self) -> Option<String> {
        let percent = 100.0 * self.density.filter(|&density| density < 0.01)?;
        Some(format!(
            "only {percent:.2}% of the pixels have a depth; uncover the sensor or shade it from \
             the sun, check that the P0 tables are this sensor's, or widen `min_depth`, \
             `max_depth` or `min_confidence`"
        ))
    }
}

/// The decoder. It keeps its buffers from packet to packet.
pub struct Tof {
    device: Device,
    settings: TofSettings,
    /// `None` for the twins.
    kernels: Option<Kernels>,
    projector: Projector,
    view: Option<View>,
}

/// A sensor, with its columns in the order of the outputs.
struct View {
    sensor: Sensor,
    mirrored: bool,
    rays: Rays,
}

/// One packet's work.
#[derive(Clone, Copy)]
struct Job<'a> {
    packet: &'a [u8],
    view: &'a View,
    settings: &'a TofSettings,
    wanted: TofOutputs,
}

impl Tof {
    /// Builds the programs for `device`.
    ///
    /// # Errors
    /// If the settings are out of range, or the device fails.
    pub fn new(device: &Device, settings: TofSettings) -> Result<Self, TofError> {
        settings.validate()?;
        let kernels = device.gpu().map(|gpu| Kernels::new(gpu, &settings));
        Ok(Self {
            device: device.clone(),
            kernels: kernels.transpose()?,
            projector: Projector::new(device)?,
            settings,
            view: None,
        })
    }

    /// Changes the settings. Only `hypotheses` needs another program.
    ///
    /// # Errors
    /// As [`new`](Self::new); the old settings then stay in force.
    pub fn configure(&mut self, settings: TofSettings) -> Result<(), TofError> {
        settings.validate()?;
        if let Some(gpu) = self.device.gpu()
            && settings.hypotheses != self.settings.hypotheses
        {
            self.kernels = Some(Kernels::new(gpu, &settings)?);
        }
        let reorder = settings.exact_reference != self.settings.exact_reference;
        self.settings = settings;
        if let Some(view) = self.view.take_if(|_| reorder) {
            self.set_sensor(view.sensor);
        }
        Ok(())
    }

    /// Sets the calibration that the next packets are decoded with.
    pub fn set_sensor(&mut self, sensor: Sensor) {
        let mirrored = !self.settings.exact_reference;
        self.view = Some(View {
            rays: Rays::Table(sensor.rays(mirrored).into()),
            sensor,
            mirrored,
        });
        if let Some(kernels) = &mut self.kernels {
            kernels.forget_sensor();
        }
    }

    /// The camera behind the output images, with its distortion; `None` before a sensor is set.
    pub fn calibration(&self) -> Option<Calibration> {
        let view = self.view.as_ref()?;
        Some(view.sensor.calibration(view.mirrored))
    }

    /// Decodes one packet of [`PACKET_BYTES`] bytes.
    ///
    /// # Errors
    /// If the packet has another length, no sensor is set, or the device fails.
    pub fn process(&mut self, packet: &[u8], wanted: TofOutputs) -> Result<TofFrame, TofError> {
        let view = self.view.as_ref().ok_or(TofError::Uncalibrated)?;
        let (got, expected) = (packet.len(), packet::length(view.sensor.size()));
        if got != expected {
            return Err(TofError::PacketSize { got, expected });
        }
        let job = Job {
            packet,
            view,
            settings: &self.settings,
            wanted,
        };
        let frame = match &mut self.kernels {
            Some(kernels) => kernels.decode(job, &mut self.projector)?,
            None => twin::decode(job, &mut self.projector)?,
        };
        if !wanted.need_depth() {
            return Ok(frame);
        }
        let projected = self.projector.collect()?;
        Ok(TofFrame {
            depth_mm: projected.depth_mm,
            cloud: projected.cloud,
            sparse_cloud: projected.sparse_cloud,
            ..frame
        })
    }
}

fn density(depth: &[f32]) -> f32 {
    depth.iter().filter(|z| z.is_finite()).count() as f32 / depth.len() as f32
}

#[cfg(test)]
mod tests;
