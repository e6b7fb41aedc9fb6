//! `bulldog agent test`: could the agent run? The server checks, and nothing is spent.

use bulldog_adapters::{Check, CheckStatus, PROBE_PATIENCE};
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
        warn_of_outages(session, agent)
    })?;
    succeed_if(test.status != CheckStatus::Fail)
}

/// A run can meet what no check foresees, and its outage outlasts the mending.
fn warn_of_outages(session: &Session, agent: &wire::Agent) -> Result {
    let path = format!("/companies/{}/outages", agent.company_id);
    let mut met: Vec<wire::Outage> = session.client.all(&path, &[])?;
    met.retain(|outage| outage.agent_id == agent.id);
    if !met.is_empty() {
        terminal::print_in(Style::Heading, "\nMet by its runs")?;
    }
    let warning = |outage| Check { status: CheckStatus::Warn, ..view::check::of_outage(outage) };
    met.iter().try_for_each(|outage| view::check::print(&warning(outage)))
}
