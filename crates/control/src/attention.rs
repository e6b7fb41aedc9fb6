//! What needs a person: one row for each root cause. A row leaves when its cause is gone.

use std::{cmp::Reverse, collections::BTreeMap};

use bulldog_model::id::{IssueId, IssueKey};
use bulldog_model::path::{Path, PathKind, StoredPath};
use bulldog_model::remedy::{Remedy, Target};
use bulldog_model::{approval::ApprovalStatus, decision::Pending, interaction::Interaction};
use bulldog_model::{hold::Hold, issue::Issue, outage::OutageScope, text, time::Timestamp};

use crate::explain::{Explainer, Responsible};
use crate::{Page, Paged, Query, Result, why};

/// How many of a row's issues are named.
const NAMED: usize = 10;

#[derive(Clone, Debug)]
pub struct AttentionRow {
    /// The same for as long as the cause lasts.
    pub key: String,
    /// An outage that only a person can end is `Escalated`, though the issues under it are held.
    pub kind: PathKind,
    pub summary: String,
    pub since: Timestamp,
    pub due_at: Option<Timestamp>,
    pub responsible: Responsible,
    /// Absent when the cause is no one issue, but a pause or an outage.
    pub issue: Option<Target>,
    /// How many open issues cannot move until the cause is gone.
    pub work_held: usize,
    pub held_issues: Vec<IssueKey>,
    pub evidence: Vec<String>,
    pub remedies: Vec<Remedy>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub(crate) enum Cause {
    Issue(IssueId),
    Hold(Hold),
    Decision(Pending),
}

pub(crate) struct Group {
    pub cause: Cause,
    kind: PathKind,
    pub since: Timestamp,
    held: Vec<IssueId>,
}

/// The most work held first, then the oldest.
pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<AttentionRow>> {
    let mut groups = groups(q)?;
    groups.sort_by_key(|group| (Reverse(group.held.len()), group.since));
    let mut explainer = Explainer::new(q);
    Paged::slice(groups, page).try_map(|group| row(&mut explainer, group))
}

pub fn count(q: &Query<'_>) -> Result<usize> {
    Ok(groups(q)?.len())
}

pub(crate) fn groups(q: &Query<'_>) -> Result<Vec<Group>> {
    let of_kind = |kind| q.tx.paths_of_kind(q.company.id, kind);
    let mut waiters = BTreeMap::<IssueId, Vec<IssueId>>::new();
    let mut roots =
        [of_kind(PathKind::Escalated)?, of_kind(PathKind::Held)?, of_kind(PathKind::WithPerson)?]
            .concat();
    for stored in of_kind(PathKind::Waiting)? {
        match stored.path {
            Path::Waiting { on, .. } => waiters.entry(on).or_default().push(stored.issue_id),
            Path::Deciding(_) => roots.push(stored),
            _ => {}
        }
    }
    // Resting work needs nobody, unless other work is waiting for it.
    for awaited in waiters.keys() {
        roots.extend(
            q.tx.find::<StoredPath>(*awaited)?.filter(|it| it.path.kind() == PathKind::Resting),
        );
    }

    let (mut groups, mut of_projects) = (BTreeMap::new(), Vec::new());
    for outage in q.tx.outages(q.company.id)? {
        let kind = if outage.until.is_some() { PathKind::Held } else { PathKind::Escalated };
        let cause = Cause::Hold(Hold::Outage(outage.id));
        of_projects.extend(
            matches!(outage.scope, OutageScope::Project(_) | OutageScope::Issue(_))
                .then_some(cause),
        );
        groups.insert(cause, Group { cause, kind, since: outage.since, held: Vec::new() });
    }
    // A spent budget also keeps timers from waking its agents, which no issue shows.
    for budget in q.tx.budgets_in_force(q.company.id, Page::ALL)?.items {
        if budget.holds() && budget.is_incident() {
            let (cause, since) = (Cause::Hold(Hold::Budget(budget.id)), budget.since);
            groups.insert(cause, Group { cause, kind: PathKind::Held, since, held: Vec::new() });
        }
    }
    for (pending, since) in undecided(q)? {
        let cause = Cause::Decision(pending);
        groups.insert(cause, Group { cause, kind: PathKind::Waiting, since, held: Vec::new() });
    }
    for StoredPath { issue_id, path, since, .. } in roots {
        let cause = match path {
            Path::Deciding(pending) => Cause::Decision(pending),
            Path::Held(Hold::Hire(approval)) => Cause::Decision(Pending::Approval(approval)),
            Path::Held(hold) if !matches!(hold, Hold::Stopped | Hold::Stranded) => {
                Cause::Hold(hold)
            }
            _ => Cause::Issue(issue_id),
        };
        let group = groups.entry(cause).or_insert(Group {
            cause,
            kind: path.kind(),
            since,
            held: Vec::new(),
        });
        group.since = group.since.min(since);
        let mut unvisited = vec![issue_id];
        while let Some(issue) = unvisited.pop() {
            group.held.push(issue);
            unvisited.extend(waiters.remove(&issue).unwrap_or_default());
        }
    }
    // The outage of a project or of a worktree can hold only issues, so with none left it is nobody's concern.
    groups.retain(|cause, group| !group.held.is_empty() || !of_projects.contains(cause));
    Ok(groups.into_values().collect())
}

/// A request needs a person even while no issue waits for it.
fn undecided(q: &Query<'_>) -> Result<Vec<(Pending, Timestamp)>> {
    let approvals = q.tx.approvals(q.company.id, Some(ApprovalStatus::Pending), Page::ALL)?.items;
    let approvals = approvals.into_iter().map(|it| (Pending::Approval(it.id), it.updated_at));
    let asked = q.tx.pending_interactions(q.company.id)?.into_iter();
    Ok(approvals.chain(asked.map(|it| (Pending::Interaction(it.id), it.created_at))).collect())
}

pub(crate) fn row(explainer: &mut Explainer<'_>, group: Group) -> Result<AttentionRow> {
    let q = explainer.q;
    let (step, issue, evidence) = match group.cause {
        Cause::Hold(hold) => (explainer.hold(hold)?, None, Vec::new()),
        Cause::Decision(pending) => {
            let issue = match pending {
                Pending::Interaction(id) => Some(q.get::<Interaction>(id)?.issue_id),
                Pending::Approval(id) => q.tx.issues_of_approval(id)?.first().copied(),
            };
            (
                explainer.pending(pending)?,
                issue.map(|id| explainer.target(id)).transpose()?,
                Vec::new(),
            )
        }
        Cause::Issue(id) => {
            let issue: Issue = q.get(id)?;
            (
                explainer.own_step(&issue)?,
                Some(Target { id, key: issue.key.clone() }),
                why::evidence(q, &issue)?,
            )
        }
    };
    let named = group.held.iter().take(NAMED).filter_map(|id| q.tx.summary(*id).transpose());
    Ok(AttentionRow {
        key: text::head(&text::digest(serde_json::json!(group.cause).to_string()), 12).to_owned(),
        kind: group.kind,
        summary: step.sentence(),
        since: group.since,
        due_at: step.due_at,
        responsible: explainer.named(step.responsible)?,
        issue,
        work_held: group.held.len(),
        held_issues: named.map(|issue| issue.map(|it| it.key)).collect::<Result<_, _>>()?,
        evidence,
        remedies: explainer.offered(step.remedies)?,
    })
}
