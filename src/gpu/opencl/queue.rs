//! An OpenCL context and its queue.

use std::sync::{Mutex, MutexGuard};

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::event::Event;

use crate::gpu::{DeviceError, Result, lock};

pub(super) struct Queue {
    /// With whether it times its commands.
    current: Mutex<(CommandQueue, bool)>,
    pub(super) context: Context,
}

impl Queue {
    pub(super) fn new(context: Context) -> Result<Self> {
        let current = Mutex::new((create(&context, false)?, false));
        Ok(Self { current, context })
    }

    /// While this is held, the queue stays, and no other thread sets a kernel's arguments.
    pub(super) fn lock(&self) -> Locked<'_> {
        Locked(lock(&self.current))
    }

    /// Mesa submits and waits after each command of a queue that keeps times, so one that does is
    /// made only while they are wanted.
    pub(super) fn set_timed(&self, is_timed: bool) -> Result<()> {
        let mut current = lock(&self.current);
        if current.1 != is_timed {
            current.0.finish().during("clFinish")?;
            *current = (create(&self.context, is_timed)?, is_timed);
        }
        Ok(())
    }
}

pub(super) struct Locked<'a>(MutexGuard<'a, (CommandQueue, bool)>);

impl std::ops::Deref for Locked<'_> {
    type Target = CommandQueue;

    fn deref(&self) -> &CommandQueue {
        &self.0.0
    }
}

fn create(context: &Context, is_timed: bool) -> Result<CommandQueue> {
    // The Raspberry Pi's driver cannot time its kernels, and refuses a queue that would.
    let timed = is_timed.then(|| CommandQueue::create_default(context, CL_QUEUE_PROFILING_ENABLE));
    match timed {
        Some(Ok(queue)) => Ok(queue),
        _ => CommandQueue::create_default(context, 0).during("clCreateCommandQueue"),
    }
}

/// A command that died reports it here, even where clFinish succeeded.
pub(super) fn check_status(event: &Event, call: &'static str) -> Result<()> {
    match event.command_execution_status().during("clGetEventInfo")?.0 {
        code @ ..0 => Err(DeviceError::Call { call, code }),
        _ => Ok(()),
    }
}

/// Names the OpenCL call behind a result.
pub(super) trait During<T> {
    fn during(self, call: &'static str) -> Result<T>;
}

impl<T, E: Into<ClError>> During<T> for Result<T, E> {
    fn during(self, call: &'static str) -> Result<T> {
        self.map_err(|error| DeviceError::Call {
            call,
            code: error.into().0,
        })
    }
}
