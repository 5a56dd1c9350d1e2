//! The organised cloud: a point for each pixel.

use super::points::Projector;
use super::{DepthConsumer, DepthOutput, DepthView};
use crate::cloud::{CloudSettings, Layout, Point, PointCloud};
use crate::gpu::{Footprint, Frame, OnDevice, OnHost, Result};
use crate::image::{Image, Pool, Size};

#[derive(Default)]
pub(crate) struct OrganisedCloud {
    projector: Projector,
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
    ) -> Result<()> {
        let (size, input) = (view.size, (view, settings.cloud_filled));
        let kernel = ("organised_cloud", size);
        let points = self.projector.launch(frame, kernel, input, &[])?;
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
        let cloud = PointCloud::organised(view.size, layout, points.pixels(), &self.pool);
        self.result = Some(cloud);
    }
}

impl DepthOutput for OrganisedCloud {
    type Value = PointCloud;

    fn take(&mut self) -> Option<PointCloud> {
        self.result.take()
    }
}
