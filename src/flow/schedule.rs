//! The method, as a list of stages that the device and the reference both carry out.

use super::settings::{FlowMedian, FlowMethod, FlowSettings, Level};
use crate::image::Size;

/// One step on one level. It works on two frames' pyramids and on the current flow.
///
/// `warm` is the factor that takes the last pair's flow to this pair, if it is to be used.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    /// Takes the flow from the level `above`, or starts it at zero.
    Enlarge {
        above: Option<Size>,
    },
    /// Swaps a pixel's flow for a neighbour's or its last one where that fits clearly better.
    Adopt {
        warm: Option<f32>,
    },
    /// `count` times over: warps by the flow, sets up the linear system around it, and iterates.
    Warp {
        count: usize,
        iterations: usize,
    },
    Median,
    TextbookDerivatives {
        warm: Option<f32>,
    },
    TextbookIterate {
        alpha: f32,
    },
}

/// One frame's work.
pub(super) struct Schedule {
    /// Finest first.
    pub(super) levels: Vec<Level>,
    /// Whether the new frame is blurred a little first.
    pub(super) soften: bool,
    /// None, unless the frame makes a pair.
    pub(super) stages: Vec<(Level, Stage)>,
}

pub(super) fn stages(
    settings: &FlowSettings,
    levels: &[Level],
    warm: Option<f32>,
) -> Vec<(Level, Stage)> {
    let (iterations, alpha) = (settings.iterations, settings.alpha as f32);
    if settings.method == FlowMethod::Textbook {
        let mut stages = vec![(levels[0], Stage::TextbookDerivatives { warm })];
        stages.resize(
            1 + iterations,
            (levels[0], Stage::TextbookIterate { alpha }),
        );
        return stages;
    }
    let mut stages = Vec::new();
    for &level in levels.iter().rev() {
        let mut add = |stage| stages.push((level, stage));
        let above = levels.get(level.index + 1).map(|above| above.size);
        add(Stage::Enlarge { above });
        if level.warps == 0 {
            continue;
        }
        add(Stage::Adopt { warm });
        let warp = |count| Stage::Warp { count, iterations };
        if settings.median == FlowMedian::Warp {
            [warp(1), Stage::Median]
                .repeat(level.warps)
                .into_iter()
                .for_each(&mut add);
        } else {
            add(warp(level.warps));
        }
        let is_last = levels[..level.index].iter().all(|finer| finer.warps == 0);
        if settings.median == FlowMedian::Last && is_last {
            add(Stage::Median);
        }
    }
    stages
}
