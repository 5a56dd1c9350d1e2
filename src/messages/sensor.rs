//! Images, calibrations and clouds, from `sensor_msgs` and `stereo_msgs`.

use bytemuck::Pod;
use serde::{Deserialize, Serialize};

use super::{Header, Message};
use crate::image::{Image, Rgb, Size};

/// A pixel type that has a ROS encoding.
pub(crate) trait Pixel: Pod + Send {
    const ENCODING: &'static str;
}

macro_rules! pixels {
    ($($type:ty = $encoding:literal),*) => {$(
        impl Pixel for $type {
            const ENCODING: &'static str = $encoding;
        }
    )*};
}
pixels!(
    u8 = "mono8",
    u16 = "16UC1",
    f32 = "32FC1",
    Rgb = "rgb8",
    [f32; 2] = "32FC2",
    [f32; 3] = "32FC3"
);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ImageMessage<'a> {
    pub(crate) header: Header,
    pub(crate) height: u32,
    pub(crate) width: u32,
    pub(crate) encoding: &'a str,
    pub(crate) is_bigendian: u8,
    pub(crate) step: u32,
    #[serde(with = "serde_bytes")]
    pub(crate) data: &'a [u8],
}

impl<'a> ImageMessage<'a> {
    pub(crate) fn new<T: Pixel>(header: Header, image: &'a Image<T>) -> Self {
        Self::of_bytes::<T>(header, image.size(), bytemuck::cast_slice(image.pixels()))
    }

    /// `data` has packed rows of `T`.
    pub(crate) fn of_bytes<T: Pixel>(header: Header, size: Size, data: &'a [u8]) -> Self {
        Self {
            header,
            height: size.height as u32,
            width: size.width as u32,
            encoding: T::ENCODING,
            is_bigendian: cfg!(target_endian = "big").into(),
            step: (size.width * size_of::<T>()) as u32,
            data,
        }
    }

    /// Of a message that [`new`](Self::new) has made from pixels of this type.
    pub(crate) fn own_pixels<T: Pixel>(&self) -> Image<T> {
        Image::from_bytes(
            Size::new(self.width as usize, self.height as usize),
            self.data,
        )
    }
}

impl Message for ImageMessage<'_> {
    const TYPE: &'static str = "sensor_msgs/msg/Image";

    fn bulk(&self) -> usize {
        self.data.len()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CompressedImage<'a> {
    pub(crate) header: Header,
    pub(crate) format: &'a str,
    #[serde(with = "serde_bytes")]
    pub(crate) data: &'a [u8],
}

impl Message for CompressedImage<'_> {
    const TYPE: &'static str = "sensor_msgs/msg/CompressedImage";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RegionOfInterest {
    pub(crate) x_offset: u32,
    pub(crate) y_offset: u32,
    pub(crate) height: u32,
    pub(crate) width: u32,
    pub(crate) do_rectify: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CameraInfo {
    pub(crate) header: Header,
    pub(crate) height: u32,
    pub(crate) width: u32,
    pub(crate) distortion_model: String,
    pub(crate) d: Vec<f64>,
    pub(crate) k: [f64; 9],
    pub(crate) r: [f64; 9],
    pub(crate) p: [f64; 12],
    pub(crate) binning_x: u32,
    pub(crate) binning_y: u32,
    pub(crate) roi: RegionOfInterest,
}

impl Message for CameraInfo {
    const TYPE: &'static str = "sensor_msgs/msg/CameraInfo";
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct DisparityImage<'a> {
    pub(crate) header: Header,
    #[serde(borrow)]
    pub(crate) image: ImageMessage<'a>,
    pub(crate) f: f32,
    pub(crate) t: f32,
    pub(crate) valid_window: RegionOfInterest,
    pub(crate) min_disparity: f32,
    pub(crate) max_disparity: f32,
    pub(crate) delta_d: f32,
}

impl Message for DisparityImage<'_> {
    const TYPE: &'static str = "stereo_msgs/msg/DisparityImage";

    fn bulk(&self) -> usize {
        self.image.data.len()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PointField<'a> {
    pub(crate) name: &'a str,
    pub(crate) offset: u32,
    pub(crate) datatype: u8,
    pub(crate) count: u32,
}

impl<'a> PointField<'a> {
    const FLOAT32: u8 = 7;

    /// One `float32` at `offset`.
    pub(crate) fn float(name: &'a str, offset: u32) -> Self {
        Self {
            name,
            offset,
            datatype: Self::FLOAT32,
            count: 1,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct PointCloud2<'a> {
    pub(crate) header: Header,
    pub(crate) height: u32,
    pub(crate) width: u32,
    #[serde(borrow)]
    pub(crate) fields: Vec<PointField<'a>>,
    pub(crate) is_bigendian: bool,
    pub(crate) point_step: u32,
    pub(crate) row_step: u32,
    #[serde(with = "serde_bytes")]
    pub(crate) data: &'a [u8],
    pub(crate) is_dense: bool,
}

impl PointCloud2<'_> {
    /// Each point's position and colour, holes included. `None` if the cloud has no floats x, y
    /// and z, or less data than it says.
    pub(crate) fn points(&self) -> Option<impl Iterator<Item = ([f32; 3], Option<Rgb>)>> {
        let step = self.point_step as usize;
        let offset = |name: &str| {
            let field = self.fields.iter().find(|field| field.name == name)?;
            let fits = field.datatype == PointField::FLOAT32 && field.offset as usize + 4 <= step;
            fits.then_some(field.offset as usize)
        };
        let (axes, rgb) = ([offset("x")?, offset("y")?, offset("z")?], offset("rgb"));
        let word = |point: &[u8], at: usize| {
            let word: u32 = bytemuck::pod_read_unaligned(&point[at..][..4]);
            if self.is_bigendian {
                u32::from_be(word)
            } else {
                u32::from_le(word)
            }
        };
        Some(self.point_bytes()?.map(move |point| {
            let color = rgb
                .map(|at| word(point, at).to_be_bytes())
                .map(|[_, rgb @ ..]| rgb);
            (axes.map(|at| f32::from_bits(word(point, at))), color)
        }))
    }

    /// The bytes of all that [`points`](Self::points) does not give, padding aside. `None` if a
    /// field is malformed.
    pub(crate) fn other_fields(&self) -> Option<Vec<u8>> {
        let is_given = |field: &&PointField| {
            ["x", "y", "z", "rgb"].contains(&field.name) && field.datatype == PointField::FLOAT32
        };
        let mut is_other = vec![false; (self.point_step as usize).min(self.data.len())];
        for field in self.fields.iter().filter(|field| !is_given(field)) {
            let size = [1, 1, 2, 2, 4, 4, 4, 8].get(usize::from(field.datatype).checked_sub(1)?)?;
            let rest = is_other.get_mut(field.offset as usize..)?;
            rest.get_mut(..size * field.count as usize)?.fill(true);
        }
        let places = Vec::from_iter((0..is_other.len()).filter(|&at| is_other[at]));
        let points = self.point_bytes()?;
        Some(
            points
                .flat_map(|point| places.iter().map(|&at| point[at]))
                .collect(),
        )
    }

    /// `None` if the cloud has less data than it says.
    fn point_bytes(&self) -> Option<impl Iterator<Item = &[u8]>> {
        let (step, row_step) = (self.point_step as usize, self.row_step as usize);
        let (row, height) = (self.width as usize * step, self.height as usize);
        let data = self
            .data
            .get(..row_step * height)
            .filter(|_| row <= row_step && step > 0)?;
        let rows = data.chunks_exact(row_step.max(1));
        Some(rows.flat_map(move |bytes| bytes[..row].chunks_exact(step)))
    }
}

impl Message for PointCloud2<'_> {
    const TYPE: &'static str = "sensor_msgs/msg/PointCloud2";

    fn bulk(&self) -> usize {
        self.data.len()
    }
}
