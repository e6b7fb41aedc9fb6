//! The `codex_local` adapter: the user's own Codex.

mod events;
mod failures;
mod home;
mod reader;
mod rollout;
mod settings;
#[cfg(test)]
mod tests;

use bulldog_model::adapter::{AdapterKind, CodexOptions};
use bulldog_model::failure::Failure;

use crate::coding::{CodingTool, CommandLine, Job, Reader, Turn, flag};
use crate::tools::{Installation, SignIn, ToolError};
use crate::{ToolState, variables, variables::Variables};

const CREDENTIALS: &[&str] = &["CODEX_API_KEY", "OPENAI_API_KEY"];
/// Not all of `CODEX_*`: a server started from inside Codex would hand on that session.
const SETTINGS: &[&str] = &[
    "CODEX_HOME",
    "CODEX_CA_CERTIFICATE",
    "OPENAI_BASE_URL",
    "OPENAI_ORGANIZATION",
    "OPENAI_PROJECT",
];

/// Names what Codex said about a failure, when it is run by way of another protocol.
pub(crate) fn failure(said: &str, turn: &Turn) -> Failure {
    failures::of_turn(said, jiff::tz::TimeZone::system(), turn)
}

pub(crate) struct Codex<'a>(pub &'a CodexOptions);

impl Codex<'_> {
    fn is_unchecked(&self) -> bool {
        self.0.dangerously_bypass_approvals_and_sandbox != Some(false)
    }
}

impl CodingTool for Codex<'_> {
    fn kind(&self) -> AdapterKind {
        AdapterKind::CodexLocal
    }

    fn installer(&self) -> &'static str {
        "npm install -g @openai/codex"
    }

    fn default_command(&self) -> &'static str {
        "codex"
    }

    fn passes_on(&self, _server: &Variables, own: &Variables) -> Vec<&'static str> {
        [SETTINGS, variables::unless_own(CREDENTIALS, own)].concat()
    }

    fn state(&self, env: &Variables) -> Vec<ToolState> {
        home::state(env).into_iter().collect()
    }

    fn command_line(&self, job: &Job) -> Result<CommandLine, Failure> {
        let context = job.context;
        let mut args = ["exec", "--json", "--skip-git-repo-check"].map(String::from).to_vec();
        // Without it a resumed thread works where it began.
        args.push(format!("--cd={}", context.cwd.display()));
        args.extend(flag("model", job.model));
        args.extend(settings::of_model(self.0));
        args.extend(settings::of_shell());
        args.extend(context.mcp().as_ref().map(settings::mcp_server));
        match self.is_unchecked() {
            true => args.push("--dangerously-bypass-approvals-and-sandbox".to_owned()),
            false => args.extend(settings::own_sandbox(context)),
        }
        let resume = job.session.into_iter().flat_map(|thread| ["resume", "--", thread]);
        let last = resume.chain(["-"]).map(String::from).collect();
        // A thread keeps its first system prompt, and skills are found only in the user's folders.
        let preamble =
            [job.instructions.clone()].into_iter().chain(context.kit.skills_in_words()).collect();
        Ok(CommandLine { args, last, preamble, ..CommandLine::default() })
    }

    fn reader(&self, job: &Job) -> Box<dyn Reader> {
        Box::new(reader::CodexReader::new(job.session, job.model, &job.context.env))
    }

    fn powers(&self) -> String {
        match self.is_unchecked() {
            true => "It may edit files, run any command and use your MCP tools, as you and without asking.",
            false => "It may run commands in Codex's own sandbox, which write only to its workspace.",
        }
        .to_owned()
    }

    fn resume_args(&self, session: &str, model: Option<&str>) -> Vec<String> {
        let settings = flag("model", model).into_iter().chain(settings::of_model(self.0));
        let thread = ["--", session].map(String::from);
        ["resume".to_owned()].into_iter().chain(settings).chain(thread).collect()
    }

    fn sign_in(&self, installation: &Installation) -> Result<SignIn, ToolError> {
        home::sign_in(installation)
    }
}
