//! What a page shows of one frame.

use maud::{Markup, Render, html};

use super::figure::{Style, figure, thinned};
use super::floor;
use crate::cli::pictures::Picture;
use crate::image::{Image, Rgb};
use crate::messages::LaserScan;

/// The relative error, in percent, at which its picture is brightest.
const WORST_ERROR: f32 = 20.0;

/// As much as the frame gave.
#[derive(Default)]
pub(in crate::cli) struct Snapshot {
    pub(in crate::cli) image: Option<Image<Rgb>>,
    pub(in crate::cli) depth: Option<Image<f32>>,
    /// Shown where there is no depth.
    pub(in crate::cli) disparity: Option<Image<Rgb>>,
    pub(in crate::cli) status: Option<Image<u8>>,
    pub(in crate::cli) confidence: Option<Image<f32>>,
    /// In percent of the true depth; NaN without a truth, and +inf without a depth.
    pub(in crate::cli) error: Option<Image<f32>>,
    pub(in crate::cli) pair: [Option<Image<u8>>; 2],
    pub(in crate::cli) is_vertical: bool,
    pub(in crate::cli) free_space: Option<LaserScan>,
    pub(in crate::cli) obstacles: Vec<[f32; 3]>,
    /// Without one, the free space and the obstacles say nothing.
    pub(in crate::cli) has_floor: bool,
}

impl Snapshot {
    /// No larger than a page shows it.
    pub(in crate::cli) fn thinned(self) -> Self {
        Self {
            image: self.image.as_ref().map(thinned),
            depth: self.depth.as_ref().map(thinned),
            disparity: self.disparity.as_ref().map(thinned),
            status: self.status.as_ref().map(thinned),
            confidence: self.confidence.as_ref().map(thinned),
            error: self.error.as_ref().map(thinned),
            pair: self.pair.map(|view| view.as_ref().map(thinned)),
            ..self
        }
    }
}

impl Render for Snapshot {
    fn render(&self) -> Markup {
        let exact = |caption, picture| figure(caption, &picture, Style::Exact);
        html! {
            div.figures {
                @if let Some(image) = &self.image {
                    (figure("Image", &image.clone().into(), Style::Photograph))
                }
                @if let Some(depth) = &self.depth {
                    (exact("Depth", Picture::depth(depth)))
                } @else if let Some(disparity) = &self.disparity {
                    (exact("Disparity, from blue to red; no depth", disparity.clone().into()))
                }
                @if let Some(status) = &self.status { (exact("Pixel status", Picture::status(status))) }
                @if let Some(confidence) = &self.confidence {
                    (exact("Confidence", Picture::confidence(confidence)))
                }
                @if let Some(free_space) = self.free_space.as_ref().filter(|_| self.has_floor) {
                    (floor::from_above(free_space, &self.obstacles))
                } @else if self.depth.is_some() {
                    figure { figcaption { "The floor from above" } p.note { "No floor has been found." } }
                }
                @if let Some(error) = &self.error {
                    (exact("Error against the truth", Picture::difference(error, WORST_ERROR, "%", "no depth")))
                }
                @if let [Some(left), Some(right)] = self.pair.clone() {
                    (figure(
                        "The rectified pair. A point must lie on the same line in both.",
                        &Picture::rows(&[left, right], self.is_vertical),
                        Style::Pair,
                    ))
                }
            }
        }
    }
}
