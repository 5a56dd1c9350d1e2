//! The compute and publish threads, and the state that they share with the spin thread.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use futures::channel::oneshot;

use super::memory::release_freed_blocks;
use super::outputs::Outputs;
use crate::messages::FrameStats;
use crate::stream::{
    Failure, Figure, Health, Job, Outcome, Outgoing, Processor, Synchroniser, Worker,
};

/// Starts the log line that says that frames can be taken.
pub(super) const READY: &str = "ready on";

/// A frame also becomes ready by waiting, which nothing signals.
const POLL: Duration = Duration::from_millis(25);

/// No thread holds the lock while it computes or publishes a frame.
pub(super) struct Shared<S> {
    state: Mutex<State<S>>,
    wakeup: Condvar,
    epoch: Instant,
}

pub(super) struct State<S> {
    pub(super) synchroniser: Synchroniser,
    pub(super) health: Health,
    pub(super) device: String,
    /// Of the latest good frame.
    pub(super) stats: Option<FrameStats>,
    pub(super) figures: Vec<Figure>,
    change: Option<Change<S>>,
    closed: bool,
}

struct Change<S> {
    settings: S,
    /// Whether their files are to be read anew.
    reload: bool,
    reply: oneshot::Sender<Result<(), Failure>>,
}

enum Task<S> {
    Configure(Change<S>),
    Process(Job),
}

impl<S> Shared<S> {
    pub(super) fn new(synchroniser: Synchroniser) -> Arc<Self> {
        let state = State {
            synchroniser,
            health: Health::default(),
            device: String::new(),
            stats: None,
            figures: Vec::new(),
            change: None,
            closed: false,
        };
        Arc::new(Self {
            state: Mutex::new(state),
            wakeup: Condvar::new(),
            epoch: Instant::now(),
        })
    }

    pub(super) fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    /// A panic ends the node anyway, so poison is ignored.
    pub(super) fn lock(&self) -> MutexGuard<'_, State<S>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Tells the compute thread that a frame may be ready.
    pub(super) fn wake(&self) {
        self.wakeup.notify_one();
    }

    /// Has the processor take `settings` between two frames. One change may be under way.
    pub(super) async fn configure(&self, settings: S, reload: bool) -> Result<()> {
        let (reply, answer) = oneshot::channel();
        self.lock().change = Some(Change {
            settings,
            reload,
            reply,
        });
        self.wakeup.notify_one();
        Ok(answer.await.context("the node is stopping")??)
    }

    fn close(&self) {
        self.lock().closed = true;
        self.wakeup.notify_one();
    }

    /// Waits for work; `None` once the node is stopping, or the last frame has been taken.
    fn next_task(&self) -> Option<Task<S>> {
        let mut state = self.lock();
        while !state.closed && !state.synchroniser.is_drained() {
            let now = self.now();
            let change = state.change.take().map(Task::Configure);
            if let Some(task) = change.or_else(|| state.synchroniser.take(now).map(Task::Process)) {
                return Some(task);
            }
            let woken = self.wakeup.wait_timeout(state, POLL);
            (state, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
        None
    }
}

pub(super) struct Compute<S> {
    shared: Arc<Shared<S>>,
    thread: JoinHandle<Result<()>>,
}

impl<S: Send + 'static> Compute<S> {
    pub(super) fn start<P: Processor<Settings = S> + 'static>(
        shared: Arc<Shared<S>>,
        settings: S,
        outputs: Outputs,
    ) -> Result<Self> {
        let own = shared.clone();
        let thread = thread::Builder::new()
            .name("compute".to_owned())
            .spawn(move || {
                thread::scope(|scope| {
                    // With no room in the channel, one frame is sent while the next is computed.
                    let (outbox, frames) = mpsc::sync_channel::<Vec<Outgoing>>(0);
                    let publishers = outputs.clone();
                    let publish =
                        move || frames.iter().flatten().for_each(|m| publishers.publish(m));
                    let thread = thread::Builder::new().name("publish".to_owned());
                    thread.spawn_scoped(scope, publish)?;
                    work::<P>(&own, settings, &outputs, &outbox)
                })
            })?;
        Ok(Self { shared, thread })
    }

    /// It ends by itself with an error, or after the last frame.
    pub(super) fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    /// Lets the frame in hand finish. `None` if that takes longer than launch would wait.
    pub(super) fn stop(self) -> Option<Result<()>> {
        const PATIENCE: Duration = Duration::from_secs(2);
        self.shared.close();
        let deadline = Instant::now() + PATIENCE;
        while !self.has_ended() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        let panicked = |_| Err(anyhow!("the compute thread panicked"));
        self.has_ended()
            .then(|| self.thread.join().unwrap_or_else(panicked))
    }
}

fn work<P: Processor>(
    shared: &Shared<P::Settings>,
    settings: P::Settings,
    outputs: &Outputs,
    outbox: &mpsc::SyncSender<Vec<Outgoing>>,
) -> Result<()> {
    shared.lock().health.begin(shared.now());
    let mut worker = Worker::<P>::new(settings)?;
    let now = shared.now();
    shared.lock().health.finish(&Outcome::default(), now);
    shared.lock().device = worker.device_name().to_owned();
    tracing::info!("{READY} {}", worker.device_name());

    let mut last_shape = None;
    while let Some(task) = shared.next_task() {
        match task {
            Task::Configure(Change {
                settings,
                reload,
                reply,
            }) => {
                let pairing = P::pairing(&settings);
                let outcome = match reload {
                    true => worker.reload(settings),
                    false => worker.configure(settings),
                };
                if outcome.is_ok() {
                    shared.lock().synchroniser.configure(pairing);
                    last_shape = None;
                }
                reply.send(outcome).ok();
            }
            Task::Process(job) => {
                shared.lock().health.begin(shared.now());
                let wanted = outputs.wanted();
                let mut outcome = worker.process(&job, &wanted);
                let shape = (outcome.stats.as_ref()).map(|s| (s.width, s.height, wanted));
                if shape.is_some() && shape != last_shape {
                    release_freed_blocks();
                    last_shape = shape;
                }
                let sent = outbox.send(std::mem::take(&mut outcome.messages));
                let mut state = shared.lock();
                state.health.finish(&outcome, shared.now());
                state.figures = outcome.figures;
                state.stats = outcome.stats.or(state.stats.take());
                ensure!(sent.is_ok(), "the publish thread panicked");
                ensure!(
                    !outcome.fatal,
                    "the device keeps failing, so the node gives up"
                );
            }
        }
    }
    Ok(())
}
