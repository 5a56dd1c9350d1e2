//! The log on stderr, and the warnings in it that are about the user's parameters.

use std::io::IsTerminal;
use std::sync::{Mutex, PoisonError};

use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

use crate::stream::Diagnosis;

/// The modules that warn of a parameter. Others warn of the machine, or give diagnoses of their own.
const SOURCES: [&str; 4] = [
    "parallax::arguments",
    "parallax::cli::parameters",
    "parallax::nodes",
    "parallax::params",
];

static WARNINGS: Mutex<Vec<Diagnosis>> = Mutex::new(Vec::new());

struct Keeper;

impl<S: Subscriber> Layer<S> for Keeper {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut warnings = WARNINGS.lock().unwrap_or_else(PoisonError::into_inner);
        event.record(&mut |_: &Field, message: &dyn std::fmt::Debug| {
            warnings.push(Diagnosis::warning("settings", format_args!("{message:?}")));
        });
    }
}

pub(super) fn start(level: Level) {
    let stderr = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        .without_time();
    let sources = Targets::from_iter(SOURCES.map(|module| (module, Level::WARN)));
    tracing_subscriber::registry()
        .with(stderr.with_filter(LevelFilter::from(level)))
        .with(Keeper.with_filter(sources))
        .init();
}

/// Those since the last call, whatever `--log-level` has shown.
pub(super) fn parameter_warnings() -> Vec<Diagnosis> {
    std::mem::take(&mut WARNINGS.lock().unwrap_or_else(PoisonError::into_inner))
}
