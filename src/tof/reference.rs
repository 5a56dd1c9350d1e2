//! `kernels/tof` in plain Rust, in double precision and with the library's own functions.

use std::f64::consts::{FRAC_PI_2, LOG2_E, TAU};

use nalgebra::Complex;

use super::frame::{Capture, density};
use super::model::{self, FREQUENCIES, GREY_GAIN, KERNEL_VARIANCE, RADIUS};
use super::{TofFrame, TofOutputs, packet};
use crate::depth::DepthView;
use crate::gpu::OnHost;
use crate::image::Image;

/// A magnitude from which a phase is worth comparing.
const STRONG: f64 = 4.5;
/// A sum of amplitudes from which a pixel is too near saturation to vote.
const NEARLY_SATURATED: f64 = 26214.0;
/// By frequency: the fit of phase noise to amplitude.
const NOISE_MODEL: [[f64; 4]; 3] = [
    [0.8211288451, 0.002601348899, 3.549793908, 5.64173671],
    [1.259642407, 0.005478390508, 4.335841127, 4.31705182],
    [0.6447928035, 0.0009627273649, 3.368205575, 6.84453530],
];

type Pixel = (usize, usize);

/// A pixel's measurement at the three frequencies.
#[derive(Clone, Copy, Default)]
struct Signal {
    phasors: [Complex<f64>; 3],
    /// Whether the safe rule rejects the pixel.
    saturated: bool,
}

#[derive(Clone, Copy)]
struct Hypothesis {
    phase: f64,
    weight: f64,
}

/// Runs the stages, and returns the depth if that is needed.
pub(super) fn decode(capture: Capture<'_>, frame: &mut TofFrame) -> Option<DepthView<OnHost>> {
    let (size, wanted) = (capture.view.sensor.size(), capture.wanted);
    let mut signal = Image::from_fn(size, |x, y| demodulate(capture, (x, y)));
    let brightness = signal.map(brightness);
    frame.ir = wanted
        .contains(TofOutputs::IR)
        .then(|| brightness.map(|ir| ir.round() as u16));
    if !capture.needs_depth {
        return None;
    }
    let saturated = signal.map(|signal| u8::from(signal.saturated));
    if capture.settings.bilateral {
        signal = Image::from_fn(size, |x, y| smooth(&signal, (x, y)));
    }
    let candidates = model::candidates();
    let voters = Image::from_fn(size, |x, y| {
        unwrap_phases(capture, &candidates, signal[(x, y)], (x, y))
    });
    let results = Image::from_fn(size, |x, y| {
        to_depth(capture, vote(&voters, (x, y)), (x, y))
    });

    let depth = results.map(|(metres, _)| metres as f32);
    let color = brightness
        .map(|ir| (GREY_GAIN * ir).sqrt() as u8)
        .map(|grey| [grey, grey, grey, 0]);
    frame.density = Some(density(depth.pixels()));
    frame.depth = wanted.contains(TofOutputs::DEPTH).then(|| depth.clone());
    let confidence = || results.map(|(_, confidence)| confidence as f32);
    frame.confidence = wanted.contains(TofOutputs::CONFIDENCE).then(confidence);
    Some(DepthView {
        rays: Some(capture.view.sensor.rays(capture.view.mirrored)),
        saturated: Some(saturated),
        color: capture.needs_color.then_some(color),
        ..capture.depth_view(depth)
    })
}

fn demodulate(capture: Capture<'_>, pixel: Pixel) -> Signal {
    let sensor = &capture.view.sensor;
    let pixel = sensor.pixel(capture.view.mirrored, pixel);
    let mut signal = Signal::default();
    for (index, frequency) in FREQUENCIES.iter().enumerate() {
        let sample = |step| packet::sample(capture.packet, sensor.size(), 3 * index + step, pixel);
        let samples = [0, 1, 2].map(sample);
        if samples.contains(&packet::SATURATED) && !capture.settings.exact_reference {
            signal.saturated = true;
            continue;
        }
        let sum = match samples.map(f64::from) {
            // The trace that rounding leaves of equal samples in libfreenect2.
            [a, b, c] if a == b && b == c => {
                Complex::from_polar(a / f64::from(1 << 24), -TAU / 3.0)
            }
            [a, b, c] => Complex::new(a - (b + c) / 2.0, 0.75_f64.sqrt() * (c - b)),
        };
        let offset = sensor.phase_offset(index, pixel);
        signal.phasors[index] = sum * Complex::from_polar(frequency.gain, offset);
    }
    signal
}

fn amplitude(phasor: Complex<f64>) -> f64 {
    2.0 / 3.0 * phasor.norm()
}

fn brightness(signal: Signal) -> f64 {
    let mean = signal.phasors.map(amplitude).iter().sum::<f64>() / 3.0;
    if signal.saturated {
        65535.0
    } else {
        (16.0 * mean).min(65535.0)
    }
}

/// The joint bilateral filter.
fn smooth(signal: &Image<Signal>, (x, y): Pixel) -> Signal {
    let (size, mut smoothed) = (signal.size(), signal[(x, y)]);
    if x == 0 || y == 0 || x == size.width - 1 || y == size.height - 1 {
        return smoothed;
    }
    for (frequency, centre) in smoothed.phasors.iter_mut().enumerate() {
        let (mut sum, mut total, mut gap) = (Complex::default(), 0.0, false);
        let strong = centre.norm() >= STRONG;
        for (dx, dy) in (0..9_isize).map(|tap| (tap % 3 - 1, tap / 3 - 1)) {
            let other = signal.clamped((x, y), (dx, dy)).phasors[frequency];
            let mut weight =
                [0.1195716, 0.1131098, 0.1069973][dx.unsigned_abs() + dy.unsigned_abs()];
            if strong && other.norm() >= STRONG {
                let cosine = (other * centre.conj()).re / (other.norm() * centre.norm());
                weight *= (2.5 * LOG2_E * (cosine - 1.0)).exp();
            } else if strong {
                weight = 0.0;
            }
            sum += other * weight;
            total += weight;
            gap |= other == Complex::default();
        }
        *centre = if gap && !strong {
            Complex::default()
        } else {
            sum / total
        };
    }
    smoothed
}

fn phase_noise(amplitude: f64, [linear, square, constant, knee]: [f64; 4]) -> f64 {
    let ratio = (linear * amplitude - square * amplitude * amplitude - constant).abs();
    match ratio > 1.0 {
        true => ratio.recip().asin().max(0.001),
        false => (FRAC_PI_2 * (knee / amplitude).min(1.0)).max(0.001),
    }
}

/// The pixel's hypotheses, best first.
fn unwrap_phases(
    capture: Capture<'_>,
    candidates: &[[u8; 3]],
    signal: Signal,
    (x, y): Pixel,
) -> Vec<Hypothesis> {
    let wrapped = signal
        .phasors
        .map(|phasor| match phasor == Complex::default() {
            true => 0.0,
            false => (phasor.arg() / TAU).rem_euclid(1.0),
        });
    let mut ranked = Vec::from_iter(candidates.iter().map(|wraps| {
        let turns = [0, 1, 2].map(|f| wrapped[f] + f64::from(wraps[f]));
        let [a, b, c] = [0, 1, 2].map(|f| f64::from(FREQUENCIES[f].period) * turns[f]);
        let cost = (a - b).powi(2) + 10.0 * (a - c).powi(2) + 1.0218 * (b - c).powi(2);
        (cost, turns.iter().sum::<f64>() / 3.0)
    }));
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));

    let amplitudes = signal.phasors.map(amplitude);
    let variance: f64 = (0..3)
        .map(|f| phase_noise(amplitudes[f], NOISE_MODEL[f]).powi(2))
        .sum();
    let inner = (1..capture.view.sensor.size().width - 1).contains(&x) && y > 0;
    let votes = inner && !signal.saturated && amplitudes.iter().sum::<f64>() < NEARLY_SATURATED;
    let hypothesis = |&(cost, phase): &(f64, f64)| Hypothesis {
        phase: if signal.saturated { 0.0 } else { phase },
        weight: match votes && phase <= capture.settings.max_phase() {
            true => (-variance / 6.0 - cost / 4.0).exp(),
            false => 0.0,
        },
    };
    ranked[..capture.settings.hypotheses]
        .iter()
        .map(hypothesis)
        .collect()
}

/// The winning phase, with its share of the vote as the weight.
fn vote(voters: &Image<Vec<Hypothesis>>, (x, y): Pixel) -> Hypothesis {
    let near = |centre: usize, extent: usize| {
        let offsets =
            (-RADIUS..=RADIUS).map(|at| (centre.wrapping_add_signed(at), model::nearness(at)));
        Vec::from_iter(offsets.filter(|&(place, _)| place < extent))
    };
    let (columns, rows) = (near(x, voters.size().width), near(y, voters.size().height));
    let mut tally = Vec::from_iter(
        voters[(x, y)]
            .iter()
            .map(|&own| Hypothesis { weight: 0.0, ..own }),
    );
    let mut total = 0.0;
    for &(row, row_weight) in &rows {
        for &(column, column_weight) in &columns {
            for other in &voters[(column, row)] {
                let weight = row_weight * column_weight * other.weight;
                total += weight;
                for own in &mut tally {
                    let apart = other.phase - own.phase;
                    own.weight += weight * (-apart * apart / (2.0 * KERNEL_VARIANCE)).exp();
                }
            }
        }
    }
    let better = |best: Hypothesis, &next: &Hypothesis| {
        if next.weight > best.weight {
            next
        } else {
            best
        }
    };
    let winner = tally.iter().fold(tally[0], better);
    Hypothesis {
        weight: winner.weight / total.max(0.5),
        ..winner
    }
}

/// The depth and its confidence.
fn to_depth(
    capture: Capture<'_>,
    Hypothesis { phase, weight }: Hypothesis,
    pixel: Pixel,
) -> (f64, f64) {
    let (sensor, settings) = (&capture.view.sensor, capture.settings);
    let [scale, parallax] =
        model::depth_scale(sensor.ray(sensor.pixel(capture.view.mirrored, pixel)));
    let (direct, [min, max]) = (scale * phase, settings.limits());
    let metres = direct / (1.0 - parallax / phase);
    if !(metres > 0.0 && (1..sensor.size().width - 1).contains(&pixel.0)) {
        return (f64::NAN, 0.0);
    }
    let limited = if settings.limit_before_parallax() {
        direct
    } else {
        metres
    };
    let depth = match limited {
        _ if weight < settings.min_confidence => f64::NAN,
        _ if limited < min => f64::NEG_INFINITY,
        _ if limited > max => f64::INFINITY,
        _ => metres,
    };
    (depth, weight)
}
