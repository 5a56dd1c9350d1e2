//! Launches `kernels/convolution/box*.cl`: box blurs, and the differences between them.

use super::Format;
use super::plan::Form;
use crate::gpu::{Arg, Buffer, Defines, Frame, Gpu, Grid, Profile, Program, Result, args, source};
use crate::image::Size;

/// Columns that a CPU's work-item sweeps together.
const LANES: usize = 16;
/// The most passes in a CPU's sweep. Their sums grow with the square, and have to fit in registers.
const FUSED_PASSES: usize = 5;
/// The rows of the tile in which it turns its results round.
const STEPS: usize = 32;
/// Rows after which its sums start afresh, and so shed their rounding errors.
const SEGMENT: usize = 1024;

/// A GPU's work-items on one column.
const GROUP: usize = 128;
/// The samples that they can keep in 16 KiB.
const CAPACITY: usize = 29 * GROUP;

/// Blurs of images of one format.
pub(super) struct Blurs {
    /// For each radius, its rounds of a sweep down and a sweep across.
    blurs: Vec<Vec<[Sweep; 2]>>,
    /// What a sweep down leaves for the one across.
    transposed: Buffer<f32>,
    /// What a round leaves for the next, if the passes need more than one.
    upright: Option<Buffer<f32>>,
    /// The last blur, if differences are wanted.
    previous: Option<Buffer<f32>>,
}

/// Some passes along one axis.
struct Sweep {
    program: Program,
    grid: Grid,
    axis: Axis,
    radius: usize,
    segment: usize,
    /// The last argument: a GPU's passes, or a CPU's table of inverses.
    extra: Box<dyn Arg + Send>,
}

/// An image, seen as a matrix whose columns run along the axis that is blurred.
#[derive(Clone, Copy)]
struct Axis {
    input: Format,
    matrix: Size,
    /// Channels to interleave on the way out.
    channels: usize,
}

impl Blurs {
    pub(super) fn new(gpu: &Gpu, radii: &[usize], passes: usize, format: Format) -> Result<Self> {
        let floats = Format {
            sample: "float",
            sample_bytes: size_of::<f32>(),
            ..format
        };
        let rounds = |&radius: &usize| {
            let most = |axis: Axis| axis.most_passes(gpu, radius);
            let fused = most(Axis::down(floats)).min(most(Axis::across(floats)));
            let round = |done: usize| {
                let sweep = |axis| Sweep::new(gpu, axis, radius, fused.min(passes - done));
                let input = if done == 0 { format } else { floats };
                Ok([sweep(Axis::down(input))?, sweep(Axis::across(floats))?])
            };
            (0..passes).step_by(fused).map(round).collect()
        };
        let blurs: Vec<Vec<_>> = radii.iter().map(rounds).collect::<Result<_>>()?;
        let image = || gpu.buffer(format.samples());
        let has_rounds = blurs.iter().any(|rounds| rounds.len() > 1);
        Ok(Self {
            transposed: image()?,
            upright: has_rounds.then(image).transpose()?,
            previous: (radii.len() > 1).then(image).transpose()?,
            blurs,
        })
    }

    pub(super) fn launch(
        &self,
        frame: &mut Frame,
        image: &dyn Arg,
        layers: &[Buffer<u8>],
        form: Form,
    ) {
        let (previous, upright) = (self.previous.as_ref(), self.upright.as_ref());
        for (index, rounds) in self.blurs.iter().enumerate() {
            for (round, [down, across]) in rounds.iter().enumerate() {
                let input = if round == 0 { image } else { &upright };
                down.launch(frame, input, &self.transposed, None, Form::Float);
                let (out, less, form): (&dyn Arg, _, _) = match (index, previous) {
                    _ if round + 1 < rounds.len() => (&upright, None, Form::Float),
                    (_, None) => (&layers[0], None, form),
                    (0, Some(previous)) => (previous, None, Form::Float),
                    (_, Some(_)) => (&layers[index - 1], previous, form),
                };
                across.launch(frame, &self.transposed, out, less, form);
            }
        }
    }
}

impl Axis {
    fn down(input: Format) -> Self {
        let Size { width, height } = input.size;
        Self {
            input,
            matrix: Size::new(width * input.channels, height),
            channels: 1,
        }
    }

    /// Of what a sweep down has written.
    fn across(input: Format) -> Self {
        let Size { width, height } = input.size;
        Self {
            input,
            matrix: Size::new(height * input.channels, width),
            channels: input.channels,
        }
    }

    fn takes_vectors(self, gpu: &Gpu) -> bool {
        gpu.profile() == Profile::Cpu && self.matrix.width >= LANES
    }

    /// How many passes one sweep can do. On a GPU, a segment's margins may take half of the room.
    fn most_passes(self, gpu: &Gpu, radius: usize) -> usize {
        if self.takes_vectors(gpu) {
            FUSED_PASSES
        } else if self.matrix.height <= CAPACITY {
            usize::MAX
        } else {
            CAPACITY / 4 / radius.max(1)
        }
    }
}

impl Sweep {
    fn new(gpu: &Gpu, axis: Axis, radius: usize, passes: usize) -> Result<Self> {
        match axis.takes_vectors(gpu) {
            true => Self::for_cpu(gpu, axis, radius, passes),
            false => Self::for_gpu(gpu, axis, radius, passes),
        }
    }

    fn for_gpu(gpu: &Gpu, axis: Axis, radius: usize, passes: usize) -> Result<Self> {
        let Size { width, height } = axis.matrix;
        let margins = if height <= CAPACITY {
            0
        } else {
            2 * passes * radius
        };
        let segment = height.div_ceil(height.div_ceil(CAPACITY - margins));
        let (program, group) = gpu.fit_kernel("box_blur", GROUP, |group| {
            let defines = Defines::default()
                .with("SAMPLE", axis.input.sample)
                .with("GROUP", group)
                .with("RUN", (segment + margins).div_ceil(group).max(3) | 1);
            let source = source!(
                "convolution/samples.cl",
                "convolution/box.cl",
                "convolution/box_gpu.cl"
            );
            Ok((gpu.program(source, &defines)?, group))
        })?;
        Ok(Self {
            program,
            grid: Grid::of_groups([width, height.div_ceil(segment)], [group, 1])
                .computing(64 * passes * axis.matrix.area()),
            axis,
            radius,
            segment,
            extra: Box::new(passes),
        })
    }

    fn for_cpu(gpu: &Gpu, axis: Axis, radius: usize, passes: usize) -> Result<Self> {
        let Size { width, height } = axis.matrix;
        let defines = Defines::default()
            .with("SAMPLE", axis.input.sample)
            .with("PASSES", passes)
            .with("STEPS", STEPS);
        let source = source!(
            "convolution/samples.cl",
            "convolution/box.cl",
            "convolution/box_cpu.cl"
        );
        // Segments grow with the radius, so that their run-ups stay a bounded share of the work.
        let segment = SEGMENT.max(16 * passes * radius).next_multiple_of(STEPS);
        let padding = vec![0.0; 2 * passes * (radius + 1)];
        let in_window = |row: usize| height.min(row + radius + 1) - row.saturating_sub(radius);
        let inverse = (0..height).map(|row| 1.0 / in_window(row) as f32).collect();
        Ok(Self {
            program: gpu.program(source, &defines)?,
            grid: Grid::of_groups([width.div_ceil(LANES), height.div_ceil(segment)], [1, 1]),
            axis,
            radius,
            segment,
            extra: Box::new(gpu.buffer_from(&[padding.clone(), inverse, padding].concat())?),
        })
    }

    fn launch(
        &self,
        frame: &mut Frame,
        input: &dyn Arg,
        out: &dyn Arg,
        previous: Option<&Buffer<f32>>,
        form: Form,
    ) {
        let Axis {
            matrix, channels, ..
        } = self.axis;
        let traffic = matrix.area() * (self.axis.input.sample_bytes + form.sample_bytes())
            + previous.map_or(0, |blur| 2 * blur.bytes());
        let args = args! {
            input, out, previous, matrix, self.radius, self.segment, channels, form as i32,
            &*self.extra
        };
        frame.launch(&self.program, "box_blur", self.grid.moving(traffic), &args);
    }
}
