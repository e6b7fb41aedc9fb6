//! The live stream. Each client reads the event log for itself, so a slow one delays nobody.

use std::{sync::Arc, time::Duration};

use axum::extract::ws::{CloseFrame, Message, WebSocket, close_code};
use bulldog_control::{self as control, OutputFrame, Page, Paged, Query, activity, agent};
use bulldog_model::event::{Action, EntityKind, Event};
use bulldog_model::id::{AgentId, CompanyId};
use bulldog_model::time::Timestamp;
use tokio::sync::broadcast::{self, error::RecvError, error::TryRecvError};
use tokio::sync::watch;
use tokio::time;

use crate::wire::{Activity, AgentNews, Frame, News, RunEventNews, RunNews};
use crate::{call::Call, error::ApiError};

const BATCH: Page = Page::first(200);
/// How long a client may leave a frame unread before it is dropped.
const STALL_MAX: Duration = Duration::from_secs(10);
/// How often a quiet stream pings its client, and reads the log in case it missed a signal.
const KEEP_ALIVE: Duration = Duration::from_secs(30);

type Output = Arc<OutputFrame>;

pub struct Stream {
    call: Call,
    company: CompanyId,
    /// The last event that the client has been sent.
    seq: u64,
    events: watch::Receiver<()>,
    output: broadcast::Receiver<Output>,
}

enum End {
    /// The client has left or stalled.
    Gone,
    /// It may no longer read, or the log cannot be read.
    Refused(ApiError),
}

impl Stream {
    /// Checks the caller, and starts after event number `after`, or else at the present.
    pub async fn open(
        call: Call,
        company: CompanyId,
        after: Option<u64>,
    ) -> Result<Self, ApiError> {
        let last = call.read(company, |q, _| activity::last_seq(q)).await?;
        if after.is_some_and(|after| after > last) {
            return Err(ApiError::malformed("afterSeq", format!("is past the last event, {last}")));
        }
        let signals = call.control.signals();
        let (mut events, output) = (signals.events(company), signals.output(company));
        events.mark_changed();
        Ok(Self { call, company, seq: after.unwrap_or(last), events, output })
    }

    pub async fn serve(mut self, mut socket: WebSocket) {
        let Err(End::Refused(error)) = self.follow(&mut socket).await else { return };
        let (code, reason) = match error {
            ApiError::Unavailable => (close_code::AGAIN, "the server could not reach its storage"),
            _ => (close_code::POLICY, "the caller may no longer read this company"),
        };
        let _ = send(&mut socket, Message::Close(Some(CloseFrame { code, reason: reason.into() })))
            .await;
    }

    async fn follow(&mut self, socket: &mut WebSocket) -> Result<(), End> {
        let mut keep_alive = time::interval_at(time::Instant::now() + KEEP_ALIVE, KEEP_ALIVE);
        loop {
            let mut first = None;
            tokio::select! {
                Ok(()) = self.events.changed() => self.events.mark_changed(),
                output = self.output.recv() => first = Some(output),
                _ = keep_alive.tick() => {
                    send(socket, Message::Ping(Default::default())).await?;
                    self.events.mark_changed();
                }
                // Reading answers the client's pings and its close. It has nothing else to say.
                received = socket.recv() => if !matches!(received, Some(Ok(_))) { return Ok(()) },
            }
            // Taken before the log is read, so that the start of each of these runs is in it.
            let (mut waiting, missed) = self.take_output(first);
            if self.events.borrow_and_update().has_changed() {
                while self.send_batch(socket, &mut waiting).await? {}
            }
            if missed > 0 {
                self.send_news(socket, self.call.control.now(), News::Lagged { missed }).await?;
            }
            for output in waiting {
                self.send_output(socket, &output).await?;
            }
        }
    }

    /// The output that is waiting, and how many frames were missed.
    fn take_output(&mut self, first: Option<Result<Output, RecvError>>) -> (Vec<Output>, u64) {
        let (mut waiting, mut missed) = match first {
            Some(Ok(output)) => (vec![output], 0),
            Some(Err(RecvError::Lagged(missed))) => (Vec::new(), missed),
            Some(Err(RecvError::Closed)) | None => (Vec::new(), 0),
        };
        for _ in 0..self.output.len() {
            match self.output.try_recv() {
                Ok(output) => waiting.push(output),
                Err(TryRecvError::Lagged(more)) => missed += more,
                Err(TryRecvError::Empty | TryRecvError::Closed) => break,
            }
        }
        (waiting, missed)
    }

    /// Sends the next events, with a run's waiting output ahead of its end. Says if there are more.
    async fn send_batch(
        &mut self,
        socket: &mut WebSocket,
        waiting: &mut Vec<Output>,
    ) -> Result<bool, End> {
        let after = self.seq;
        let batch = self.call.read(self.company, move |q, _| read(q, after)).await;
        let Paged { items, next_offset } = batch.map_err(End::Refused)?;
        for (event, news) in items {
            if event.action == Action::RunFinished {
                for output in waiting.extract_if(.., |output| output.run.0 == event.entity_id) {
                    self.send_output(socket, &output).await?;
                }
            }
            self.seq = event.seq;
            for news in news {
                self.send_news(socket, event.created_at, news).await?;
            }
        }
        Ok(next_offset.is_some())
    }

    async fn send_output(&self, socket: &mut WebSocket, output: &OutputFrame) -> Result<(), End> {
        self.send_news(socket, output.line.ts, News::Output(output.into())).await
    }

    async fn send_news(
        &self,
        socket: &mut WebSocket,
        created_at: Timestamp,
        news: News,
    ) -> Result<(), End> {
        let frame = Frame { id: self.seq, company_id: self.company, created_at, news };
        let text = serde_json::to_string(&frame)
            .map_err(|cause| End::Refused(ApiError::unavailable(cause)))?;
        send(socket, Message::text(text)).await
    }
}

async fn send(socket: &mut WebSocket, message: Message) -> Result<(), End> {
    let sent = time::timeout(STALL_MAX, socket.send(message)).await;
    sent.ok().and_then(Result::ok).ok_or(End::Gone)
}

fn read(q: &Query<'_>, after: u64) -> control::Result<Paged<(Event, Vec<News>)>> {
    activity::after(q, after, BATCH)?.try_map(|event| news_of(q, &event).map(|news| (event, news)))
}

fn news_of(q: &Query<'_>, event: &Event) -> control::Result<Vec<News>> {
    let (mut news, agent) = match event.entity_kind {
        EntityKind::Wakeup => (Vec::new(), None),
        EntityKind::Run => RunNews::at(event).map(|run| run_news(event, run)).unwrap_or_default(),
        _ => {
            use Action::{AgentPaused, AgentResumed, AgentTerminated};
            let moved = matches!(event.action, AgentPaused | AgentResumed | AgentTerminated);
            (
                vec![News::Activity(Activity::new(q, event.clone())?)],
                moved.then_some(AgentId(event.entity_id)),
            )
        }
    };
    match agent.map(|id| agent::get(q, id)) {
        Some(Ok(view)) => {
            news.push(News::AgentStatus(AgentNews { agent_id: view.agent.id, status: view.status }))
        }
        // The agent has been deleted since.
        Some(Err(control::Error::Refused(_))) | None => {}
        Some(Err(failure)) => return Err(failure),
    }
    Ok(news)
}

/// The frames for a run's event, and the agent whose status it may have changed.
fn run_news(event: &Event, run: RunNews) -> (Vec<News>, Option<AgentId>) {
    let agent_id = run.agent_id;
    let line = News::RunEvent(RunEventNews { agent_id, event: event.clone().into() });
    match event.action {
        Action::RunQueued => (vec![News::RunQueued(run), line], None),
        Action::RunStarted | Action::RunFinished => {
            (vec![line, News::RunStatus(run)], Some(agent_id))
        }
        _ => (vec![line], None),
    }
}
