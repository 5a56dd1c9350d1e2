//! Between messages and the pipelines' own types.

use crate::camera::{Calibration, Roi};
use crate::cloud::{HEADROOM, PointCloud};
use crate::files::{self, Fault};
use crate::image::{Encoding, ImageError, OwnedImage, Pooled, RawImage, Size};
use crate::messages::{
    CameraInfo, CompressedImage, Header, ImageMessage, Message, PointCloud2, PointField,
    RegionOfInterest,
};

impl<'a> ImageMessage<'a> {
    pub(crate) fn raw(&self) -> Result<RawImage<'a>, ImageError> {
        let size = Size::new(self.width as usize, self.height as usize);
        let (step, big_endian) = (self.step as usize, self.is_bigendian != 0);
        RawImage::new(size, step, self.encoding.parse()?, big_endian, self.data)
    }

    /// The picture, if the data is a JPEG file, as usb_cam's `raw_mjpeg` sends under a YUV label.
    pub(crate) fn as_jpeg(&self) -> Option<Result<OwnedImage, Fault>> {
        let is_jpeg = matches!(
            self.data,
            [
                0xff,
                0xd8,
                0xff,
                0xc0 | 0xc4 | 0xdb | 0xdd | 0xe0..=0xef | 0xfe,
                0..=2,
                ..
            ]
        );
        is_jpeg.then(|| files::decode_image(self.data))
    }
}

/// What `compressed_depth_image_transport` puts before the PNG. It means nothing for millimetres.
pub(super) const DEPTH_HEADER: [u8; 12] = [0; 12];

/// What to do about video, which is not decoded here.
pub(crate) const DECODE_VIDEO: &str = "decode it to images first, as with `ros2 run image_transport \
    republish --ros-args -p in_transport:=ffmpeg -p out_transport:=raw`; or save each camera's \
    stream, and replay the folders that `ffmpeg -i STREAM left/%06d.png` makes";

impl CompressedImage<'_> {
    /// Refuses a packet of a video stream.
    pub(crate) fn check_is_picture(&self) -> Result<(), Fault> {
        const CODECS: [&str; 8] = ["h264", "x264", "avc", "h265", "x265", "hevc", "vp9", "av1"];
        let format = self.format.to_lowercase().replace('.', "");
        let is_named = CODECS.iter().any(|codec| format.contains(codec));
        // H.264's and H.265's start code, which no picture has, nor a compressed depth's header.
        match is_named || matches!(self.data, [0, 0, 0, 1, ..] | [0, 0, 1, ..]) {
            true => Err(format!("it is H.264 or other video, not pictures; {DECODE_VIDEO}").into()),
            false => Ok(()),
        }
    }

    /// `format` is `<source encoding>; <codec> compressed <stored encoding>`, or a bare codec. With
    /// no stored encoding, the pixels were stored as they were.
    pub(crate) fn decompress(&self) -> Result<OwnedImage, Fault> {
        self.check_is_picture()?;
        let format = self.format.to_lowercase();
        let start = if format.contains("compresseddepth") {
            DEPTH_HEADER.len()
        } else {
            0
        };
        let image = files::decode_image(self.data.get(start..).unwrap_or_default())?;
        let Some((source, codec)) = format.split_once(';') else {
            return Ok(image);
        };
        let converted = codec.split_once("compressed").map(|(_, to)| to.trim());
        let stored = converted
            .filter(|to| !to.is_empty())
            .unwrap_or(source.trim());
        // The publisher hands its pixels to OpenCV, which takes them for BGR whatever they are.
        let is_swapped = stored.starts_with("rgb");
        let encoding = match image.raw().encoding() {
            Encoding::Rgb8 if is_swapped => Encoding::Bgr8,
            Encoding::Rgb16 if is_swapped => Encoding::Bgr16,
            Encoding::Mono8 if stored.starts_with("bayer") => stored.replace("16", "8").parse()?,
            Encoding::Mono16 if stored.starts_with("bayer") => stored.parse()?,
            encoding => encoding,
        };
        Ok(image.reinterpret(encoding)?)
    }
}

impl CameraInfo {
    pub(crate) fn new(header: Header, calibration: &Calibration) -> Self {
        let Calibration { size, roi, .. } = calibration;
        Self {
            header,
            height: size.height as u32,
            width: size.width as u32,
            distortion_model: calibration.distortion_model.clone(),
            d: calibration.d.clone(),
            k: calibration.k,
            r: calibration.r,
            p: calibration.p,
            binning_x: calibration.binning[0] as u32,
            binning_y: calibration.binning[1] as u32,
            roi: RegionOfInterest::from(*roi),
        }
    }

    pub(crate) fn calibration(self) -> Calibration {
        Calibration {
            size: Size::new(self.width as usize, self.height as usize),
            distortion_model: self.distortion_model,
            d: self.d,
            k: self.k,
            r: self.r,
            p: self.p,
            binning: [self.binning_x as usize, self.binning_y as usize],
            roi: Roi {
                x: self.roi.x_offset as usize,
                y: self.roi.y_offset as usize,
                size: Size::new(self.roi.width as usize, self.roi.height as usize),
            },
        }
    }
}

impl From<Roi> for RegionOfInterest {
    fn from(roi: Roi) -> Self {
        Self {
            x_offset: roi.x as u32,
            y_offset: roi.y as u32,
            height: roi.size.height as u32,
            width: roi.size.width as u32,
            do_rectify: false,
        }
    }
}

impl<'a> PointCloud2<'a> {
    pub(crate) fn new(header: Header, cloud: &'a PointCloud) -> Self {
        let (size, layout) = (cloud.size(), cloud.layout());
        let rgb = layout.rgb_offset.map(|offset| ("rgb", offset as u32));
        let fields = [("x", 0), ("y", 4), ("z", 8)].into_iter().chain(rgb);
        Self {
            header,
            height: size.height as u32,
            width: size.width as u32,
            fields: fields
                .map(|(name, at)| PointField::float(name, at))
                .collect(),
            is_bigendian: cfg!(target_endian = "big"),
            point_step: layout.point_step as u32,
            row_step: (size.width * layout.point_step) as u32,
            data: cloud.data(),
            is_dense: cloud.is_dense(),
        }
    }
}

/// A buffer that holds the cloud's CDR from the returned offset on. The points stay where they are,
/// since they are by far the most of what a node sends.
pub(crate) fn encode_cloud(header: Header, cloud: PointCloud) -> (Pooled<u8>, usize) {
    let message = PointCloud2::new(header, &cloud);
    let length = message.data.len() as u32;
    let hollow = PointCloud2 {
        data: &[],
        ..message.clone()
    }
    .to_cdr();
    // All that follows the other fields is the data's length and `is_dense`.
    let (fields, is_dense) = (&hollow[..hollow.len() - 5], message.is_dense);
    let head = [fields, &length.to_le_bytes()].concat();
    let Some(start) = HEADROOM.checked_sub(head.len()) else {
        return (message.to_cdr().into(), 0);
    };
    let mut buffer = cloud.into_buffer();
    buffer[start..HEADROOM].copy_from_slice(&head);
    buffer.push(is_dense.into());
    (buffer, start)
}
