//! The runtime, through a processor that only echoes stamps.

mod backlog;
mod health;
mod inputs;
mod pairing;

use std::cell::Cell;

use super::testing::{MS, Node, header};
use super::*;
use crate::camera::Side;
use crate::check::Pipeline;
use crate::gpu::{Device, DeviceError, DeviceSettings};
use crate::messages::{FrameStats, Header, Message};
use crate::params::{Rules, parameters};

thread_local! {
    static OPENED: Cell<u32> = const { Cell::new(0) };
    static RESETS: Cell<u32> = const { Cell::new(0) };
    static BROKEN: Cell<bool> = const { Cell::new(false) };
}

parameters! {
    struct EchoSettings {}
    nested {
        device: DeviceSettings = "";
        pairing: PairingSettings = "";
    }
}

impl Rules for EchoSettings {}

const NAMES: [&str; 4] = ["left", "right", "info", "color"];

/// Gives each message of a job back under its input's name.
struct Echo;

impl Processor for Echo {
    type Settings = EchoSettings;
    const NAME: &str = "echo";
    const PIPELINE: Pipeline = Pipeline::Stereo;

    fn inputs(_: &EchoSettings) -> Vec<Input> {
        let roles = [
            Role::Paired(Side::Left),
            Role::Paired(Side::Right),
            Role::Calibration,
            Role::Optional,
        ];
        let input = |(name, role)| Input::new(Topic::of::<Header>(name), role);
        NAMES.into_iter().zip(roles).map(input).collect()
    }

    fn outputs(_: &EchoSettings) -> Vec<Topic> {
        [&NAMES.map(Topic::of::<Header>)[..], &[STATS]].concat()
    }

    fn device(settings: &EchoSettings) -> &DeviceSettings {
        &settings.device
    }

    fn pairing(settings: &EchoSettings) -> PairingSettings {
        settings.pairing.clone()
    }

    fn new(_: &Device, _: &EchoSettings) -> Result<Self, Failure> {
        OPENED.set(OPENED.get() + 1);
        Ok(Self)
    }

    fn configure(&mut self, _: &EchoSettings) -> Result<(), Failure> {
        Ok(())
    }

    fn reset(&mut self) {
        RESETS.set(RESETS.get() + 1);
    }

    fn process(&mut self, job: &Job, outbox: &mut Outbox) -> Result<Report, Failure> {
        for name in NAMES {
            if let Some(message) = job.get(name) {
                outbox.put(Topic::of::<Header>(name), message.header.clone());
            }
        }
        let (call, code) = ("clFinish", -5);
        match BROKEN.get() {
            true => Err(DeviceError::Call { call, code }.into()),
            false => Ok(Report::default()),
        }
    }
}

impl Node<Echo> {
    fn uncalibrated(assignments: &str) -> Self {
        Self::new(&format!("device:=reference {assignments}"))
    }

    fn calibrated(assignments: &str) -> Self {
        let mut node = Self::uncalibrated(assignments);
        node.at("info", -1);
        node
    }

    fn at(&mut self, input: &str, ms: i64) {
        self.send(input, &header(ms * MS));
    }

    fn pair(&mut self, ms: i64) {
        self.at("left", ms);
        self.at("right", ms);
    }

    /// The stamps of the newest job's messages, in milliseconds and in the order of [`NAMES`].
    fn stamps(&mut self) -> Vec<i64> {
        let outputs = self.outputs();
        let stamp = |name| Some(Header::from_cdr(outputs.get(name)?).unwrap().stamp.nanos() / MS);
        NAMES.into_iter().filter_map(stamp).collect()
    }

    /// Four seconds at 20 Hz. Returns how many frames came out.
    fn stream(&mut self, skew: i64) -> usize {
        let frame = |n: &i64| {
            self.wait(50);
            self.at("left", 50 * n);
            self.at("right", 50 * n + skew);
            self.diagnoses();
            self.work().is_some()
        };
        (0..80).filter(frame).count()
    }
}
