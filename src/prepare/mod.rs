//! Decodes, rectifies and downsamples camera images, and watches the calibration's health.
//!
//! All but the prefilter is integer arithmetic, so every device and the twins give the same bits.

mod error;
mod geometry;
mod health;
mod kernels;
mod lane;
mod levels;
mod memory;
mod mono;
mod pack;
mod settings;
mod twin;

pub use error::PrepareError;
pub(crate) use geometry::downsample_mask;
pub use health::{Alignment, CalibrationDoubt, CalibrationHealth};
pub(crate) use mono::{Grey, MonoPreparer, to_grey, to_rgb};
pub use settings::{Prefilter, PrepareSettings};

use geometry::Geometry;
use health::Monitor;
use lane::Lane;
use levels::{Levels, Window};
use memory::{Canvas, Download};

use crate::camera::map::Map;
use crate::camera::{Rig, Side, StereoCalibration};
use crate::filter::GreyFilter;
use crate::gpu::{Device, DeviceError, Footprint, Plane};
use crate::image::{Image, RawImage, Rgb, Size};
use crate::params::Table;

/// A colour pixel on the device: blue, green, red and a zero.
pub(crate) type Bgr0 = [u8; 4];

/// Drops the spare channel of a colour from the device, and puts red first.
pub(crate) fn rgb<T>([blue, green, red, _]: [T; 4]) -> [T; 3] {
    [red, green, blue]
}

/// What a frame is to yield beyond the grey pair.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wanted {
    /// [`Prepared::color`].
    pub(crate) color: bool,
    /// [`Rectified::left`] and [`Rectified::right`].
    pub(crate) rectified: [bool; 2],
    /// [`Rectified::color`].
    pub(crate) rectified_color: bool,
}

/// A frame that is ready for matching: upright, rectified and downsampled, with packed rows. A
/// plane may be longer than `size` needs.
#[derive(Clone, Copy)]
pub(crate) struct Prepared<'a> {
    pub(crate) size: Size,
    /// The geometry at `size`, if there is a calibration.
    pub(crate) rig: Option<Rig>,
    /// The pair to match, after any prefilter.
    pub(crate) left: Plane<'a, u8>,
    pub(crate) right: Plane<'a, u8>,
    /// The left image before any prefilter.
    pub(crate) unfiltered: Grey<'a>,
    /// For the left and right image: 1 where a pixel lies outside the raw image, and holds a
    /// repeat of the edge. `None` if no pixel does.
    pub(crate) outside: [Option<Plane<'a, u8>>; 2],
    /// The left image in colour.
    pub(crate) color: Option<Plane<'a, Bgr0>>,
}

/// The rectified images at the cameras' own size, black outside the raw image.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rectified {
    pub(crate) left: Option<Image<u8>>,
    pub(crate) right: Option<Image<u8>>,
    /// The left image.
    pub(crate) color: Option<Image<Rgb>>,
}

/// Turns camera images into the pair that is matched.
pub(crate) struct Preparer {
    device: Device,
    settings: PrepareSettings,
    calibration: Option<StereoCalibration>,
    /// `None` until a frame has come with the present settings and calibration.
    geometry: Option<Geometry>,
    /// Of the left, the right and the colour camera.
    levels: [Levels; 3],
    monitor: Monitor,
    prefilter: Option<GreyFilter>,
    views: [View; 2],
    /// A colour image that comes apart from the left one.
    color: Lane,
    color_is_apart: bool,
    color_download: Download<Bgr0>,
    has_color: bool,
}

/// One side of the pair.
struct View {
    lane: Lane,
    filtered: Option<Canvas<u8>>,
    outside: Option<Image<u8>>,
    outside_reduced: Option<Canvas<u8>>,
    download: Download<u8>,
}

impl Preparer {
    pub(crate) fn new(device: &Device, settings: PrepareSettings) -> Result<Self, PrepareError> {
        let mut preparer = Self {
            device: device.clone(),
            settings: PrepareSettings::default(),
            calibration: None,
            geometry: None,
            levels: Default::default(),
            monitor: Monitor::new(false),
            prefilter: None,
            views: std::array::from_fn(|_| View {
                lane: Lane::new(device),
                filtered: None,
                outside: None,
                outside_reduced: None,
                download: Download::default(),
            }),
            color: Lane::new(device),
            color_is_apart: false,
            color_download: Download::default(),
            has_color: false,
        };
        preparer.configure(settings)?;
        Ok(preparer)
    }

    /// A refusal leaves the old settings.
    pub(crate) fn configure(&mut self, settings: PrepareSettings) -> Result<(), PrepareError> {
        settings.validate()?;
        if settings != self.settings {
            let filter =
                |mode| GreyFilter::new(&self.device, mode, settings.prefilter_shape.clone());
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
        self.geometry = None;
    }

    /// The memory that a pair of images like `image` takes.
    pub(crate) fn footprint(&self, image: RawImage<'_>, wanted: Wanted) -> Footprint {
        let (area, settings) = (image.size().area(), &self.settings);
        let reduced = image.size().downsampled(settings.downsample).area();
        let is_mapped = usize::from(settings.rectify || settings.auto_align);
        let is_decoded = usize::from(image.encoding().is_color());
        // A byte a pixel for each stage after decoding.
        let stages = is_mapped * area + usize::from(settings.downsample > 1) * reduced;
        let has_color = usize::from(wanted.color || wanted.rectified_color);
        let read_back = wanted.rectified.map(usize::from).iter().sum::<usize>()
            + usize::from(wanted.rectified_color) * size_of::<Bgr0>();
        Footprint {
            device: 2 * (is_decoded * area + stages + is_mapped * area)
                + has_color * size_of::<Bgr0>() * (area + stages),
            transferred: 2 * pack::packed_len(image) + read_back * area,
            largest: has_color * size_of::<Bgr0>() * area,
        }
    }

    /// Queues a frame. `color` is the left camera's colour image, where that is not `left` itself.
    pub(crate) fn submit(
        &mut self,
        left: RawImage<'_>,
        right: RawImage<'_>,
        color: Option<RawImage<'_>>,
        wanted: Wanted,
    ) -> Result<Prepared<'_>, PrepareError> {
        // A frame that failed later on may have left its requests open.
        self.collect()?;
        let color = color.filter(|_| wanted.color || wanted.rectified_color);
        self.fit_geometry(common_size(left, right, color)?)?;
        self.has_color = wanted.color;

        // All uploads come first, or the device would idle between kernels while the host copies.
        let [left_levels, right_levels, color_levels] = &mut self.levels;
        let windows = Window::paired([left_levels.observe(left), right_levels.observe(right)]);
        for ((view, image), window) in self.views.iter_mut().zip([left, right]).zip(windows) {
            view.lane.upload(image, self.settings.window_or(window))?;
        }
        self.color_is_apart = color.is_some();
        if let Some(image) = color {
            let window = self.settings.window_or(color_levels.observe(image));
            self.color.upload(image, window)?;
        }

        let factor = self.settings.downsample;
        for view in &mut self.views {
            view.lane.make_grey(factor)?;
        }
        self.watch_alignment()?;
        self.apply_prefilter()?;
        if self.color_is_apart {
            self.color.make_color(factor)?;
        } else if wanted.color || wanted.rectified_color {
            self.views[0].lane.make_color(factor)?;
        }
        self.request_rectified(wanted)?;
        Ok(self.prepared())
    }

    /// What the last [`submit`](Self::submit) returned. Panics if that failed.
    pub(crate) fn prepared(&self) -> Prepared<'_> {
        let (geometry, factor) = (self.geometry(), self.settings.downsample);
        let [left, right] = self.views.each_ref().map(|view| {
            let filtered = view.filtered.as_ref().map(Canvas::plane);
            filtered.unwrap_or(view.lane.grey().reduced)
        });
        let size = geometry.size.downsampled(factor);
        Prepared {
            size,
            rig: geometry.rig.map(|rig| rig.downsampled(factor)),
            left,
            right,
            unfiltered: Grey {
                size,
                plane: self.views[0].lane.grey().reduced,
                is_rescaled: self.views[0].lane.is_rescaled(),
            },
            outside: (self.views.each_ref())
                .map(|view| view.outside_reduced.as_ref().map(Canvas::plane)),
            color: self.has_color.then(|| {
                let lane = if self.color_is_apart {
                    &self.color
                } else {
                    &self.views[0].lane
                };
                lane.color().reduced
            }),
        }
    }

    /// The last frame's wanted images, once the device has finished.
    pub(crate) fn collect(&mut self) -> Result<Rectified, DeviceError> {
        let [left, right] = &mut self.views;
        let color = self.color_download.collect(left.outside.as_ref())?;
        Ok(Rectified {
            left: left.download.collect(left.outside.as_ref())?,
            right: right.download.collect(right.outside.as_ref())?,
            color: color.map(|image| image.map(rgb)),
        })
    }

    /// What the recent frames say of the calibration. `min_disparity` is where the search starts,
    /// in the cameras' pixels.
    pub(crate) fn health(&self, min_disparity: f64) -> CalibrationHealth {
        let rig = self.geometry.as_ref().and_then(|geometry| geometry.rig);
        self.monitor.health(rig, min_disparity)
    }

    fn geometry(&self) -> &Geometry {
        self.geometry.as_ref().expect("a frame has been submitted")
    }

    /// Starts afresh if the size, the settings or the calibration has changed.
    fn fit_geometry(&mut self, size: Size) -> Result<(), PrepareError> {
        if self
            .geometry
            .as_ref()
            .is_some_and(|known| known.size == size)
        {
            return Ok(());
        }
        self.geometry = None;
        let geometry = Geometry::new(&self.settings, self.calibration.as_ref(), size)?;
        for (view, side) in self.views.iter_mut().zip([Side::Left, Side::Right]) {
            let map = geometry.map(side, None);
            view.set_map(&self.device, &geometry, map, self.settings.downsample)?;
        }
        self.color.set_map(geometry.map(Side::Left, None))?;
        self.levels = Default::default();
        self.monitor = Monitor::new(self.settings.auto_align);
        self.geometry = Some(geometry);
        Ok(())
    }

    /// Shows the monitor the pair when it asks, and redoes the right image if its correction moves.
    fn watch_alignment(&mut self) -> Result<(), DeviceError> {
        let geometry = self.geometry.as_ref().expect("fitted first");
        let [left, right] = &mut self.views;
        let moved = self.monitor.advance(geometry.is_vertical(), || {
            let read = |view: &View| memory::read_now(view.lane.grey().full, geometry.size);
            Ok([read(left)?, read(right)?])
        })?;
        if moved {
            let map = geometry.map(Side::Right, self.monitor.correction());
            right.set_map(&self.device, geometry, map, self.settings.downsample)?;
            right.lane.make_grey(self.settings.downsample)?;
        }
        Ok(())
    }

    fn apply_prefilter(&mut self) -> Result<(), DeviceError> {
        let size = self.geometry().size.downsampled(self.settings.downsample);
        for view in &mut self.views {
            let Some(filter) = &mut self.prefilter else {
                view.filtered = None;
                continue;
            };
            let grey = view.lane.grey().reduced;
            match Canvas::fit(&mut view.filtered, &self.device, size.area())? {
                Canvas::Device(out) => filter.launch(grey.on_device(), size, out)?,
                Canvas::Host(out) => filter.twin(grey.on_host(), size, out),
            }
        }
        Ok(())
    }

    fn request_rectified(&mut self, wanted: Wanted) -> Result<(), DeviceError> {
        let size = self.geometry().size;
        for (view, wanted) in self.views.iter_mut().zip(wanted.rectified) {
            if wanted {
                view.download
                    .request(&self.device, view.lane.grey().full, size)?;
            }
        }
        if wanted.rectified_color {
            let lane = if self.color_is_apart {
                &self.color
            } else {
                &self.views[0].lane
            };
            self.color_download
                .request(&self.device, lane.color().full, size)?;
        }
        Ok(())
    }
}

impl View {
    fn set_map(
        &mut self,
        device: &Device,
        geometry: &Geometry,
        map: Option<Map>,
        factor: usize,
    ) -> Result<(), DeviceError> {
        self.outside = geometry.outside(map.as_ref());
        let reduced = self
            .outside
            .as_ref()
            .map(|mask| downsample_mask(mask, factor));
        Canvas::store(
            &mut self.outside_reduced,
            device,
            reduced.as_ref().map(Image::pixels),
        )?;
        self.lane.set_map(map)
    }
}

fn common_size(
    left: RawImage<'_>,
    right: RawImage<'_>,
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

#[cfg(test)]
mod tests;
