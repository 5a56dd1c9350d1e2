//! The constants of the sensor and of the method. The sensor's are those that the OpenKinect
//! project found.

/// The periods of the three frequencies are multiples of this distance, in metres.
pub(crate) const PERIOD_UNIT: f64 = 0.625;
/// The three periods repeat together after this many units.
const COMMON_PERIOD: u8 = 30;
pub(super) const FULL_RANGE: f64 = PERIOD_UNIT * COMMON_PERIOD as f64;
/// The fused phase, the mean of the three unwrapped ones in turns, at the full range.
pub(super) const FULL_PHASE: f64 = 9.0;
/// How far the light source is from the lens along the sensor's rows, in metres.
pub(crate) const LIGHT_OFFSET: f64 = 0.045;

/// Voters are at most this many columns and rows away.
pub(super) const RADIUS: isize = 5;
/// The variance of the voting kernel, in fused phase squared.
pub(super) const KERNEL_VARIANCE: f64 = 0.023_928_222_656_3;
/// A cloud's grey level is the square root of this times the IR brightness.
pub(super) const GREY_GAIN: f64 = 12.0;

/// One of the modulation frequencies.
pub(crate) struct Frequency {
    /// In [`PERIOD_UNIT`]s.
    pub(crate) period: u8,
    pub(crate) gain: f64,
}

/// 80, 16 and 120 MHz.
pub(crate) const FREQUENCIES: [Frequency; 3] = [
    Frequency {
        period: 3,
        gain: 1.322_581,
    },
    Frequency {
        period: 15,
        gain: 1.0,
    },
    Frequency {
        period: 2,
        gain: 1.612_903,
    },
];

/// The triples of wrap counts under which the three periods have a distance in common.
pub(super) fn candidates() -> Vec<[u8; 3]> {
    let periods = FREQUENCIES.map(|frequency| frequency.period);
    let counts = |index: usize| 0..COMMON_PERIOD / periods[index];
    let overlap = |wraps: &[u8; 3]| {
        let start = |index: usize| periods[index] * wraps[index];
        (0..3).all(|a| (0..3).all(|b| start(a) <= start(b) + periods[b]))
    };
    let pairs = counts(1).flat_map(|b| counts(0).map(move |a| (a, b)));
    let triples = pairs.flat_map(|(a, b)| counts(2).map(move |c| [a, b, c]));
    triples.filter(overlap).collect()
}

/// A voter's weight for its offset along one axis.
pub(super) fn nearness(offset: isize) -> f64 {
    (-2.0 * (offset as f64 / RADIUS as f64).powi(2)).exp()
}

/// For the pixel with this ray in the sensor's own order: the metres of depth for each unit of
/// fused phase, and the light source's parallax. The depth is `scale * phase / (1 - parallax /
/// phase)`.
pub(super) fn depth_scale([across, down]: [f64; 2]) -> [f64; 2] {
    let range_per_phase = FULL_RANGE / FULL_PHASE;
    let scale = range_per_phase / (1.0 + across * across + down * down).sqrt();
    [
        scale,
        LIGHT_OFFSET / 2.0 * across * scale / range_per_phase.powi(2),
    ]
}
