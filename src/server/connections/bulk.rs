//! A request with a large body, which must not hold up the other connections of its thread.

use std::{future::poll_fn, pin::pin};

use axum::body::HttpBody;
use tokio::task::block_in_place;

/// Less than this is parsed, hashed or shown again within a few milliseconds.
const LARGE_BYTES: u64 = 64 << 10;

pub fn may_be_large(body: &impl HttpBody) -> bool {
    body.size_hint().upper().is_none_or(|most| most >= LARGE_BYTES)
}

/// Each step of large work has a thread to itself. While the work waits, it holds none.
pub async fn answer<T>(is_large: bool, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    if is_large {
        poll_fn(|cx| block_in_place(|| work.as_mut().poll(cx))).await
    } else {
        work.await
    }
}
