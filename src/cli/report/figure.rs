//! A picture within the page, with its legend.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};

use super::prose;
use crate::cli::pictures::{Legend, Picture};
use crate::files::{self, ImageFormat};
use crate::image::{Image, Rgb, Size};

/// Larger pictures are thinned out, to keep the page small.
const MAX_SIDE: usize = 1000;

/// How a picture is stored and laid out.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::cli) enum Style {
    /// Its colours are those of its legend.
    Exact,
    Photograph,
    /// Two photographs, across the page.
    Pair,
}

/// Every so many pixels of `image`. A mean of depths or of codes would be neither.
pub(super) fn thinned<T: Copy>(image: &Image<T>) -> Image<T> {
    let Size { width, height } = image.size();
    let step = width.max(height).div_ceil(MAX_SIDE).max(1);
    Image::from_fn(image.size().blocks(step), |x, y| {
        image[(step * x, step * y)]
    })
}

pub(in crate::cli) fn figure(caption: &str, picture: &Picture, style: Style) -> Markup {
    let bytes = match style {
        Style::Exact => files::png(&thinned(&picture.image)),
        _ => files::encode_image(&picture.image, ImageFormat::Jpeg),
    };
    let kind = if style == Style::Exact { "png" } else { "jpeg" };
    let data =
        BASE64_STANDARD.encode(bytes.expect("a thinned picture is within the codecs' limits"));
    html! {
        figure.wide[style == Style::Pair] {
            figcaption { (prose(caption)) }
            img alt=(caption) src={ "data:image/" (kind) ";base64," (data) };
            (legend(&picture.legend))
        }
    }
}

pub(super) fn css([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn legend(legend: &Legend) -> Markup {
    html! {
        @if let Some(scale) = &legend.scale {
            @let stops = Vec::from_iter((0..=16u8).map(|stop| css(scale.color_at(f32::from(stop) / 16.0))));
            div.bar style={ "background: linear-gradient(to right, " (stops.join(", ")) ")" } {}
            div.labels { @for label in scale.labels() { span { (label) } } }
        }
        (classes(legend.classes.iter().map(|(color, name)| (css(*color), name.as_str()))))
    }
}

/// Names, each beside its colour.
pub(super) fn classes<'a>(entries: impl IntoIterator<Item = (String, &'a str)>) -> Markup {
    html! {
        div.classes {
            @for (color, name) in entries { span { i style={ "background: " (color) } {} (name) } }
        }
    }
}
