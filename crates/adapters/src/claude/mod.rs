//! The `claude_local` adapter: the user's own Claude Code.

mod events;
mod failures;
mod permissions;
mod reader;
mod sign_in;
mod state;
#[cfg(test)]
mod tests;
mod usage;

use bulldog_model::adapter::{AdapterKind, ClaudeOptions};
use bulldog_model::failure::Failure;
use serde_json::json;

use crate::coding::{CodingTool, CommandLine, Job, Reader, flag};
use crate::context::MCP_SERVER;
use crate::tools::{Installation, SignIn, ToolError};
use crate::{Program, ToolState, variables::Variables};
use permissions::Permissions;

pub(crate) struct Claude<'a>(pub &'a ClaudeOptions);

impl Claude<'_> {
    fn permissions(&self) -> Permissions<'_> {
        Permissions::of(self.0, rustix::process::getuid().is_root())
    }

    /// The arguments that a person's session shares with a run.
    fn session_args(&self, session: Option<&str>, model: Option<&str>) -> Vec<String> {
        [flag("resume", session), flag("model", model), flag("effort", self.0.effort.as_ref())]
            .into_iter()
            .flatten()
            .collect()
    }
}

impl CodingTool for Claude<'_> {
    fn kind(&self) -> AdapterKind {
        AdapterKind::ClaudeLocal
    }

    fn installer(&self) -> &'static str {
        "npm install -g @anthropic-ai/claude-code"
    }

    fn default_command(&self) -> &'static str {
        "claude"
    }

    fn passes_on(&self, server: &Variables, own: &Variables) -> Vec<&'static str> {
        sign_in::variables(server, own)
    }

    fn state(&self, env: &Variables) -> Vec<ToolState> {
        state::of(env).into_iter().collect()
    }

    fn command_line(&self, job: &Job) -> Result<CommandLine, Failure> {
        let ClaudeOptions { chrome, max_turns_per_run, .. } = self.0;
        let mut args =
            ["-p", "--output-format", "stream-json", "--verbose"].map(String::from).to_vec();
        args.extend(self.session_args(job.session, job.model));
        args.extend(self.permissions().args());
        args.extend(chrome.map(|on| if on { "--chrome" } else { "--no-chrome" }.to_owned()));
        args.extend(flag("max-turns", max_turns_per_run.filter(|turns| *turns > 0)));
        args.extend(flag("max-budget-usd", job.context.allowance_usd));
        args.extend(kit_args(job)?);
        args.extend(job.context.mcp().iter().flat_map(mcp_args));
        Ok(CommandLine { args, ..CommandLine::default() })
    }

    fn reader(&self, _job: &Job) -> Box<dyn Reader> {
        Box::new(reader::ClaudeReader::new())
    }

    fn powers(&self) -> String {
        self.permissions().in_words()
    }

    fn resume_args(&self, session: &str, model: Option<&str>) -> Vec<String> {
        self.session_args(Some(session), model)
    }

    fn sign_in(&self, installation: &Installation) -> Result<SignIn, ToolError> {
        installation.ask(&["auth", "status"], |answer| sign_in::read(&answer.stdout))
    }
}

fn kit_args(job: &Job) -> Result<Vec<String>, Failure> {
    let kit = &job.context.kit;
    let instructions = kit.write("system-prompt.md", &job.instructions)?;
    let mut args = vec![
        format!("--append-system-prompt-file={}", instructions.display()),
        // Otherwise a resumed session keeps the instructions that it started with.
        "--system-prompt-snapshot=off".to_owned(),
    ];
    if !kit.skills.is_empty() || kit.instructions.is_some() {
        // Claude Code looks for this in each added directory.
        kit.link_skills(".claude/skills")?;
        args.push(format!("--add-dir={}", kit.folder.display()));
        args.extend(kit.skills.iter().map(|slug| format!("--allowedTools=Skill({slug})")));
    }
    Ok(args)
}

/// The server is added to the user's own, and inherits the run's variables. It is allowed by
/// name, however little else is.
fn mcp_args(server: &Program) -> [String; 2] {
    let server = json!({"command": server.path.to_string_lossy(), "args": server.args});
    let config = json!({"mcpServers": {MCP_SERVER: server}});
    [format!("--mcp-config={config}"), format!("--allowedTools=mcp__{MCP_SERVER}")]
}
