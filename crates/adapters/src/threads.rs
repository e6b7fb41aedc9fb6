//! Slow questions that need not wait for each other, such as those put to coding tools.

use std::{panic, thread};

/// The answers, in the order of the items.
pub fn side_by_side<T: Sync, A: Send>(items: &[T], ask: impl Fn(&T) -> A + Sync) -> Vec<A> {
    thread::scope(|scope| {
        let asked: Vec<_> = items.iter().map(|item| scope.spawn(|| ask(item))).collect();
        asked
            .into_iter()
            .map(|it| it.join().unwrap_or_else(|why| panic::resume_unwind(why)))
            .collect()
    })
}
