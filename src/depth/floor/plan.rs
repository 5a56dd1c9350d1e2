//! A sensor and the settings, turned into what the stages need.

use std::sync::Arc;

use nalgebra::Vector3;

use super::constants::{MAX_BEARINGS, SLICES};
use super::layout::{Camera, Limits};
use super::settings::FloorSettings;
use crate::camera::{Pinhole, Rig};
use crate::depth::{DepthView, deviation};
use crate::gpu::Location;
use crate::image::{Image, Size};

/// Radians between bearings: 17 mm at 3 m.
pub(crate) const INCREMENT: f64 = std::f64::consts::PI / 540.0;
/// A profile's samples for each unit of a ray, which puts four on 5 cm at 3 m.
const SAMPLES_PER_UNIT: f64 = 256.0;
pub(super) const MAX_SAMPLES: usize = 512;
/// The pixels by which a matcher may carry a surface past its edge.
const MATCHING_BLUR: f64 = 8.0;

/// What a [`Plan`] is made from.
#[derive(Clone, PartialEq)]
pub(super) struct Basis {
    pinhole: Pinhole,
    rig: Option<Rig>,
    nearest: f32,
    /// The direction in the image, along one of its axes, that is most nearly up.
    upward: [f64; 2],
    settings: FloorSettings,
}

impl Basis {
    pub(super) fn new<L: Location>(
        view: &DepthView<L>,
        up: Vector3<f32>,
        settings: &FloorSettings,
    ) -> Self {
        let upward = match () {
            () if up.xy().norm() < 0.2 => [0.0, -1.0],
            () if up.x.abs() > up.y.abs() => [up.x.signum().into(), 0.0],
            () => [0.0, up.y.signum().into()],
        };
        Self {
            pinhole: view.pinhole,
            rig: view.stereo.as_ref().map(|(rig, _)| *rig),
            nearest: view.nearest.min(50.0),
            upward,
            settings: settings.clone(),
        }
    }
}

pub(super) struct Plan {
    pub(super) camera: Camera,
    pub(super) limits: Limits,
    /// The cosine and sine of each, from right to left, in one row.
    pub(super) bearings: Arc<Image<[f32; 2]>>,
    /// In metres.
    pub(super) range: f32,
    /// The plane is fitted to no deeper points.
    pub(super) fit_depth: f32,
    /// The angle by which a surface may seem to go on past its edge.
    pub(super) blur: f32,
}

impl Plan {
    pub(super) fn new(basis: &Basis) -> Self {
        let (camera, settings, pinhole) = (camera(basis), &basis.settings, basis.pinhole);
        let (reliable, blur) = match basis.rig {
            // There a quarter of a pixel is 10 cm.
            Some(rig) => (
                (0.4 * rig.focal() * rig.baseline).sqrt().clamp(3.0, 50.0),
                MATCHING_BLUR,
            ),
            None => (4.5, 2.0),
        };
        let range = Some(settings.floor_range)
            .filter(|&range| range > 0.0)
            .unwrap_or(reliable);

        let length = |[x, y]: [f32; 2]| f64::from(x.hypot(y));
        let (tall, rows) = (
            length(camera.upward),
            match basis.upward {
                [0.0, _] => pinhole.size.height,
                _ => pinhole.size.width,
            },
        );
        let samples = ((SAMPLES_PER_UNIT * tall) as usize)
            .min(rows / 2)
            .clamp(1, MAX_SAMPLES);
        // Pitch spreads the lower corners' bearings, and the scans keep one size through it.
        let half_span = 1.25 * (tall.hypot(length(camera.across)) / 2.0).atan();
        let half = ((half_span / INCREMENT) as usize).min(MAX_BEARINGS / 2);
        let bearings = Image::from_fn(Size::new(2 * half + 1, 1), |i, _| {
            let (sine, cosine) = ((i as f64 - half as f64) * INCREMENT).sin_cos();
            [cosine as f32, sine as f32]
        });

        let millimetres = |metres: f64| (1000.0 * metres).round() as i32;
        let clearance = millimetres(settings.robot_height);
        let limits = Limits {
            count: bearings.size().width as i32,
            samples: samples as i32,
            step: millimetres(settings.max_step),
            // A ramp of exactly that slope is measured a little steeper half of the time.
            slope: (256.0 * settings.max_slope).round() as i32 + 3,
            clearance,
            slice_scale: 65536 * SLICES as i32 / clearance,
            max_range: millimetres(range),
            max_gap: millimetres(0.8 * settings.max_step * samples as f64 / tall),
            spacing: (samples as f32).recip(),
        };
        Self {
            camera,
            limits,
            bearings: Arc::new(bearings),
            range: range as f32,
            fit_depth: reliable as f32,
            blur: (blur * tall / rows as f64) as f32,
        }
    }
}

fn camera(basis: &Basis) -> Camera {
    let Pinhole {
        size,
        fx,
        fy,
        cx,
        cy,
    } = basis.pinhole;
    let (focal, centre) = ([fx, fy], [cx, cy]);
    let each = |value: &dyn Fn(usize) -> f64| [0, 1].map(|axis| value(axis) as f32);
    let extent = |axis: usize| [size.width, size.height][axis] as f64 / focal[axis];
    let middle = |axis: usize| (size.centre()[axis] - centre[axis]) / focal[axis];
    let (upward, across) = (basis.upward, [-basis.upward[1], basis.upward[0]]);
    let pair = |axis: usize| basis.rig.filter(|rig| usize::from(rig.vertical) == axis);
    let margin =
        |axis: usize, rig: Rig| (MATCHING_BLUR + rig.disparity_offset - centre[axis]) / focal[axis];
    let (error_per_code, relative_error) = match basis.rig {
        Some(rig) => (
            1.0 / (deviation::PER_PIXEL * (rig.focal() * rig.baseline) as f32),
            0.0,
        ),
        // Time of flight, on a floor that it sees at a grazing angle: 27 mm at 3 m.
        None => (0.002, 0.003),
    };
    Camera {
        width: size.width as i32,
        height: size.height as i32,
        focal: each(&|axis| focal[axis]),
        centre: each(&|axis| centre[axis]),
        inverse_focal: each(&|axis| focal[axis].recip()),
        corner: each(&|axis| middle(axis) - (across[axis] + upward[axis]) * extent(axis) / 2.0),
        across: each(&|axis| across[axis] * extent(axis)),
        upward: each(&|axis| upward[axis] * extent(axis)),
        baseline: each(&|axis| pair(axis).map_or(0.0, |rig| rig.baseline)),
        margin: each(&|axis| pair(axis).map_or(f64::NEG_INFINITY, |rig| margin(axis, rig))),
        nearest: basis.nearest,
        error_per_code,
        relative_error,
    }
}
