//! Counts the pixels of each status.

use super::planes::Planes;
use crate::gpu::{Buffer, Frame, Grid, Profile, Result, Slot, args};
use crate::stereo::StatusCounts;

/// One group's counts.
pub(super) type Counts = [i32; StatusCounts::BINS];

pub(super) fn launch<'a>(
    frame: &mut Frame<'a>,
    p: &Planes,
    status: &Buffer<u8>,
    slot: &mut Slot<Counts>,
    result: &'a mut Option<StatusCounts>,
) -> Result<()> {
    let (gpu, limit) = (frame.gpu(), p.program.max_group("count_status")?);
    let (groups, group) = match gpu.profile() {
        Profile::Cpu => (gpu.info().compute_units, 1),
        _ => (status.len().div_ceil(31 * 256).min(256), limit.min(256)),
    };
    let counts = slot.output_buffer(gpu, groups)?;
    let grid = Grid::of_groups([groups, 1], [group, 1]).moving(status.bytes());
    let args = args! { status, status.len(), status.len().div_ceil(groups), counts };
    frame.launch(&p.program, "count_status", grid, &args);
    frame.download(&counts, |groups| {
        let total = |bin: usize| groups.iter().map(|counts| counts[bin] as usize).sum();
        *result = Some(StatusCounts(std::array::from_fn(total)));
    });
    Ok(())
}
