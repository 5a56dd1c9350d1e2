//! `kernels/cloud` in plain Rust.

use super::{CloudFrame, CloudInput, Job, Packing, Point, Rays};
use crate::image::Image;

const NO_POINT: [f32; 3] = [f32::from_bits(0x7fc0_0000); 3];

pub(super) fn project(job: &Job<'_>, packing: Packing) -> CloudFrame {
    let Job { wanted, rays, .. } = *job;
    let depth_mm = || Image::copied(rays.size(), job.organised.depth.on_host()).map(millimetres);
    let cloud = || {
        let input = job.organised;
        let point = |x, y| point_at(input, rays, (x, y), distance_at(input, rays, (x, y)));
        packing.organised(Image::from_fn(rays.size(), point).pixels())
    };
    let sparse_cloud = || {
        let cells = job.settings.cells(rays.size());
        packing.sparse(Image::from_fn(cells, |x, y| nearest_surface(job, (x, y))).pixels())
    };
    CloudFrame {
        depth_mm: wanted.depth_mm.then(depth_mm),
        cloud: wanted.cloud.then(cloud),
        sparse_cloud: wanted.sparse_cloud.then(sparse_cloud),
    }
}

fn millimetres(depth: f32) -> u16 {
    u16::try_from((depth * 1000.0 + 0.5) as i32).unwrap_or(0)
}

fn distance_at(input: CloudInput<'_>, rays: &Rays, (x, y): (usize, usize)) -> f32 {
    let pixel = y * rays.size().width + x;
    let measured = input.measured.is_none_or(|m| m.on_host()[pixel] != 0);
    match input.depth.on_host()[pixel] {
        z if z > 0.0 && measured => z,
        _ => f32::INFINITY,
    }
}

fn point_at(input: CloudInput<'_>, rays: &Rays, (x, y): (usize, usize), z: f32) -> Point {
    let [cx, cy, per_column, per_row] = rays.coefficients();
    let [right, down] = match rays {
        Rays::Pinhole(_) => [(x as f32 - cx) * per_column, (y as f32 - cy) * per_row],
        Rays::Table(table) => table[(x, y)],
    };
    let pixel = y * rays.size().width + x;
    Point {
        position: if z.is_finite() {
            [right * z, down * z, z]
        } else {
            NO_POINT
        },
        color: input.color.map_or([0; 4], |color| color.on_host()[pixel]),
    }
}

fn nearest_surface(job: &Job<'_>, (column, row): (usize, usize)) -> Point {
    let (input, rays, size) = (job.sparse, job.rays, job.rays.size());
    let (stride, tolerance) = (job.settings.sparse_stride, job.settings.tolerance());
    let (left, top) = (column * stride, row * stride);
    let (mut chosen, mut nearest) = ((left, top), f32::INFINITY);
    for y in top..(top + stride).min(size.height - 1) {
        for x in left..(left + stride).min(size.width - 1) {
            let block = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)];
            let depths = block.map(|pixel| distance_at(input, rays, pixel));
            let low = depths.into_iter().fold(f32::INFINITY, f32::min);
            let on_surface = depths
                .iter()
                .all(|z| z.is_finite() && *z <= low * tolerance);
            if on_surface && depths[0] * tolerance < nearest {
                (chosen, nearest) = ((x, y), depths[0]);
            }
        }
    }
    point_at(input, rays, chosen, nearest)
}
