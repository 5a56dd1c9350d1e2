//! A message as a grid of numbers, and the difference of two such grids.

use anyhow::{Context, bail, ensure};
use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::cli::pictures::Picture;
use crate::image::{Image, RawImage, Size};
use crate::messages::{
    CameraInfo, CompressedImage, DisparityImage, ImageMessage, LaserScan, Message, PointCloud2,
};

/// The types that [`Grid::decode`] takes.
pub(crate) const TYPES: [&str; 6] = [
    ImageMessage::TYPE,
    CompressedImage::TYPE,
    DisparityImage::TYPE,
    PointCloud2::TYPE,
    LaserScan::TYPE,
    CameraInfo::TYPE,
];

/// The state of a pixel that has a value. A point with a colour has that as its state, above this.
const VALID: u32 = 4;

/// A pixel's values, and its state.
type Pixel<'a> = (&'a [f32], u32);

pub(crate) struct Grid {
    /// What gives the values their meaning, and must be equal.
    form: String,
    /// What only describes them, and must be equal unless they may differ.
    details: String,
    /// A cloud's other fields, which must be equal.
    other_fields: Vec<u8>,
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
                let DisparityImage {
                    min_disparity,
                    max_disparity,
                    delta_d,
                    valid_window,
                    ..
                } = disparity;
                grid.details = format!(
                    "{min_disparity} to {max_disparity} by {delta_d} in {valid_window:?} of `{}`",
                    disparity.header.frame_id
                );
                Ok(grid)
            }
            CompressedImage::TYPE => {
                let message = CompressedImage::from_cdr(cdr)?;
                Ok(Self::camera_image(
                    message.decompress()?.raw(),
                    &message.header.frame_id,
                ))
            }
            PointCloud2::TYPE => Self::cloud(&PointCloud2::from_cdr(cdr)?),
            LaserScan::TYPE => {
                let mut scan = LaserScan::from_cdr(cdr)?;
                let ranges = std::mem::take(&mut scan.ranges);
                // A live node that drops a frame has another time between its scans.
                (scan.header.stamp, scan.scan_time) = Default::default();
                let size = Size::new(ranges.len(), 1).check()?;
                Ok(Self::new(format!("{scan:?}"), size, 1, ranges))
            }
            CameraInfo::TYPE => {
                let mut info = CameraInfo::from_cdr(cdr)?;
                info.header.stamp = Default::default();
                Ok(Self::new(format!("{info:?}"), Size::default(), 1, vec![]))
            }
            _ => bail!("the bytes differ"),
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
            details: String::new(),
            other_fields: Vec::new(),
            size,
            channels,
            states: values.chunks_exact(channels).map(state).collect(),
            values,
        }
    }

    /// Floats below `least` are no values.
    fn image(image: &ImageMessage, least: f32) -> anyhow::Result<Self> {
        let size = Size::new(image.width as usize, image.height as usize).check()?;
        let channels = match image.encoding {
            "32FC1" => 1,
            "32FC2" => 2,
            "32FC3" => 3,
            encoding => {
                let mut grid = Self::camera_image(image.raw()?, &image.header.frame_id);
                if encoding == "16UC1" {
                    let holes = grid.states.iter_mut().zip(&grid.values);
                    holes.for_each(|(state, value)| *state *= u32::from(*value != 0.0));
                    grid.form += " (16UC1)";
                }
                return Ok(grid);
            }
        };
        let step = image.step as usize;
        let row = size.width * channels * size_of::<f32>();
        ensure!(
            step >= row && image.data.len() / step >= size.height,
            "the image's data is shorter than its size says"
        );
        let read = match image.is_bigendian {
            0 => f32::from_le_bytes,
            _ => f32::from_be_bytes,
        };
        let rows = image.data.chunks_exact(step).take(size.height);
        let samples = rows.flat_map(|bytes| bytes[..row].as_chunks().0).copied();
        let values = samples
            .map(read)
            .map(|v| if v < least { f32::NAN } else { v });
        let form = format!("{size} {} in `{}`", image.encoding, image.header.frame_id);
        Ok(Self::new(form, size, channels, values.collect()))
    }

    /// A planar encoding's chroma makes rows of its own.
    fn camera_image(image: RawImage<'_>, frame_id: &str) -> Self {
        let (size, encoding) = (image.size(), image.encoding());
        let sample = |bytes: &[u8]| match *bytes {
            [high, low] if image.is_big_endian() => f32::from(u16::from_be_bytes([high, low])),
            [low, high] => f32::from(u16::from_le_bytes([low, high])),
            _ => f32::from(bytes[0]),
        };
        let samples = (image.rows()).flat_map(|row| row.chunks_exact(encoding.sample_bytes()));
        Self::new(
            format!("{size} {encoding} in `{frame_id}`"),
            Size::new(size.width, encoding.rows(size.height)),
            encoding.row_bytes(1) / encoding.sample_bytes(),
            samples.map(sample).collect(),
        )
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
        let mut names = Vec::from_iter(cloud.fields.iter().map(|field| field.name));
        names.sort_unstable();
        let form = format!("{shape} cloud in `{}`", cloud.header.frame_id);
        let mut grid = Self::new(form, size, 3, positions.into_flattened());
        grid.details = format!(
            "the fields {}, is_dense {}",
            names.join(" "),
            cloud.is_dense
        );
        grid.other_fields = cloud
            .other_fields()
            .context("a field reaches past its point")?;
        for (state, color) in grid.states.iter_mut().zip(colors) {
            if let (VALID, Some([r, g, b])) = (*state, color) {
                *state = u32::from_be_bytes([1, r, g, b]);
            }
        }
        Ok(grid)
    }

    /// Each pixel's last value, which for a point is its depth; NaN where it has none.
    pub(crate) fn plane(&self) -> Option<Image<f32>> {
        let value = |(values, state): Pixel| {
            if state == 0 {
                f32::NAN
            } else {
                values[values.len() - 1]
            }
        };
        Image::from_pixels(self.size, self.pixels().map(value).collect())
    }

    pub(super) fn check_details(&self, other: &Self) -> anyhow::Result<()> {
        let (a, b) = (&self.details, &other.details);
        ensure!(a == b, "A has {a}, but B has {b}");
        Ok(())
    }

    /// `reach` is how far a point of an unorganised cloud may have moved.
    pub(crate) fn difference(&self, other: &Self, reach: f32) -> anyhow::Result<Difference> {
        if self.form != other.form {
            bail!("A has {}, but B has {}", self.form, other.form);
        }
        ensure!(
            self.other_fields == other.other_fields,
            "fields other than x, y, z and rgb differ"
        );
        if self.size != other.size {
            let [there, back] = [(self, other), (other, self)].map(|(a, b)| a.nearest(b, reach));
            let lost = |distances: &[f32]| distances.iter().filter(|d| d.is_infinite()).count();
            let surplus = there.len().abs_diff(back.len());
            let count = there.len().max(back.len());
            let changed = lost(&there).max(lost(&back)).max(surplus);
            let found = there.into_iter().filter(|distance| distance.is_finite());
            let mut distances = Vec::from_iter(found.take(count - changed));
            distances.resize(count - changed, f32::NAN);
            distances.resize(count, f32::INFINITY);
            return Ok(Difference {
                size: Size::new(count, 1),
                distances,
            });
        }
        let distance = |((a, state_a), (b, state_b)): (Pixel, Pixel)| {
            let squares = a.iter().zip(b).map(|(a, b)| f64::from(a - b).powi(2));
            match state_a {
                _ if state_a != state_b => f32::INFINITY,
                VALID.. => squares.sum::<f64>().sqrt() as f32,
                // A vector may lack only one of its parts.
                _ if a.len() > 1 && squares.clone().any(|square| square > 0.0) => f32::INFINITY,
                _ => f32::NAN,
            }
        };
        Ok(Difference {
            size: self.size,
            distances: self.pixels().zip(other.pixels()).map(distance).collect(),
        })
    }

    /// For clouds whose points have no partners by place: how far each point is from the nearest of
    /// `other`, or infinity if none of its colour is within `reach`.
    fn nearest(&self, other: &Self, reach: f32) -> Vec<f32> {
        let position = |xyz: &[f32]| [0, 1, 2].map(|axis| f64::from(xyz[axis]));
        let valid = other.pixels().filter(|(_, state)| *state >= VALID);
        let points = valid.map(|(xyz, state)| GeomWithData::new(position(xyz), state));
        let tree = RTree::bulk_load(points.collect());
        let distance = |(xyz, state): Pixel| {
            if state < VALID {
                return f32::NAN;
            }
            // Only a few neighbours are tried, or a long reach would make this quadratic.
            let near = tree
                .nearest_neighbor_iter_with_distance_2(&position(xyz))
                .take(8);
            let mut near = near.map(|(point, square)| (point.data, square.sqrt() as f32));
            let found = near.find(|&(color, distance)| color == state && distance <= reach);
            found.map_or(f32::INFINITY, |(_, distance)| distance)
        };
        self.pixels().map(distance).collect()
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

    /// An unorganised cloud has no picture, and nor has a scan.
    pub(super) fn picture(&self, unit: &'static str) -> Option<Picture> {
        let distances =
            (self.size.height > 1).then(|| Image::copied(self.size, &self.distances))?;
        Some(Picture::difference(
            &distances,
            self.largest(),
            unit,
            "changed validity",
        ))
    }
}
