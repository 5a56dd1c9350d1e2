//! Launches `kernels/prepare`. A program is built when a stage first needs it, so that rectified
//! grey input builds none.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::twin::Pixel;
use crate::camera::map::{CELL, FRACTION_BITS};
use crate::gpu::{Arg, Buffer, Defines, Device, DeviceError, Kernel, Source, source};
use crate::image::{Layout, Size};

const DECODE: Source = source!("common.cl", "prepare/pixels.cl", "prepare/decode.cl");
const RECTIFY: Source = source!("common.cl", "prepare/pixels.cl", "prepare/rectify.cl");
const DOWNSAMPLE: Source = source!("common.cl", "prepare/pixels.cl", "prepare/downsample.cl");

/// The values of a program's macros.
type Constants<'a> = &'a [(&'static str, usize)];

pub(super) struct Kernels {
    device: Device,
    built: HashMap<(&'static str, Vec<usize>), Kernel>,
}

impl Kernels {
    pub(super) fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            built: HashMap::new(),
        }
    }

    /// Not for the grey of a layout that starts with a grey plane.
    pub(super) fn decode<T: Pixel>(
        &mut self,
        samples: &Buffer<u8>,
        layout: Layout,
        size: Size,
        out: &Buffer<T>,
    ) -> Result<(), DeviceError> {
        let (names, order) = match layout {
            Layout::Mono => (["mono_to_color"; 2], [0, 0]),
            Layout::Interleaved { channels: 3, red } => (["rgb_to_grey", "rgb_to_color"], [red, 0]),
            Layout::Interleaved { red, .. } => (["rgba_to_grey", "rgba_to_color"], [red, 0]),
            Layout::Bayer { red } => (["bayer_to_grey", "bayer_to_color"], red),
            Layout::Yuv422 { luma } => (["yuv422_to_grey", "yuv422_to_color"], [luma, 0]),
            Layout::SemiPlanar { shift, u } => (["semi_planar_to_color"; 2], [shift, u]),
        };
        let name = names[usize::from(T::IS_COLOR)];
        let arguments: [&dyn Arg; 4] = [samples, out, &size, &order.map(|at| at as i32)];
        let traffic = samples.bytes() + out.bytes();
        self.launch((DECODE, &[]), name, size, traffic, &arguments)
    }

    pub(super) fn rectify<T: Pixel>(
        &mut self,
        source: &Buffer<T>,
        nodes: &Buffer<[i32; 2]>,
        size: Size,
        out: &Buffer<T>,
    ) -> Result<(), DeviceError> {
        let constants = [
            ("CELL", CELL),
            ("CELL_BITS", CELL.ilog2() as usize),
            ("FRACTION_BITS", FRACTION_BITS as usize),
        ];
        let name = ["rectify_grey", "rectify_color"][usize::from(T::IS_COLOR)];
        let traffic = nodes.bytes() + 2 * out.bytes();
        let arguments: [&dyn Arg; 4] = [source, nodes, out, &size];
        self.launch((RECTIFY, &constants), name, size, traffic, &arguments)
    }

    pub(super) fn downsample<T: Pixel>(
        &mut self,
        source: &Buffer<T>,
        size: Size,
        factor: usize,
        out: &Buffer<T>,
    ) -> Result<(), DeviceError> {
        let name = ["downsample_grey", "downsample_color"][usize::from(T::IS_COLOR)];
        let (reduced, traffic) = (
            size.downsampled(factor),
            (factor * factor + 1) * out.bytes(),
        );
        let arguments: [&dyn Arg; 4] = [source, out, &reduced, &(size.width as i32)];
        let program = (DOWNSAMPLE, &[("FACTOR", factor)][..]);
        self.launch(program, name, reduced, traffic, &arguments)
    }

    /// Runs a kernel over an output of `size`.
    fn launch(
        &mut self,
        (source, constants): (Source, Constants<'_>),
        name: &'static str,
        size: Size,
        traffic: usize,
        arguments: &[&dyn Arg],
    ) -> Result<(), DeviceError> {
        let gpu = self.device.gpu().expect("the buffers are on it");
        let values = constants.iter().map(|&(_, value)| value).collect();
        let kernel = match self.built.entry((name, values)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let split = gpu.with_column_split(Defines::default());
                let defines = constants
                    .iter()
                    .fold(split, |defines, (name, value)| defines.with(name, value));
                slot.insert(gpu.program(source, &defines)?.kernel(name)?)
            }
        };
        kernel.launch(kernel.by_columns(size).moving(traffic), arguments)
    }
}
