//! The frames that a replay's page shows, chosen in one pass and in bounded memory.

use std::sync::Arc;

use crate::cli::pictures::Picture;
use crate::cli::report::Snapshot;
use crate::messages::{ImageMessage, LaserScan, Message, PointCloud2, Time};
use crate::nodes::depth::{CONFIDENCE, DEPTH};
use crate::nodes::floor::{FREE_SPACE, OBSTACLES};
use crate::nodes::stereo::{COLOR, DISPARITY_COLOR, LEFT_RECT, RIGHT_RECT, STATUS};
use crate::nodes::tof::IR;
use crate::stream::Topic;

/// The typical frame is chosen from at least half as many, evenly spread over the run.
const CANDIDATES: usize = 16;
/// How many kinds of diagnosis have their first frame shown.
const DIAGNOSED: usize = 3;

/// What a page needs. The node makes the rectified pair even where it would not publish it.
pub(super) const OUTPUTS: [Topic; 10] = [
    COLOR,
    IR,
    DEPTH,
    DISPARITY_COLOR,
    STATUS,
    CONFIDENCE,
    LEFT_RECT,
    RIGHT_RECT,
    FREE_SPACE,
    OBSTACLES,
];

/// Adds one of a frame's own outputs to its snapshot.
pub(super) fn take(snapshot: &mut Snapshot, topic: Topic, cdr: &[u8]) -> anyhow::Result<()> {
    let image = || ImageMessage::from_cdr(cdr);
    match topic {
        COLOR => snapshot.image = Some(image()?.own_pixels()),
        IR => snapshot.image = Some(Picture::infrared(&image()?.own_pixels())),
        DEPTH => snapshot.depth = Some(image()?.own_pixels()),
        DISPARITY_COLOR => snapshot.disparity = Some(image()?.own_pixels()),
        STATUS => snapshot.status = Some(image()?.own_pixels()),
        CONFIDENCE => snapshot.confidence = Some(image()?.own_pixels()),
        LEFT_RECT => snapshot.pair[0] = Some(image()?.own_pixels()),
        RIGHT_RECT => snapshot.pair[1] = Some(image()?.own_pixels()),
        FREE_SPACE => snapshot.free_space = Some(LaserScan::from_cdr(cdr)?),
        OBSTACLES => {
            let cloud = PointCloud2::from_cdr(cdr)?;
            snapshot.obstacles = cloud
                .points()
                .into_iter()
                .flatten()
                .map(|(place, _)| place)
                .collect();
        }
        _ => {}
    }
    Ok(())
}

pub(super) struct Exhibit {
    /// Seconds into the bag.
    pub(super) at: f32,
    pub(super) stamp: Time,
    /// The percentage of its pixels that have a depth, or with a truth, the right one.
    pub(super) merit: f32,
    /// Those of its warnings and errors.
    pub(super) codes: Vec<&'static str>,
    pub(super) snapshot: Snapshot,
}

#[derive(Default)]
pub(super) struct Gallery {
    count: usize,
    /// Of every 2^`halvings` frames, one is a candidate.
    halvings: u32,
    candidates: Vec<Arc<Exhibit>>,
    worst: Option<Arc<Exhibit>>,
    diagnosed: Vec<Arc<Exhibit>>,
}

impl Gallery {
    pub(super) fn offer(&mut self, frame: Exhibit) {
        let is_candidate = self.count.trailing_zeros() >= self.halvings;
        self.count += 1;
        let is_worst = self
            .worst
            .as_ref()
            .is_none_or(|worst| frame.merit < worst.merit);
        let is_new = |code| {
            !self
                .diagnosed
                .iter()
                .any(|shown| shown.codes.contains(code))
        };
        let is_diagnosed = self.diagnosed.len() < DIAGNOSED && frame.codes.iter().any(is_new);
        if !(is_candidate || is_worst || is_diagnosed) {
            return;
        }
        let snapshot = frame.snapshot.thinned();
        let frame = Arc::new(Exhibit { snapshot, ..frame });
        self.candidates.extend(is_candidate.then(|| frame.clone()));
        self.diagnosed.extend(is_diagnosed.then(|| frame.clone()));
        self.worst = is_worst.then_some(frame).or(self.worst.take());
        if self.candidates.len() > CANDIDATES {
            self.candidates = self.candidates.iter().step_by(2).cloned().collect();
            self.halvings += 1;
        }
    }

    /// Each once, with why it is shown.
    pub(super) fn chosen(&self) -> Vec<(&'static str, &Exhibit)> {
        let mut ranked = Vec::from_iter(&self.candidates);
        ranked.sort_by(|a, b| a.merit.total_cmp(&b.merit));
        let Some((&typical, worst)) = ranked.get(ranked.len() / 2).zip(self.worst.as_ref()) else {
            return Vec::new();
        };
        let mut chosen = match Arc::ptr_eq(typical, worst) {
            true => vec![("A typical frame, and the worst", &**worst)],
            false => vec![("A typical frame", &**typical), ("The worst frame", worst)],
        };
        let is_other =
            |frame: &&Arc<Exhibit>| [typical, worst].iter().all(|own| !Arc::ptr_eq(own, frame));
        let diagnosed = self.diagnosed.iter().filter(is_other);
        chosen.extend(diagnosed.map(|frame| ("The first frame with its diagnosis", &**frame)));
        chosen
    }
}
