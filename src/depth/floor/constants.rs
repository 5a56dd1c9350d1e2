//! The numbers that the kernels and the reference share. Lengths are millimetres, unless they are
//! floats.

use crate::depth::deviation;
use crate::gpu::kernel_constants;

kernel_constants! {
    UNUSABLE: u8 = deviation::UNUSABLE;
    NEVER_SEEN: u8 = deviation::NEVER_SEEN;

    /// The grid of points that the plane is fitted to.
    COLUMNS: usize = 32;
    ROWS: usize = 24;
    COLUMN_WIDTH: f32 = 1.0 / COLUMNS as f32;
    ROW_HEIGHT: f32 = 1.0 / ROWS as f32;
    /// Of its rows, which are summed side by side.
    BANDS: usize = 4;
    /// Eight from each of the lowest 16 rows.
    HYPOTHESES: usize = 128;
    /// Of least squares.
    ROUNDS: usize = 3;
    /// By what share the inverse depth may change up the view otherwise than on the plane.
    MISFIT: f32 = 0.12;
    /// How far a real floor is from a plane, in metres.
    ROUGHNESS: f32 = 0.005;
    /// Or this share of the camera's height, since a high camera takes in a road's camber.
    CAMBER: f32 = 0.008;
    /// A plane within this many metres of the likely height is preferred.
    LIKELY: f32 = 0.025;
    /// What lies this share of that height under a plane makes a table of it.
    UNDERCUT: f32 = 0.04;

    MAX_BEARINGS: usize = 511;
    /// The lowest part of the view, in which unusable pixels are taken for the image's border.
    BORDER: f32 = 0.1;
    /// A sample that should have had a depth.
    UNKNOWN: u8 = 253;
    /// A sample at which the sensor could not have measured even the floor.
    BLIND: u8 = 254;
    TOO_NEAR: u8 = 255;

    /// The bearings of a work-group.
    WALKERS: usize = 8;
    /// The robot's height is cut into this many, and each has its nearest obstacle.
    SLICES: usize = 16;
    NO_MARK: u32 = u32::MAX;
    /// What is added to the slope, in 256ths, while the plane is not of this frame: 2 degrees of
    /// both pitch and roll.
    ROCKING: i32 = 12;
    /// How many samples apart the slope is measured where the ground comes into view, or three times
    /// as many while the plane is not of this frame.
    LOOK_AHEAD: usize = 20;
    /// The ground may come into view this part of its range off the plane, or half a step.
    UNEVEN: i32 = 100;
    /// No ramp is assumed to go on unseen for longer.
    MAX_RUN: i32 = 1000;
    /// A height counts once it is this many standard deviations.
    SIGMAS: i32 = 2;
    /// The ground may fall by this many quarters of the slope. A drop is never that gentle.
    DESCENT: i32 = 5;
    /// What the ground has gained fades over 2 to the power of this.
    FADING: i32 = 10;
    /// In 256ths of the step, as are the next four: a point this far over any ramp is an obstacle.
    SHEER: i32 = 185;
    /// One this far over may be a kerb.
    TOO_STEEP: i32 = 32;
    /// No higher one is.
    KERB: i32 = 768;
    /// Nor is one on ground that has lately gained this much.
    ON_RAMP: i32 = 400;
    /// Nor one above which the ground goes on rising by this much,
    STILL_RISING: i32 = 170;
    /// within this distance.
    LEVELLING: i32 = 800;
    /// So many missing samples do not end the clear way. A thing that small is never resolved.
    SMALL_GAP: i32 = 2;
    /// Nor does this part of a profile, where it begins. The edge of a view is ragged.
    RAGGED: i32 = 16;
    /// The samples that the edge of a drop may spoil.
    EDGE_SAMPLES: i32 = 6;
    /// Behind more than those, the ground may have sloped down for this far.
    UNSEEN_RUN: i32 = 2000;
    /// The samples below the ground that make a drop.
    DROP_SAMPLES: i32 = 3;
    /// The way is clear up to this many 256ths of a standard deviation before the last point.
    CLEAR_MARGIN: i32 = 320;
}
