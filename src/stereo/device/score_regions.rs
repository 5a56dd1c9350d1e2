//! Each region's features, and from those its score.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame, Grid, Profile, Result, args};
use crate::stereo::constants::SAMPLES;

pub(super) fn launch(frame: &mut Frame, p: &Planes, smooth: &Buffer<i16>) -> Result<()> {
    let (size, features) = (p.shape.regions(), &p.region_features);
    let group = match frame.gpu().profile() {
        Profile::Cpu => 1,
        _ => p.program.max_group("region_features")?.min(128),
    };
    let traffic = size.area() * (16 * SAMPLES as usize + 8) + p.each_point(4 * p.shape.stride());
    let grid = Grid::of_groups([size.width, size.height], [group, 1]).moving(traffic);
    let grid = grid.computing(size.area() * SAMPLES as usize * 3 * p.shape.range * 8);
    let args = args! { p.left, p.right, p.guide, p.kept, smooth, features, p.geometry };
    frame.launch(&p.program, "region_features", grid, &args);

    let grid = Grid::cover([size.width, size.height], [16, 2]).moving(16 * size.area());
    let args = args! { features, p.region_scores, size, p.shape.row.model.regional };
    frame.launch(&p.program, "score_regions", grid, &args);
    Ok(())
}
