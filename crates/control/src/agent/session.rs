//! An agent's provider sessions and lifetime totals.

use bulldog_model::id::{AgentId, IssueId};
use bulldog_model::{event::Action, run::Run, session::Session, time::Timestamp, usage::Totals};
use serde_json::json;

use crate::{Command, Page, Paged, Query, Result};

const DEED: &str = "manage an agent's sessions";

#[derive(Clone, Debug)]
pub struct RuntimeState {
    pub latest_session: Option<Session>,
    pub last_run: Option<Run>,
    pub lifetime: Totals,
}

pub fn runtime_state(q: &Query<'_>, agent: AgentId) -> Result<RuntimeState> {
    Ok(RuntimeState {
        latest_session: list(q, agent, Page::first(1))?.items.pop(),
        last_run: q.tx.finished_runs_of(agent, 1)?.pop(),
        lifetime: q.tx.agent_spend(agent, Timestamp::from_millis(0))?,
    })
}

/// Newest first.
pub fn list(q: &Query<'_>, agent: AgentId, page: Page) -> Result<Paged<Session>> {
    q.require_person(DEED)?;
    Ok(q.tx.sessions(agent, page)?)
}

/// Forgets the session on one issue, or all of them, and says how many that was.
pub fn reset(cx: &mut Command<'_>, agent: AgentId, issue: Option<IssueId>) -> Result<usize> {
    let mut sessions = list(cx, agent, Page::ALL)?.items;
    sessions.retain(|session| issue.is_none_or(|issue| session.issue_id == issue));
    sessions.iter().try_for_each(|session| cx.tx.delete_session(agent, session.issue_id))?;
    cx.record(
        Action::SessionsReset,
        agent.0,
        json!({"issueId": issue, "cleared": sessions.len()}),
    )?;
    Ok(sessions.len())
}
