//! `kernels/depth/register.cl` in plain Rust.

use std::ops::Range;

use super::Registration;
use super::target::{BIAS, Reprojection};
use crate::depth::DepthView;
use crate::gpu::OnHost;
use crate::image::{Bgr0, Image, Size};
use crate::prepare;

/// A depth pixel in the target: its place, and its millimetres.
type Moved = ([i32; 2], u16);

/// Replaces the colours of `view`, and returns the aligned depth.
pub(crate) fn register(
    work: &Registration<'_>,
    view: &mut DepthView<OnHost>,
) -> Option<Image<u16>> {
    let (r, target) = (work.target.reprojection(view.pinhole), work.target.size());
    let distortion = work.target.distortion.as_ref();
    let moved = Image::from_fn(view.size, |x, y| reproject(&r, [x, y], view.depth[(x, y)]));
    let nearest = splat(&moved, r.reach, target);

    if let (Some(source), Some(own)) = (&work.image, &mut view.color) {
        let colors = prepare::reference::prepared::<Bgr0>(source);
        let blind = distortion.and_then(|distortion| distortion.blind.as_ref());
        let seen = |(place, z): Moved| {
            let [u, v] = place.map(|at| usize::try_from(((at + 4) >> 3) - BIAS).ok());
            let there = Some((u?, v?)).filter(|&(u, v)| u < target.width && v < target.height)?;
            let is_hidden = nearest[there].is_some_and(|nearest| z - z / 16 > nearest);
            (!is_hidden && blind.is_none_or(|blind| blind[there] == 0)).then(|| colors[there])
        };
        *own = Image::from_fn(view.size, |x, y| {
            moved[(x, y)].and_then(seen).unwrap_or(own[(x, y)])
        });
    }
    let shown = |index: i32| nearest.pixels()[usize::try_from(index).ok()?];
    work.wants_depth.then(|| match distortion {
        Some(distortion) => distortion.lens.map(|index| shown(index).unwrap_or(0)),
        None => nearest.map(|z| z.unwrap_or(0)),
    })
}

fn reproject(r: &Reprojection, pixel: [usize; 2], z: f32) -> Option<Moved> {
    let [x, y] = pixel.map(|at| at as f32);
    let row =
        |i: usize| (r.ray[3 * i] * x + (r.ray[3 * i + 1] * y + r.ray[3 * i + 2])) * z + r.shift[i];
    let w = Some(row(2)).filter(|&w| z > 0.0 && z < 1000.0 && w > 0.01 && w < 65.5)?;
    let first = f32::from_bits(0x7ef3_11c7 - w.to_bits());
    let scale = (0..3).fold(first, |estimate, _| estimate * (2.0 - w * estimate));
    let place = |axis: usize| Some(row(axis) * scale).filter(|at| (0.0..r.end[axis]).contains(at));
    Some((
        [place(0)? as i32, place(1)? as i32],
        (w * 1000.0 + 0.5) as u16,
    ))
}

fn splat(moved: &Image<Option<Moved>>, reach: [i32; 2], target: Size) -> Image<Option<u16>> {
    let (size, mut nearest) = (moved.size(), Image::filled(target, None));
    for (x, y) in (0..size.area()).map(|index| (index % size.width, index / size.width)) {
        let Some((own, z)) = moved[(x, y)] else {
            continue;
        };
        let neighbours =
            [(1, 0), (0, 1), (1, 1)].map(|offset| match moved.clamped((x, y), offset) {
                Some((place, other)) if 16 * u32::from(z.abs_diff(other)) < u32::from(z) => place,
                _ => own,
            });
        let cover = |axis: usize, extent: usize| -> Range<usize> {
            let ([a, b, c], reach) = (neighbours.map(|place| place[axis]), reach[axis]);
            let low = (own[axis] - reach).min(a.min(b).min(c) + reach);
            let high = (own[axis] + reach).max(a.max(b).max(c) - reach);
            let [first, end] = [low, high].map(|at| (((at + 7) >> 3) - BIAS).max(0) as usize);
            first..end.min(extent).min(first + 255)
        };
        for v in cover(1, target.height) {
            for u in cover(0, target.width) {
                nearest[(u, v)] = Some(nearest[(u, v)].map_or(z, |other: u16| other.min(z)));
            }
        }
    }
    nearest
}
