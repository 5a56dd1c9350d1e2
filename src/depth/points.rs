//! What the clouds share: `kernels/depth/points.cl`, and its reference.
//!
//! The device makes points of 16 bytes. Padding is added, and empty cells are dropped, in the one
//! copy that takes them to the host, so neither crosses the bus.

use super::{DepthView, InversePinhole};
use crate::cloud::Point;
use crate::gpu::{
    Arg, Buffer, Cached, Defines, Frame, Grid, OnDevice, OnHost, Program, Result, Slot, args,
    source,
};
use crate::image::Size;

const NO_POINT: [f32; 3] = [f32::from_bits(0x7fc0_0000); 3];

#[derive(Default)]
pub(super) struct Projector {
    program: Cached<(), Program>,
    points: Slot<Point>,
}

impl Projector {
    /// Launches a kernel that takes the view and then `rest`, and makes a point for each of `items`.
    pub(super) fn launch(
        &mut self,
        frame: &mut Frame,
        (name, items): (&'static str, Size),
        (view, with_filled): (&DepthView<OnDevice>, bool),
        rest: &[&dyn Arg],
    ) -> Result<Buffer<Point>> {
        let source = source!(
            "depth/pinhole.cl",
            "depth/points.cl",
            "depth/organised_cloud.cl",
            "depth/sparse_cloud.cl"
        );
        let build = || frame.gpu().program(source, &Defines::default());
        let program = self.program.get((), build)?;
        let points = self.points.output_buffer(frame.gpu(), items.area())?;
        let (table, pinhole) = (view.rays.as_ref(), InversePinhole::from(view.pinhole));
        let measured = view.deviation.as_ref().filter(|_| !with_filled);
        let per_pixel = 4 + measured.map_or(0, |_| 1);
        let per_point = view.color.as_ref().map_or(0, |_| 4) + table.map_or(0, |_| 8);
        let traffic = per_pixel * view.size.area() + per_point * items.area() + points.bytes();
        let args = args! {
            view.depth, measured, view.color, table, pinhole, view.size, points, rest
        };
        frame.launch(program, name, Grid::per_pixel(items).moving(traffic), &args);
        Ok(points)
    }
}

impl DepthView<OnHost> {
    /// A pixel's depth, or infinity if it gives no point.
    pub(super) fn distance_at(&self, pixel: (usize, usize), with_filled: bool) -> f32 {
        let counts = with_filled || self.deviation.as_ref().is_none_or(|is| is[pixel] != 0);
        match self.depth[pixel] {
            z if z > 0.0 && counts => z,
            _ => f32::INFINITY,
        }
    }

    pub(super) fn point_at(&self, (x, y): (usize, usize), z: f32) -> Point {
        let [right, down] = match &self.rays {
            None => InversePinhole::from(self.pinhole).ray(x as f32, y as f32),
            Some(table) => table[(x, y)],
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
