//! Checking an issue out, and giving it back.

use bulldog_model::checkout::{self, Checkout, CheckoutFacts, Grip, Holder, Obstacle};
use bulldog_model::id::{AgentId, IssueId};
use bulldog_model::issue::{Issue, IssueStatus, Party};
use bulldog_model::{agent::Agent, event::Action, gate::GateFacts, hold::Hold, refusal::Refusal};
use bulldog_model::{run::Run, run::StopCause, wakeup::WakeReason};
use serde_json::json;

use crate::issue::{self, IssueView, blocker, transition};
use crate::{Command, Query, Result, agent, gate, halt, lock, worktree};

/// Sets assignee, lock, status and start time together. The board's checkout takes no lock.
pub fn check_out(
    cx: &mut Command<'_>,
    id: IssueId,
    agent: AgentId,
    expected: &[IssueStatus],
) -> Result<IssueView> {
    if expected.is_empty() {
        return Err(Refusal::invalid("expected_statuses", "must name at least one status").into());
    }
    let run = cx.actor.run();
    match cx.actor.agent() {
        Some(caller) if caller != agent => {
            return Err(Refusal::NotPermitted("check out for another agent").into());
        }
        Some(_) if run.is_none() => return Err(Refusal::RunRequired.into()),
        _ => {}
    }
    let agent = agent::employed(cx, cx.reference::<Agent>("agent_id", agent)?)?;
    let issue: Issue = cx.get(id)?;
    let mut lasting = gate::lasting(cx, &agent, Some(&issue), &[])?;
    // These keep runs from starting. They say nothing about who may own an issue.
    lasting.hold = lasting.hold.filter(|hold| !matches!(hold, Hold::Outage(_) | Hold::Stranded));
    let holder = cx.tx.holder(id)?;
    let gate = bulldog_model::gate::gate(&GateFacts { holder: None, ..lasting });
    match checkout::decide(&CheckoutFacts {
        issue: &issue,
        agent: agent.id,
        run,
        expected,
        holder,
        gate,
    }) {
        Checkout::Take if is_elsewhere(cx, &issue)? => {
            return Err(Refusal::NeedsOwnRun(issue.key).into());
        }
        Checkout::Take => take(cx, issue, agent.id)?,
        Checkout::Repeat => {}
        Checkout::Refuse(obstacle) => return Err(refusal(cx, &issue, &agent, obstacle)?.into()),
    }
    cx.settle()?;
    issue::get(cx, id)
}

/// Work on an issue that has a worktree would land on the wrong branch from any other run.
fn is_elsewhere(q: &Query<'_>, issue: &Issue) -> Result<bool> {
    let run = q.get_some::<Run>(q.actor.run())?;
    Ok(run.is_some_and(|run| run.issue_id != Some(issue.id))
        && worktree::planned(q, issue)?.is_some())
}

fn take(cx: &mut Command<'_>, mut issue: Issue, agent: AgentId) -> Result<()> {
    if cx.actor.is_person() {
        halt::lift(cx, &mut issue)?;
    }
    issue.assign(Some(Party::Agent(agent)));
    issue.take_up(cx.now);
    transition::save(cx, &mut issue)?;
    match cx.actor.run() {
        Some(run) => {
            lock::take(cx, issue.id, run, Grip::CheckedOut)?;
            cx.tx.note_checkout(run, issue.id)?;
        }
        None => transition::wake_assignee(cx, &issue, WakeReason::IssueCheckedOut),
    }
    cx.record(Action::CheckedOut, issue.id.0, json!({"identifier": issue.key, "agentId": agent}))
        .map(drop)
}

fn refusal(q: &Query<'_>, issue: &Issue, agent: &Agent, obstacle: Obstacle) -> Result<Refusal> {
    let state = lock::ownership(q, issue)?;
    Ok(match obstacle {
        Obstacle::Closed => Refusal::IssueClosed(state),
        Obstacle::Held(Hold::Stopped) => Refusal::IssueHalted(issue.key.clone()),
        Obstacle::Held(Hold::Tree { .. } | Hold::Outage(_) | Hold::Stranded) => {
            Refusal::PauseHold(state)
        }
        Obstacle::Held(Hold::AgentPaused(_)) => Refusal::AgentPaused(agent.name().to_owned()),
        Obstacle::Held(Hold::Hire(_)) => Refusal::AgentAwaitsApproval(agent.name().to_owned()),
        Obstacle::Held(Hold::Budget(id)) => gate::over_budget(q, id)?,
        Obstacle::Held(Hold::CompanyPaused) => Refusal::CompanyPaused,
        Obstacle::Blockers => Refusal::UnresolvedBlockers {
            issue: issue.key.clone(),
            blockers: blocker::unresolved(q, issue.id)?
                .into_iter()
                .map(|it| (it.id, it.key))
                .collect(),
        },
        Obstacle::Holder(holder) => lock::held_by(q, issue, holder)?,
        Obstacle::UnexpectedStatus => Refusal::UnexpectedStatus(state),
        Obstacle::AssignedElsewhere => Refusal::AssignedElsewhere(state),
        Obstacle::WaitingOnPerson => Refusal::WaitingOnPerson(state),
    })
}

/// Clears the assignee. Work in progress goes back to `todo`; closed or waiting work stays so.
pub fn release(cx: &mut Command<'_>, id: IssueId) -> Result<IssueView> {
    let issue = lock::writable(cx, id)?;
    if cx.actor.agent().is_some_and(|me| issue.assignee().is_some_and(|it| it != Party::Agent(me)))
    {
        return Err(Refusal::AssignedElsewhere(lock::ownership(cx, &issue)?).into());
    }
    let clear_assignee = !issue.status.is_closed();
    Ok(give_back(cx, issue, clear_assignee, Action::Released)?.issue)
}

#[derive(Clone, Debug)]
pub struct Released {
    pub issue: IssueView,
    pub previous: Option<Holder>,
}

/// Fences and stops the run that holds the issue.
pub fn force_release(cx: &mut Command<'_>, id: IssueId, clear_assignee: bool) -> Result<Released> {
    cx.require_person("force a release")?;
    give_back(cx, cx.get(id)?, clear_assignee, Action::ForceReleased)
}

fn give_back(
    cx: &mut Command<'_>,
    before: Issue,
    clear_assignee: bool,
    action: Action,
) -> Result<Released> {
    let previous = cx.tx.holder(before.id)?;
    previous
        .map(|holder| lock::take_from(cx, before.id, holder, StopCause::Released))
        .transpose()?;
    if clear_assignee && before.assignee().is_some() {
        let mut issue = before.clone();
        issue.assign(None);
        transition::commit(cx, &before, &mut issue)?;
    }
    cx.record(
        action,
        before.id.0,
        json!({"identifier": before.key, "runId": previous.map(|it| it.run)}),
    )?;
    cx.settle()?;
    Ok(Released { issue: issue::get(cx, before.id)?, previous })
}
