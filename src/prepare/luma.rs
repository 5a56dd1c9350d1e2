//! A camera image's brightness, read on the host for the checks that run there.

use super::matches::{Match, SEARCH_ROWS, find, percentile};
use super::plan::{Source, ToneMapper};
use crate::image::{Image, Layout, RawImage, Size};

pub(super) struct Luma<'a> {
    source: &'a Source<'a>,
    rows: Vec<&'a [u8]>,
}

impl<'a> Luma<'a> {
    pub(super) fn of(source: &'a Source<'a>) -> Self {
        let rows = source
            .image
            .rows()
            .take(source.image.size().height)
            .collect();
        Self { source, rows }
    }

    pub(super) fn size(&self) -> Size {
        self.source.image.size()
    }

    /// What a black pixel reads.
    pub(super) fn black(&self) -> u8 {
        match self.source.image.encoding().layout() {
            Layout::Yuv422 { .. } | Layout::SemiPlanar { .. } => 16,
            _ => 0,
        }
    }

    /// Red and blue weigh alike, and a mosaic is averaged over the cell that starts at the pixel.
    pub(super) fn at(&self, x: usize, y: usize) -> u8 {
        let mean = |samples: [(usize, usize); 4]| {
            let samples = samples.map(|(index, y)| u16::from(self.sample(index, y)));
            (samples.iter().sum::<u16>() / 4) as u8
        };
        match self.source.image.encoding().layout() {
            Layout::Mono | Layout::SemiPlanar { .. } => self.sample(x, y),
            Layout::Yuv422 { luma } => self.sample(2 * x + luma, y),
            Layout::Interleaved { channels, .. } => {
                mean([0, 1, 1, 2].map(|c| (channels * x + c, y)))
            }
            Layout::Bayer { .. } => {
                let (x, y) = (x.min(self.size().width - 2), y.min(self.size().height - 2));
                mean([(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)])
            }
        }
    }

    /// Every pixel. The commonest encodings have loops of their own, since a frame waits for this.
    pub(super) fn image(&self) -> Image<u8> {
        let (size, encoding) = (self.size(), self.source.image.encoding());
        let mean = |p: &[u8]| ((u16::from(p[0]) + 2 * u16::from(p[1]) + u16::from(p[2])) / 4) as u8;
        let mut pixels = Vec::with_capacity(size.area());
        for (y, row) in self.rows.iter().enumerate() {
            match (encoding.sample_bytes(), encoding.layout()) {
                (1, Layout::Mono | Layout::SemiPlanar { .. }) => pixels.extend_from_slice(row),
                (1, Layout::Yuv422 { luma }) => pixels.extend(row.chunks_exact(2).map(|p| p[luma])),
                (1, Layout::Interleaved { channels, .. }) => {
                    pixels.extend(row.chunks_exact(channels).map(mean));
                }
                _ => pixels.extend((0..size.width).map(|x| self.at(x, y))),
            }
        }
        Image::from_pixels(size, pixels).expect("a pixel was made for each")
    }

    /// The mean difference between neighbours on a coarse grid.
    pub(super) fn contrast(&self) -> f32 {
        const SIDE: usize = 24;
        let Size { width, height } = self.size();
        let at = |i: usize, j: usize| self.at(i * width / (SIDE + 1), j * height / SIDE);
        let steps = (0..SIDE).flat_map(|j| (0..SIDE).map(move |i| at(i, j).abs_diff(at(i + 1, j))));
        steps.map(f32::from).sum::<f32>() / (SIDE * SIDE) as f32
    }

    fn sample(&self, index: usize, y: usize) -> u8 {
        let (Source { image, window, .. }, row) = (self.source, self.rows[y]);
        match (image.encoding().sample_bytes(), image.is_big_endian()) {
            (1, _) => row[index],
            (_, true) => window.narrower()(u16::from_be_bytes(row.as_chunks().0[index])),
            (_, false) => window.narrower()(u16::from_le_bytes(row.as_chunks().0[index])),
        }
    }
}

/// How many pixels apart two images of one size typically show the same thing, if they show any.
pub(crate) fn displacement(images: [RawImage<'_>; 2]) -> Option<f64> {
    let pair = images.map(|image| Luma::of(&ToneMapper::default().source(image, 1)).image());
    let distance = |Match { places: [a, b], .. }: &Match| (a[0] - b[0]).hypot(a[1] - b[1]);
    percentile(50, find(&pair, &SEARCH_ROWS).matches.iter().map(distance))
}
