//! The `cursor` adapter. It follows Cursor's documentation and published recordings, and has not
//! been run against the tool, which cannot be pointed at a mock model.

mod events;
mod reader;
#[cfg(test)]
mod tests;

use bulldog_model::adapter::{AdapterKind, CursorOptions};
use bulldog_model::failure::Failure;

use crate::coding::{CodingTool, CommandLine, Job, Reader, flag};
use crate::tools::{Installation, SignIn, ToolError};
use crate::{ToolState, variables, variables::Variables};

const KEY: &str = "CURSOR_API_KEY";

pub(crate) struct Cursor<'a>(pub &'a CursorOptions);

impl CodingTool for Cursor<'_> {
    fn kind(&self) -> AdapterKind {
        AdapterKind::Cursor
    }

    fn installer(&self) -> &'static str {
        "curl https://cursor.com/install -fsS | bash"
    }

    fn default_command(&self) -> &'static str {
        "agent"
    }

    fn has_common_name(&self) -> bool {
        true
    }

    fn passes_on(&self, _server: &Variables, _own: &Variables) -> Vec<&'static str> {
        vec![KEY, "CURSOR_CONFIG_DIR"]
    }

    fn state(&self, env: &Variables) -> Vec<ToolState> {
        let folder = variables::folder(env, "CURSOR_CONFIG_DIR", ".cursor");
        Vec::from_iter(folder.map(|folder| ToolState {
            folder,
            writable: &["chats", "projects"],
            private: &[],
            settings_files: &[("hooks.json", "{ }\n"), ("mcp.json", "{ }\n")],
            settings_folders: &["agents", "commands", "hooks", "rules", "skills"],
        }))
    }

    /// Cursor takes MCP servers and skills only from the user's own files, which are left alone.
    fn command_line(&self, job: &Job) -> Result<CommandLine, Failure> {
        let mut args = ["-p", "--output-format", "stream-json", "--force", "--trust"]
            .map(String::from)
            .to_vec();
        args.push(format!("--workspace={}", job.context.cwd.display()));
        let flags =
            [flag("model", job.model), flag("mode", self.0.mode), flag("resume", job.session)];
        args.extend(flags.into_iter().flatten());
        let skills = job.context.kit.skills_in_words();
        let preamble = [job.instructions.clone()].into_iter().chain(skills).collect();
        Ok(CommandLine { args, preamble, ..CommandLine::default() })
    }

    fn reader(&self, job: &Job) -> Box<dyn Reader> {
        Box::new(reader::CursorReader::new(job.model))
    }

    fn powers(&self) -> String {
        match self.0.mode {
            Some(mode) => format!("It is kept to Cursor's {mode} mode."),
            None => "It may edit files and run any command, as you and without asking.".to_owned(),
        }
    }

    fn resume_args(&self, session: &str, model: Option<&str>) -> Vec<String> {
        [flag("resume", Some(session)), flag("model", model)].into_iter().flatten().collect()
    }

    fn sign_in(&self, installation: &Installation) -> Result<SignIn, ToolError> {
        if installation.first_set(&[KEY]).is_some() {
            return Ok(SignIn::SignedIn { account: format!("the API key from {KEY}") });
        }
        installation.ask(&["status"], |answer| {
            let said = format!("{}{}", answer.stdout, answer.stderr).to_lowercase();
            if reader::is_signed_out(&said) {
                return Some(SignIn::SignedOut {
                    hint: format!("run `agent login`, or set {KEY}"),
                });
            }
            let account = "your Cursor account".to_owned();
            said.contains("logged in").then_some(SignIn::SignedIn { account })
        })
    }
}
