//! The store serves in order of arrival. So an agent's flood of requests waits here, where it is
//! in nobody else's way.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use axum::http::request::Parts;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Fewer than the store has readers, or on PostgreSQL writers.
const AT_ONCE: usize = 2;

/// A queue for each token of a run or an agent that has a request under way.
#[derive(Default)]
pub struct Turns(Mutex<HashMap<String, Weak<Semaphore>>>);

impl Turns {
    /// `None`, and at once, for anyone but an agent.
    pub async fn take(&self, request: &Parts) -> Option<OwnedSemaphorePermit> {
        let queue = self.queue(bulldog_api::caller(request, false)?.agent_token()?);
        queue.acquire_owned().await.ok()
    }

    fn queue(&self, token: &str) -> Arc<Semaphore> {
        let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        queues.get(token).and_then(Weak::upgrade).unwrap_or_else(|| {
            let queue = Arc::new(Semaphore::new(AT_ONCE));
            queues.retain(|_, queue| queue.strong_count() > 0);
            queues.insert(token.to_owned(), Arc::downgrade(&queue));
            queue
        })
    }
}
