//! A message as a grid of numbers, and the difference of two such grids.

use anyhow::{Context, bail, ensure};

use crate::image::{Image, Rgb, Size};
use crate::messages::{CameraInfo, DisparityImage, ImageMessage, Message, PointCloud2};

/// The types that [`Grid::decode`] takes.
pub(crate) const TYPES: [&str; 4] = [
    ImageMessage::TYPE,
    DisparityImage::TYPE,
    PointCloud2::TYPE,
    CameraInfo::TYPE,
];

/// The state of a pixel that has a value. A point with a colour has that as its state, above this.
const VALID: u32 = 4;

/// A pixel's values, and its state.
type Pixel<'a> = (&'a [f32], u32);

pub(crate) struct Grid {
    /// All of the message that is neither stamp nor pixel, which must be equal.
    form: String,
    size: Size,
    channels: usize,
    values: Vec<f32>,
    /// Why a pixel has no value, or from [`VALID`] on, that it has one.
    states: Vec<u32>,
}

/// How one frame differs between the bags.
pub(crate) struct Difference {
    size: Size,
    /// For each pixel, the distance between its two values. It is NaN if neither bag has one, and
    /// infinite if its state changed.
    distances: Vec<f32>,
}

impl Grid {
    pub(crate) fn decode(type_name: &str, cdr: &[u8]) -> anyhow::Result<Self> {
        match type_name {
            ImageMessage::TYPE => Self::image(&ImageMessage::from_cdr(cdr)?, f32::NEG_INFINITY),
            DisparityImage::TYPE => {
                let disparity = DisparityImage::from_cdr(cdr)?;
                let mut grid = Self::image(&disparity.image, disparity.min_disparity)?;
                grid.form += &format!(", f {}, t {}", disparity.f, disparity.t);
                Ok(grid)
            }
            PointCloud2::TYPE => Self::cloud(&PointCloud2::from_cdr(cdr)?),
            _ => {
                let mut info = CameraInfo::from_cdr(cdr)?;
                info.header.stamp = Default::default();
                Ok(Self::new(format!("{info:?}"), Size::default(), 1, vec![]))
            }
        }
    }

    fn new(form: String, size: Size, channels: usize, values: Vec<f32>) -> Self {
        let state = |pixel: &[f32]| match pixel.iter().find(|value| !value.is_finite()) {
            None => VALID,
            Some(&f32::INFINITY) => 1,
            Some(&f32::NEG_INFINITY) => 2,
            Some(_) => 0,
        };
        Self {
            form,
            size,
            channels,
            states: values.chunks_exact(channels).map(state).collect(),
            values,
        }
    }

    /// Floats below `least` are no values.
    fn image(image: &ImageMessage, least: f32) -> anyhow::Result<Self> {
        let size = Size::new(image.width as usize, image.height as usize).check()?;
        let (sample_bytes, channels) = match image.encoding {
            "32FC1" => (4, 1),
            "32FC2" => (4, 2),
            "32FC3" => (4, 3),
            _ => {
                let encoding = image.raw()?.encoding();
                (
                    encoding.sample_bytes(),
                    encoding.row_bytes(1) / encoding.sample_bytes(),
                )
            }
        };
        let (step, row) = (image.step as usize, size.width * channels * sample_bytes);
        ensure!(
            step >= row && image.data.len() / step >= size.height,
            "the image's data is shorter than its size says"
        );
        let sample = |bytes: &[u8]| {
            let append = |word: u32, &byte: &u8| word << 8 | u32::from(byte);
            let word = match image.is_bigendian {
                0 => bytes.iter().rev().fold(0, append),
                _ => bytes.iter().fold(0, append),
            };
            match sample_bytes {
                4 if f32::from_bits(word) < least => f32::NAN,
                4 => f32::from_bits(word),
                2 if word == 0 && image.encoding == "16UC1" => f32::NAN,
                _ => word as f32,
            }
        };
        let rows = image.data.chunks_exact(step).take(size.height);
        let samples = rows.flat_map(|bytes| bytes[..row].chunks_exact(sample_bytes));
        let form = format!("{size} {} in `{}`", image.encoding, image.header.frame_id);
        Ok(Self::new(
            form,
            size,
            channels,
            samples.map(sample).collect(),
        ))
    }

    fn cloud(cloud: &PointCloud2) -> anyhow::Result<Self> {
        let size = Size::new(cloud.width as usize, cloud.height as usize);
        let points = cloud
            .points()
            .context("the cloud lacks data, or floats x, y and z")?;
        let (positions, colors): (Vec<_>, Vec<_>) = points.unzip();
        let shape = match size.height {
            1 => "an unorganised".to_owned(),
            _ => format!("a {size}"),
        };
        let form = format!("{shape} cloud in `{}`", cloud.header.frame_id);
        let mut grid = Self::new(form, size, 3, positions.into_flattened());
        for (state, color) in grid.states.iter_mut().zip(colors) {
            if let (VALID, Some([r, g, b])) = (*state, color) {
                *state = u32::from_be_bytes([1, r, g, b]);
            }
        }
        Ok(grid)
    }

    pub(crate) fn difference(&self, other: &Self) -> anyhow::Result<Difference> {
        if self.form != other.form {
            bail!("A has {}, but B has {}", self.form, other.form);
        }
        if self.size != other.size {
            // The points of unorganised clouds have no partners, so only their number is judged.
            let counts = [self.size.width, other.size.width];
            let mut distances = vec![f32::NAN; counts[0].min(counts[1])];
            distances.resize(counts[0].max(counts[1]), f32::INFINITY);
            let size = Size::new(distances.len(), 1);
            return Ok(Difference { size, distances });
        }
        let distance = |((a, state_a), (b, state_b)): (Pixel, Pixel)| {
            let squares = a.iter().zip(b).map(|(a, b)| f64::from(a - b).powi(2));
            match state_a {
                _ if state_a != state_b => f32::INFINITY,
                VALID.. => squares.sum::<f64>().sqrt() as f32,
                _ => f32::NAN,
            }
        };
        Ok(Difference {
            size: self.size,
            distances: self.pixels().zip(other.pixels()).map(distance).collect(),
        })
    }

    fn pixels(&self) -> impl Iterator<Item = Pixel<'_>> {
        self.values
            .chunks_exact(self.channels)
            .zip(self.states.iter().copied())
    }
}

impl Difference {
    /// The distances at the pixels that have a value in both bags.
    pub(super) fn measured(&self) -> impl Iterator<Item = f32> {
        self.distances.iter().copied().filter(|d| d.is_finite())
    }

    pub(super) fn largest(&self) -> f32 {
        self.measured().fold(0.0, f32::max)
    }

    /// The percentage of pixels whose state changed.
    pub(super) fn changed(&self) -> f64 {
        self.percentage(|distance| distance.is_infinite())
    }

    /// The percentage of pixels whose values are further apart than `limit`.
    pub(super) fn outliers(&self, limit: f32) -> f64 {
        self.percentage(|distance| distance.is_finite() && distance > limit)
    }

    fn percentage(&self, counts: impl Fn(f32) -> bool) -> f64 {
        let count = self.distances.iter().filter(|d| counts(**d)).count();
        100.0 * count as f64 / self.distances.len().max(1) as f64
    }

    /// Black where the bags agree, cyan where the state changed, and else from purple to yellow
    /// at the largest distance. An unorganised cloud has no picture.
    pub(super) fn picture(&self) -> Option<Image<Rgb>> {
        let largest = self.largest();
        let color = |&distance: &f32| match distance {
            f32::INFINITY => [0, 255, 255],
            _ if distance > 0.0 => {
                let heat = 0.25 + 0.75 * f64::from(distance / largest).sqrt();
                colorous::INFERNO.eval_continuous(heat).into_array()
            }
            _ => [0, 0, 0],
        };
        let pixels = (self.size.height > 1).then(|| self.distances.iter().map(color).collect());
        Image::from_pixels(self.size, pixels?)
    }
}
