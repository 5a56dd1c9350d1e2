//! One explanation of how the images relate to the calibration, and how well it fits.

use nalgebra::{Point2, Vector2};

use super::fit::{Alignment, Sample, pixel};
use crate::image::Size;
use crate::prepare::geometry::{Geometry, Reading};
use crate::prepare::matches::{MIN_MATCHES, Match, percentile};

/// A knock or a warm day moves the rows by at most this many [pixels](pixel). It turns the cameras
/// as far sideways, which no row shows and which changes every depth.
const KNOCK: f64 = 4.0;
/// What is left of the rows' distance, after a knock is undone, that still allows matching.
const SCATTER: f64 = 1.2;
/// Distances below this say nothing.
const NOISE: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Hypothesis {
    pub(super) reading: Reading,
    /// Each image is the other camera's.
    pub(super) exchanged: bool,
    /// Both images are turned by half a turn.
    pub(super) turned: bool,
}

/// How the rows agree under a hypothesis. Distances are in the camera's pixels.
pub(super) struct Assessment {
    pub(super) hypothesis: Hypothesis,
    /// With the baseline along the rows.
    pub(super) size: Size,
    /// One for each match, unless it lies outside the rectified images.
    samples: Vec<Option<Sample>>,
    /// The disparity of a point at infinity, and the focal length, if there is a calibration.
    pub(super) rig: Option<(f64, f64)>,
    /// The distance between a point's rows that three in ten reach.
    pub(super) error: f64,
    /// The median distance once `alignment` is undone.
    pub(super) residual: f64,
    /// The knock that explains the rows, if one does.
    pub(super) alignment: Option<Alignment>,
}

impl Hypothesis {
    pub(super) fn plain(reading: Reading) -> Self {
        Self {
            reading,
            exchanged: false,
            turned: false,
        }
    }

    /// `None` if too few of `matches`, which are in the images as they came, are left to judge by.
    pub(super) fn assess(self, geometry: &Geometry, matches: &[Match]) -> Option<Assessment> {
        let Size { width, height } = geometry.size;
        let size = if geometry.is_vertical() {
            Size::new(height, width)
        } else {
            geometry.size
        };
        let samples = Vec::from_iter(matches.iter().map(|found| self.sample(geometry, found)));
        let inside = Vec::from_iter(samples.iter().flatten().copied());
        let fitted = Alignment::fit(&inside, size).filter(|_| inside.len() >= MIN_MATCHES)?;
        let misses = |model: Alignment| inside.iter().map(move |sample| model.miss(sample, size));
        Some(Assessment {
            hypothesis: self,
            size,
            rig: geometry.rig.map(|rig| (rig.disparity_offset, rig.focal())),
            error: percentile(70, misses(Alignment::default()))?,
            residual: percentile(50, misses(fitted))?,
            alignment: fitted.explains(&inside, size).then_some(fitted),
            samples,
        })
    }

    fn sample(self, geometry: &Geometry, found: &Match) -> Option<Sample> {
        let (along, across) = if geometry.is_vertical() {
            (1, 0)
        } else {
            (0, 1)
        };
        let cameras = if self.exchanged { [1, 0] } else { [0, 1] };
        let middle = Point2::from(geometry.size.centre());
        let raw = found.places.map(Point2::from);
        let raw = raw.map(|at| {
            if self.turned {
                middle + (middle - at)
            } else {
                at
            }
        });
        let [left, right] = [0, 1].map(|side| geometry.rectified(cameras[side], raw[side]));
        let (left, right) = (left?, right?);
        let below = geometry
            .source(cameras[1], right + Vector2::ith(across, 1.0))
            .0;
        let magnification = (below - raw[1]).norm().recip().clamp(0.1, 10.0);
        Some(Sample {
            right: [right[along], right[across]],
            disparity: left[along] - right[along],
            drop: right[across] - left[across],
            weight: found.weight / magnification.powi(2),
            magnification,
        })
    }
}

impl Assessment {
    /// Whether the rows are further apart than a knock explains.
    pub(super) fn is_gross(&self) -> bool {
        let apart = self
            .alignment
            .map_or(self.error, |knock| knock.magnitude(self.size));
        apart > KNOCK * pixel(self.size) || self.residual > SCATTER * pixel(self.size)
    }

    /// A mix-up that needs a knock as well fits by chance. So does a turn after which the points
    /// are not in front of the cameras.
    pub(super) fn is_plausible(&self) -> bool {
        let Hypothesis {
            turned, exchanged, ..
        } = self.hypothesis;
        let is_close = self.error <= SCATTER * pixel(self.size);
        (is_close || !(turned || exchanged)) && (!turned || exchanged == self.is_behind())
    }

    /// Whether most points would lie behind the cameras, were the first image the left one.
    pub(super) fn is_behind(&self) -> bool {
        self.disparity(50) < self.rig.map_or(0.0, |(infinity, _)| infinity)
    }

    /// Whether this fits so much better than `other`, by the factor `lead`, that it must be true.
    /// A knock can bring the wrong hypothesis' rows together by chance, but cannot undo a lens.
    pub(super) fn beats(&self, other: &Self, lead: f64) -> bool {
        !self.is_gross()
            && self.residual <= 1.25 * other.residual + NOISE
            && (lead * self.error.max(NOISE) < other.error || self.is_straighter(other, lead))
    }

    /// Whether its rows agree `lead` times better than `other`'s, once a knock is undone in both.
    pub(super) fn is_straighter(&self, other: &Self, lead: f64) -> bool {
        lead * self.residual.max(NOISE) < other.residual
    }

    /// Whether a quarter of the points would get another depth under `other`.
    pub(super) fn differs_in_depth(&self, other: &Self) -> bool {
        let (Some((own_zero, own_focal)), Some((zero, focal))) = (self.rig, other.rig) else {
            return false;
        };
        let pairs = std::iter::zip(&self.samples, &other.samples);
        let excess = pairs.filter_map(|(own, others)| {
            let own = own.as_ref()?.disparity - own_zero;
            let others = (others.as_ref()?.disparity - zero) * own_focal / focal;
            Some((own - others).abs() - 0.03 * own.abs().max(10.0))
        });
        percentile(75, excess).is_none_or(|excess| excess > 0.0)
    }

    /// The disparity that `percent` of the points stay below.
    pub(super) fn disparity(&self, percent: usize) -> f64 {
        let disparities = self.samples.iter().flatten().map(|sample| sample.disparity);
        percentile(percent, disparities).expect("an assessment has samples")
    }
}
