//! What a benchmark found, as a table or as JSON.

use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::workload::Workload;
use crate::gpu::{Frame, Gpu, Result, Timings};

#[derive(Serialize)]
pub(super) struct Report {
    title: String,
    device: String,
    profile: Option<String>,
    frames: usize,
    device_ms: Spread,
    host_to_host_ms: Spread,
    reference_ms: Option<f64>,
    stages: Vec<Stage>,
    traffic_mb: f64,
    unit: &'static str,
    bytes_per_unit: f64,
    device_memory_mb: f64,
    allocations_per_frame: usize,
    /// Bytes read and written by a large copy on the device.
    copy_gb_per_s: Option<f64>,
    /// The time that the traffic would take at that rate.
    floor_ms: Option<f64>,
}

#[derive(Serialize)]
struct Spread {
    median: f64,
    p99: f64,
}

#[derive(Serialize)]
struct Stage {
    name: &'static str,
    median_ms: f64,
    traffic_mb: f64,
}

impl Spread {
    fn of(times: impl Iterator<Item = Duration>) -> Self {
        let mut times: Vec<_> = times.collect();
        times.sort_unstable();
        let at = |percent: usize| milliseconds(times[(times.len() * percent).div_ceil(100) - 1]);
        Self {
            median: at(50),
            p99: at(99),
        }
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn megabytes(bytes: usize) -> f64 {
    bytes as f64 / 1e6
}

/// Bytes a second, read and written, of the quickest of a few copies too large for any cache.
fn copy_bandwidth(gpu: &Gpu) -> Result<f64> {
    let bytes = (256 << 20)
        .min(gpu.info().max_allocation)
        .min(gpu.info().memory / 8);
    let (source, target) = (gpu.buffer_from(&vec![1_u8; bytes])?, gpu.buffer(bytes)?);
    let mut quickest = Duration::MAX;
    for _ in 0..5 {
        let (start, mut frame) = (Instant::now(), Frame::new(gpu));
        frame.copy(&source, &target);
        let timed = Some(frame.finish()?.device).filter(|time| !time.is_zero());
        quickest = quickest.min(timed.unwrap_or(start.elapsed()));
    }
    Ok(2.0 * bytes as f64 / quickest.as_secs_f64())
}

impl Report {
    /// Neither list of frames is empty.
    pub(super) fn new(
        workload: &Workload,
        host_to_host: &[Duration],
        timed: &[Timings],
        reference: Option<Duration>,
        allocations: usize,
    ) -> Result<Self> {
        let all_stages = || timed.iter().flat_map(|timings| &timings.stages);
        let last_stages = &timed[timed.len() - 1].stages;
        let stages = last_stages.iter().map(|stage| Stage {
            name: stage.name,
            median_ms: Spread::of(
                all_stages()
                    .filter(|other| other.name == stage.name)
                    .map(|other| other.time),
            )
            .median,
            traffic_mb: megabytes(stage.traffic),
        });
        let traffic: usize = last_stages.iter().map(|stage| stage.traffic).sum();
        let gpu = workload.device.gpu();
        let device_memory_mb = megabytes(workload.device.memory_in_use());
        let bandwidth = gpu.map(copy_bandwidth).transpose()?;
        Ok(Self {
            title: workload.title.clone(),
            device: workload.device.name().to_owned(),
            profile: gpu.map(|gpu| gpu.profile().to_string()),
            frames: host_to_host.len(),
            device_ms: Spread::of(timed.iter().map(|timings| timings.device)),
            host_to_host_ms: Spread::of(host_to_host.iter().copied()),
            reference_ms: reference.map(milliseconds),
            stages: stages.collect(),
            traffic_mb: megabytes(traffic),
            unit: workload.unit.0,
            bytes_per_unit: traffic as f64 / workload.unit.1 as f64,
            device_memory_mb,
            allocations_per_frame: allocations.div_ceil(host_to_host.len()),
            copy_gb_per_s: bandwidth.map(|rate| rate / 1e9),
            floor_ms: bandwidth.map(|rate| traffic as f64 / rate * 1e3),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let profile = self
            .profile
            .as_ref()
            .map(|name| format!(", {name} kernels"))
            .unwrap_or_default();
        writeln!(
            f,
            "{}\non {}{profile}, {} frames\n",
            self.title, self.device, self.frames
        )?;
        writeln!(f, "{:<22}{:>12}{:>12}", "", "median ms", "p99 ms")?;
        let spread =
            |name, time: &Spread| format!("{name:<22}{:>12.3}{:>12.3}", time.median, time.p99);
        write!(f, "{}", spread("host to host", &self.host_to_host_ms))?;
        let (Some(rate), Some(floor)) = (self.copy_gb_per_s, self.floor_ms) else {
            return Ok(());
        };
        writeln!(
            f,
            "\n{}\n\n{:<22}{:>12}{:>12}",
            spread("on the device", &self.device_ms),
            "stage",
            "median ms",
            "MB moved"
        )?;
        for Stage {
            name,
            median_ms,
            traffic_mb,
        } in &self.stages
        {
            writeln!(f, "{name:<22}{median_ms:>12.3}{traffic_mb:>12.1}")?;
        }
        writeln!(
            f,
            "\ntraffic        {:.1} MB, {:.2} bytes a {}",
            self.traffic_mb, self.bytes_per_unit, self.unit
        )?;
        writeln!(
            f,
            "floor          {floor:.3} ms at the {rate:.1} GB/s of a copy; the device takes {:.1} times that",
            self.device_ms.median / floor
        )?;
        write!(
            f,
            "device memory  {:.1} MB, {} allocations a frame",
            self.device_memory_mb, self.allocations_per_frame
        )?;
        match self.reference_ms {
            Some(time) => write!(
                f,
                "\nreference      {time:.1} ms, {:.1} times the time from host to host",
                time / self.host_to_host_ms.median
            ),
            None => Ok(()),
        }
    }
}
