//! Which of the topics that a sensor may be on a node takes: the first that are published.

use std::time::Duration;

use anyhow::Result;

use super::inputs::Subscription;
use super::outputs::Outputs;
use super::parameters::Parameters;
use super::program::{Node, has_type};
use super::qos::Qos;
use crate::messages::{CompressedImage, ImageMessage, Message};
use crate::stream::{Input, Processor, TF_STATIC, Topic};

/// How often the graph is asked. Other topics are taken when it has given one answer twice, since
/// a driver's publishers are discovered one by one.
const PERIOD: Duration = Duration::from_millis(250);

/// One set of inputs, and the outputs that go with it.
pub(super) struct Wiring {
    pub(super) subscriptions: Vec<Subscription>,
    pub(super) outputs: Vec<(Topic, Qos)>,
}

impl Wiring {
    fn new<P: Processor>(
        node: &Node,
        parameters: &mut Parameters<P::Settings>,
        settings: &P::Settings,
    ) -> Result<Self> {
        let inputs = P::inputs(settings)
            .into_iter()
            .filter(|input| has_type(input.topic));
        let subscriptions = inputs.map(|input| Subscription::new(node, parameters, input));
        let subscriptions = subscriptions.collect::<Result<Vec<_>>>()?;
        // A node must not feed on its own output.
        let is_input = |topic: &Topic| {
            subscriptions
                .iter()
                .any(|s| s.input.resolved == node.resolve(topic.name))
        };
        let own = P::outputs(settings)
            .into_iter()
            .filter(|topic| !is_input(topic));
        let tf = P::ADDS_TO_TF.iter().filter(|&&topic| has_type(topic));
        let tf = tf.map(|&topic| match topic {
            TF_STATIC => (topic, Qos::latched()),
            _ => (topic, Qos::default()),
        });
        let declare = |(topic, qos)| Ok((topic, Outputs::declare(node, parameters, topic, &qos)?));
        let outputs = own
            .map(|topic| (topic, Qos::default()))
            .chain(tf)
            .map(declare)
            .collect::<Result<_>>()?;
        Ok(Self {
            subscriptions,
            outputs,
        })
    }

    pub(super) fn inputs(&self) -> Vec<Input> {
        self.subscriptions.iter().map(|s| s.input.clone()).collect()
    }

    /// The full names of the topics that make its frames.
    fn sources(&self) -> impl Iterator<Item = &str> {
        let inputs = self.subscriptions.iter().map(|s| &s.input);
        inputs
            .filter(|input| input.role.makes_frames())
            .map(|input| input.resolved.as_str())
    }

    fn is_published(&self, node: &Node) -> bool {
        self.sources().all(|topic| node.is_published(topic))
    }
}

pub(super) struct Wirings {
    /// The likeliest first.
    all: Vec<Wiring>,
    current: usize,
    /// When the graph was last asked, and its answer.
    asked: (Duration, Option<usize>),
    /// Topics that are still published are left only once. Two nodes that each took the other's
    /// rectified images for a driver's would go back and forth.
    has_left_a_source: bool,
}

impl Wirings {
    pub(super) fn new<P: Processor>(
        node: &Node,
        parameters: &mut Parameters<P::Settings>,
    ) -> Result<Self> {
        let own = parameters.settings.clone();
        let all = P::alternatives(&own);
        let all = [&own]
            .into_iter()
            .chain(&all)
            .map(|settings| Wiring::new::<P>(node, parameters, settings));
        Ok(Self {
            all: all.collect::<Result<_>>()?,
            current: 0,
            asked: Default::default(),
            has_left_a_source: false,
        })
    }

    pub(super) fn current(&mut self) -> &mut Wiring {
        &mut self.all[self.current]
    }

    /// Follows the publishers, and returns whether another wiring has become the current one.
    pub(super) fn follow(&mut self, node: &Node, now: Duration) -> bool {
        if self.all.len() == 1 || now < self.asked.0 + PERIOD {
            return false;
        }
        let found = self.all.iter().position(|wiring| wiring.is_published(node));
        let (_, earlier) = std::mem::replace(&mut self.asked, (now, found));
        let Some(next) = found.filter(|&next| found == earlier && next != self.current) else {
            return false;
        };
        if self.current().is_published(node) && std::mem::replace(&mut self.has_left_a_source, true)
        {
            return false;
        }
        let [old, new] = [self.current, next]
            .map(|place| Vec::from_iter(self.all[place].sources()).join(" and "));
        tracing::info!("found {new}, and taking that in place of {old}");
        self.current()
            .subscriptions
            .iter_mut()
            .for_each(Subscription::close);
        self.current = next;
        true
    }

    /// What to tell a user whose images do not come: the image topics that others publish.
    pub(super) fn other_images(&mut self, node: &Node) -> Vec<String> {
        const MOST: usize = 16;
        if self.current().is_published(node) {
            return Vec::new();
        }
        let topics = node
            .ros
            .get_topic_names_and_types()
            .unwrap_or_default()
            .into_iter();
        let is_image =
            |kind: &String| [ImageMessage::TYPE, CompressedImage::TYPE].contains(&kind.as_str());
        let images =
            topics.filter(|(name, types)| types.iter().any(is_image) && node.is_published(name));
        let mut names = Vec::from_iter(images.map(|(name, _)| name));
        // image_transport offers each topic in several forms.
        let all = names.clone();
        names.retain(|name| {
            name.rsplit_once('/')
                .is_none_or(|(base, _)| all.iter().all(|other| other != base))
        });
        names.sort();
        names.truncate(MOST);
        names
    }
}
