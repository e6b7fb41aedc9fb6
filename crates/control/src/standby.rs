//! A dispatcher with an empty queue leaves its next claim with SQLite's one writer. The claim then
//! shares a commit with the command that queues the run, and the agent starts an fsync sooner.

use std::pin::Pin;
use std::sync::{Mutex, PoisonError};

use tokio::sync::oneshot;

use crate::dispatch::{Claimant, Claimed};
use crate::{Control, Result};

type Call = Box<dyn FnOnce() + Send>;
type Answer<T> = Result<Vec<Claimed<T>>>;

#[derive(Default)]
pub(crate) struct Post(Mutex<Option<Call>>);

impl Post {
    /// The claim is a command of its own, which sees whatever the caller's turns out to leave.
    pub fn call(&self) {
        self.replace(None).into_iter().for_each(|call| call());
    }

    fn replace(&self, call: Option<Call>) -> Option<Call> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), call)
    }
}

/// It is good for one claim.
pub struct Standby<T> {
    control: Control,
    answer: Pin<Box<dyn Future<Output = Answer<T>> + Send>>,
}

impl<T: Send + 'static> Standby<T> {
    pub(crate) fn new(control: &Control, claimant: Claimant<T>) -> Self {
        let (dispatcher, claim) = oneshot::channel();
        let call = move || drop(dispatcher.send(claimant.claim_first()));
        control.shared().standby.replace(Some(Box::new(call)));
        let answer = async {
            match claim.await {
                Ok(claim) => claim.await,
                Err(_withdrawn) => Ok(Vec::new()),
            }
        };
        Self { control: control.clone(), answer: Box::pin(answer) }
    }

    /// Waits for the claim, after which the standby is spent. The wait may be given up. After an
    /// error, a claim may have committed unseen.
    pub async fn answer(&mut self) -> Answer<T> {
        self.answer.as_mut().await
    }

    /// The answer so far.
    pub async fn end(mut self) -> Answer<T> {
        self.withdraw();
        self.answer().await
    }
}

impl<T> Standby<T> {
    fn withdraw(&self) {
        self.control.shared().standby.replace(None);
    }
}

impl<T> Drop for Standby<T> {
    fn drop(&mut self) {
        self.withdraw();
    }
}
