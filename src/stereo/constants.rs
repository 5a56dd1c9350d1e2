//! The numbers that the kernels and the reference share.

use crate::depth::deviation;
use crate::gpu::kernel_constants;
use crate::prepare;

kernel_constants! {
    DEVIATION_PER_PIXEL: f32 = deviation::PER_PIXEL;
    LARGEST_DEVIATION: i32 = deviation::LARGEST as i32;
    UNUSABLE: u8 = deviation::UNUSABLE;
    NEVER_SEEN: u8 = deviation::NEVER_SEEN;
    BEYOND: u8 = prepare::BEYOND;
    /// Bits of a disparity index.
    INDEX_BITS: i32 = 9;
    /// Spare rows above and below a plane: the reach of a 5x5 window at a spacing of 2.
    APRON: i32 = 4;
    /// Spare columns between a plane's rows.
    GAP: i32 = 16;
    /// No index. Lower values give a reason as well.
    VOID: i32 = -64;
    /// The grey of the apron, which is like no pixel.
    NO_GREY: i32 = 1024;
    CENSUS_BITS: i32 = 20;
    /// A census neighbour that differs by more, in quarters of a grey level, is left out of the cost.
    TRUSTED_CONTRAST: i32 = 128;
    /// The cost of a match outside the right image, with every bit trusted.
    UNSEEN_COST: i32 = 9;
    /// P2 falls by `P2_SLOPE` a grey level, once that is more than `P2_PLATEAU`.
    P2_PLATEAU: i32 = 12;
    P2_SLOPE: i32 = 6;
    /// How many points before its piece of a row a path starts.
    LEAD_IN: i32 = 32;
    /// A correlation of 1.
    ZNCC_ONE: i32 = 1 << 14;
    /// A window of a lower variance, in the units of its moments, correlates with nothing.
    FLAT_VARIANCE: i32 = 16;
    MAX_MARGIN: i32 = 40;
    /// The largest subpixel shift of one match, in sixteenths.
    MAX_SHIFT: i32 = 12;
    MAX_SLOPE: i32 = 4;
    /// A slant is measured over two lengths of `SLANT_BASE`, starting this far inside the surface.
    SLANT_INSET: i32 = 4;
    SLANT_BASE: i32 = 8;
    /// The quantiles that fill a hole, in percent from the furthest candidate.
    OCCLUDED_QUANTILE: i32 = 28;
    OPEN_QUANTILE: i32 = 60;
    /// The median leaves a match of this margin alone.
    STRONG_MARGIN: i32 = 14;
    /// The side of a region, in grid points.
    REGION: i32 = 16;
    SAMPLES: i32 = 32;
    /// What unrelated descriptors cost.
    CHANCE_COST: i32 = 14;
    /// How many pixels of disparity are probed past the range, at least, and before it.
    NEARER_REACH: i32 = 128;
    FURTHER_REACH: i32 = 32;
    /// The least rise in a region's summed cost that counts as a pattern.
    LEAST_RELIEF: i32 = 224;
    /// A match outside the range that is this much better, of 255, explains a low score.
    CLEAR_OUT_OF_RANGE: i32 = 64;
    /// A cost that falls again by this much of its rise, of 256, is a repeat.
    CLEAR_REPEAT: i32 = 240;
    /// Regions this smooth, of 255, have less than sensor noise on them.
    CLEAR_BLANK: i32 = 216;
    /// What a repeat and a blank take from the log-odds, in the weights' units.
    REPEAT_PENALTY: i32 = (7 * 16) << WEIGHT_BITS;
    BLANK_PENALTY: i32 = (16 * 16) << WEIGHT_BITS;
    /// A region that matches this well is not probed outside the range.
    SURE_COST: i32 = 128;
    /// How far chance alone takes the least of a probe's summed costs below their mean.
    CHANCE_DIP: i32 = 100;
    /// Neighbours within this many pixels of disparity agree.
    AGREEMENT: i32 = 2;
    /// Matches within this many sixteenths are averaged.
    SAME_SURFACE: i32 = 40;
    /// The difference in grey at which a neighbour stops counting towards confidence.
    SUPPORT_REACH: i32 = 64;
    /// A pixel whose 25 taps differ from it by no more in all has no texture.
    BLANK_CONTRAST: i32 = 100;
    /// Fraction bits of the confidence weights.
    WEIGHT_BITS: i32 = 10;
    /// Spare words between the rows of a level of the refinement.
    LEVEL_GAP: i32 = 8;
    /// Candidates within this many sixteenths are averaged; those of a proposal may lie on a slope.
    /// Both double from level to level.
    ONE_SURFACE: i32 = 32;
    ONE_SLOPE: i32 = 48;
    /// What keeps a Gauss-Newton step short where there is only noise.
    DAMPING: i32 = 16;
    /// In place of an occlusion's logarithm, where the right view has no match.
    NOTHING_SEEN: i32 = -32;
    /// An occlusion's logarithm above this is over 2 px.
    HIDDEN: i32 = 18;
    /// A point whose 3x3 neighbours differ from it by no more in all has no texture.
    BLANK_POINTS: i32 = 16;
    /// The network's logit, in sixteenths, from which a point counts as outside the range.
    OUT_OF_RANGE: i32 = 8;
    /// Regions that repeat this much, and have so many holes, of 255, hold a fence.
    FENCE_REPEAT: i32 = 112;
    FENCE_HOLES: i32 = 80;
    /// What the network's score loses to a repeat, and to a better match nearer than the range.
    REPEAT_DOUBT: i32 = 38;
    NEAR_DOUBT: i32 = 24;
    /// A pole is nearer than the points this far to either side. Its score gains `POLE_BONUS` for
    /// each of nine rows that match it, past those that might by chance.
    POLE_WIDTH: i32 = 3;
    POLE_BONUS: i32 = 12;
    POLE_CHANCE: i32 = 1;
    NO_DISPARITY: i32 = 0xffff;
    /// A pixel is still while its disparity, in sixteenths, and its grey change by no more.
    STILL_DISPARITY: i32 = 8;
    STILL_GREY: i32 = 12;
    /// The rows that a work-item of `write_outputs` makes.
    OUTPUT_ROWS: usize = 4;
    QUIET_NAN: i32 = 0x7fc0_0000;
}

/// The most disparities that can be searched.
pub(super) const MAX_RANGE: usize = 1 << INDEX_BITS;
/// The Sobel gradients' thresholds, in quarters: fine near zero, where most pixels are.
pub(super) const ACROSS_LEVELS: [i32; 8] = [-83, -35, -15, -3, 1, 13, 33, 81];
pub(super) const DOWN_LEVELS: [i32; 4] = [-35, -7, 5, 33];
