//! Monitors: an issue's owner asks to be woken at a later time.

use bulldog_model::issue::{Issue, IssueStatus, Monitor};
use bulldog_model::{
    event::Action, id::IssueId, refusal::Refusal, text, time::Timestamp, wakeup::WakeReason,
};
use serde_json::json;

use crate::{Command, Query, Result, issue::transition, lock};

const FIELD: &str = "execution_policy.monitor";

#[derive(Clone, Debug, PartialEq)]
pub struct MonitorRequest {
    pub next_check_at: Timestamp,
    pub details: Monitor,
}

/// Changes the issue in memory.
pub(crate) fn set(
    q: &Query<'_>,
    issue: &mut Issue,
    request: Option<MonitorRequest>,
) -> Result<(), Refusal> {
    let Some(MonitorRequest { next_check_at, details }) = request else {
        (issue.monitor_at, issue.monitor) = (None, None);
        return Ok(());
    };
    let at_work = matches!(issue.status, IssueStatus::InProgress | IssueStatus::InReview);
    if !at_work || issue.assignee_agent_id.is_none() {
        return Err(Refusal::broken(
            FIELD,
            "is only for an agent's issue that is in progress or in review",
        ));
    }
    if details.max_attempts.is_some_and(|most| issue.monitor_attempts >= most) {
        return Err(Refusal::broken(FIELD, "has used up its attempts"));
    }
    if details.timeout_at.is_some_and(|end| end < next_check_at.max(q.now)) {
        return Err(Refusal::broken(FIELD, "would time out before its next check"));
    }
    issue.monitor_at = Some(next_check_at);
    issue.monitor = Some(Monitor {
        notes: text::optional_prose("execution_policy.monitor.notes", details.notes)?,
        service_name: text::optional_line(
            "execution_policy.monitor.service_name",
            details.service_name,
        )?,
        external_ref: text::optional_line(
            "execution_policy.monitor.external_ref",
            details.external_ref,
        )?,
        ..details
    });
    Ok(())
}

pub fn check_now(cx: &mut Command<'_>, id: IssueId) -> Result<()> {
    let issue = lock::writable(cx, id)?;
    if issue.monitor_at.is_none() {
        return Err(Refusal::NothingToDo("this issue has no monitor to fire").into());
    }
    fire(cx, issue)
}

/// Fires the issue's monitor, if one is set. It fires once.
pub(crate) fn fire(cx: &mut Command<'_>, mut issue: Issue) -> Result<()> {
    if issue.monitor_at.take().is_none() {
        return Ok(());
    }
    issue.monitor_attempts += 1;
    cx.record(
        Action::MonitorFired,
        issue.id.0,
        json!({"identifier": issue.key, "attempt": issue.monitor_attempts}),
    )?;
    transition::wake_assignee(cx, &issue, WakeReason::IssueMonitorDue);
    transition::save(cx, &mut issue)
}
