//! One program's time in a run: the agent's, or that of one of the project's commands.

use std::{cell::RefCell, io, path::Path, time::Duration};

use async_trait::async_trait;
use bulldog_adapters::{Child, Conclusion, Host, KitFiles, Program, RunContext};
use bulldog_git::{Error, Setback};
use bulldog_model::adapter::{AdapterOptions, ProcessOptions};
use bulldog_model::spool::{Ending, Exit, Report, Stream, TranscriptEntry};
use bulldog_model::{callback::Callback, failure::FailureKind};
use rustix::process::Signal;

use super::stop::{Stop, past_a_limit};
use super::{Supervisor, keeper::Berth, spool::keep_tail};
use crate::orders::{Project, TimeLimits};

/// How long an adapter has to conclude once its program's processes are gone.
const LAST_WORDS: Duration = Duration::from_secs(10);
const SHELL: &str = "/bin/sh";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Agent,
    Command,
}

/// The supervisor, as an adapter sees it.
struct Shift<'a> {
    supervisor: &'a Supervisor<'a>,
    role: Role,
    berth: Berth<'a>,
    stop: Stop,
    /// The end of a command's output, with both streams in the order in which they came.
    tail: RefCell<String>,
}

impl Supervisor<'_> {
    pub async fn run_agent(&self, context: &RunContext) -> Conclusion {
        self.shift(Role::Agent, &self.orders.options, context, self.orders.limits).await.0
    }

    /// `None` means that it succeeded.
    pub async fn run_command(
        &self,
        project: &Project,
        command: String,
        cwd: &Path,
    ) -> bulldog_git::Result<Option<Setback>> {
        let options =
            AdapterOptions::Process(ProcessOptions { args: vec!["-c".to_owned(), command] });
        let context = RunContext {
            command: Some(SHELL.to_owned()),
            cwd: cwd.to_owned(),
            env: project.env.clone(),
            briefing: String::new(),
            kit: KitFiles::default(),
            ..self.orders.context.clone()
        };
        let limits = self.orders.limits.for_commands(&project.plan);
        let (conclusion, tail) = self.shift(Role::Command, &options, &context, limits).await;
        let status = match (conclusion.ending, conclusion.exit) {
            (Ending::Completed | Ending::Delivered { .. }, _) => return Ok(None),
            (Ending::Stopped, _) => return Err(Error::Halted),
            (Ending::Failed(failure), _) if failure.kind == FailureKind::Timeout => {
                format!("reached its time limit of {}s", project.plan.policy.command_timeout_sec)
            }
            (_, Exit { code: Some(code), .. }) => format!("exited with code {code}"),
            (_, Exit { signal: Some(signal), .. }) => format!("was killed by {signal}"),
            (Ending::Failed(failure), _) => return Err(Error::Command(failure)),
        };
        Ok(Some(Setback { status, tail }))
    }

    /// Returns once the program's processes are gone, with the end of a command's output.
    async fn shift(
        &self,
        role: Role,
        options: &AdapterOptions,
        context: &RunContext,
        limits: TimeLimits,
    ) -> (Conclusion, String) {
        let berth = match self.keeper.berth(context) {
            _ if self.stop.deadline().is_some() || self.mailbox.is_asked_to_stop() => {
                Err(Ending::Stopped)
            }
            berth => berth.map_err(Ending::Failed),
        };
        let shift = match berth {
            Ok(berth) => Shift {
                supervisor: self,
                role,
                berth,
                stop: Stop::new(limits.grace),
                tail: RefCell::default(),
            },
            Err(ending) => return (Conclusion::unheard(ending), String::new()),
        };
        let conclusion = shift.invoke(options, context, limits).await;
        self.keeper.kill_all(&self.spool).await;
        let mut ending = shift.stop.explain(conclusion.ending);
        if let Ending::Failed(failure) = &mut ending {
            failure.message = self.spool.mask(&failure.message);
        }
        (Conclusion { ending, ..conclusion }, shift.tail.into_inner())
    }
}

impl Shift<'_> {
    async fn invoke(
        &self,
        options: &AdapterOptions,
        context: &RunContext,
        limits: TimeLimits,
    ) -> Conclusion {
        let Supervisor { keeper, spool, stop: whole_run, .. } = self.supervisor;
        let adapter = bulldog_adapters::adapter(options);
        let subject = match self.role {
            Role::Agent => "The run",
            Role::Command => "The command",
        };
        let cause = async {
            tokio::select! {
                () = whole_run.begun() => None,
                failure = past_a_limit(subject, limits, spool) => Some(failure),
            }
        };
        let outlast_the_adapter = async {
            keeper.tend(&self.stop, spool).await;
            tokio::time::sleep(LAST_WORDS).await;
        };
        tokio::select! {
            outcome = adapter.invoke(context, self) => {
                outcome.unwrap_or_else(|failure| Conclusion::unheard(Ending::Failed(failure)))
            }
            () = outlast_the_adapter => Conclusion::unheard(Ending::Stopped),
            never = self.stop.begin_on(cause, spool) => match never {},
        }
    }

    fn log(&self, stream: Stream, bytes: &[u8], last: bool) -> String {
        let text = self.supervisor.spool.output(stream, bytes, last);
        if self.role == Role::Command {
            keep_tail(&mut self.tail.borrow_mut(), &text);
        }
        text
    }
}

#[async_trait(?Send)]
impl Host for Shift<'_> {
    fn output(&self, stream: Stream, bytes: &[u8]) -> String {
        self.log(stream, bytes, false)
    }

    fn close(&self, stream: Stream) -> String {
        self.log(stream, &[], true)
    }

    fn mask(&self, text: &str) -> String {
        self.supervisor.spool.mask(text)
    }

    fn heard(&self) {
        self.supervisor.spool.heard();
    }

    fn transcribe(&self, entry: TranscriptEntry) {
        self.supervisor.spool.transcribe(entry);
    }

    fn report(&self, report: Report) {
        self.supervisor.spool.report(&report);
    }

    fn spawn(&self, program: &Program) -> io::Result<Child> {
        let (pid, child) = self.supervisor.keeper.spawn(&self.berth, program)?;
        if self.role == Role::Agent {
            let command = format!("{} {}", program.path.display(), program.args.join(" "));
            self.supervisor.spool.invoked(Some(pid), &command);
        }
        Ok(child)
    }

    fn invoked(&self, target: &str) {
        self.supervisor.spool.invoked(None, target);
    }

    async fn callback(&self, after: u64) -> Callback {
        self.supervisor.post.callback(after).await
    }

    fn signal(&self, signal: Signal) -> bool {
        self.supervisor.keeper.signal(signal)
    }

    async fn stopping(&self) {
        self.stop.begun().await;
    }

    fn stop(&self) {
        self.stop.begin(None);
    }

    fn grace(&self) -> Duration {
        self.stop.grace
    }
}
