//! The sparse cloud: one measured point of the nearest surface in each cell of a grid.

use super::points::Projector;
use super::{DepthConsumer, DepthOutput, DepthView};
use crate::cloud::{CloudSettings, Layout, Point, PointCloud};
use crate::gpu::{Footprint, Frame, OnDevice, OnHost, Result, args};
use crate::image::{Image, Pool, Size};

#[derive(Default)]
pub(crate) struct SparseCloud {
    projector: Projector,
    pool: Pool<u8>,
    result: Option<PointCloud>,
}

impl DepthConsumer for SparseCloud {
    fn uses_color(&self) -> bool {
        true
    }

    fn footprint(&self, size: Size, settings: &CloudSettings) -> Footprint {
        Footprint::output(size_of::<Point>() * size.blocks(settings.sparse_stride).area())
    }

    fn launch<'a>(
        &'a mut self,
        frame: &mut Frame<'a>,
        view: &DepthView<OnDevice>,
        settings: &CloudSettings,
    ) -> Result<()> {
        let cells = view.size.blocks(settings.sparse_stride);
        let (kernel, input) = (("sparse_cloud", cells), (view, false));
        let rest = args! { cells, settings.sparse_stride, tolerance(settings) };
        let points = self.projector.launch(frame, kernel, input, &rest)?;
        let layout = Layout::new(view.color.is_some(), false);
        let voxel = settings.sparse_voxel as f32;
        let (result, pool) = (&mut self.result, &self.pool);
        frame.download(&points, move |points| {
            *result = Some(PointCloud::sparse(layout, points, voxel, pool))
        });
        Ok(())
    }

    fn reference(&mut self, view: &DepthView<OnHost>, settings: &CloudSettings) {
        let cells = view.size.blocks(settings.sparse_stride);
        let points = Image::from_fn(cells, |x, y| nearest_surface(view, settings, (x, y)));
        let layout = Layout::new(view.color.is_some(), false);
        let voxel = settings.sparse_voxel as f32;
        let cloud = PointCloud::sparse(layout, points.pixels(), voxel, &self.pool);
        self.result = Some(cloud);
    }
}

impl DepthOutput for SparseCloud {
    type Value = PointCloud;

    fn take(&mut self) -> Option<PointCloud> {
        self.result.take()
    }
}

fn tolerance(settings: &CloudSettings) -> f32 {
    1.0 + settings.sparse_edge_step as f32
}

fn nearest_surface(
    view: &DepthView<OnHost>,
    settings: &CloudSettings,
    (column, row): (usize, usize),
) -> Point {
    let (stride, tolerance) = (settings.sparse_stride, tolerance(settings));
    let (left, top) = (column * stride, row * stride);
    let (mut chosen, mut nearest) = ((left, top), f32::INFINITY);
    for y in top..(top + stride).min(view.size.height - 1) {
        for x in left..(left + stride).min(view.size.width - 1) {
            let block = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)];
            let depths = block.map(|pixel| view.distance_at(pixel, false));
            let low = depths.into_iter().fold(f32::INFINITY, f32::min);
            let on_surface = depths
                .iter()
                .all(|z| z.is_finite() && *z <= low * tolerance);
            if on_surface && depths[0] * tolerance < nearest {
                (chosen, nearest) = ((x, y), depths[0]);
            }
        }
    }
    view.point_at(chosen, nearest)
}
