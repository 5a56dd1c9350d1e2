//! The time-of-flight node: raw packets and their sensor's calibration in, depth out.

use std::sync::Arc;

use nalgebra::Isometry3;

use super::depth::{CONFIDENCE, DEPTH, DEPTH_INFO, DepthTopics};
use super::floor::{FLOOR_TOPICS, FloorTopics, wants_floor};
use super::view::{ViewFrame, ViewSettings};
use crate::check::Pipeline;
use crate::depth::floor::FloorSettings;
use crate::gpu::{Device, DeviceSettings};
use crate::messages::{CameraInfo, TofCalibration, TofPacket};
use crate::params::{Rules, parameters};
use crate::stream::{
    Diagnosis, Failure, Input, Job, Losses, Outbox, Payload, Processor, Received, Report, Role,
    STATS, TF, Topic, Transforms, Wanted,
};
use crate::tof::{SENSOR_SIZE, Sensor, Tof, TofError, TofOutputs, TofSettings};

pub(crate) const PACKETS: Topic = Topic::of::<TofPacket>("packets");
pub(crate) const CALIBRATION: Topic = Topic::of::<TofCalibration>("calibration");
pub(crate) const IR: Topic = Topic::image("ir");

/// What each of the decoder's own topics takes to compute.
const OUTPUTS: [(Topic, TofOutputs); 5] = [
    (DEPTH, TofOutputs::DEPTH),
    (DEPTH_INFO, TofOutputs::empty()),
    (IR, TofOutputs::IR),
    (CONFIDENCE, TofOutputs::CONFIDENCE),
    (STATS, TofOutputs::DEPTH),
];

parameters! {
    /// The parameters of `tof_node` and `parallax tof`.
    pub(crate) struct TofNodeSettings {}
    nested {
        device: DeviceSettings = "";
        tof: TofSettings = "";
        floor: FloorSettings = "";
        view: ViewSettings = "";
    }
}

impl Rules for TofNodeSettings {}

pub(crate) struct TofProcessor {
    tof: Tof,
    depth: DepthTopics,
    floor: FloorTopics,
    view: ViewFrame,
    settings: TofNodeSettings,
    /// The last calibration message, and what is wrong with it.
    calibration: Option<(Arc<Received>, Option<TofError>)>,
    gaps: Gaps,
}

impl Processor for TofProcessor {
    type Settings = TofNodeSettings;

    const NAME: &'static str = "tof";
    const PIPELINE: Pipeline = Pipeline::Tof;
    const ADDS_TO_TF: &'static [Topic] = &[TF];

    fn inputs(_: &TofNodeSettings) -> Vec<Input> {
        let calibration = Input {
            latched: true,
            ..Input::new(CALIBRATION, Role::Calibration)
        };
        let own = [Input::new(PACKETS, Role::Frame), calibration];
        own.into_iter().chain(Transforms::inputs()).collect()
    }

    fn outputs(_: &TofNodeSettings) -> Vec<Topic> {
        let own = OUTPUTS.into_iter().map(|(topic, _)| topic);
        own.chain(DepthTopics::offered())
            .chain(FLOOR_TOPICS)
            .collect()
    }

    fn needs(settings: &TofNodeSettings, input: &Input, wanted: &Wanted) -> bool {
        match input.role {
            Role::Transforms if settings.view.name().is_none() => wants_floor(wanted),
            _ => !wanted.is_empty(),
        }
    }

    fn device(settings: &TofNodeSettings) -> &DeviceSettings {
        &settings.device
    }

    fn new(device: &Device, settings: &TofNodeSettings) -> Result<Self, Failure> {
        Ok(Self {
            tof: Tof::new(device, settings.tof.clone())?,
            depth: DepthTopics::default(),
            floor: FloorTopics::default(),
            view: ViewFrame::default(),
            settings: settings.clone(),
            calibration: None,
            gaps: Gaps::default(),
        })
    }

    fn configure(&mut self, settings: &TofNodeSettings) -> Result<(), Failure> {
        self.tof.configure(settings.tof.clone())?;
        self.settings = settings.clone();
        Ok(())
    }

    fn reset(&mut self) {
        self.gaps.last = None;
        self.floor.reset();
    }

    fn process(&mut self, job: &Job, outbox: &mut Outbox) -> Result<Report, Failure> {
        let packet: TofPacket = job.first().decode()?;
        self.gaps.count(packet.sequence, &job.losses);
        self.calibrate(job.required(CALIBRATION.name))?;
        let wanted = OUTPUTS.iter().filter(|&&(topic, _)| outbox.wants(topic));
        let wanted = wanted.map(|&(_, outputs)| outputs).collect();
        let (header, mut consumers) = (&packet.header, self.depth.consumers(outbox));
        let place = (header, Isometry3::identity());
        consumers.extend(
            self.floor
                .consumer(outbox, &self.settings.floor, &job.transforms, place),
        );
        let frame = self.tof.process_for(packet.data, wanted, consumers);
        let frame = frame.map_err(|error| match error {
            TofError::PacketSize { .. } => job.first().refusal("bad_packet", error),
            error => error.into(),
        })?;

        let missing_packets = std::mem::take(&mut self.gaps.missing);
        let lost = (missing_packets > 0).then(|| {
            let message = format!(
                "{}: the packet numbers skip {missing_packets}; give the sensor a USB 3 controller \
                 of its own, and the 3 MB messages a reliable subscription or shared memory",
                job.first().topic()
            );
            Diagnosis::warning("missing_packets", message)
        });
        let empty = frame
            .warning()
            .map(|text| Diagnosis::warning("no_depth", text));

        let mut report = Report {
            size: SENSOR_SIZE,
            density: frame.density.unwrap_or(f32::NAN),
            timings: frame.timings,
            missing_packets,
            warnings: lost.into_iter().chain(empty).collect(),
            ..Report::default()
        };
        let floor = self.floor.publish(outbox, header, &mut report);
        self.view.publish(
            outbox,
            &self.settings.view,
            (header, &job.transforms),
            floor,
        );
        if let Some(calibration) = self.tof.calibration() {
            outbox.put(DEPTH_INFO, CameraInfo::new(header.clone(), &calibration));
        }
        frame.depth.put(outbox, DEPTH, header);
        frame.ir.put(outbox, IR, header);
        frame.confidence.put(outbox, CONFIDENCE, header);
        self.depth.publish(outbox, header);
        Ok(report)
    }
}

impl TofProcessor {
    /// Builds the tables when the content changes. A bad calibration stops the output even after a
    /// good one, since the sensor has restarted and the old phase offsets would give wrong depths.
    fn calibrate(&mut self, received: &Arc<Received>) -> Result<(), Failure> {
        fn content(received: &Received) -> Result<[&[u8]; 2], Failure> {
            let message: TofCalibration = received.decode()?;
            Ok([message.p0_tables, message.ir_parameters])
        }
        let fault = match &self.calibration {
            Some((known, fault))
                if Arc::ptr_eq(known, received) || content(known)? == content(received)? =>
            {
                fault.clone()
            }
            _ => {
                let [p0_tables, ir_parameters] = content(received)?;
                let sensor = Sensor::new(p0_tables, ir_parameters);
                sensor.map(|sensor| self.tof.set_sensor(sensor)).err()
            }
        };
        self.calibration = Some((received.clone(), fault.clone()));
        fault.map_or(Ok(()), |fault| {
            Err(received.refusal("bad_calibration", fault))
        })
    }
}

impl From<TofError> for Failure {
    fn from(error: TofError) -> Self {
        match error {
            TofError::Settings(error) => error.into(),
            TofError::Device(error) => error.into(),
            TofError::PacketSize { .. } => Self::refused("bad_packet", error),
            _ => Self::refused("bad_calibration", error),
        }
    }
}

/// Counts the packets that never came, which are not those that came and were dropped here.
#[derive(Default)]
struct Gaps {
    /// The last packet's number, and how many the synchroniser had let go by then.
    last: Option<(u32, u64)>,
    /// Not reported yet.
    missing: u64,
}

impl Gaps {
    fn count(&mut self, sequence: u32, losses: &Losses) {
        let let_go = losses.dropped + losses.uncalibrated + losses.unreadable;
        if let Some((last, before)) = self.last.replace((sequence, let_go)) {
            // The numbers wrap around. One that does not rise means that the sensor restarted.
            let step = u64::try_from(sequence.wrapping_sub(last).cast_signed()).unwrap_or(0);
            self.missing += step.saturating_sub(1 + let_go - before);
        }
    }
}

#[cfg(test)]
mod tests;
