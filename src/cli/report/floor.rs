//! The floor from above.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::figure::{classes, css};
use crate::image::Rgb;
use crate::messages::LaserScan;

const FREE: Rgb = [40, 160, 80];
const OBSTACLE: Rgb = [255, 70, 60];
/// The camera is at the middle of the bottom, and looks up.
const SIZE: [f32; 2] = [400.0, 300.0];
const CAMERA: [f32; 2] = [200.0, 290.0];

pub(super) fn from_above(free_space: &LaserScan, obstacles: &[[f32; 3]]) -> Markup {
    let ranges = obstacles.iter().map(|&[ahead, left, _]| ahead.hypot(left));
    let reach = ranges
        .chain(free_space.ranges.iter().copied())
        .fold(2.0, f32::max);
    let scale = 0.95 * CAMERA[1] / reach;
    let place = |ahead: f32, left: f32| [CAMERA[0] - scale * left, CAMERA[1] - scale * ahead];
    let corner = |(index, range): (usize, &f32)| {
        let (sine, cosine) =
            (free_space.angle_min + index as f32 * free_space.angle_increment).sin_cos();
        let [x, y] = place(range * cosine, range * sine);
        format!("L{x:.1} {y:.1}")
    };
    let outline = String::from_iter(free_space.ranges.iter().enumerate().map(corner));
    let dots = obstacles
        .iter()
        .map(|&[ahead, left, _]| place(ahead, left).map(|at| at.round() as i32));
    let dots = String::from_iter(
        BTreeSet::from_iter(dots)
            .iter()
            .map(|[x, y]| format!("M{x} {y}h0")),
    );
    let spacing = (reach / 6.0).ceil() as usize;
    html! {
        figure {
            figcaption { "The floor from above" }
            svg.floor role="img" aria-label="The floor from above" viewBox={ "0 0 " (SIZE[0]) " " (SIZE[1]) } {
                path fill=(css(FREE)) d={ "M" (CAMERA[0]) " " (CAMERA[1]) (outline) } {}
                @for metres in (spacing..=reach as usize).step_by(spacing) {
                    @let radius = scale * metres as f32;
                    circle cx=(CAMERA[0]) cy=(CAMERA[1]) r=(radius) fill="none" stroke="#fff4" {}
                    text x=(CAMERA[0] + 3.0) y=(CAMERA[1] - radius - 3.0) { (metres) " m" }
                }
                path stroke=(css(OBSTACLE)) stroke-width="2.5" stroke-linecap="round" d=(dots) {}
                circle cx=(CAMERA[0]) cy=(CAMERA[1]) r="4" fill="#fff" {}
            }
            (classes([(css(FREE), "seen to be free"), (css(OBSTACLE), "obstacle or edge"), ("#fff".to_owned(), "camera")]))
        }
    }
}
