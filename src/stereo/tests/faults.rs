//! Scenes that have no right answer must not get a wrong one.

use super::pairs::*;
use crate::image::Size;
use crate::scene::Scene;
use crate::stereo::{PixelStatus, StereoFrame, Warning};

const METHODS: [&str; 4] = [
    "preset=balanced",
    "preset=fast",
    "preset=accurate",
    "stereo_algorithm=0",
];

fn density(frame: &StereoFrame) -> f64 {
    100.0 * frame.counts.as_ref().unwrap().density()
}

/// Collects every miss, so that one run shows them all.
#[derive(Default)]
pub(super) struct Misses(Vec<String>);

impl Misses {
    pub(super) fn expect(
        &mut self,
        what: String,
        value: f64,
        wanted: impl std::ops::RangeBounds<f64>,
    ) {
        println!("{what}: {value:.3}");
        if !wanted.contains(&value) {
            self.0.push(format!("{what}: {value:.3}"));
        }
    }

    pub(super) fn assert_none(self) {
        assert!(self.0.is_empty(), "{:#?}", self.0);
    }
}

#[test]
fn nothing_to_match_gives_next_to_no_depth() {
    let scene = Scene::new(SMALL);
    let one_view = room(&scene, 0.0);
    let another = room(&scene, 2.0);
    let dark = blank_wall(5.0, 2.0, 1);
    let upside_down = Pair {
        right: crate::image::Image::from_fn(SMALL, |x, y| another.right[(x, SMALL.height - 1 - y)]),
        ..another
    };
    let cases = [
        ("noiseless wall", blank_wall(200.0, 0.0, 2)),
        ("black images", blank_wall(0.0, 0.0, 2)),
        ("noisy wall", blank_wall(110.0, 2.0, 3)),
        ("both lenses covered", dark.clone()),
        ("left lens covered", dark.unrelated_to(&one_view)),
        ("right lens covered", one_view.unrelated_to(&dark)),
        ("unrelated views", one_view.unrelated_to(&upside_down)),
        (
            "unrelated textures",
            poles(&[], [0.0, 20.0], 4).unrelated_to(&poles(&[], [0.0, 20.0], 5)),
        ),
    ];
    let mut misses = Misses::default();
    for method in METHODS {
        for (name, pair) in &cases {
            misses.expect(
                format!("{method}, {name}, % valid"),
                density(&pair.matched(method)),
                ..0.02,
            );
        }
    }
    misses.assert_none();
    let covered = dark.matched("");
    assert_eq!(warning_codes(&covered), ["no_depth"]);
    let counts = covered.counts.unwrap();
    assert!(
        counts.count(PixelStatus::Textureless) > counts.total() * 3 / 4,
        "{counts:?}"
    );
}

#[test]
fn a_repeating_fence_gives_the_right_depth_or_none() {
    let cases = [
        (
            "fence before the sky",
            fence(15.0, 37.0, -99.0..999.0, 0.0, 1),
        ),
        ("short fence", fence(10.0, 27.0, 90.0..320.0, 0.0, 2)),
        (
            "fence before a hedge",
            fence(21.0, 44.0, -99.0..999.0, 20.0, 3),
        ),
        ("striped wall", striped_board(8.0, 20.0, -99.0..999.0, 4)),
        ("striped board", striped_board(23.0, 50.0, 120.0..330.0, 5)),
    ];
    let mut misses = Misses::default();
    for method in METHODS {
        for (name, pair) in &cases {
            // A depth that is neither the fence's nor the wall's is an alias. The one for the other
            // is an edge that sits a pixel off, as it may anywhere.
            let pixels = pair.against_truth(&pair.matched(method));
            let fence = pixels.iter().map(|&(_, truth)| truth).fold(0.0, f32::max);
            let aliased = percent(&pixels, |&(d, _)| {
                (d - fence).abs() > 2.0 && (d - 8.0).abs() > 2.0
            });
            misses.expect(format!("{method}, {name}, % aliased"), aliased, ..0.21);
            misses.expect(
                format!("{method}, {name}, % wrong"),
                percent(&pixels, |&(d, truth)| (d - truth).abs() > 2.0),
                ..0.29,
            );
        }
    }
    misses.assert_none();
    assert_eq!(
        warning_codes(&cases[3].1.matched("")),
        ["repeating_pattern", "no_depth"]
    );
}

#[test]
fn what_lies_outside_the_range_gets_no_depth_and_a_diagnosis() {
    let near = |x: f32, y| {
        (150.0..380.0)
            .contains(&x)
            .then(|| 100.0 + 20.0 * texture(1, 3.0, x, y))
    };
    let wall = |x, y| Some(140.0 + 15.0 * texture(2, 2.0, x, y));
    let pair = Pair::render(
        Size::new(480, 160),
        &[layer(90.0, &near), layer(20.0, &wall)],
        1.5,
        0,
    );
    let valid = |frame: &StereoFrame, disparity| {
        percent(
            pair.against_truth(frame)
                .iter()
                .filter(|(_, truth)| *truth == disparity),
            |(d, _)| d.is_finite(),
        )
    };

    let frame = pair.matched("disparity_range=64");
    assert!(valid(&frame, 90.0) < 5.0);
    assert!(
        frame.warnings[0]
            .to_string()
            .contains("raise `disparity_range`"),
        "{:?}",
        frame.warnings
    );
    assert_eq!(frame.status.unwrap()[(260, 80)], PixelStatus::TooNear as u8);

    let frame = pair.matched("min_disparity=40 disparity_range=64");
    assert!(valid(&frame, 20.0) < 5.0 && valid(&frame, 90.0) > 60.0);
    assert!(
        matches!(frame.warnings[..], [Warning::FurtherThanRange { .. }]),
        "{:?}",
        frame.warnings
    );
    assert_eq!(pair.matched("disparity_range=128").warnings, []);
}

#[test]
#[ignore = "needs the public data sets"]
fn jadeplant_at_range_64_loses_its_near_half_and_says_so() {
    let scenes = real_scenes();
    let pair = &scenes
        .iter()
        .find(|scene| scene.name.contains("Jadeplant"))
        .unwrap()
        .pair;
    let mut misses = Misses::default();
    for method in METHODS {
        let frame = pair.matched(&format!("{method} disparity_range=64"));
        let near = pair
            .against_truth(&frame)
            .into_iter()
            .filter(|&(_, truth)| truth >= 64.0);
        misses.expect(
            format!("{method}, % of near pixels valid"),
            percent(near, |(d, _)| d.is_finite()),
            ..0.73,
        );
        assert!(matches!(
            frame.warnings[0],
            Warning::NearerThanRange { range: 64, .. }
        ));
    }
    misses.assert_none();
}
