//! `kernels/prepare` in plain Rust.

use bytemuck::Pod;

use super::pack::{pack, packed_len};
use super::plan::Source;
use super::{Grey, PairPlan, Prepared, Rectified, ToneMapper};
use crate::camera::map::{FRACTION_BITS, Map};
use crate::convolution;
use crate::gpu::OnHost;
use crate::image::{Bgr0, Image, Layout, RawImage, Rgb, Size, rgb};

pub(crate) fn prepare(plan: &PairPlan<'_>) -> (Prepared<OnHost>, Rectified) {
    let ([left, _], wanted) = (&plan.sides, plan.wanted);
    let reduced = plan.sides.each_ref().map(prepared::<u8>);
    let color = (wanted.any_color()).then(|| prepared::<Bgr0>(plan.color.as_ref().unwrap_or(left)));
    let prefilter = |grey: &Image<u8>| {
        let mut filtered = grey.clone();
        if let Some(filter) = &plan.prefilter {
            convolution::reference::filter(filter, grey, vec![filtered.pixels_mut()]);
        }
        filtered
    };
    let prepared = Prepared {
        pair: reduced.each_ref().map(prefilter),
        unfiltered: Grey::of(left, reduced[0].clone()),
        outside: plan.outside.each_ref().map(|mask| mask.as_deref().cloned()),
        color: color.clone().filter(|_| wanted.color),
    };
    let rectified = Rectified {
        grey: [0, 1].map(|side| wanted.rectified[side].then(|| reduced[side].clone())),
        color: color
            .filter(|_| wanted.rectified_color)
            .map(|color| color.map(rgb)),
    };
    (prepared, rectified)
}

/// One camera's image, through all its stages.
pub(crate) fn grey(source: &Source<'_>) -> Grey<OnHost> {
    Grey::of(source, prepared(source))
}

pub(crate) fn to_grey(image: RawImage<'_>) -> Image<u8> {
    decode(&ToneMapper::default().source(image, 1))
}

pub(crate) fn to_rgb(image: RawImage<'_>) -> Image<Rgb> {
    decode(&ToneMapper::default().source(image, 1)).map(rgb)
}

/// Decoded, rectified and downsampled.
pub(crate) fn prepared<T: Pixel>(source: &Source<'_>) -> Image<T> {
    let decoded = decode(source);
    let rectified = source.map.as_ref().map(|map| rectify(&decoded, map));
    downsample(&rectified.unwrap_or(decoded), source.downsample)
}

/// A pixel of a prepared image. Each of its bytes is a channel.
pub(crate) trait Pixel: Pod {
    /// Pixel `(x, y)` of packed 8-bit `samples`.
    fn decode(samples: &[u8], layout: Layout, size: Size, x: usize, y: usize) -> Self;
}

impl Pixel for u8 {
    fn decode(samples: &[u8], layout: Layout, size: Size, x: usize, y: usize) -> Self {
        let index = y * size.width + x;
        match layout {
            Layout::Mono | Layout::SemiPlanar { .. } => samples[index],
            Layout::Yuv422 { luma } => samples[2 * index + luma],
            Layout::Interleaved { .. } | Layout::Bayer { .. } => {
                let [blue, green, red, _] =
                    Bgr0::decode(samples, layout, size, x, y).map(u32::from);
                ((9798 * red + 19235 * green + 3735 * blue + (1 << 14)) >> 15) as u8
            }
        }
    }
}

impl Pixel for Bgr0 {
    fn decode(samples: &[u8], layout: Layout, size: Size, x: usize, y: usize) -> Self {
        let index = y * size.width + x;
        match layout {
            Layout::Mono => [samples[index], samples[index], samples[index], 0],
            Layout::Interleaved { channels, red } => {
                let pixel = &samples[index * channels..];
                [pixel[2 - red], pixel[1], pixel[red], 0]
            }
            Layout::Bayer { red } => demosaic(samples, size, red, x, y),
            Layout::Yuv422 { luma } => {
                let chroma = &samples[index / 2 * 4 + 1 - luma..];
                from_yuv(samples[2 * index + luma], chroma[0], chroma[2])
            }
            Layout::SemiPlanar { shift, u } => {
                let pair = (y >> shift) * (size.width >> shift) + (x >> shift);
                let chroma = &samples[size.area() + 2 * pair..];
                from_yuv(samples[index], chroma[u], chroma[1 - u])
            }
        }
    }
}

/// The pixel's own sample for its own colour, and the mean of its neighbours for each other one.
fn demosaic(samples: &[u8], size: Size, red: [usize; 2], x: usize, y: usize) -> Bgr0 {
    let (x, y) = (x.clamp(1, size.width - 2), y.clamp(1, size.height - 2));
    let channel = |x: usize, y: usize| 2 - (x ^ red[0]) % 2 - (y ^ red[1]) % 2;
    let (mut sums, mut counts) = ([0; 3], [0; 3]);
    for v in y - 1..=y + 1 {
        for u in x - 1..=x + 1 {
            if (u, v) == (x, y) || channel(u, v) != channel(x, y) {
                sums[channel(u, v)] += u32::from(samples[v * size.width + u]);
                counts[channel(u, v)] += 1;
            }
        }
    }
    let mean = |channel: usize| ((sums[channel] + counts[channel] / 2) / counts[channel]) as u8;
    [mean(0), mean(1), mean(2), 0]
}

fn from_yuv(y: u8, u: u8, v: u8) -> Bgr0 {
    let luma = i32::from(y.saturating_sub(16)) * 1_220_542 + (1 << 19);
    let (u, v) = (i32::from(u) - 128, i32::from(v) - 128);
    let channel = |chroma: i32| ((luma + chroma) >> 20).clamp(0, 255) as u8;
    let green = -852_492 * v - 409_993 * u;
    [
        channel(2_116_026 * u),
        channel(green),
        channel(1_673_527 * v),
        0,
    ]
}

pub(crate) fn decode<T: Pixel>(&Source { image, window, .. }: &Source<'_>) -> Image<T> {
    let (size, layout) = (image.size(), image.encoding().layout());
    let mut samples = vec![0; packed_len(image)];
    pack(image, window, &mut samples);
    Image::from_fn(size, |x, y| T::decode(&samples, layout, size, x, y))
}

pub(super) fn rectify<T: Pixel>(source: &Image<T>, map: &Map) -> Image<T> {
    const ONE: usize = 1 << FRACTION_BITS;
    let taps = |position: i32, extent: usize| {
        let position = (position.max(0) as usize).min((extent - 1) * ONE);
        let first = (position / ONE).min(extent - 2);
        let weight = position - first * ONE;
        [(first, ONE - weight), (first + 1, weight)]
    };
    let size = source.size();
    Image::from_fn(size, |x, y| {
        let [u, v] = map.position(x, y);
        let weighted = taps(v, size.height).into_iter().flat_map(|(y, down)| {
            taps(u, size.width).map(|(x, across)| (source[(x, y)], across * down))
        });
        mean(weighted, ONE * ONE)
    })
}

fn downsample<T: Pixel>(source: &Image<T>, factor: usize) -> Image<T> {
    Image::from_fn(source.size().downsampled(factor), |x, y| {
        let block =
            (0..factor).flat_map(|row| &source.row(y * factor + row)[x * factor..][..factor]);
        mean(block.map(|&pixel| (pixel, 1)), factor * factor)
    })
}

/// The rounded mean, channel by channel, of pixels whose weights add up to `total`.
fn mean<T: Pixel>(weighted: impl Iterator<Item = (T, usize)>, total: usize) -> T {
    let mut sums = [total / 2; size_of::<Bgr0>()];
    for (pixel, weight) in weighted {
        for (sum, &channel) in sums.iter_mut().zip(bytemuck::bytes_of(&pixel)) {
            *sum += weight * usize::from(channel);
        }
    }
    *bytemuck::from_bytes(&sums.map(|sum| (sum / total) as u8)[..size_of::<T>()])
}
