//! Work that the store has been given, and its answer.
//!
//! Both are boxed on the way, or each of hundreds of commands would get its own copy of this code.

use std::task::{Context, Poll};
use std::{any::Any, convert::Infallible, marker::PhantomData, pin::Pin, sync::Arc};

use bulldog_store::{Store, Tx};
use tokio::sync::oneshot::{self, Receiver, error::RecvError};

use crate::{Credential, Instance, Result, context::Aftermath, control::Shared};

type Answer = Box<dyn Any + Send>;
type Work = Box<dyn FnOnce(&mut Instance<'_>) -> Result<Answer> + Send>;

pub(crate) enum Way {
    Read,
    Write,
    /// A write on a connection of its own.
    Apart,
    /// A write that is undone.
    Rehearse,
}

#[must_use = "the work happens anyway, but its error would go unseen"]
pub struct Pending<T>(Receiver<Result<Answer>>, PhantomData<fn() -> T>);

impl<T: Send + 'static> Pending<T> {
    pub(crate) fn of(
        store: &Store,
        shared: Arc<Shared>,
        way: Way,
        credential: Credential,
        work: impl FnOnce(&mut Instance<'_>) -> Result<T> + Send + 'static,
    ) -> Self {
        let work: Work = Box::new(move |instance| Ok(Box::new(work(instance)?)));
        Self(submit(store, shared, way, credential, work), PhantomData)
    }
}

impl<T: 'static> Pending<T> {
    /// For callers outside an async runtime.
    pub fn wait(self) -> Result<T> {
        unbox(self.0.blocking_recv())
    }
}

impl<T: 'static> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context).map(unbox)
    }
}

fn unbox<T: 'static>(received: Result<Result<Answer>, RecvError>) -> Result<T> {
    let answer = received.map_err(|_| bulldog_store::Error::Closed)??;
    Ok(*answer.downcast().expect("it is what the work returned"))
}

type Done = Result<(Answer, Aftermath)>;

/// To the store, any error means a rollback.
struct Undone(Result<Answer>);

impl From<bulldog_store::Error> for Undone {
    fn from(fault: bulldog_store::Error) -> Self {
        Self(Err(fault.into()))
    }
}

fn submit(
    store: &Store,
    shared: Arc<Shared>,
    way: Way,
    credential: Credential,
    work: Work,
) -> Receiver<Result<Answer>> {
    let ((answer, pending), after) = (oneshot::channel(), Arc::clone(&shared));
    let work = move |tx: &Tx| -> Done {
        let mut instance = Instance::new(tx, &shared, credential)?;
        Ok((work(&mut instance)?, instance.aftermath.into_inner()))
    };
    if let Way::Rehearse = way {
        let work = move |tx: &Tx| Err::<Infallible, _>(Undone(work(tx).map(|(value, _)| value)));
        store.write(work, move |Err(Undone(result))| drop(answer.send(result)));
        return pending;
    }
    let done = move |done: Done| {
        let result = done.map(|(value, aftermath)| {
            aftermath.carry_out(&after.signals);
            value
        });
        drop(answer.send(result));
    };
    match way {
        Way::Read => store.read(work, done),
        Way::Apart => store.write_apart(work, done),
        Way::Write | Way::Rehearse => store.write(work, done),
    }
    pending
}
