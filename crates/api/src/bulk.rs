//! Work on a request's body, which must not hold up the other connections of its thread.

use tokio::task::block_in_place;

/// Less than this is parsed or hashed within about a millisecond.
const SMALL_BYTES: usize = 64 << 10;

pub fn work_on<T>(body: &[u8], work: impl FnOnce() -> T) -> T {
    let (mut work, mut done) = (Some(work), None);
    aside_if_large(body, &mut || done = work.take().map(|work| work()));
    done.expect("it has run")
}

/// Not generic, or each type of body would get its own copy of the runtime's code.
fn aside_if_large(body: &[u8], work: &mut dyn FnMut()) {
    if body.len() < SMALL_BYTES { work() } else { block_in_place(work) }
}

#[cfg(test)]
mod tests {
    use std::{sync::mpsc, time::Duration};

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn others_are_served_during_the_work_on_a_large_body() {
        let request = tokio::spawn(async {
            let (serve, served) = mpsc::channel();
            tokio::spawn(async move { serve.send(()) });
            work_on(&[0; SMALL_BYTES], || served.recv_timeout(Duration::from_secs(60)))
        });
        assert_eq!(request.await.unwrap(), Ok(()));
    }
}
