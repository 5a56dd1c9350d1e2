//! The simulated sensor as a driver's messages.

use std::collections::HashMap;
use std::sync::Arc;

use super::tof::{CALIBRATION, PACKETS};
use crate::messages::{Header, Message, TofCalibration, TofPacket};
use crate::scene::{Motion, TofSimulator};
use crate::stream::{Outbox, Topic};

/// Simulating is slower than decoding, so this many packets of 3 MB are kept for the next lap.
const CACHE: usize = 128;

pub(crate) struct SimulatedTof {
    simulator: Arc<TofSimulator>,
    /// By the bits of their time.
    packets: HashMap<u64, Arc<Vec<u8>>>,
    calibration_sent: bool,
    sequence: u32,
}

impl SimulatedTof {
    /// [`CALIBRATION`] is sent once, and so needs a latched publisher.
    pub(crate) const TOPICS: [Topic; 2] = [CALIBRATION, PACKETS];

    pub(crate) fn new(motion: Motion, seed: u64) -> Self {
        Self {
            simulator: Arc::new(TofSimulator::new(motion, seed)),
            packets: HashMap::new(),
            calibration_sent: false,
            sequence: 0,
        }
    }

    /// Adds the wanted messages for `time` seconds into a lap of the scene.
    pub(crate) fn put(&mut self, outbox: &mut Outbox, header: &Header, time: f64) {
        if outbox.wants(CALIBRATION) && !std::mem::replace(&mut self.calibration_sent, true) {
            let (header, simulator) = (header.clone(), self.simulator.clone());
            outbox.put_with(CALIBRATION, move |cdr| {
                let (p0_tables, ir_parameters) = (&simulator.p0_tables, &simulator.ir_parameters);
                TofCalibration {
                    header,
                    p0_tables,
                    ir_parameters,
                }
                .write_cdr(cdr)
            });
        }
        if outbox.wants(PACKETS) {
            let kept = self.packets.get(&time.to_bits()).cloned();
            let packet = kept.unwrap_or_else(|| Arc::new(self.simulator.packet(time)));
            if self.packets.len() < CACHE {
                self.packets.insert(time.to_bits(), packet.clone());
            }
            let (header, sequence) = (header.clone(), self.sequence);
            self.sequence = sequence.wrapping_add(1);
            outbox.put_with(PACKETS, move |cdr| {
                TofPacket {
                    header,
                    sequence,
                    data: &packet,
                }
                .write_cdr(cdr)
            });
        }
    }
}
