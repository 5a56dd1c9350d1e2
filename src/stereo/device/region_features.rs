//! From the descriptors and a dense map to each region's features.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame, Grid, Profile, Result, args};
use crate::stereo::constants::SAMPLES;

pub(super) fn launch(frame: &mut Frame, p: &Planes, dense: &Buffer<i16>) -> Result<()> {
    let (size, features) = (p.shape.regions(), &p.region_features);
    let group = match frame.gpu().profile() {
        Profile::Cpu => 1,
        _ => p.program.max_group("region_features")?.min(128),
    };
    let traffic = size.area() * (16 * SAMPLES as usize + 8) + p.each_point(4 * p.shape.columns());
    let grid = Grid::of_groups([size.width, size.height], [group, 1]).moving(traffic);
    let grid = grid.computing(size.area() * SAMPLES as usize * 3 * p.shape.range() * 8);
    let args = args! { p.left, p.right, p.guide, p.kept, dense, features, p.geometry };
    frame.launch(&p.program, "region_features", grid, &args);
    Ok(())
}
