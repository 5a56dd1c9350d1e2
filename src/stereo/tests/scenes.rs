//! Accuracy, and the honesty of confidence and error, on whole scenes.

use super::faults::Misses;
use super::pairs::*;
use super::reference::rig;
use crate::image::Size;
use crate::scene::Scene;
use crate::stereo::accuracy::Accuracy;
use crate::stereo::{Outputs, StereoFrame};

fn frames(scenes: &[Real], parameters: &str) -> Vec<StereoFrame> {
    scenes
        .iter()
        .map(|scene| {
            scene
                .pair
                .matched(&format!("{parameters} disparity_range={}", scene.range))
        })
        .collect()
}

/// Every device gives the same bits, so a figure is held to its last published digit.
fn rounds_to(figure: f64) -> std::ops::Range<f64> {
    figure - 0.005..figure + 0.005
}

fn accuracy(scenes: &[Real], frames: &[StereoFrame]) -> Accuracy {
    let score = |(scene, frame): (&Real, &StereoFrame)| {
        Accuracy::of(frame.disparity.as_ref().unwrap(), &scene.pair.truth).unwrap()
    };
    Accuracy::mean(&scenes.iter().zip(frames).map(score).collect::<Vec<_>>())
}

/// The percentage of valid depths that lie within twice their stated error.
fn coverage(pair: &Pair, parameters: &str) -> f64 {
    // Middlebury's cameras are verged, which keeps every depth finite.
    let rig = crate::camera::Rig {
        disparity_offset: -30.0,
        ..rig(pair.left.size())
    };
    let mut stereo = pipeline(&shared_device(), parameters);
    stereo.set_calibration(Some(&rig.into()));
    let frame = stereo
        .process(pair.input(), Outputs::DEPTH | Outputs::DEPTH_ERROR)
        .unwrap();
    let (depths, errors) = (frame.depth.unwrap(), frame.depth_error.unwrap());
    let pixels = depths
        .pixels()
        .iter()
        .zip(errors.pixels())
        .zip(pair.truth.pixels());
    let valid = pixels.filter(|((depth, _), truth)| depth.is_finite() && truth.is_finite());
    percent(valid, |((depth, error), &truth)| {
        (depth - rig.depth(truth.into()) as f32).abs() <= 2.0 * error
    })
}

#[test]
#[ignore = "needs the public data sets"]
fn real_scenes_give_the_published_accuracy() {
    let scenes = real_scenes();
    let mut misses = Misses::default();
    let classic = "stereo_algorithm=0 fill=nearest median_passes=0";
    for (parameters, published) in [
        ("preset=fast", 6.07),
        ("preset=balanced", 5.02),
        ("preset=accurate", 4.59),
        ("stereo_algorithm=0", 11.62),
        (classic, 13.43),
    ] {
        let dense = accuracy(
            &scenes,
            &frames(&scenes, &format!("{parameters} min_confidence=0")),
        );
        misses.expect(
            format!("{parameters}, bad2_dense"),
            dense.bad2_dense,
            rounds_to(published),
        );
    }
    let gated = frames(&scenes, "");
    let Accuracy {
        density,
        bad2_valid,
        ..
    } = accuracy(&scenes, &gated);
    misses.expect("density".to_owned(), density, rounds_to(91.49));
    misses.expect("bad2_valid".to_owned(), bad2_valid, rounds_to(1.70));
    misses.assert_none();
    for (scene, frame) in scenes.iter().zip(&gated) {
        assert_eq!(frame.warnings, [], "{}", scene.name);
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn confidence_is_the_chance_of_being_right() {
    let scenes = real_scenes();
    let mut misses = Misses::default();
    for method in [
        "preset=balanced",
        "preset=fast",
        "preset=accurate",
        "stereo_algorithm=0",
    ] {
        // Pixels, the sum of their confidences, and how many are right.
        let mut tenths = [[0.0; 3]; 10];
        for (scene, frame) in scenes
            .iter()
            .zip(frames(&scenes, &format!("{method} min_confidence=0")))
        {
            let (disparities, confidences) = (frame.disparity.unwrap(), frame.confidence.unwrap());
            let pixels = disparities
                .pixels()
                .iter()
                .zip(confidences.pixels())
                .zip(scene.pair.truth.pixels());
            for ((disparity, &confidence), truth) in pixels.filter(|(_, truth)| truth.is_finite()) {
                let [count, claimed, right] = &mut tenths[(10.0 * confidence).min(9.0) as usize];
                *count += 1.0;
                *claimed += f64::from(confidence);
                *right += f64::from((disparity - truth).abs() <= 2.0);
            }
        }
        let all: f64 = tenths.iter().map(|[count, ..]| count).sum();
        for (tenth, [count, claimed, right]) in tenths
            .into_iter()
            .enumerate()
            .filter(|(_, [count, ..])| *count >= 0.02 * all)
        {
            let allowed = match (method, tenth) {
                // Blocks that match poorly are filled well more often than their confidence says.
                ("stereo_algorithm=0", 0) => rounds_to(39.79),
                ("stereo_algorithm=0", 4) => 7.4..7.5,
                ("preset=balanced" | "preset=fast", _) => -2.6..2.6,
                _ => -5.9..5.9,
            };
            misses.expect(
                format!("{method}, tenth {tenth}, points off"),
                100.0 * (right - claimed) / count,
                allowed,
            );
        }
    }
    misses.assert_none();
}

#[test]
#[ignore = "needs the public data sets"]
fn depth_error_is_a_standard_deviation_on_real_scenes() {
    let scenes = real_scenes();
    let mut misses = Misses::default();
    for method in ["preset=balanced", "preset=fast", "preset=accurate"] {
        for scene in scenes.iter().filter(|scene| scene.set == "midd14") {
            let within = coverage(
                &scene.pair,
                &format!("{method} disparity_range={}", scene.range),
            );
            misses.expect(
                format!("{method}, {}, % within two errors", scene.name),
                within,
                90.0..=99.0,
            );
        }
    }
    misses.assert_none();
}

#[test]
fn the_rendered_room_is_matched_well_and_knows_its_error() {
    let pair = room(&Scene::new(Size::new(640, 480)), 1.0);
    let mut misses = Misses::default();
    for (method, density, wrong) in [
        ("preset=balanced", 95.37, 0.45),
        ("preset=fast", 95.94, 0.59),
        ("preset=accurate", 96.30, 0.37),
    ] {
        let frame = pair.matched(method);
        let score = Accuracy::of(frame.disparity.as_ref().unwrap(), &pair.truth).unwrap();
        misses.expect(
            format!("{method}, density"),
            score.density,
            density - 0.05..,
        );
        misses.expect(
            format!("{method}, bad2_valid"),
            score.bad2_valid,
            ..wrong + 0.05,
        );
        misses.expect(
            format!("{method}, % within two errors"),
            coverage(&pair, method),
            90.0..=99.0,
        );
        assert_eq!(frame.warnings, []);
    }
    misses.assert_none();
}
