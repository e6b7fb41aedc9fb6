//! The `claude_local` adapter: the user's own Claude Code.

mod events;
mod failures;
mod kit;
mod permissions;
mod reader;
mod sign_in;
mod state;
#[cfg(test)]
mod tests;
mod usage;

use bulldog_model::adapter::ClaudeOptions;
use bulldog_model::failure::Failure;

use crate::coding::{CodingTool, Reader, prompt};
use crate::{RunContext, ToolState, tools::SignIn, variables::Variables};
use permissions::Permissions;

pub(crate) struct Claude(pub ClaudeOptions);

impl Claude {
    fn permissions(&self) -> Permissions<'_> {
        Permissions::of(&self.0, rustix::process::getuid().is_root())
    }

    /// The arguments that a person's session shares with a run. A value is joined to its flag, so
    /// that it cannot be taken for another flag.
    fn session_args(&self, session: Option<&str>) -> Vec<String> {
        let ClaudeOptions { model, effort, .. } = &self.0;
        [("resume", session), ("model", model.as_deref()), ("effort", effort.as_deref())]
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("--{flag}={}", value?)))
            .collect()
    }
}

impl CodingTool for Claude {
    fn name(&self) -> &'static str {
        "Claude Code"
    }

    fn default_command(&self) -> &'static str {
        "claude"
    }

    fn passes_on(&self, server: &Variables, own: &Variables) -> Vec<&'static str> {
        sign_in::variables(server, own)
    }

    fn state(&self, env: &Variables) -> Option<ToolState> {
        state::of(env)
    }

    fn args(&self, context: &RunContext) -> Result<Vec<String>, Failure> {
        let options = &self.0;
        let mut args =
            ["-p", "--output-format", "stream-json", "--verbose"].map(String::from).to_vec();
        args.extend(self.session_args(context.session.as_deref()));
        args.extend(self.permissions().args());
        args.extend(
            options.chrome.map(|on| if on { "--chrome" } else { "--no-chrome" }.to_owned()),
        );
        let turns = options.max_turns_per_run.filter(|turns| *turns > 0);
        args.extend(turns.map(|turns| format!("--max-turns={turns}")));
        args.extend(kit::args(context, options.instructions_file_path.as_deref())?);
        args.extend(options.extra_args.iter().cloned());
        Ok(args)
    }

    fn prompt(&self, context: &RunContext) -> String {
        let ClaudeOptions { bootstrap_prompt_template, prompt_template, .. } = &self.0;
        prompt::compose(context, bootstrap_prompt_template.as_deref(), prompt_template.as_deref())
    }

    fn reader(&self, context: &RunContext) -> Box<dyn Reader> {
        Box::new(reader::ClaudeReader::new(context.session.is_some()))
    }

    fn powers(&self) -> String {
        self.permissions().in_words()
    }

    fn resume_args(&self, session: &str) -> Vec<String> {
        self.session_args(Some(session))
    }

    fn sign_in_args(&self) -> &'static [&'static str] {
        &["auth", "status"]
    }

    fn read_sign_in(&self, answer: &str) -> Option<SignIn> {
        sign_in::read(answer)
    }
}
