//! What a perfect sensor would measure, at the centre of each pixel of the left image.

use super::Scene;
use super::picture::rays;
use super::view::View;
use crate::camera::{Pinhole, Side};
use crate::image::Image;

/// The geometry at one time. Every pixel has one.
pub(crate) struct Truth {
    /// Metres along the optical axis.
    pub(crate) depth: Image<f32>,
    /// x_left - x_right, in pixels.
    pub(crate) disparity: Image<f32>,
    #[cfg(test)]
    pub(crate) things: Image<super::Thing>,
}

impl Scene {
    pub(crate) fn truth(&self, time: f64) -> Truth {
        let surfaces = surfaces(&self.view(Side::Left, time), self.rig().left);
        let at_one_metre = (self.rig().focal() * self.baseline) as f32;
        Truth {
            depth: surfaces.map(|(_, depth)| depth),
            disparity: surfaces.map(|(_, depth)| at_one_metre / depth),
            #[cfg(test)]
            things: surfaces.map(|(part, _)| self.motion.stage().parts[part].thing),
        }
    }

    /// The image and the true depth of another camera with square pixels, which stands at `pose` in
    /// the left one's frame.
    #[cfg(test)]
    pub(crate) fn seen_by(
        &self,
        camera: Pinhole,
        pose: nalgebra::Isometry3<f64>,
        time: f64,
    ) -> (Image<crate::image::Rgb>, Image<f32>) {
        let view = self.motion.view(pose, time);
        let depth = surfaces(&view, camera).map(|(_, depth)| depth);
        (
            super::picture::take((self.motion.stage(), &view), camera, self.noise, self.seed),
            depth,
        )
    }
}

/// Each pixel's part and depth.
pub(super) fn surfaces(view: &View, camera: Pinhole) -> Image<(usize, f32)> {
    let through = rays(camera);
    let ray = |x: usize, y: usize| through(x as f32, y as f32);
    view.scan(camera.size, ray, |sight, x, y| {
        let hit = sight.cast(ray(x, y));
        hit.map_or((0, f32::NAN), |hit| (hit.placed.index, hit.depth))
    })
}
