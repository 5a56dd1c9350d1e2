//! The motion topics of the stereo processor, against the rendered scene's truth.

use bytemuck::Pod;
use nalgebra::Vector3;

use super::*;
use crate::image::Image;
use crate::image::Size;
use crate::messages::{CameraInfo, ImageMessage, Message};
use crate::nodes::stereo::StereoProcessor;
use crate::scene::{self, Scene, Thing};
use crate::stream::testing::{Node, header};

const FRAME: f64 = 1.0 / 30.0;

struct Watcher {
    scene: Scene,
    node: Node<StereoProcessor>,
}

impl Watcher {
    fn new(motion: scene::Motion) -> Self {
        let scene = Scene {
            motion,
            ..Scene::new(Size::new(640, 480))
        };
        let mut node = Node::new("");
        node.wanted = [SCENE_FLOW, TIME_TO_CONTACT].into();
        let cameras = scene.calibration();
        node.send(
            "left/camera_info",
            &CameraInfo::new(header(0), &cameras.left),
        );
        node.send(
            "right/camera_info",
            &CameraInfo::new(header(0), &cameras.right),
        );
        Self { scene, node }
    }

    /// Velocity and time to contact between two times.
    fn watch(&mut self, from: f64, to: f64) -> (Image<[f32; 3]>, Image<f32>) {
        let [_, outputs] = [from, to].map(|time| {
            let header = header(((1.0 + time) * 1e9) as i64);
            self.node.wait(30);
            let topics = ["left/image_rect", "right/image_rect"];
            for (topic, image) in topics.into_iter().zip(self.scene.pair(time)) {
                self.node
                    .send(topic, &ImageMessage::new(header.clone(), &image));
            }
            self.node.outputs()
        });
        (
            self.pixels(&outputs["scene_flow"]),
            self.pixels(&outputs["time_to_contact"]),
        )
    }

    fn pixels<T: Pod>(&self, cdr: &[u8]) -> Image<T> {
        let pixels = bytemuck::pod_collect_to_vec(ImageMessage::from_cdr(cdr).unwrap().data);
        Image::from_pixels(self.scene.size, pixels).unwrap()
    }
}

fn median(mut values: Vec<f32>) -> f32 {
    values.sort_by(f32::total_cmp);
    values[values.len() / 2]
}

#[test]
fn an_approaching_crate_is_timed_within_a_tenth() {
    let mut watcher = Watcher::new(scene::Motion::Approach);
    // From 4.1 to 1.6 m; one pair spans three dropped frames.
    for (from, frames) in [(0.3, 1.0), (1.1, 1.0), (1.9, 4.0), (2.7, 1.0), (3.6, 1.0)] {
        let seconds = frames * FRAME;
        let (velocity, contact) = watcher.watch(from, from + seconds);
        let truth = watcher.scene.truth(from);
        let travel = watcher.scene.flow(from, from + seconds).travel;
        let on_crate =
            (0..contact.size().area()).filter(|&i| truth.things.pixels()[i] == Thing::Crate);
        let (velocity_errors, contact_errors): (Vec<_>, Vec<_>) = on_crate
            .clone()
            .filter(|&i| !contact.pixels()[i].is_nan())
            .map(|i| {
                let travel = Vector3::from(travel.pixels()[i]);
                let (real, ours) = (travel / seconds as f32, Vector3::from(velocity.pixels()[i]));
                let remaining = (truth.depth.pixels()[i] + travel.z) / -real.z;
                (
                    (ours - real).norm() / real.norm(),
                    (contact.pixels()[i] / remaining - 1.0).abs(),
                )
            })
            .unzip();
        let valid = contact_errors.len() as f32 / on_crate.count() as f32;
        let [velocity, contact] = [velocity_errors, contact_errors].map(median);
        println!("at {from} s: valid {valid:.3}, velocity {velocity:.3}, contact {contact:.3}");
        assert!(valid > 0.85 && velocity < 0.1 && contact < 0.1);
    }
}

#[test]
fn a_still_scene_makes_no_contact_within_ten_seconds() {
    let mut watcher = Watcher::new(scene::Motion::Still);
    for (from, seconds) in [(0.0, FRAME), (0.1, FRAME / 2.0)] {
        let (_, contact) = watcher.watch(from, from + seconds);
        let valid = contact.pixels().iter().filter(|time| !time.is_nan());
        let alarms = valid.clone().filter(|&&time| time < 10.0).count();
        let valid = valid.count();
        println!(
            "at {:.0} Hz: {alarms} alarms in {valid} valid pixels",
            1.0 / seconds
        );
        assert!(valid > contact.size().area() * 2 / 3 && alarms <= valid / 1000);
    }
}

#[test]
fn a_moving_camera_sees_the_rooms_velocity_and_few_hidden_points() {
    let mut watcher = Watcher::new(scene::Motion::Tour);
    let (from, seconds) = (1.0, 3.0 * FRAME);
    let (velocity, _) = watcher.watch(from, from + seconds);
    let truth = watcher.scene.flow(from, from + seconds);
    let pairs = velocity.pixels().iter().zip(truth.travel.pixels());
    let errors =
        pairs.map(|(&ours, &travel)| Vector3::from(ours) - Vector3::from(travel) / seconds as f32);
    let error = median(
        errors
            .map(|error| error.norm())
            .filter(|error| !error.is_nan())
            .collect(),
    );

    // Depth and flow place an edge only to a pixel, so slivers are judged apart from wider bands.
    let [all, wide] = [0, 1].map(|margin| {
        let hidden = Image::from_fn(velocity.size(), |x, y| {
            let sides = [(0, 0), (margin, 0), (-margin, 0), (0, margin), (0, -margin)];
            let hidden = !sides
                .iter()
                .any(|&side| truth.visible.clamped((x, y), side));
            hidden.then(|| velocity[(x, y)][2].is_nan())
        });
        let hidden = hidden.pixels().iter().flatten();
        hidden.clone().filter(|&&nan| nan).count() as f32 / hidden.count() as f32
    });
    println!("off by {error:.3} m/s; NaN at {all:.3} of hidden pixels, {wide:.3} in wide bands");
    assert!(error < 0.05 && all > 0.8 && wide > 0.9);
}
