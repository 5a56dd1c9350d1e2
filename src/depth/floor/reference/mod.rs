//! `kernels/depth/floor` in plain Rust, with each rounding in the same place.

mod geometry;
mod plane;
mod profile;
mod walk;

use super::layout::{Gates, Survey};
use super::plan::Plan;
use crate::depth::DepthView;
use crate::gpu::OnHost;

pub(super) fn survey(view: &DepthView<OnHost>, plan: &Plan, gates: Gates) -> Survey {
    let grid = plane::Grid::sample(view, plan);
    let levels = [gates.followed, gates.anywhere].map(|gate| grid.fit(&plan.camera, &gate));
    let walks = plan.bearings.pixels().iter().map(|&bearing| {
        let profile = profile::sample(view, plan, &levels[0], bearing);
        walk::walk(&profile, &plan.limits, &levels[0])
    });
    let walks = walks.collect();
    Survey { levels, walks }
}
