//! Velocity in space and time to contact, from flow and two frames' depth.
//!
//! Between two frames a far object's disparity changes by less than the matcher's noise. It also
//! grows in the image, though, by the same ratio, so both are measured over each surface and
//! weighed. `kernels/flow/scene` has the steps.

mod kernels;
mod twin;

use super::algorithm::shared_constants;
use super::estimator::{Estimator, Field};
use crate::camera::Rig;
use crate::gpu::{Defines, Device, DeviceError, Plane};
use crate::image::{Image, Size};
use kernels::Kernels;

shared_constants! {
    /// Pixels between the nodes at which growth is fitted.
    NODE_STEP: usize = 4;
    /// A fit takes this many nodes each way,
    TAPS: isize = 5;
    /// this many nodes apart.
    TAP_STEP: isize = 2;
    /// So many taps share their errors, and count as one.
    ALIKE_TAPS: f32 = 4.0;
    /// Disparities on one surface differ by less than this many pixels,
    SURFACE_STEP: f32 = 0.75;
    /// plus this share.
    SURFACE_SHARE: f32 = 0.04;
    /// A node's weight near the rim of its surface.
    RIM_WEIGHT: f32 = 0.1;
    /// A tap counts half if its flow is off by this many pixels,
    FLOW_STEP: f32 = 0.15;
    /// or by this share of its distance.
    FLOW_STRETCH: f32 = 0.02;
    /// Added to the taps' mean squared reach in pixels, so that a lone one can be fitted.
    LEAST_REACH: f32 = 0.1;
    /// The least noise of a pixel's flow, in pixels.
    FLOW_NOISE: f32 = 0.02;
    /// The same for its disparity.
    DISPARITY_NOISE: f32 = 0.1;
    /// The error in a change of disparity that no averaging removes, in pixels,
    CHANGE_FLOOR: f32 = 0.03;
    /// and as a share of it: subpixel disparities lean towards whole ones.
    CHANGE_BIAS: f32 = 0.15;
    /// Looming may correct that change by this many pixels beyond its uncertainty.
    LEEWAY: f32 = 0.15;
    /// An unexplained change of disparity is an occlusion from this many pixels,
    JUMP_STEP: f32 = 1.0;
    /// plus this share of the disparity.
    JUMP_SHARE: f32 = 0.1;
    /// Neighbours this many pixels away are asked whether a pixel gets covered,
    COVER_REACH: isize = 4;
    /// in this many rings, each twice as wide as the last.
    COVER_RINGS: isize = 3;
    /// Two windows are unlike if their squared difference is this share of their contrast,
    UNLIKE_SHARE: f32 = 0.4;
    /// beyond a noise of this many grey levels.
    UNLIKE_NOISE: f32 = 4.0;
}

/// A frame's depth, at the size of the rig's left camera.
#[derive(Clone, Copy)]
pub(crate) struct DepthInput<'a> {
    /// Metres along the optical axis. What is not positive and finite is no depth.
    pub(crate) depth: Plane<'a, f32>,
    /// Zero where the depth was filled in, which counts as none. Without it, all are measured.
    pub(crate) measured: Option<Plane<'a, u8>>,
    pub(crate) rig: Rig,
}

/// Which of a [`SceneFrame`]'s images to make.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SceneOutputs {
    pub(crate) velocity: bool,
    pub(crate) contact: bool,
}

/// At the pixels of the earlier frame; NaN where one is occluded or lacks depth in either frame.
#[derive(Debug, Default)]
pub(crate) struct SceneFrame {
    /// Metres a second in the optical frame, relative to the camera.
    pub(crate) velocity: Option<Image<[f32; 3]>>,
    /// Seconds from the later frame until the point reaches the camera's plane; infinite unless it
    /// certainly comes closer.
    pub(crate) contact: Option<Image<f32>>,
}

/// One pair's work.
#[derive(Clone, Copy)]
struct Job {
    rig: Rig,
    seconds: f32,
    /// How many standard deviations make an approach certain.
    certainty: f32,
    wanted: SceneOutputs,
}

/// The disparity of a point one metre away.
fn at_one_metre(rig: &Rig) -> f32 {
    (rig.focal() * rig.baseline) as f32
}

/// cx, cy, 1/fx and 1/fy.
fn pinhole(Rig { left, .. }: &Rig) -> [f32; 4] {
    [left.cx, left.cy, 1.0 / left.fx, 1.0 / left.fy].map(|value| value as f32)
}

fn nodes(size: Size) -> Size {
    Size::new(
        size.width.div_ceil(NODE_STEP),
        size.height.div_ceil(NODE_STEP),
    )
}

enum Backend {
    Kernels(Box<Kernels>),
    /// The last two disparity images, and the result that waits to be collected.
    Twin([Image<f32>; 2], SceneFrame),
}

/// Follows an [`Estimator`]: it must be given every frame that the estimator is, or be reset.
pub(crate) struct SceneFlow {
    device: Device,
    /// Made for the first frame of each rig.
    backend: Option<(Rig, Backend)>,
    progress: Progress,
}

/// How far the last frame got. The next builds on it only if it got all the way.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Nowhere,
    Submitted { paired: bool },
    Collected,
}

impl SceneFlow {
    pub(crate) fn new(device: &Device) -> Self {
        Self {
            device: device.clone(),
            backend: None,
            progress: Progress::Nowhere,
        }
    }

    pub(crate) fn reset(&mut self) {
        self.progress = Progress::Nowhere;
    }

    /// Resets, and frees the buffers.
    pub(crate) fn release(&mut self) {
        (self.backend, self.progress) = (None, Progress::Nowhere);
    }

    /// Keeps this frame's depth, and queues the outputs for the pair just submitted to `flow`.
    pub(crate) fn submit(
        &mut self,
        flow: &Estimator,
        input: DepthInput<'_>,
        certainty: f32,
        wanted: SceneOutputs,
    ) -> Result<(), DeviceError> {
        let before = std::mem::replace(&mut self.progress, Progress::Nowhere);
        let kept = self.backend.take().filter(|(rig, _)| *rig == input.rig);
        let primed = before == Progress::Collected && kept.is_some();
        let backend = match (kept, self.device.gpu()) {
            (Some((_, backend)), _) => backend,
            (None, Some(gpu)) => {
                Backend::Kernels(Box::new(Kernels::new(gpu, input.rig.left.size)?))
            }
            (None, None) => Backend::Twin(Default::default(), SceneFrame::default()),
        };
        let (_, backend) = self.backend.insert((input.rig, backend));
        match backend {
            Backend::Kernels(kernels) => kernels.push_depth(input)?,
            Backend::Twin([before, after], _) => {
                *before = std::mem::replace(after, twin::disparity(input));
            }
        }
        let Some((field, seconds)) = flow.pair().filter(|_| primed) else {
            self.progress = Progress::Submitted { paired: false };
            return Ok(());
        };
        let job = Job {
            rig: input.rig,
            seconds: seconds as f32,
            certainty,
            wanted,
        };
        match (backend, field) {
            (Backend::Kernels(kernels), Field::Device(flow)) => kernels.submit(flow, job)?,
            (Backend::Twin(disparities, frame), Field::Host(flow)) => {
                *frame = twin::scene_flow(flow, disparities, job);
            }
            _ => unreachable!("flow and scene flow were built on different devices"),
        }
        self.progress = Progress::Submitted { paired: true };
        Ok(())
    }

    /// The outputs of the last [`submit`](Self::submit), once the device has finished.
    pub(crate) fn collect(&mut self) -> Result<SceneFrame, DeviceError> {
        let Progress::Submitted { paired } = self.progress else {
            return Ok(SceneFrame::default());
        };
        let frame = match self.backend.as_mut().filter(|_| paired) {
            Some((_, Backend::Kernels(kernels))) => kernels.collect()?,
            Some((_, Backend::Twin(_, frame))) => std::mem::take(frame),
            None => SceneFrame::default(),
        };
        self.progress = Progress::Collected;
        Ok(frame)
    }
}

#[cfg(test)]
mod tests;
