//! From a depth image to millimetres and point clouds, for stereo and time of flight alike.
//!
//! The device makes points of 16 bytes. Padding is added, and empty cells are dropped, in the one
//! copy that takes them to the host, so neither crosses the bus.

mod kernels;
mod point_cloud;
mod rays;
mod twin;

pub(crate) use point_cloud::HEADROOM;
use point_cloud::Point;
pub use point_cloud::{Layout, PointCloud};
pub(crate) use rays::Rays;

use crate::gpu::{Device, DeviceError, Footprint, Plane};
use crate::image::{Image, Size};
use crate::params::{Rules, parameters};
use kernels::Kernels;

parameters! {
    /// What the clouds hold.
    pub struct CloudSettings {
        /// Gives the points an `rgb` field.
        use_color: bool = true;
        /// Packs the points of `points2` into 16 bytes, or 12 without colour, instead of 32 or 16.
        avoid_point_cloud_padding: bool = false;
        /// Puts filled pixels into `points2` too. A filled point behind an obstacle clears that
        /// obstacle from a costmap.
        cloud_filled: bool = false;
        /// `points2_sparse` keeps one point of the nearest surface in each square of this many
        /// pixels.
        sparse_stride: usize = 4, 1..=64;
        /// `points2_sparse` then keeps one point in each cube of this side, in metres; 0 keeps all.
        sparse_voxel: f64 = 0.0, 0.0..=10.0;
        /// Neighbouring depths that differ by more than this share are an edge, and pixels that
        /// hang in an edge are left out of `points2_sparse`.
        sparse_edge_step: f64 = 0.025, 0.001..=1.0;
    }
}

impl Rules for CloudSettings {}

impl CloudSettings {
    /// The memory that the `wanted` outputs of a depth image of `size` take.
    pub(crate) fn footprint(&self, size: Size, wanted: CloudOutputs) -> Footprint {
        let point = size_of::<point_cloud::Point>();
        let outputs = [
            usize::from(wanted.depth_mm) * size_of::<u16>() * size.area(),
            usize::from(wanted.cloud) * point * size.area(),
            usize::from(wanted.sparse_cloud) * point * self.cells(size).area(),
        ];
        Footprint {
            device: 0,
            transferred: outputs.iter().sum(),
            largest: outputs.into_iter().fold(0, usize::max),
        }
    }

    fn cells(&self, size: Size) -> Size {
        let stride = self.sparse_stride;
        Size::new(size.width.div_ceil(stride), size.height.div_ceil(stride))
    }

    fn tolerance(&self) -> f32 {
        1.0 + self.sparse_edge_step as f32
    }
}

/// A frame's images, each of the size of the [`Rays`].
#[derive(Clone, Copy)]
pub(crate) struct CloudInput<'a> {
    /// Metres along the optical axis. What is not positive and finite gives no point.
    pub(crate) depth: Plane<'a, f32>,
    /// Zero where the depth was filled in. Without it, all depths are measured.
    pub(crate) measured: Option<Plane<'a, u8>>,
    /// B, G, R, 0. Without it the clouds have no colour, whatever `use_color` says.
    pub(crate) color: Option<Plane<'a, [u8; 4]>>,
}

/// Which outputs to compute. The others cost neither time nor memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CloudOutputs {
    pub(crate) depth_mm: bool,
    pub(crate) cloud: bool,
    pub(crate) sparse_cloud: bool,
}

/// The outputs that were wanted.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct CloudFrame {
    /// Zero where there is no depth, and beyond 65.535 m.
    pub(crate) depth_mm: Option<Image<u16>>,
    pub(crate) cloud: Option<PointCloud>,
    pub(crate) sparse_cloud: Option<PointCloud>,
}

/// One frame's work, with the settings applied.
struct Job<'a> {
    settings: &'a CloudSettings,
    rays: &'a Rays,
    wanted: CloudOutputs,
    /// For the organised cloud, which may take filled pixels.
    organised: CloudInput<'a>,
    sparse: CloudInput<'a>,
}

/// How a frame's points become clouds.
#[derive(Clone, Copy)]
struct Packing {
    size: Size,
    color: bool,
    padded: bool,
    voxel: f32,
}

impl Packing {
    fn organised(self, points: &[Point]) -> PointCloud {
        PointCloud::organised(self.size, Layout::new(self.color, self.padded), points)
    }

    fn sparse(self, cells: &[Point]) -> PointCloud {
        PointCloud::sparse(Layout::new(self.color, false), cells, self.voxel)
    }
}

enum Backend {
    Kernels(Box<Kernels>),
    /// The twins' result waits here to be collected.
    Twin(CloudFrame),
}

/// The last stage of a depth pipeline.
pub(crate) struct Projector {
    backend: Backend,
}

impl Projector {
    pub(crate) fn new(device: &Device) -> Result<Self, DeviceError> {
        let backend = match device.gpu() {
            Some(gpu) => Backend::Kernels(Box::new(Kernels::new(gpu)?)),
            None => Backend::Twin(CloudFrame::default()),
        };
        Ok(Self { backend })
    }

    /// Queues the wanted outputs and their read-back. `settings` must be valid.
    pub(crate) fn submit(
        &mut self,
        settings: &CloudSettings,
        rays: &Rays,
        input: CloudInput<'_>,
        wanted: CloudOutputs,
    ) -> Result<(), DeviceError> {
        let color = input.color.filter(|_| settings.use_color);
        let sparse = CloudInput { color, ..input };
        let measured = input.measured.filter(|_| !settings.cloud_filled);
        let job = Job {
            settings,
            rays,
            wanted,
            organised: CloudInput { measured, ..sparse },
            sparse,
        };
        let packing = Packing {
            size: rays.size(),
            color: color.is_some(),
            padded: !settings.avoid_point_cloud_padding,
            voxel: settings.sparse_voxel as f32,
        };
        match &mut self.backend {
            Backend::Kernels(kernels) => kernels.submit(&job, packing)?,
            Backend::Twin(frame) => *frame = twin::project(&job, packing),
        }
        Ok(())
    }

    /// The outputs of the last [`submit`](Self::submit), once the device has finished. Only a frame
    /// that made that call may collect, or it could get those of one that failed.
    pub(crate) fn collect(&mut self) -> Result<CloudFrame, DeviceError> {
        match &mut self.backend {
            Backend::Kernels(kernels) => kernels.collect(),
            Backend::Twin(frame) => Ok(std::mem::take(frame)),
        }
    }
}

#[cfg(test)]
mod tests;
