//! A packet's way to its outputs, on a device or through the reference.

use super::device::{self, DeviceTof};
use super::frame::{Capture, View};
use super::{Sensor, TofError, TofFrame, TofOutputs, TofSettings, packet, reference};
use crate::camera::Calibration;
use crate::depth::{Consumers, Projections};
use crate::gpu::{Cached, Device, Frame};
use crate::params::Table;

/// The decoder. It keeps its buffers from packet to packet.
pub struct Tof {
    device: Device,
    settings: TofSettings,
    view: Option<View>,
    /// For the sensor in `view`, by the number of hypotheses.
    on_device: Cached<usize, DeviceTof>,
    projections: Projections,
}

impl Tof {
    /// Builds the programs for `device`.
    ///
    /// # Errors
    /// If the settings are out of range, or the device fails.
    pub fn new(device: &Device, settings: TofSettings) -> Result<Self, TofError> {
        let mut tof = Self {
            device: device.clone(),
            settings: TofSettings::default(),
            view: None,
            on_device: Cached::default(),
            projections: Projections::default(),
        };
        tof.configure(settings)?;
        Ok(tof)
    }

    /// Changes the settings. Only `hypotheses` needs another program.
    ///
    /// # Errors
    /// As [`new`](Self::new); the old settings then stay in force.
    pub fn configure(&mut self, settings: TofSettings) -> Result<(), TofError> {
        settings.validate()?;
        if let Some(gpu) = self.device.gpu() {
            device::program(gpu, &settings)?;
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
        (self.view, self.on_device) = (Some(View { sensor, mirrored }), Cached::default());
    }

    /// The camera behind the output images, with its distortion; `None` before a sensor is set.
    pub fn calibration(&self) -> Option<Calibration> {
        let view = self.view.as_ref()?;
        Some(view.sensor.lens(view.mirrored).calibration())
    }

    /// Decodes one packet of [`PACKET_BYTES`](super::PACKET_BYTES) bytes.
    ///
    /// # Errors
    /// If the packet has another length, no sensor is set, or the device fails.
    pub fn process(&mut self, packet: &[u8], wanted: TofOutputs) -> Result<TofFrame, TofError> {
        let mut projections = std::mem::take(&mut self.projections);
        let projected = [
            TofOutputs::DEPTH_MM,
            TofOutputs::CLOUD,
            TofOutputs::SPARSE_CLOUD,
        ];
        let consumers = projections.consumers(projected.map(|output| wanted.contains(output)));
        let mut frame = self.process_for(packet, wanted, consumers)?;
        (frame.depth_mm, frame.cloud, frame.sparse_cloud) = projections.take();
        self.projections = projections;
        Ok(frame)
    }

    /// Makes the decoder's own outputs, and gives the depth to `consumers` within the same frame.
    pub(crate) fn process_for(
        &mut self,
        packet: &[u8],
        wanted: TofOutputs,
        consumers: Consumers<'_>,
    ) -> Result<TofFrame, TofError> {
        let view = self.view.as_ref().ok_or(TofError::Uncalibrated)?;
        let settings = &self.settings;
        let (got, expected) = (packet.len(), packet::length(view.sensor.size()));
        if got != expected {
            return Err(TofError::PacketSize { got, expected });
        }
        let capture = Capture {
            packet,
            view,
            settings,
            wanted,
            needs_depth: !(wanted - TofOutputs::IR).is_empty() || !consumers.is_empty(),
            needs_color: settings.cloud.use_color && consumers.iter().any(|c| c.uses_color()),
        };
        let mut result = TofFrame::default();
        let Some(gpu) = self.device.gpu() else {
            if let Some(depth) = reference::decode(capture, &mut result) {
                for consumer in consumers {
                    consumer.reference(&depth, &settings.cloud);
                }
            }
            return Ok(result);
        };
        let build = || DeviceTof::new(gpu, view, settings);
        let decoder = self.on_device.get(settings.hypotheses, build)?;
        let mut frame = Frame::new(gpu);
        if let Some(depth) = decoder.decode(&mut frame, capture, &mut result)? {
            for consumer in consumers {
                consumer.launch(&mut frame, &depth, &settings.cloud)?;
            }
        }
        result.timings = frame.finish()?;
        Ok(result)
    }
}
