//! Results in colours that a person can read, each with the legend that explains them.

mod caption;
mod legend;

pub(super) use legend::{Legend, Scale};

use crate::image::{Image, Rgb, Size};
use crate::stereo::PixelStatus;

pub(super) const BLACK: Rgb = [0; 3];
const WHITE: Rgb = [255; 3];
const GREY: Rgb = [110; 3];
const CYAN: Rgb = [0, 255, 255];

pub(super) struct Picture {
    pub(super) image: Image<Rgb>,
    pub(super) legend: Legend,
}

impl From<Image<Rgb>> for Picture {
    fn from(image: Image<Rgb>) -> Self {
        let legend = Legend::default();
        Self { image, legend }
    }
}

impl Picture {
    /// `values` on `scale`. Of `others`, which are for NaN, -inf and +inf, the legend has those that occur.
    fn scaled(values: &Image<f32>, scale: Option<Scale>, others: [(Rgb, &str); 3]) -> Self {
        let mut occurs = [false; 3];
        let image = values.map(|value| match &scale {
            Some(scale) if value.is_finite() => scale.color(value),
            _ => {
                let kind = usize::from(value.is_infinite()) + usize::from(value == f32::INFINITY);
                occurs[kind] = true;
                others[kind].0
            }
        });
        let shown = others.into_iter().zip(occurs).filter(|(_, occurs)| *occurs);
        let classes = shown
            .map(|((color, name), _)| (color, name.to_owned()))
            .collect();
        let legend = Legend { scale, classes };
        Self { image, legend }
    }

    pub(super) fn depth(metres: &Image<f32>) -> Self {
        Self::values(metres, Scale::spanning(&[metres], "m"))
    }

    /// A depth or the like, on a scale that other pictures may share.
    pub(super) fn values(values: &Image<f32>, scale: Option<Scale>) -> Self {
        Self::scaled(
            values,
            scale,
            [(BLACK, "none"), (WHITE, "too near"), (GREY, "too far")],
        )
    }

    pub(super) fn confidence(chances: &Image<f32>) -> Self {
        let scale = Scale::linear([0.0, 100.0], "%", |place| {
            colorous::VIRIDIS.eval_continuous(place)
        });
        Self::scaled(
            &chances.map(|chance| 100.0 * chance),
            Some(scale),
            [(BLACK, "none"); 3],
        )
    }

    /// `distances` are NaN where there is nothing to compare, and +inf for what is called `infinite`.
    pub(super) fn difference(
        distances: &Image<f32>,
        largest: f32,
        unit: &'static str,
        infinite: &str,
    ) -> Self {
        let heat = |place: f64| colorous::INFERNO.eval_continuous(0.25 + 0.75 * place.sqrt());
        let scale = (largest > 0.0).then(|| Scale::linear([0.0, largest], unit, heat));
        let distances = distances.map(|distance| if distance == 0.0 { f32::NAN } else { distance });
        let same = (BLACK, "equal, or in neither");
        Self::scaled(&distances, scale, [same, same, (CYAN, infinite)])
    }

    /// The legend gives each status's share.
    pub(super) fn status(codes: &Image<u8>) -> Self {
        // The colours of Paul Tol's schemes, which colour-blind eyes tell apart.
        const COLORS: [Rgb; PixelStatus::ALL.len() + 1] = [
            [34, 136, 51],
            [68, 119, 170],
            [51, 34, 136],
            [187, 187, 187],
            [170, 51, 119],
            [238, 102, 119],
            [238, 170, 34],
            WHITE,
            [102, 204, 238],
            BLACK,
            [170, 221, 153],
        ];
        let mut counts = [0; COLORS.len()];
        let image = codes.map(|code| {
            let class = usize::from(code).min(COLORS.len() - 1);
            counts[class] += 1;
            COLORS[class]
        });
        let names = PixelStatus::ALL
            .map(PixelStatus::name)
            .into_iter()
            .chain(["filled"]);
        let present = names
            .zip(COLORS)
            .zip(counts)
            .filter(|(_, count)| *count > 0);
        let classes = present.map(|((name, color), count)| {
            let percent = 100.0 * f64::from(count) / codes.size().area() as f64;
            (color, format!("{name} {percent:.1}%"))
        });
        let legend = Legend {
            scale: None,
            classes: classes.collect(),
        };
        Self { image, legend }
    }

    /// The two side by side, with lines along which a point must keep its place. A pair that
    /// `is_vertical` is shown turned over its diagonal.
    pub(super) fn rows(pair: &[Image<u8>; 2], is_vertical: bool) -> Self {
        const LINES: usize = 16;
        let [left, right] = (pair.each_ref()).map(|view| {
            if is_vertical {
                view.transposed()
            } else {
                view.clone()
            }
        });
        let Size { width, height } = left.size();
        let spacing = (height / LINES).max(4);
        let pixel = |x: usize, y: usize| match y % spacing == spacing / 2 {
            true => [[255, 220, 0], CYAN][y / spacing % 2],
            false => [[&left, &right][x / width][(x % width, y)]; 3],
        };
        Image::from_fn(Size::new(2 * width, height), pixel).into()
    }

    /// A time-of-flight sensor's amplitudes, which fall with the square of the distance.
    pub(super) fn infrared(amplitudes: &Image<u16>) -> Image<Rgb> {
        let bright = legend::quantiles(amplitudes.pixels().iter().map(|&level| level.into()));
        let bright = bright.map_or(1.0, |[_, high]| high.max(1.0));
        amplitudes.map(|level| [(255.0 * (f32::from(level) / bright).sqrt()) as u8; 3])
    }
}
