//! Where the left image's points are in another view, for tests.

use nalgebra::{Isometry3, Point2, Point3};

use super::Scene;
use super::view::View;
use crate::camera::Side;
use crate::image::Image;

/// Where each pixel's point is in a second view.
pub(crate) struct Flow {
    /// Pixels right and down; given for hidden points too.
    pub(crate) shift: Image<[f32; 2]>,
    /// Metres that the point moves in the optical frame, the camera's own motion included.
    pub(crate) travel: Image<[f32; 3]>,
    /// Whether the point is inside the second image, with nothing in front of it.
    pub(crate) visible: Image<bool>,
}

impl Scene {
    /// From the left image at one time to the left image at another.
    pub(crate) fn flow(&self, from: f64, to: f64) -> Flow {
        self.follow(&self.view(Side::Left, from), &self.view(Side::Left, to))
    }

    /// The left image's pixels that the right camera sees too.
    pub(crate) fn seen_by_both(&self, time: f64) -> Image<bool> {
        let [left, right] = [Side::Left, Side::Right].map(|side| self.view(side, time));
        self.follow(&left, &right).visible
    }

    fn follow(&self, first: &View, second: &View) -> Flow {
        let (pinhole, surfaces) = (
            self.rig().left,
            super::truth::surfaces(first, self.rig().left),
        );
        let mut moves = vec![Isometry3::identity(); self.motion.stage().parts.len()];
        for (before, after) in first.parts.iter().zip(&second.parts) {
            moves[before.index] = after.camera_from_part * before.camera_from_part.inverse();
        }
        let pixel = |x: usize, y: usize| Point2::new(x as f64, y as f64);
        let paths: Image<[Point3<f64>; 2]> = Image::from_fn(self.size, |x, y| {
            let (part, depth) = surfaces[(x, y)];
            let start = pinhole.unproject(pixel(x, y), depth.into());
            [start, moves[part] * start]
        });
        let arrival = |x, y| pinhole.project(paths[(x, y)][1]);
        let mut visible = Image::filled(self.size, false);
        // Neighbours land near each other, so a run of them shares the search for parts in sight.
        let runs = paths
            .pixels()
            .chunks(32)
            .zip(visible.pixels_mut().chunks_mut(32));
        for (paths, visible) in runs {
            let towards =
                |[_, end]: &[Point3<f64>; 2]| [end.x / end.z, end.y / end.z].map(|v| v as f32);
            let rays: Vec<_> = paths.iter().map(towards).collect();
            let sight = second.sight(&rays, 1e-4);
            for ((&[_, end], ray), visible) in paths.iter().zip(rays).zip(visible) {
                let within = |at: f64, extent: usize| (-0.5..extent as f64 - 0.5).contains(&at);
                let at = pinhole.project(end);
                *visible = within(at.x, self.size.width)
                    && within(at.y, self.size.height)
                    && sight
                        .cast(ray)
                        .is_some_and(|hit| (f64::from(hit.depth) / end.z - 1.0).abs() < 1e-3);
            }
        }
        Flow {
            shift: Image::from_fn(self.size, |x, y| {
                (arrival(x, y) - pixel(x, y)).cast().into()
            }),
            travel: paths.map(|[start, end]| (end - start).cast().into()),
            visible,
        }
    }
}
