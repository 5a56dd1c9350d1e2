//! The stereo node's parameters, those that it inherits from `stereo_image_proc` included.

use std::path::PathBuf;

use super::camera::{CameraSettings, says_rectified};
use crate::depth::floor::FloorSettings;
use crate::files::FilePair;
use crate::flow::MotionSettings;
use crate::gpu::DeviceSettings;
use crate::nodes::view::ViewSettings;
use crate::params::{Overrides, ParameterError, Rules, Spec, Table, Value, parameters};
use crate::prepare::{Basis, Expectation};
use crate::stereo::StereoSettings;
use crate::stream::{PairingSettings, Transport};

parameters! {
    /// What `stereo_image_proc` has and this matcher has not, so that its params files load.
    #[allow(non_snake_case, reason = "the names are stereo_image_proc's")]
    struct Upstream {
        /// No effect; `preset` trades time for accuracy.
        sgbm_mode: u32 = 0, 0..=3;
        /// No effect; `preset` trades time for accuracy.
        full_dp: bool = false;
        /// No effect; the matching costs ignore brightness without a prefilter.
        prefilter_size: u32 = 9, 5..=255;
        /// No effect; the matching costs ignore brightness without a prefilter.
        prefilter_cap: u32 = 31, 1..=63;
        /// No effect; `min_confidence` drops what is too blank to match.
        texture_threshold: u32 = 10, 0..=10000;
        /// No effect; `min_margin` and `min_confidence` drop ambiguous matches.
        uniqueness_ratio: f64 = 15.0, 0.0..=100.0;
        /// 0 keeps every speckle; any other size leaves them to `speckle_support`.
        speckle_size: u32 = 100, 0..=1000;
        /// No effect, being on OpenCV's scale of costs; the penalty here is `sgm_p1`.
        P1: f64 = 200.0, 0.0..=4000.0;
        /// No effect, being on OpenCV's scale of costs; the penalty here is `sgm_p2`.
        P2: f64 = 400.0, 0.0..=4000.0;
        /// No effect, as upstream; use `qos_overrides`.
        use_system_default_qos: bool = false;
    }
}

impl Rules for Upstream {}

parameters! {
    /// The values as they were given.
    pub(super) struct Rows {
        /// `raw`, or `compressed` to take `<image topic>/compressed`. If it is not given, `compressed`
        /// is taken where only that is published.
        image_transport: Transport = Transport::Raw, start_only;
        /// Looks for each `camera_info` beside its image topic, wherever that is remapped to.
        use_image_transport_camera_info: bool = true, start_only;
        /// Runs without `camera_info`, and offers only the outputs that need none. The
        /// disparity's `f` and `t` are then 0.
        uncalibrated: bool = false, start_only;
    }
    nested {
        camera: CameraSettings = "";
        device: DeviceSettings = "";
        pairing: PairingSettings = "";
        stereo: StereoSettings = "";
        floor: FloorSettings = "";
        view: ViewSettings = "";
        motion: MotionSettings = "";
    }
}

impl Rules for Rows {
    fn check(&self) -> Result<(), ParameterError> {
        if self.uncalibrated && !self.camera.calibration_files.is_empty() {
            return Err(ParameterError::invalid(
                "uncalibrated",
                "`calibration_files` gives a calibration",
            ));
        }
        if self.uncalibrated && (self.stereo.prepare.rectify || self.stereo.gates_depth()) {
            let reason = "`rectify` and limits on depth need a calibration";
            return Err(ParameterError::invalid("uncalibrated", reason));
        }
        Ok(())
    }
}

/// The parameters of `stereo_node`, and of the commands that stand for it.
#[derive(Clone, Debug, Default)]
pub(crate) struct StereoNodeSettings {
    pub(super) rows: Rows,
    upstream: Upstream,
    /// What the pipeline is given: `rows.stereo`, with upstream's values converted.
    pub(super) matcher: StereoSettings,
    /// What became of the upstream values that were given.
    pub(super) remarks: Vec<String>,
    /// `rectify`, if it was given.
    rectify: Option<bool>,
    is_transport_given: bool,
    /// Nobody publishes rectified images, so the raw ones are taken.
    falls_back_to_raw: bool,
    /// `calibration_files`, or a command's `--calib`.
    pub(crate) calibration_paths: Vec<PathBuf>,
    /// The images are files, so their topics' names do not say whether they are raw.
    pub(crate) takes_files: bool,
}

impl StereoNodeSettings {
    pub(crate) fn camera(&self) -> &CameraSettings {
        &self.rows.camera
    }

    /// What to take the images for: what `rectify` says if it was given, and else `raw`.
    pub(crate) fn expectation(&self, raw: bool, basis: Basis) -> Expectation {
        match self.rectify {
            Some(raw) => Expectation {
                raw,
                basis: Basis::Given,
            },
            None => Expectation { raw, basis },
        }
    }

    /// The same for images that are files, where only the calibration's format is a clue.
    pub(crate) fn expectation_of_files(&self, pair: Option<&FilePair>) -> Expectation {
        match pair {
            Some(pair) if pair.is_for_raw => self.expectation(true, Basis::Named),
            _ => self.expectation(false, Basis::Guessed),
        }
    }

    pub(crate) fn floor(&self) -> &FloorSettings {
        &self.rows.floor
    }

    pub(crate) fn is_calibrated(&self) -> bool {
        !self.rows.uncalibrated
    }

    /// Whether the inputs are those for raw images.
    pub(super) fn takes_raw(&self) -> bool {
        let named = &self.camera().left_image;
        let is_named_raw = !named.is_empty() && !says_rectified(named);
        self.rectify
            .unwrap_or(self.falls_back_to_raw || is_named_raw || !self.camera().is_separate())
    }

    /// The settings for each other kind of image topic that was not ruled out.
    pub(super) fn alternatives(&self) -> Vec<Self> {
        let is_named = !self.camera().left_image.is_empty() || !self.camera().is_separate();
        let may_be_raw = self.rectify.is_none() && !is_named && !self.rows.uncalibrated;
        let kinds = [(true, false), (false, true), (true, true)].into_iter();
        let kinds = kinds.filter(|&(raw, compressed)| {
            (may_be_raw || !raw) && !(compressed && self.is_transport_given)
        });
        let alternative = |(raw, compressed)| {
            let mut settings = Self {
                falls_back_to_raw: raw,
                ..self.clone()
            };
            if compressed {
                settings.rows.image_transport = Transport::Compressed;
            }
            settings
        };
        kinds.map(alternative).collect()
    }

    pub(crate) fn matcher(&self) -> &StereoSettings {
        &self.matcher
    }

    /// For a command that runs the pipeline by itself. Logs what a node would.
    pub(crate) fn into_pipeline(self) -> (DeviceSettings, StereoSettings) {
        self.remarks
            .iter()
            .for_each(|remark| tracing::warn!("{remark}"));
        (self.rows.device, self.matcher)
    }

    fn convert(&mut self, is_given: impl Fn(&str) -> bool) {
        for Spec { name, meaning, .. } in Upstream::specs() {
            if is_given(&name) {
                let remark = format!("`{name}` is stereo_image_proc's. {meaning}");
                self.remarks.push(remark);
            }
        }
        if self.upstream.speckle_size == 0 && !is_given("speckle_support") {
            self.matcher.speckle_support = 0;
        }
        let matches_blocks = self.matcher.stereo_algorithm == 0;
        if matches_blocks && is_given("speckle_range") {
            let pixels = (self.matcher.speckle_range + 15) / 16;
            self.matcher.speckle_range = pixels;
            self.remarks.push(format!(
                "`speckle_range` counts sixteenths of a pixel with stereo_algorithm 0, as in \
                 stereo_image_proc; taking {pixels} px"
            ));
        }
        if !matches_blocks && is_given("correlation_window_size") {
            let remark = "`correlation_window_size` has no effect unless `stereo_algorithm` is 0";
            self.remarks.push(remark.to_owned());
        }
    }
}

impl Table for StereoNodeSettings {
    fn specs() -> Vec<Spec> {
        [Rows::specs(), Upstream::specs()].concat()
    }

    fn get(&self, name: &str) -> Option<Value> {
        self.rows.get(name).or_else(|| self.upstream.get(name))
    }

    fn resolve_prefixed(overrides: &Overrides, prefix: &str) -> Result<Self, ParameterError> {
        let rows = Rows::resolve_prefixed(overrides, prefix)?;
        let is_given = |name: &str| overrides.contains_key(&format!("{prefix}{name}"));
        let mut settings = Self {
            upstream: Upstream::resolve_prefixed(overrides, prefix)?,
            matcher: rows.stereo.clone(),
            remarks: Vec::new(),
            rectify: is_given("rectify").then_some(rows.stereo.prepare.rectify),
            is_transport_given: is_given("image_transport"),
            falls_back_to_raw: false,
            takes_files: false,
            calibration_paths: rows.camera.calibration_paths(),
            rows,
        };
        settings.convert(is_given);
        Ok(settings)
    }

    fn validate(&self) -> Result<(), ParameterError> {
        self.rows.validate().and(self.upstream.validate())
    }
}
