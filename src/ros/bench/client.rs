//! The camera and the consumer of the benchmark, in one. A frame is known by its stamp.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use r2r::{PublisherUntyped, QosProfile};

use crate::camera::{Calibration, Side, StereoCalibration};
use crate::image::{Image, Size};
use crate::messages::{CameraInfo, FrameStats, Header, ImageMessage, Message, Time};
use crate::ros::program::Node;
use crate::scene::Scene;
use crate::stream::{STATS, Topic};

/// Between stamps, in nanoseconds.
const PERIOD: i64 = 33_000_000;
/// Longer than any first build of the kernels.
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Client<'a> {
    node: &'a mut Node,
    namespace: &'a str,
    cameras: Vec<Camera>,
    listeners: Vec<Listener>,
    sent: i64,
    pipeline_ms: f32,
}

struct Camera {
    image: Image<u8>,
    calibration: Calibration,
    images: PublisherUntyped,
    infos: PublisherUntyped,
}

struct Listener {
    topic: Topic,
    messages: BoxStream<'static, Vec<u8>>,
    latest: i64,
    heard_at: Instant,
}

pub(super) struct Trip {
    /// From publishing the pair until the last output is here.
    pub(super) latency_ms: f32,
    /// The node's `host_ms` for this frame.
    pub(super) pipeline_ms: f32,
}

impl<'a> Client<'a> {
    pub(super) fn new(node: &'a mut Node, namespace: &'a str, size: Size) -> Result<Self> {
        // With nothing to wait on, r2r does not wait.
        node.ros.create_wall_timer(PATIENCE * 1000)?;
        let scene = Scene::new(size);
        let mut cameras = Vec::new();
        let StereoCalibration { left, right, .. } = scene.calibration();
        for (side, calibration) in [(Side::Left, left), (Side::Right, right)] {
            let mut advertise = |topic: &str, type_name| {
                let topic = format!("{namespace}/{side}/{topic}");
                (node.ros).create_publisher_untyped(&topic, type_name, QosProfile::default())
            };
            cameras.push(Camera {
                image: scene.image(side, 0.0).map(|[_, green, _]| green),
                calibration,
                images: advertise("image_rect", ImageMessage::TYPE)?,
                infos: advertise("camera_info", CameraInfo::TYPE)?,
            });
        }
        Ok(Self {
            node,
            namespace,
            cameras,
            listeners: Vec::new(),
            sent: 0,
            pipeline_ms: 0.0,
        })
    }

    pub(super) fn rest(&mut self, time: Duration) -> Result<()> {
        self.wait(i64::MAX, time).map(drop)
    }

    /// Adds an output, and returns once it flows.
    pub(super) fn listen(&mut self, output: Topic) -> Result<()> {
        const WARM_UP: usize = 5;
        let stats = self.listeners.is_empty().then_some(STATS);
        for topic in stats.into_iter().chain([output]) {
            let name = format!("{}/{}", self.namespace, topic.name);
            let messages =
                (self.node.ros).subscribe_raw(&name, topic.type_name, QosProfile::default())?;
            self.listeners.push(Listener {
                topic,
                messages: messages.boxed(),
                latest: 0,
                heard_at: Instant::now(),
            });
        }
        let (first, start) = (self.sent + 1, Instant::now());
        while !self.wait(first, Duration::from_millis(250))? {
            ensure!(
                start.elapsed() < PATIENCE,
                "nothing comes on {}",
                output.name
            );
            self.send()?;
        }
        (0..WARM_UP).try_for_each(|_| self.round_trip().map(drop))
    }

    /// One frame, with no other under way.
    pub(super) fn round_trip(&mut self) -> Result<Trip> {
        let sent_at = self.send()?;
        self.expect(self.sent)?;
        let outputs = self
            .listeners
            .iter()
            .filter(|listener| listener.topic != STATS);
        let heard_at = outputs
            .map(|listener| listener.heard_at)
            .max()
            .unwrap_or(sent_at);
        Ok(Trip {
            latency_ms: (heard_at - sent_at).as_secs_f32() * 1e3,
            pipeline_ms: self.pipeline_ms,
        })
    }

    /// Keeps one frame waiting behind that in work, so that the node neither idles nor drops.
    pub(super) fn saturate(&mut self, frames: usize, frame_time: Duration) -> Result<()> {
        self.send()?;
        self.rest(frame_time / 2)?;
        for _ in 0..frames {
            self.send()?;
            self.expect(self.answered() + 1)?;
        }
        Ok(())
    }

    /// Returns when the publishing began.
    fn send(&mut self) -> Result<Instant> {
        self.sent += 1;
        let header = Header {
            stamp: Time::from_nanos(self.sent * PERIOD),
            frame_id: "camera".to_owned(),
        };
        let mut messages = Vec::new();
        for camera in &self.cameras {
            messages.push((
                &camera.infos,
                CameraInfo::new(header.clone(), &camera.calibration).to_cdr(),
            ));
            messages.push((
                &camera.images,
                ImageMessage::new(header.clone(), &camera.image).to_cdr(),
            ));
        }
        let start = Instant::now();
        for (publisher, cdr) in &messages {
            publisher.publish_raw(cdr)?;
        }
        Ok(start)
    }

    /// The latest frame of which every output has come.
    fn answered(&self) -> i64 {
        self.listeners
            .iter()
            .map(|listener| listener.latest)
            .min()
            .unwrap_or(0)
    }

    fn expect(&mut self, frame: i64) -> Result<()> {
        ensure!(self.wait(frame, PATIENCE)?, "stereo_node stopped answering");
        Ok(())
    }

    /// Whether `frame`, or a later one, is answered within `time`.
    fn wait(&mut self, frame: i64, time: Duration) -> Result<bool> {
        let start = Instant::now();
        while self.answered() < frame && start.elapsed() < time {
            let timeout = time
                .saturating_sub(start.elapsed())
                .min(Duration::from_millis(100));
            ensure!(self.node.spin(timeout), "interrupted");
            for listener in &mut self.listeners {
                let Some(Some(cdr)) = listener.messages.next().now_or_never() else {
                    continue;
                };
                listener.heard_at = Instant::now();
                listener.latest = Header::from_cdr(&cdr)?.stamp.nanos() / PERIOD;
                if listener.topic == STATS {
                    self.pipeline_ms = FrameStats::from_cdr(&cdr)?.host_ms;
                }
            }
        }
        Ok(self.answered() >= frame)
    }
}
