//! A node without ROS, for tests.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Diagnosis, Health, Outcome, Processor, Synchroniser, Wanted, Worker};
use crate::messages::{Header, Message, Time};
use crate::params::resolve;

pub(crate) const MS: i64 = 1_000_000;

pub(crate) fn header(stamp: i64) -> Header {
    Header {
        stamp: Time::from_nanos(stamp),
        frame_id: "optical".to_owned(),
    }
}

pub(crate) struct Node<P: Processor> {
    pub(crate) synchroniser: Synchroniser,
    pub(crate) worker: Worker<P>,
    pub(crate) health: Health,
    pub(crate) wanted: Wanted,
    pub(crate) now: Duration,
    inputs: Vec<&'static str>,
}

impl<P: Processor> Node<P> {
    /// With all inputs subscribed, and all outputs wanted.
    pub(crate) fn new(assignments: &str) -> Self {
        let settings = resolve(assignments).unwrap();
        let inputs = P::inputs(&settings);
        let mut node = Self {
            inputs: inputs.iter().map(|input| input.topic.name).collect(),
            synchroniser: Synchroniser::new(inputs, P::pairing(&settings)),
            wanted: P::outputs(&settings).into_iter().collect(),
            worker: Worker::new(settings).unwrap(),
            health: Health::default(),
            now: Duration::ZERO,
        };
        for input in 0..node.inputs.len() {
            node.synchroniser.set_subscribed(input, true, node.now);
        }
        node
    }

    pub(crate) fn input(&self, name: &str) -> usize {
        self.inputs.iter().position(|input| *input == name).unwrap()
    }

    pub(crate) fn wait(&mut self, ms: u64) {
        self.now += Duration::from_millis(ms);
    }

    pub(crate) fn send(&mut self, input: &str, message: &impl Message) {
        self.synchroniser
            .receive(self.input(input), message.to_cdr(), self.now);
    }

    /// Processes the newest frame, if one is ready.
    pub(crate) fn work(&mut self) -> Option<Outcome> {
        let job = self.synchroniser.take(self.now)?;
        self.health.begin(self.now);
        let outcome = self.worker.process(&job, &self.wanted);
        self.health.finish(&outcome, self.now);
        Some(outcome)
    }

    /// The newest frame's messages, by topic.
    pub(crate) fn outputs(&mut self) -> BTreeMap<&'static str, Vec<u8>> {
        let messages = self.work().into_iter().flat_map(|outcome| outcome.messages);
        messages.map(|m| (m.topic.name, m.into_cdr())).collect()
    }

    pub(crate) fn diagnoses(&mut self) -> Vec<Diagnosis> {
        self.health.check(&self.synchroniser, self.now)
    }

    /// The message of the diagnosis with this code.
    #[track_caller]
    pub(crate) fn diagnosis(&mut self, code: &str) -> String {
        let all = self.diagnoses();
        let found = all.iter().find(|diagnosis| diagnosis.code == code);
        found
            .unwrap_or_else(|| panic!("no {code} in {all:?}"))
            .message
            .clone()
    }
}
