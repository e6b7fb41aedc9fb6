//! Filing an issue.

use bulldog_model::id::{IssueId, IssueKey};
use bulldog_model::issue::{Issue, IssueStatus, Priority};
use bulldog_model::progress::{EffectKind, Tally};
use bulldog_model::{event::Action, project::Project, wakeup::WakeReason};
use serde_json::json;

use super::{IssueChange, IssueView, blocker, change, transition};
use crate::{Command, Once, Query, Result, budget::ledger::Payers, lock, run};

/// A repeat of `idempotency_key` in the company returns the first issue.
pub fn create(
    cx: &mut Command<'_>,
    change: IssueChange,
    idempotency_key: Option<String>,
) -> Result<Once<IssueView>> {
    create_then(cx, change, idempotency_key, |_, _| Ok(()))
}

#[derive(Clone, Debug, Default)]
pub struct ChildOptions {
    /// Added to the description as a list.
    pub acceptance_criteria: Vec<String>,
    pub block_parent_until_done: bool,
    pub idempotency_key: Option<String>,
}

pub fn create_child(
    cx: &mut Command<'_>,
    parent: IssueId,
    mut change: IssueChange,
    options: ChildOptions,
) -> Result<Once<IssueView>> {
    change.parent_id = Some(Some(parent));
    if !options.acceptance_criteria.is_empty() {
        let list: String =
            options.acceptance_criteria.iter().map(|it| format!("\n- {it}")).collect();
        let above = change.description.flatten().map(|text| text + "\n\n").unwrap_or_default();
        change.description = Some(Some(format!("{above}## Acceptance criteria\n{list}")));
    }
    create_then(cx, change, options.idempotency_key, |cx, child| {
        if options.block_parent_until_done {
            let parent = lock::writable(cx, parent)?;
            blocker::add_one(cx, &parent, child)?;
        }
        Ok(())
    })
}

fn create_then(
    cx: &mut Command<'_>,
    change: IssueChange,
    idempotency_key: Option<String>,
    then: impl FnOnce(&mut Command<'_>, IssueId) -> Result<()>,
) -> Result<Once<IssueView>> {
    let made =
        cx.make_once::<Issue>(("idempotency_key", idempotency_key), cx.company.id, |cx| {
            let issue = file(cx, change)?;
            stay_under_budgets(cx, &issue)?;
            then(cx, issue.id).map(|()| issue.id)
        })?;
    cx.settle()?;
    Ok(Once { value: super::get(cx, made.value)?, repeated: made.repeated })
}

/// New work that an agent sets going counts against the budgets of the work that it is at.
pub(super) fn stay_under_budgets(q: &Query<'_>, new: &Issue) -> Result<()> {
    let Some(me) = q.actor.agent().filter(|_| new.assignee_agent_id.is_some()) else {
        return Ok(());
    };
    let own = Payers::of_caller(q, me)?;
    if own.issue == Some(new.id) {
        return Ok(());
    }
    own.require_cover(q, Payers { agent: me, project: new.project_id, issue: new.parent_id })
}

pub(crate) fn file(cx: &mut Command<'_>, change: IssueChange) -> Result<Issue> {
    let assigned = change.assignee_agent_id.flatten().is_some()
        || matches!(change.assignee_user_id, Some(Some(_)));
    let status =
        change.status.unwrap_or(if assigned { IssueStatus::Todo } else { IssueStatus::Backlog });
    let title = Some(change.title.clone().unwrap_or_default());
    let mut issue = blank(cx)?;
    let links =
        change::apply(cx, &mut issue, IssueChange { title, status: Some(status), ..change })?;
    inherit(cx, &mut issue)?;
    cx.tx.insert(&issue)?;
    links.store(cx, &issue)?;
    change::check_wait(cx, None, &issue)?;
    transition::index(cx, &issue)?;

    let details = json!({"identifier": issue.key, "title": issue.title});
    cx.record(Action::IssueCreated, issue.id.0, details)?;
    cx.note_effect(issue.id, EffectKind::IssueCreated)?;
    if let Some(parent) = issue.parent_id {
        let details =
            json!({"childIssueId": issue.id, "identifier": issue.key, "title": issue.title});
        cx.record(Action::ChildCreated, parent.0, details)?;
        cx.note_effect(parent, EffectKind::ChildCreated)?;
    }
    cx.touch([issue.id].into_iter().chain(issue.parent_id));
    transition::wake_assignee(cx, &issue, WakeReason::IssueAssigned);
    transition::ask_to_unblock(cx, &issue);
    Ok(issue)
}

fn blank(cx: &mut Command<'_>) -> Result<Issue> {
    cx.query.company.last_issue_number += 1;
    cx.tx.set_last_issue_number(cx.company.id, cx.company.last_issue_number)?;
    Ok(Issue {
        id: cx.new_id(),
        company_id: cx.company.id,
        key: IssueKey::new(&cx.company.issue_prefix, cx.company.last_issue_number),
        title: String::new(),
        description: None,
        status: IssueStatus::Backlog,
        priority: Priority::default(),
        assignee_agent_id: None,
        assignee_user_id: None,
        project_id: None,
        goal_id: None,
        parent_id: None,
        routine_id: None,
        billing_code: None,
        unblock: None,
        monitor_at: None,
        monitor: None,
        monitor_attempts: 0,
        tally: Tally::default(),
        halt: None,
        review: None,
        conversation: false,
        workspace_mode: None,
        delivery: None,
        delivery_at: None,
        created_by: cx.actor.clone(),
        requester: crate::run::person_behind_caller(cx)?,
        started_at: None,
        closed_at: None,
        created_at: cx.now,
        updated_at: cx.now,
    })
}

/// Fills in the project and the goal, and carries on the count of delegations.
fn inherit(q: &Query<'_>, issue: &mut Issue) -> Result<()> {
    let parent = q.get_some::<Issue>(issue.parent_id)?;
    if let Some(parent) = &parent {
        issue.project_id = issue.project_id.or(parent.project_id);
        issue.goal_id = issue.goal_id.or(parent.goal_id);
        if issue.project_id == parent.project_id {
            issue.workspace_mode = issue.workspace_mode.or(parent.workspace_mode);
        }
    }
    if issue.goal_id.is_none() {
        let of_project =
            q.get_some::<Project>(issue.project_id)?.and_then(|it| it.goal_ids.first().copied());
        issue.goal_id =
            if of_project.is_some() { of_project } else { q.tx.company_goal(q.company.id)? };
    }
    if q.actor.is_agent() {
        let of_parent = parent.map_or(0, |parent| parent.tally.delegation_depth);
        issue.tally.delegation_depth = of_parent.max(run::depth_of_caller(q)?) + 1;
    }
    Ok(())
}
