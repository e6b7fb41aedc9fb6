//! The fields of an issue that a caller can set, and the rules that they must keep.

use crate::secret::binding::{scrub, scrub_some};
use bulldog_model::id::{AgentId, GoalId, IssueId, LabelId, ProjectId, UserId};
use bulldog_model::issue::{Issue, IssueStatus, Party, Priority, Unblock};
use bulldog_model::{
    agent::Agent, goal::Goal, label::Label, project::Project, refusal::Refusal, text,
};
use bulldog_model::{review::ReviewStage, worktree::WorkspaceMode};

use crate::monitor::{self, MonitorRequest};
use crate::{Clearable, Command, Query, Result, agent, relation, review, set, set_checked};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct IssueChange {
    /// Required on creation.
    pub title: Option<String>,
    pub description: Clearable<String>,
    pub status: Option<IssueStatus>,
    pub priority: Option<Priority>,
    pub assignee_agent_id: Clearable<AgentId>,
    pub assignee_user_id: Clearable<UserId>,
    pub project_id: Clearable<ProjectId>,
    pub goal_id: Clearable<GoalId>,
    pub parent_id: Clearable<IssueId>,
    /// Replaces the whole set, as does `label_ids`.
    pub blocked_by_issue_ids: Option<Vec<IssueId>>,
    pub label_ids: Option<Vec<LabelId>>,
    pub billing_code: Clearable<String>,
    pub unblock_descriptor: Clearable<Unblock>,
    pub monitor: Clearable<MonitorRequest>,
    /// Replaces them all.
    pub stages: Option<Vec<ReviewStage>>,
    pub workspace_mode: Clearable<WorkspaceMode>,
}

/// The part of a change that is stored beside the issue's own row.
pub(super) struct Links {
    blockers: Option<Vec<IssueId>>,
    labels: Option<Vec<LabelId>>,
}

/// Changes the issue in memory.
pub(super) fn apply(q: &Query<'_>, issue: &mut Issue, change: IssueChange) -> Result<Links> {
    let description = change.description.map(|it| scrub_some(q, it)).transpose()?;
    set_checked(&mut issue.title, scrub_some(q, change.title)?, |title| {
        text::line("title", title)
    })?;
    set_checked(&mut issue.description, description, |it| text::optional_prose("description", it))?;
    set_checked(&mut issue.billing_code, change.billing_code, |it| {
        text::optional_line("billing_code", it)
    })?;
    set(&mut issue.priority, change.priority);
    set_checked(&mut issue.project_id, change.project_id, |id| {
        q.optional_reference::<Project>("project_id", id)
    })?;
    set_checked(&mut issue.goal_id, change.goal_id, |id| {
        q.optional_reference::<Goal>("goal_id", id)
    })?;
    if let Some(mode) = change.workspace_mode.filter(|mode| *mode != issue.workspace_mode) {
        const FIELD: &str = "execution_workspace_settings";
        q.require_person("choose an issue's workspace")?;
        if mode.is_some()
            && q.get_some::<Project>(issue.project_id)?
                .is_some_and(|it| !it.policy.allow_issue_override)
        {
            return Err(Refusal::broken(FIELD, "the project does not let an issue choose").into());
        }
        issue.workspace_mode = mode;
    }
    if let Some(parent) = change.parent_id.filter(|parent| *parent != issue.parent_id) {
        issue.parent_id = q.optional_reference::<Issue>("parent_id", parent)?;
        let above: Vec<_> =
            super::ancestors(q, issue)?.into_iter().map(|it| (it.id, it.key.0)).collect();
        let below = |most| q.tx.levels_below_issue(issue.id, most);
        relation::check_ancestry("parent_id", (issue.id, &issue.key.0), &above, below)?;
    }
    assign(q, issue, change.assignee_agent_id, change.assignee_user_id)?;
    if let Some(status) = change.status {
        if status == IssueStatus::InProgress && issue.assignee().is_none() {
            return Err(Refusal::broken("status", "an issue in progress needs an assignee").into());
        }
        issue.move_to(status, q.now);
    }
    if let Some(unblock) = change.unblock_descriptor {
        issue.unblock = unblock.map(|unblock| checked_unblock(q, issue, unblock)).transpose()?;
    }
    if let Some(mut request) = change.monitor {
        if let Some(MonitorRequest { details, .. }) = &mut request {
            details.notes = scrub_some(q, details.notes.take())?;
        }
        monitor::set(q, issue, request)?;
    }
    change.stages.map(|stages| review::set_stages(q, issue, stages)).transpose()?;
    let blockers = change
        .blocked_by_issue_ids
        .map(|ids| relation::references::<Issue>(q, "blocked_by_issue_ids", ids));
    let labels = change.label_ids.map(|ids| relation::references::<Label>(q, "label_ids", ids));
    Ok(Links { blockers: blockers.transpose()?, labels: labels.transpose()? })
}

impl Links {
    pub fn would_relabel(&self, q: &Query<'_>, issue: IssueId) -> Result<bool> {
        let Some(wanted) = &self.labels else { return Ok(false) };
        let own = q.tx.labels_of(&[issue])?.remove(&issue).unwrap_or_default();
        Ok(own.len() != wanted.len() || own.iter().any(|label| !wanted.contains(&label.id)))
    }

    /// Returns how the blockers changed.
    pub fn store(self, cx: &mut Command<'_>, issue: &Issue) -> Result<super::blocker::Edit> {
        self.labels.map(|labels| cx.tx.set_labels(issue.id, &labels)).transpose()?;
        let edit = self.blockers.map(|blockers| super::blocker::replace(cx, issue, &blockers));
        Ok(edit.transpose()?.unwrap_or_default())
    }
}

fn assign(
    q: &Query<'_>,
    issue: &mut Issue,
    agent: Clearable<AgentId>,
    user: Clearable<UserId>,
) -> Result<()> {
    let assignee = match (agent, user) {
        (Some(Some(_)), Some(Some(_))) => {
            return Err(
                Refusal::broken("assignee_user_id", "an issue has only one assignee").into()
            );
        }
        (Some(Some(agent)), _) => Some(Party::Agent(agent)),
        (_, Some(Some(user))) => Some(Party::Person(user)),
        (agent, user) => issue.assignee().filter(|present| match present {
            Party::Agent(_) => agent.is_none(),
            Party::Person(_) => user.is_none(),
        }),
    };
    if assignee == issue.assignee() {
        return Ok(());
    }
    match &assignee {
        Some(party @ Party::Agent(_)) => check_recipient(q, "assignee_agent_id", party)?,
        Some(party @ Party::Person(_)) => check_party(q, "assignee_user_id", party)?,
        None => {}
    }
    issue.assign(assignee);
    Ok(())
}

/// Whether the caller may hand work to the party.
pub(crate) fn check_recipient(q: &Query<'_>, field: &'static str, party: &Party) -> Result<()> {
    check_party(q, field, party)?;
    match (party, q.acting_agent()?) {
        (Party::Agent(id), Some(me)) if me.id != *id && !me.permissions.can_assign_tasks => {
            Err(Refusal::NotPermitted("assign work to other agents").into())
        }
        _ => Ok(()),
    }
}

fn check_party(q: &Query<'_>, field: &'static str, party: &Party) -> Result<()> {
    match party {
        Party::Agent(id) => agent::employed(q, q.reference::<Agent>(field, *id)?).map(drop),
        Party::Person(user) => q.require_participant(field, user),
    }
}

fn checked_unblock(q: &Query<'_>, issue: &Issue, unblock: Unblock) -> Result<Unblock> {
    if issue.unblock.as_ref() == Some(&unblock) {
        return Ok(unblock);
    }
    if issue.status != IssueStatus::Blocked {
        return Err(Refusal::broken("unblock_descriptor", "is only for a blocked issue").into());
    }
    if q.actor.agent().is_some_and(|me| unblock.owner != Some(Party::Agent(me))) {
        return Err(Refusal::NotPermitted("name anyone but itself to unblock an issue").into());
    }
    unblock.owner.iter().try_for_each(|owner| check_party(q, "unblock_descriptor.owner", owner))?;
    Ok(Unblock {
        action: text::prose("unblock_descriptor.action", scrub(q, unblock.action)?)?,
        ..unblock
    })
}

/// A wait must name what it is for, or nothing would ever end it.
pub(super) fn check_wait(q: &Query<'_>, before: Option<IssueStatus>, issue: &Issue) -> Result<()> {
    let named = match issue.status {
        status if Some(status) == before => true,
        IssueStatus::Blocked | IssueStatus::InReview if !q.tx.pending_on(issue.id)?.is_empty() => {
            true
        }
        IssueStatus::InReview if issue.is_under_review() => true,
        IssueStatus::Blocked => {
            issue.unblock.is_some()
                || q.tx.blockers_of(issue.id)?.iter().any(|it| !it.status.is_closed())
        }
        IssueStatus::InReview => {
            !q.actor.is_agent() || issue.assignee_user_id.is_some() || issue.monitor_at.is_some()
        }
        _ => true,
    };
    Ok(named.then_some(()).ok_or(Refusal::NoWaitNamed(issue.status))?)
}
