//! The spin thread of a node that hosts a [`Processor`].

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::compute::{Compute, Shared};
use super::diagnostics::Diagnostics;
use super::outputs::Outputs;
use super::parameters::Parameters;
use super::program::Node;
use super::services::{self, Current};
use super::wiring::Wirings;
use crate::stream::{Diagnosis, Processor, Synchroniser};

/// How often subscribers and publishers are counted, for which r2r has no callback.
const SURVEY: Duration = Duration::from_millis(50);
const REPORT: Duration = Duration::from_secs(1);
/// How long the last outputs are given to reach their subscribers, for which r2r cannot wait.
const LINGER: Duration = Duration::from_secs(1);

pub(super) fn run<P: Processor + 'static>(
    node: &mut Node,
    parameters: Parameters<P::Settings>,
) -> Result<()> {
    let mut host = Host::<P>::new(node, parameters)?;
    let settings = host.parameters.borrow().settings.clone();
    let compute = Compute::start::<P>(host.shared.clone(), settings, host.outputs.clone())?;
    let spun = host.spin(node, &compute);
    let computed = compute.stop();
    node.abandons_thread = computed.is_none();
    spun.and(computed.unwrap_or(Ok(())))
}

struct Host<P: Processor> {
    parameters: Current<P::Settings>,
    wirings: Wirings,
    outputs: Outputs,
    diagnostics: Diagnostics,
    shared: Arc<Shared<P::Settings>>,
    surveyed_at: Duration,
}

impl<P: Processor> Host<P> {
    fn new(node: &mut Node, mut parameters: Parameters<P::Settings>) -> Result<Self> {
        let (mut wirings, outputs) = (
            Wirings::new::<P>(node, &mut parameters)?,
            Outputs::default(),
        );
        outputs.offer(node, &wirings.current().outputs)?;
        let shared = Shared::new(Synchroniser::new(
            wirings.current().inputs(),
            P::pairing(&parameters.settings),
        ));
        let own = shared.clone();
        let apply = async move |settings, reload| own.configure(settings, reload).await;
        Ok(Self {
            parameters: services::serve(node, parameters, apply)?,
            wirings,
            outputs,
            diagnostics: Diagnostics::new(node)?,
            shared,
            surveyed_at: Duration::ZERO,
        })
    }

    fn spin(&mut self, node: &mut Node, compute: &Compute<P::Settings>) -> Result<()> {
        let (mut next_survey, mut next_report) = (Duration::ZERO, Duration::ZERO);
        while node.spin(next_survey.saturating_sub(self.shared.now())) && !compute.has_ended() {
            let now = self.shared.now();
            self.deliver(node.input_has_ended(), now);
            if now >= next_survey {
                next_survey = now + SURVEY;
                if self.wirings.follow(node, now) {
                    self.rewire(node)?;
                }
                let mismatches = self.survey(node)?;
                if now >= next_report {
                    next_report = now + REPORT;
                    let images = self.wirings.other_images(node);
                    self.shared.lock().synchroniser.image_topics = images;
                    self.report(mismatches)?;
                }
            }
        }
        if node.input_has_ended() {
            self.report(Vec::new())?;
            let end = self.shared.now() + LINGER;
            while self.shared.now() < end && node.spin(SURVEY) {}
        }
        Ok(())
    }

    fn rewire(&mut self, node: &mut Node) -> Result<()> {
        let (wiring, pairing) = (
            self.wirings.current(),
            P::pairing(&self.parameters.borrow().settings),
        );
        self.outputs.offer(node, &wiring.outputs)?;
        let mut state = self.shared.lock();
        state.synchroniser = Synchroniser::new(wiring.inputs(), pairing);
        state.health.restart();
        Ok(())
    }

    fn deliver(&mut self, has_ended: bool, now: Duration) {
        let synchroniser = &mut self.shared.lock().synchroniser;
        for (index, subscription) in self.wirings.current().subscriptions.iter_mut().enumerate() {
            subscription.deliver(synchroniser, index, now);
        }
        if has_ended {
            synchroniser.end();
        }
        self.shared.wake();
    }

    /// Subscribes to what the wanted outputs need, and tells which of that cannot connect.
    fn survey(&mut self, node: &mut Node) -> Result<Vec<Diagnosis>> {
        let last_survey = std::mem::replace(&mut self.surveyed_at, self.shared.now());
        let wanted = self.outputs.wanted();
        let settings = &self.parameters.borrow().settings;
        let mut mismatches = Vec::new();
        for (index, subscription) in self.wirings.current().subscriptions.iter_mut().enumerate() {
            let needed = P::needs(settings, &subscription.input, &wanted);
            let sources = subscription.update(node, needed)?;
            mismatches.extend(sources.mismatch);
            let synchroniser = &mut self.shared.lock().synchroniser;
            synchroniser.set_subscribed(index, needed, self.shared.now());
            synchroniser.set_publishers(index, sources.count);
            if sources.are_new {
                // A publisher's first message may have come before it was counted.
                synchroniser.forget_calibration(index, last_survey.saturating_sub(4 * SURVEY));
            }
        }
        Ok(mismatches)
    }

    /// A mismatch comes first, since it explains the silence that health finds.
    fn report(&self, mut diagnoses: Vec<Diagnosis>) -> Result<()> {
        let idle = self.outputs.wanted().is_empty();
        let (state, now) = (&mut *self.shared.lock(), self.shared.now());
        for mismatch in &diagnoses {
            state.health.log(mismatch, now);
        }
        diagnoses.extend(state.health.check(&state.synchroniser, now));
        self.diagnostics.publish(state, &diagnoses, idle)
    }
}
