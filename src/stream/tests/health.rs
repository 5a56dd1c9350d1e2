//! Silent cameras, bad messages and device faults.

use super::*;

#[test]
fn lost_images_point_to_the_transport() {
    let mut node = Node::calibrated("");
    node.diagnoses();
    for n in 0..10 {
        node.at("left", 2 * n);
        node.pair(2 * n + 1);
        node.work();
    }
    let message = node.diagnosis("images_lost");
    assert!(message.contains("10 images") && message.contains("buffers"));
}

#[test]
fn playback_minds_no_pause_but_misses_a_camera() {
    let mut node = Node::calibrated("playback:=true");
    node.wait(10_000);
    assert_eq!(node.diagnoses(), []);
    node.stream(0);
    node.wait(60_000);
    node.at("left", 0);
    assert_eq!(node.diagnoses(), []);
    (1..20).for_each(|n| node.at("left", n));
    assert!(node.diagnosis("no_input").contains("arrives on right"));

    let mut node = Node::calibrated("playback:=true");
    node.wait(15_000);
    assert!(node.diagnosis("no_input").contains("Nobody publishes"));
}

#[test]
fn a_silent_camera_is_named_by_the_steady_clock() {
    let mut node = Node::calibrated("");
    node.stream(0);
    node.wait(2900);
    node.at("left", 5000);
    assert_eq!(node.diagnoses(), []);
    node.wait(100);
    assert!(node.diagnosis("no_input").contains("remap `right`"));
    node.synchroniser.set_publishers(node.input("right"), 1);
    assert!(node.diagnosis("no_input").contains("It has a publisher"));
}

#[test]
fn a_camera_that_stops_is_not_mistaken_for_a_skew() {
    let mut node = Node::calibrated("approximate_sync:=true");
    node.stream(0);
    node.at("left", 4000);
    for n in 1..=100 {
        node.wait(50);
        node.at("right", 4000 + 50 * n);
        let codes = Vec::from_iter(node.diagnoses().iter().map(|diagnosis| diagnosis.code));
        assert!(!codes.contains(&"unpaired") && !codes.contains(&"large_skew"));
    }
    assert!(node.diagnosis("no_input").contains("arrives on left"));
}

#[test]
fn an_unreadable_message_is_named_and_counted() {
    let mut node = Node::calibrated("");
    node.synchroniser.receive(1, vec![0, 1, 0, 0, 7], node.now);
    assert!(node.diagnosis("bad_message").starts_with("right"));
    node.pair(1);
    assert_eq!(node.work().unwrap().stats.unwrap().frames_failed, 1);
}

#[test]
fn a_device_fault_publishes_nothing_and_opens_the_device_anew() {
    let mut node = Node::calibrated("");
    let frame = |node: &mut Node<Echo>, broken| {
        BROKEN.set(broken);
        node.pair(0);
        node.work().unwrap()
    };
    let failed = frame(&mut node, true);
    assert!(failed.messages.is_empty() && !failed.fatal);
    assert!(node.diagnosis("device_failed").contains("clFinish"));
    assert_eq!(frame(&mut node, false).stats.unwrap().frames_failed, 1);
    assert_eq!(OPENED.get(), 2);
    node.wait(2000);
    assert_eq!(node.diagnoses(), []);

    let fatal = [(); 5].map(|()| frame(&mut node, true).fatal);
    assert_eq!(fatal, [false, false, false, false, true]);
}

#[test]
fn a_frame_that_never_ends_shows_as_a_hung_device() {
    let mut node = Node::calibrated("");
    node.health.begin(node.now);
    node.wait(60_000);
    assert!(node.diagnosis("device_busy").contains("being built"));
    node.pair(0);
    node.work();

    node.health.begin(node.now);
    node.wait(3000);
    assert!(node.diagnosis("device_busy").contains("3 s"));
    node.wait(30_000);
    assert!(node.diagnosis("device_hung").contains("33 s"));
}
