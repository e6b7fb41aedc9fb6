//! The `opencode_local` adapter: the user's own OpenCode.

mod events;
mod reader;
mod state;
#[cfg(test)]
mod tests;

use bulldog_model::adapter::{AdapterKind, CodingOptions, OpencodeOptions};
use bulldog_model::failure::{Failure, FailureKind};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::coding::{CodingTool, CommandLine, Job, Reader, flag, providers};
use crate::context::MCP_SERVER;
use crate::tools::{Installation, SignIn, ToolError};
use crate::{Program, ToolState, variables::Variables};

/// Holds settings that are laid over the user's own.
const INLINE_SETTINGS: &str = "OPENCODE_CONFIG_CONTENT";
const SETTINGS: &[&str] = &[
    "OPENCODE_CONFIG*",
    "OPENCODE_DISABLE_*",
    "OPENCODE_ENABLE_*",
    "OPENCODE_EXPERIMENTAL*",
    "OPENCODE_MODELS_*",
    "OPENCODE_PERMISSION",
];

pub(crate) struct Opencode<'a>(pub &'a CodingOptions, pub &'a OpencodeOptions);

impl Opencode<'_> {
    fn skips_permissions(&self) -> bool {
        self.1.dangerously_skip_permissions != Some(false)
    }
}

impl CodingTool for Opencode<'_> {
    fn kind(&self) -> AdapterKind {
        AdapterKind::OpencodeLocal
    }

    fn installer(&self) -> &'static str {
        "npm install -g opencode-ai"
    }

    fn default_command(&self) -> &'static str {
        "opencode"
    }

    fn passes_on(&self, _server: &Variables, own: &Variables) -> Vec<&'static str> {
        [SETTINGS, &providers::credentials(self.0.model.as_deref(), own)].concat()
    }

    fn state(&self, env: &Variables) -> Vec<ToolState> {
        state::of(env)
    }

    fn command_line(&self, job: &Job) -> Result<CommandLine, Failure> {
        if job.context.is_sandboxed() {
            state::prepare_for_sandbox(&job.context.env);
        }
        // Its events leave the cause of some errors to the log.
        let fixed = ["run", "--format=json", "--thinking", "--print-logs", "--log-level=ERROR"];
        let mut args = fixed.map(String::from).to_vec();
        args.extend(flag("session", job.session));
        args.extend(flag("model", job.model));
        args.extend(flag("variant", self.1.variant.as_ref()));
        // Without a title it pays a model for one, and does not count that.
        args.push(format!("--title={} in Bulldog", job.context.agent_name));
        args.extend(self.skips_permissions().then(|| "--auto".to_owned()));
        let own = job.context.env.get(INLINE_SETTINGS).map(String::as_str);
        let env = [(INLINE_SETTINGS.to_owned(), with_plugin(own, plugin(job)?)?)].into();
        Ok(CommandLine { args, env, ..CommandLine::default() })
    }

    fn reader(&self, job: &Job) -> Box<dyn Reader> {
        Box::new(reader::OpencodeReader::new(job.model))
    }

    fn powers(&self) -> String {
        match self.skips_permissions() {
            true => "It may use every tool without asking, unless your settings deny it.",
            false => "It may do what your OpenCode settings allow without asking.",
        }
        .to_owned()
    }

    fn resume_args(&self, session: &str, model: Option<&str>) -> Vec<String> {
        [flag("session", Some(session)), flag("model", model)].into_iter().flatten().collect()
    }

    /// OpenCode lists only the models of providers that it is set up for.
    fn sign_in(&self, installation: &Installation) -> Result<SignIn, ToolError> {
        let model = self.0.model.as_deref();
        let listed = installation.ask(&["models"], |answer| Some(answer.stdout.clone()))?;
        let mut listed = listed.lines();
        let is_usable = match model {
            Some(model) => listed.any(|it| it == model),
            // Its own free models are always listed, and nobody's code should go to them unasked.
            None => {
                listed.any(|it| providers::of(Some(it)).is_some_and(|it| it != "opencode"))
                    || has_credentials(installation)?
            }
        };
        let provider = providers::of(model).unwrap_or("default");
        Ok(match is_usable {
            true => SignIn::SignedIn { account: format!("OpenCode's {provider} provider") },
            false => SignIn::SignedOut { hint: reader::UNKNOWN_MODEL_HINT.to_owned() },
        })
    }
}

fn has_credentials(installation: &Installation) -> Result<bool, ToolError> {
    if installation.first_set(&["OPENCODE_API_KEY"]).is_some() {
        return Ok(true);
    }
    installation.ask(&["auth", "list"], |answer| {
        let (before, _) = answer.stdout.rsplit_once(" credential")?;
        Some(before.rsplit(' ').next()?.parse::<u32>().ok()? > 0)
    })
}

/// The plugin's entry in the settings: its file, and what it is to add.
fn plugin(job: &Job) -> Result<Value, Failure> {
    let kit = &job.context.kit;
    let script = kit.write("bulldog.js", include_str!("plugin.js"))?;
    let instructions = kit.write("instructions.md", &job.instructions)?;
    let skills = (!kit.skills.is_empty()).then(|| kit.skills_folder().display().to_string());
    // The server inherits the run's variables.
    let mcp = job.context.mcp().map_or(json!({}), |Program { path, args, .. }| {
        let command = [vec![path.display().to_string()], args].concat();
        json!({ MCP_SERVER: { "type": "local", "command": command } })
    });
    let instructions = instructions.to_string_lossy();
    let run = json!({ "instructions": instructions, "skills": skills.as_slice(), "mcp": mcp });
    Ok(json!([script.to_string_lossy(), run]))
}

#[derive(Deserialize, Serialize)]
struct InlineSettings {
    #[serde(default)]
    plugin: Vec<Value>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

fn with_plugin(own: Option<&str>, plugin: Value) -> Result<String, Failure> {
    let own = own.filter(|text| !text.trim().is_empty()).unwrap_or("{}");
    let mut settings: InlineSettings = serde_json::from_str(own).map_err(|error| {
        let message = format!("{INLINE_SETTINGS} must be a JSON object without comments: {error}");
        Failure::new(FailureKind::Configuration, message)
    })?;
    settings.plugin.push(plugin);
    Ok(json!(settings).to_string())
}
