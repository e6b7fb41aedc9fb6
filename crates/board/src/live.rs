//! The event stream. It says only that something changed, and the page then asks for itself again.

use std::{collections::BTreeSet, convert::Infallible, sync::Arc, time::Duration};

use axum::http::HeaderMap;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::get;
use bulldog_control::{OutputFrame, activity};
use futures_util::stream;
use serde::Deserialize;
use tokio::sync::{broadcast, watch};
use tokio::time;

use crate::failure::{Failure, Result};
use crate::{Routes, input::Params, visit::Visit};

/// How long output is gathered before the page is told of it.
const GATHER: Duration = Duration::from_millis(150);
/// How often a quiet stream reads the log, in case it missed a signal or the session has ended.
const LOOK_AGAIN: Duration = Duration::from_secs(30);

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/events", get(follow))
}

#[derive(Deserialize)]
struct Since {
    after: Option<u64>,
}

async fn follow(visit: Result<Visit>, headers: HeaderMap, Params(since): Params<Since>) -> Result {
    let visit = match visit {
        Err(Failure::Refused(_)) => {
            return Ok(Sse::new(stream::iter([Ok::<_, Infallible>(refused())])).into_response());
        }
        visit => visit?,
    };
    let resumed = headers.get("last-event-id").and_then(|id| id.to_str().ok()?.parse().ok());
    let (signals, company) = (visit.control().signals(), visit.company.id);
    let (mut events, output) = (signals.events(company), signals.output(company));
    events.mark_changed();
    let follower = Follower { seq: resumed.or(since.after), events, output, visit };
    let news = stream::unfold(Some(follower), async |follower| {
        let mut follower = follower?;
        match follower.next().await {
            Ok(event) => Some((Ok::<_, Infallible>(event), Some(follower))),
            Err(Failure::Refused(_)) => Some((Ok(refused()), None)),
            Err(_) => None,
        }
    });
    // A proxy such as nginx would otherwise hold the events back.
    let unbuffered = [("x-accel-buffering", "no")];
    Ok((unbuffered, Sse::new(news).keep_alive(KeepAlive::default())).into_response())
}

fn refused() -> Event {
    Event::default().event("refused").data("The caller may no longer read this company.")
}

struct Follower {
    visit: Visit,
    /// The last event that the page knows of.
    seq: Option<u64>,
    events: watch::Receiver<()>,
    output: broadcast::Receiver<Arc<OutputFrame>>,
}

impl Follower {
    async fn next(&mut self) -> Result<Event> {
        loop {
            tokio::select! {
                Ok(()) = self.events.changed() => {}
                () = time::sleep(LOOK_AGAIN) => {}
                Ok(first) = self.output.recv() => return Ok(self.gather(&first).await),
            }
            let last = self.visit.read(|v| activity::last_seq(v.q)).await?;
            if self.seq.replace(last) != Some(last) {
                let last = last.to_string();
                return Ok(Event::default().event("change").id(&last).data(last));
            }
        }
    }

    /// Names the runs that have printed something.
    async fn gather(&mut self, first: &OutputFrame) -> Event {
        time::sleep(GATHER).await;
        let more = (0..=self.output.len()).filter_map(|_| self.output.try_recv().ok());
        let runs: BTreeSet<_> = more.map(|it| it.run).chain([first.run]).collect();
        let runs: Vec<_> = runs.iter().map(ToString::to_string).collect();
        Event::default().event("output").data(runs.join(" "))
    }
}
