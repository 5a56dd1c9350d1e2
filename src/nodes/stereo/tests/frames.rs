//! TF as an input, and the frames of the outputs.

use std::f64::consts::FRAC_PI_2;

use nalgebra::{Isometry3, UnitQuaternion, Vector3};

use super::*;
use crate::messages::{TfMessage, TransformStamped};
use crate::stream::TF_STATIC;

impl Node<StereoProcessor> {
    pub(super) fn place(&mut self, parent: &str, child: &str, pose: Isometry3<f64>) {
        let transforms = vec![TransformStamped::new(named(parent), child, &pose)];
        self.send(TF_STATIC.name, &TfMessage { transforms });
    }

    fn calibrate_in(&mut self, frames: [&str; 2], rig: Rig) {
        let StereoCalibration { left, right, .. } = rig.into();
        self.send(INFOS[0], &CameraInfo::new(named(frames[0]), &left));
        self.send(INFOS[1], &CameraInfo::new(named(frames[1]), &right));
    }
}

pub(super) fn named(frame: &str) -> Header {
    Header {
        frame_id: frame.to_owned(),
        ..header(0)
    }
}

fn frame_of(outputs: &Published) -> String {
    Header::from_cdr(&outputs["points2"]).unwrap().frame_id
}

#[test]
fn a_baseline_that_p_lacks_comes_from_tf_once_that_has_it() {
    let mut node = Node::stereo("", RIG);
    node.calibrate_in(
        ["/left", "right"],
        Rig {
            baseline: 0.0,
            ..RIG
        },
    );
    assert!(node.show_wall().is_empty());
    assert!(node.diagnosis("bad_calibration").contains("on TF"));

    let turned = Isometry3::rotation(Vector3::new(0.3, -1.0, 0.2));
    node.place("mast", "left", turned);
    for (metres, z) in [(0.1, 2.0), (0.2, 4.0)] {
        node.place(
            "/mast",
            "/right",
            turned * Isometry3::translation(metres, 0.0, 0.0),
        );
        let outputs = node.show_wall();
        assert_near(depth(&outputs)[CENTRE], z);
        assert_eq!(frame_of(&outputs), "left");
    }
}

#[test]
fn a_body_frame_is_called_one_and_the_advised_frame_is_not() {
    let optical = UnitQuaternion::from_euler_angles(-FRAC_PI_2, 0.0, -FRAC_PI_2);
    let mut node = Node::stereo("", RIG);
    node.calibrate_in(["camera"; 2], RIG);
    node.place(
        "base_link",
        "camera",
        Isometry3::new(Vector3::z(), Vector3::y() * 0.3),
    );
    node.show_wall();
    assert!(
        node.diagnosis("not_optical_frame")
            .contains("add an optical frame")
    );

    node.place(
        "camera",
        "eye",
        Isometry3::from_parts(Default::default(), optical),
    );
    node.show_wall();
    assert!(
        node.diagnosis("not_optical_frame")
            .ends_with("set `frame_id` to eye")
    );
    node.worker
        .configure(resolve("device:=reference frame_id:=/eye").unwrap())
        .unwrap();
    node.wait(2000);
    assert_eq!(frame_of(&node.show_wall()), "eye");
    assert_eq!(node.diagnoses(), []);
}

#[test]
fn tf_that_is_a_loop_or_no_rotation_is_passed_over() {
    let mut node = Node::stereo("", RIG);
    node.calibrate_in(
        ["a", "b"],
        Rig {
            baseline: 0.0,
            ..RIG
        },
    );
    node.place("a", "b", Isometry3::translation(f64::NAN, 0.0, 0.0));
    assert!(node.show_wall().is_empty());
    node.place("a", "b", Isometry3::translation(0.1, 0.0, 0.0));
    node.place("b", "a", Isometry3::translation(0.1, 0.0, 0.0));
    assert!(node.show_wall().is_empty());
}
