//! The kinds of adapter, and how much each can know.

use crate::words;

words! {
    #[derive(Default)]
    pub enum AdapterKind {
        #[default] Process,
        ClaudeLocal,
        CodexLocal,
        GeminiLocal,
        OpencodeLocal,
        PiLocal,
        Cursor,
        Acp,
        Http,
        OpenclawGateway,
        Plugin,
    }
}

words! {
    /// How much an adapter can know about a run.
    pub enum Level {
        /// Only that the agent was called.
        Callable,
        /// Also whether it is running, and how it ended.
        ReportsStatus,
        /// Also what it did, what it consumed, and its session.
        Instrumented,
    }
}

impl AdapterKind {
    /// The name that people know it by.
    pub fn name(self) -> &'static str {
        match self {
            Self::Process => "Script",
            Self::ClaudeLocal => "Claude Code",
            Self::CodexLocal => "Codex",
            Self::GeminiLocal => "Gemini CLI",
            Self::OpencodeLocal => "OpenCode",
            Self::PiLocal => "Pi",
            Self::Cursor => "Cursor",
            Self::Acp => "ACP agent",
            Self::Http => "HTTP",
            Self::OpenclawGateway => "OpenClaw",
            Self::Plugin => "Plugin",
        }
    }

    /// The level with default settings. A run may have another: see [`super::AdapterConfig::level`].
    pub fn level(self) -> Level {
        match self {
            Self::Http | Self::Plugin => Level::Callable,
            Self::Process => Level::ReportsStatus,
            _ => Level::Instrumented,
        }
    }

    /// A command-line tool that Bulldog knows by name.
    pub fn is_coding_tool(self) -> bool {
        self.calls_a_model() && !matches!(self, Self::Acp | Self::OpenclawGateway | Self::Plugin)
    }

    /// It spends money whenever it starts, and its last words are its report.
    pub fn calls_a_model(self) -> bool {
        !matches!(self, Self::Process | Self::Http)
    }

    /// The agent is no process of Bulldog's, and so can only be asked to stop.
    pub fn is_remote(self) -> bool {
        matches!(self, Self::Http | Self::OpenclawGateway)
    }

    /// The beginnings of the names of the variables that choose its account.
    pub(super) fn sign_in_variables(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeLocal => &["ANTHROPIC_", "CLAUDE_CODE_OAUTH", "CLAUDE_CODE_USE_"],
            Self::CodexLocal => &["OPENAI_", "CODEX_API_KEY"],
            Self::GeminiLocal => &["GEMINI_API_KEY", "GOOGLE_"],
            Self::Cursor => &["CURSOR_API_KEY"],
            _ => &[],
        }
    }
}
