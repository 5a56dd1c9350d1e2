//! The organised cloud: a point for each pixel.

use super::{DepthConsumer, DepthOutput, DepthView};
use crate::cloud::{CloudSettings, Layout, Point, PointCloud};
use crate::gpu::{
    Cached, Defines, DeviceError, Footprint, Frame, Kernel, OnDevice, OnHost, Slot, Source, source,
};
use crate::image::{Image, Pool, Size};

const SOURCE: Source = source!(
    "depth/pinhole.cl",
    "depth/points.cl",
    "depth/organised_cloud.cl"
);

#[derive(Default)]
pub(crate) struct OrganisedCloud {
    kernel: Cached<(), Kernel>,
    points: Slot<Point>,
    pool: Pool<u8>,
    result: Option<PointCloud>,
}

impl DepthConsumer for OrganisedCloud {
    fn uses_color(&self) -> bool {
        true
    }

    fn footprint(&self, size: Size, _: &CloudSettings) -> Footprint {
        Footprint::output(size_of::<Point>() * size.area())
    }

    fn launch<'a>(
        &'a mut self,
        frame: &mut Frame<'a>,
        view: &DepthView<OnDevice>,
        settings: &CloudSettings,
    ) -> Result<(), DeviceError> {
        let program = || frame.gpu().program(SOURCE, &Defines::default());
        let kernel = self
            .kernel
            .get((), || program()?.kernel("organised_cloud"))?;
        let (size, points) = (
            view.size,
            self.points.host_buffer(frame.gpu(), view.size.area())?,
        );
        view.project(frame, kernel, settings.cloud_filled, (&points, size), &[]);
        let layout = Layout::new(view.color.is_some(), !settings.avoid_point_cloud_padding);
        let (result, pool) = (&mut self.result, &self.pool);
        frame.download(&points, move |points| {
            *result = Some(PointCloud::organised(size, layout, points, pool))
        });
        Ok(())
    }

    fn reference(&mut self, view: &DepthView<OnHost>, settings: &CloudSettings) {
        let point = |x, y| view.point_at((x, y), view.distance_at((x, y), settings.cloud_filled));
        let points = Image::from_fn(view.size, point);
        let layout = Layout::new(view.color.is_some(), !settings.avoid_point_cloud_padding);
        self.result = Some(PointCloud::organised(
            view.size,
            layout,
            points.pixels(),
            &self.pool,
        ));
    }
}

impl DepthOutput for OrganisedCloud {
    type Value = PointCloud;

    fn take(&mut self) -> Option<PointCloud> {
        self.result.take()
    }
}
