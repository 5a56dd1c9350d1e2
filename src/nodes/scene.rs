//! The rendered scene as a sensor's messages, with TF.

use std::collections::HashMap;
use std::sync::Arc;

use super::simulated_tof::SimulatedTof;
use crate::image::{Image, Rgb, Size};
use crate::messages::{CameraInfo, Header, ImageMessage, Message, Pixel, Time, TransformStamped};
use crate::params::{Rules, choice, parameters};
use crate::scene::{Motion, PERIOD, Scene};
use crate::stream::{Outbox, Outgoing, TF, Topic, Wanted};

const LEFT: Topic = Topic::image("left/image_rect");
const RIGHT: Topic = Topic::image("right/image_rect");
const LEFT_INFO: Topic = Topic::of::<CameraInfo>("left/camera_info");
const RIGHT_INFO: Topic = Topic::of::<CameraInfo>("right/camera_info");
const TRUE_DEPTH: Topic = Topic::image("truth/depth");
const TRUE_DISPARITY: Topic = Topic::image("truth/disparity");

/// Has z up, and the floor at zero.
const WORLD_FRAME: &str = "world";
const CAMERA_FRAME: &str = "left_camera_optical";

/// Rendering is slower than matching, so a lap's images are kept, up to this many bytes of a kind.
const CACHE: usize = 384 << 20;

choice! {
    pub(crate) enum Sensor {
        Stereo = "stereo",
        Tof = "tof",
    }
}

parameters! {
    /// The rendered camera.
    pub(crate) struct SceneSettings {
        /// `stereo` (a rectified pair with its truth), or `tof` (a Kinect v2's raw packets, on
        /// which size, baseline and noise have no effect).
        sensor: Sensor = Sensor::Stereo, start_only;
        /// Columns of each image.
        width: usize = 640, 16..=4096, start_only;
        /// Rows of each image.
        height: usize = 480, 16..=4096, start_only;
        /// Frames a second.
        rate: u32 = 10, 1..=240, start_only;
        /// `tour` (the camera and two objects move), `still`, `approach` (a crate comes at the
        /// camera), or `walk` (someone walks away in a yard with a kerb, a ramp and stairs).
        motion: Motion = Motion::Tour, start_only;
        /// The distance between the cameras, in metres.
        baseline: f64 = 0.12, 0.01..=0.5, start_only;
        /// The sensor noise's standard deviation, in grey levels.
        noise: f64 = 1.5, 0.0..=64.0, start_only;
        /// Chooses the noise.
        seed: u32 = 0, start_only;
    }
}

impl Rules for SceneSettings {}

/// Two images for each frame of a lap.
struct Cache<T>(HashMap<u64, [Arc<Image<T>>; 2]>);

impl<T: Pixel + Sync> Cache<T> {
    /// Adds the frame's images on `topics`, rendering them only if need be.
    fn put(
        &mut self,
        outbox: &mut Outbox,
        topics: [Topic; 2],
        (frame, header): (u64, &Header),
        render: impl FnOnce() -> [Image<T>; 2],
    ) {
        if !topics.iter().any(|&topic| outbox.wants(topic)) {
            return;
        }
        let kept = self.0.get(&frame).cloned();
        let images = kept.unwrap_or_else(|| render().map(Arc::new));
        if (self.0.len() + 1) * 2 * size_of_val(images[0].pixels()) <= CACHE {
            self.0.insert(frame, images.clone());
        }
        for (topic, image) in topics.into_iter().zip(images) {
            let header = header.clone();
            outbox.put_with(topic, move |cdr| {
                ImageMessage::new(header, &image).write_cdr(cdr)
            });
        }
    }
}

pub(crate) struct SceneStream {
    scene: Scene,
    rate: u32,
    pairs: Cache<Rgb>,
    truths: Cache<f32>,
    /// In place of the stereo camera.
    tof: Option<SimulatedTof>,
}

impl SceneStream {
    pub(crate) fn new(settings: &SceneSettings) -> Self {
        let scene = Scene {
            size: Size::new(settings.width, settings.height),
            motion: settings.motion,
            baseline: settings.baseline,
            noise: settings.noise as f32,
            seed: settings.seed.into(),
        };
        Self {
            scene,
            rate: settings.rate,
            pairs: Cache(HashMap::new()),
            truths: Cache(HashMap::new()),
            tof: (settings.sensor == Sensor::Tof)
                .then(|| SimulatedTof::new(scene.motion, scene.seed)),
        }
    }

    /// In the order in which a frame gives them, so that TF and calibration are there first.
    pub(crate) fn topics(&self) -> Vec<Topic> {
        match self.tof {
            Some(_) => [&[TF], &SimulatedTof::TOPICS[..]].concat(),
            None => vec![
                TF,
                LEFT_INFO,
                RIGHT_INFO,
                TRUE_DEPTH,
                TRUE_DISPARITY,
                LEFT,
                RIGHT,
            ],
        }
    }

    /// After this many frames, the scene repeats.
    pub(crate) fn lap(&self) -> u64 {
        (PERIOD * f64::from(self.rate)) as u64
    }

    /// A `disparity_range` that covers the scene, if the sensor is a stereo camera.
    pub(crate) fn disparity_range(&self) -> Option<usize> {
        self.tof.is_none().then(|| self.scene.disparity_range())
    }

    /// The wanted messages of the frame that is `number` periods into the scene.
    pub(crate) fn frame(&mut self, number: u64, stamp: Time, wanted: &Wanted) -> Vec<Outgoing> {
        let (scene, frame) = (self.scene, number % self.lap());
        let time = frame as f64 / f64::from(self.rate);
        let header = |frame_id: &str| Header {
            stamp,
            frame_id: frame_id.to_owned(),
        };
        let (world, camera) = (header(WORLD_FRAME), header(CAMERA_FRAME));
        let mut outbox = Outbox::new(wanted);

        let pose = TransformStamped::new(world, CAMERA_FRAME, &scene.camera_pose(time));
        outbox.put_transform(TF, pose);
        if let Some(tof) = &mut self.tof {
            tof.put(&mut outbox, &camera, time);
            return outbox.into_messages();
        }
        let calibration = scene.calibration();
        outbox.put(
            LEFT_INFO,
            CameraInfo::new(camera.clone(), &calibration.left),
        );
        outbox.put(
            RIGHT_INFO,
            CameraInfo::new(camera.clone(), &calibration.right),
        );
        let truths = [TRUE_DEPTH, TRUE_DISPARITY];
        self.truths.put(&mut outbox, truths, (frame, &camera), || {
            let truth = scene.truth(time);
            [truth.depth, truth.disparity]
        });
        self.pairs
            .put(&mut outbox, [LEFT, RIGHT], (frame, &camera), || {
                scene.pair(time)
            });
        outbox.into_messages()
    }
}
