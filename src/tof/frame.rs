//! What goes into the decoder, and what comes out.

use super::{Sensor, TofSettings};
use crate::cloud::PointCloud;
use crate::depth::DepthView;
use crate::gpu::{Location, Timings};
use crate::image::Image;

/// A sensor, with its columns in the order of the outputs.
pub(super) struct View {
    pub(super) sensor: Sensor,
    pub(super) mirrored: bool,
}

/// One packet, and what is to be made of it.
#[derive(Clone, Copy)]
pub(super) struct Capture<'a> {
    pub(super) packet: &'a [u8],
    pub(super) view: &'a View,
    pub(super) settings: &'a TofSettings,
    pub(super) wanted: TofOutputs,
    /// The IR image is the one output that needs no unwrapping.
    pub(super) needs_depth: bool,
    pub(super) needs_color: bool,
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

impl Capture<'_> {
    pub(super) fn depth_view<L: Location>(self, depth: L::Pixels<f32>) -> DepthView<L> {
        DepthView {
            nearest: self.settings.min_depth as f32,
            ..DepthView::new(self.view.sensor.lens(self.view.mirrored).pinhole, depth)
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
    pub(crate) fn warning(&self) -> Option<String> {
        let percent = 100.0 * self.density.filter(|&density| density < 0.01)?;
        Some(format!(
            "only {percent:.2}% of the pixels have a depth; uncover the sensor or shade it from \
             the sun, check that the P0 tables are this sensor's, or widen `min_depth`, \
             `max_depth` or `min_confidence`"
        ))
    }
}

pub(super) fn density(depth: &[f32]) -> f32 {
    depth.iter().filter(|z| z.is_finite()).count() as f32 / depth.len() as f32
}
