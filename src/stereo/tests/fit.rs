//! Fits the confidence model, and holds the shipped weights to that fit.
//!
//! After a change to the matcher, `cargo test --lib stereo::tests::fit -- --nocapture` prints the
//! weights for `confidence.rs`, and how they do on a data set that was left out of the fit.

use nalgebra::{SMatrix, SVector};

use super::pairs::*;
use crate::image::{Image, Size};
use crate::scene::Scene;
use crate::stereo::Outputs;
use crate::stereo::confidence::Model;
use crate::stereo::constants::{REGION, WEIGHT_BITS};
use crate::stereo::twin::{estimate, regions};

type Features = SVector<f64, 14>;

/// Weights for each unit of log-odds.
const SCALE: f64 = (16 << WEIGHT_BITS) as f64;

/// Pixels of one pair to learn from. A truth below zero says that any disparity is wrong.
struct Lesson {
    set: String,
    pair: Pair,
    range: usize,
    samples: usize,
    /// Where right matches are luck, only the wrong ones teach.
    only_mistakes: bool,
}

struct Sample {
    lesson: usize,
    features: Features,
    right: bool,
}

fn lessons(real: &[Real]) -> Vec<Lesson> {
    let lesson = |pair: Pair, range, samples| Lesson {
        set: String::new(),
        pair,
        range,
        samples,
        only_mistakes: false,
    };
    let keeping = |pair: &Pair, keep: &dyn Fn(f32) -> bool| Pair {
        truth: pair.truth.map(|d| if keep(d) { d } else { f32::NAN }),
        ..pair.clone()
    };
    let hopeless = |pair: Pair, range| {
        lesson(
            Pair {
                truth: Image::filled(SMALL, -99.0),
                ..pair
            },
            range,
            4000,
        )
    };
    let mut all: Vec<_> = real
        .iter()
        .map(|scene| Lesson {
            set: scene.set.clone(),
            ..lesson(scene.pair.clone(), scene.range, 12000)
        })
        .collect();

    all.push(lesson(
        room(&Scene::new(Size::new(640, 480)), 5.0),
        64,
        12000,
    ));
    all.extend(
        [(0.4, 64), (1.0, 16), (1.0, 64), (3.0, 32)]
            .map(|(noise, range)| hopeless(blank_wall(140.0, noise, 100), range)),
    );
    let dark = blank_wall(8.0, 1.5, 101);
    all.extend(
        [
            dark.unrelated_to(&real[2].pair),
            real[5].pair.unrelated_to(&dark),
        ]
        .map(|pair| hopeless(pair, 64)),
    );
    for (left, right, range) in [
        (2, 3, 64),
        (5, 6, 64),
        (9, 12, 128),
        (13, 15, 32),
        (6, 4, 64),
        (10, 11, 64),
        (8, 7, 16),
    ] {
        all.push(hopeless(
            real[left].pair.unrelated_to(&real[right].pair),
            range,
        ));
    }
    for (scene, range) in [(0, 32), (2, 32), (5, 32), (6, 32), (9, 48), (12, 48)] {
        all.push(lesson(
            keeping(&real[scene].pair, &|d| d > range as f32),
            range,
            2000,
        ));
    }
    let repeating = [
        fence(12.0, 30.0, -99.0..999.0, 0.0, 102),
        fence(14.0, 35.0, 60.0..340.0, 0.0, 103),
        fence(16.0, 35.0, -99.0..999.0, 15.0, 104),
        fence(9.0, 22.5, 80.0..330.0, 4.0, 105),
        striped_board(17.0, 41.3, -99.0..999.0, 106),
        striped_board(10.0, 38.0, 100.0..300.0, 107),
    ];
    all.extend(repeating.map(|pair| Lesson {
        only_mistakes: true,
        ..lesson(pair, 64, 12000)
    }));
    for contrast in [[12.0, 12.0], [0.0, 8.0], [5.0, 5.0], [0.0, 0.0]] {
        all.push(lesson(
            keeping(&poles(&[101.0, 190.0, 295.0], contrast, 108), &|d| d > 12.0),
            64,
            2000,
        ));
    }
    let boxes = |x: f32, y: f32| {
        (x % 130.0 > 80.0 && (40.0..85.0).contains(&(y % 120.0)))
            .then(|| 100.0 + 12.0 * texture(109, 2.0, x, y))
    };
    let on_blank_wall = Pair::render(
        SMALL,
        &[layer(25.0, &boxes), layer(10.0, &|_, _| Some(120.0))],
        1.5,
        109,
    );
    all.extend([
        lesson(keeping(&on_blank_wall, &|d| d > 12.0), 64, 3000),
        lesson(on_blank_wall, 64, 4000),
    ]);
    all
}

fn sample(lessons: &[Lesson], parameters: &str) -> (Vec<Sample>, Model) {
    let (mut samples, mut random, mut model) = (Vec::new(), fastrand::Rng::with_seed(0), None);
    for (number, lesson) in lessons.iter().enumerate() {
        let mut stereo = pipeline(
            &shared_device(),
            &format!(
                "{parameters} min_confidence=0 disparity_range={}",
                lesson.range
            ),
        );
        let disparity = stereo
            .process(lesson.pair.input(), Outputs::DISPARITY)
            .unwrap()
            .disparity
            .unwrap();
        let (shape, steps) = stereo.steps().unwrap();
        let pixel = |(x, y): (usize, usize)| (shape.stride() * x, shape.stride() * y);
        let grid = shape.grid();
        let points = (0..grid.area()).map(|i| (i % grid.width, i / grid.width));
        let known: Vec<_> = points
            .filter(|&point| lesson.pair.truth[pixel(point)].is_finite())
            .collect();
        let regional = Image::from_fn(shape.regions(), |x, y| {
            regions::features(&steps.symptoms, (x, y))
        });
        for point in (0..lesson.samples).map(|_| known[random.usize(..known.len())]) {
            let right = (disparity[pixel(point)] - lesson.pair.truth[pixel(point)]).abs() <= 2.0;
            let region = regional[(point.0 / REGION as usize, point.1 / REGION as usize)];
            let features = Features::from_iterator(
                estimate::features(&shape, &steps, point)
                    .into_iter()
                    .chain(region)
                    .map(f64::from),
            );
            if !(right && lesson.only_mistakes) {
                samples.push(Sample {
                    lesson: number,
                    features,
                    right,
                });
            }
        }
        model = Some(Model::of(shape.method));
    }
    (samples, model.unwrap())
}

/// Logistic regression by Newton's method, from `weights`.
fn fit<'a>(
    samples: impl Iterator<Item = &'a Sample> + Clone,
    mut weights: Features,
    rounds: usize,
) -> Features {
    for _ in 0..rounds {
        let (mut curvature, mut slope) = (SMatrix::<f64, 14, 14>::identity(), Features::zeros());
        for Sample {
            features, right, ..
        } in samples.clone()
        {
            let chance = 1.0 / (1.0 + (-weights.dot(features)).exp());
            curvature.syger(chance * (1.0 - chance), features, features, 1.0);
            slope += features * (f64::from(*right) - chance);
        }
        weights += curvature.cholesky().unwrap().solve(&slope);
    }
    weights
}

fn loss(samples: &[Sample], weights: &Features) -> f64 {
    let of = |sample: &Sample| {
        (weights.dot(&sample.features) * if sample.right { -1.0 } else { 1.0 })
            .exp()
            .ln_1p()
    };
    samples.iter().map(of).sum::<f64>() / samples.len() as f64
}

/// The confidence that keeps 89.5% of the real scenes, and the percentage of those that is wrong.
fn gated(mut odds: Vec<(f64, bool)>) -> (f64, f64) {
    odds.sort_by(|a, b| a.0.total_cmp(&b.0));
    let kept = &odds[odds.len() * 105 / 1000..];
    (
        1.0 / (1.0 + (-kept[0].0).exp()),
        percent(kept, |(_, right)| !right),
    )
}

#[test]
fn the_shipped_confidence_weights_are_the_fitted_ones() {
    let Some(real) = real_scenes() else { return };
    let lessons = lessons(&real);
    let losses = ["preset=fast", "preset=balanced", "preset=accurate", "stereo_algorithm=0"].map(|parameters| {
        let (samples, shipped) = sample(&lessons, parameters);
        let best = fit(samples.iter(), Features::zeros(), 8);
        let rounded: Vec<_> = best.iter().map(|weight| (weight * SCALE).round() as i32).collect();
        println!("{parameters}: ({:?}, {:?})", &rounded[..8], &rounded[8..]);

        let set_of = |sample: &Sample| lessons[sample.lesson].set.as_str();
        let odds = |set, weights: Features| samples.iter().filter(move |s| set_of(s) == set).map(move |s| (weights.dot(&s.features), s.right));
        let mut sets: Vec<_> = real.iter().map(|scene| scene.set.as_str()).collect();
        sets.dedup();
        let without = |set| fit(samples.iter().filter(move |s| set_of(s) != set), best, 2);
        let (threshold, wrong) = gated(sets.iter().flat_map(|&set| odds(set, best)).collect());
        let (_, unseen_wrong) = gated(sets.iter().flat_map(|&set| odds(set, without(set))).collect());
        println!("  a fitted chance of {threshold:.2} keeps 89.5%, {wrong:.2}% wrong; {unseen_wrong:.2}% on sets left out of the fit");

        let shipped = Features::from_iterator(shipped.local.into_iter().chain(shipped.regional).map(|weight| f64::from(weight) / SCALE));
        loss(&samples, &shipped) / loss(&samples, &best)
    });
    assert!(
        losses.iter().all(|&ratio| ratio < 1.01),
        "loss over the fit's: {losses:?}"
    );
}
