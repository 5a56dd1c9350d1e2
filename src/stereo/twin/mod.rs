//! The stereo stages in plain Rust: what the kernels compute, without how. Each file is the twin of
//! the kernels of its name.

mod check;
mod describe;
pub(super) mod estimate;
mod fill;
mod publish;
pub(super) mod regions;
mod semi_global;
mod windows;
mod zncc;

use describe::Descriptors;

use super::constants::{INDEX_BITS, VOID};
use super::engine::{Demand, Maps, Steps};
use super::plan::{Method, Shape, Tuning};
use super::readout::Readout;
use super::{Outputs, PixelStatus};
use crate::gpu::{DeviceError, Plane};
use crate::image::Image;
use crate::prepare::Prepared;

pub(super) struct Twin {
    shape: Shape,
    mask: Option<Image<u8>>,
    memories: Option<Image<publish::Memory>>,
    steps: Option<Steps>,
    depth: Image<f32>,
    measured: Image<u8>,
    maps: Maps,
}

/// The winners of the left view, and those of the right.
type Views = [Image<u32>; 2];

impl Twin {
    /// The twins keep two bytes of every cell, and know no bands.
    pub(super) fn admit(shape: &Shape) -> Result<(), DeviceError> {
        let cells = shape.grid().area() * shape.range;
        DeviceError::unless_within("`device:=reference` (pixels x disparities)", cells, 1 << 30)
    }

    pub(super) fn new(shape: Shape) -> Self {
        Self {
            shape,
            mask: None,
            memories: None,
            steps: None,
            depth: Image::default(),
            measured: Image::default(),
            maps: Maps::default(),
        }
    }

    pub(super) fn set_up(&mut self, mask: Option<Image<u8>>) {
        (self.mask, self.memories) = (mask, None);
    }

    pub(super) fn submit(
        &mut self,
        input: &Prepared<'_>,
        tuning: &Tuning,
        readout: &Readout,
        demand: Demand,
    ) {
        let shape = &self.shape;
        let upright = |plane: Plane<'_, u8>| Image::copied(shape.upright, plane.on_host());
        let turned = |image: &Image<u8>| match shape.vertical {
            true => image.transposed(),
            false => image.clone(),
        };
        let outside = input.outside.map(|mask| mask.map(upright));
        let hidden = Image::from_fn(shape.upright, |x, y| {
            [&self.mask, &outside[0]]
                .into_iter()
                .flatten()
                .fold(0, |any, mask| any | mask[(x, y)])
        });
        let grey = upright(input.left);
        let pair = [turned(&grey), turned(&upright(input.right))];

        let descriptors = describe::describe(shape, &pair);
        let views = match shape.method {
            Method::Zncc { window } => zncc::correlate(shape, &pair, window),
            Method::SemiGlobal(_) if shape.matches_both_views() => {
                let mirrored = describe::describe(shape, &[mirror(&pair[1]), mirror(&pair[0])]);
                let [[left, _], [right, _]] = [&descriptors, &mirrored]
                    .map(|view| semi_global::pick_winners(shape, tuning, view));
                check::join_views(&left, &mirror(&right))
            }
            Method::SemiGlobal(_) => semi_global::pick_winners(shape, tuning, &descriptors),
        };
        let outside = outside.map(|mask| mask.as_ref().map(turned));
        let checked = check::check(shape, tuning, &views, &turned(&hidden), &outside);
        let evidence = check::evidence(shape, &views[0], &descriptors);
        let kept = windows::despeckle(shape, tuning, &checked);
        let guide = descriptors.left.map(|point| i16::from(point.grey));
        let (filled, reasons) = fill::fill(shape, tuning, &kept, &guide, &views);
        let smooth = tuning.medians.iter().fold(filled.clone(), |map, pass| {
            windows::median(&map, &guide, &kept, &evidence, pass)
        });
        let symptoms = regions::probe(shape, &descriptors, &kept, &smooth);
        let verdicts = regions::judge(&symptoms, &tuning.model);
        let [winners, right_view] = views;
        let estimates = Image::default();
        let mut steps = Steps {
            guide,
            winners,
            right_view,
            checked,
            evidence,
            kept,
            filled,
            reasons,
            smooth,
            symptoms,
            estimates,
        };
        steps.estimates = estimate::estimate(shape, &tuning.model, &steps, &verdicts);
        let pixels = publish::publish(
            shape,
            readout,
            &steps.estimates,
            &grey,
            &hidden,
            &mut self.memories,
        );

        let wanted = |any| demand.outputs.intersects(any);
        self.depth = pixels.map(|pixel| pixel.depth);
        self.measured = pixels.map(|pixel| u8::from(pixel.status == PixelStatus::Measured as u8));
        self.maps = Maps {
            disparity: wanted(Outputs::DISPARITY).then(|| pixels.map(|pixel| pixel.disparity)),
            color: wanted(Outputs::DISPARITY_COLOR).then(|| pixels.map(|pixel| pixel.color)),
            confidence: wanted(Outputs::CONFIDENCE).then(|| pixels.map(|pixel| pixel.confidence)),
            status: wanted(Outputs::STATUS | Outputs::COUNTS)
                .then(|| pixels.map(|pixel| pixel.status)),
            depth: wanted(Outputs::DEPTH).then(|| self.depth.clone()),
            depth_error: wanted(Outputs::DEPTH_ERROR).then(|| pixels.map(|pixel| pixel.error)),
            verdicts: verdicts.into_pixels(),
        };
        self.steps = Some(steps);
    }

    pub(super) fn depth_planes(&self) -> (Plane<'_, f32>, Plane<'_, u8>) {
        (
            Plane::Host(self.depth.pixels()),
            Plane::Host(self.measured.pixels()),
        )
    }

    pub(super) fn collect(&mut self) -> Maps {
        std::mem::take(&mut self.maps)
    }

    pub(super) fn steps(&self) -> &Steps {
        self.steps.as_ref().expect("a frame has been matched")
    }
}

fn mirror<T: Copy>(image: &Image<T>) -> Image<T> {
    Image::from_fn(image.size(), |x, y| image[(image.size().width - 1 - x, y)])
}

fn winner(strength: i32, index: i32) -> u32 {
    (strength << INDEX_BITS | index) as u32
}

pub(super) fn index_of(word: u32) -> i32 {
    word as i32 & ((1 << INDEX_BITS) - 1)
}

pub(super) fn strength_of(word: u32) -> i32 {
    word as i32 >> INDEX_BITS
}

fn rejected(reason: PixelStatus) -> i16 {
    VOID as i16 - reason as i16
}

impl Shape {
    /// The right image's column that grid column `x` sees at a disparity index, if it is in view.
    fn seen_at(&self, x: usize, index: i32) -> Option<usize> {
        let column = (self.stride() * x) as i32 - self.min_disparity - index;
        usize::try_from(column)
            .ok()
            .filter(|&column| column < self.image().width)
    }
}
