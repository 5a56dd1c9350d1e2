//! What a device is checked on.

use super::runs::{self, Outcome};
use crate::gpu::{Device, DeviceError};
use crate::params::choice;

choice! {
    /// What a device is opened for.
    pub(crate) enum Pipeline {
        Stereo = "stereo",
        Flow = "flow",
        Filter = "filter",
        Tof = "tof",
    }
}

pub(crate) struct Case {
    pub(crate) pipeline: Pipeline,
    pub(crate) name: &'static str,
    pub(super) run: fn(&Device, &str) -> Outcome,
    pub(super) parameters: &'static str,
}

/// Together they build every program. A pipeline's first case is what its first use runs.
#[rustfmt::skip]
pub(crate) const CASES: &[Case] = &[
    case(Pipeline::Stereo, "balanced", runs::stereo, "rectify:=true"),
    case(Pipeline::Stereo, "balanced, range 128", runs::stereo, "disparity_range:=128 prefilter:=dog"),
    case(Pipeline::Stereo, "fast, range 256", runs::stereo, "preset:=fast disparity_range:=256"),
    case(Pipeline::Stereo, "accurate, range 48", runs::stereo, "preset:=accurate disparity_range:=48 downsample:=2"),
    case(Pipeline::Stereo, "ZNCC", runs::stereo, "stereo_algorithm:=0"),
    case(Pipeline::Stereo, "aligned depth", runs::aligned, "preset:=fast"),
    case(Pipeline::Stereo, "floor", runs::floor, "preset:=fast"),
    case(Pipeline::Flow, "pyramid", runs::flow, ""),
    case(Pipeline::Flow, "scene flow", runs::scene_flow, ""),
    case(Pipeline::Filter, "blur", runs::filter, ""),
    case(Pipeline::Filter, "convolution", runs::filter, "mode:=convolve kernel:=sharpen"),
    case(Pipeline::Filter, "separable", runs::filter, "mode:=convolve kernel:=sobel output:=float"),
    case(Pipeline::Tof, "2 hypotheses", runs::tof, ""),
    case(Pipeline::Tof, "3 hypotheses", runs::tof, "hypotheses:=3"),
];

const fn case(
    pipeline: Pipeline,
    name: &'static str,
    run: fn(&Device, &str) -> Outcome,
    parameters: &'static str,
) -> Case {
    Case {
        pipeline,
        name,
        run,
        parameters,
    }
}

impl Case {
    /// How the device's results differ from the reference's, if they do.
    pub(super) fn difference(&self, device: &Device) -> Result<Option<String>, DeviceError> {
        let got = (self.run)(device, self.parameters)?;
        let expected = (self.run)(&Device::reference(), self.parameters)?;
        Ok(got
            .iter()
            .zip(&expected)
            .find_map(|(got, expected)| got.difference(expected)))
    }
}
