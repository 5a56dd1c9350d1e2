//! Scene flow in plain Rust. It solves the regression as matrices, where the kernel has it worked
//! out by hand.

use nalgebra::{Matrix2x6, Matrix6, Vector6};

use super::model::*;
use crate::camera::Rig;
use crate::depth::{DepthView, InversePinhole};
use crate::flow::reference::{Field, SIDES, Target, Vector, sample_window, window};
use crate::gpu::OnHost;
use crate::image::{Image, Size};

const CORNERS: [(isize, isize); 4] = [(0, 0), (1, 0), (0, 1), (1, 1)];

/// A pixel that was found again.
#[derive(Clone, Copy)]
struct Track {
    flow: Vector,
    disparity: f32,
    change: f32,
}

impl Track {
    fn shares_surface_with(&self, other: &Self) -> bool {
        let limit = surface(self.disparity);
        (other.disparity - self.disparity).abs() < limit
            && (other.change - self.change).abs() < limit
    }
}

#[derive(Clone, Copy)]
struct Node {
    track: Track,
    weight: f32,
}

#[derive(Clone, Copy)]
struct Growth {
    value: f32,
    precision: f32,
}

fn surface(disparity: f32) -> f32 {
    SURFACE_STEP + SURFACE_SHARE * disparity
}

fn jump(disparity: f32) -> f32 {
    JUMP_STEP + JUMP_SHARE * disparity
}

pub(in crate::flow) fn disparity(view: &DepthView<OnHost>, rig: &Rig) -> Image<f32> {
    let scale = at_one_metre(rig);
    Image::from_fn(view.size, |x, y| {
        let z = view.depth[(x, y)];
        let measured = (view.deviation.as_ref()).is_none_or(|codes| codes[(x, y)] != 0);
        if z > 0.0 && measured { scale / z } else { 0.0 }
    })
}

pub(in crate::flow) fn scene_flow(
    pair: &Field,
    disparities: &[Image<f32>; 2],
    interval: Interval,
) -> SceneFrame {
    let size = interval.rig.left.size;
    let tracks = Image::from_fn(size, |x, y| track(pair, disparities, (x, y)));
    let nodes = Image::from_fn(nodes(size), |x, y| sample(&tracks, (x, y)));
    let fits = Image::from_fn(nodes.size(), |x, y| fit(&nodes, (x, y)));

    let pinhole = InversePinhole::from(interval.rig.left);
    let motions = Image::from_fn(size, |x, y| {
        let track = tracks[(x, y)]?;
        let node = [x, y].map(|at| (at + NODE_STEP / 2) / NODE_STEP).into();
        let (mut sum, mut precision, mut count) = (0.0, 0.0, 0.0);
        for back in CORNERS.map(|(dx, dy)| (-dx, -dy)) {
            let near = nodes
                .clamped(node, back)
                .filter(|n| track.shares_surface_with(&n.track));
            if let Some(fit) = near.and(fits.clamped(node, back)) {
                sum += fit.precision * fit.value;
                precision += fit.precision;
                count += 1.0;
            }
        }
        let growth = (count > 0.0).then_some(sum / precision)?;
        let point = |shift: Vector, z: f32| {
            let [right, down] = pinhole.ray(x as f32 + shift.x, y as f32 + shift.y);
            [right * z, down * z, z]
        };
        let z = at_one_metre(&interval.rig) / track.disparity;
        let from = point(Vector::zeros(), z);
        let to = point(track.flow, z / (1.0 + growth));
        let velocity = [0, 1, 2].map(|axis| (to[axis] - from[axis]) / interval.seconds);
        let certain = growth > interval.certainty * (count / precision).sqrt();
        Some((
            velocity,
            if certain {
                interval.seconds / growth
            } else {
                f32::INFINITY
            },
        ))
    });
    SceneFrame {
        velocity: interval
            .wants_velocity
            .then(|| motions.map(|m| m.map_or([f32::NAN; 3], |m| m.0))),
        contact: interval
            .wants_contact
            .then(|| motions.map(|m| m.map_or(f32::NAN, |m| m.1))),
    }
}

fn track(pair: &Field, [before, after]: &[Image<f32>; 2], pixel: (usize, usize)) -> Option<Track> {
    let (flow, disparity, [first, second]) = (pair.flow()[pixel], before[pixel], pair.greys());
    let target = Target::of(pixel, flow, after.size())?;
    let corners = CORNERS.map(|corner| {
        let share = |far, rest: f32| if far == 1 { rest } else { 1.0 - rest };
        let weight = share(corner.0, target.rest.x) * share(corner.1, target.rest.y);
        (after.clamped(target.pixel, corner), weight)
    });
    let (nearest, _) = corners
        .into_iter()
        .reduce(|a, b| if b.1 > a.1 { b } else { a })?;
    let (sum, weight) = corners
        .into_iter()
        .filter(|&(other, _)| other > 0.0 && (other - nearest).abs() <= surface(nearest))
        .fold((0.0, 0.0), |(sum, total), (d, weight)| {
            (sum + weight * d, total + weight)
        });
    let alike = looks_alike(window(first, pixel), sample_window(second, target));
    let rings = (0..COVER_RINGS).map(|ring| COVER_REACH << ring);
    let covered = rings
        .flat_map(|reach| SIDES.map(|(dx, dy)| (dx * reach, dy * reach)))
        .filter(|&offset| (before.clamped(pixel, offset) - disparity).abs() < surface(disparity))
        .map(|offset| pair.flow().clamped(pixel, offset))
        .filter(|other| (other - flow).abs().sum() >= 1.0)
        .filter_map(|other| Target::of(pixel, other.add_scalar(0.5), after.size()))
        .any(|target| after[target.pixel] - nearest > surface(nearest));
    (disparity > 0.0 && nearest > 0.0 && alike && !covered).then(|| Track {
        flow,
        disparity,
        change: sum / weight - disparity,
    })
}

fn looks_alike(a: [f32; 9], b: [f32; 9]) -> bool {
    let [a, b] = [a, b].map(|window| {
        let window = nalgebra::SVector::from(window);
        window.add_scalar(-window.mean())
    });
    let contrast = a.norm_squared() + b.norm_squared();
    (a - b).norm_squared() <= UNLIKE_SHARE * contrast + 9.0 * UNLIKE_NOISE * UNLIKE_NOISE
}

fn sample(tracks: &Image<Option<Track>>, (x, y): (usize, usize)) -> Option<Node> {
    let (Size { width, height }, step) = (tracks.size(), NODE_STEP as isize);
    let centre = |node: usize, side: usize| (node * NODE_STEP + NODE_STEP / 2).min(side - 1);
    let pixel = (centre(x, width), centre(y, height));
    let track = tracks[pixel]?;
    let inner = SIDES.into_iter().all(|(dx, dy)| {
        let other = tracks.clamped(pixel, (dx * step, dy * step));
        other.is_some_and(|other| {
            (other.disparity - track.disparity).abs() < surface(track.disparity)
        })
    });
    let weight = if inner { 1.0 } else { RIM_WEIGHT };
    Some(Node { track, weight })
}

fn fit(nodes: &Image<Option<Node>>, (x, y): (usize, usize)) -> Option<Growth> {
    let own = nodes[(x, y)]?.track;
    let stretch = FLOW_STRETCH + own.change.abs() / own.disparity;
    let taps = || (-TAPS..=TAPS).map(|tap| tap * TAP_STEP);
    // The unknowns are growth, turn, parallax (2) and shift (2).
    let (mut normal, mut right) = (Matrix6::<f64>::zeros(), Vector6::zeros());
    let [
        mut count,
        mut squares,
        mut disparity,
        mut change,
        mut change_squared,
    ] = [0.0; 5];
    for (i, j) in taps().flat_map(|j| taps().map(move |i| (i, j))) {
        let step = Vector::new(i as f32, j as f32);
        let other = Target::of((x, y), step, nodes.size()).and_then(|tap| nodes[tap.pixel]);
        let Some(Node {
            track: other,
            weight,
        }) = other.filter(|n| own.shares_surface_with(&n.track))
        else {
            continue;
        };
        let (p, w) = (step * NODE_STEP as f32, other.flow - own.flow);
        let scale = FLOW_STEP * FLOW_STEP + stretch * stretch * p.norm_squared();
        let weight = f64::from(weight * scale / (scale + w.norm_squared()));
        let d = other.disparity - own.disparity;
        let rows = Matrix2x6::new(p.x, -p.y, d, 0.0, 1.0, 0.0, p.y, p.x, 0.0, d, 0.0, 1.0).cast();
        normal += weight * rows.transpose() * rows;
        right += weight * rows.transpose() * w.cast();
        count += weight;
        squares += weight * f64::from(w.norm_squared());
        disparity += weight * f64::from(other.disparity);
        change += weight * f64::from(other.change);
        change_squared += weight * f64::from(other.change).powi(2);
    }
    let ridge = DISPARITY_NOISE * DISPARITY_NOISE;
    let ridges = Vector6::new(LEAST_REACH, LEAST_REACH, ridge, ridge, 0.0, 0.0).cast();
    let covariance = (normal / count + Matrix6::from_diagonal(&ridges)).try_inverse()?;
    let solution = covariance * right / count;
    let scatter = ((squares - solution.dot(&right)) / count).max(0.0) as f32;
    let change_scatter = (change_squared / count - (change / count).powi(2)) as f32;
    let [disparity, change] = [disparity, change].map(|sum| (sum / count) as f32);
    let per_tap = ALIKE_TAPS / count as f32;

    let looming_variance =
        (scatter + FLOW_NOISE * FLOW_NOISE) * per_tap * covariance[(0, 0)] as f32;
    let change_variance =
        CHANGE_FLOOR.powi(2) + (CHANGE_BIAS * change).powi(2) + (change_scatter + ridge) * per_tap;
    let gap = solution[0] as f32 * disparity - change;
    let share = change_variance / (change_variance + looming_variance * disparity * disparity);
    let leeway = LEEWAY + 3.0 * change_variance.sqrt();
    let value = (change + (gap * share).clamp(-leeway, leeway)) / disparity;
    (gap.abs() <= jump(disparity) && value > -0.9).then_some(Growth {
        value,
        precision: 1.0 / (share * looming_variance),
    })
}
