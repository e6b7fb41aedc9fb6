//! The settings of adapters that start a program. A field's comment is its help text.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Settings;
use crate::words;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ProcessOptions {
    /// The program's arguments. No shell reads them.
    pub args: Vec<String>,
}

/// What every coding tool can be told.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CodingOptions {
    /// The model, as the tool names it. Blank is the tool's own default.
    pub model: Option<String>,
    /// A file to add to the agent's instructions. A relative path starts at the working directory.
    pub instructions_file_path: Option<String>,
    /// Text to put before each briefing.
    pub prompt_template: Option<String>,
    /// Text to put before the briefing of a new session.
    pub bootstrap_prompt_template: Option<String>,
    /// More arguments for the tool.
    pub extra_args: Vec<String>,
    /// Gives the tool Bulldog's MCP server. On unless set to false.
    pub mcp: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaudeOptions {
    /// How hard the model thinks, such as low or high.
    pub effort: Option<String>,
    /// Lets it drive Chrome.
    pub chrome: Option<bool>,
    /// A run that takes more turns fails, and the retry resumes its session.
    pub max_turns_per_run: Option<u32>,
    /// Lets it use every tool without asking. On unless set to false.
    pub dangerously_skip_permissions: Option<bool>,
    /// The only tools that it may use, such as `Bash(git *)`.
    pub allowed_tools: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CodexOptions {
    /// How hard the model thinks, such as low or high.
    pub model_reasoning_effort: Option<String>,
    /// Lets it search the web.
    pub search: Option<bool>,
    /// Asks for the faster, dearer service tier.
    pub fast_mode: Option<bool>,
    /// Turns Codex's own sandbox and approvals off. On unless set to false.
    pub dangerously_bypass_approvals_and_sandbox: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct OpencodeOptions {
    /// The model's variant, such as high.
    pub variant: Option<String>,
    /// Lets it use every tool without asking. On unless set to false.
    pub dangerously_skip_permissions: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PiOptions {
    /// How hard the model thinks.
    #[schema(inline)]
    pub thinking: Option<Thinking>,
}

words! {
    pub enum Thinking { Off, Minimal, Low, Medium, High, Xhigh, Max }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct CursorOptions {
    /// Keeps it to planning or to answering.
    #[schema(inline)]
    pub mode: Option<CursorMode>,
}

words! {
    pub enum CursorMode { Plan, Ask }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AcpOptions {
    /// The program's arguments. No shell reads them.
    pub args: Vec<String>,
    /// What to answer when the agent asks for permission. The default is to allow.
    #[schema(inline)]
    pub permissions: Option<PermissionPolicy>,
    /// The id of the session mode to choose.
    pub mode: Option<String>,
    /// The model by which its tokens are priced, if the agent does not say.
    pub model: Option<String>,
    /// Gives the agent Bulldog's MCP server. On unless set to false.
    pub mcp: Option<bool>,
}

words! {
    pub enum PermissionPolicy { Allow, ReadOnly, Deny }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PluginOptions {
    /// The plugin's name, from `bulldog adapter list`.
    pub plugin: String,
    /// The plugin's own settings. They are not masked: put credentials in `env`.
    #[schema(value_type = Object)]
    pub settings: Settings,
}
