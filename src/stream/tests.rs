//! Pairing, health and recovery, through a processor that only echoes stamps.

use std::cell::Cell;

use proptest::prelude::*;

use super::testing::{MS, Node, header};
use super::*;
use crate::camera::Side;
use crate::gpu::{Device, DeviceError, DeviceSettings};
use crate::messages::{FrameStats, Header, Message};
use crate::params::{Rules, parameters};

thread_local! {
    static OPENED: Cell<u32> = const { Cell::new(0) };
    static RESETS: Cell<u32> = const { Cell::new(0) };
    static BROKEN: Cell<bool> = const { Cell::new(false) };
}

parameters! {
    struct EchoSettings {}
    nested {
        device: DeviceSettings = "";
        pairing: PairingSettings = "";
    }
}

impl Rules for EchoSettings {}

const NAMES: [&str; 4] = ["left", "right", "info", "color"];

/// Gives each message of a job back under its input's name.
struct Echo;

impl Processor for Echo {
    type Settings = EchoSettings;
    const NAME: &str = "echo";

    fn inputs(_: &EchoSettings) -> Vec<Input> {
        let roles = [
            Role::Paired(Side::Left),
            Role::Paired(Side::Right),
            Role::Calibration,
            Role::Optional,
        ];
        let input = |(name, role)| Input::new(Topic::of::<Header>(name), role);
        NAMES.into_iter().zip(roles).map(input).collect()
    }

    fn outputs(_: &EchoSettings) -> Vec<Topic> {
        [&NAMES.map(Topic::of::<Header>)[..], &[STATS]].concat()
    }

    fn device(settings: &EchoSettings) -> &DeviceSettings {
        &settings.device
    }

    fn pairing(settings: &EchoSettings) -> PairingSettings {
        settings.pairing.clone()
    }

    fn new(_: &Device, _: &EchoSettings) -> Result<Self, Failure> {
        OPENED.set(OPENED.get() + 1);
        Ok(Self)
    }

    fn configure(&mut self, _: &EchoSettings) -> Result<(), Failure> {
        Ok(())
    }

    fn reset(&mut self) {
        RESETS.set(RESETS.get() + 1);
    }

    fn process(&mut self, job: &Job, outbox: &mut Outbox) -> Result<Report, Failure> {
        for name in NAMES {
            if let Some(message) = job.get(name) {
                outbox.put(Topic::of::<Header>(name), message.header.clone());
            }
        }
        let (call, code) = ("clFinish", -5);
        match BROKEN.get() {
            true => Err(DeviceError::Call { call, code }.into()),
            false => Ok(Report::default()),
        }
    }
}

impl Node<Echo> {
    fn uncalibrated(assignments: &str) -> Self {
        Self::new(&format!("device:=reference {assignments}"))
    }

    fn calibrated(assignments: &str) -> Self {
        let mut node = Self::uncalibrated(assignments);
        node.at("info", -1);
        node
    }

    fn at(&mut self, input: &str, ms: i64) {
        self.send(input, &header(ms * MS));
    }

    fn pair(&mut self, ms: i64) {
        self.at("left", ms);
        self.at("right", ms);
    }

    /// The stamps of the newest job's messages, in milliseconds and in the order of [`NAMES`].
    fn stamps(&mut self) -> Vec<i64> {
        let outputs = self.outputs();
        let stamp = |name| Some(Header::from_cdr(outputs.get(name)?).unwrap().stamp.nanos() / MS);
        NAMES.into_iter().filter_map(stamp).collect()
    }

    /// Four seconds at 20 Hz. Returns how many frames came out.
    fn stream(&mut self, skew: i64) -> usize {
        let frame = |n: &i64| {
            self.wait(50);
            self.at("left", 50 * n);
            self.at("right", 50 * n + skew);
            self.diagnoses();
            self.work().is_some()
        };
        (0..80).filter(frame).count()
    }
}

#[test]
fn free_running_cameras_are_told_the_setting_that_pairs_them() {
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
fn the_newest_frame_wins_and_the_rest_are_counted() {
    let mut node = Node::calibrated("");
    node.diagnoses();
    (0..20).for_each(|n| node.pair(n));
    node.wait(7);
    let stats = FrameStats::from_cdr(&node.outputs()["stats"]).unwrap();
    assert_eq!(stats.header, header(19 * MS));
    assert_eq!((stats.frames_processed, stats.frames_dropped), (1, 19));
    assert!(stats.latency_ms >= 7.0);
    assert!(
        node.diagnosis("frames_dropped")
            .contains("19 of the last 20")
    );
}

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
fn images_that_lag_far_behind_find_their_own_calibration() {
    let mut node = Node::uncalibrated("");
    (0..100).for_each(|n| node.at("info", n));
    node.pair(0);
    assert_eq!(node.stamps(), [0, 0, 0]);
}

impl Node<Echo> {
    /// Plays 200 frames at 10 Hz to a worker that takes 8 s for the first, and `ms` for each other.
    /// Returns how many it processed, and how late the middle one was, in milliseconds.
    fn play(&mut self, ms: u128) -> (usize, f32) {
        let (mut free_at, mut latencies) = (0, Vec::new());
        for tick in 0..3000 {
            self.wait(10);
            if tick % 10 == 0 && tick < 2000 {
                self.pair(tick);
            }
            if let Some(outcome) = (self.now.as_millis() >= free_at)
                .then(|| self.work())
                .flatten()
            {
                free_at = self.now.as_millis() + if latencies.is_empty() { 8000 } else { ms };
                latencies.push(outcome.stats.unwrap().latency_ms);
            }
        }
        (latencies.len(), latencies[latencies.len() / 2])
    }
}

#[test]
fn playback_catches_up_after_a_hold_up_but_lets_no_slow_device_fall_behind() {
    assert_eq!(Node::calibrated("playback:=true").play(70).0, 200);
    assert!(Node::calibrated("").play(70).0 < 130);
    let (frames, lag) = Node::calibrated("playback:=true").play(250);
    assert!(frames < 80 && lag < 1400.0, "{frames} {lag}");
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
fn an_extra_is_awaited_only_while_it_is_published_in_step() {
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
fn stamps_that_stand_still_pair_with_a_warning() {
    let mut node = Node::calibrated("");
    for _ in 0..20 {
        node.pair(0);
        assert!(node.work().is_some());
    }
    assert!(node.diagnosis("stamps_frozen").contains("do not advance"));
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
