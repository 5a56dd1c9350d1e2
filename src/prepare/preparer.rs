//! Plans each pair, from the settings, the calibration and the frames before it.

use std::sync::Arc;

use super::alignment::Monitor;
use super::geometry::Geometry;
use super::levels::Window;
use super::pack::packed_len;
use super::{
    CalibrationHealth, PairPlan, PrepareError, PrepareSettings, Rectified, ToneMapper, Wanted,
    downsample_mask, reference,
};
use crate::camera::map::Map;
use crate::camera::{Side, StereoCalibration};
use crate::convolution::FilterPlan;
use crate::gpu::Footprint;
use crate::image::{Bgr0, Image, RawImage, Size};
use crate::params::Table;

#[derive(Default)]
pub(crate) struct Preparer {
    settings: PrepareSettings,
    prefilter: Option<FilterPlan>,
    calibration: Option<StereoCalibration>,
    /// Of the left, the right and the colour camera.
    tone_mappers: [ToneMapper; 3],
    /// `None` until a frame has come with the present settings and calibration.
    run: Option<Run>,
}

/// What holds for as long as the size, the settings and the calibration do.
struct Run {
    geometry: Geometry,
    sides: [Rectification; 2],
    monitor: Monitor,
}

struct Rectification {
    map: Option<Arc<Map>>,
    /// 1 where a pixel lies outside the raw image: at the camera's size, and downsampled.
    outside: Option<(Image<u8>, Arc<Image<u8>>)>,
}

impl Rectification {
    fn new(geometry: &Geometry, map: Option<Map>, factor: usize) -> Self {
        let outside = geometry.outside(map.as_ref()).map(|mask| {
            let reduced = Arc::new(downsample_mask(&mask, factor));
            (mask, reduced)
        });
        Self {
            map: map.map(Arc::new),
            outside,
        }
    }

    fn blacken_outside<T: Copy + Default>(&self, image: &mut Option<Image<T>>) {
        if let (Some(image), Some((mask, _))) = (image, &self.outside) {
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
        let mapped = usize::from(settings.rectify || settings.auto_align) * area;
        let reduced = usize::from(settings.downsample > 1)
            * image.size().downsampled(settings.downsample).area();
        let color = usize::from(wanted.any_color()) * size_of::<Bgr0>();
        let read_back =
            2 * decoded.max(mapped) + usize::from(wanted.rectified_color) * color * area;
        Footprint {
            // A map comes with a mask.
            device: 2 * (decoded + 2 * mapped + reduced) + color * (area + mapped + reduced)
                - read_back,
            transferred: 2 * packed_len(image) + read_back,
            largest: color * area,
        }
    }

    /// Starts a frame. `color` is the left camera's colour image, where that is not the left image.
    pub(crate) fn plan<'a>(
        &mut self,
        pair: [RawImage<'a>; 2],
        color: Option<RawImage<'a>>,
        wanted: Wanted,
    ) -> Result<PairPlan<'a>, PrepareError> {
        let (settings, factor) = (&self.settings, self.settings.downsample);
        let color = color.filter(|_| wanted.any_color());
        let size = common_size(pair, color)?;
        let run = match self.run.take().filter(|run| run.geometry.size == size) {
            Some(run) => run,
            None => {
                self.tone_mappers.iter_mut().for_each(ToneMapper::reset);
                Run::new(settings, self.calibration.as_ref(), size)?
            }
        };
        let Run {
            geometry,
            sides,
            monitor,
        } = self.run.insert(run);

        let windows =
            Window::paired([0, 1].map(|side| self.tone_mappers[side].levels.observe(pair[side])));
        let color_window = color.map(|image| self.tone_mappers[2].levels.observe(image));
        let mut source = |camera: usize, window, image, side: &Rectification| {
            let mut source =
                self.tone_mappers[camera].source_in(settings.window_or(window), image, factor);
            source.map.clone_from(&side.map);
            source
        };
        let mut sources = [0, 1].map(|side| source(side, windows[side], pair[side], &sides[side]));
        let color = color.zip(color_window);
        let color = color.map(|(image, window)| source(2, window, image, &sides[0]));
        if monitor.begin_frame(|| sources.each_ref().map(reference::full_size)) {
            let map = geometry.map(Side::Right, monitor.correction());
            sides[1] = Rectification::new(geometry, map, factor);
            sources[1].map.clone_from(&sides[1].map);
        }
        Ok(PairPlan {
            size: size.downsampled(factor),
            rig: geometry.rig.map(|rig| rig.downsampled(factor)),
            sides: sources,
            color,
            outside: [0, 1].map(|side| Some(sides[side].outside.as_ref()?.1.clone())),
            prefilter: self.prefilter.clone(),
            wanted,
            is_measured: monitor.wants_pair(),
        })
    }

    /// Ends the frame. Leaves the wanted images in `rectified`, black outside the raw image, and
    /// says what the recent frames show of the calibration. `min_disparity` is where the search
    /// starts, in the cameras' pixels.
    pub(crate) fn finish(
        &mut self,
        plan: &PairPlan<'_>,
        rectified: &mut Rectified,
        min_disparity: f64,
    ) -> CalibrationHealth {
        let run = self.run.as_mut().expect("`plan` started it");
        let [left, right] = [0, 1].map(|side| match plan.wanted.rectified[side] {
            true if plan.is_measured => rectified.grey[side].clone(),
            true => None,
            false => rectified.grey[side].take(),
        });
        run.monitor.end_frame(left.zip(right).map(Into::into));
        for (side, image) in run.sides.iter().zip(&mut rectified.grey) {
            side.blacken_outside(image);
        }
        run.sides[0].blacken_outside(&mut rectified.color);
        run.monitor.health(run.geometry.rig, min_disparity)
    }
}

impl Run {
    fn new(
        settings: &PrepareSettings,
        calibration: Option<&StereoCalibration>,
        size: Size,
    ) -> Result<Self, PrepareError> {
        let geometry = Geometry::new(settings, calibration, size)?;
        let rectification =
            |side| Rectification::new(&geometry, geometry.map(side, None), settings.downsample);
        Ok(Self {
            sides: [Side::Left, Side::Right].map(rectification),
            monitor: Monitor::new(settings.auto_align, geometry.is_vertical()),
            geometry,
        })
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
