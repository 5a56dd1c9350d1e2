//! Clouds in the byte layouts of `sensor_msgs/PointCloud2`.

use std::collections::HashSet;
use std::fmt;

use bytemuck::{Pod, Zeroable};

use crate::image::{Pool, Pooled, Rgb, Size};

/// Spare bytes before a cloud's points, so that a message can be built around them without a copy.
pub(crate) const HEADROOM: usize = 480;

/// A point as the kernels write it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Point {
    pub(crate) position: [f32; 3],
    /// B, G, R, 0.
    pub(crate) color: [u8; 4],
}

/// Where a point's fields are. The floats x, y and z are always at bytes 0, 4 and 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// Bytes from one point to the next.
    pub point_step: usize,
    /// The offset of the bytes B, G, R, 0, if the points have colour.
    pub rgb_offset: Option<usize>,
}

impl Layout {
    /// The padded forms are those of PCL's `PointXYZRGB` and `PointXYZ`.
    pub(crate) fn new(color: bool, padded: bool) -> Self {
        let (point_step, rgb_offset) = match (color, padded) {
            (true, true) => (32, Some(16)),
            (true, false) => (16, Some(12)),
            (false, true) => (16, None),
            (false, false) => (12, None),
        };
        Self {
            point_step,
            rgb_offset,
        }
    }

    /// The points, after [`HEADROOM`] and with room for the message's end. Those without colour must
    /// have zeros in its place.
    fn pack(self, points: &[Point], pool: &Pool<u8>) -> Pooled<u8> {
        fn each<const STEP: usize>(
            points: &[Point],
            packed: &mut Vec<u8>,
            lay_out: impl Fn([u32; 4]) -> [u8; STEP],
        ) {
            let words: &[[u32; 4]] = bytemuck::cast_slice(points);
            for &point in words {
                packed.extend_from_slice(&lay_out(point));
            }
        }
        let mut packed = pool.take();
        packed.reserve_exact(HEADROOM + self.point_step * (points.len() + 1));
        packed.resize(HEADROOM, 0);
        match self.point_step {
            12 => each::<12>(points, &mut packed, |[x, y, z, _]| {
                bytemuck::cast([x, y, z])
            }),
            16 => packed.extend_from_slice(bytemuck::cast_slice(points)),
            _ => each::<32>(points, &mut packed, |[x, y, z, rgb]| {
                bytemuck::cast([x, y, z, 0, rgb, 0, 0, 0])
            }),
        }
        packed
    }
}

/// Points in metres in the camera's optical frame: x right, y down, z forward.
#[derive(Clone, PartialEq)]
pub struct PointCloud {
    size: Size,
    layout: Layout,
    dense: bool,
    data: Pooled<u8>,
}

impl PointCloud {
    pub(crate) fn organised(size: Size, layout: Layout, points: &[Point], pool: &Pool<u8>) -> Self {
        Self {
            size,
            layout,
            dense: false,
            data: layout.pack(points, pool),
        }
    }

    /// Keeps the cells that hold a point; with a `voxel` above zero, the first in each cube.
    pub(crate) fn sparse(layout: Layout, cells: &[Point], voxel: f32, pool: &Pool<u8>) -> Self {
        let mut points = cells.to_vec();
        points.retain(|point| !point.position[2].is_nan());
        if voxel > 0.0 {
            let cube = |point: &Point| point.position.map(|axis| (axis / voxel).floor() as i64);
            // Neighbours mostly share a cube, and comparing is cheaper than hashing.
            points.dedup_by_key(|point| cube(point));
            let mut taken = HashSet::with_capacity(points.len());
            points.retain(|point| taken.insert(cube(point)));
        }
        Self {
            size: Size::new(points.len(), 1),
            layout,
            dense: true,
            data: layout.pack(&points, pool),
        }
    }

    /// One row without colour.
    pub(crate) fn of_positions(positions: &[[f32; 3]]) -> Self {
        let point = |&position| Point {
            position,
            color: [0; 4],
        };
        let points = Vec::from_iter(positions.iter().map(point));
        Self::sparse(Layout::new(false, false), &points, 0.0, &Pool::default())
    }

    /// The image's size for an organised cloud; one row for a sparse one.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Where the fields are in [`data`](Self::data).
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// True for a sparse cloud, whose points are all valid. An organised one has NaN in its holes.
    pub fn is_dense(&self) -> bool {
        self.dense
    }

    /// The points in the host's byte order, row by row, with no padding between rows.
    pub fn data(&self) -> &[u8] {
        &self.data[HEADROOM..]
    }

    /// Gives up the bytes, [`HEADROOM`] included.
    pub(crate) fn into_buffer(self) -> Pooled<u8> {
        self.data
    }

    /// Each point's position and colour, holes included.
    pub fn points(&self) -> impl ExactSizeIterator<Item = ([f32; 3], Option<Rgb>)> + Clone {
        self.data()
            .chunks_exact(self.layout.point_step)
            .map(|point| {
                let color = |at: usize| [point[at + 2], point[at + 1], point[at]];
                let position = bytemuck::pod_read_unaligned(&point[..12]);
                (position, self.layout.rgb_offset.map(color))
            })
    }
}

impl fmt::Debug for PointCloud {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PointCloud({}, {:?})", self.size, self.layout)
    }
}
