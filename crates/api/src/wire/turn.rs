//! The requests with which an agent says what happens next. The command line and the MCP tools
//! both make theirs here.

use bulldog_model::id::{AgentId, IssueId};
use bulldog_model::issue::{IssueStatus, Party};
use bulldog_model::time::{self, Timestamp};

use super::{
    ExecutionPolicy, Issue, IssuePatch, Monitor, NewChild, UnblockDescriptor, UnblockOwner,
};

impl IssuePatch {
    pub fn hand_over(issue: &Issue, to: Party, why: Option<String>) -> Self {
        let (agent, user) = match to {
            Party::Agent(agent) => (Some(agent), None),
            Party::Person(user) => (None, Some(user)),
        };
        Self {
            assignee_agent_id: Some(agent),
            assignee_user_id: Some(user),
            status: (issue.status == IssueStatus::Backlog).then_some(IssueStatus::Todo),
            comment: why,
            ..Self::default()
        }
    }

    /// `asker` is absent when a person asks.
    pub fn ask_a_person(asker: Option<AgentId>, question: String) -> Self {
        // An agent may name only itself. The question reaches a person all the same.
        let owner = asker.map_or(UnblockOwner::Board, UnblockOwner::Agent);
        Self {
            status: Some(IssueStatus::Blocked),
            unblock_descriptor: Some(Some(UnblockDescriptor { owner, action: question.clone() })),
            comment: Some(question),
            ..Self::default()
        }
    }

    pub fn wait_until(issue: &Issue, due: Timestamp, notes: Option<String>) -> Self {
        let monitor = Some(Some(Monitor::at(due, notes)));
        // It is still `blocked` after a question has been answered.
        let goes_on = matches!(issue.status, IssueStatus::Todo | IssueStatus::Blocked);
        Self {
            status: goes_on.then_some(IssueStatus::InProgress),
            execution_policy: Some(Some(ExecutionPolicy { monitor, stages: None })),
            ..Self::default()
        }
    }
}

impl NewChild {
    /// A part that is as urgent as its parent, and starts once the issues in `after` are done.
    pub fn delegated(parent: &Issue, title: String, to: AgentId, after: Vec<IssueId>) -> Self {
        Self {
            title: Some(title),
            priority: Some(parent.priority),
            assignee_agent_id: Some(Some(to)),
            blocked_by_issue_ids: Some(after),
            ..Self::default()
        }
    }
}

impl Monitor {
    pub const TIME_FORMS: &str =
        "a length such as 30m or 2h, or a moment such as 2026-03-01T09:00Z";

    /// Reads either of the [`Self::TIME_FORMS`], if it is still to come.
    pub fn due_at(time: &str, now: Timestamp) -> Option<Timestamp> {
        let due = time.parse().ok().or_else(|| Some(now + time::parse_duration(time).ok()?));
        due.filter(|due| *due > now)
    }
}
