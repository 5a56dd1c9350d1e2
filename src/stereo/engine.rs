//! The matcher for one shape of work, on a device or as its twin.

use super::plan::{Shape, Tuning};
use super::readout::Readout;
use super::{Outputs, StereoSettings, device, twin};
use crate::camera::Rig;
use crate::gpu::{Device, DeviceError, Plane};
use crate::image::{Image, Rgb};
use crate::prepare::Prepared;

/// What is set up for one [`Shape`].
pub(super) struct Engine {
    pub(super) shape: Shape,
    backend: Backend,
    /// `None` until a frame has come with the present settings.
    setup: Option<Setup>,
    /// Whether the last frame that was submitted is being matched.
    in_flight: bool,
}

struct Setup {
    rig: Option<Rig>,
    tuning: Tuning,
    readout: Readout,
}

enum Backend {
    Kernels(Box<device::Kernels>),
    Twin(Box<twin::Twin>),
}

/// Which of the [`Maps`] to make, and whether later stages need depth on the device.
#[derive(Clone, Copy)]
pub(super) struct Demand {
    pub(super) outputs: Outputs,
    pub(super) planes: bool,
}

/// The images that the matcher itself yields.
#[derive(Debug, Default)]
pub(super) struct Maps {
    pub(super) disparity: Option<Image<f32>>,
    pub(super) color: Option<Image<Rgb>>,
    pub(super) confidence: Option<Image<f32>>,
    pub(super) status: Option<Image<u8>>,
    pub(super) depth: Option<Image<f32>>,
    pub(super) depth_error: Option<Image<f32>>,
    pub(super) verdicts: Vec<i32>,
}

/// A frame's steps, on the matching grid. See `kernels/stereo/common.cl` for the values.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Steps {
    pub(super) guide: Image<i16>,
    pub(super) winners: Image<u32>,
    pub(super) right_view: Image<u32>,
    pub(super) checked: Image<i16>,
    pub(super) evidence: Image<i16>,
    pub(super) kept: Image<i16>,
    pub(super) filled: Image<i16>,
    pub(super) reasons: Image<i16>,
    pub(super) smooth: Image<i16>,
    pub(super) symptoms: Image<[u8; 8]>,
    pub(super) estimates: Image<u32>,
}

impl Engine {
    pub(super) fn new(device: &Device, shape: Shape) -> Result<Self, DeviceError> {
        let backend = match device.gpu() {
            Some(gpu) => Backend::Kernels(Box::new(device::Kernels::new(gpu, shape)?)),
            None => Backend::Twin(Box::new(twin::Twin::new(shape))),
        };
        Ok(Self {
            shape,
            backend,
            setup: None,
            in_flight: false,
        })
    }

    pub(super) fn set_up(
        &mut self,
        settings: &StereoSettings,
        rig: Option<Rig>,
        mask: Option<Image<u8>>,
    ) -> Result<(), DeviceError> {
        self.setup = None;
        let readout = Readout::new(settings, &self.shape, rig.as_ref());
        match &mut self.backend {
            Backend::Kernels(kernels) => kernels.set_up(&readout, mask)?,
            Backend::Twin(twin) => twin.set_up(mask),
        }
        self.setup = Some(Setup {
            rig,
            tuning: Tuning::new(settings, &self.shape),
            readout,
        });
        Ok(())
    }

    pub(super) fn submit(
        &mut self,
        pair: &Prepared<'_>,
        demand: Demand,
    ) -> Result<(), DeviceError> {
        self.in_flight = !demand.outputs.is_empty() || demand.planes;
        if !self.in_flight {
            return Ok(());
        }
        let Setup {
            tuning, readout, ..
        } = self.setup.as_ref().expect("set up first");
        match &mut self.backend {
            Backend::Kernels(kernels) => kernels.submit(pair, tuning, readout, demand)?,
            Backend::Twin(twin) => twin.submit(pair, tuning, readout, demand),
        }
        Ok(())
    }

    pub(super) fn depth_planes(&self) -> (Plane<'_, f32>, Plane<'_, u8>) {
        match &self.backend {
            Backend::Kernels(kernels) => kernels.depth_planes(),
            Backend::Twin(twin) => twin.depth_planes(),
        }
    }

    pub(super) fn is_set_up_for(&self, rig: Option<Rig>) -> bool {
        self.setup.as_ref().is_some_and(|setup| setup.rig == rig)
    }

    pub(super) fn forget_setup(&mut self) {
        self.setup = None;
    }

    /// Queues the read-back, once no later stage needs the depth planes.
    pub(super) fn request(&mut self) -> Result<(), DeviceError> {
        match &mut self.backend {
            Backend::Kernels(kernels) if self.in_flight => kernels.request(),
            _ => Ok(()),
        }
    }

    pub(super) fn collect(&mut self) -> Result<Maps, DeviceError> {
        match &mut self.backend {
            _ if !self.in_flight => Ok(Maps::default()),
            Backend::Kernels(kernels) => kernels.collect(),
            Backend::Twin(twin) => Ok(twin.collect()),
        }
    }

    pub(super) fn steps(&self) -> Result<Steps, DeviceError> {
        match &self.backend {
            Backend::Kernels(kernels) => kernels.steps(),
            Backend::Twin(twin) => Ok(twin.steps().clone()),
        }
    }
}
