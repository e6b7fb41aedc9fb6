//! `bulldog agent test`: could the agent run? The server checks, and nothing is spent.

use bulldog_adapters::{CheckStatus, PROBE_PATIENCE};
use bulldog_api::wire;

use crate::commands::Session;
use crate::error::{Result, succeed_if};
use crate::terminal::{self, Style};
use crate::view;

pub fn run(session: &Session, agent: &wire::Agent) -> Result {
    // A runtime is asked two questions in turn at most, and the server has its own work besides.
    let client = session.client.waiting(3 * PROBE_PATIENCE);
    let test: wire::AgentTest = client.act(&format!("/agents/{}/test", agent.id))?;
    session.format.show(&test, |test| {
        for checks in test.checks.chunk_by(|one, other| one.fallback == other.fallback) {
            let wire::RuntimeCheck { adapter_type, fallback, .. } = &checks[0];
            let heading = match fallback {
                None => format!("{}, on {}", agent.config.name, view::agent::adapter(agent)),
                Some(place) => format!("\nFallback {}, on {adapter_type}", place + 1),
            };
            terminal::print_in(Style::Heading, heading)?;
            checks.iter().try_for_each(|it| view::check::print(&it.check))?;
        }
        Ok(())
    })?;
    succeed_if(test.status != CheckStatus::Fail)
}
