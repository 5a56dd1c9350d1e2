//! Calibrations and optional inputs: how long a frame waits for them.

use super::*;

#[test]
fn images_that_lag_far_behind_find_their_own_calibration() {
    let mut node = Node::uncalibrated("");
    (0..100).for_each(|n| node.at("info", n));
    node.pair(0);
    assert_eq!(node.stamps(), [0, 0, 0]);
}

#[test]
fn a_frame_waits_for_the_first_calibration_whatever_its_stamp() {
    let mut node = Node::uncalibrated("");
    node.pair(500);
    node.wait(3000);
    assert!(node.work().is_none());
    assert!(node.diagnosis("no_calibration").contains("arrives on info"));
    node.at("info", 0);
    assert_eq!(node.stamps(), [500, 500, 0]);
    node.pair(550);
    assert_eq!(node.stamps(), [550, 550, 0]);
}

#[test]
fn a_calibration_that_comes_with_each_frame_is_awaited_briefly() {
    let mut node = Node::uncalibrated("");
    node.at("info", 10);
    node.pair(10);
    assert_eq!(node.stamps(), [10, 10, 10]);
    node.pair(20);
    assert!(node.work().is_none());
    node.at("info", 20);
    node.at("info", 30);
    assert_eq!(node.stamps(), [20, 20, 20]);

    node.pair(40);
    node.wait(100);
    assert_eq!(node.stamps(), [40, 40, 30]);
    node.pair(50);
    assert_eq!(node.stamps(), [50, 50, 30]);
}

#[test]
fn a_fast_camera_goes_on_when_its_calibration_stops_coming() {
    let mut node = Node::uncalibrated("");
    node.at("info", 0);
    let processed = (0..50).filter(|n| {
        node.wait(10);
        node.pair(*n);
        node.work().is_some()
    });
    assert!(processed.count() > 40);
}

#[test]
fn an_optional_input_is_awaited_only_while_it_is_published_in_step() {
    let mut node = Node::calibrated("");
    node.pair(10);
    assert_eq!(node.stamps(), [10, 10, -1]);

    node.synchroniser.set_publishers(node.input("color"), 1);
    node.pair(20);
    node.pair(30);
    assert!(node.work().is_none());
    node.at("color", 20);
    assert_eq!(node.stamps(), [20, 20, -1, 20]);

    node.wait(100);
    assert_eq!(node.stamps(), [30, 30, -1]);
    for n in 4..10 {
        node.at("color", 10 * n + 5);
        node.pair(10 * n);
        assert_eq!(node.stamps(), [10 * n, 10 * n, -1]);
    }
    assert!(node.diagnosis("input_out_of_step").starts_with("color"));
}
