//! Each region's features, and from those its score.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame, Grid, Profile};
use crate::stereo::constants::SAMPLES;

pub(super) fn launch(frame: &mut Frame, p: &Planes, smooth: &Buffer<i16>) {
    let (describe, score) = (&p.kernels["region_features"], &p.kernels["score_regions"]);
    let (size, features) = (p.shape.regions(), &p.region_features);
    let group = match frame.gpu().profile() {
        Profile::Cpu => 1,
        _ => describe.max_group().min(128),
    };
    let traffic = size.area() * (16 * SAMPLES as usize + 8) + p.each_point(4 * p.shape.stride());
    frame.launch(
        describe,
        Grid::of_groups([size.width, size.height], [group, 1]).moving(traffic),
        &[
            &p.left,
            &p.right,
            &p.guide,
            &p.kept,
            smooth,
            features,
            &p.geometry,
        ],
    );
    let grid = score.cover([size.width, size.height], [16, 2]);
    frame.launch(
        score,
        grid.moving(16 * size.area()),
        &[
            features,
            &p.region_scores,
            &size,
            &p.shape.row.model.regional,
        ],
    );
}
