//! Launches `kernels/filter/box.cl`: box blurs, and the differences between them.

use super::Format;
use super::plan::Form;
use crate::gpu::{Arg, Buffer, Defines, DeviceError, Gpu, Kernel, Profile, source};
use crate::image::Size;

/// The most passes in one sweep. Their sums grow with the square, and have to fit in registers.
const FUSED_PASSES: usize = 5;
/// The rows of the tile in which a sweep turns its results round.
const STEPS: usize = 32;
/// Rows after which the sums start afresh, and so shed their rounding errors.
const MAX_SEGMENT: usize = 1024;
/// Work-items that keep a large GPU busy.
const GPU_ITEMS: usize = 1 << 16;

/// Blurs of images of one format.
pub(super) struct Blurs {
    /// For each radius, its sweeps: down, across, and so on by turns.
    blurs: Vec<Vec<Sweep>>,
    /// What a sweep down leaves for the one across.
    transposed: Buffer<f32>,
    /// What a sweep across leaves for the next one down, if the passes need more than two.
    upright: Option<Buffer<f32>>,
    /// The last blur, if differences are wanted.
    previous: Option<Buffer<f32>>,
}

/// Some passes along one axis.
struct Sweep {
    kernel: Kernel,
    lanes: usize,
    /// The image, seen as a matrix whose columns run along the axis.
    matrix: Size,
    /// Channels to interleave on the way out.
    channels: usize,
    radius: usize,
    segment: usize,
    inverse: Buffer<f32>,
    sample_bytes: usize,
}

impl Blurs {
    pub(super) fn new(
        gpu: &Gpu,
        radii: &[usize],
        passes: usize,
        format: Format,
    ) -> Result<Self, DeviceError> {
        let sweeps = |&radius: &usize| {
            let floats = Format {
                sample: "float",
                sample_bytes: size_of::<f32>(),
                ..format
            };
            let mut sweeps = Vec::new();
            for done in (0..passes).step_by(FUSED_PASSES) {
                let (passes, input) = (
                    FUSED_PASSES.min(passes - done),
                    [format, floats][done.min(1)],
                );
                sweeps.push(Sweep::new(gpu, input, false, radius, passes)?);
                sweeps.push(Sweep::new(gpu, floats, true, radius, passes)?);
            }
            Ok(sweeps)
        };
        let image = || gpu.buffer(format.samples());
        Ok(Self {
            transposed: image()?,
            upright: (passes > FUSED_PASSES).then(image).transpose()?,
            previous: (radii.len() > 1).then(image).transpose()?,
            blurs: radii
                .iter()
                .map(sweeps)
                .collect::<Result<_, DeviceError>>()?,
        })
    }

    pub(super) fn launch(
        &self,
        image: &dyn Arg,
        layers: &[&dyn Arg],
        form: Form,
    ) -> Result<(), DeviceError> {
        let (previous, upright) = (self.previous.as_ref(), self.upright.as_ref());
        for (index, sweeps) in self.blurs.iter().enumerate() {
            let (pairs, _) = sweeps.as_chunks();
            for (round, [down, across]) in pairs.iter().enumerate() {
                let input = if round == 0 { image } else { &upright };
                down.launch(input, &self.transposed, None, Form::Float)?;
                let (out, less, form): (&dyn Arg, _, _) = match (index, previous) {
                    _ if round + 1 < pairs.len() => (&upright, None, Form::Float),
                    (_, None) => (layers[0], None, form),
                    (0, Some(previous)) => (previous, None, Form::Float),
                    (_, Some(_)) => (layers[index - 1], previous, form),
                };
                across.launch(&self.transposed, out, less, form)?;
            }
        }
        Ok(())
    }
}

impl Sweep {
    fn new(
        gpu: &Gpu,
        input: Format,
        across: bool,
        radius: usize,
        passes: usize,
    ) -> Result<Self, DeviceError> {
        let Size { width, height } = input.size;
        let rows = if across { width } else { height };
        let matrix = Size::new(input.samples() / rows, rows);
        let is_cpu = gpu.profile() == Profile::Cpu;
        let lanes = if is_cpu && matrix.width >= 16 { 16 } else { 1 };
        let defines = Defines::default()
            .with("SAMPLE", input.sample)
            .with("PASSES", passes)
            .with("LANES", lanes)
            .with("STEPS", STEPS);
        let program = gpu.program(
            source!("common.cl", "filter/samples.cl", "filter/box.cl"),
            &defines,
        )?;

        // Segments are as long as still fills the device, and grow with the radius, so that their
        // run-ups stay a bounded share of the work.
        let run_up = 2 * passes * radius;
        let segment = match is_cpu {
            true => MAX_SEGMENT.max(8 * run_up),
            false => (matrix.area() / GPU_ITEMS)
                .clamp(STEPS, MAX_SEGMENT)
                .max(run_up),
        };
        let padding = vec![0.0; 2 * passes * (radius + 1)];
        let in_window = |row: usize| rows.min(row + radius + 1) - row.saturating_sub(radius);
        let inverse = (0..rows).map(|row| 1.0 / in_window(row) as f32).collect();
        Ok(Self {
            kernel: program.kernel("box_blur")?,
            lanes,
            matrix,
            channels: if across { input.channels } else { 1 },
            radius,
            segment: segment.next_multiple_of(STEPS),
            inverse: gpu.buffer_from(&[padding.clone(), inverse, padding].concat())?,
            sample_bytes: input.sample_bytes,
        })
    }

    fn launch(
        &self,
        input: &dyn Arg,
        out: &dyn Arg,
        previous: Option<&Buffer<f32>>,
        form: Form,
    ) -> Result<(), DeviceError> {
        let Size { width, height } = self.matrix;
        let items = [width.div_ceil(self.lanes), height.div_ceil(self.segment)];
        let grid = self
            .kernel
            .cover(items, [if self.lanes == 1 { 64 } else { 1 }, 1]);
        let traffic = self.matrix.area() * (self.sample_bytes + form.sample_bytes())
            + previous.map_or(0, |blur| 2 * blur.bytes());
        let [radius, segment, channels] =
            [self.radius, self.segment, self.channels].map(|n| n as i32);
        self.kernel.launch(
            grid.moving(traffic),
            &[
                input,
                &self.inverse,
                out,
                &previous,
                &self.matrix,
                &radius,
                &segment,
                &channels,
                &(form as i32),
            ],
        )
    }
}
