//! `parallax devices`.

use std::io::Write;
use std::time::Instant;

use anyhow::ensure;

use super::bench;
use crate::check::{CASES, Checker, Pipeline, choose};
use crate::gpu::{self, DeviceInfo, DeviceSettings};

/// List the devices, and which one `auto` takes.
#[derive(clap::Args)]
pub(super) struct Args {
    /// Compare every pipeline on every device with the reference, and time it: what a bug report
    /// needs. Exits with 1 if the first choice of `auto` fails.
    #[arg(long)]
    check: bool,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let (devices, out) = (gpu::list_devices()?, &mut std::io::stdout());
    let settings = DeviceSettings::default();
    if !args.check {
        // A device that was never checked is taken to be sound, so that this stays quick.
        let known = |info: &DeviceInfo| {
            Checker::new(info, &settings)?
                .known(&CASES[0])
                .unwrap_or(Ok(()))
        };
        let auto = choose(&devices, "auto", known);
        for device in &devices {
            describe(
                out,
                device,
                auto.as_ref().is_ok_and(|auto| auto.index == device.index),
            )?;
        }
        return Ok(auto.map(|_| ())?);
    }

    let system = rustix::system::uname();
    let [name, release, machine] =
        [system.sysname(), system.release(), system.machine()].map(|text| text.to_string_lossy());
    writeln!(
        out,
        "parallax {} on {name} {release}, {machine}",
        env!("CARGO_PKG_VERSION")
    )?;
    let first = gpu::candidates(&devices, "auto").map(|allowed| allowed[0]);
    let mut has_passed = true;
    for device in &devices {
        let is_first = first
            .as_ref()
            .is_ok_and(|first| first.index == device.index);
        writeln!(out)?;
        describe(out, device, is_first)?;
        has_passed &= check(out, device, &Checker::new(device, &settings)?)? || !is_first;
    }
    let first = first?;
    ensure!(
        has_passed,
        "device {first}, the first choice of `auto`, failed its check"
    );
    Ok(())
}

fn describe(out: &mut impl Write, device: &DeviceInfo, is_auto: bool) -> std::io::Result<()> {
    let mark = if is_auto { "  <- auto" } else { "" };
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
    )
}

/// Whether every case passed. Only a pipeline that passed is timed.
fn check(out: &mut impl Write, device: &DeviceInfo, checker: &Checker) -> std::io::Result<bool> {
    let mut failed: Vec<Pipeline> = Vec::new();
    for cases in CASES.chunk_by(|a, b| a.pipeline == b.pipeline) {
        let pipeline = cases[0].pipeline;
        for case in cases {
            let (start, name) = (Instant::now(), format!("{pipeline}, {}", case.name));
            match checker.run(case) {
                Ok(()) => writeln!(
                    out,
                    "   ok      {name:<36}{:>9.2} s",
                    start.elapsed().as_secs_f64()
                )?,
                Err(error) => {
                    failed.push(pipeline);
                    writeln!(out, "   FAILED  {name}: {error}")?;
                }
            }
        }
        match (!failed.contains(&pipeline)).then(|| bench::briefly(pipeline, device.index)) {
            Some(Ok((title, time))) => writeln!(
                out,
                "   time    {title:<36}{:>9.2} ms a frame",
                time.as_secs_f64() * 1e3
            )?,
            Some(Err(error)) => {
                failed.push(pipeline);
                writeln!(out, "   FAILED  {pipeline}, benchmark: {error:#}")?;
            }
            None => {}
        }
    }
    Ok(failed.is_empty())
}
