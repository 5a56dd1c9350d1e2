//! A node without ROS, for tests.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Diagnosis, Health, Intake, Outcome, Processor, Wanted, Worker};
use crate::messages::{Header, Message, Time};
use crate::params::{Overrides, Table, Value};

pub(super) const MS: i64 = 1_000_000;

pub(super) fn header(stamp: i64) -> Header {
    Header {
        stamp: Time::from_nanos(stamp),
        frame_id: "optical".to_owned(),
    }
}

/// From words of the form `name:=value`.
pub(super) fn overrides(assignments: &str) -> Overrides {
    let pairs = assignments
        .split_whitespace()
        .map(|word| word.split_once(":=").unwrap());
    pairs
        .map(|(name, value)| (name.to_owned(), Value::parse(value)))
        .collect()
}

pub(super) struct Node<P: Processor> {
    pub(super) intake: Intake,
    pub(super) worker: Worker<P>,
    pub(super) health: Health,
    pub(super) wanted: Wanted,
    pub(super) now: Duration,
    inputs: Vec<&'static str>,
}

impl<P: Processor> Node<P> {
    /// With all inputs subscribed, and all outputs wanted.
    pub(super) fn new(assignments: &str) -> Self {
        let settings = P::Settings::resolve(&overrides(assignments)).unwrap();
        let inputs = P::inputs(&settings);
        let mut node = Self {
            inputs: inputs.iter().map(|input| input.topic.name).collect(),
            intake: Intake::new(inputs, P::pairing(&settings)),
            wanted: P::outputs(&settings).into_iter().collect(),
            worker: Worker::new(settings).unwrap(),
            health: Health::default(),
            now: Duration::ZERO,
        };
        for input in 0..node.inputs.len() {
            node.intake.set_subscribed(input, true, node.now);
        }
        node
    }

    pub(super) fn input(&self, name: &str) -> usize {
        self.inputs.iter().position(|input| *input == name).unwrap()
    }

    pub(super) fn wait(&mut self, ms: u64) {
        self.now += Duration::from_millis(ms);
    }

    pub(super) fn send(&mut self, input: &str, message: &impl Message) {
        self.intake
            .receive(self.input(input), message.to_cdr(), self.now);
    }

    /// Processes the newest frame, if one is ready.
    pub(super) fn work(&mut self) -> Option<Outcome> {
        let job = self.intake.take(self.now)?;
        self.health.begin(self.now);
        let outcome = self.worker.process(&job, &self.wanted);
        self.health.finish(&outcome, self.now);
        Some(outcome)
    }

    /// The newest frame's messages, by topic.
    pub(super) fn outputs(&mut self) -> BTreeMap<&'static str, Vec<u8>> {
        let messages = self.work().into_iter().flat_map(|outcome| outcome.messages);
        messages.map(|m| (m.topic.name, m.into_cdr())).collect()
    }

    pub(super) fn diagnoses(&mut self) -> Vec<Diagnosis> {
        self.health.check(&self.intake, self.now)
    }

    /// The message of the diagnosis with this code.
    #[track_caller]
    pub(super) fn diagnosis(&mut self, code: &str) -> String {
        let all = self.diagnoses();
        let found = all.iter().find(|diagnosis| diagnosis.code == code);
        found
            .unwrap_or_else(|| panic!("no {code} in {all:?}"))
            .message
            .clone()
    }
}
