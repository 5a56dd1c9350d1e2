//! Arithmetic that every device rounds alike, and the way from the view to a pixel.

use crate::depth::DepthView;
use crate::depth::floor::layout::Camera;
use crate::gpu::OnHost;

pub(super) type Vector = nalgebra::Vector3<f32>;

/// Newton's method, for a positive value.
pub(super) fn inverse_root(value: f32) -> f32 {
    let guess = f32::from_bits(0x5f37_59df - (value.to_bits() >> 1));
    (0..3).fold(guess, |root, _| root * (1.5 - 0.5 * value * root * root))
}

/// For either sign. What is nearly zero gives zero.
pub(super) fn inverse(value: f32) -> f32 {
    if value.abs() > 1e-12 {
        let root = inverse_root(value.abs());
        root.copysign(value) * root
    } else {
        0.0
    }
}

/// The pixel that shows a place in the view.
pub(super) struct Seen {
    pub(super) ray: Vector,
    pub(super) depth: f32,
    pub(super) code: u8,
    pub(super) is_saturated: bool,
}

impl Camera {
    /// The ray through a place in the view, which runs from 0 to 1 across and upwards.
    pub(super) fn ray(&self, across: f32, upward: f32) -> Vector {
        let along = |i: usize| self.corner[i] + across * self.across[i] + upward * self.upward[i];
        Vector::new(along(0), along(1), 1.0)
    }

    /// A lens is undone in one step from the pinhole's pixel.
    pub(super) fn look(&self, view: &DepthView<OnHost>, across: f32, upward: f32) -> Option<Seen> {
        let holding = |place: [f32; 2]| {
            let is_inside = |i: usize, extent: i32| (0.0..extent as f32).contains(&place[i]);
            (is_inside(0, self.width) && is_inside(1, self.height))
                .then(|| place.map(|at| at as usize))
        };
        let aim = self.ray(across, upward);
        let mut pixel = holding([0, 1].map(|i| aim[i] * self.focal[i] + self.centre[i] + 0.5))?;
        if let Some(rays) = &view.rays {
            let miss = |i: usize| (aim[i] - rays[pixel.into()][i]) * self.focal[i];
            pixel = holding([0, 1].map(|i| pixel[i] as f32 + 0.5 + miss(i)))?;
        }
        let [x, y] = match &view.rays {
            Some(rays) => rays[pixel.into()],
            None => [0, 1].map(|i| (pixel[i] as f32 - self.centre[i]) * self.inverse_focal[i]),
        };
        let pixel: (usize, usize) = pixel.into();
        Some(Seen {
            ray: Vector::new(x, y, 1.0),
            depth: view.depth[pixel],
            code: view.deviation.as_ref().map_or(1, |codes| codes[pixel]),
            is_saturated: view.saturated.as_ref().is_some_and(|is| is[pixel] != 0),
        })
    }
}
