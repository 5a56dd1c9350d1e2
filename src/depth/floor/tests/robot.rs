//! What a robot meets over time, seen with the true depth.

use super::*;
use crate::params::resolve;
use crate::scene::{Built, Course};

const HEIGHT: f64 = 0.5;
const PITCH: f64 = 12.0;

struct Robot {
    floor: Floor,
    settings: FloorSettings,
    rig: Rig,
    stamp: i64,
    /// The camera's height, roll and pitch.
    camera: (f64, [f64; 2]),
    mount: Option<Mount>,
    has_odometry: bool,
}

impl Robot {
    fn new(settings: &str) -> Self {
        Self {
            floor: Floor::default(),
            settings: resolve(settings).unwrap(),
            rig: Rig::centred(Size::new(240, 150), 192.0, 0.3),
            stamp: 0,
            camera: (HEIGHT, [0.0, PITCH]),
            mount: None,
            has_odometry: false,
        }
    }

    /// With TF that has the camera at this height and these angles.
    fn mounted(mut self, height: f64, angles: [f64; 2], is_on_floor: bool) -> Self {
        let pose = pose(0.0, height, angles);
        self.mount = Some(Mount { pose, is_on_floor });
        self
    }

    /// The next frame, a tenth of a second on, with the depth as `spoil` leaves it.
    fn see_with(
        &mut self,
        course: Built,
        along: f64,
        spoil: impl Fn(&mut DepthView<OnHost>),
    ) -> FloorFrame {
        let camera = pose(along, self.camera.0, self.camera.1);
        let mut view = ideal(self.rig, &course.depth(self.rig.left, camera));
        spoil(&mut view);
        self.stamp += 100_000_000;
        let (stamp, mount, odometry) =
            (self.stamp, self.mount, self.has_odometry.then_some(camera));
        self.floor.request(
            &self.settings,
            Situation {
                stamp,
                mount,
                odometry,
            },
        );
        self.floor.reference(&view, &Default::default());
        self.floor.take().unwrap()
    }

    fn see(&mut self, course: Built, along: f64) -> FloorFrame {
        self.see_with(course, along, |_| ())
    }

    /// The last of so many tenths of a second.
    fn stand(&mut self, course: Built, along: f64, frames: usize) -> FloorFrame {
        (0..frames).map(|_| self.see(course, along)).last().unwrap()
    }
}

fn floor() -> Built {
    Course::floor().built()
}

/// Its top fills the lower half of the view.
fn table() -> Built {
    Course::floor().block([0.2, 3.0], 3.0, [0.15, 0.2]).built()
}

fn wall() -> Built {
    Course::floor().block([0.55, 0.7], 3.0, [0.0, 3.0]).built()
}

/// Gives the rows from the bottom up to a `share` of the view no depth, and this code.
fn without_bottom(share: f64, code: u8) -> impl Fn(&mut DepthView<OnHost>) {
    move |view| {
        let kept = ((1.0 - share) * view.size.height as f64) as usize * view.size.width;
        view.depth.pixels_mut()[kept..].fill(f32::NAN);
        view.deviation.as_mut().unwrap().pixels_mut()[kept..].fill(code);
    }
}

#[test]
fn the_floor_is_found_in_the_first_frame_without_tf() {
    for (height, roll, pitch) in [
        (0.15, 0.0, 0.0),
        (0.5, 15.0, -8.0),
        (1.2, -5.0, 50.0),
        (1.8, 0.0, 25.0),
    ] {
        let mut robot = Robot {
            camera: (height, [roll, pitch]),
            ..Robot::new("floor_range:=6")
        };
        let frame = robot.see(floor(), 0.0);
        assert_eq!(frame.sighting, Sighting::Seen, "{height}");
        frame.assert_camera(height, pitch);
        assert!(frame.is_empty() && frame.free(5.0)[0] > 1.5, "{height}");
    }
}

#[test]
fn tf_lets_the_camera_be_turned_any_way_and_need_not_be_exact() {
    let course = Course::floor().block([1.5, 1.7], 0.3, [0.0, 0.2]).built();
    for roll in [0.0, 90.0, 180.0, -90.0] {
        let mut robot = Robot::new("").mounted(HEIGHT - 0.2, [roll + 4.0, PITCH - 10.0], false);
        robot.camera.1[0] = roll;
        let frame = robot.see(course, 0.0);
        frame.assert_camera(HEIGHT, PITCH);
        assert!(
            (frame.nearest(2.0) - 1.5).abs() < 0.02 && frame.free(2.0)[0] > 1.35,
            "{roll}"
        );
    }
}

#[test]
fn the_floor_is_held_before_a_wall_and_a_table() {
    for (course, distance) in [(wall(), 0.55), (table(), 0.5)] {
        let mut robot = Robot::new("");
        robot.stand(floor(), 0.0, 3);
        let frame = robot.stand(course, 0.0, 40);
        assert!(matches!(frame.sighting, Sighting::Held(3.9..4.1)));
        frame.assert_camera(HEIGHT, PITCH);
        assert!((frame.nearest(2.0) - distance).abs() < 0.1 && frame.free(30.0)[1] == MIN_RANGE);
        assert_eq!(robot.see(floor(), 0.0).sighting, Sighting::Seen);
    }
}

#[test]
fn neither_is_taken_for_the_floor_at_the_start() {
    let frame = Robot::new("").see(wall(), 0.0);
    assert_eq!((frame.sighting, frame.pose), (Sighting::Unknown, None));
    assert!(frame.nearest(2.0) < 0.7 && frame.free(90.0)[1] == MIN_RANGE);

    let frame = Robot::new("")
        .mounted(HEIGHT, [0.0, PITCH], false)
        .see(table(), 0.0);
    assert_eq!(frame.sighting, Sighting::Assumed);
    assert!(frame.nearest(2.0) < 0.6 && frame.free(90.0)[1] == MIN_RANGE);

    // Without TF it takes some floor beside the table, or a table that begins well into the view.
    let narrow = Course::floor().block([0.2, 3.0], 0.2, [0.15, 0.2]).built();
    Robot::new("").see(narrow, 0.0).assert_camera(HEIGHT, PITCH);
    let distant = Course::floor_to(-0.5)
        .block([1.4, 4.0], 3.0, [0.15, 0.2])
        .built();
    assert_eq!(Robot::new("").see(distant, 0.0).sighting, Sighting::Unknown);
}

#[test]
fn a_table_that_was_all_there_was_to_see_gives_way_to_the_floor() {
    let mut robot = Robot::new("");
    robot.stand(table(), 0.0, 10);
    robot.stand(floor(), 0.0, 12).assert_camera(HEIGHT, PITCH);
}

#[test]
fn the_ground_below_an_edge_never_becomes_the_floor() {
    let course = Course::floor_to(1.5)
        .block([1.5, 12.0], 9.0, [-1.0, -0.17])
        .built();
    for mut robot in [
        Robot::new(""),
        Robot::new("").mounted(HEIGHT, [0.0, PITCH], false),
    ] {
        for step in 0..12 {
            robot.see(course, 0.1 * f64::from(step));
        }
        let frame = robot.stand(course, 1.2, 40);
        frame.assert_camera(HEIGHT, PITCH);
        assert!(frame.nearest(2.0) < 0.8 && frame.free(90.0)[1] == MIN_RANGE);
    }
}

#[test]
fn tf_tells_a_narrow_way_over_lower_ground_from_a_table() {
    let course = Course::floor_to(-0.5)
        .block([0.0, 12.0], 9.0, [-1.0, -0.17])
        .block([0.0, 12.0], 0.15, [-1.0, 0.0]);
    let frame = Robot::new("")
        .mounted(HEIGHT, [0.0, PITCH], false)
        .see(course.built(), 0.0);
    frame.assert_camera(HEIGHT, PITCH);
    assert!(frame.ahead(&frame.free_space, 25.0)[0] < 0.4 && frame.free(0.0)[0] > 1.0);
}

#[test]
fn a_camera_that_is_tilted_is_followed() {
    let (mut loose, tilted) = (Robot::new(""), [0.0, PITCH + 20.0]);
    loose.stand(floor(), 0.0, 3);
    loose.camera.1 = tilted;
    loose
        .stand(floor(), 0.0, 7)
        .assert_camera(HEIGHT, tilted[1]);

    let mut robot = Robot::new("").mounted(HEIGHT - 0.1, [0.0, PITCH], false);
    robot.stand(floor(), 0.0, 3);
    (robot, robot.camera) = (
        robot.mounted(HEIGHT + 0.1, tilted, false),
        (HEIGHT + 0.2, tilted),
    );
    robot
        .see(floor(), 0.0)
        .assert_camera(HEIGHT + 0.2, tilted[1]);
}

#[test]
fn the_robots_limits_decide_what_is_an_obstacle() {
    let nearest =
        |course: Course, settings| Robot::new(settings).see(course.built(), 0.0).nearest(2.0);
    let cases: [(fn() -> Course, _, _); 5] = [
        (
            || Course::floor().block([1.5, 12.0], 9.0, [0.0, 0.06]),
            "",
            "max_step:=0.08",
        ),
        (
            || Course::floor_to(1.5).block([1.5, 12.0], 9.0, [-1.0, -0.1]),
            "",
            "max_step:=0.12",
        ),
        (
            || Course::floor().block([1.5, 1.6], 9.0, [0.6, 0.7]),
            "",
            "robot_height:=0.55",
        ),
        (|| Course::ramp(1.4, 0.25), "", "max_slope:=0.25"),
        (
            || Course::floor().block([1.5, 1.6], 9.0, [0.0, 0.7]),
            "",
            "floor_range:=1.4",
        ),
    ];
    for (course, strict, lenient) in cases {
        let range = nearest(course(), strict);
        assert!((1.4..1.8).contains(&range), "{range} unless {lenient}");
        assert_eq!(nearest(course(), lenient), f32::INFINITY, "{lenient}");
    }
}

#[test]
fn only_measured_floor_clears() {
    use crate::depth::deviation::{NEVER_SEEN, UNUSABLE};
    let mut robot = Robot::new("");
    robot.see(floor(), 0.0);
    let mut free =
        |spoil: &dyn Fn(&mut DepthView<OnHost>)| robot.see_with(floor(), 0.0, spoil).free(5.0)[1];
    assert_eq!(free(&without_bottom(1.0, 0)), MIN_RANGE);
    assert_eq!(free(&without_bottom(0.25, 0)), MIN_RANGE);
    assert_eq!(free(&without_bottom(0.25, UNUSABLE)), MIN_RANGE);
    // The robot's own body only lengthens the part that is below the view.
    assert!(free(&without_bottom(0.25, NEVER_SEEN)) > 3.0);
    // These rows show the floor from 1.3 to 1.6 m. They keep their right depths, but as guesses.
    let guessed =
        free(&|view| view.deviation.as_mut().unwrap().pixels_mut()[240 * 94..240 * 106].fill(0));
    assert!((1.0..1.3).contains(&guessed), "{guessed}");
}

#[test]
fn a_speck_is_no_obstacle_but_a_thin_pole_is() {
    let nearest = |rows: std::ops::Range<usize>| {
        let frame = Robot::new("").see_with(floor(), 0.0, |view| {
            rows.clone()
                .for_each(|y| view.depth.pixels_mut()[240 * y..][119..122].fill(0.9));
        });
        frame.nearest(2.0)
    };
    assert_eq!(nearest(40..46), f32::INFINITY);
    assert!(nearest(0..100) < 1.0);
}

#[test]
fn a_dazzled_sensor_has_something_too_near() {
    let mut robot = Robot::new("");
    let frame = robot.see_with(floor(), 0.0, |view| {
        let is_dazzled = |x: usize| (100..140).contains(&x);
        view.saturated = Some(Image::from_fn(view.size, |x, _| is_dazzled(x).into()));
        view.depth = Image::from_fn(view.size, |x, y| {
            if is_dazzled(x) {
                f32::NAN
            } else {
                view.depth[(x, y)]
            }
        });
    });
    assert!(
        frame
            .ahead(&frame.scan, 4.0)
            .iter()
            .all(|&range| range == f32::NEG_INFINITY)
    );
}

#[test]
fn a_box_and_an_edge_that_have_passed_below_the_view_are_kept() {
    let trench = Course::floor_to(1.5)
        .block([1.7, 12.0], 9.0, [-1.0, 0.0])
        .block([1.5, 1.7], 9.0, [-1.0, -0.06]);
    let low_box = Course::floor().block([1.5, 1.6], 0.15, [0.0, 0.06]);
    for (course, step) in
        [(low_box, 0.01), (trench, 0.1)].map(|(course, step)| (course.built(), step))
    {
        let mut robot = Robot {
            has_odometry: true,
            ..Robot::new("")
        };
        for along in (0..)
            .map(|count| 0.5 + step * f64::from(count))
            .take_while(|&along| along < 1.2)
        {
            let (frame, distance) = (robot.see(course, along), 1.5 - along as f32);
            assert!(
                (frame.nearest(1.0) - distance).abs() < 0.06,
                "{} at {distance}",
                frame.nearest(1.0)
            );
            assert!(frame.free(3.0)[1] < distance, "{distance}");
        }
        let frame = robot.stand(course, 1.2, 20);
        assert!(
            frame
                .obstacles
                .iter()
                .any(|&[x, y, _]| (x - 0.3).hypot(y) < 0.06)
        );
        assert!(frame.free(3.0)[1] < 0.3);

        // Once its place has been seen to be empty, it is gone.
        robot.stand(floor(), 0.4, 9);
        assert!(robot.see(floor(), 1.2).is_empty());
    }
}

#[test]
fn what_leaves_from_the_views_lower_edge_is_not_kept() {
    let shoe = Course::floor()
        .block([0.66, 0.75], 0.05, [0.0, 0.08])
        .built();
    let mut robot = Robot {
        has_odometry: true,
        ..Robot::new("")
    };
    assert!(robot.stand(shoe, 0.0, 3).nearest(2.0) < 0.75);
    assert!(robot.see(floor(), 0.0).is_empty());
    robot.stand(floor(), 0.0, 8);
    assert!(robot.see(floor(), 0.3).is_empty());
}
