//! The method, once for the kernels and their twins.

use super::settings::{FlowMedian, FlowMethod, FlowSettings, Level};
use crate::gpu::{Defines, DeviceError, Plane};

/// Declares constants for the twins, and as macros for the kernels.
macro_rules! shared_constants {
    ($($(#[$doc:meta])+ $name:ident: $type:ty = $value:literal;)+) => {
        $($(#[$doc])+ pub(super) const $name: $type = $value;)+

        pub(super) fn constants() -> Defines {
            Defines::default()$(.with(
                stringify!($name),
                format_args!("{:?}{}", $name, if stringify!($type) == "f32" { "f" } else { "" }),
            ))+
        }
    };
}
pub(super) use shared_constants;

shared_constants! {
    /// Contrast below this many grey levels is taken for noise.
    NOISE: f32 = 2.0;
    /// How far away a pixel's four near rivals are, in pixels.
    NEAR_REACH: isize = 3;
    /// The same for its four far ones.
    FAR_REACH: isize = 9;
    /// A rival flow differs by at least this many pixels; the solver finds what is closer.
    RIVAL_DISTANCE: f32 = 0.5;
    /// It wins if its mismatch is below this share of the pixel's own,
    RIVAL_SHARE: f32 = 0.8;
    /// by this many grey levels.
    RIVAL_MARGIN: f32 = 0.1;
    /// The weight of the texture's value against that of its slopes.
    VALUE_WEIGHT: f32 = 2.0;
    /// A texture's derivative below this says little about the flow.
    FLAT: f32 = 0.125;
    /// Residuals below this many pixels are penalised by their square.
    SMALL_RESIDUAL: f32 = 0.17;
    /// So are steps in the flow below this many pixels.
    SMOOTH_STEP: f32 = 0.05;
    /// A step of this many grey levels halves the link between two pixels.
    EDGE_STEP: f32 = 7.0;
    /// The share of a link that no edge cuts.
    EDGE_LINK: f32 = 0.05;
    /// Keeps the system solvable where there is neither texture nor neighbour.
    DAMPING: f32 = 0.01;
}

pub(super) type Queued = Result<(), DeviceError>;

/// The steps of the method. They work on two frames' pyramids and on one current flow.
///
/// `warm` is the factor that takes the last pair's flow to this pair, if it is to be used.
pub(super) trait Stages {
    /// Makes the second frame the first and the current flow the last, and builds the pyramid of a
    /// new second frame, which is blurred a little first if `soften`.
    fn push_frame(&mut self, grey: Plane<'_, u8>, levels: &[Level], soften: bool) -> Queued;
    /// Takes the flow from the level `above`, or starts it at zero.
    fn enlarge(&mut self, above: Option<&Level>, level: &Level) -> Queued;
    /// Swaps a pixel's flow for a neighbour's or its last one where that fits clearly better.
    fn adopt(&mut self, level: &Level, warm: Option<f32>) -> Queued;
    /// `count` times over: warps by the flow, sets up the linear system around it, and iterates.
    fn warp(&mut self, level: &Level, count: usize, iterations: usize) -> Queued;
    fn median(&mut self, level: &Level) -> Queued;
    fn textbook_derivatives(&mut self, level: &Level, warm: Option<f32>) -> Queued;
    fn textbook_iterate(&mut self, level: &Level, alpha: f32) -> Queued;
}

/// Computes the flow between the last two frames pushed.
pub(super) fn solve(
    stages: &mut dyn Stages,
    settings: &FlowSettings,
    levels: &[Level],
    warm: Option<f32>,
) -> Queued {
    if settings.method == FlowMethod::Textbook {
        stages.textbook_derivatives(&levels[0], warm)?;
        return (0..settings.iterations)
            .try_for_each(|_| stages.textbook_iterate(&levels[0], settings.alpha as f32));
    }
    for level in levels.iter().rev() {
        stages.enlarge(levels.get(level.index + 1), level)?;
        if level.warps == 0 {
            continue;
        }
        stages.adopt(level, warm)?;
        if settings.median == FlowMedian::Warp {
            for _ in 0..level.warps {
                stages.warp(level, 1, settings.iterations)?;
                stages.median(level)?;
            }
        } else {
            stages.warp(level, level.warps, settings.iterations)?;
        }
        let last = levels[..level.index].iter().all(|finer| finer.warps == 0);
        if settings.median == FlowMedian::Last && last {
            stages.median(level)?;
        }
    }
    Ok(())
}
