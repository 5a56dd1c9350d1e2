//! Runs a processor: its device, its recovery from device faults, and its statistics.

use std::time::{Duration, Instant};

use super::{Diagnosis, Failure, Figure, Job, Outbox, Outgoing, Processor, Report, Topic, Wanted};
use crate::gpu::{Device, DeviceError};
use crate::messages::FrameStats;

/// The worker fills this output for every processor.
pub(crate) const STATS: Topic = Topic::of::<FrameStats>("stats");

/// After this many device faults with no good frame between them, opening it again is no cure.
const MAX_FAULTS: u32 = 5;

/// What came of a job.
#[derive(Default)]
pub(crate) struct Outcome {
    /// Empty if the frame failed.
    pub(crate) messages: Vec<Outgoing>,
    /// `None` if the frame failed.
    pub(crate) stats: Option<FrameStats>,
    pub(crate) figures: Vec<Figure>,
    pub(crate) is_vertical: bool,
    /// Why it failed, or its warnings.
    pub(crate) diagnoses: Vec<Diagnosis>,
    /// The device keeps failing, and the program should exit with an error.
    pub(crate) fatal: bool,
}

impl Outcome {
    /// `None` also if the frame's depth was withheld.
    pub(crate) fn sound_stats(&self) -> Option<&FrameStats> {
        self.stats
            .as_ref()
            .filter(|_| !self.diagnoses.iter().any(Diagnosis::is_error))
    }
}

pub(crate) struct Worker<P: Processor> {
    settings: P::Settings,
    /// `None` from a device fault until the next job.
    open: Option<(P, Device)>,
    device_name: String,
    faults: u32,
    run: u64,
    processed: u64,
    failed: u64,
    missing_packets: u64,
}

impl<P: Processor> Worker<P> {
    /// Opens the device and builds the processor.
    pub(crate) fn new(settings: P::Settings) -> Result<Self, Failure> {
        let mut worker = Self {
            settings,
            open: None,
            device_name: String::new(),
            faults: 0,
            run: 0,
            processed: 0,
            failed: 0,
            missing_packets: 0,
        };
        worker.processor()?;
        Ok(worker)
    }

    pub(crate) fn device_name(&self) -> &str {
        &self.device_name
    }

    /// False from a device fault until the next job.
    pub(crate) fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// A refusal leaves the old settings in force.
    pub(crate) fn configure(&mut self, settings: P::Settings) -> Result<(), Failure> {
        self.processor()
            .and_then(|(processor, _)| processor.configure(&settings))
            .inspect_err(|failure| self.close_if_broken(failure))?;
        self.settings = settings;
        Ok(())
    }

    /// [`configure`](Self::configure) with a new processor, which reads the settings' files anew.
    pub(crate) fn reload(&mut self, settings: P::Settings) -> Result<(), Failure> {
        let device = Device::open_for(P::device(&settings), P::PIPELINE)?;
        let processor = P::new(&device, &settings)?;
        self.device_name = device.name().to_owned();
        self.open = Some((processor, device));
        self.settings = settings;
        Ok(())
    }

    /// Gives every wanted output of the job, or says why not.
    pub(crate) fn process(&mut self, job: &Job, wanted: &Wanted) -> Outcome {
        let start = Instant::now();
        let restarted = std::mem::replace(&mut self.run, job.run) != job.run;
        let mut outbox = Outbox::new(wanted);
        let report = self.processor().and_then(|(processor, device)| {
            device.time_stages(wanted.contains(&STATS));
            if restarted {
                processor.reset();
            }
            processor.process(job, &mut outbox)
        });
        match report {
            Ok(report) => {
                self.faults = 0;
                let is_withheld = report.warnings.iter().any(Diagnosis::is_error);
                *if is_withheld {
                    &mut self.failed
                } else {
                    &mut self.processed
                } += 1;
                self.missing_packets += report.missing_packets;
                let stats = self.stats(job, &report, start.elapsed());
                outbox.put(STATS, stats.clone());
                Outcome {
                    messages: outbox.into_messages(),
                    stats: Some(stats),
                    figures: report.figures,
                    is_vertical: report.is_vertical,
                    diagnoses: report.warnings,
                    fatal: false,
                }
            }
            Err(failure) => {
                self.failed += 1;
                self.close_if_broken(&failure);
                Outcome {
                    diagnoses: vec![failure.diagnosis()],
                    fatal: self.faults >= MAX_FAULTS,
                    ..Outcome::default()
                }
            }
        }
    }

    fn processor(&mut self) -> Result<&mut (P, Device), Failure> {
        let open = match self.open.take() {
            Some(open) => open,
            None => {
                let device = Device::open_for(P::device(&self.settings), P::PIPELINE)?;
                self.device_name = device.name().to_owned();
                (P::new(&device, &self.settings)?, device)
            }
        };
        Ok(self.open.insert(open))
    }

    /// Nothing on a device can be trusted after a failed call, so its context goes too.
    fn close_if_broken(&mut self, failure: &Failure) {
        if matches!(failure, Failure::Device(error) if !matches!(error, DeviceError::Limit { .. }))
        {
            self.open = None;
        }
        // Whatever keeps it from opening again counts too.
        self.faults += u32::from(!self.is_open());
    }

    fn stats(&self, job: &Job, report: &Report, host: Duration) -> FrameStats {
        let ms = |time: Duration| time.as_secs_f32() * 1e3;
        let stages = &report.timings.stages;
        FrameStats {
            header: job.first().header.clone(),
            frames_processed: self.processed,
            frames_dropped: job.losses.dropped + job.losses.skipped,
            frames_failed: self.failed + job.losses.uncalibrated + job.losses.unreadable,
            unpaired_images: job.losses.unpaired,
            missing_packets: self.missing_packets,
            width: report.size.width as u32,
            height: report.size.height as u32,
            density: report.density,
            skew_ms: job.skew as f32 / 1e6,
            vertical_offset: report.vertical_offset.unwrap_or(f32::NAN),
            latency_ms: ms(job.waited + host),
            host_ms: ms(host),
            device_ms: ms(report.timings.device),
            stage_names: stages.iter().map(|stage| stage.name.to_owned()).collect(),
            stage_ms: stages.iter().map(|stage| ms(stage.time)).collect(),
            device: self.device_name.clone(),
        }
    }
}
