//! Frames that come faster than they are processed.

use super::*;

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
