//! A legend drawn below its picture, for a file that has no page around it.

use std::convert::Infallible;

use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::ascii::FONT_7X13;
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::{
    DrawTarget, Drawable, OriginDimensions, Pixel, Point, RgbColor, Size as Extent,
};
use embedded_graphics::primitives::Rectangle;
use embedded_graphics::text::{Baseline, Text};

use super::{Legend, Picture};
use crate::image::{Image, MAX_PIXELS, MAX_SIDE, Rgb, Size};

const GROUND: Rgb = [40, 40, 46];
const MARGIN: i32 = 8;
const LETTER: i32 = FONT_7X13.character_size.width as i32;
const LINE: i32 = 18;
const SWATCH: u32 = 12;
/// A legend needs this many columns. Under a picture of several times as many, it is enlarged.
const WIDTHS: (usize, usize) = (300, 640);

/// Rows of this width, which grow to hold what is drawn.
struct Strip(usize, Vec<Rgb>);

impl Picture {
    pub(in crate::cli) fn with_legend(&self) -> Image<Rgb> {
        let Size { width, height } = self.image.size();
        let (zoom, columns) = ((width / WIDTHS.1).max(1), width.max(WIDTHS.0));
        let mut strip = Strip(columns.div_ceil(zoom), Vec::new());
        let rows = height + zoom * strip.draw(&self.legend) as usize;
        // The largest images leave no room for it.
        let rows = rows.min(MAX_SIDE).min(MAX_PIXELS / columns);
        Image::from_fn(Size::new(columns, rows), |x, y| {
            match y.checked_sub(height) {
                Some(y) => *strip
                    .1
                    .get(y / zoom * strip.0 + x / zoom)
                    .unwrap_or(&GROUND),
                None => *self.image.row(y).get(x).unwrap_or(&GROUND),
            }
        })
    }
}

impl Strip {
    /// Gives the height that it has taken.
    fn draw(&mut self, legend: &Legend) -> i32 {
        let (span, mut at) = (self.0 as i32 - 2 * MARGIN, Point::new(MARGIN, MARGIN));
        let length = |text: &str| LETTER * text.trim_end().len() as i32;
        if let Some(scale) = &legend.scale {
            for x in 0..span {
                self.swatch(
                    at + Point::new(x, 0),
                    1,
                    scale.color_at(x as f32 / span as f32),
                );
            }
            // The outer labels end at the bar's ends.
            for (quarter, label) in (0..).zip(scale.labels()) {
                self.text(
                    at + Point::new((span - length(&label)) * quarter / 4, LINE - 3),
                    &label,
                );
            }
            at.y += 2 * LINE;
        }
        for (color, name) in &legend.classes {
            if at.x + LINE + length(name) > MARGIN + span {
                at = Point::new(MARGIN, at.y + LINE);
            }
            self.swatch(at, SWATCH, *color);
            self.text(at + Point::new(LINE, 0), name);
            at.x += 2 * LINE + length(name);
        }
        at.y + if legend.classes.is_empty() {
            0
        } else {
            LINE + 2
        }
    }

    fn swatch(&mut self, at: Point, width: u32, [r, g, b]: Rgb) {
        let area = Rectangle::new(at, Extent::new(width, SWATCH));
        let Ok(()) = self.fill_solid(&area, Rgb888::new(r, g, b));
    }

    fn text(&mut self, at: Point, text: &str) {
        let style = MonoTextStyle::new(&FONT_7X13, Rgb888::WHITE);
        let Ok(_) = Text::with_baseline(text, at, style, Baseline::Top).draw(self);
    }
}

impl OriginDimensions for Strip {
    fn size(&self) -> Extent {
        Extent::new(self.0 as u32, MAX_SIDE as u32)
    }
}

impl DrawTarget for Strip {
    type Color = Rgb888;
    type Error = Infallible;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(
        &mut self,
        pixels: I,
    ) -> Result<(), Infallible> {
        for Pixel(Point { x, y }, color) in pixels {
            if (0..self.0 as i32).contains(&x) {
                let place = y as usize * self.0 + x as usize;
                self.1.resize(self.1.len().max(place + 1), GROUND);
                self.1[place] = [color.r(), color.g(), color.b()];
            }
        }
        Ok(())
    }
}
