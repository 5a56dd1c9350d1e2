//! Sends `tracing` events to ROS's console and log file, and to `/rosout`.

use std::fmt::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use r2r::rcl_interfaces::msg::Log;
use r2r::{Clock, LogSeverity, Publisher, QosProfile};
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::arguments::Arguments;

/// What rcl uses for this topic.
const ROSOUT_QOS: QosProfile = QosProfile::default()
    .keep_last(1000)
    .transient_local()
    .lifespan(Duration::from_secs(10));

pub(super) fn install(node: &mut r2r::Node, arguments: &Arguments) -> Result<()> {
    // Since Jazzy, rcl leaves `/rosout` to the client library, and r2r does not take it up.
    let ours = !arguments.disable_rosout && !matches!(r2r::ROS_DISTRO, "humble" | "iron");
    let rosout = ours.then(|| node.create_publisher("/rosout", ROSOUT_QOS));
    let layer = RosLog {
        logger: node.logger().to_owned(),
        rosout: rosout.transpose()?.map(Mutex::new),
    };
    let level = arguments.log_level(&layer.logger);
    let subscriber = tracing_subscriber::registry().with(level).with(layer);
    Ok(tracing::subscriber::set_global_default(subscriber)?)
}

/// The wall clock, as a message's stamp.
pub(super) fn now() -> r2r::builtin_interfaces::msg::Time {
    Clock::to_builtin_time(&SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

/// r2r panics on a NUL, which a log may quote from a malformed message.
pub(super) fn without_nul(text: &str) -> String {
    text.replace('\0', "\\0")
}

struct RosLog {
    logger: String,
    rosout: Option<Mutex<Publisher<Log>>>,
}

impl<S: Subscriber> Layer<S> for RosLog {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _infallible = match field.name() {
                "message" => write!(text, "{value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        let source = event.metadata();
        let (severity, level) = match *source.level() {
            Level::ERROR => (LogSeverity::Error, Log::ERROR as u8),
            Level::WARN => (LogSeverity::Warn, Log::WARN as u8),
            Level::INFO => (LogSeverity::Info, Log::INFO as u8),
            _ => (LogSeverity::Debug, Log::DEBUG as u8),
        };
        let log = Log {
            stamp: now(),
            level,
            name: self.logger.clone(),
            msg: without_nul(&text),
            file: source.file().unwrap_or_default().to_owned(),
            function: source.target().to_owned(),
            line: source.line().unwrap_or_default(),
        };
        r2r::log(&log.msg, &log.name, &log.file, log.line, severity);
        if let Some(Ok(rosout)) = self.rosout.as_ref().map(Mutex::lock) {
            // Fails only once the node is gone, and the console has the line.
            rosout.publish(&log).ok();
        }
    }
}
