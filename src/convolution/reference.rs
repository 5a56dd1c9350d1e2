//! The filters in plain, sequential Rust, one channel at a time.

use super::FilterPixel;
use super::plan::{FilterPlan, Form, Operation};
use super::weights::Weights;
use crate::image::{Image, Size};

/// Writes each layer's samples to one of `targets`, with the channels interleaved as in `input`.
pub(crate) fn filter<T: FilterPixel>(plan: &FilterPlan, input: &Image<T>, targets: Vec<&mut [u8]>) {
    let size = input.size();
    let mut layers = vec![vec![0.0; size.area() * T::CHANNELS]; plan.layers()];
    for channel in 0..T::CHANNELS {
        let image = input.map(|pixel| pixel.channel(channel));
        let results = match &plan.operation {
            Operation::Convolve(weights) => vec![convolve(&image, weights)],
            Operation::Blur { radii, passes } => differences(
                radii
                    .iter()
                    .map(|&radius| blur(&image, radius, *passes))
                    .collect(),
            ),
        };
        for (layer, result) in layers.iter_mut().zip(results) {
            for (pixel, &value) in layer.chunks_exact_mut(T::CHANNELS).zip(result.pixels()) {
                pixel[channel] = value;
            }
        }
    }
    for (layer, target) in layers.iter().zip(targets) {
        store(layer, plan.form, target);
    }
}

fn store(values: &[f32], form: Form, out: &mut [u8]) {
    let to_byte_range: fn(f32) -> f32 = match form {
        Form::Float => return out.copy_from_slice(bytemuck::cast_slice(values)),
        Form::Clamped => |value| value + 0.5,
        Form::Offset => |value| value + 128.5,
        Form::Wrapped => |value| if value <= -1.0 { value + 257.0 } else { value },
    };
    for (byte, &value) in out.iter_mut().zip(values) {
        // The cast truncates and saturates.
        *byte = to_byte_range(value) as u8;
    }
}

fn convolve(image: &Image<f32>, weights: &Weights) -> Image<f32> {
    match weights {
        Weights::Full(weights) => correlate(image, weights),
        Weights::Separable { row, column } => {
            let across = correlate(image, &Image::copied(Size::new(row.len(), 1), row));
            correlate(&across, &Image::copied(Size::new(1, column.len()), column))
        }
    }
}

fn correlate(image: &Image<f32>, weights: &Image<f32>) -> Image<f32> {
    let Size { width, height } = weights.size();
    let from_centre = |at: usize, extent: usize| at as isize - extent as isize / 2;
    Image::from_fn(image.size(), |x, y| {
        let mut sum = 0.0;
        for row in 0..height {
            for (column, weight) in weights.row(row).iter().enumerate() {
                let offset = (from_centre(column, width), from_centre(row, height));
                sum += weight * image.clamped((x, y), offset);
            }
        }
        sum
    })
}

fn blur(image: &Image<f32>, radius: usize, passes: usize) -> Image<f32> {
    (0..2 * passes).fold(image.clone(), |image, _| {
        box_rows_transposed(&image, radius)
    })
}

/// The mean along each row of those pixels within `radius` that exist.
fn box_rows_transposed(image: &Image<f32>, radius: usize) -> Image<f32> {
    let Size { width, height } = image.size();
    let mut means = Image::filled(Size::new(height, width), 0.0);
    let mut sum_before = vec![0.0; width + 1];
    for y in 0..height {
        for (x, &value) in image.row(y).iter().enumerate() {
            sum_before[x + 1] = sum_before[x] + f64::from(value);
        }
        for x in 0..width {
            let (begin, end) = (x.saturating_sub(radius), width.min(x + radius + 1));
            means[(y, x)] = ((sum_before[end] - sum_before[begin]) / (end - begin) as f64) as f32;
        }
    }
    means
}

fn differences(blurs: Vec<Image<f32>>) -> Vec<Image<f32>> {
    let difference = |pair: &[Image<f32>]| {
        Image::from_fn(pair[0].size(), |x, y| pair[1][(x, y)] - pair[0][(x, y)])
    };
    match blurs.len() {
        1 => blurs,
        _ => blurs.windows(2).map(difference).collect(),
    }
}
