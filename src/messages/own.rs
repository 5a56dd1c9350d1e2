//! This package's messages; `msg/` explains their fields.

use serde::{Deserialize, Serialize};

use super::{Header, Message};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FrameStats {
    pub(crate) header: Header,
    pub(crate) frames_processed: u64,
    pub(crate) frames_dropped: u64,
    pub(crate) frames_failed: u64,
    pub(crate) unpaired_images: u64,
    pub(crate) missing_packets: u64,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) density: f32,
    pub(crate) skew_ms: f32,
    pub(crate) vertical_offset: f32,
    pub(crate) latency_ms: f32,
    pub(crate) host_ms: f32,
    pub(crate) device_ms: f32,
    pub(crate) stage_names: Vec<String>,
    pub(crate) stage_ms: Vec<f32>,
    pub(crate) device: String,
}

impl Message for FrameStats {
    const TYPE: &'static str = "parallax/msg/FrameStats";
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TofPacket<'a> {
    pub(crate) header: Header,
    pub(crate) sequence: u32,
    #[serde(with = "serde_bytes")]
    pub(crate) data: &'a [u8],
}

impl Message for TofPacket<'_> {
    const TYPE: &'static str = "parallax/msg/TofPacket";
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct TofCalibration<'a> {
    pub(crate) header: Header,
    #[serde(with = "serde_bytes")]
    pub(crate) p0_tables: &'a [u8],
    #[serde(with = "serde_bytes")]
    pub(crate) ir_parameters: &'a [u8],
}

impl Message for TofCalibration<'_> {
    const TYPE: &'static str = "parallax/msg/TofCalibration";
}
