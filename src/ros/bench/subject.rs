//! The `stereo_node` process under measurement.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process};

use crate::params::Value;
use crate::ros::compute::READY;
use crate::ros::parameters::json_value;

pub(super) struct Subject {
    process: Child,
    started: Instant,
}

impl Subject {
    /// Returns once the node is ready.
    pub(super) fn start<'a>(
        namespace: &str,
        parameters: impl Iterator<Item = (&'a String, &'a Value)>,
    ) -> Result<Self> {
        let program = std::env::current_exe()?.with_file_name("stereo_node");
        let mut command = Command::new(&program);
        command.args(["--ros-args", "-r", &format!("__ns:={namespace}")]);
        for (name, value) in parameters {
            command.args(["-p", &format!("{name}:={}", json_value(value))]);
        }
        command
            .env_remove("RCUTILS_LOGGING_USE_STDOUT")
            .stderr(Stdio::piped());
        let started = Instant::now();
        let process = command
            .spawn()
            .with_context(|| format!("cannot start {}", program.display()))?;
        let mut subject = Self { process, started };

        let log = subject.process.stderr.take().expect("it is piped");
        let lines = BufReader::new(log).lines().map_while(Result::ok);
        let mut lines = lines.inspect(|line| eprintln!("{line}"));
        if !lines.any(|line| line.contains(READY)) {
            bail!("stereo_node ended before it was ready");
        }
        std::thread::spawn(move || lines.count());
        Ok(subject)
    }

    pub(super) fn age(&self) -> Duration {
        self.started.elapsed()
    }

    /// How many cores the node keeps busy while `work` runs.
    pub(super) fn cpu_share(&self, work: impl FnOnce() -> Result<()>) -> Result<f64> {
        const USER: usize = 14;
        const SYSTEM: usize = 15;
        let ticks = || anyhow::Ok(self.stat(USER)? + self.stat(SYSTEM)?);
        let (before, start) = (ticks()?, Instant::now());
        work()?;
        let seconds = (ticks()? - before) / rustix::param::clock_ticks_per_second() as f64;
        Ok(seconds / start.elapsed().as_secs_f64())
    }

    pub(super) fn resident_bytes(&self) -> Result<f64> {
        const RESIDENT_PAGES: usize = 24;
        Ok(self.stat(RESIDENT_PAGES)? * rustix::param::page_size() as f64)
    }

    /// A field of `/proc/PID/stat`, numbered as in proc(5).
    fn stat(&self, field: usize) -> Result<f64> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.process.id()))?;
        Ok(stat.split(' ').nth(field - 1).unwrap_or_default().parse()?)
    }
}

impl Drop for Subject {
    fn drop(&mut self) {
        // Either fails only if the node is gone already.
        kill_process(Pid::from_child(&self.process), Signal::TERM).ok();
        self.process.wait().ok();
    }
}
