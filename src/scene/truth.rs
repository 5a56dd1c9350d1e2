//! What a perfect sensor would measure, at the centre of each pixel of the left image.

use super::Scene;
use super::picture::rays;
use super::view::View;
use crate::camera::Side;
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
        let surfaces = self.surfaces(&self.view(Side::Left, time));
        let at_one_metre = (self.rig().focal() * self.baseline) as f32;
        Truth {
            depth: surfaces.map(|(_, depth)| depth),
            disparity: surfaces.map(|(_, depth)| at_one_metre / depth),
            #[cfg(test)]
            things: surfaces.map(|(part, _)| super::room::PARTS[part].thing),
        }
    }

    /// Each pixel's part and depth.
    pub(super) fn surfaces(&self, view: &View) -> Image<(usize, f32)> {
        let through = rays(self.rig().left);
        let ray = |x: usize, y: usize| through(x as f32, y as f32);
        view.scan(self.size, ray, |sight, x, y| {
            let hit = sight.cast(ray(x, y));
            hit.map_or((0, f32::NAN), |hit| (hit.placed.index, hit.depth))
        })
    }
}
