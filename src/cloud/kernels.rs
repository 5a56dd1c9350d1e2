//! Launches `kernels/cloud`, and keeps the buffers.

use std::sync::Arc;

use bytemuck::Pod;

use super::{CloudFrame, CloudInput, CloudOutputs, Job, Packing, Point, Rays};
use crate::gpu::{Arg, Buffer, Defines, DeviceError, Gpu, HostBuffer, Kernel, source};
use crate::image::{Image, Size};

pub(super) struct Kernels {
    gpu: Gpu,
    depth_to_millimetres: Kernel,
    project_points: Kernel,
    thin_points: Kernel,
    rays: Option<RayTable>,
    millimetres: Option<HostBuffer<u16>>,
    points: Option<HostBuffer<Point>>,
    cells: Option<HostBuffer<Point>>,
    submitted: Option<(CloudOutputs, Packing)>,
}

struct RayTable {
    host: Arc<Image<[f32; 2]>>,
    device: Buffer<[f32; 2]>,
}

impl Kernels {
    pub(super) fn new(gpu: &Gpu) -> Result<Self, DeviceError> {
        let program = gpu.program(source!("cloud/project.cl"), &Defines::default())?;
        Ok(Self {
            gpu: gpu.clone(),
            depth_to_millimetres: program.kernel("depth_to_millimetres")?,
            project_points: program.kernel("project_points")?,
            thin_points: program.kernel("thin_points")?,
            rays: None,
            millimetres: None,
            points: None,
            cells: None,
            submitted: None,
        })
    }

    pub(super) fn submit(&mut self, job: &Job<'_>, packing: Packing) -> Result<(), DeviceError> {
        // A frame that was never collected still has its buffers mapped.
        if self.submitted.take().is_some() {
            (self.millimetres, self.points, self.cells) = (None, None, None);
        }
        self.submitted = Some((job.wanted, packing));
        self.upload_rays(job.rays)?;
        let (gpu, size) = (&self.gpu, packing.size);
        let rays = self.rays.as_ref().map(|table| &table.device);
        let launch = |kernel: &Kernel,
                      input: CloudInput<'_>,
                      items: Size,
                      output: &mut HostBuffer<Point>,
                      rest: &[&dyn Arg]| {
            let measured = input.measured.map(|plane| plane.on_device());
            let color = input.color.map(|plane| plane.on_device());
            let per_pixel = 4 + measured.map_or(0, |_| 1);
            let per_point = size_of::<Point>() + color.map_or(0, |_| 4) + rays.map_or(0, |_| 8);
            let traffic = per_pixel * size.area() + per_point * items.area();
            let (depth, pinhole) = (input.depth.on_device(), job.rays.coefficients());
            let shared: [&dyn Arg; 7] = [depth, &measured, &color, &rays, &pinhole, &size, output];
            let grid = kernel.per_pixel(items).moving(traffic);
            kernel.launch(grid, &[&shared, rest].concat())?;
            output.request()
        };

        if job.wanted.depth_mm {
            let (kernel, count) = (&self.depth_to_millimetres, size.area());
            let output = sized(gpu, &mut self.millimetres, count)?;
            let grid = kernel.cover([count, 1], [256, 1]).moving(6 * count);
            let depth = job.organised.depth.on_device();
            kernel.launch(grid, &[depth, output, &(count as i32)])?;
            output.request()?;
        }
        if job.wanted.cloud {
            let output = sized(gpu, &mut self.points, size.area())?;
            launch(&self.project_points, job.organised, size, output, &[])?;
        }
        if job.wanted.sparse_cloud {
            let (cells, stride) = (job.settings.cells(size), job.settings.sparse_stride as i32);
            let output = sized(gpu, &mut self.cells, cells.area())?;
            let rest: [&dyn Arg; 3] = [&cells, &stride, &job.settings.tolerance()];
            launch(&self.thin_points, job.sparse, cells, output, &rest)?;
        }
        Ok(())
    }

    pub(super) fn collect(&mut self) -> Result<CloudFrame, DeviceError> {
        let Some((wanted, packing)) = self.submitted else {
            return Ok(CloudFrame::default());
        };
        let image = |pixels: &[u16]| Image::copied(packing.size, pixels);
        let frame = CloudFrame {
            depth_mm: read(&mut self.millimetres, wanted.depth_mm, image)?,
            cloud: read(&mut self.points, wanted.cloud, |p| packing.organised(p))?,
            sparse_cloud: read(&mut self.cells, wanted.sparse_cloud, |p| packing.sparse(p))?,
        };
        self.submitted = None;
        Ok(frame)
    }

    fn upload_rays(&mut self, rays: &Rays) -> Result<(), DeviceError> {
        self.rays = match (rays, self.rays.take()) {
            (Rays::Pinhole(_), _) => None,
            (Rays::Table(host), Some(known)) if Arc::ptr_eq(host, &known.host) => Some(known),
            (Rays::Table(host), _) => Some(RayTable {
                host: host.clone(),
                device: self.gpu.buffer_from(host.pixels())?,
            }),
        };
        Ok(())
    }
}

/// The buffer in `slot`, made anew if it has another length.
fn sized<'a, T: Pod>(
    gpu: &Gpu,
    slot: &'a mut Option<HostBuffer<T>>,
    len: usize,
) -> Result<&'a mut HostBuffer<T>, DeviceError> {
    let kept = slot.take().filter(|buffer| buffer.len() == len);
    Ok(slot.insert(kept.map_or_else(|| gpu.host_buffer(len), Ok)?))
}

fn read<T: Pod, R>(
    slot: &mut Option<HostBuffer<T>>,
    wanted: bool,
    view: impl FnOnce(&[T]) -> R,
) -> Result<Option<R>, DeviceError> {
    let buffer = slot.as_mut().filter(|_| wanted);
    buffer.map(|buffer| buffer.read(view)).transpose()
}
