//! The lock on an issue, and the rules for taking it.

use crate::id::{AgentId, CompanyId, IssueId, RunId};
use crate::issue::{Issue, IssueStatus, Party};
use crate::{gate::Closed, hold::Hold, time::Timestamp, words};

/// The one row that says which run has an issue. It goes when that run ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Lock {
    pub issue_id: IssueId,
    pub company_id: CompanyId,
    pub run_id: RunId,
    pub grip: Grip,
    pub taken_at: Timestamp,
}

words! {
    pub enum Grip {
        /// The run is there to read or answer, and has not checked the issue out.
        Visiting,
        CheckedOut,
        /// The run may no longer change the issue, and only keeps the next run out.
        Released,
    }
}

/// A lock whose run is live.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Holder {
    pub run: RunId,
    pub agent: AgentId,
    pub grip: Grip,
}

impl Holder {
    pub fn checkout_run(self) -> Option<RunId> {
        (self.grip == Grip::CheckedOut).then_some(self.run)
    }
}

pub struct CheckoutFacts<'a> {
    pub issue: &'a Issue,
    pub agent: AgentId,
    /// Absent when a person checks the issue out for the agent.
    pub run: Option<RunId>,
    pub expected: &'a [IssueStatus],
    pub holder: Option<Holder>,
    /// The gate's answer about blockers, holds and pauses.
    pub gate: Option<Closed>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Checkout {
    Take,
    /// The caller has it already, and nothing changes.
    Repeat,
    Refuse(Obstacle),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    Closed,
    Held(Hold),
    Blockers,
    Holder(Holder),
    UnexpectedStatus,
    AssignedElsewhere,
    WaitingOnPerson,
}

pub fn decide(facts: &CheckoutFacts<'_>) -> Checkout {
    let repeats = |holder: Holder| facts.run.is_some() && holder.checkout_run() == facts.run;
    if facts.issue.status.is_closed() {
        Checkout::Refuse(Obstacle::Closed)
    } else if facts.holder.is_some_and(repeats) {
        Checkout::Repeat
    } else {
        obstacle(facts).map_or(Checkout::Take, Checkout::Refuse)
    }
}

fn obstacle(facts: &CheckoutFacts<'_>) -> Option<Obstacle> {
    let issue = facts.issue;
    let by_run = facts.run.is_some();
    match facts.gate {
        Some(Closed::Held(hold)) => return Some(Obstacle::Held(hold)),
        Some(Closed::Blocker(_)) => return Some(Obstacle::Blockers),
        _ => {}
    }
    // The live holder comes before the status: it is why the status is not the expected one.
    if let Some(holder) = facts.holder.filter(|holder| Some(holder.run) != facts.run) {
        Some(Obstacle::Holder(holder))
    } else if by_run && issue.halt.is_some() {
        Some(Obstacle::Held(Hold::Stopped))
    } else if !facts.expected.contains(&issue.status) {
        Some(Obstacle::UnexpectedStatus)
    } else if issue.assignee().is_some_and(|assignee| assignee != Party::Agent(facts.agent)) {
        Some(Obstacle::AssignedElsewhere)
    } else if by_run && (issue.awaited_person().is_some() || issue.status == IssueStatus::InReview)
    {
        Some(Obstacle::WaitingOnPerson)
    } else {
        None
    }
}

/// What a claim does to an issue: the run's grip, and whether the issue moves to `in_progress`.
pub fn claim(issue: &Issue, agent: AgentId, blocked: bool) -> (Grip, bool) {
    if issue.assignee_agent_id != Some(agent) || blocked || issue.status.is_closed() {
        return (Grip::Visiting, false);
    }
    let nothing_to_wait_for =
        issue.status == IssueStatus::Blocked && issue.awaited_person().is_none();
    (Grip::CheckedOut, issue.status == IssueStatus::Todo || nothing_to_wait_for)
}
