//! `parallax devices`.

use std::io::Write;

use crate::gpu;

pub(super) fn run() -> anyhow::Result<()> {
    let devices = gpu::list_devices()?;
    let auto = gpu::select(&devices, "auto")?.index;
    let mut out = std::io::stdout().lock();
    for device in &devices {
        let mark = if device.index == auto {
            "  <- auto"
        } else {
            ""
        };
        let memory = if device.shares_host_memory {
            "shared with the host"
        } else {
            "of its own"
        };
        writeln!(out, "{device}{mark}\n   {}", device.version)?;
        writeln!(
            out,
            "   {} compute units, work-groups up to {}, {} KiB of local memory",
            device.compute_units,
            device.max_work_group,
            device.local_memory / 1024
        )?;
        writeln!(
            out,
            "   {} MB of memory {memory}, largest buffer {} MB",
            device.memory / 1_000_000,
            device.max_allocation / 1_000_000
        )?;
    }
    Ok(())
}
