//! The `process` adapter: any program. Its exit code decides, unless it writes events that do.

use std::time::Duration;

use async_trait::async_trait;
use bulldog_model::adapter::ProcessOptions;
use bulldog_model::failure::Failure;
use bulldog_model::home::Home;
use bulldog_model::spool::{Report, Stream, TranscriptEntry};
use rustix::process::Signal;
use tokio::time::Instant;

use crate::coding::{Follower, Reader, State, Turn};
use crate::events::{self, Account, EventsFile};
use crate::program::{self, Finish, Input, Listener};
use crate::variables::EVENTS_FILE;
use crate::{Adapter, Check, Conclusion, Host, Program, RunContext, Site, transcript};

const SUBJECT: &str = "The process";
const POLL_EVERY: Duration = Duration::from_millis(250);
/// How many bad lines of the events file are named in the transcript.
const COMPLAINTS_MAX: usize = 10;

pub(crate) struct Process<'a>(pub &'a ProcessOptions);

#[async_trait(?Send)]
impl Adapter for Process<'_> {
    async fn probe(&self, site: &Site, _home: &Home) -> Vec<Check> {
        site.check_program(None)
    }

    async fn invoke(&self, context: &RunContext, host: &dyn Host) -> Result<Conclusion, Failure> {
        let path = program::locate(context.command.as_deref(), &context.env, &context.cwd)?;
        let program = Program::new(path, self.0.args.clone());
        let mut reader = ScriptReader::default();
        let mut script = Script {
            host,
            file: context.env.get(EVENTS_FILE).map(|path| EventsFile::at(path.into())),
            events: Follower::new(
                host,
                &mut reader,
                events::turn(SUBJECT, context.session.as_deref()),
            ),
            poll_at: Instant::now() + POLL_EVERY,
        };
        let briefing = Input::whole(context.briefing.clone());
        let finish = program::run(host, &program, briefing, Signal::TERM, &mut script).await?;
        script.read_file(true);
        Ok(Conclusion { briefed: true, ..script.events.conclude(finish) })
    }
}

/// Shows a program's output as it is, and follows its events file.
struct Script<'a> {
    host: &'a dyn Host,
    /// A project's commands have none.
    file: Option<EventsFile>,
    events: Follower<'a>,
    poll_at: Instant,
}

impl Script<'_> {
    fn read_file(&mut self, last: bool) {
        match self.file.as_mut().map(|file| file.read(last)) {
            Some(Ok(lines)) if !lines.is_empty() => {
                self.host.heard();
                self.events.hear(Stream::Stdout, &self.host.mask(&lines));
            }
            Some(Err(error)) => {
                let text = format!("The events file is no longer read: {error}");
                self.host.transcribe(transcript::notice(&text));
                self.file = None;
            }
            Some(Ok(_)) | None => {}
        }
    }
}

impl Listener for Script<'_> {
    fn hear(&mut self, stream: Stream, text: &str) {
        self.host.transcribe(TranscriptEntry::Output { stream, text: text.to_owned() });
    }

    fn poll_at(&self) -> Option<Instant> {
        self.file.as_ref().and(Some(self.poll_at))
    }

    fn poll(&mut self) {
        self.read_file(false);
        self.poll_at = Instant::now() + POLL_EVERY;
    }

    fn overdue_at(&self) -> Option<Instant> {
        self.events.overdue_at()
    }
}

/// A bad line costs a script only that line.
#[derive(Default)]
pub(crate) struct ScriptReader {
    account: Account,
    instrumented: bool,
    bad_lines: usize,
}

impl Reader for ScriptReader {
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()> {
        match self.account.enter(line, turn) {
            Ok(()) if self.instrumented => {}
            Ok(()) => {
                self.instrumented = true;
                turn.report(Report::Instrumented);
            }
            Err(problem) => {
                self.bad_lines += 1;
                if self.bad_lines <= COMPLAINTS_MAX {
                    turn.show(transcript::notice(&format!("Skipped an event: {problem}")));
                }
            }
        }
        Ok(())
    }

    fn end(&mut self, finish: &Finish, turn: &mut Turn) {
        match finish.exit.code {
            _ if finish.interrupted || turn.state != State::Working => {}
            Some(0) => turn.succeed(),
            _ => turn.fail(finish.crash(SUBJECT)),
        }
    }
}
