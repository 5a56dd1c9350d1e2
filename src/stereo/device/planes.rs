//! The buffers that the stages hand to each other, and their layout (`kernels/stereo/common.cl`).

use bytemuck::Pod;

use crate::gpu::{Buffer, Defines, DeviceError, Footprint, Gpu, HostBuffer, Profile};
use crate::image::Image;
use crate::stereo::constants::{self, APRON, FURTHER_REACH, GAP, NEARER_REACH, NO_GREY, VOID};
use crate::stereo::engine::Steps;
use crate::stereo::plan::Shape;

/// The widest run of grid points that a work-item takes.
const VECTOR: usize = 16;

pub(super) struct Planes {
    pub(super) shape: Shape,
    pub(super) pitch: usize,
    /// The kernels' `Geometry`.
    pub(super) geometry: [i32; 8],
    /// Grid points that a window filter's work-item takes.
    pub(super) lanes: usize,
    pub(super) left: Buffer<[u32; 2]>,
    pub(super) right: Buffer<u32>,
    /// Only for a CPU.
    pub(super) right_bytes: Buffer<u8>,
    pub(super) guide: Buffer<i16>,
    pub(super) winners: Buffer<u32>,
    pub(super) right_view: Buffer<u32>,
    pub(super) checked: Buffer<i16>,
    pub(super) evidence: Buffer<i16>,
    pub(super) kept: Buffer<i16>,
    pub(super) row_bits: Buffer<u32>,
    pub(super) column_bits: Buffer<u32>,
    /// The filled map, then the result of each median.
    pub(super) dense: [Buffer<i16>; 3],
    pub(super) reasons: Buffer<i16>,
    pub(super) symptoms: Buffer<[u8; 8]>,
    pub(super) verdicts: HostBuffer<i32>,
    pub(super) estimates: Buffer<u32>,
}

impl Planes {
    pub(super) fn footprint(gpu: &Gpu, shape: &Shape) -> Footprint {
        let (_, len) = extent(shape);
        let right_planes = if gpu.profile() == Profile::Cpu { 2 } else { 1 };
        Footprint {
            // The last is for the bit maps and the regions.
            device: (36 + 4 * right_planes * shape.stride() + 1) * len,
            transferred: 0,
            largest: 8 * len,
        }
    }

    pub(super) fn new(gpu: &Gpu, shape: Shape) -> Result<Self, DeviceError> {
        let (grid, image) = (shape.grid(), shape.image());
        let (pitch, len) = extent(&shape);
        let right_pitch = shape.stride() * pitch;
        // A row for the sweeps' look ahead, and the furthest that a search or a probe strays.
        let guard = right_pitch
            + shape.min_disparity.unsigned_abs() as usize
            + 2 * shape.range
            + (NEARER_REACH + FURTHER_REACH) as usize;
        let on_cpu = gpu.profile() == Profile::Cpu;
        let indices = || filled(gpu, len, VOID as i16);
        Ok(Self {
            shape,
            pitch,
            geometry: [
                grid.width as i32,
                grid.height as i32,
                pitch as i32,
                image.width as i32,
                image.height as i32,
                shape.min_disparity,
                shape.range as i32,
                guard as i32,
            ],
            lanes: if on_cpu { VECTOR } else { 1 },
            left: filled(gpu, len, [0; 2])?,
            right: filled(gpu, grid.height * right_pitch + 2 * guard, 0)?,
            right_bytes: filled(
                gpu,
                usize::from(on_cpu) * (4 * grid.height * right_pitch + 2 * guard),
                0,
            )?,
            guide: filled(gpu, len, NO_GREY as i16)?,
            winners: gpu.buffer(len)?,
            right_view: gpu.buffer(len)?,
            checked: indices()?,
            evidence: filled(gpu, len, 0)?,
            kept: indices()?,
            row_bits: gpu.buffer(grid.width.div_ceil(32) * grid.height)?,
            column_bits: gpu.buffer(grid.height.div_ceil(32) * grid.width)?,
            dense: [indices()?, indices()?, indices()?],
            reasons: filled(gpu, len, 0)?,
            symptoms: gpu.buffer(shape.regions().area())?,
            verdicts: gpu.host_buffer(shape.regions().area())?,
            estimates: gpu.buffer(len)?,
        })
    }

    /// What every stereo program is built with.
    pub(super) fn defines(&self) -> Defines {
        constants::defines().with("STRIDE", self.shape.stride())
    }

    /// Where a plane holds grid point (0, 0).
    pub(super) fn origin(&self) -> usize {
        APRON as usize * self.pitch + GAP as usize
    }

    /// The traffic of a stage that moves `bytes` for each grid point.
    pub(super) fn each_point(&self, bytes: usize) -> usize {
        bytes * self.shape.grid().area()
    }

    /// Bytes of descriptors for a grid point: the left one, and the right ones below it.
    pub(super) fn descriptor_bytes(&self) -> usize {
        8 + 4 * self.shape.stride()
    }

    pub(super) fn read_steps(&self, medians: usize) -> Result<Steps, DeviceError> {
        Ok(Steps {
            guide: self.read(&self.guide)?,
            winners: self.read(&self.winners)?,
            right_view: self.read(&self.right_view)?,
            checked: self.read(&self.checked)?,
            evidence: self.read(&self.evidence)?,
            kept: self.read(&self.kept)?,
            filled: self.read(&self.dense[0])?,
            reasons: self.read(&self.reasons)?,
            smooth: self.read(&self.dense[medians])?,
            symptoms: Image::copied(self.shape.regions(), &self.symptoms.to_vec()?),
            estimates: self.read(&self.estimates)?,
        })
    }

    fn read<T: Pod>(&self, plane: &Buffer<T>) -> Result<Image<T>, DeviceError> {
        let values = plane.to_vec()?;
        Ok(Image::from_fn(self.shape.grid(), |x, y| {
            values[self.origin() + y * self.pitch + x]
        }))
    }
}

/// A plane's pitch and length.
fn extent(shape: &Shape) -> (usize, usize) {
    let grid = shape.grid();
    let pitch = grid.width.next_multiple_of(VECTOR) + GAP as usize;
    (
        pitch,
        (grid.height + 2 * APRON as usize) * pitch + GAP as usize,
    )
}

/// The device checks its limits before the host allocates.
fn filled<T: Pod>(gpu: &Gpu, len: usize, value: T) -> Result<Buffer<T>, DeviceError> {
    let buffer = gpu.buffer(len)?;
    buffer.overwrite(&vec![value; len])?;
    Ok(buffer)
}
