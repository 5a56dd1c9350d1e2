//! Launches `kernels/cloud`, and keeps the buffers.

use std::sync::Arc;

use super::{CloudFrame, CloudInput, Job, Packing, Point, Rays};
use crate::gpu::{Arg, Buffer, Defines, DeviceError, Gpu, Kernel, Output, source};
use crate::image::{Image, Size};

pub(super) struct Kernels {
    gpu: Gpu,
    depth_to_millimetres: Kernel,
    project_points: Kernel,
    thin_points: Kernel,
    rays: Option<RayTable>,
    millimetres: Output<u16>,
    points: Output<Point>,
    cells: Output<Point>,
    submitted: Option<Packing>,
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
            millimetres: Output::default(),
            points: Output::default(),
            cells: Output::default(),
            submitted: None,
        })
    }

    pub(super) fn submit(&mut self, job: &Job<'_>, packing: Packing) -> Result<(), DeviceError> {
        self.upload_rays(job.rays)?;
        let (gpu, size, cells) = (&self.gpu, packing.size, job.settings.cells(packing.size));
        self.millimetres.provide(gpu, size, job.wanted.depth_mm)?;
        self.points.provide(gpu, size, job.wanted.cloud)?;
        self.cells.provide(gpu, cells, job.wanted.sparse_cloud)?;
        let rays = self.rays.as_ref().map(|table| &table.device);
        let launch = |kernel: &Kernel,
                      input: CloudInput<'_>,
                      items: Size,
                      output: &mut Output<Point>,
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
            let grid = kernel.cover([count, 1], [256, 1]).moving(6 * count);
            let depth = job.organised.depth.on_device();
            kernel.launch(grid, &[depth, &self.millimetres, &(count as i32)])?;
            self.millimetres.request()?;
        }
        if job.wanted.cloud {
            launch(
                &self.project_points,
                job.organised,
                size,
                &mut self.points,
                &[],
            )?;
        }
        if job.wanted.sparse_cloud {
            let stride = job.settings.sparse_stride as i32;
            let rest: [&dyn Arg; 3] = [&cells, &stride, &job.settings.tolerance()];
            launch(&self.thin_points, job.sparse, cells, &mut self.cells, &rest)?;
        }
        self.submitted = Some(packing);
        Ok(())
    }

    pub(super) fn collect(&mut self) -> Result<CloudFrame, DeviceError> {
        let Some(packing) = self.submitted.take() else {
            return Ok(CloudFrame::default());
        };
        Ok(CloudFrame {
            depth_mm: self.millimetres.collect()?,
            cloud: self.points.read(|points| packing.organised(points))?,
            sparse_cloud: self.cells.read(|cells| packing.sparse(cells))?,
        })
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
