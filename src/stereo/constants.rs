//! The numbers that kernels and twins share. Each reaches the kernels as a macro of its name.

use super::{Fill, PixelStatus};
use crate::gpu::Defines;

macro_rules! shared {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub(super) const $name: i32 = $value;)*

        fn numbers() -> Defines {
            Defines::default()$(.with(stringify!($name), format_args!("({})", $name)))*
        }
    };
}

shared! {
    /// Bits of a disparity index.
    INDEX_BITS = 9;
    /// Spare rows above and below a plane: the reach of a 5x5 window at a spacing of 2.
    APRON = 4;
    /// Spare columns between a plane's rows.
    GAP = 16;
    /// No index. Lower values give a reason as well.
    VOID = -64;
    /// The grey of the apron, which is like no pixel.
    NO_GREY = 1024;
    CENSUS_BITS = 20;
    /// A census neighbour whose grey differs by more is left out of the cost.
    TRUSTED_CONTRAST = 32;
    /// The cost of a match outside the right image, with every bit trusted.
    UNSEEN_COST = 9;
    /// P2 falls by `P2_SLOPE` a grey level, once that is more than `P2_PLATEAU`.
    P2_PLATEAU = 12;
    P2_SLOPE = 3;
    /// How many points before its piece of a row a path starts.
    LEAD_IN = 32;
    /// A correlation of 1.
    ZNCC_ONE = 1 << 14;
    /// A window of a lower variance, in the units of its moments, correlates with nothing.
    FLAT_VARIANCE = 16;
    MAX_MARGIN = 40;
    /// The largest subpixel shift of one match, in sixteenths.
    MAX_SHIFT = 12;
    MAX_SLOPE = 4;
    /// A slant is measured over two lengths of `SLANT_BASE`, starting this far inside the surface.
    SLANT_INSET = 4;
    SLANT_BASE = 8;
    /// Where the fill's vote is cut, in percent from the furthest candidate.
    OCCLUDED_QUANTILE = 28;
    OPEN_QUANTILE = 60;
    /// The median does not overrule a match of this margin.
    STURDY_MARGIN = 14;
    /// The side of a region, in grid points.
    REGION = 16;
    SAMPLES = 32;
    /// What unrelated descriptors cost.
    CHANCE_COST = 14;
    /// How many indices are probed past the range, at least, and before it.
    NEARER_REACH = 128;
    FURTHER_REACH = 32;
    /// The least rise in a region's summed cost that counts as a pattern.
    LEAST_RELIEF = 224;
    /// A symptom of this strength, of 255, names the cause of a low score.
    CLEAR_SYMPTOM = 64;
    /// A cost that falls again by this much of its rise, of 256, is a repeat.
    CLEAR_REPEAT = 240;
    /// Regions this smooth, of 255, have less than sensor noise on them.
    CLEAR_BLANK = 216;
    /// What a repeat and a blank take from the log-odds, in the weights' units.
    REPEAT_PENALTY = (7 * 16) << WEIGHT_BITS;
    BLANK_PENALTY = (16 * 16) << WEIGHT_BITS;
    /// A region that matches this well is not probed outside the range.
    SURE_COST = 128;
    /// How far chance alone takes the least of a probe's summed costs below their mean.
    CHANCE_DIP = 100;
    /// Neighbours within this many pixels of disparity agree.
    AGREEMENT = 2;
    /// Matches within this many sixteenths are averaged.
    SAME_SURFACE = 40;
    /// The difference in grey at which a neighbour stops counting towards confidence.
    SUPPORT_REACH = 64;
    /// A pixel whose 25 taps differ from it by no more in all has no texture.
    BLANK_CONTRAST = 100;
    /// Fraction bits of the confidence weights.
    WEIGHT_BITS = 10;
    NO_DISPARITY = 0xffff;
    /// A pixel is still while its disparity, in sixteenths, and its grey change by no more.
    STILL_DISPARITY = 8;
    STILL_GREY = 12;
    QUIET_NAN = 0x7fc0_0000;
}

/// The most disparities that can be searched.
pub(super) const MAX_RANGE: usize = 1 << INDEX_BITS;
/// The Sobel gradients' thresholds: fine near zero, where most pixels are.
pub(super) const ACROSS_LEVELS: [i32; 8] = [-21, -9, -4, -1, 0, 3, 8, 20];
pub(super) const DOWN_LEVELS: [i32; 4] = [-9, -2, 1, 8];

pub(super) fn defines() -> Defines {
    let list = |levels: &[i32]| {
        levels
            .iter()
            .map(i32::to_string)
            .collect::<Vec<_>>()
            .join(",")
    };
    let statuses = PixelStatus::ALL.into_iter();
    statuses
        .fold(numbers(), |defines, status| {
            defines.with(&status.name().to_uppercase(), status as u8)
        })
        .with("FILLED", PixelStatus::FILLED)
        .with("FILL_BACKGROUND", Fill::Background as u8)
        .with("FILL_NEAREST", Fill::Nearest as u8)
        .with("ACROSS_LEVELS", list(&ACROSS_LEVELS))
        .with("DOWN_LEVELS", list(&DOWN_LEVELS))
}
