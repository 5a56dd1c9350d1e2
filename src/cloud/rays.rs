//! Where each pixel looks.

use std::sync::Arc;

use crate::camera::Pinhole;
use crate::image::{Image, Size};

/// The direction (x/z, y/z) of each pixel.
#[derive(Clone, Debug)]
pub(crate) enum Rays {
    /// A rectified image.
    Pinhole(Pinhole),
    /// Any lens. The table is uploaded again only when it is another allocation.
    Table(Arc<Image<[f32; 2]>>),
}

impl Rays {
    pub(super) fn size(&self) -> Size {
        match self {
            Self::Pinhole(pinhole) => pinhole.size,
            Self::Table(table) => table.size(),
        }
    }

    /// cx, cy, 1/fx and 1/fy, since devices do not divide alike. Unused with a table.
    pub(super) fn coefficients(&self) -> [f32; 4] {
        match self {
            Self::Pinhole(p) => [p.cx, p.cy, p.fx.recip(), p.fy.recip()].map(|value| value as f32),
            Self::Table(_) => [0.0; 4],
        }
    }
}
