//! The reporting mode: an accepted run goes on until the agent says that it has ended.

use std::cell::{Cell, OnceCell, RefCell};
use std::{future::pending, time::Duration};

use bulldog_model::callback::{Callback, CallbackStatus};
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Ending, Report, Stream};
use bulldog_model::text;
use reqwest::{Response, StatusCode, Url, header::LOCATION};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::endpoint::{self, Endpoint};
use super::{Http, StatusReport};
use crate::{Conclusion, Host, RunContext, news::News, remote, transcript};

const POLL_SEC: u32 = 10;
/// The agent has only the grace period in which to confirm a stop.
const POLL_WHILE_STOPPING: Duration = Duration::from_secs(1);

struct Cycle<'a> {
    http: &'a Http<'a>,
    endpoint: &'a Endpoint,
    context: &'a RunContext,
    host: &'a dyn Host,
    /// The agent may be working.
    live: Cell<bool>,
    /// The agent is known to have its briefing.
    briefed: Cell<bool>,
    status_url: OnceCell<Url>,
    last_callback: Cell<u64>,
    last_message: RefCell<Option<String>>,
}

pub async fn run(
    http: &Http<'_>,
    endpoint: &Endpoint,
    context: &RunContext,
    host: &dyn Host,
) -> Result<Conclusion, Failure> {
    let start = http.body(context, start_fields(context)?);
    let cycle = Cycle {
        http,
        endpoint,
        context,
        host,
        live: Cell::default(),
        briefed: Cell::default(),
        status_url: OnceCell::new(),
        last_callback: Cell::default(),
        last_message: RefCell::default(),
    };
    host.invoked(&endpoint.to_string());
    let outcome = tokio::select! {
        biased;
        () = host.stopping() => Err(Ending::Stopped),
        last = cycle.listen() => Ok(last),
        outcome = cycle.start(&start) => outcome.map_err(Ending::Failed),
    };
    Ok(match outcome {
        Ok(last) => cycle.conclude(last),
        Err(ending) => cycle.cut_short(ending).await,
    })
}

fn start_fields(context: &RunContext) -> Result<serde_json::Value, Failure> {
    let api_url = &context.remote.api_url;
    Ok(json!({
        "type": "run.start",
        "companyId": context.company,
        "context": context.remote.snapshot,
        "briefing": context.briefing,
        "instructions": remote::instructions(context)?,
        "session": context.session,
        "apiUrl": api_url,
        "apiKey": context.remote.token,
        "reportUrl": format!("{api_url}/api/heartbeat-runs/{}/report", context.run),
    }))
}

/// Each method that gives a [`Callback`] waits for a final one.
impl Cycle<'_> {
    async fn start(&self, body: &str) -> Result<Callback, Failure> {
        let may_have_it = |it| self.set_live(it || self.briefed.get());
        let id = self.context.run.to_string();
        let reply = self.endpoint.deliver(&id, body, self.host, may_have_it).await?;
        self.briefed.set(true);
        self.note_status_url(&reply);
        let status = reply.status();
        match self.read(reply).await {
            Ok(report) if report.status.is_final() => return Ok(report),
            Err(why) if status != StatusCode::ACCEPTED => {
                let endpoint = self.endpoint;
                let message = format!("{endpoint} answered {status} with no status report: {why}");
                return Err(Failure::new(FailureKind::Crash, message));
            }
            _ => self.notice("The agent has accepted the run"),
        }
        let every = self.http.0.poll_sec.unwrap_or(POLL_SEC).max(1);
        let limit = Duration::from_secs(self.http.deadline_sec().into());
        timeout(limit, self.poll(Duration::from_secs(every.into()))).await.map_err(|_| {
            let endpoint = self.endpoint;
            let message = format!("{endpoint} did not finish within its deadline of {limit:?}");
            Failure::new(FailureKind::Timeout, message)
        })
    }

    async fn listen(&self) -> Callback {
        loop {
            let callback = self.host.callback(self.last_callback.get()).await;
            self.last_callback.set(callback.seq);
            self.record(&callback);
            if callback.status.is_final() {
                return callback;
            }
        }
    }

    /// A failed poll says nothing about the agent, so only the deadline gives up on it.
    async fn poll(&self, every: Duration) -> Callback {
        let Some(url) = self.status_url.get() else { return pending().await };
        let (mut count, mut pause, mut last_trouble) = (0_u64, every, None);
        loop {
            count += 1;
            sleep(std::mem::replace(&mut pause, every)).await;
            let id = format!("{}-poll-{count}", self.context.run);
            let outcome = match self.endpoint.poll(url, &id).await {
                Ok(reply) => (self.read(reply).await)
                    .map_err(|why| format!("{} gave no status report: {why}", remote::shown(url))),
                Err(miss) => {
                    pause = miss.retry_after.unwrap_or_default().max(every);
                    Err(miss.failure.message)
                }
            };
            match outcome {
                Ok(report) if report.status.is_final() => return report,
                Err(trouble) if last_trouble.as_ref() != Some(&trouble) => {
                    self.notice(last_trouble.insert(trouble));
                }
                _ => {}
            }
        }
    }

    async fn cancel(&self) -> Callback {
        let id = format!("{}-cancel", self.context.run);
        let body = self.http.body(self.context, json!({"type": "run.cancel"}));
        match self.endpoint.deliver(&id, &body, self.host, |_| ()).await {
            Ok(reply) => match self.read(reply).await {
                Ok(report) if report.status.is_final() => return report,
                _ => self.notice("The agent has been asked to stop"),
            },
            Err(failure) => self.notice(&format!("Cannot ask for a stop: {}", failure.message)),
        }
        self.poll(POLL_WHILE_STOPPING).await
    }

    /// Ends a run that the agent has not ended. Without its word, it stays live.
    async fn cut_short(&self, ending: Ending) -> Conclusion {
        if self.live.get() {
            self.host.stop();
            tokio::select! {
                biased;
                last = self.listen() => return self.conclude_stop(last, ending),
                last = self.cancel() => return self.conclude_stop(last, ending),
                () = remote::grace_is_over(self.host) => self.notice(remote::UNCONFIRMED),
            }
        }
        Conclusion { briefed: self.briefed.get(), ..Conclusion::unheard(ending) }
    }

    /// An agent that had finished before the stop reached it has still finished.
    fn conclude_stop(&self, last: Callback, ending: Ending) -> Conclusion {
        let finished = last.status == CallbackStatus::Succeeded;
        let conclusion = self.conclude(last);
        if finished { conclusion } else { Conclusion { ending, ..conclusion } }
    }

    fn conclude(&self, last: Callback) -> Conclusion {
        self.set_live(false);
        let message = last.message.map(|it| self.host.mask(&it));
        let ending = match last.status {
            CallbackStatus::Succeeded => Ending::Completed,
            status => {
                let why = text::gist(message.as_deref().unwrap_or("no reason"), text::LINE_MAX);
                let message = format!("The agent reported that it {status}: {why}");
                Ending::Failed(Failure::new(FailureKind::Crash, message))
            }
        };
        let briefed = self.briefed.get();
        Conclusion { briefed, final_message: message, ..Conclusion::unheard(ending) }
    }

    /// Records the status report in a reply, or says why there is none.
    async fn read(&self, reply: Response) -> Result<Callback, String> {
        let body = self.host.mask(&endpoint::read(reply).await?);
        let report = serde_json::from_str::<StatusReport>(&body);
        let report = report.map_err(|it| text::gist(&it.to_string(), transcript::SUMMARY_MAX))?;
        let report = report.checked().map_err(|refusal| refusal.to_string())?;
        self.record(&report);
        Ok(report)
    }

    fn record(&self, report: &Callback) {
        self.host.heard();
        // An agent may confirm the stop of a run that it never had.
        if report.status != CallbackStatus::Stopped {
            self.briefed.set(true);
        }
        if let Some(id) = report.session.clone() {
            self.host.report(Report::Session { id });
        }
        if let Some(usage) = report.usage.clone() {
            News::Report(Report::Usage(usage.into())).tell(self.host);
        }
        if let Some(message) = &report.message
            && self.last_message.replace(report.message.clone()) != report.message
        {
            self.host.output(Stream::Stdout, format!("{message}\n").as_bytes());
            self.host.transcribe(transcript::text(&self.host.mask(message)));
        }
    }

    fn note_status_url(&self, reply: &Response) {
        let Some(location) = reply.headers().get(LOCATION) else { return };
        match location.to_str().ok().and_then(|location| reply.url().join(location).ok()) {
            Some(url) => drop(self.status_url.set(url)),
            None => self.notice("The reply's Location is not a URL, so it is not polled"),
        }
    }

    fn set_live(&self, live: bool) {
        if self.live.replace(live) != live {
            self.host.report(Report::Remote { live });
        }
    }

    fn notice(&self, text: &str) {
        News::Entry(transcript::notice(text)).tell(self.host);
    }
}
