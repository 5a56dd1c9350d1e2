//! A node's status on `/diagnostics`.

use anyhow::Result;
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};
use r2r::std_msgs::msg::Header;
use r2r::{Publisher, QosProfile};

use super::compute::State;
use super::logging::{now, without_nul};
use super::program::Node;
use crate::stream::{Diagnosis, Severity};

pub(super) struct Diagnostics {
    name: String,
    publisher: Publisher<DiagnosticArray>,
}

impl Diagnostics {
    pub(super) fn new(node: &mut Node) -> Result<Self> {
        Ok(Self {
            name: format!("{}: health", node.name),
            publisher: (node.ros).create_publisher("/diagnostics", QosProfile::default())?,
        })
    }

    pub(super) fn publish<S>(
        &self,
        state: &State<S>,
        diagnoses: &[Diagnosis],
        idle: bool,
    ) -> Result<()> {
        let level = match diagnoses.iter().map(|diagnosis| diagnosis.severity).max() {
            None | Some(Severity::Info) => DiagnosticStatus::OK as u8,
            Some(Severity::Warning) => DiagnosticStatus::WARN as u8,
            Some(Severity::Error) => DiagnosticStatus::ERROR as u8,
        };
        let messages: Vec<_> = diagnoses.iter().map(|d| d.message.as_str()).collect();
        let message = match diagnoses {
            [] if idle => "idle: no output has a subscriber".to_owned(),
            [] => "running".to_owned(),
            _ => messages.join(" | "),
        };
        let faults = diagnoses.iter().map(|d| entry(d.code, &d.message));
        let status = DiagnosticStatus {
            level,
            name: self.name.clone(),
            message,
            hardware_id: without_nul(&state.device),
            values: faults.chain(figures(state)).collect(),
        };
        Ok(self.publisher.publish(&DiagnosticArray {
            header: Header {
                stamp: now(),
                frame_id: String::new(),
            },
            status: vec![status],
        })?)
    }
}

fn figures<S>(state: &State<S>) -> Vec<KeyValue> {
    let losses = state.synchroniser.losses();
    let counts = state.synchroniser.counts();
    let mut figures: Vec<_> = counts.map(|(topic, count)| entry(topic, count)).collect();
    figures.push(entry("total_dropped", losses.dropped));
    figures.push(entry("total_unpaired", losses.unpaired));
    if let Some(stats) = &state.stats {
        figures.push(entry("total_processed", stats.frames_processed));
        figures.push(entry("total_failed", stats.frames_failed));
        figures.push(entry("latency_ms", format_args!("{:.1}", stats.latency_ms)));
        figures.push(entry("density", format_args!("{:.3}", stats.density)));
        if stats.vertical_offset.is_finite() {
            figures.push(entry(
                "vertical_offset",
                format_args!("{:.2}", stats.vertical_offset),
            ));
        }
    }
    let measured = state.figures.iter();
    figures.extend(measured.map(|f| entry(f.name, format_args!("{:.3}", f.value))));
    figures
}

fn entry(key: &str, value: impl ToString) -> KeyValue {
    KeyValue {
        key: key.to_owned(),
        value: value.to_string(),
    }
}
