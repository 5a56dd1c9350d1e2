//! Averages the likeliest candidate with those on its own surface.

use super::levels::{Cell, log_size, signed_log};

pub(super) struct Choice<const N: usize> {
    /// Which is the likeliest; the first of equals.
    pub(super) best: usize,
    pub(super) disparity: i32,
    /// The weights of those on its surface, and 0 for the others.
    pub(super) kept: [i32; N],
    /// The weight of all.
    pub(super) all: i32,
}

/// Logits are in eighths of a doubling.
pub(super) fn choose<const N: usize>(
    disparities: [i32; N],
    logits: [i32; N],
    tolerance: i32,
) -> Choice<N> {
    let best = (0..N)
        .min_by_key(|&i| -logits[i])
        .expect("there are candidates");
    let weights = logits.map(|logit| {
        let behind = (logits[best] - logit).min(127);
        (128 - 8 * (behind % 8)) >> (behind / 8)
    });
    let offsets = disparities.map(|disparity| disparity - disparities[best]);
    let kept: [i32; N] =
        std::array::from_fn(|i| i32::from(offsets[i].abs() <= tolerance) * weights[i]);
    let (sum, total): (i32, i32) = (
        (0..N).map(|i| kept[i] * offsets[i]).sum(),
        kept.iter().sum(),
    );
    let mean = sum.signum() * ((sum.abs() + total / 2) / total);
    Choice {
        best,
        disparity: disparities[best] + mean,
        kept,
        all: weights.iter().sum(),
    }
}

/// A candidate's logit, from the network's `coefficients`. Its place is in quarters of the spacing.
pub(super) fn affinity(
    coefficients: [i32; 8],
    candidate: Cell,
    cues: [i32; 3],
    central: Cell,
    (dx, dy): (isize, isize),
) -> i32 {
    let ([first, second, third], gap) = (cues, candidate.disparity - central.disparity);
    let (dx, dy) = (dx as i32, dy as i32);
    let terms = [
        first,
        second,
        third,
        signed_log(gap),
        log_size(gap),
        dx * dx + dy * dy,
        4 * dx,
        4 * dy,
    ];
    candidate.trust
        + (coefficients
            .iter()
            .zip(terms)
            .map(|(c, term)| c * term)
            .sum::<i32>()
            >> 4)
}
