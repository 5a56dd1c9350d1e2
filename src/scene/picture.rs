//! The colour camera: shading, anti-aliasing, tone curve and sensor noise.

use std::sync::LazyLock;

use super::light::{Lighting, Stage};
use super::material::{Color, mix};
use super::view::{Hit, Ray, Sight, View};
use crate::camera::Pinhole;
use crate::image::{Image, Rgb};

/// Where a pixel on an outline is sampled, in sixteenths of a pixel from its centre. No two
/// samples share a row or a column.
const SAMPLES: [[i8; 2]; 8] = [
    [-7, -1],
    [-5, 5],
    [-3, -5],
    [-1, 3],
    [1, -3],
    [3, 7],
    [5, 1],
    [7, -7],
];
/// The tone curve's entries per unit of brightness, and the brightness at which it clips.
const TONE_STEPS: f32 = 2048.0;
const WHITE: f32 = 3.0;

/// Grey levels by brightness: a soft shoulder for the sunlit patches, then gamma.
static TONE: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let shoulder = |brightness: f32| 1.0 - (-1.45 * brightness).exp();
    let level = |step| 255.0 * (shoulder(step as f32 / TONE_STEPS) / shoulder(WHITE)).powf(0.5);
    (0..=(WHITE * TONE_STEPS) as usize).map(level).collect()
});

/// The ray through any position in an image.
pub(super) fn rays(pinhole: Pinhole) -> impl Fn(f32, f32) -> Ray + Copy {
    let [cx, cy, pitch] = [pinhole.cx, pinhole.cy, pinhole.fx.recip()].map(|value| value as f32);
    move |x, y| [(x - cx) * pitch, (y - cy) * pitch]
}

pub(super) fn take(
    (stage, view): (&'static Stage, &View),
    pinhole: Pinhole,
    noise: f32,
    seed: u64,
) -> Image<Rgb> {
    let (size, ray, lighting) = (pinhole.size, rays(pinhole), Lighting::new(stage, view));
    let centre_ray = |x: usize, y: usize| ray(x as f32, y as f32);
    let shade = |hit: &Hit<'_>| -> Color {
        let (color, light) = (hit.color(pinhole.fx.recip() as f32), lighting.on(hit));
        [
            color[0] * light[0],
            color[1] * light[1],
            color[2] * light[2],
        ]
    };
    let centres = view.scan(size, centre_ray, |sight, x, y| {
        let hit = sight.cast(centre_ray(x, y));
        hit.map_or((u16::MAX, [0.0; 3]), |hit| {
            (hit.surface() as u16, shade(&hit))
        })
    });

    // Textures are filtered already, so more rays are needed only where surfaces meet.
    let smoothed = |sight: &Sight<'_>, x: usize, y: usize| {
        let (surface, color) = centres[(x, y)];
        let same = |offset| centres.clamped((x, y), offset).0 == surface;
        if same((-1, 0)) && same((1, 0)) && same((0, -1)) && same((0, 1)) {
            return color;
        }
        let (mut mean, mut known) = (color, (usize::from(surface), color));
        for (count, [dx, dy]) in (1_u8..).zip(SAMPLES) {
            let ray = ray(
                x as f32 + f32::from(dx) / 16.0,
                y as f32 + f32::from(dy) / 16.0,
            );
            let sample = match sight.cast(ray) {
                Some(hit) if hit.surface() != usize::from(surface) => {
                    if hit.surface() != known.0 {
                        known = (hit.surface(), shade(&hit));
                    }
                    known.1
                }
                _ => color,
            };
            mean = mix(mean, sample, f32::from(count).recip());
        }
        mean
    };
    let tone = &**TONE;
    view.scan(size, centre_ray, |sight, x, y| {
        let mut random = fastrand::Rng::with_seed(seed.wrapping_add((y * size.width + x) as u64));
        smoothed(sight, x, y).map(|brightness| {
            let level = tone[(brightness.clamp(0.0, WHITE) * TONE_STEPS) as u32 as usize];
            // After gamma, shot noise is about the same at every level.
            (level + noise * gaussian(&mut random) + 0.5) as u8
        })
    })
}

/// Nearly normal, with a variance of 1: the sum of four even draws.
pub(super) fn gaussian(random: &mut fastrand::Rng) -> f32 {
    let [a, b, c, d] = random.u32(..).to_le_bytes();
    let sum = i32::from(a) + i32::from(b) + i32::from(c) + i32::from(d);
    (sum - 510) as f32 / 147.8
}
