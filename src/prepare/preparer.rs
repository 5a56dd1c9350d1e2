//! Plans each pair, from the settings, the calibration and the frames before it.

use std::sync::Arc;

use super::alignment::{Judge, Monitor};
use super::borders::Borders;
use super::geometry::Reading;
use super::levels::Window;
use super::pack::packed_len;
use super::skew::SkewGuard;
use super::{
    CalibrationWarning, Capture, Expectation, PairPlan, PrepareError, PrepareSettings, Rectified,
    ToneMapper, Wanted, downsample_mask, mask,
};
use crate::camera::StereoCalibration;
use crate::camera::map::Map;
use crate::convolution::FilterPlan;
use crate::gpu::Footprint;
use crate::image::{Bgr0, Image, RawImage, Size};
use crate::params::Table;

#[derive(Default)]
pub(crate) struct Preparer {
    settings: PrepareSettings,
    prefilter: Option<FilterPlan>,
    calibration: Option<StereoCalibration>,
    expectation: Expectation,
    /// Of the left, the right and the colour camera.
    tone_mappers: [ToneMapper; 3],
    /// `None` until a frame has come with the present settings and calibration.
    run: Option<Run>,
    /// The images are not the user's, so how they are taken is not logged.
    pub(crate) is_quiet: bool,
    /// What the log has said: how the images are read, and whether they are corrected.
    logged: (Option<Reading>, bool),
}

/// What holds for as long as the size, the settings and the calibration do.
struct Run {
    monitor: Monitor,
    borders: [Borders; 2],
    skew: SkewGuard,
    sides: [Rectification; 2],
    off_centre: Option<CalibrationWarning>,
}

/// The masks are downsampled.
#[derive(Default)]
struct Rectification {
    map: Option<Arc<Map>>,
    /// Marks the pixels that lie outside the raw image.
    outside: Option<Image<u8>>,
    /// 1 there, and on and beside a black border.
    unusable: Option<Arc<Image<u8>>>,
}

impl Rectification {
    fn new(monitor: &Monitor, side: usize, borders: &Borders, factor: usize) -> Self {
        let (geometry, correction) = (
            monitor.geometry(),
            monitor.correction().filter(|_| side == 1),
        );
        let (size, vertical) = (geometry.size, geometry.is_vertical());
        let source = |pixel| {
            geometry.source(
                side,
                correction.map_or(pixel, |c| c.apply(pixel, size, vertical)),
            )
        };
        let map = (geometry.rectifies() || correction.is_some()).then(|| Map::new(size, source));
        // Where a map only corrects a misalignment, the row or two that it lacks repeat the edge.
        let rectifying = map.as_ref().filter(|_| geometry.rectifies());
        let outside = rectifying
            .and_then(Map::outside)
            .map(|mask| downsample_mask(&mask, factor).map(|flag| flag * mask::BEYOND));
        let border = borders.mask(size).map(|border| {
            let resampled = rectifying.map(|map| mask::resampled(&border, map));
            mask::union(
                downsample_mask(&resampled.unwrap_or(border), factor),
                outside.as_ref(),
            )
        });
        Self {
            unusable: border.or_else(|| outside.clone()).map(Arc::new),
            map: map.map(Arc::new),
            outside,
        }
    }

    fn blacken_outside<T: Copy + Default>(&self, image: &mut Option<Image<T>>) {
        if let (Some(image), Some(mask)) = (image, &self.outside) {
            for (pixel, &flag) in image.pixels_mut().iter_mut().zip(mask.pixels()) {
                *pixel = if flag == 0 { *pixel } else { T::default() };
            }
        }
    }
}

impl Preparer {
    /// A refusal leaves the old settings.
    pub(crate) fn configure(&mut self, settings: PrepareSettings) -> Result<(), PrepareError> {
        settings.validate()?;
        if settings != self.settings {
            let filter = |mode| FilterPlan::prefilter(mode, settings.prefilter_shape.clone());
            self.prefilter = settings.prefilter.mode().map(filter).transpose()?;
            self.settings = settings;
            self.reset();
        }
        Ok(())
    }

    /// The calibration is checked against each new image size. Repeating one costs nothing.
    pub(crate) fn set_calibration(&mut self, calibration: Option<&StereoCalibration>) {
        if calibration != self.calibration.as_ref() {
            self.calibration = calibration.cloned();
            self.reset();
        }
    }

    /// What to take the images for unless `rectify` is set.
    pub(crate) fn expect(&mut self, expectation: Expectation) {
        if std::mem::replace(&mut self.expectation, expectation) != expectation {
            self.reset();
        }
    }

    pub(crate) fn is_calibrated(&self) -> bool {
        self.calibration.is_some()
    }

    /// Forgets earlier frames: the next gives what it would give as the first.
    pub(crate) fn reset(&mut self) {
        self.run = None;
    }

    /// The device memory that a pair of images like `image` takes.
    pub(crate) fn footprint(&self, image: RawImage<'_>, wanted: Wanted) -> Footprint {
        let (area, settings) = (image.size().area(), &self.settings);
        // A byte a pixel for each stage.
        let decoded = usize::from(image.encoding().is_color()) * area;
        // Whether a side is resampled is known only once the images have been seen.
        let small = image.size().downsampled(settings.downsample).area();
        let reduced = usize::from(settings.downsample > 1) * small;
        let color = usize::from(wanted.any_color()) * size_of::<Bgr0>();
        let greys = wanted.rectified.iter().filter(|&&side| side).count();
        let read_back = (greys + usize::from(wanted.rectified_color) * color) * small;
        Footprint {
            // A map comes with a mask.
            device: 2 * (decoded + area + small + reduced) + color * (2 * area + reduced)
                - read_back,
            transferred: 2 * packed_len(image) + read_back,
            largest: color * area,
        }
    }

    /// Starts a frame. `min_disparity` is where the search starts, in the cameras' pixels.
    pub(crate) fn plan<'a>(
        &mut self,
        Capture {
            pair,
            color,
            timing,
        }: Capture<'a>,
        wanted: Wanted,
        min_disparity: f64,
    ) -> Result<PairPlan<'a>, PrepareError> {
        let color = color.filter(|_| wanted.any_color());
        let size = common_size(pair, color)?;
        let kept = self
            .run
            .take()
            .filter(|run| run.monitor.geometry().size == size);
        let is_first = kept.is_none();
        let mut run = kept.map_or_else(|| self.start(size), Ok)?;

        let (settings, factor) = (&self.settings, self.settings.downsample);
        let windows =
            Window::paired([0, 1].map(|side| self.tone_mappers[side].levels.observe(pair[side])));
        let color_window = color.map(|image| self.tone_mappers[2].levels.observe(image));
        let mut source = |camera: usize, window, image| {
            self.tone_mappers[camera].source_in(settings.window_or(window), image, factor)
        };
        let mut sides = [0, 1].map(|side| source(side, windows[side], pair[side]));
        let mut color = color
            .zip(color_window)
            .map(|(image, window)| source(2, window, image));

        // A pair that skew spoils says nothing of the calibration.
        let timing = timing.filter(|_| self.calibration.is_some());
        let skewed = timing.and_then(|at| run.skew.observe(at, &sides[0], run.monitor.geometry()));
        let (skewed, moving) = skewed.unzip();
        let is_spoilt = skewed.as_ref().is_some_and(CalibrationWarning::is_fault);
        let has_changed = !is_spoilt && run.monitor.observe(&sides, min_disparity);
        for (side, source) in sides.iter_mut().enumerate() {
            if run.borders[side].observe(source) || has_changed || is_first {
                run.sides[side] =
                    Rectification::new(&run.monitor, side, &run.borders[side], factor);
            }
            source.map.clone_from(&run.sides[side].map);
        }
        color
            .iter_mut()
            .for_each(|color| color.map.clone_from(&sides[0].map));
        let mut outside = run.sides.each_ref().map(|side| side.unusable.clone());
        if let Some(moving) = moving.flatten() {
            outside[0] = Some(mask::union(moving, outside[0].as_deref()).into());
        }

        let mut health = run.monitor.health();
        health
            .warnings
            .extend(skewed.into_iter().chain(run.off_centre.clone()));
        let rig = run.monitor.geometry().rig;
        self.log(&run.monitor);
        self.run = Some(run);
        Ok(PairPlan {
            size: size.downsampled(factor),
            rig: rig.map(|rig| rig.downsampled(factor)),
            sides,
            color,
            outside,
            prefilter: self.prefilter.clone(),
            wanted,
            health,
        })
    }

    /// Makes the frame's rectified images black outside the raw ones.
    pub(crate) fn finish(&self, rectified: &mut Rectified) {
        let run = self.run.as_ref().expect("`plan` started it");
        for (side, image) in run.sides.iter().zip(&mut rectified.grey) {
            side.blacken_outside(image);
        }
        run.sides[0].blacken_outside(&mut rectified.color);
    }

    fn start(&mut self, size: Size) -> Result<Run, PrepareError> {
        self.tone_mappers.iter_mut().for_each(ToneMapper::reset);
        let calibration = self.calibration.as_ref();
        let judge = Judge::new(&self.settings, calibration, size, self.expectation)?;
        let off_centre = calibration.and_then(|pair| pair.left.off_centre(size));
        Ok(Run {
            monitor: Monitor::new(judge, self.settings.auto_align),
            borders: Default::default(),
            skew: SkewGuard::default(),
            sides: Default::default(),
            off_centre: off_centre
                .map(|(centre, sensor)| CalibrationWarning::OffCentre { centre, sensor }),
        })
    }

    fn log(&mut self, monitor: &Monitor) {
        if let Some((reading, text)) = monitor.decision().filter(|_| !self.is_quiet)
            && self.logged.0.replace(reading) != Some(reading)
        {
            tracing::info!("{text}");
        }
        if let Some(correction) = monitor.correction()
            && !std::mem::replace(&mut self.logged.1, true)
        {
            let (offset, roll) = (correction.offset, correction.roll.to_degrees());
            tracing::info!("correcting the right image by {offset:.2} px and {roll:.3} degrees");
        }
    }
}

fn common_size(
    [left, right]: [RawImage<'_>; 2],
    color: Option<RawImage<'_>>,
) -> Result<Size, PrepareError> {
    let left = left.size().check()?;
    for (other, image) in [("right", Some(right)), ("colour", color)] {
        if let Some(size) = image.map(|image| image.size()).filter(|&size| size != left) {
            return Err(PrepareError::UnequalSizes { left, other, size });
        }
    }
    Ok(left)
}
