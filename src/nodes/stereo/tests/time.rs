//! Pairs that are not of one moment.

use super::*;

const PERIOD: i64 = 33 * MS;

/// A smooth wall that the camera pans across by `moved` pixels. With `only`, the rest stands still.
fn panned(shift: usize, moved: f64, only: Option<std::ops::Range<usize>>) -> Image<u8> {
    let grain = |x: i64, y: i64| fastrand::Rng::with_seed((x * 1000 + y) as u64).f64();
    Image::from_fn(WIDE, |x, y| {
        let moves = only.as_ref().is_none_or(|rows| rows.contains(&y));
        let x = (x + shift) as f64 + if moves { moved } else { 0.0 };
        let octave = |period: f64| {
            let (x, y) = (x / period, y as f64 / period);
            let row = |j| {
                let at = |i| grain(x as i64 + i, y as i64 + j);
                at(0) + (at(1) - at(0)) * x.fract()
            };
            row(0) + (row(1) - row(0)) * y.fract()
        };
        (127.0 * (octave(2.5) + octave(6.0))) as u8
    })
}

const WIDE: Size = Size::new(192, 144);

fn node(assignments: &str) -> Node<StereoProcessor> {
    let mut node = Node::stereo(
        &format!("approximate_sync:=true {assignments}"),
        Rig::centred(WIDE, 200.0, 0.1),
    );
    node.wanted = Wanted::from([DEPTH]);
    node
}

/// How a camera pans, and when its images are taken and stamped.
#[derive(Clone, Default)]
struct Pan {
    pixels_a_frame: f64,
    only: Option<std::ops::Range<usize>>,
    /// How much later the right image is taken, and how far its clock is ahead.
    skew: i64,
    clock: i64,
    /// The frame in which the right camera sends its last picture again.
    repeats: Option<i64>,
}

impl Pan {
    /// The depth image of each frame, where there is one.
    fn run(&self, node: &mut Node<StereoProcessor>, frames: i64) -> Vec<Option<Image<f32>>> {
        let frame = |number: i64| {
            node.wait((PERIOD / MS) as u64);
            let shown = number - i64::from(self.repeats == Some(number));
            let sides = [
                (0, number * PERIOD, 0),
                (SHIFT, shown * PERIOD + self.skew, self.skew + self.clock),
            ];
            for (input, (shift, taken, later)) in ["left/image_rect", "right/image_rect"]
                .into_iter()
                .zip(sides)
            {
                let image = panned(
                    shift,
                    self.pixels_a_frame * taken as f64 / PERIOD as f64,
                    self.only.clone(),
                );
                node.send(
                    input,
                    &ImageMessage::new(header(number * PERIOD + later), &image),
                );
            }
            let outputs = node.outputs();
            outputs.contains_key(DEPTH.name).then(|| depth(&outputs))
        };
        (0..frames).map(frame).collect()
    }
}

/// The share of `rows` that has a depth, all of which must be the wall's.
#[track_caller]
fn right_share(depth: &Image<f32>, rows: std::ops::Range<usize>) -> f64 {
    let pixels = Vec::from_iter(rows.flat_map(|y| &depth.row(y)[24..184]));
    let given = Vec::from_iter(pixels.iter().filter(|z| z.is_finite()));
    let wrong = given
        .iter()
        .filter(|z| (***z / 2.0 - 1.0).abs() > 0.06)
        .count();
    assert!(
        100 * wrong <= pixels.len(),
        "{wrong} of {} are wrong",
        pixels.len()
    );
    given.len() as f64 / pixels.len() as f64
}

#[test]
fn skew_costs_the_depth_only_while_the_view_moves() {
    let turning = Pan {
        pixels_a_frame: 7.0,
        skew: 8 * MS,
        ..Pan::default()
    };
    let mut fast = node("");
    assert!(turning.run(&mut fast, 3).iter().all(Option::is_none));
    assert!(
        fast.diagnosis("skewed_motion")
            .contains("trigger the cameras together")
    );

    for pan in [
        Pan {
            pixels_a_frame: 1.0,
            ..turning.clone()
        },
        Pan { skew: 0, ..turning },
    ] {
        let depths = pan.run(&mut node(""), 3);
        assert!(
            depths[1..]
                .iter()
                .all(|depth| right_share(depth.as_ref().unwrap(), 0..144) > 0.95)
        );
    }
}

#[test]
fn skew_costs_a_moving_thing_its_depth_and_the_rest_none() {
    let passing = Pan {
        pixels_a_frame: 7.0,
        skew: 8 * MS,
        only: Some(100..144),
        ..Pan::default()
    };
    let mut node = node("");
    let depth = passing.run(&mut node, 2).pop().flatten().unwrap();
    assert!(right_share(&depth, 0..80) > 0.95 && right_share(&depth, 100..144) < 0.1);
    assert!(
        node.diagnosis("skewed_motion")
            .contains("that part has none")
    );
}

#[test]
fn a_repeated_picture_costs_its_frame_even_if_the_first_was_dropped() {
    let pan = Pan {
        pixels_a_frame: 5.0,
        repeats: Some(2),
        ..Pan::default()
    };
    let mut node = node("");
    let depths = pan.run(&mut node, 4);
    assert_eq!(
        Vec::from_iter(depths.iter().map(Option::is_some)),
        [true, true, false, true]
    );
    assert!(right_share(depths[3].as_ref().unwrap(), 0..144) > 0.95);
    assert!(
        node.diagnosis("repeated_frame")
            .starts_with("right/image_rect")
    );

    for (number, moved) in [(4, [20.0, 20.0]), (5, [25.0, 20.0])] {
        for (side, input) in ["left/image_rect", "right/image_rect"]
            .into_iter()
            .enumerate()
        {
            let image = panned(side * SHIFT, moved[side], None);
            node.send(input, &ImageMessage::new(header(number * PERIOD), &image));
        }
    }
    assert!(node.outputs().is_empty());
}

#[test]
fn cameras_on_different_clocks_get_no_tolerance_advised_and_no_wrong_depth() {
    for clock in [100 * MS, -100 * MS] {
        let pan = Pan {
            pixels_a_frame: 1.0,
            clock,
            ..Pan::default()
        };
        let mut exact = node("approximate_sync:=false");
        assert!(pan.run(&mut exact, 100).iter().all(Option::is_none));
        let message = exact.diagnosis("unpaired");
        assert!(
            message.contains("100.0 ms")
                && message.contains("one clock")
                && !message.contains(":="),
            "{message}"
        );

        let mut tolerant = node("approximate_sync_tolerance_seconds:=0.002");
        assert!(pan.run(&mut tolerant, 7).iter().all(Option::is_none));
        assert!(tolerant.diagnosis("clock_offset").contains("one clock"));
    }
}

#[test]
fn max_rate_takes_frames_by_their_stamps_however_they_jitter() {
    let mut node = node("max_rate:=10");
    node.wanted = Wanted::from([crate::nodes::depth::DEPTH_INFO]);
    let blank = Image::filled(WIDE, 9_u8);
    let mut taken = |number: &i64| {
        let header = header(number.rem_euclid(30) * 33_333_333 + number * 7 % 3 * MS);
        node.send(
            "left/image_rect",
            &ImageMessage::new(header.clone(), &blank),
        );
        node.send("right/image_rect", &ImageMessage::new(header, &blank));
        node.work().is_some()
    };
    // The stamps jump back at 30, as when a bag loops.
    assert!((0..60).filter(&mut taken).eq((0..60).step_by(3)));
    assert_eq!(node.diagnoses(), []);
}
