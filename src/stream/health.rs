//! Watches a stream, and names the cause and the fix when it falters.

use std::collections::VecDeque;
use std::time::Duration;

use super::channel::Channel;
use super::{Diagnosis, Losses, Outcome, Role, Severity, Synchroniser};

/// How long nothing may come, or nothing pair, before that is a fault.
const PATIENCE: Duration = Duration::from_secs(3);
/// How long a passing fault stays in view, so that a report each second cannot miss it.
const LINGER: Duration = Duration::from_secs(2);
/// Losses are judged over this much time.
const WINDOW: Duration = Duration::from_secs(4);
/// A frame that takes this long has hung.
const HUNG: Duration = Duration::from_secs(30);
/// The same for the first, since a slow board builds the kernels for minutes.
const FIRST_HUNG: Duration = Duration::from_secs(600);
/// The least time between two log lines about one fault.
const THROTTLE: Duration = Duration::from_secs(30);
/// How many faults with one code are logged, so that ever new garbage cannot flood the log.
const VARIANTS: usize = 8;

/// With `playback`, how long a player may take to start, and how many images show that it has.
const PLAYER_START: Duration = Duration::from_secs(15);
const PLAYING: u64 = 10;

const BUFFER_ADVICE: &str = "large images get lost on best effort: have the driver publish \
    reliably, or enlarge the transport's buffers: `sysctl -w net.core.rmem_max=33554432` before \
    this node starts, or FASTRTPS_DEFAULT_PROFILES_FILE naming config/fastdds_shm.xml for both";

#[derive(Default)]
pub(crate) struct Health {
    /// When the worker took the job that it has not finished.
    busy_since: Option<Duration>,
    /// Whether any frame has come out.
    has_worked: bool,
    /// What frames gave, and when each was last seen.
    seen: Vec<(Diagnosis, Duration)>,
    /// How many of those, at the end, the latest frame gave. They hold until the next frame.
    standing: usize,
    /// Complete frames and losses at the checks of the last [`WINDOW`].
    samples: VecDeque<(Duration, u64, Losses)>,
    logged: Vec<(Diagnosis, Duration)>,
}

impl Health {
    /// The worker took a job.
    pub(crate) fn begin(&mut self, now: Duration) {
        self.busy_since = Some(now);
    }

    /// Another synchroniser has taken over, whose counts start anew.
    pub(crate) fn restart(&mut self) {
        self.seen.clear();
        self.standing = 0;
        self.samples.clear();
    }

    /// The worker finished it. Logs what is wrong with it.
    pub(crate) fn finish(&mut self, outcome: &Outcome, now: Duration) {
        self.busy_since = None;
        self.has_worked |= outcome.stats.is_some();
        self.standing = outcome.diagnoses.len();
        self.seen.retain(|(_, at)| now < *at + LINGER);
        for diagnosis in &outcome.diagnoses {
            self.seen.retain(|(seen, _)| seen.code != diagnosis.code);
        }
        for diagnosis in &outcome.diagnoses {
            self.seen.push((diagnosis.clone(), now));
            self.log(diagnosis, now);
        }
    }

    /// All that is wrong now, the worst first. Logs it too. Call this about once a second.
    pub(crate) fn check(&mut self, synchroniser: &Synchroniser, now: Duration) -> Vec<Diagnosis> {
        let mut found = Vec::new();
        if synchroniser.is_subscribed() {
            let recent = |at: Duration| now < at + LINGER;
            let (passing, standing) = self.seen.split_at(self.seen.len() - self.standing);
            let seen = passing.iter().filter(|(_, at)| recent(*at)).chain(standing);
            let unreadable = synchroniser.unreadable.iter().filter(|(_, at)| recent(*at));
            found.extend(seen.chain(unreadable).map(|(seen, _)| seen.clone()));
            found.extend(self.busy(now));
            found.extend(
                synchroniser
                    .channels
                    .iter()
                    .filter_map(|c| silence(synchroniser, c, now)),
            );
            found.extend(stamps(synchroniser, now));
            found.extend(self.losses(synchroniser, now));
        } else {
            self.restart();
        }
        found.sort_by_key(|diagnosis| std::cmp::Reverse(diagnosis.severity));
        for diagnosis in &found {
            self.log(diagnosis, now);
        }
        found
    }

    /// Logs a diagnosis, unless one like it was logged a short while ago.
    pub(crate) fn log(&mut self, diagnosis: &Diagnosis, now: Duration) {
        self.logged.retain(|(_, at)| now < *at + THROTTLE);
        let kin = || self.logged.iter().filter(|(d, _)| d.code == diagnosis.code);
        if kin().count() >= VARIANTS || kin().any(|(logged, _)| logged.is_like(diagnosis)) {
            return;
        }
        self.logged.push((diagnosis.clone(), now));
        match diagnosis.severity {
            Severity::Info => tracing::info!("{}", diagnosis.message),
            Severity::Warning => tracing::warn!("{}", diagnosis.message),
            Severity::Error => tracing::error!("{}", diagnosis.message),
        }
    }

    fn busy(&self, now: Duration) -> Option<Diagnosis> {
        let time = now.saturating_sub(self.busy_since?);
        let seconds = time.as_secs();
        if time >= if self.has_worked { HUNG } else { FIRST_HUNG } {
            let message = format!(
                "one frame has taken {seconds} s. Unless the CPU is still building kernels, the \
                 device has hung; restart the node, and look for GPU resets in dmesg"
            );
            return Some(Diagnosis::error("device_hung", message));
        }
        let message = format!(
            "one frame has taken {seconds} s so far. Its kernels are being built, which happens \
             once; if this lasts, the device has hung"
        );
        (time >= PATIENCE).then(|| Diagnosis::warning("device_busy", message))
    }

    /// Whether many recent frames were dropped, or images left unpaired.
    fn losses(&mut self, synchroniser: &Synchroniser, now: Duration) -> Vec<Diagnosis> {
        const FEW: u64 = 2;
        let losses = synchroniser.losses();
        self.samples.retain(|(at, ..)| now <= *at + WINDOW);
        self.samples.push_back((now, synchroniser.frames, losses));
        let (_, frames_then, then) = self.samples[0];
        let frames = synchroniser.frames - frames_then;
        let many = |lost: u64| frames > 0 && lost > FEW && lost * 10 > frames;

        let mut found = Vec::new();
        let unpaired = losses.unpaired - then.unpaired;
        if many(unpaired) {
            let message = format!(
                "{unpaired} images found no partner while {frames} pairs formed ({}). Check that \
                 both cameras run at one rate, and that `queue_size` covers one's lead; \
                 {BUFFER_ADVICE}",
                counts(synchroniser)
            );
            found.push(Diagnosis::warning("images_lost", message));
        }
        let dropped = losses.dropped - then.dropped;
        if many(dropped) {
            let message = format!(
                "frames come faster than they are processed: {dropped} of the last {frames} were \
                 dropped for newer ones. To keep up, lower the rate or the size, or choose faster \
                 settings"
            );
            found.push(Diagnosis::info("frames_dropped", message));
        }
        found
    }
}

fn counts(synchroniser: &Synchroniser) -> String {
    let roles = synchroniser
        .channels
        .iter()
        .map(|channel| channel.input.role);
    let needed = (synchroniser.counts().zip(roles))
        .filter(|(_, role)| role.makes_frames() || *role == Role::Calibration);
    let counts = needed.map(|((name, count), _)| format!("{name}: {count}"));
    format!("messages on {}", counts.collect::<Vec<_>>().join(", "))
}

/// Whether an input that frames depend on says nothing.
fn silence(synchroniser: &Synchroniser, channel: &Channel, now: Duration) -> Option<Diagnosis> {
    let (input, subscribed_at) = (&channel.input, channel.subscribed_at?);
    let name = &input.resolved;
    // A player waits before each lap, and may be paused.
    let is_expected = match (channel.count, channel.publishers) {
        _ if !synchroniser.settings.playback || synchroniser.recorded => true,
        (0, 0) => now >= subscribed_at + PLAYER_START,
        _ => channel.overtaken >= PLAYING,
    };
    let long_ago = |at: Duration| is_expected && now >= at + PATIENCE;
    let code = match input.role {
        Role::Frame | Role::Paired(_) if synchroniser.ended => {
            (channel.count == 0).then_some("no_input")?
        }
        Role::Frame | Role::Paired(_) => {
            let last = channel.last_arrival.unwrap_or_default().max(subscribed_at);
            long_ago(last).then_some("no_input")?
        }
        Role::Calibration => {
            let overdue = synchroniser.ended || long_ago(subscribed_at);
            (overdue && channel.recent.is_empty()).then_some("no_calibration")?
        }
        Role::Latest | Role::Transforms => return None,
        Role::Optional | Role::Nearest => {
            let missed = channel.missed >= 5;
            let message = format!(
                "{name} is published, but does not come in time with the frames' stamps, so they \
                 go without it; check its stamps and its delay"
            );
            return missed.then(|| Diagnosis::warning("input_out_of_step", message));
        }
    };
    let fix = match channel.publishers {
        _ if synchroniser.recorded => format!("The bag has none there{}", input.advice),
        0 => format!(
            "Nobody publishes it: start the driver, or remap `{}` to its topic{}{}",
            input.name,
            input.advice,
            match &synchroniser.image_topics[..] {
                topics @ [_, ..] if code == "no_input" =>
                    format!(". Images are published on {}", topics.join(", ")),
                _ => String::new(),
            }
        ),
        _ if input.role.makes_frames() => {
            format!("It has a publisher, so check that the driver still sends; {BUFFER_ADVICE}")
        }
        _ => format!(
            "It has a publisher, so have the driver send it again{}",
            input.advice
        ),
    };
    let message = format!(
        "no message arrives on {name} ({}). {fix}",
        counts(synchroniser)
    );
    Some(Diagnosis::error(code, message))
}

/// Whether the two sides' stamps keep them from pairing, or spoil the pairs.
fn stamps(synchroniser: &Synchroniser, now: Duration) -> Option<Diagnosis> {
    /// Beyond this, two cameras that run freely are not the explanation.
    const OTHER_CLOCK: Duration = Duration::from_millis(500);
    /// At a robot's turning rate, this much moves the image by a few pixels.
    const LARGE_SKEW: Duration = Duration::from_millis(10);

    // The stamps of a camera that has stopped fall behind, which is not the cause.
    let has_stopped = |channel: &Channel| {
        channel.input.role.makes_frames() && silence(synchroniser, channel, now).is_some()
    };
    if synchroniser.channels.iter().any(has_stopped) {
        return None;
    }
    let stuck = |since| match synchroniser.ended {
        true => synchroniser.frames == 0,
        false => now >= since + PATIENCE,
    };
    let clocks = synchroniser.clock_offset().map(|offset| {
        format!(
            "left and right images arrive together, but are stamped {:.1} ms apart, so the cameras \
             are on different clocks, and images with near stamps are of different moments; stamp \
             both from one clock",
            offset.unsigned_abs() as f64 / 1e6
        )
    });
    if synchroniser.stuck_since.is_some_and(stuck) {
        if let Some(message) = clocks {
            return Some(Diagnosis::error("unpaired", message));
        }
        if synchroniser.is_losing_images() {
            let message = format!(
                "left and right images do not pair: each one's partner is lost, or comes too late \
                 ({}). If one camera leads, raise `queue_size`; {BUFFER_ADVICE}",
                counts(synchroniser)
            );
            return Some(Diagnosis::error("unpaired", message));
        }
        let skew = synchroniser.skew()?;
        let ms = skew.as_secs_f64() * 1e3;
        let tolerated = |tolerance| skew <= Duration::from_nanos(tolerance);
        let fix = if skew > OTHER_CLOCK {
            "The cameras are on different clocks, or one lags far behind: stamp both from one \
             clock"
                .to_owned()
        } else if synchroniser.settings.tolerance().is_none_or(tolerated) {
            format!("Partners are lost, or come late: raise `queue_size`; {BUFFER_ADVICE}")
        } else {
            format!(
                "To pair them, pass -p approximate_sync:=true -p \
                 approximate_sync_tolerance_seconds:={}",
                (2.0 * ms).ceil() / 1e3
            )
        };
        let message = format!(
            "left and right images do not pair: their stamps differ by {ms:.3} ms ({}). {fix}",
            counts(synchroniser)
        );
        Some(Diagnosis::error("unpaired", message))
    } else if let Some(message) = clocks.filter(|_| synchroniser.frames > 0) {
        Some(Diagnosis::warning(
            "clock_offset",
            format!("{message}. Whatever moves gets no depth"),
        ))
    } else if synchroniser.pairer.stamps_stand_still() {
        let message = "the images' stamps do not advance, so pairs form by order of arrival and \
                       may be of different moments; have the driver stamp each image";
        Some(Diagnosis::warning("stamps_frozen", message))
    } else {
        let ms = synchroniser
            .pair_skew()
            .filter(|skew| *skew > LARGE_SKEW)?
            .as_secs_f64()
            * 1e3;
        let message = format!(
            "the images of a pair are taken {ms:.1} ms apart, so whatever moves gets no depth; \
             trigger the cameras together"
        );
        Some(Diagnosis::warning("large_skew", message))
    }
}
