//! The coding tools on this shell's `PATH`. They are slow to start, so each is asked only once.

use bulldog_adapters::side_by_side;
use bulldog_api::wire;
use bulldog_runner::tools::{SignIn, Tool, ToolError};

pub struct Found {
    pub tool: Tool,
    pub sign_in: Result<SignIn, ToolError>,
}

impl Found {
    /// Those that are known to be signed in come first, since a task goes to the oldest agent.
    pub fn all() -> Vec<Self> {
        let tools = Tool::all();
        let answers = side_by_side(&tools, |tool| tool.is_installed().then(|| tool.sign_in()));
        let asked = tools.into_iter().zip(answers);
        let mut found: Vec<_> =
            asked.filter_map(|(tool, answer)| Some(Self { tool, sign_in: answer? })).collect();
        found.sort_by_key(|it| it.sign_in.is_err());
        found
    }

    pub fn is_run_by_one_of(&self, agents: &[wire::Agent]) -> bool {
        agents.iter().any(|agent| agent.config.adapter_type == self.tool.kind())
    }

    /// A tool that is signed out would only hold the work that it is given.
    pub fn needs_an_agent(&self, agents: &[wire::Agent]) -> bool {
        !self.is_run_by_one_of(agents) && !matches!(self.sign_in, Ok(SignIn::SignedOut { .. }))
    }
}
