//! Connections that no thread is using.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Tx;

/// The last one used is taken first, so a quiet server fills the caches of only a few.
#[derive(Default)]
pub struct Idle(Mutex<Vec<Tx>>);

impl Idle {
    pub fn take(&self) -> Option<Tx> {
        self.all().pop()
    }

    pub fn put(&self, tx: Tx) {
        self.all().push(tx);
    }

    fn all(&self) -> MutexGuard<'_, Vec<Tx>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
