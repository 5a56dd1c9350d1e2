//! From one pair of images to a verdict: how to read them, or why no depth can come of them.

use super::Alignment;
use super::fit::pixel;
use super::hypothesis::{Assessment, Hypothesis};
use crate::camera::StereoCalibration;
use crate::camera::map::Map;
use crate::image::{Image, Size};
use crate::prepare::geometry::{Geometry, Reading};
use crate::prepare::matches::{self, Match, SEARCH_ROWS};
use crate::prepare::{CalibrationWarning, PrepareError, PrepareSettings, reference};

/// Rows that are this many pixels apart start to cost matches.
pub(super) const WARN_FROM: f64 = 0.5;
/// How many times better another hypothesis must fit than the one that something speaks for.
const CLEARLY: f64 = 3.0;
/// The same where nothing does.
const SOMEWHAT: f64 = 1.5;

/// What is known of the images before any is seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Expectation {
    pub(crate) raw: bool,
    pub(crate) basis: Basis,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The user says so. Images that disagree are a fault.
    Given,
    /// A topic's name says so, or a default. The images overrule it.
    #[default]
    Named,
    /// It is only the likelier case.
    Guessed,
}

/// What one pair showed.
pub(super) struct Verdict {
    pub(super) reading: Reading,
    /// With the baseline along the rows.
    pub(super) size: Size,
    pub(super) alignment: Option<Alignment>,
    /// How far apart the rows are under `reading`, and under its opposite.
    pub(super) errors: (f64, Option<f64>),
    pub(super) warning: Option<CalibrationWarning>,
    pub(super) are_only_views_swapped: bool,
}

/// The readings that the calibration allows.
pub(crate) struct Judge {
    geometries: Vec<(Reading, Geometry)>,
    pub(super) expected: Reading,
    basis: Basis,
    is_model_named: bool,
    /// The calibration gave only poses, so that rectified images cannot be its own.
    is_computed: bool,
}

impl Judge {
    pub(crate) fn new(
        settings: &PrepareSettings,
        calibration: Option<&StereoCalibration>,
        size: Size,
        expectation: Expectation,
    ) -> Result<Self, PrepareError> {
        let (expected, basis) = match (calibration, expectation) {
            _ if settings.rectify => (Reading::Raw, Basis::Given),
            (Some(pair), _) if pair.is_computed => (Reading::Raw, Basis::Given),
            (Some(_), Expectation { raw: true, basis }) => (Reading::Raw, basis),
            (_, Expectation { basis, .. }) => (Reading::Rectified, basis),
        };
        let mut geometries = Vec::new();
        for reading in [Reading::Rectified, Reading::Raw, Reading::OtherModel] {
            match Geometry::new(settings, calibration, size, reading) {
                Ok(geometry) => geometries.push((reading, geometry)),
                Err(error) if reading == expected => return Err(error),
                Err(_) => {}
            }
        }
        let is_named = |pair: &StereoCalibration| !pair.left.distortion_model.is_empty();
        Ok(Self {
            geometries,
            expected,
            basis,
            is_computed: calibration.is_some_and(|pair| pair.is_computed),
            is_model_named: calibration.is_some_and(is_named),
        })
    }

    pub(crate) fn geometry(&self, reading: Reading) -> &Geometry {
        let found = self.geometries.iter().find(|(own, _)| *own == reading);
        &found.expect("verdicts name only readings that there are").1
    }

    /// Whether it matters if the images are raw.
    pub(super) fn has_a_choice(&self) -> bool {
        (self.geometries.iter()).any(|(reading, own)| *reading == Reading::Raw && own.rectifies())
    }

    /// The matches in the images as they came. With `thorough`, the widest search is tried too,
    /// and cameras that are too unlike are matched after rectifying. That takes tens of milliseconds.
    pub(super) fn matches(&self, pair: &[Image<u8>; 2], thorough: bool) -> Vec<Match> {
        let geometry = self.geometry(self.expected);
        let reaches = &SEARCH_ROWS[..SEARCH_ROWS.len() - usize::from(!thorough)];
        let find = |pair: &[Image<u8>; 2]| {
            if !geometry.is_vertical() {
                return matches::find(pair, reaches);
            }
            let mut found = matches::find(&pair.each_ref().map(Image::transposed), reaches);
            let places = found.matches.iter_mut().flat_map(|found| &mut found.places);
            places.for_each(|place| place.reverse());
            found
        };
        let found = find(pair);
        if !(thorough && found.matches.is_empty() && found.is_textured && self.has_a_choice()) {
            return found.matches;
        }
        let raw = self.geometry(Reading::Raw);
        let map = |side| Map::new(raw.size, |pixel| raw.source(side, pixel));
        let mut matches =
            find(&[0, 1].map(|side| reference::rectify(&pair[side], &map(side)))).matches;
        for Match { places, .. } in &mut matches {
            *places = [0, 1].map(|side| raw.source(side, places[side].into()).0.into());
        }
        matches
    }

    /// Judges matches of images that are being taken for `reading`; only with `may_change` can
    /// the verdict name another. `min_disparity` is where the search starts.
    pub(super) fn verdict(
        &self,
        matches: &[Match],
        (reading, may_change): (Reading, bool),
        min_disparity: f64,
    ) -> Option<Verdict> {
        let assess = |one: Hypothesis| one.assess(self.geometry(one.reading), matches);
        let own = assess(Hypothesis::plain(reading))?;
        let others = self.hypotheses().filter(|other| *other != own.hypothesis);
        let others = Vec::from_iter(others.filter_map(assess).filter(Assessment::is_plausible));
        let is_open = |other: &Assessment| may_change && self.allows(other.hypothesis);
        let better = self.best(&own, &others, is_open);
        let chosen = better.filter(|better| is_open(better)).unwrap_or(&own);
        let reading = chosen.hypothesis.reading;
        let raw = reading != Reading::Rectified;
        // The images taken for raw where they are read as rectified, and the reverse.
        let opposite = Hypothesis::plain(if raw {
            Reading::Rectified
        } else {
            Reading::Raw
        });
        let opposite = others
            .iter()
            .chain([&own])
            .find(|other| other.hypothesis == opposite);

        let warning = match better.filter(|better| !is_open(better)) {
            Some(better) => Some(self.fault(&own, better)),
            None => of_rows(chosen, &others, min_disparity).or_else(|| {
                let is_undecided = opposite.is_some_and(|other| self.is_undecided(chosen, other));
                is_undecided.then_some(CalibrationWarning::Undecided { raw })
            }),
        };
        // Either the rows tell the two cameras apart, or there is nothing to tell.
        let are_alike =
            !self.geometry(reading).rectifies() && own.rig.is_some_and(|(zero, _)| zero == 0.0);
        let are_only_views_swapped = matches!(warning, Some(CalibrationWarning::Swapped { .. }))
            && (are_alike || better.is_some_and(|better| better.hypothesis.exchanged));
        Some(Verdict {
            reading,
            size: chosen.size,
            alignment: chosen.alignment,
            errors: (chosen.error, opposite.map(|other| other.error)),
            warning,
            are_only_views_swapped,
        })
    }

    /// The one of `others` that is true in place of `own`, if any. One that is not open to be taken
    /// is a fault, and so has to matter.
    fn best<'a>(
        &self,
        own: &Assessment,
        others: &'a [Assessment],
        is_open: impl Fn(&Assessment) -> bool,
    ) -> Option<&'a Assessment> {
        let better = others.iter().filter(|other| match is_open(other) {
            true if self.basis == Basis::Guessed => other.beats(own, SOMEWHAT),
            true => other.beats(own, CLEARLY),
            false => other.beats(own, CLEARLY) && (own.is_gross() || other.differs_in_depth(own)),
        });
        // Of two that fit about as well, the earlier is the commoner.
        better.reduce(|best, next| {
            if next.beats(best, SOMEWHAT) {
                next
            } else {
                best
            }
        })
    }

    /// Whether the depth may be wrong because `opposite` is true, for all that is known.
    fn is_undecided(&self, chosen: &Assessment, opposite: &Assessment) -> bool {
        let is_possible = match self.basis {
            Basis::Guessed => !opposite.is_gross() && !chosen.beats(opposite, SOMEWHAT),
            _ => opposite.beats(chosen, SOMEWHAT),
        };
        is_possible && !self.is_computed && chosen.differs_in_depth(opposite)
    }

    /// The commoner ones first.
    fn hypotheses(&self) -> impl Iterator<Item = Hypothesis> {
        let readings = self.geometries.iter().map(|(reading, _)| *reading);
        let mix_ups = [(true, false), (false, true), (true, true)].into_iter();
        let mix_ups = mix_ups.filter(|_| self.has_a_choice());
        readings
            .map(Hypothesis::plain)
            .chain(mix_ups.map(|(exchanged, turned)| Hypothesis {
                reading: Reading::Raw,
                exchanged,
                turned,
            }))
    }

    /// Whether the images may be read so without asking the user.
    fn allows(&self, hypothesis: Hypothesis) -> bool {
        let Hypothesis { reading, .. } = hypothesis;
        let is_expected = (reading == Reading::Rectified) == (self.expected == Reading::Rectified);
        hypothesis == Hypothesis::plain(reading)
            && (self.basis != Basis::Given || is_expected)
            && (reading != Reading::OtherModel || !self.is_model_named)
    }

    fn fault(&self, own: &Assessment, better: &Assessment) -> CalibrationWarning {
        let (typical, disparity) = (own.error, better.disparity(50));
        let Hypothesis {
            reading,
            exchanged,
            turned,
        } = better.hypothesis;
        match (reading, self.geometry(reading).model()) {
            _ if turned => CalibrationWarning::UpsideDown,
            _ if exchanged && better.is_behind() => CalibrationWarning::Swapped { disparity },
            _ if exchanged => CalibrationWarning::ExchangedCalibrations,
            (Reading::OtherModel, Some(model)) => CalibrationWarning::WrongModel {
                fitting: model.name(4),
            },
            (Reading::Rectified, _) => CalibrationWarning::Rectified { typical },
            _ => CalibrationWarning::Raw { typical },
        }
    }
}

/// What is wrong with a pair that no other hypothesis explains.
fn of_rows(
    pair: &Assessment,
    others: &[Assessment],
    min_disparity: f64,
) -> Option<CalibrationWarning> {
    const NOISE: f64 = 1.0;
    // Rows that another hypothesis makes far straighter agree here only by chance.
    let is_chance = others
        .iter()
        .any(|other| other.is_gross() && other.is_straighter(pair, CLEARLY));
    // Without a calibration there is no depth to get wrong, so any misalignment may be undone.
    if is_chance || pair.is_gross() && (pair.rig.is_some() || pair.alignment.is_none()) {
        return Some(CalibrationWarning::Unrectified {
            typical: pair.error,
        });
    }
    // A pair is swapped if most matches are negative and unsearched, or beyond infinity, and next
    // to none is on the proper side.
    let infinity = pair.rig.map_or(f64::NEG_INFINITY, |(infinity, _)| infinity);
    let (floor, disparity) = (min_disparity.min(0.0).max(infinity), pair.disparity(50));
    if disparity < floor - NOISE && pair.disparity(90) < floor + NOISE {
        return Some(CalibrationWarning::Swapped { disparity });
    }
    let typical = pair.residual;
    (pair.alignment.is_none() && typical >= WARN_FROM * pixel(pair.size))
        .then_some(CalibrationWarning::Imprecise { typical })
}
