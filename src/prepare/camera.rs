//! One camera's way through `kernels/prepare`: upload, decode, rectify, downsample.
//!
//! A program is built when a stage first needs it, so that rectified grey input builds none.

use bytemuck::Pod;

use super::pack::{pack, packed_len};
use super::plan::Source;
use crate::camera::map::{CELL, FRACTION_BITS};
use crate::gpu::{
    self, Arg, Buffer, Cached, Defines, Frame, Grid, Program, Result, Slot, Uploaded, args,
    kernel_struct, source,
};
use crate::image::{Bgr0, Layout, Size};

const DECODE: gpu::Source = source!("prepare/pixels.cl", "prepare/decode.cl");
const RECTIFY: gpu::Source = source!("lanes.cl", "prepare/pixels.cl", "prepare/rectify.cl");
const DOWNSAMPLE: gpu::Source = source!("prepare/pixels.cl", "prepare/downsample.cl");

#[derive(Default)]
pub(crate) struct DeviceCamera {
    samples: Slot<u8>,
    nodes: Uploaded<[i32; 2]>,
    grey: Stages<u8>,
    color: Stages<Bgr0>,
}

/// A stage that the image does not need holds nothing.
#[derive(Default)]
struct Stages<T> {
    decode: Option<Stage<T>>,
    rectify: Option<Stage<T>>,
    downsample: Option<Stage<T>>,
}

#[derive(Default)]
struct Stage<T> {
    /// By the factor of downsampling.
    program: Cached<usize, Program>,
    out: Slot<T>,
}

kernel_struct! {
    /// A [`Layout`], for the decoders. Each reads the fields of its own.
    struct SampleOrder {
        red_x: i32,
        red_y: i32,
        luma: i32,
        chroma_shift: i32,
        u: i32,
    }
}

impl DeviceCamera {
    pub(crate) fn upload(&mut self, frame: &mut Frame, source: &Source<'_>) -> Result<Buffer<u8>> {
        let bytes = packed_len(source.image);
        let samples = self.samples.input_buffer(frame.gpu(), bytes)?;
        frame.upload(&samples, |packed| pack(source.image, source.window, packed));
        Ok(samples)
    }

    pub(crate) fn grey(
        &mut self,
        frame: &mut Frame,
        source: &Source<'_>,
        samples: &Buffer<u8>,
    ) -> Result<Buffer<u8>> {
        let decoded = match source.image.encoding().layout() {
            // These start with a grey plane.
            Layout::Mono | Layout::SemiPlanar { .. } => {
                self.grey.decode = None;
                samples.clone()
            }
            _ => self.grey.decode(frame, source, samples)?,
        };
        self.grey.resample(frame, source, &mut self.nodes, decoded)
    }

    pub(crate) fn color(
        &mut self,
        frame: &mut Frame,
        source: &Source<'_>,
        samples: &Buffer<u8>,
    ) -> Result<Buffer<Bgr0>> {
        let decoded = self.color.decode(frame, source, samples)?;
        self.color.resample(frame, source, &mut self.nodes, decoded)
    }
}

impl<T: Pod + Default> Stages<T> {
    /// Which of a grey and a colour kernel is for these pixels.
    const KIND: usize = (size_of::<T>() > 1) as usize;

    fn decode(
        &mut self,
        frame: &mut Frame,
        source: &Source<'_>,
        samples: &Buffer<u8>,
    ) -> Result<Buffer<T>> {
        let (size, mut order) = (source.image.size(), SampleOrder::default());
        let names = match source.image.encoding().layout() {
            Layout::Mono => ["mono_to_color"; 2],
            Layout::Interleaved { channels, red } => {
                order.red_x = red as i32;
                if channels == 3 {
                    ["rgb_to_grey", "rgb_to_color"]
                } else {
                    ["rgba_to_grey", "rgba_to_color"]
                }
            }
            Layout::Bayer { red } => {
                [order.red_x, order.red_y] = red.map(|at| at as i32);
                ["bayer_to_grey", "bayer_to_color"]
            }
            Layout::Yuv422 { luma } => {
                order.luma = luma as i32;
                ["yuv422_to_grey", "yuv422_to_color"]
            }
            Layout::SemiPlanar { shift, u } => {
                (order.chroma_shift, order.u) = (shift as i32, u as i32);
                ["semi_planar_to_color"; 2]
            }
        };
        let stage = self.decode.get_or_insert_default();
        let out = stage.out.input_buffer(frame.gpu(), size.area())?;
        let kernel = (DECODE, names[Self::KIND], 1);
        let args = args! { samples, out, size, order };
        stage.launch(frame, kernel, size, samples.bytes() + out.bytes(), &args)?;
        Ok(out)
    }

    /// Rectifies and downsamples, where `source` asks for that.
    fn resample(
        &mut self,
        frame: &mut Frame,
        source: &Source<'_>,
        nodes: &mut Uploaded<[i32; 2]>,
        mut full: Buffer<T>,
    ) -> Result<Buffer<T>> {
        let (size, factor) = (source.image.size(), source.downsample);
        if let Some(nodes) = nodes.of(frame.gpu(), source.map.as_ref().map(|map| map.nodes()))? {
            let stage = self.rectify.get_or_insert_default();
            let out = stage.out.input_buffer(frame.gpu(), size.area())?;
            let kernel = (RECTIFY, ["rectify_grey", "rectify_color"][Self::KIND], 1);
            let args = args! { full, nodes, out, size };
            stage.launch(frame, kernel, size, nodes.bytes() + 2 * out.bytes(), &args)?;
            full = out;
        } else {
            self.rectify = None;
        }
        if factor == 1 {
            self.downsample = None;
            return Ok(full);
        }
        let (stage, small) = (self.downsample.get_or_insert_default(), source.size());
        let reduced = stage.out.input_buffer(frame.gpu(), small.area())?;
        let name = ["downsample_grey", "downsample_color"][Self::KIND];
        let traffic = (factor * factor + 1) * reduced.bytes();
        let args = args! { full, reduced, small, size.width };
        stage.launch(frame, (DOWNSAMPLE, name, factor), small, traffic, &args)?;
        Ok(reduced)
    }
}

impl<T> Stage<T> {
    fn launch(
        &mut self,
        frame: &mut Frame,
        (source, name, factor): (gpu::Source, &'static str, usize),
        size: Size,
        traffic: usize,
        args: &[&dyn Arg],
    ) -> Result<()> {
        let gpu = frame.gpu();
        let build = || {
            let defines = Defines::default()
                .with("LANES", gpu.lanes(CELL))
                .with("CELL", CELL)
                .with("CELL_BITS", CELL.ilog2())
                .with("FRACTION_BITS", FRACTION_BITS)
                .with("FACTOR", factor);
            gpu.program(source, &defines)
        };
        let grid = Grid::by_columns(gpu.profile(), size).moving(traffic);
        frame.launch(self.program.get(factor, build)?, name, grid, args);
        Ok(())
    }
}
