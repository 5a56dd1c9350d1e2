//! The buffers that the stages hand to each other, and their layout (`kernels/stereo/common.cl`).

use bytemuck::Pod;

use crate::gpu::{
    Buffer, Defines, Footprint, Frame, Gpu, Grid, Profile, Program, Result, Source, kernel_struct,
    source,
};
use crate::image::Image;
use crate::stereo::constants::{
    self, ACROSS_LEVELS, APRON, DOWN_LEVELS, FURTHER_REACH, GAP, NEARER_REACH, NO_GREY, VOID,
};
use crate::stereo::plan::Shape;
use crate::stereo::steps::{RegionFeatures, RegionScore, Steps};
use crate::stereo::{Fill, PixelStatus};

/// The stages that work point by point, before and after the search.
const SOURCE: Source = source!(
    "lanes.cl",
    "stereo/common.cl",
    "stereo/window.cl",
    "stereo/byte_vectors.cl",
    "stereo/reorient.cl",
    "stereo/census_transform.cl",
    "stereo/left_right_check.cl",
    "stereo/speckle_filter.cl",
    "stereo/fill_holes.cl",
    "stereo/region_features.cl",
    "stereo/count_status.cl"
);

/// The widest run of grid points that a work-item takes.
const VECTOR: usize = 16;

kernel_struct! {
    pub(super) struct Geometry {
        width: i32,
        height: i32,
        pitch: i32,
        image_width: i32,
        image_height: i32,
        min_disparity: i32,
        right_width: i32,
        first_index: i32,
        range: i32,
        guard: i32,
    }
}

kernel_struct! {
    /// A walk through an image that may be transposed or mirrored.
    pub(super) struct Strides {
        pub(super) origin: i32,
        pub(super) column: i32,
        pub(super) row: i32,
    }
}

impl Strides {
    pub(super) fn new(origin: i32, pitch: i32, is_transposed: bool) -> Self {
        let (column, row) = if is_transposed {
            (pitch, 1)
        } else {
            (1, pitch)
        };
        Self {
            origin,
            column,
            row,
        }
    }
}

/// Upright masks that are 1 where a pixel is not to be used.
#[derive(Clone, Copy)]
pub(super) struct Masks<'a> {
    /// The user's, for the left image.
    pub(super) own: Option<&'a Buffer<u8>>,
    /// Outside the left and the right raw image.
    pub(super) outside: &'a [Option<Buffer<u8>>; 2],
}

pub(super) struct Planes {
    pub(super) shape: Shape,
    pub(super) geometry: Geometry,
    pub(super) program: Program,
    pub(super) left: Buffer<[u32; 2]>,
    pub(super) right: Buffer<u32>,
    /// Only for a CPU.
    pub(super) right_bytes: Buffer<u8>,
    pub(super) guide: Buffer<i16>,
    pub(super) winners: Buffer<u32>,
    pub(super) right_view: Buffer<u32>,
    pub(super) checked: Buffer<i16>,
    /// Only for ZNCC, as are `reasons`.
    pub(super) evidence: Option<Buffer<i16>>,
    pub(super) kept: Buffer<i16>,
    pub(super) row_bits: Buffer<u32>,
    pub(super) column_bits: Buffer<u32>,
    pub(super) filled: Buffer<i16>,
    pub(super) reasons: Option<Buffer<i16>>,
    pub(super) region_features: Buffer<RegionFeatures>,
    pub(super) region_scores: Buffer<RegionScore>,
    /// Why each region has no depth, for the warnings.
    pub(super) region_causes: Buffer<i32>,
}

impl Planes {
    pub(super) fn footprint(gpu: &Gpu, shape: &Shape) -> Footprint {
        let (_, len) = extent(shape);
        let for_zncc = 4 * usize::from(shape.is_zncc());
        let right_planes = if gpu.profile() == Profile::Cpu { 2 } else { 1 };
        Footprint {
            // The last is for the bit maps and the regions.
            device: (24 + for_zncc + 4 * right_planes * shape.columns() + 1) * len,
            transferred: 0,
            largest: 8 * len,
        }
    }

    pub(super) fn new(gpu: &Gpu, shape: Shape) -> Result<Self> {
        let (grid, image) = (shape.grid(), shape.image());
        let (pitch, len) = extent(&shape);
        let right_pitch = shape.columns() * pitch;
        // A row for the sweeps' look ahead, and the furthest that a search or a probe strays.
        let guard = right_pitch
            + shape.first_index().unsigned_abs() as usize
            + 2 * shape.range().next_multiple_of(VECTOR)
            + (NEARER_REACH + FURTHER_REACH) as usize;
        let on_cpu = gpu.profile() == Profile::Cpu;
        let right_bytes = 4 * grid.height * right_pitch + 2 * guard;
        let indices = || filled(gpu, len, VOID as i16);
        let for_zncc = || shape.is_zncc().then(|| filled(gpu, len, 0)).transpose();
        Ok(Self {
            shape,
            geometry: Geometry {
                width: grid.width as i32,
                height: grid.height as i32,
                pitch: pitch as i32,
                image_width: image.width as i32,
                image_height: image.height as i32,
                min_disparity: shape.min_disparity,
                right_width: shape.right_width() as i32,
                first_index: shape.first_index(),
                range: shape.range() as i32,
                guard: guard as i32,
            },
            left: filled(gpu, len, [0; 2])?,
            right: filled(gpu, grid.height * right_pitch + 2 * guard, 0)?,
            right_bytes: filled(gpu, if on_cpu { right_bytes } else { 0 }, 0)?,
            guide: filled(gpu, len, NO_GREY as i16)?,
            winners: filled(gpu, len, 0)?,
            right_view: filled(gpu, len, 0)?,
            checked: indices()?,
            evidence: for_zncc()?,
            kept: indices()?,
            row_bits: gpu.buffer(grid.width.div_ceil(32) * grid.height)?,
            column_bits: gpu.buffer(grid.height.div_ceil(32) * grid.width)?,
            filled: indices()?,
            reasons: for_zncc()?,
            region_features: gpu.buffer(shape.regions().area())?,
            region_scores: gpu.buffer(shape.regions().area())?,
            region_causes: gpu.input_buffer(shape.regions().area())?,
            program: gpu.program(SOURCE, &window_defines(gpu, &shape))?,
        })
    }

    /// The split of a window filter: a work-item for every `LANES` grid points of a row.
    pub(super) fn by_lanes(&self, gpu: &Gpu) -> Grid {
        let (grid, lanes) = (self.shape.grid(), gpu.lanes(VECTOR));
        let group = [if lanes > 1 { 8 } else { 64 }, 4];
        Grid::cover([grid.width.div_ceil(lanes), grid.height], group)
    }

    /// Through an upright image, by the places of the matched one.
    pub(super) fn upright(&self) -> Strides {
        Strides::new(0, self.shape.upright.width as i32, self.shape.vertical)
    }

    /// Through a plane, by the places of an upright image.
    pub(super) fn in_upright_order(&self) -> Strides {
        let pitch = self.geometry.pitch;
        Strides::new(APRON * pitch + GAP, pitch, self.shape.vertical)
    }

    /// The traffic of a stage that moves `bytes` for each grid point.
    pub(super) fn each_point(&self, bytes: usize) -> usize {
        bytes * self.shape.grid().area()
    }

    /// Bytes of descriptors for a grid point: the left one, and the right ones below it.
    pub(super) fn descriptor_bytes(&self) -> usize {
        8 + 4 * self.shape.columns()
    }

    pub(super) fn download_steps<'a>(
        &self,
        frame: &mut Frame<'a>,
        estimates: &Buffer<u32>,
        steps: &'a mut Steps,
    ) {
        steps.step = self.shape.step() as i32;
        self.download(frame, &self.guide, &mut steps.guide);
        self.download(frame, &self.winners, &mut steps.winners);
        self.download(frame, &self.right_view, &mut steps.right_view);
        self.download(frame, &self.checked, &mut steps.checked);
        if let Some(evidence) = &self.evidence {
            self.download(frame, evidence, &mut steps.evidence);
        }
        self.download(frame, &self.kept, &mut steps.kept);
        self.download(frame, &self.filled, &mut steps.filled);
        let (size, image) = (self.shape.upright, &mut steps.estimates);
        frame.download(estimates, move |values| {
            *image = Image::copied(size, values)
        });
        let (regions, image) = (self.shape.regions(), &mut steps.region_features);
        frame.download(&self.region_features, move |values| {
            *image = Image::copied(regions, values)
        });
    }

    fn download<'a, T: Pod>(
        &self,
        frame: &mut Frame<'a>,
        plane: &Buffer<T>,
        image: &'a mut Image<T>,
    ) {
        let (grid, pitch) = (self.shape.grid(), self.geometry.pitch as usize);
        let origin = APRON as usize * pitch + GAP as usize;
        frame.download(plane, move |values| {
            *image = Image::from_fn(grid, |x, y| values[origin + y * pitch + x])
        });
    }
}

/// What every stereo program is built with.
pub(super) fn defines(shape: &Shape) -> Defines {
    let list = |levels: &[i32]| Vec::from_iter(levels.iter().map(i32::to_string)).join(",");
    let with_status = |defines: Defines, status: PixelStatus| {
        defines.with(&status.name().to_uppercase(), status as u8)
    };
    (PixelStatus::ALL.into_iter())
        .fold(constants::defines(), with_status)
        .with("STATUSES", PixelStatus::ALL.len())
        .with("FILLED", PixelStatus::FILLED)
        .with("FILL_BACKGROUND", Fill::Background as u8)
        .with("FILL_NEAREST", Fill::Nearest as u8)
        .with("ACROSS_LEVELS", list(&ACROSS_LEVELS))
        .with("DOWN_LEVELS", list(&DOWN_LEVELS))
        .with("STRIDE", shape.stride())
        .with("STEP", shape.step())
}

/// The same, for one that has `window.cl`.
pub(super) fn window_defines(gpu: &Gpu, shape: &Shape) -> Defines {
    defines(shape)
        .with("LANES", gpu.lanes(VECTOR))
        .with("SPACING", shape.spacing())
}

/// A plane's pitch and length.
fn extent(shape: &Shape) -> (usize, usize) {
    let grid = shape.grid();
    let pitch = grid.width.next_multiple_of(VECTOR) + GAP as usize;
    let rows = grid.height + 2 * APRON as usize;
    (pitch, rows * pitch + GAP as usize)
}

/// The device checks its limits before the host allocates.
pub(super) fn filled<T: Pod>(gpu: &Gpu, len: usize, value: T) -> Result<Buffer<T>> {
    let buffer = gpu.buffer(len)?;
    buffer.overwrite(&vec![value; len])?;
    Ok(buffer)
}
