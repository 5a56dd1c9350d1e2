//! Gathers the messages of a frame by their stamps into a job, and accounts for those that never become one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::backlog::{self, Backlog};
use super::channel::{Channel, Mark};
use super::pairing::Pairer;
use super::repeats::Change;
use super::throttle::Throttle;
use super::{Diagnosis, Input, Job, Losses, PairingSettings, Received, Role, Transforms};
use crate::messages::{Header, Message, TfMessage};

/// How long a frame waits for a companion that has been coming with each frame.
const GRACE: Duration = Duration::from_millis(100);
/// How much of a calibration's past is kept, in bytes. Images may lag far behind their camera_info.
const CALIBRATION_BYTES: usize = 128 << 10;

struct Frame {
    messages: Vec<Arc<Received>>,
    mark: Mark,
    clock_offset: Option<i64>,
    run: u64,
}

pub(crate) struct Synchroniser {
    pub(super) settings: PairingSettings,
    pub(super) channels: Vec<Channel>,
    pub(super) pairer: Pairer,
    /// Since when an image of each side has waited, with no pair forming.
    pub(super) stuck_since: Option<Duration>,
    /// How many frames became complete.
    pub(super) frames: u64,
    /// The latest message without a readable header, and when it came.
    pub(super) unreadable: Option<(Diagnosis, Duration)>,
    /// The messages come from a bag, so no driver can be asked for more.
    pub(super) recorded: bool,
    pub(super) ended: bool,
    /// The image topics that others publish, for when ours are silent.
    pub(crate) image_topics: Vec<String>,
    transforms: Arc<Transforms>,
    throttle: Throttle,
    waiting: VecDeque<Frame>,
    backlog: Backlog,
    /// The latest frame, and any others of the last [`GRACE`].
    marks: VecDeque<Mark>,
    run: u64,
    losses: Losses,
}

impl Synchroniser {
    /// Other methods take an input's index in `inputs`. None is subscribed yet.
    pub(crate) fn new(inputs: Vec<Input>, settings: PairingSettings) -> Self {
        Self {
            settings,
            channels: inputs.into_iter().map(Channel::new).collect(),
            pairer: Pairer::default(),
            stuck_since: None,
            frames: 0,
            unreadable: None,
            recorded: false,
            ended: false,
            image_topics: Vec::new(),
            transforms: Arc::default(),
            throttle: Throttle::default(),
            waiting: VecDeque::new(),
            backlog: Backlog::default(),
            marks: VecDeque::new(),
            run: 0,
            losses: Losses::default(),
        }
    }

    /// [`Synchroniser::new`] for the messages of a bag. Its `calibrations`, by input, stand until others
    /// come, so that frames recorded before the first one are not lost.
    pub(crate) fn recorded(
        inputs: Vec<Input>,
        settings: PairingSettings,
        calibrations: Vec<(usize, Vec<u8>)>,
    ) -> Self {
        let mut synchroniser = Self::new(inputs, settings);
        synchroniser.recorded = true;
        for (input, cdr) in calibrations {
            synchroniser.receive(input, cdr, Duration::ZERO);
            synchroniser.channels[input].count = 0;
        }
        synchroniser
    }

    pub(crate) fn configure(&mut self, settings: PairingSettings) {
        self.settings = settings;
    }

    /// Only subscribed inputs are expected to speak. Leaving a frame input pauses the stream; the
    /// calibration is kept, since it may not be sent again.
    pub(crate) fn set_subscribed(&mut self, input: usize, subscribed: bool, now: Duration) {
        let channel = &mut self.channels[input];
        if subscribed {
            channel.subscribed_at.get_or_insert(now);
        } else if channel.subscribed_at.take().is_some() {
            match channel.input.role {
                Role::Frame | Role::Paired(_) => {
                    self.pairer.clear();
                    self.stuck_since = None;
                    self.losses.dropped += self.waiting.drain(..).count() as u64;
                    self.run += 1;
                }
                Role::Optional | Role::Nearest => channel.recent.clear(),
                Role::Calibration | Role::Latest | Role::Transforms => {}
            }
        }
    }

    /// The calibrations that came `until` then may not hold any more. Frames wait for the next.
    pub(crate) fn forget_calibration(&mut self, input: usize, until: Duration) {
        let channel = &mut self.channels[input];
        if channel.input.role.stands() {
            channel.recent.retain(|message| message.arrival > until);
        }
    }

    pub(crate) fn role(&self, input: usize) -> Role {
        self.channels[input].input.role
    }

    /// Tells a topic that nobody publishes from one whose messages do not get through.
    pub(crate) fn set_publishers(&mut self, input: usize, publishers: usize) {
        let channel = &mut self.channels[input];
        if channel.input.role.is_optional() && channel.publishers != publishers {
            channel.in_step = publishers > 0;
        }
        channel.publishers = publishers;
    }

    pub(crate) fn receive(&mut self, input: usize, cdr: Vec<u8>, now: Duration) {
        self.receive_recorded(input, cdr, now, now);
    }

    /// TF that cannot be read is not ours to complain of.
    pub(crate) fn receive_transforms(&mut self, cdr: &[u8]) {
        if let Ok(message) = TfMessage::from_cdr(cdr) {
            Arc::make_mut(&mut self.transforms).insert(&message);
        }
    }

    /// [`receive`](Self::receive) for a message that `came` at another time than it is played.
    pub(crate) fn receive_recorded(
        &mut self,
        input: usize,
        cdr: Vec<u8>,
        now: Duration,
        came: Duration,
    ) {
        if self.role(input) == Role::Transforms {
            self.channels[input].count += 1;
            return self.receive_transforms(&cdr);
        }
        if self.role(input).makes_frames() {
            self.channels.iter_mut().for_each(|c| c.overtaken += 1);
        }
        let channel = &mut self.channels[input];
        channel.count += 1;
        channel.overtaken = 0;
        channel.last_arrival = Some(now);
        let header = match Header::from_cdr(&cdr) {
            Ok(header) => header,
            Err(error) => {
                let cause = format!("{}: a message is {error}", channel.input.resolved);
                self.unreadable = Some((Diagnosis::error("bad_message", cause), now));
                self.losses.unreadable += 1;
                return;
            }
        };
        let change = match channel.input.role {
            Role::Paired(_) => channel.fingerprint.renew(&cdr),
            _ => Change::default(),
        };
        let message = Arc::new(Received {
            header,
            input: channel.input.clone(),
            arrival: now,
            came,
            change,
            cdr,
        });
        match channel.input.role {
            Role::Frame => self.complete(vec![message], now),
            Role::Paired(side) => {
                self.pairer.push(side as usize, message, &self.settings);
                while let Some(pair) = self.pairer.pop(&self.settings) {
                    self.stuck_since = None;
                    self.complete(pair.into(), now);
                }
                if self.pairer.is_stuck() {
                    self.stuck_since.get_or_insert(now);
                }
            }
            _ => self.receive_companion(input, message),
        }
    }

    /// The job for a live worker that is free: the newest that is ready, or with `playback` the
    /// oldest that is not overdue. Older frames are dropped. A frame also becomes ready by waiting,
    /// so ask again every few tens of milliseconds.
    pub(crate) fn take(&mut self, now: Duration) -> Option<Job> {
        let place = if self.settings.playback {
            let arrivals = Vec::from_iter(self.waiting.iter().map(|f| f.mark.complete_at));
            Some(self.backlog.overdue(&arrivals, now)).filter(|&place| {
                (self.waiting.get(place)).is_some_and(|frame| self.is_ready(frame, now))
            })?
        } else {
            self.waiting.iter().rposition(|f| self.is_ready(f, now))?
        };
        self.losses.dropped += self.waiting.drain(..place).count() as u64;
        self.backlog.begin(now);
        self.pop(now)
    }

    /// Whether the stream has [ended](Self::end), and no frame waits.
    pub(crate) fn is_drained(&self) -> bool {
        self.ended && self.waiting.is_empty()
    }

    /// The oldest job, if it is ready. Called after each message, it drops no frame.
    pub(crate) fn next(&mut self, now: Duration) -> Option<Job> {
        if !self.is_ready(self.waiting.front()?, now) {
            return None;
        }
        self.pop(now)
    }

    fn pop(&mut self, now: Duration) -> Option<Job> {
        let frame = self.waiting.pop_front()?;
        let mut companions = Vec::new();
        for channel in &mut self.channels {
            let own = channel
                .companion(frame.mark, self.settings.slack())
                .cloned();
            channel.in_step = own.is_some();
            let own = own.or_else(|| channel.substitute(frame.mark).cloned());
            let expected = channel.subscribed_at.is_some() && channel.publishers > 0;
            channel.missed = if own.is_none() && expected {
                channel.missed + 1
            } else {
                0
            };
            if let Some(own) = own.as_ref().filter(|_| channel.input.role.is_optional()) {
                channel
                    .recent
                    .retain(|message| message.stamp() >= own.stamp());
            }
            companions.extend(own);
        }
        Some(Job {
            messages: [frame.messages, companions].concat(),
            skew: frame.mark.stamps[1] - frame.mark.stamps[0],
            clock_offset: frame.clock_offset,
            transforms: self.transforms.clone(),
            run: frame.run,
            waited: now.saturating_sub(frame.mark.complete_at),
            losses: self.losses(),
        })
    }

    /// No more messages will come, so nothing is waited for any longer.
    pub(crate) fn end(&mut self) {
        self.ended = true;
        self.pairer.clear();
        if !self.is_calibrated() {
            self.losses.uncalibrated += self.waiting.drain(..).count() as u64;
        }
    }

    pub(crate) fn losses(&self) -> Losses {
        Losses {
            unpaired: self.pairer.unpaired,
            ..self.losses
        }
    }

    /// Each input's full name, and how many messages came on it.
    pub(crate) fn counts(&self) -> impl Iterator<Item = (&str, u64)> {
        let channels = self.channels.iter();
        channels.map(|channel| (channel.input.resolved.as_str(), channel.count))
    }

    /// The typical distance between left and right stamps of late.
    pub(crate) fn skew(&self) -> Option<Duration> {
        self.pairer.skew().map(Duration::from_nanos)
    }

    /// Whether frames are expected.
    pub(super) fn is_subscribed(&self) -> bool {
        let mut frames = self.channels.iter().filter(|c| c.input.role.makes_frames());
        frames.all(|channel| channel.subscribed_at.is_some())
    }

    /// Whether the sides fail to pair because images are lost, and not because of their stamps.
    pub(super) fn is_losing_images(&self) -> bool {
        // Small messages get through where large ones do not. If one camera_info has had the stamps
        // of both sides' images, the cameras stamp alike.
        let has_both = |channel: &Channel| {
            let has = |stamp: &i64| channel.recent.iter().any(|m| m.stamp() == *stamp);
            channel.input.role == Role::Calibration
                && (0..2).all(|side| self.pairer.stamps(side).iter().any(has))
        };
        let skew = self.pairer.skew();
        self.channels.iter().any(has_both) || skew.is_some_and(|s| self.pairer.has_gaps(s))
    }

    /// The distance between the stamps of the latest pair.
    pub(super) fn pair_skew(&self) -> Option<Duration> {
        let [left, right] = self.marks.back()?.stamps;
        Some(Duration::from_nanos(left.abs_diff(right)))
    }

    /// How far the right camera's clock is ahead of the left one's. Stamps that are equal to the
    /// nanosecond are of one clock, however late one side comes.
    pub(super) fn clock_offset(&self) -> Option<i64> {
        let are_equal = self.stuck_since.is_none() && self.pair_skew() == Some(Duration::ZERO);
        if are_equal {
            None
        } else {
            self.pairer.clock_offset()
        }
    }

    fn is_calibrated(&self) -> bool {
        let lacking = |c: &Channel| c.input.role == Role::Calibration && c.recent.is_empty();
        !self.channels.iter().any(lacking)
    }

    fn is_ready(&self, frame: &Frame, now: Duration) -> bool {
        let awaited = |channel: &Channel| {
            channel.in_step
                && channel.subscribed_at.is_some()
                && channel.is_due(frame.mark)
                && channel
                    .companion(frame.mark, self.settings.slack())
                    .is_none()
        };
        // The last frame that the queue holds does not wait, or the next one would push it out.
        let patient = !self.ended
            && now < frame.mark.complete_at + GRACE
            && self.waiting.len() < self.frame_capacity(frame);
        self.is_calibrated() && !(patient && self.channels.iter().any(awaited))
    }

    /// How many frames like this one may wait. Of those that wait for the device, only the newest
    /// few can be taken.
    fn frame_capacity(&self, frame: &Frame) -> usize {
        const FEW: usize = 5;
        let bytes: usize = frame.messages.iter().map(|message| message.cdr.len()).sum();
        let queue = self.settings.queue_size.max(2);
        match (self.settings.playback, self.is_calibrated()) {
            (true, _) => queue.max(backlog::MAX_BYTES / bytes.max(1 << 18)),
            (false, true) => queue.min(FEW),
            (false, false) => queue,
        }
    }

    fn receive_companion(&mut self, input: usize, message: Arc<Received>) {
        let past = match self.role(input) {
            role if role.stands() => CALIBRATION_BYTES / message.cdr.len(),
            _ => 0,
        };
        let capacity = self
            .settings
            .queue_size
            .max(past)
            .max(self.waiting.len())
            .max(2);
        let slack = self.settings.slack();
        let channel = &mut self.channels[input];
        channel.in_step |= self.marks.iter().any(|mark| {
            mark.goes_with(&message, slack) && message.arrival < mark.complete_at + GRACE
        });
        let recent = &mut channel.recent;
        channel.interval = recent
            .back()
            .map_or(0, |last| message.stamp().saturating_sub(last.stamp()));
        if channel.interval < 0 {
            recent.clear();
        }
        recent.drain(..recent.len().saturating_sub(capacity));
        recent.push_back(message);
    }

    fn complete(&mut self, messages: Vec<Arc<Received>>, now: Duration) {
        let mark = Mark {
            stamps: [0, messages.len() - 1].map(|place| messages[place].stamp()),
            complete_at: now,
        };
        if self.marks.back().is_some_and(|m| mark.stamps < m.stamps) {
            self.run += 1;
        }
        self.marks.retain(|mark| now < mark.complete_at + GRACE);
        self.marks.push_back(mark);

        if !self.throttle.admits(mark.stamps[0], self.settings.max_rate) {
            self.losses.skipped += 1;
            self.frames += 1;
            return;
        }
        let frame = Frame {
            messages,
            mark,
            clock_offset: self.clock_offset(),
            run: self.run,
        };
        let surplus = (self.waiting.len()).saturating_sub(self.frame_capacity(&frame) - 1);
        self.waiting.drain(..surplus);
        match self.is_calibrated() {
            true => self.losses.dropped += surplus as u64,
            false => self.losses.uncalibrated += surplus as u64,
        }
        self.frames += 1;
        self.waiting.push_back(frame);
    }
}
