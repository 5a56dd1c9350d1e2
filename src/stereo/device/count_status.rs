//! Counts the pixels of each status.

use super::planes::Planes;
use crate::gpu::{Buffer, DeviceError, Frame, Grid, Profile, Slot};
use crate::stereo::StatusCounts;

/// One group's counts.
pub(super) type Counts = [i32; StatusCounts::BINS];

pub(super) fn launch<'a>(
    frame: &mut Frame<'a>,
    p: &Planes,
    status: &Buffer<u8>,
    slot: &mut Slot<Counts>,
    result: &'a mut Option<StatusCounts>,
) -> Result<(), DeviceError> {
    let (kernel, gpu) = (&p.kernels["count_status"], frame.gpu());
    let (groups, group) = match gpu.profile() {
        Profile::Cpu => (gpu.info().compute_units, 1),
        _ => (
            status.len().div_ceil(1 << 12).min(256),
            kernel.max_group().min(256),
        ),
    };
    let counts = slot.host_buffer(gpu, groups)?;
    let grid = Grid::of_groups([groups, 1], [group, 1]).moving(status.bytes());
    frame.launch(kernel, grid, &[status, &(status.len() as i32), &counts]);
    frame.download(&counts, |groups| {
        let total = |bin: usize| groups.iter().map(|counts| counts[bin] as usize).sum();
        *result = Some(StatusCounts(std::array::from_fn(total)));
    });
    Ok(())
}
