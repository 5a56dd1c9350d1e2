//! The pixel formats of `sensor_msgs/image_encodings`.

use std::fmt;

use crate::image::Size;

/// Where an encoding keeps a pixel's samples. Positions count samples, not bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Mono,
    /// Red is at `red`, green at 1, and blue at `2 - red`.
    Interleaved {
        channels: usize,
        red: usize,
    },
    /// Red is at this column and row of each 2x2 cell, and blue diagonally across.
    Bayer {
        red: [usize; 2],
    },
    /// Four samples for two pixels: luma at `luma` and `luma + 2`, then U and V in the gaps.
    Yuv422 {
        luma: usize,
    },
    /// A luma plane, then one chroma pair for `1 << shift` pixels each way, with U at `u`.
    SemiPlanar {
        shift: usize,
        u: usize,
    },
}

/// Rows are: variant = name, bytes a sample, layout.
macro_rules! encodings {
    ($($(#[$doc:meta])* $variant:ident = $name:literal, $bytes:literal, $layout:expr;)+) => {
        /// A pixel format, which parses from and prints as its ROS name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Encoding {
            $($(#[$doc])* $variant,)+
        }

        impl Encoding {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),+];

            fn describe(self) -> (&'static str, usize, Layout) {
                use Layout::*;
                match self {
                    $(Self::$variant => ($name, $bytes, $layout),)+
                }
            }
        }
    };
}

encodings! {
    /// Grey; also `8UC1`.
    Mono8 = "mono8", 1, Mono;
    /// Grey; also `16UC1`.
    Mono16 = "mono16", 2, Mono;
    /// Red, green, blue.
    Rgb8 = "rgb8", 1, Interleaved { channels: 3, red: 0 };
    /// Blue, green, red; also `8UC3`.
    Bgr8 = "bgr8", 1, Interleaved { channels: 3, red: 2 };
    /// Red, green, blue, alpha.
    Rgba8 = "rgba8", 1, Interleaved { channels: 4, red: 0 };
    /// Blue, green, red, alpha; also `8UC4`.
    Bgra8 = "bgra8", 1, Interleaved { channels: 4, red: 2 };
    /// Red, green, blue.
    Rgb16 = "rgb16", 2, Interleaved { channels: 3, red: 0 };
    /// Blue, green, red; also `16UC3`.
    Bgr16 = "bgr16", 2, Interleaved { channels: 3, red: 2 };
    /// Red, green, blue, alpha.
    Rgba16 = "rgba16", 2, Interleaved { channels: 4, red: 0 };
    /// Blue, green, red, alpha; also `16UC4`.
    Bgra16 = "bgra16", 2, Interleaved { channels: 4, red: 2 };
    /// A mosaic with red at the top left of each 2x2 cell.
    BayerRggb8 = "bayer_rggb8", 1, Bayer { red: [0, 0] };
    /// A mosaic with red at the bottom right of each 2x2 cell.
    BayerBggr8 = "bayer_bggr8", 1, Bayer { red: [1, 1] };
    /// A mosaic with red at the bottom left of each 2x2 cell.
    BayerGbrg8 = "bayer_gbrg8", 1, Bayer { red: [0, 1] };
    /// A mosaic with red at the top right of each 2x2 cell.
    BayerGrbg8 = "bayer_grbg8", 1, Bayer { red: [1, 0] };
    /// A mosaic with red at the top left of each 2x2 cell.
    BayerRggb16 = "bayer_rggb16", 2, Bayer { red: [0, 0] };
    /// A mosaic with red at the bottom right of each 2x2 cell.
    BayerBggr16 = "bayer_bggr16", 2, Bayer { red: [1, 1] };
    /// A mosaic with red at the bottom left of each 2x2 cell.
    BayerGbrg16 = "bayer_gbrg16", 2, Bayer { red: [0, 1] };
    /// A mosaic with red at the top right of each 2x2 cell.
    BayerGrbg16 = "bayer_grbg16", 2, Bayer { red: [1, 0] };
    /// U Y V Y for two pixels; also `yuv422`.
    Uyvy = "uyvy", 1, Yuv422 { luma: 1 };
    /// Y U Y V for two pixels; also `yuv422_yuy2`.
    Yuyv = "yuyv", 1, Yuv422 { luma: 0 };
    /// A luma plane, then U V at half size.
    Nv12 = "nv12", 1, SemiPlanar { shift: 1, u: 0 };
    /// A luma plane, then V U at half size.
    Nv21 = "nv21", 1, SemiPlanar { shift: 1, u: 1 };
    /// A luma plane, then U V at full size.
    Nv24 = "nv24", 1, SemiPlanar { shift: 0, u: 0 };
}

impl Encoding {
    pub(crate) fn name(self) -> &'static str {
        self.describe().0
    }

    pub(crate) fn sample_bytes(self) -> usize {
        self.describe().1
    }

    pub(crate) fn layout(self) -> Layout {
        self.describe().2
    }

    pub(crate) fn is_color(self) -> bool {
        self.layout() != Layout::Mono
    }

    /// Bytes that the pixels of one row take; of a planar format, those of a luma row.
    pub(crate) fn row_bytes(self, width: usize) -> usize {
        let samples = match self.layout() {
            Layout::Interleaved { channels, .. } => channels,
            Layout::Yuv422 { .. } => 2,
            _ => 1,
        };
        width.saturating_mul(samples * self.sample_bytes())
    }

    /// How many steps long the data is, chroma included.
    pub(crate) fn rows(self, height: usize) -> usize {
        match self.layout() {
            Layout::SemiPlanar { shift, .. } => height + ((2 * height) >> (2 * shift)),
            _ => height,
        }
    }

    /// What the colour pattern asks of a size, if `size` falls short of it.
    pub(super) fn unmet_need(self, Size { width, height }: Size) -> Option<&'static str> {
        match self.layout() {
            Layout::Bayer { .. } if width.min(height) < 3 => Some("at least 3x3 pixels"),
            Layout::Yuv422 { .. } if width % 2 == 1 => Some("an even width"),
            Layout::SemiPlanar { shift: 1, .. } if (width | height) % 2 == 1 => {
                Some("an even width and height")
            }
            _ => None,
        }
    }

    pub(super) fn names() -> String {
        let names: Vec<_> = Self::ALL.iter().map(|encoding| encoding.name()).collect();
        names.join(", ")
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
