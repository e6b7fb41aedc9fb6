//! The conformance kit: puts a plugin through a run, a lost session and a stop, with no server.

use std::fs::{self, File};
use std::{io, path::Path, time::Duration};

use bulldog_model::adapter::{Level, Settings};
use bulldog_model::{plugin::PROTOCOL, text};
use tokio::time::timeout;

use super::{Order, Package, too_long};
use crate::coding::lines::Line;
use crate::events::{Event, Trouble};
use crate::transcript::SUMMARY_MAX;
use crate::variables::{self, Variables};
use crate::{Check, Program, trial::Trial};

const SHORT_TASK: &str =
    "This is a test of your adapter. Answer with one word, and do nothing else.";
const LONG_TASK: &str = "This is a test of your adapter. Run `sleep 600`, and wait for it to end.";
const UNKNOWN_SESSION: &str = "00000000-0000-4000-8000-000000000000";

pub struct Exam<'a> {
    pub package: &'a Package,
    /// As an agent would have them, with the manifest's defaults.
    pub settings: Settings,
    pub env: Variables,
    /// How long a short task may take.
    pub patience: Duration,
    /// How long the plugin may take to exit once it has finished, or has been told to stop.
    pub grace: Duration,
}

/// What the plugin did, from one start to its end.
#[derive(Default)]
struct Conduct {
    events: usize,
    session: bool,
    usage: bool,
    /// Its first `result` or `failure`.
    verdict: Option<Result<(), (Trouble, String)>>,
    /// The first way in which it broke the protocol.
    fault: Option<String>,
    /// How it exited, if it did so in time.
    exit: Option<String>,
}

impl Exam<'_> {
    /// It blocks, and gives `None` on Ctrl-C. `scratch` is an empty folder for the plugin to work in.
    pub fn hold(&self, scratch: &Path) -> io::Result<Option<Vec<Check>>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let unstarted = |error| vec![Check::fail("start", error, "check its #! line")];
        Ok(runtime.block_on(async {
            tokio::select! {
                checks = self.checks(scratch) => Some(checks.unwrap_or_else(unstarted)),
                _ = tokio::signal::ctrl_c() => None,
            }
        }))
    }

    async fn checks(&self, scratch: &Path) -> io::Result<Vec<Check>> {
        let run = self.run(scratch, None).await?;
        let mut checks = vec![self.judge_start(&run), self.judge_report(&run)];
        let mut fault = run.fault;
        if run.session {
            let resumed = self.run(scratch, Some(UNKNOWN_SESSION)).await?;
            checks.push(judge_resume(&resumed));
            fault = fault.or(resumed.fault);
        }
        let stopped = self.stop(scratch).await?;
        checks.push(self.judge_stop(&stopped));
        checks.push(match fault.or(stopped.fault) {
            Some(fault) => Check::fail("output", fault, "print only events, and log to stderr"),
            None => Check::pass("output", "every line was an event"),
        });
        Ok(checks)
    }

    async fn run(&self, scratch: &Path, session: Option<&str>) -> io::Result<Conduct> {
        let mut trial = self.start(scratch, SHORT_TASK, session).await?;
        let mut conduct = Conduct::default();
        let working = conduct.listen(&mut trial, |it| it.verdict.is_some());
        if timeout(self.patience, working).await.is_ok() {
            self.see_off(trial, &mut conduct, scratch).await;
        }
        Ok(conduct)
    }

    async fn stop(&self, scratch: &Path) -> io::Result<Conduct> {
        let mut trial = self.start(scratch, LONG_TASK, None).await?;
        let mut conduct = Conduct::default();
        // A plugin need say nothing while it works, so its first event is not waited for long.
        timeout(self.grace, conduct.listen(&mut trial, |it| it.events > 0)).await.ok();
        trial.say(&Order::Stop).await;
        self.see_off(trial, &mut conduct, scratch).await;
        Ok(conduct)
    }

    async fn start(
        &self,
        scratch: &Path,
        briefing: &str,
        session: Option<&str>,
    ) -> io::Result<Trial> {
        let mut program = Program::new(self.package.command.clone(), Vec::new());
        program.env = variables::for_command(&variables::current(), self.env.clone());
        // With BULLDOG_HOME here, its calls of `bulldog` cannot reach the user's own server.
        let folders = ["AGENT_HOME", "BULLDOG_HOME", "TMPDIR"];
        program.env.extend(folders.map(|name| (name.to_owned(), scratch.display().to_string())));
        let mut trial =
            Trial::start(&program, scratch, File::create(scratch.join("stderr"))?.into())?;
        let settings = &self.settings;
        let start =
            Order::Start { protocol: PROTOCOL, briefing, instructions: "", session, settings };
        timeout(self.patience, trial.say(&start)).await.ok();
        Ok(trial)
    }

    async fn see_off(&self, mut trial: Trial, conduct: &mut Conduct, scratch: &Path) {
        trial.hang_up();
        let exit = async {
            conduct.listen(&mut trial, |_| false).await;
            trial.exit().await
        };
        if let Ok(Ok(status)) = timeout(self.grace, exit).await {
            let stderr = fs::read(scratch.join("stderr")).unwrap_or_default();
            let stderr = String::from_utf8_lossy(&stderr);
            let last = stderr.trim().lines().next_back().map(|it| text::gist(it, SUMMARY_MAX));
            conduct.exit = Some(last.map_or(status.to_string(), |it| format!("{status}; {it}")));
        }
    }

    fn judge_start(&self, run: &Conduct) -> Check {
        let fail =
            |detail| Check::fail("start", detail, "read one line of stdin, and flush each event");
        match (run.events, &run.exit) {
            (0, Some(exit)) => fail(format!("it ended with no event ({exit})")),
            (0, None) => fail(format!("it gave no event within {:?}", self.patience)),
            (events, _) => {
                Check::pass("start", format!("it gave {}", text::count(events as u64, "event")))
            }
        }
    }

    fn judge_report(&self, run: &Conduct) -> Check {
        let fail = |detail: &str, hint| Check::fail("report", detail, hint);
        let instrumented = self.package.manifest.level == Level::Instrumented;
        match (&run.verdict, &run.exit) {
            (None, exit) => {
                let how =
                    exit.clone().unwrap_or(format!("still running after {:?}", self.patience));
                fail(&format!("it gave no result ({how})"), "end with a `result` or a `failure`")
            }
            (Some(Err((_, message))), _) => {
                fail(&format!("it failed: {message}"), "give it what it needs with --set and --env")
            }
            (Some(Ok(())), None) => fail("it went on after its result", "exit after the result"),
            (Some(Ok(())), Some(_)) if instrumented && !run.usage => {
                fail("it gave no usage", "print `usage`, or declare the level `reports_status`")
            }
            (Some(Ok(())), Some(_)) => Check::pass("report", "it gave a result, and exited"),
        }
    }

    fn judge_stop(&self, stopped: &Conduct) -> Check {
        match (&stopped.exit, &stopped.verdict) {
            (None, _) => {
                let detail = format!("it was still running {:?} after the stop", self.grace);
                Check::fail(
                    "stop",
                    detail,
                    "go on reading stdin while it works, and exit on `stop`",
                )
            }
            (Some(_), Some(_)) => {
                Check::warn("stop", "it ended by itself, so the stop is untested")
            }
            (Some(_), None) => Check::pass("stop", "it exited when told to"),
        }
    }
}

fn judge_resume(resumed: &Conduct) -> Check {
    if let Some(Err((Trouble::SessionUnusable, _))) = resumed.verdict {
        return Check::pass("resume", "it refused a session that it does not know");
    }
    let hint = "answer with a `failure` of the kind `session_unusable`";
    Check::fail("resume", "it did not refuse a session that it does not know", hint)
}

impl Conduct {
    /// Until it has heard `enough`, or stdout ends.
    async fn listen(&mut self, trial: &mut Trial, enough: fn(&Self) -> bool) {
        while !enough(self)
            && let Some(line) = trial.hear().await
        {
            let noted = match line {
                Line::Whole(line) => Event::read(&line).and_then(|(event, _)| self.note(event)),
                Line::TooLong => Err(too_long()),
            };
            self.fault = self.fault.take().or(noted.err());
        }
    }

    fn note(&mut self, event: Event) -> Result<(), String> {
        self.events += 1;
        match event {
            Event::Result { .. } | Event::Failure { .. } if self.verdict.is_some() => {
                return Err("it gave more than one `result` or `failure`".to_owned());
            }
            Event::Result { .. } => self.verdict = Some(Ok(())),
            Event::Failure { kind, message, .. } => {
                self.verdict = Some(Err((kind, text::gist(&message, SUMMARY_MAX))));
            }
            Event::Session { .. } => self.session = true,
            Event::Usage(_) => self.usage = true,
            _ => {}
        }
        Ok(())
    }
}
