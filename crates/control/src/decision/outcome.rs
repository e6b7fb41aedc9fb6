//! What follows when an approval or an interaction is decided.

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::issue::{Issue, IssueStatus};
use bulldog_model::{decision::Decision, id::AgentId, id::IssueId, wakeup::WakeReason};

use crate::{Command, Result, halt, issue::transition, wakeup::Wake};

/// Lets an issue that waited for the decision go on.
pub fn release(cx: &mut Command<'_>, id: IssueId) -> Result<Issue> {
    let mut issue: Issue = cx.get(id)?;
    if cx.actor.is_person() && issue.halt.is_none() {
        halt::lift(cx, &mut issue)?;
    }
    let only_waited = issue.status == IssueStatus::InReview
        && issue.assignee_agent_id.is_some()
        && !issue.is_under_review()
        && issue.delivery.is_none();
    if only_waited && cx.tx.pending_on(id)?.is_empty() {
        issue.move_to(IssueStatus::InProgress, cx.now);
    }
    transition::save(cx, &mut issue)?;
    Ok(issue)
}

/// Wakes the requester once. One that has been terminated is stood in for by the issue's assignee.
/// Returns the agent that was woken.
pub fn deliver(
    cx: &mut Command<'_>,
    requester: Option<AgentId>,
    issue: Option<&Issue>,
    reason: WakeReason,
    decision: &Decision,
) -> Result<Option<AgentId>> {
    let Some(requester) = requester else { return Ok(None) };
    let employed = cx.find::<Agent>(requester)?.filter(|it| it.standing != Standing::Terminated);
    let agent = employed.map(|it| it.id).or(issue.and_then(|issue| issue.assignee_agent_id));
    let agent = agent.filter(|agent| cx.actor.agent() != Some(*agent));
    if let Some(agent) = agent {
        let by = cx.actor.clone();
        let mut wake = match issue {
            Some(issue) => Wake::on(issue, agent, reason, by),
            None => Wake::of(agent, reason, by),
        };
        wake.cause.decision = Some(decision.clone());
        cx.wake(wake);
    }
    Ok(agent)
}
