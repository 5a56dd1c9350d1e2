//! Which images make a frame, and the advice when none do.

use proptest::prelude::*;

use super::*;

#[test]
fn the_advised_setting_pairs_free_running_cameras() {
    let mut node = Node::calibrated("");
    assert_eq!(node.stream(3), 0);
    let message = node.diagnosis("unpaired");
    assert!(message.contains("differ by 3.000 ms"), "{message}");
    assert!(message.contains("left: 80, right: 80"), "{message}");

    let advice: Vec<_> = message.split(' ').filter(|w| w.contains(":=")).collect();
    let mut node = Node::calibrated(&advice.join(" "));
    assert_eq!(node.stream(3), 80);
    assert_eq!(node.diagnoses(), []);
}

#[test]
fn a_tolerance_that_is_too_tight_or_another_clock_is_named() {
    let mut node =
        Node::calibrated("approximate_sync:=true approximate_sync_tolerance_seconds:=0.001");
    assert_eq!(node.stream(-4), 0);
    assert!(
        node.diagnosis("unpaired")
            .ends_with("tolerance_seconds:=0.008")
    );

    let mut node = Node::calibrated("approximate_sync:=true");
    assert_eq!(node.stream(60_000), 0);
    assert!(node.diagnosis("unpaired").contains("different clocks"));
}

#[test]
fn a_large_skew_pairs_with_a_warning() {
    let mut node = Node::calibrated("approximate_sync:=true");
    assert!(node.stream(20) >= 79);
    assert!(node.diagnosis("large_skew").contains("20.0 ms apart"));
}

#[test]
fn an_image_whose_partner_is_lost_does_not_take_a_neighbour() {
    let mut node = Node::calibrated("approximate_sync:=true");
    node.at("left", 0);
    node.at("right", 2);
    assert_eq!(node.stamps()[..2], [0, 2]);
    node.at("left", 33);
    node.at("right", 68);
    assert!(node.work().is_none());
    node.at("left", 66);
    assert_eq!(node.stamps()[..2], [66, 68]);
    assert_eq!(node.synchroniser.losses().unpaired, 1);
}

#[test]
fn images_that_are_lost_are_not_taken_for_a_skew() {
    // With camera_info, even images that are lost in turn; without, any irregular loss.
    let in_turn = |n: i64| ["left", "right"].get(n as usize % 2).copied();
    let scattered = |n: i64| ["left", "right"].get((n * n % 23 % 7) as usize).copied();
    for (has_info, survivor) in [(true, &in_turn as &dyn Fn(i64) -> _), (false, &scattered)] {
        let mut node = Node::calibrated("");
        for n in 0..80 {
            node.wait(100);
            if has_info {
                node.at("info", 100 * n);
            }
            survivor(n).inspect(|side| node.at(side, 100 * n));
        }
        let message = node.diagnosis("unpaired");
        assert!(
            message.contains("is lost") && !message.contains("stamps"),
            "{message}"
        );
    }
}

#[test]
fn a_jump_back_or_a_pause_resets_and_carries_on() {
    for settings in ["", "approximate_sync:=true"] {
        RESETS.set(0);
        let mut node = Node::calibrated(settings);
        node.pair(900);
        node.work();
        // The left camera is into the next lap before the right one has finished this.
        node.at("left", 950);
        node.at("left", 0);
        node.at("right", 950);
        node.at("right", 0);
        assert_eq!(node.stamps()[..2], [0, 0]);
        assert_eq!(RESETS.get(), 1);

        node.synchroniser.set_subscribed(0, false, node.now);
        node.wait(60_000);
        assert_eq!(node.diagnoses(), []);
        node.synchroniser.set_subscribed(0, true, node.now);
        node.pair(50);
        assert_eq!(node.stamps(), [50, 50, -1]);
        assert_eq!(RESETS.get(), 2);
    }
}

#[test]
fn stamps_that_stand_still_pair_with_a_warning() {
    let mut node = Node::calibrated("");
    for _ in 0..20 {
        node.pair(0);
        assert!(node.work().is_some());
    }
    assert!(node.diagnosis("stamps_frozen").contains("do not advance"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_image_is_accounted_for(
        approximate: bool,
        queue in 1..4,
        events in prop::collection::vec((0_usize..6, 0_i64..8), 0..80),
    ) {
        let mut node = Node::uncalibrated(&format!("approximate_sync:={approximate} queue_size:={queue}"));
        let (mut images, mut jobs) = (0, 0);
        for (event, step) in events {
            node.wait(10 * step as u64);
            images += u64::from(event < 2);
            match NAMES.get(event) {
                Some(input) => node.at(input, 7 * step),
                None => jobs += u64::from(node.work().is_some()),
            }
            node.diagnoses();
        }
        node.synchroniser.end();
        jobs += u64::from(node.work().is_some());
        let lost = node.synchroniser.losses();
        prop_assert_eq!(images, 2 * (jobs + lost.dropped + lost.uncalibrated) + lost.unpaired);
    }

    #[test]
    fn jittering_cameras_pair_frame_for_frame(
        frames in prop::collection::vec((-4_i64..=4, any::<bool>(), 0_usize..8), 1..40),
    ) {
        let mut node = Node::calibrated("approximate_sync:=true");
        for (n, (skew, left_first, lost)) in (1..).zip(frames) {
            let mut images = vec![("left", 33 * n), ("right", 33 * n + skew)];
            if !left_first {
                images.reverse();
            }
            let is_whole = lost >= 2 || n <= 2;
            if !is_whole {
                images.remove(lost);
            }
            images.into_iter().for_each(|(side, ms)| node.at(side, ms));
            let expected = if is_whole { vec![33 * n, 33 * n + skew, -1] } else { vec![] };
            prop_assert_eq!(node.stamps(), expected);
        }
    }
}
