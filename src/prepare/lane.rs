//! One camera's way through the stages: upload, decode, rectify, downsample.

use super::Bgr0;
use super::kernels::Kernels;
use super::levels::Window;
use super::memory::{Canvas, Transfer};
use super::pack::{pack, packed_len};
use super::twin::{self, Pixel};
use crate::camera::map::Map;
use crate::gpu::{Device, DeviceError, Plane};
use crate::image::{Layout, RawImage, Size};

/// One camera's image, and what has been made of it.
pub(super) struct Lane {
    stages: Stages,
    samples: Option<Transfer<u8>>,
    /// Of the last image, and of the one before.
    windows: [Option<Window>; 2],
    grey: Results<u8>,
    color: Results<Bgr0>,
}

/// A stage that the image does not need has no canvas.
#[derive(Default)]
struct Results<T> {
    decoded: Option<Canvas<T>>,
    rectified: Option<Canvas<T>>,
    downsampled: Option<Canvas<T>>,
}

/// An image at the camera's size, and downsampled.
#[derive(Clone, Copy)]
pub(super) struct Scales<'a, T> {
    pub(super) full: Plane<'a, T>,
    pub(super) reduced: Plane<'a, T>,
}

impl<T: Pixel> Results<T> {
    fn scales<'a>(&'a self, undecoded: Option<Plane<'a, T>>) -> Scales<'a, T> {
        let last = self.rectified.as_ref().or(self.decoded.as_ref());
        let full = last.map(Canvas::plane).or(undecoded).expect("made first");
        let reduced = self.downsampled.as_ref().map_or(full, Canvas::plane);
        Scales { full, reduced }
    }
}

impl Lane {
    pub(super) fn new(device: &Device) -> Self {
        Self {
            stages: Stages {
                device: device.clone(),
                kernels: Kernels::new(device),
                size: Size::default(),
                layout: Layout::Mono,
                map: None,
                nodes: None,
            },
            samples: None,
            windows: [None; 2],
            grey: Results::default(),
            color: Results::default(),
        }
    }

    /// Sets the map for images to come, which must be of its size and at least 2x2.
    pub(super) fn set_map(&mut self, map: Option<Map>) -> Result<(), DeviceError> {
        let nodes = map.as_ref().map(|map| map.nodes().pixels());
        Canvas::store(&mut self.stages.nodes, &self.stages.device, nodes)?;
        self.stages.map = map;
        Ok(())
    }

    /// Queues `image` for the device. `window` applies to 16-bit samples.
    pub(super) fn upload(
        &mut self,
        image: RawImage<'_>,
        window: Window,
    ) -> Result<(), DeviceError> {
        self.windows = [Some(window), self.windows[0]];
        (self.stages.size, self.stages.layout) = (image.size(), image.encoding().layout());
        Transfer::fit(&mut self.samples, &self.stages.device, packed_len(image))?
            .write(|samples| pack(image, window, samples))
    }

    /// Whether the last image's grey values are on another scale than those of the one before.
    pub(super) fn is_rescaled(&self) -> bool {
        self.windows[0] != self.windows[1]
    }

    /// Queues the stages that lead to [`grey`](Self::grey).
    pub(super) fn make_grey(&mut self, factor: usize) -> Result<(), DeviceError> {
        let (stages, results) = (&mut self.stages, &mut self.grey);
        let samples = self.samples.as_ref().expect("uploaded first").plane();
        let image = if matches!(stages.layout, Layout::Mono | Layout::SemiPlanar { .. }) {
            results.decoded = None;
            samples
        } else {
            stages.decode(samples, &mut results.decoded)?
        };
        let image = stages.rectify(image, &mut results.rectified)?;
        stages.downsample(image, factor, &mut results.downsampled)
    }

    /// Queues the stages that lead to [`color`](Self::color).
    pub(super) fn make_color(&mut self, factor: usize) -> Result<(), DeviceError> {
        let (stages, results) = (&mut self.stages, &mut self.color);
        let samples = self.samples.as_ref().expect("uploaded first").plane();
        let image = stages.decode(samples, &mut results.decoded)?;
        let image = stages.rectify(image, &mut results.rectified)?;
        stages.downsample(image, factor, &mut results.downsampled)
    }

    pub(super) fn grey(&self) -> Scales<'_, u8> {
        self.grey.scales(self.samples.as_ref().map(Transfer::plane))
    }

    pub(super) fn color(&self) -> Scales<'_, Bgr0> {
        self.color.scales(None)
    }
}

/// Runs each stage as a kernel or as its twin, into the canvas in `slot`.
struct Stages {
    device: Device,
    kernels: Kernels,
    size: Size,
    layout: Layout,
    map: Option<Map>,
    nodes: Option<Canvas<[i32; 2]>>,
}

impl Stages {
    fn decode<'a, T: Pixel>(
        &mut self,
        samples: Plane<'_, u8>,
        slot: &'a mut Option<Canvas<T>>,
    ) -> Result<Plane<'a, T>, DeviceError> {
        let (size, layout) = (self.size, self.layout);
        let canvas = Canvas::fit(slot, &self.device, size.area())?;
        match canvas {
            Canvas::Device(out) => self
                .kernels
                .decode(samples.on_device(), layout, size, out)?,
            Canvas::Host(out) => twin::decode(samples.on_host(), layout, size, out),
        }
        Ok(canvas.plane())
    }

    fn rectify<'a, T: Pixel>(
        &mut self,
        image: Plane<'a, T>,
        slot: &'a mut Option<Canvas<T>>,
    ) -> Result<Plane<'a, T>, DeviceError> {
        let (Some(map), Some(nodes)) = (&self.map, &self.nodes) else {
            *slot = None;
            return Ok(image);
        };
        let canvas = Canvas::fit(slot, &self.device, self.size.area())?;
        match canvas {
            Canvas::Device(out) => {
                let nodes = nodes.plane().on_device();
                self.kernels
                    .rectify(image.on_device(), nodes, self.size, out)?;
            }
            Canvas::Host(out) => twin::rectify(image.on_host(), map, self.size, out),
        }
        Ok(canvas.plane())
    }

    fn downsample<T: Pixel>(
        &mut self,
        image: Plane<'_, T>,
        factor: usize,
        slot: &mut Option<Canvas<T>>,
    ) -> Result<(), DeviceError> {
        if factor == 1 {
            *slot = None;
            return Ok(());
        }
        let size = self.size;
        match Canvas::fit(slot, &self.device, size.downsampled(factor).area())? {
            Canvas::Device(out) => self
                .kernels
                .downsample(image.on_device(), size, factor, out)?,
            Canvas::Host(out) => twin::downsample(image.on_host(), size, factor, out),
        }
        Ok(())
    }
}
