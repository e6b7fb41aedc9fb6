//! One run on a gateway, followed over as many connections as that takes.

use std::time::{Duration, SystemTime};

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Ending, Report, Stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::sleep;

use super::frames::{Activity, Answer, Frame, Reply, Status, Topic};
use super::gateway::{Connection, Gateway, Trouble};
use super::{reader::Reader, request::Request};
use crate::{Conclusion, Host, RunContext, news::News, remote, transcript};

const AGENT: &str = "agent";
const WAIT: &str = "agent.wait";
const ABORT: &str = "sessions.abort";
const PAUSE: Duration = Duration::from_millis(500);
/// A gateway forgets a run five minutes after its end, and would then take a repeat for new work.
const ABSENCE_MAX: Duration = Duration::from_secs(180);

pub struct Cycle<'a> {
    gateway: &'a Gateway<'a>,
    host: &'a dyn Host,
    run: String,
    request: Request,
    reader: Reader,
    /// The gateway has taken the run, on this connection or an earlier one.
    accepted: bool,
    aborted: bool,
    /// By the calendar, which goes on while a laptop sleeps.
    last_frame: SystemTime,
}

enum Step {
    Listen,
    Accepted,
    /// The run was taken earlier, so its last answer must be asked for once it has ended.
    InFlight,
    AskAgain,
    End(Conclusion),
}

impl<'a> Cycle<'a> {
    pub fn new(
        gateway: &'a Gateway<'a>,
        request: Request,
        context: &RunContext,
        host: &'a dyn Host,
    ) -> Self {
        let kept = request.keeps_session.then(|| request.session_key.clone());
        let reader = Reader::new(kept, context.session.is_some());
        let run = context.run.to_string();
        Self {
            gateway,
            host,
            run,
            request,
            reader,
            accepted: false,
            aborted: false,
            last_frame: SystemTime::now(),
        }
    }

    /// The run stays live unless the gateway gives its last answer.
    pub async fn run(mut self, connection: Connection) -> Conclusion {
        let host = self.host;
        host.report(Report::Remote { live: true });
        let ending = tokio::select! {
            outcome = self.see_through(connection) => match outcome {
                Ok(conclusion) => {
                    host.report(Report::Remote { live: false });
                    let final_message = conclusion.final_message.map(|it| host.mask(&it));
                    return Conclusion { final_message, ..conclusion };
                }
                Err(failure) => Ending::Failed(failure),
            },
            () = remote::grace_is_over(host) => Ending::Stopped,
        };
        self.reader.end_passage();
        self.pass_on();
        self.notice(remote::UNCONFIRMED);
        Conclusion { briefed: self.reader.answered, ..Conclusion::unheard(ending) }
    }

    async fn see_through(&mut self, mut connection: Connection) -> Result<Conclusion, Failure> {
        let boot = connection.server.boot_id.clone();
        loop {
            match self.follow(&mut connection).await {
                Ok(conclusion) => return Ok(conclusion),
                Err(trouble) => {
                    let lost = self.gateway.failure(trouble).message;
                    self.notice(&format!("{lost}. Connecting again; some events may be missed"));
                }
            }
            connection = self.reconnect().await?;
            if connection.server.boot_id != boot {
                // It may take interrupted work up again by itself, under another id.
                let message = format!("The {} was restarted during the run", self.gateway);
                return Err(Failure::new(FailureKind::Lost, message));
            }
        }
    }

    async fn reconnect(&self) -> Result<Connection, Failure> {
        loop {
            sleep(PAUSE).await;
            let outcome = self.gateway.connect().await.map_err(|it| self.gateway.failure(it));
            if self.last_frame.elapsed().is_ok_and(|absence| absence > ABSENCE_MAX) {
                let message = format!("The {} was out of reach for {ABSENCE_MAX:?}", self.gateway);
                return Err(Failure::new(FailureKind::Lost, message));
            }
            if !outcome.as_ref().is_err_and(|failure| failure.kind == FailureKind::Transient) {
                return outcome;
            }
        }
    }

    /// The request is idempotent: sent again, it gives the run's state and starts nothing.
    async fn follow(&mut self, connection: &mut Connection) -> Result<Conclusion, Trouble> {
        connection.send(AGENT, &self.request.params).await?;
        // An abort that overtook the request would find nothing to stop.
        let (mut acknowledged, mut abort_is_sent) = (false, false);
        loop {
            let frame = tokio::select! {
                biased;
                () = self.host.stopping(), if acknowledged && !abort_is_sent => {
                    (abort_is_sent, self.aborted) = (true, true);
                    let run = json!({"key": self.request.session_key, "runId": self.run});
                    connection.send(ABORT, &run).await?;
                    continue;
                }
                frame = connection.next() => frame?,
            };
            self.last_frame = SystemTime::now();
            let step = self.read(&frame)?;
            self.pass_on();
            match step {
                Step::Listen => {}
                Step::Accepted => acknowledged = true,
                Step::InFlight => {
                    acknowledged = true;
                    connection.send(WAIT, &json!({"runId": self.run})).await?;
                }
                Step::AskAgain => {
                    sleep(PAUSE).await;
                    connection.send(AGENT, &self.request.params).await?;
                }
                Step::End(conclusion) => return Ok(conclusion),
            }
        }
    }

    /// The connection also carries other people's runs, of which nothing is kept.
    fn read(&mut self, frame: &str) -> Result<Step, Trouble> {
        match serde_json::from_str(&self.host.mask(frame)) {
            Ok(Frame::Res(reply)) if reply.id == WAIT => Ok(Step::AskAgain),
            Ok(Frame::Res(reply)) => {
                self.log(frame);
                if reply.id == AGENT { self.read_answer(reply) } else { Ok(Step::Listen) }
            }
            Ok(Frame::Event { event, payload }) if event == AGENT => {
                self.read_activity(frame, payload);
                Ok(Step::Listen)
            }
            _ => Ok(Step::Listen),
        }
    }

    fn read_activity(&mut self, frame: &str, payload: Value) {
        let own = Activity::deserialize(payload).ok().filter(|it| it.run_id == self.run);
        let Some(activity) = own else { return };
        match activity.stream {
            // Each of these repeats the passage so far, and may end with half of a secret.
            Topic::Assistant | Topic::Thinking => self.host.heard(),
            _ => self.log(frame),
        }
        self.reader.observe(activity);
    }

    fn read_answer(&mut self, reply: Reply) -> Result<Step, Trouble> {
        let answer = Option::<Answer>::deserialize(reply.payload)?.unwrap_or_default();
        let step = match answer.status {
            Some(Status::Accepted) => Step::Accepted,
            Some(Status::InFlight) => Step::InFlight,
            // A refusal of the repeat says nothing about the run.
            None if self.accepted => Step::InFlight,
            _ => Step::End(self.reader.conclude(answer, reply.error, self.aborted)),
        };
        self.accepted = true;
        Ok(step)
    }

    fn pass_on(&mut self) {
        let entries = self.reader.entries.drain(..).map(News::Entry);
        let reports = self.reader.reports.drain(..).map(News::Report);
        entries.chain(reports).for_each(|news| news.tell(self.host));
    }

    fn log(&self, frame: &str) {
        self.host.output(Stream::Stdout, format!("{frame}\n").as_bytes());
    }

    fn notice(&self, text: &str) {
        News::Entry(transcript::notice(text)).tell(self.host);
    }
}
