//! What the clouds share: `kernels/depth/points.cl`, and its reference.
//!
//! The device makes points of 16 bytes. Padding is added, and empty cells are dropped, in the one
//! copy that takes them to the host, so neither crosses the bus.

use super::{DepthView, InversePinhole, Rays};
use crate::cloud::Point;
use crate::gpu::{Arg, Buffer, Frame, Kernel, OnDevice, OnHost};
use crate::image::Size;

const NO_POINT: [f32; 3] = [f32::from_bits(0x7fc0_0000); 3];

impl DepthView<OnDevice> {
    /// Launches a kernel that makes `items` of `points`, and takes the view and then `rest`.
    pub(super) fn project(
        &self,
        frame: &mut Frame,
        kernel: &Kernel,
        with_filled: bool,
        (points, items): (&Buffer<Point>, Size),
        rest: &[&dyn Arg],
    ) {
        let (table, pinhole) = match &self.rays {
            Rays::Pinhole(pinhole) => (None, *pinhole),
            Rays::Table(table) => (Some(table), InversePinhole::default()),
        };
        let measured = self.measured.as_ref().filter(|_| !with_filled);
        let per_pixel = 4 + measured.map_or(0, |_| 1);
        let per_point =
            size_of::<Point>() + self.color.as_ref().map_or(0, |_| 4) + table.map_or(0, |_| 8);
        let traffic = per_pixel * self.size.area() + per_point * items.area();
        let view: [&dyn Arg; 7] = [
            &self.depth,
            &measured,
            &self.color,
            &table,
            &pinhole,
            &self.size,
            points,
        ];
        frame.launch(
            kernel,
            kernel.per_pixel(items).moving(traffic),
            &[&view, rest].concat(),
        );
    }
}

impl DepthView<OnHost> {
    /// A pixel's depth, or infinity if it gives no point.
    pub(super) fn distance_at(&self, pixel: (usize, usize), with_filled: bool) -> f32 {
        let counts = with_filled
            || self
                .measured
                .as_ref()
                .is_none_or(|measured| measured[pixel] != 0);
        match self.depth[pixel] {
            z if z > 0.0 && counts => z,
            _ => f32::INFINITY,
        }
    }

    pub(super) fn point_at(&self, (x, y): (usize, usize), z: f32) -> Point {
        let [right, down] = match &self.rays {
            Rays::Pinhole(pinhole) => pinhole.ray(x as f32, y as f32),
            Rays::Table(table) => table[(x, y)],
        };
        Point {
            position: if z.is_finite() {
                [right * z, down * z, z]
            } else {
                NO_POINT
            },
            color: self.color.as_ref().map_or([0; 4], |color| color[(x, y)]),
        }
    }
}
