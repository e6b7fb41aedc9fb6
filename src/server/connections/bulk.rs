//! A request with a large body, which must not hold up the other connections of its thread.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, ready};

use axum::body::{Bytes, HttpBody};
use hyper::body::{Frame, Incoming};
use tokio::task::block_in_place;

/// Less than this is parsed, hashed or shown again within a few milliseconds.
const LARGE_BYTES: usize = 64 << 10;

/// Whether a request's body has arrived whole, and is large.
#[derive(Clone, Default)]
pub struct Bulk(Arc<AtomicBool>);

type Piece = Option<hyper::Result<Frame<Bytes>>>;

/// A body that tells its [`Bulk`].
pub struct Weighed {
    body: Incoming,
    bytes: usize,
    bulk: Bulk,
    last: Option<Piece>,
}

impl Bulk {
    pub fn weigh(&self, body: Incoming) -> Weighed {
        Weighed { body, bytes: 0, bulk: self.clone(), last: None }
    }

    /// Each step of the work on a large body has a thread to itself. While the work waits it holds
    /// none, and nor does a body that is trickling in.
    pub async fn answer<T>(self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        poll_fn(|cx| match self.0.load(Relaxed) {
            true => block_in_place(|| work.as_mut().poll(cx)),
            false => work.as_mut().poll(cx),
        })
        .await
    }
}

impl HttpBody for Weighed {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Piece> {
        if let Some(last) = self.last.take() {
            return Poll::Ready(last);
        }
        let piece = ready!(Pin::new(&mut self.body).poll_frame(cx));
        self.bytes +=
            piece.iter().flatten().filter_map(Frame::data_ref).map(Bytes::len).sum::<usize>();
        let is_whole = piece.is_none() || self.body.is_end_stream();
        if is_whole && self.bytes >= LARGE_BYTES && !self.bulk.0.swap(true, Relaxed) {
            // The step that gets this piece is the one that needs the thread.
            self.last = Some(piece);
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        Poll::Ready(piece)
    }
}
