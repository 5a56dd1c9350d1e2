//! Turns an image so that the search runs leftwards along its rows.

use crate::image::Image;
use crate::stereo::plan::Shape;

pub(super) fn transpose<T: Copy>(shape: &Shape, image: &Image<T>) -> Image<T> {
    match shape.vertical {
        true => image.transposed(),
        false => image.clone(),
    }
}

pub(super) fn mirror<T: Copy>(image: &Image<T>) -> Image<T> {
    Image::from_fn(image.size(), |x, y| image[(image.size().width - 1 - x, y)])
}
