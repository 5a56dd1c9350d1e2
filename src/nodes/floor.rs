//! The `floor/` topics, their frame on TF, and what `/diagnostics` says of the floor.

use nalgebra::{Isometry3, Vector3};

use crate::cloud::PointCloud;
use crate::depth::DepthConsumer;
use crate::depth::floor::{
    Floor, FloorFrame, FloorSettings, INCREMENT, MIN_RANGE, Mount, Sighting, Situation,
};
use crate::messages::{Header, LaserScan, PointCloud2, TransformStamped};
use crate::stream::{Diagnosis, Figure, Outbox, Payload, Report, TF, Topic, Transforms, Wanted};

const SCAN: Topic = Topic::of::<LaserScan>("floor/scan");
pub(crate) const FREE_SPACE: Topic = Topic::of::<LaserScan>("floor/free_space");
pub(crate) const OBSTACLES: Topic = Topic::of::<PointCloud2>("floor/obstacles");
pub(crate) const FLOOR_TOPICS: [Topic; 3] = [SCAN, FREE_SPACE, OBSTACLES];

/// The codes of the diagnoses that come only while one of them is wanted.
pub(crate) const FLOOR_CODES: [&str; 2] = [NO_FLOOR, FLOOR_HIDDEN];
const NO_FLOOR: &str = "no_floor";
const FLOOR_HIDDEN: &str = "floor_hidden";

/// The figure that a frame has only if its floor is known.
pub(crate) const CAMERA_HEIGHT: &str = "camera_height";

/// The frames of a robot (REP 105 and 120), and whether each is on the floor.
pub(super) const BASES: [(&str, bool); 2] = [("base_footprint", true), ("base_link", false)];
const ODOMETRY: &str = "odom";
/// The seconds for which the floor may be hidden without a word.
const BRIEFLY: f64 = 2.0;

pub(crate) fn wants_floor(wanted: &Wanted) -> bool {
    FLOOR_TOPICS.iter().any(|topic| wanted.contains(topic))
}

/// Holds memory only while one of the topics is wanted.
#[derive(Default)]
pub(super) struct FloorTopics(Option<Floor>);

impl FloorTopics {
    /// For the frame with the `header`. The depth's own frame is `turned` from the one named there.
    pub(super) fn consumer(
        &mut self,
        outbox: &Outbox,
        settings: &FloorSettings,
        tf: &Transforms,
        (header, turned): (&Header, Isometry3<f64>),
    ) -> Option<&mut dyn DepthConsumer> {
        if !FLOOR_TOPICS.iter().any(|&topic| outbox.wants(topic)) {
            self.0 = None;
            return None;
        }
        let stamp = header.stamp.nanos();
        let pose_in = |frame: &str| Some(tf.between_at(header.frame(), frame, stamp)? * turned);
        let mount = |(base, is_on_floor)| pose_in(base).map(|pose| Mount { pose, is_on_floor });
        let situation = Situation {
            stamp,
            mount: BASES.into_iter().find_map(mount),
            odometry: pose_in(ODOMETRY),
        };
        let floor = self.0.get_or_insert_default();
        floor.request(settings, situation);
        Some(floor)
    }

    pub(super) fn reset(&mut self) {
        self.0.iter_mut().for_each(Floor::reset);
    }

    /// Once the frame has finished. `header` is the depth's. Gives the level frame's pose in that.
    pub(super) fn publish(
        &mut self,
        outbox: &mut Outbox,
        header: &Header,
        report: &mut Report,
    ) -> Option<Isometry3<f64>> {
        let frame = self.0.as_mut()?.take()?;
        report.warnings.extend(diagnosis(frame.sighting));
        let level = Header {
            frame_id: format!("{}_floor", header.frame()),
            ..header.clone()
        };
        if let Some(pose) = &frame.pose {
            report.figures.extend(figures(pose));
            if !header.frame().is_empty() {
                outbox.put_transform(
                    TF,
                    TransformStamped::new(header.clone(), &level.frame_id, pose),
                );
            }
        }
        // A costmap that has got an obstacle has then got what clears its earlier place.
        outbox.put(FREE_SPACE, scan(&frame, &level, frame.free_space.clone()));
        outbox.put(SCAN, scan(&frame, &level, frame.scan.clone()));
        PointCloud::of_positions(&frame.obstacles).put(outbox, OBSTACLES, &level);
        frame.pose
    }
}

pub(crate) fn scan(frame: &FloorFrame, header: &Header, ranges: Vec<f32>) -> LaserScan {
    let angle_max = (ranges.len() / 2) as f32 * INCREMENT as f32;
    LaserScan {
        header: header.clone(),
        angle_min: -angle_max,
        angle_max,
        angle_increment: INCREMENT as f32,
        time_increment: 0.0,
        scan_time: frame.interval,
        range_min: MIN_RANGE,
        range_max: frame.max_range,
        ranges,
        intensities: Vec::new(),
    }
}

/// As the camera's body frame has them over the floor (REP 103): it pitches down, and rolls to its right.
pub(crate) fn figures(level: &Isometry3<f64>) -> [Figure; 3] {
    let up = level * Vector3::z();
    let (pitch, roll) = ((-up.z).atan2(up.xy().norm()), (-up.x).atan2(-up.y));
    [
        (CAMERA_HEIGHT, level.translation.vector.norm(), "m"),
        ("camera_pitch", pitch.to_degrees(), "degrees"),
        ("camera_roll", roll.to_degrees(), "degrees"),
    ]
    .map(|(name, value, unit)| Figure {
        name,
        value: value as f32,
        unit,
    })
}

fn diagnosis(sighting: Sighting) -> Option<Diagnosis> {
    match sighting {
        Sighting::Seen | Sighting::Held(..BRIEFLY) => None,
        Sighting::Held(seconds) => Some(Diagnosis::info(
            FLOOR_HIDDEN,
            format_args!(
                "the floor has not been seen for {seconds:.0} s, and is taken to be where it was; \
                 if the camera has been moved on the robot, publish its pose on TF or restart the node"
            ),
        )),
        Sighting::Assumed => Some(Diagnosis::warning(
            NO_FLOOR,
            "no floor has been seen near where TF puts it, so TF is believed; let the camera see the \
             floor, and check its height and pitch in `base_link`",
        )),
        Sighting::Unknown => Some(Diagnosis::warning(
            NO_FLOOR,
            "no floor has been seen, so nothing is free and all that is seen is an obstacle; let the \
             floor fill the bottom of the view, or publish TF from `base_link` to the camera",
        )),
    }
}
