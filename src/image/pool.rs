//! Recycles the memory of outputs. An allocator hands a freed frame's pages back to the kernel, and
//! faulting them in again costs more than filling them.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, Weak};

/// A node publishes one frame while it computes the next.
const MAX_SPARE: usize = 2;

/// Vectors that were dropped, on any thread, and wait to be used again. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Pool<T>(Arc<Mutex<Vec<Vec<T>>>>);

/// A vector that returns to its [`Pool`] when it is dropped, if it has one.
#[derive(Default)]
pub(crate) struct Pooled<T> {
    values: Vec<T>,
    home: Weak<Mutex<Vec<Vec<T>>>>,
}

impl<T> Pool<T> {
    /// An empty vector, with the capacity of an earlier one if any is spare.
    pub(crate) fn take(&self) -> Pooled<T> {
        let spare = self.0.lock().ok().and_then(|mut spare| spare.pop());
        Pooled {
            values: spare.unwrap_or_default(),
            home: Arc::downgrade(&self.0),
        }
    }
}

impl<T> Pooled<T> {
    pub(crate) fn into_vec(mut self) -> Vec<T> {
        self.home = Weak::new();
        std::mem::take(&mut self.values)
    }
}

impl<T> Drop for Pooled<T> {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade()
            && let Ok(mut spare) = home.lock()
            && spare.len() < MAX_SPARE
        {
            self.values.clear();
            spare.push(std::mem::take(&mut self.values));
        }
    }
}

impl<T> From<Vec<T>> for Pooled<T> {
    fn from(values: Vec<T>) -> Self {
        let home = Weak::new();
        Self { values, home }
    }
}

impl<T: Clone> Clone for Pooled<T> {
    fn clone(&self) -> Self {
        self.values.clone().into()
    }
}

impl<T: PartialEq> PartialEq for Pooled<T> {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl<T> Deref for Pooled<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.values
    }
}

impl<T> DerefMut for Pooled<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.values
    }
}
