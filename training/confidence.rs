//! Fits the confidence model, for `fit_confidence.rs`. It needs the matcher's private stages, and
//! so is built as a module of `stereo`.

use std::path::Path;

use bytemuck::cast;
use nalgebra::{SMatrix, SVector};

use super::Outputs;
use super::confidence::{LocalTerms, Model, RegionTerms};
use super::constants::{REGION, WEIGHT_BITS};
use super::plan::Shape;
use super::reference::{score_regions, subpixel_confidence};
use super::synthetic::*;
use crate::gpu::Device;
use crate::image::{Image, Size};
use crate::scene::Scene;

type Features = SVector<f64, 14>;

/// Weights for each unit of log-odds.
const SCALE: f64 = (16 << WEIGHT_BITS) as f64;

/// Pixels of one pair to learn from. A truth below zero says that any disparity is wrong.
struct Example {
    set: String,
    pair: Pair,
    range: usize,
    samples: usize,
    /// Where right matches are luck, only the wrong ones are used.
    only_mistakes: bool,
}

struct Sample {
    example: usize,
    features: Features,
    right: bool,
}

fn examples(real: &[Real]) -> Vec<Example> {
    let example = |pair: Pair, range, samples| Example {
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
    let unmatchable = |pair: Pair, range| {
        example(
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
        .map(|scene| Example {
            set: scene.set.clone(),
            ..example(scene.pair.clone(), scene.range, 12000)
        })
        .collect();

    all.push(example(
        room(&Scene::new(Size::new(640, 480)), 5.0),
        64,
        12000,
    ));
    all.extend(
        [(0.4, 64), (1.0, 16), (1.0, 64), (3.0, 32)]
            .map(|(noise, range)| unmatchable(blank_wall(140.0, noise, 100), range)),
    );
    let dark = blank_wall(8.0, 1.5, 101);
    all.extend(
        [
            dark.unrelated_to(&real[2].pair),
            real[5].pair.unrelated_to(&dark),
        ]
        .map(|pair| unmatchable(pair, 64)),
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
        all.push(unmatchable(
            real[left].pair.unrelated_to(&real[right].pair),
            range,
        ));
    }
    for (scene, range) in [(0, 32), (2, 32), (5, 32), (6, 32), (9, 48), (12, 48)] {
        all.push(example(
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
    all.extend(repeating.map(|pair| Example {
        only_mistakes: true,
        ..example(pair, 64, 12000)
    }));
    for contrast in [[12.0, 12.0], [0.0, 8.0], [5.0, 5.0], [0.0, 0.0]] {
        all.push(example(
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
        example(keeping(&on_blank_wall, &|d| d > 12.0), 64, 3000),
        example(on_blank_wall, 64, 4000),
    ]);
    all
}

fn flattened(local: LocalTerms, regional: RegionTerms) -> Features {
    let (local, regional): ([i32; 8], [i32; 6]) = (cast(local), cast(regional));
    Features::from_iterator(local.into_iter().chain(regional).map(f64::from))
}

fn sample(device: &Device, examples: &[Example], parameters: &str) -> (Vec<Sample>, Model) {
    let (mut samples, mut random, mut model) = (Vec::new(), fastrand::Rng::with_seed(0), None);
    for (number, example) in examples.iter().enumerate() {
        let mut stereo = pipeline(
            device,
            &format!(
                "{parameters} min_confidence=0 disparity_range={}",
                example.range
            ),
        );
        stereo.keep_steps();
        let frame = stereo
            .process(example.pair.input(), Outputs::DISPARITY)
            .unwrap();
        let (disparity, steps) = (frame.disparity.unwrap(), frame.steps.unwrap());
        let shape = Shape::new(stereo.settings(), frame.size, false);
        let pixel = |(x, y): (usize, usize)| (shape.stride() * x, shape.stride() * y);
        let grid = shape.grid();
        let points = (0..grid.area()).map(|i| (i % grid.width, i / grid.width));
        let known: Vec<_> = points
            .filter(|&point| example.pair.truth[pixel(point)].is_finite())
            .collect();
        let regional = Image::from_fn(shape.regions(), |x, y| {
            score_regions::terms(&steps.region_features, (x, y))
        });
        for point in (0..example.samples).map(|_| known[random.usize(..known.len())]) {
            let right = (disparity[pixel(point)] - example.pair.truth[pixel(point)]).abs() <= 2.0;
            let region = regional[(point.0 / REGION as usize, point.1 / REGION as usize)];
            let features = flattened(subpixel_confidence::terms(&shape, &steps, point), region);
            if !(right && example.only_mistakes) {
                samples.push(Sample {
                    example: number,
                    features,
                    right,
                });
            }
        }
        model = Some(shape.row.model);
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

/// Prints each method's weights, and how they do on the data sets of `index` that are left out.
pub fn fit_confidence(device: &Device, index: &Path) {
    let real = read_scenes(index);
    let examples = examples(&real);
    let mut sets: Vec<_> = real.iter().map(|scene| scene.set.as_str()).collect();
    sets.dedup();
    for parameters in [
        "preset=fast",
        "preset=balanced",
        "preset=accurate",
        "stereo_algorithm=0",
    ] {
        let (samples, shipped) = sample(device, &examples, parameters);
        let best = fit(samples.iter(), Features::zeros(), 8);
        let weight = |place: usize| (best[place] * SCALE).round() as i32;
        let local: LocalTerms = cast::<[i32; 8], _>(std::array::from_fn(weight));
        let regional: RegionTerms = cast::<[i32; 6], _>(std::array::from_fn(|i| weight(8 + i)));
        println!("{parameters}: {:?}", Model { local, regional });

        let set_of = |sample: &Sample| examples[sample.example].set.as_str();
        let odds = |set, weights: Features| {
            let members = samples.iter().filter(move |s| set_of(s) == set);
            members.map(move |s| (weights.dot(&s.features), s.right))
        };
        let without = |set| fit(samples.iter().filter(move |s| set_of(s) != set), best, 2);
        let (threshold, wrong) = gated(sets.iter().flat_map(|&set| odds(set, best)).collect());
        let unseen = sets.iter().flat_map(|&set| odds(set, without(set)));
        let shipped = flattened(shipped.local, shipped.regional) / SCALE;
        println!(
            "  a fitted chance of {threshold:.2} keeps 89.5%, {wrong:.2}% wrong; {:.2}% on sets left \
             out of the fit. The shipped weights have {:.3} times the loss",
            gated(unseen.collect()).1,
            loss(&samples, &shipped) / loss(&samples, &best)
        );
    }
}
