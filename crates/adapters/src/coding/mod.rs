//! What all coding tools share: a prompt on stdin, and one event a line on stdout.
//!
//! A tool's own module holds only its command line, its events and its failures.

mod driver;
mod follower;
pub(crate) mod kit;
pub(crate) mod lines;
pub(crate) mod prompt;
pub(crate) mod providers;
#[cfg(test)]
pub(crate) mod replay;
pub(crate) mod tally;
mod turn;

use bulldog_model::{adapter::AdapterKind, failure::Failure};
use rustix::process::Signal;

use crate::tools::{Installation, SignIn, ToolError};
use crate::{RunContext, ToolState, program::Finish, variables::Variables};
pub(crate) use driver::{Driver, drive};
pub(crate) use follower::Follower;
pub(crate) use turn::{State, Turn};

/// How many unfinished tool calls a reader remembers.
pub(crate) const OPEN_CALLS_MAX: usize = 256;

pub(crate) trait CodingTool {
    fn kind(&self) -> AdapterKind;

    fn default_command(&self) -> &'static str;

    /// The shell command that installs it.
    fn installer(&self) -> &'static str;

    /// Whether a command of that name may well be some other program.
    fn has_common_name(&self) -> bool {
        false
    }

    /// See [`crate::Adapter::passes_on`]. The network's variables are passed on for every tool.
    fn passes_on(&self, server: &Variables, own: &Variables) -> Vec<&'static str>;

    fn state(&self, env: &Variables) -> Vec<ToolState>;

    /// Files that it names are added to the kit.
    fn command_line(&self, job: &Job) -> Result<CommandLine, Failure>;

    /// Keeps it from reading commands of its own into the prompt.
    fn quote(&self, prompt: String) -> String {
        prompt
    }

    fn reader(&self, job: &Job) -> Box<dyn Reader>;

    /// The signal on which it ends its own commands, and prints what it has used.
    fn polite_stop(&self) -> Signal {
        Signal::INT
    }

    /// One sentence on what an agent with these settings may do.
    fn powers(&self) -> String;

    /// The arguments that open a session for a person.
    fn resume_args(&self, session: &str, model: Option<&str>) -> Vec<String>;

    /// Finds out who is signed in, without calling a model.
    fn sign_in(&self, installation: &Installation) -> Result<SignIn, ToolError>;
}

/// One run, as a tool needs to know it.
pub(crate) struct Job<'a> {
    pub context: &'a RunContext,
    pub model: Option<&'a str>,
    /// The session to resume.
    pub session: Option<&'a str>,
    /// What to add to the system prompt.
    pub instructions: String,
}

#[derive(Default)]
pub(crate) struct CommandLine {
    pub args: Vec<String>,
    /// What must follow the agent's `extraArgs`.
    pub last: Vec<String>,
    /// Set on top of the run's environment.
    pub env: Variables,
    /// Passages to put before the prompt, for what the tool has no other way of being told.
    pub preamble: Vec<String>,
}

/// `--name=value`, if there is a value. Joined so, it cannot be taken for another flag.
pub(crate) fn flag(name: &str, value: Option<impl std::fmt::Display>) -> Option<String> {
    value.map(|value| format!("--{name}={value}"))
}

/// Follows one run of a tool through its events.
pub(crate) trait Reader {
    /// An error means that the line is not an event. It is then shown as plain output.
    fn read(&mut self, line: &str, turn: &mut Turn) -> serde_json::Result<()>;

    /// A line has been left out for its length.
    fn too_long(&mut self, turn: &mut Turn) {
        let text = format!("Skipped a line of over {} MB", lines::LINE_MAX >> 20);
        turn.show(crate::transcript::notice(&text));
    }

    /// See [`crate::program::Listener::ask_to_stop`].
    fn ask_to_stop(&mut self) -> bool {
        false
    }

    /// Reads what the tool has written to files of its own, which no host has yet masked.
    fn catch_up(&mut self, _mask: &dyn Fn(&str) -> String, _turn: &mut Turn) {}

    /// The last word, once the tool has exited: for what only its exit or its stderr can tell.
    fn end(&mut self, _finish: &Finish, _turn: &mut Turn) {}
}
