//! The `pi_local` adapter: the user's own Pi.

mod events;
mod reader;
#[cfg(test)]
mod tests;

use bulldog_model::adapter::{AdapterKind, CodingOptions, PiOptions};
use bulldog_model::failure::Failure;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::coding::{CodingTool, CommandLine, Job, Reader, providers};
use crate::context::MCP_SERVER;
use crate::tools::{Installation, SignIn, ToolError};
use crate::{Program, ToolState, variables, variables::Variables};

/// Not all of `PI_*`: a server started from inside Pi would hand on that session.
const SETTINGS: &[&str] =
    &["PI_CODING_AGENT_DIR", "PI_PACKAGE_DIR", "PI_OFFLINE", "PI_TELEMETRY", "PI_CACHE_RETENTION"];

pub(crate) struct Pi<'a>(pub &'a CodingOptions, pub &'a PiOptions);

impl Pi<'_> {
    /// The arguments that a person's session shares with a run. Pi does not take `--name=value`.
    fn session_args(&self, session: Option<&str>, model: Option<&str>) -> Vec<String> {
        let thinking = self.1.thinking.map(<&str>::from);
        [("--session", session), ("--model", model), ("--thinking", thinking)]
            .into_iter()
            .filter_map(|(name, value)| Some([name, value?]))
            .flatten()
            .map(String::from)
            .collect()
    }
}

impl CodingTool for Pi<'_> {
    fn kind(&self) -> AdapterKind {
        AdapterKind::PiLocal
    }

    fn installer(&self) -> &'static str {
        "npm install -g @earendil-works/pi-coding-agent"
    }

    fn default_command(&self) -> &'static str {
        "pi"
    }

    fn has_common_name(&self) -> bool {
        true
    }

    fn passes_on(&self, _server: &Variables, own: &Variables) -> Vec<&'static str> {
        [SETTINGS, &providers::credentials(self.0.model.as_deref(), own)].concat()
    }

    fn state(&self, env: &Variables) -> Vec<ToolState> {
        let folder = variables::folder(env, "PI_CODING_AGENT_DIR", ".pi/agent");
        Vec::from_iter(folder.map(|folder| ToolState {
            folder,
            writable: &["auth.json", "mcp-auth.json", "mcp.log", "models-store.json", "sessions"],
            private: &["tmp"],
            settings_files: &[
                ("settings.json", "{ }\n"),
                ("mcp.json", "{ }\n"),
                ("models.json", "{ \"providers\": { } }\n"),
            ],
            settings_folders: &["bin", "extensions", "git", "npm", "prompts", "skills"],
        }))
    }

    fn command_line(&self, job: &Job) -> Result<CommandLine, Failure> {
        let kit = &job.context.kit;
        let servers = job.context.mcp().map_or(json!({}), |it| json!({ MCP_SERVER: server(&it) }));
        let run = json!({ "instructions": job.instructions, "mcpServers": servers });
        let script = format!("const run = {run};\n{}", include_str!("extension.js"));
        let extension = kit.write("bulldog.js", &script)?;

        let mut args = ["--print", "--mode", "json"].map(String::from).to_vec();
        args.extend(self.session_args(job.session, job.model));
        args.extend(["--extension".to_owned(), extension.display().to_string()]);
        if !kit.skills.is_empty() {
            args.extend(["--skill".to_owned(), kit.skills_folder().display().to_string()]);
        }
        Ok(CommandLine { args, ..CommandLine::default() })
    }

    fn reader(&self, _job: &Job) -> Box<dyn Reader> {
        Box::new(reader::PiReader::default())
    }

    /// On SIGINT it would die and leave its command running.
    fn polite_stop(&self) -> Signal {
        Signal::TERM
    }

    fn powers(&self) -> String {
        "It may use every tool without asking: Pi has no permissions.".to_owned()
    }

    fn resume_args(&self, session: &str, model: Option<&str>) -> Vec<String> {
        self.session_args(Some(session), model)
    }

    fn sign_in(&self, installation: &Installation) -> Result<SignIn, ToolError> {
        match &self.0.model {
            Some(model) => installation
                .ask(&["auth", "check", "--json", "--no-refresh", "--model", model], |answer| {
                    read_readiness(&answer.stdout, model)
                }),
            // It lists only the models that it can use.
            None => installation.ask(&["--list-models"], |answer| {
                Some(match answer.stdout.starts_with("provider") {
                    true => SignIn::SignedIn { account: "Pi's default provider".to_owned() },
                    false => SignIn::SignedOut { hint: "run `pi auth login PROVIDER`".to_owned() },
                })
            }),
        }
    }
}

/// Pi fills in the variables, so the token is not in the file.
fn server(Program { path, args, env }: &Program) -> Value {
    let env: Variables = env.keys().map(|name| (name.clone(), format!("${{{name}}}"))).collect();
    json!({ "command": path.to_string_lossy(), "args": args, "env": env, "exposure": "direct" })
}

fn read_readiness(answer: &str, model: &str) -> Option<SignIn> {
    let answer: Value = serde_json::from_str(answer).ok()?;
    let provider = answer["provider"].as_str()?;
    Some(match answer["status"].as_str()? {
        "ready" => SignIn::SignedIn { account: format!("your {provider} account in Pi") },
        "not_ready" => SignIn::SignedOut { hint: format!("run `pi auth login {provider}`") },
        _ => SignIn::SignedOut { hint: format!("look for {model} in `pi --list-models`") },
    })
}
