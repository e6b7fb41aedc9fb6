//! The driver that all coding tools share: a prompt on stdin, and one event a line on stdout.
//!
//! A tool's own module holds only its command line, its events and its failures.

mod lines;
pub(crate) mod prompt;

use async_trait::async_trait;
use bulldog_model::failure::Failure;
use bulldog_model::spool::{Ending, Report, Stream, TranscriptEntry};
use rustix::process::Signal;
use tokio::time::Instant;

use crate::program::{self, Finish, Listener};
use crate::tools::SignIn;
use crate::variables::{NETWORK, Variables};
use crate::{Adapter, Conclusion, Host, Level, Program, RunContext, ToolState};
use lines::{Line, Lines};

pub(crate) trait CodingTool: Send + Sync {
    /// The name that people know it by.
    fn name(&self) -> &'static str;

    fn default_command(&self) -> &'static str;

    /// See [`Adapter::passes_on`]. The network's variables are passed on for every tool.
    fn passes_on(&self, server: &Variables, own: &Variables) -> Vec<&'static str>;

    fn state(&self, env: &Variables) -> Option<ToolState>;

    /// The command line. Files that it names are written to the kit's folder.
    fn args(&self, context: &RunContext) -> Result<Vec<String>, Failure>;

    fn prompt(&self, context: &RunContext) -> String;

    fn reader(&self, context: &RunContext) -> Box<dyn Reader>;

    /// One sentence on what an agent with these settings may do.
    fn powers(&self) -> String;

    /// The arguments that open a session for a person.
    fn resume_args(&self, session: &str) -> Vec<String>;

    /// The arguments that ask who is signed in, without calling a model.
    fn sign_in_args(&self) -> &'static [&'static str];

    fn read_sign_in(&self, answer: &str) -> Option<SignIn>;
}

/// Follows one run of a tool through its events.
pub(crate) trait Reader {
    /// `None` if the line is not an event.
    fn read(&mut self, line: &str, turn: &mut Turn) -> Option<Vec<News>>;
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum News {
    Entry(TranscriptEntry),
    Report(Report),
}

/// What a tool's events have shown so far.
#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub state: State,
    /// The model has replied, so it was given the prompt.
    pub answered: bool,
    pub final_message: Option<String>,
    pub permission_denials: Vec<String>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) enum State {
    #[default]
    Working,
    /// The tool has printed its final event, and should now exit.
    Ended(Result<(), Failure>),
    /// The tool is still trying something that cannot work.
    Hopeless(Failure),
}

pub(crate) struct Driver(pub Box<dyn CodingTool>);

#[async_trait(?Send)]
impl Adapter for Driver {
    fn level(&self) -> Level {
        Level::Instrumented
    }

    fn passes_on(&self, server: &Variables, own: &Variables) -> Vec<&'static str> {
        [NETWORK, &self.0.passes_on(server, own)].concat()
    }

    fn state(&self, env: &Variables) -> Option<ToolState> {
        self.0.state(env)
    }

    async fn invoke(&self, context: &RunContext, host: &dyn Host) -> Result<Conclusion, Failure> {
        let tool = &self.0;
        let command = context.command.as_deref().unwrap_or(tool.default_command());
        let path = program::locate(Some(command), &context.env, &context.cwd)?;
        let program = Program { path, args: tool.args(context)? };
        let mut events = Events {
            host,
            reader: tool.reader(context),
            lines: Lines::default(),
            turn: Turn::default(),
            overdue_at: None,
        };
        // SIGINT lets a tool end its own commands and print what it has used.
        let finish =
            program::run(host, &program, &tool.prompt(context), Signal::INT, &mut events).await?;
        // The last line may lack its newline.
        events.hear(Stream::Stdout, "\n");
        Ok(conclude(tool.name(), events.turn, finish))
    }
}

/// The final event decides, never the exit code: tools exit 0 after failing, and hang after success.
fn conclude(tool: &str, turn: Turn, finish: Finish) -> Conclusion {
    let ending = match turn.state {
        State::Ended(Ok(())) => Ending::Completed,
        _ if finish.interrupted => Ending::Stopped,
        State::Ended(Err(failure)) | State::Hopeless(failure) => Ending::Failed(failure),
        State::Working => Ending::Failed(finish.crash(&format!("{tool} gave no result and"))),
    };
    Conclusion {
        ending,
        exit: finish.exit,
        briefed: turn.answered,
        final_message: turn.final_message,
        permission_denials: turn.permission_denials,
    }
}

struct Events<'a> {
    host: &'a dyn Host,
    reader: Box<dyn Reader>,
    lines: Lines,
    turn: Turn,
    overdue_at: Option<Instant>,
}

impl Events<'_> {
    fn interpret(&mut self, line: Line) -> Vec<News> {
        match line {
            Line::Whole(line) => self.reader.read(&line, &mut self.turn).unwrap_or_else(|| {
                let text = excerpt(&line) + "\n";
                vec![News::Entry(TranscriptEntry::Output { stream: Stream::Stdout, text })]
            }),
            Line::TooLong => {
                vec![notice(format!("Skipped a line of over {} MB", lines::LINE_MAX >> 20))]
            }
        }
    }
}

impl Listener for Events<'_> {
    fn hear(&mut self, stream: Stream, text: &str) {
        if stream == Stream::Stderr {
            return self.host.transcribe(TranscriptEntry::Output { stream, text: text.to_owned() });
        }
        for line in self.lines.push(text) {
            for news in self.interpret(line) {
                match news {
                    News::Entry(entry) => self.host.transcribe(entry),
                    News::Report(report) => self.host.report(report),
                }
            }
            self.overdue_at = match self.turn.state {
                State::Working => None,
                State::Ended(_) => self.overdue_at.or(Some(Instant::now() + self.host.grace())),
                State::Hopeless(_) => Some(Instant::now()),
            };
        }
    }

    fn overdue_at(&self) -> Option<Instant> {
        self.overdue_at
    }
}

/// The most bytes of one text in the transcript. The log has the rest.
pub(crate) const EXCERPT_MAX: usize = 32 * 1024;

pub(crate) fn excerpt(text: &str) -> String {
    match text.split_at(text.floor_char_boundary(EXCERPT_MAX)) {
        (whole, "") => whole.to_owned(),
        (head, rest) => format!("{head}\n[{} more bytes are in the run's log]", rest.len()),
    }
}

pub(crate) fn notice(text: String) -> News {
    News::Entry(TranscriptEntry::Notice { text })
}
