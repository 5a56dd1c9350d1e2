//! Launches `kernels/convolution/convolve*.cl`.

use super::Format;
use super::plan::Form;
use super::weights::Weights;
use crate::gpu::{Arg, Buffer, Defines, Frame, Gpu, Grid, Profile, Program, Result, args, source};

/// The side of a work-group's tile on a GPU.
const TILE: usize = 32;
/// The samples across and the rows of a work-item's share on a CPU.
const STRIP: usize = 512;
const BAND: usize = 128;

/// A convolution of images of one format.
pub(super) struct Convolution {
    program: Program,
    grid: Grid,
    weights: Buffer<f32>,
    format: Format,
}

impl Convolution {
    pub(super) fn new(gpu: &Gpu, weights: &Weights, format: Format) -> Result<Self> {
        let (table, separable) = match weights {
            Weights::Full(weights) => (weights.pixels().to_vec(), false),
            Weights::Separable { row, column } => ([&row[..], column].concat(), true),
        };
        let defines = Defines::default()
            .with("SAMPLE", format.sample)
            .with("COLUMNS", weights.size().width)
            .with("ROWS", weights.size().height)
            .flag("SEPARABLE", separable);
        let (size, channels) = (format.size, format.channels);
        let (program, grid) = if gpu.profile() == Profile::Cpu {
            let defines = defines
                .with("CHANNELS", channels)
                .with("STRIP", STRIP)
                .with("BAND", BAND);
            let source = source!("convolution/samples.cl", "convolution/convolve_cpu.cl");
            let items = [
                (size.width * channels).div_ceil(STRIP),
                size.height.div_ceil(BAND),
            ];
            let program = gpu.program(source, &defines)?;
            (program, Grid::of_groups(items, [1, 1]))
        } else {
            let (program, group) = gpu.fit_kernel("convolve", 128, |group| {
                let defines = defines.clone().with("TILE", TILE).with("GROUP", group);
                let source = source!("convolution/samples.cl", "convolution/convolve.cl");
                Ok((gpu.program(source, &defines)?, group))
            })?;
            let tiles = [
                size.width.div_ceil(TILE),
                size.height.div_ceil(TILE) * channels,
            ];
            (program, Grid::of_groups(tiles, [group, 1]))
        };
        Ok(Self {
            program,
            grid: grid.computing(2 * table.len() * format.samples()),
            weights: gpu.buffer_from(&table)?,
            format,
        })
    }

    pub(super) fn launch(&self, frame: &mut Frame, image: &dyn Arg, out: &dyn Arg, form: Form) {
        let format = self.format;
        let traffic = format.samples() * (format.sample_bytes + form.sample_bytes());
        let args = args! { image, self.weights, out, format.size, format.channels, form as i32 };
        frame.launch(&self.program, "convolve", self.grid.moving(traffic), &args);
    }
}
