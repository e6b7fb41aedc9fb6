//! Blockers. Only `done` resolves one, and they never form a loop.

use std::collections::{BTreeMap, VecDeque};

use bulldog_model::id::{IssueId, IssueKey};
use bulldog_model::issue::{Issue, IssueStatus, IssueSummary, LINKS_MAX};
use bulldog_model::{progress::EffectKind, refusal::Refusal, wakeup::WakeReason};

use super::{IssueChange, IssueUpdate, Updated, transition};
use crate::{Command, Query, Result};

const FIELD: &str = "blocked_by_issue_ids";

/// Adds blockers, and marks the issue as blocked by them and by nothing else.
pub fn block_on(
    cx: &mut Command<'_>,
    id: IssueId,
    blockers: Vec<IssueId>,
    comment: Option<String>,
) -> Result<Updated> {
    let change = IssueChange {
        status: Some(IssueStatus::Blocked),
        blocked_by_issue_ids: Some([ids(cx, id)?, blockers].concat()),
        unblock_descriptor: Some(None),
        ..IssueChange::default()
    };
    super::update(cx, id, IssueUpdate { change, comment, ..IssueUpdate::default() })
}

pub fn drop_one(cx: &mut Command<'_>, id: IssueId, blocker: IssueId) -> Result<Updated> {
    let mut rest = ids(cx, id)?;
    let position = rest.iter().position(|other| *other == blocker);
    rest.remove(position.ok_or(Refusal::NotFound("blocker"))?);
    let change = IssueChange { blocked_by_issue_ids: Some(rest), ..IssueChange::default() };
    super::update(cx, id, IssueUpdate { change, ..IssueUpdate::default() })
}

pub(super) fn add_one(cx: &mut Command<'_>, issue: &Issue, blocker: IssueId) -> Result<()> {
    let all = [ids(cx, issue.id)?, vec![blocker]].concat();
    if all.len() > LINKS_MAX {
        return Err(
            Refusal::broken(FIELD, format!("an issue has at most {LINKS_MAX} blockers")).into()
        );
    }
    replace(cx, issue, &all)?.follow_up(cx, issue)
}

fn ids(q: &Query<'_>, issue: IssueId) -> Result<Vec<IssueId>> {
    Ok(q.tx.blockers_of(issue)?.into_iter().map(|blocker| blocker.id).collect())
}

pub fn unresolved(q: &Query<'_>, issue: IssueId) -> Result<Vec<IssueSummary>> {
    let mut blockers = q.tx.blockers_of(issue)?;
    blockers.retain(|blocker| blocker.status != IssueStatus::Done);
    Ok(blockers)
}

/// How a command changed an issue's blockers.
#[derive(Clone, Copy, Default)]
pub(super) struct Edit {
    added: bool,
    removed: bool,
    was_blocked: bool,
}

pub(super) fn replace(cx: &mut Command<'_>, issue: &Issue, wanted: &[IssueId]) -> Result<Edit> {
    let present = cx.tx.blockers_of(issue.id)?;
    let mut edit = Edit {
        was_blocked: present.iter().any(|it| it.status != IssueStatus::Done),
        ..Edit::default()
    };
    for old in present.iter().filter(|old| !wanted.contains(&old.id)) {
        cx.tx.remove_blocker(issue.id, old.id)?;
        edit.removed = true;
    }
    let new: Vec<_> = wanted.iter().filter(|id| present.iter().all(|old| old.id != **id)).collect();
    if !new.is_empty() {
        let waiters = waiters(cx, issue)?;
        for blocker in new {
            refuse_loop(&waiters, issue, *blocker)?;
            cx.tx.add_blocker(issue.id, *blocker)?;
        }
        edit.added = true;
    }
    Ok(edit)
}

impl Edit {
    pub fn changed(self) -> bool {
        self.added || self.removed
    }

    pub fn follow_up(self, cx: &mut Command<'_>, issue: &Issue) -> Result<()> {
        if !self.changed() {
            return Ok(());
        }
        cx.touch([issue.id]);
        let blocked = !unresolved(cx, issue.id)?.is_empty();
        if self.added && blocked {
            cx.note_effect(issue.id, EffectKind::WaitRecorded)?;
        }
        if self.was_blocked && !blocked && cx.actor.agent() != issue.assignee_agent_id {
            transition::end_wait(cx, issue.id, WakeReason::IssueBlockersResolved)?;
        }
        Ok(())
    }
}

/// Every issue that `issue` blocks, however indirectly, with its key and its next link towards it.
type Waiters = BTreeMap<IssueId, (IssueKey, Option<IssueId>)>;

/// Searches from this end because a new issue blocks nothing, so a chain grows in constant time.
fn waiters(q: &Query<'_>, issue: &Issue) -> Result<Waiters> {
    let mut found = Waiters::from([(issue.id, (issue.key.clone(), None))]);
    let mut queue = VecDeque::from([issue.id]);
    while let Some(blocker) = queue.pop_front() {
        for waiter in q.tx.blocked_by(blocker)? {
            found.entry(waiter.id).or_insert_with(|| {
                queue.push_back(waiter.id);
                (waiter.key, Some(blocker))
            });
        }
    }
    Ok(found)
}

fn refuse_loop(waiters: &Waiters, issue: &Issue, blocker: IssueId) -> Result<(), Refusal> {
    let links =
        std::iter::successors(waiters.get(&blocker), |(_, next)| waiters.get(next.as_ref()?));
    let path: Vec<_> = [&issue.key]
        .into_iter()
        .chain(links.map(|(key, _)| key))
        .map(|key| key.0.clone())
        .collect();
    if path.len() > 1 { Err(Refusal::Cycle { field: FIELD, path }) } else { Ok(()) }
}
