//! The `gemini_local` adapter: the user's own Gemini CLI.

mod events;
mod failures;
mod home;
mod reader;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use bulldog_model::{adapter::AdapterKind, failure::Failure};
use serde_json::json;

use crate::coding::{CodingTool, CommandLine, Job, Reader, flag};
use crate::context::MCP_SERVER;
use crate::tools::{Installation, SignIn, ToolError};
use crate::variables::{self, Variables};
use crate::{Program, ToolState};

const CREDENTIALS: &[&str] = &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_*"];
const SETTINGS: &[&str] = &[
    home::VARIABLE,
    "GEMINI_CLI_SYSTEM_*",
    "GEMINI_MODEL",
    "GEMINI_TELEMETRY_*",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_CLOUD_*",
    "GOOGLE_GEMINI_BASE_URL",
    "GOOGLE_GENAI_API_VERSION",
    "GOOGLE_VERTEX_BASE_URL",
];
/// Its file tools reach only the working directory, and the folders that it is told of.
const OTHER_FOLDERS: &[&str] = &["AGENT_HOME", "BULLDOG_INSTRUCTIONS_DIR", "TMPDIR"];

pub(crate) struct Gemini;

impl CodingTool for Gemini {
    fn kind(&self) -> AdapterKind {
        AdapterKind::GeminiLocal
    }

    fn installer(&self) -> &'static str {
        "npm install -g @google/gemini-cli"
    }

    fn default_command(&self) -> &'static str {
        "gemini"
    }

    fn passes_on(&self, _server: &Variables, own: &Variables) -> Vec<&'static str> {
        [SETTINGS, variables::unless_own(CREDENTIALS, own)].concat()
    }

    fn state(&self, env: &Variables) -> Vec<ToolState> {
        home::state(env).into_iter().collect()
    }

    fn command_line(&self, job: &Job) -> Result<CommandLine, Failure> {
        let fixed = ["--output-format=stream-json", "--approval-mode=yolo", "--skip-trust"];
        let mut args = fixed.map(String::from).to_vec();
        args.extend([flag("resume", job.session), flag("model", job.model)].into_iter().flatten());
        let folders = variables::select(&job.context.env, OTHER_FOLDERS).into_values();
        args.extend(folders.map(|folder| format!("--include-directories={folder}")));
        let home = home::for_run(&job.context.env, &extension(job)?)?;
        let mut env = unattended();
        env.insert(home::VARIABLE.to_owned(), home.display().to_string());
        Ok(CommandLine { args, env, ..CommandLine::default() })
    }

    fn quote(&self, prompt: String) -> String {
        without_file_references(&prompt)
    }

    fn reader(&self, _job: &Job) -> Box<dyn Reader> {
        Box::new(reader::GeminiReader::default())
    }

    fn powers(&self) -> String {
        "It may use every tool without asking, unless your policies deny it.".to_owned()
    }

    fn resume_args(&self, session: &str, model: Option<&str>) -> Vec<String> {
        [flag("resume", Some(session)), flag("model", model)].into_iter().flatten().collect()
    }

    /// It has no command for this, but it signs in before it finds that it has no prompt.
    fn sign_in(&self, installation: &Installation) -> Result<SignIn, ToolError> {
        let account = match installation.first_set(&["GEMINI_API_KEY", "GOOGLE_API_KEY"]) {
            Some(key) => format!("{key}, unless Gemini CLI's settings choose another sign-in"),
            None => "your sign-in to Gemini CLI".to_owned(),
        };
        let mut installation = installation.clone();
        installation.env.extend(unattended());
        installation.ask(&["--skip-trust", "--extensions=none"], |answer| match answer.code? {
            failures::BAD_INPUT => Some(SignIn::SignedIn { account }),
            failures::SIGNED_OUT => {
                let hint = "run `gemini` and sign in, or set GEMINI_API_KEY".to_owned();
                Some(SignIn::SignedOut { hint })
            }
            _ => None,
        })
    }
}

/// Otherwise it would take the prompt for its answer to "sign in now?", and run as two processes,
/// of which the second hears each signal twice and exits at once.
fn unattended() -> Variables {
    ["NO_BROWSER", "GEMINI_CLI_NO_RELAUNCH"].map(|name| (name.to_owned(), "true".to_owned())).into()
}

/// Writes the run's instructions, skills and MCP server as an extension, and gives its folder.
fn extension(job: &Job) -> Result<PathBuf, Failure> {
    let kit = &job.context.kit;
    let servers = job.context.mcp().map_or(json!({}), |Program { path, args, env }| {
        // It withholds what looks like a key from a server that does not ask for it by name.
        let env: Variables =
            env.into_keys().map(|name| (name.clone(), format!("${name}"))).collect();
        json!({ MCP_SERVER: { "command": path.to_string_lossy(), "args": args, "env": env } })
    });
    let manifest = json!({ "name": home::EXTENSION, "version": "1.0.0", "mcpServers": servers });
    kit.write("extension/gemini-extension.json", &manifest.to_string())?;
    kit.write("extension/GEMINI.md", &without_file_references(&job.instructions))?;
    if !kit.skills.is_empty() {
        kit.link_skills("extension/skills")?;
    }
    Ok(kit.folder.join("extension"))
}

/// Gemini CLI replaces `@ada` with any file that has such a name, unless a backslash comes first.
fn without_file_references(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter == '@' && !quoted.ends_with(|last: char| last.is_alphanumeric() || last == '\\') {
            quoted.push('\\');
        }
        quoted.push(letter);
    }
    quoted
}
