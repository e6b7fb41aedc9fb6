//! Settling: before a command commits, every issue that it affected gets a next path.

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::id::{AgentId, IssueId};
use bulldog_model::issue::{Issue, IssueStatus, Party};
use bulldog_model::path::{self, Gap, Link, Path, PathFacts, PathKind, QueuedRun, StoredPath};
use bulldog_model::progress::{EscalationCause, LastRun, Sequel};
use bulldog_model::wait::Wait;
use bulldog_model::{actor::Actor, hold::Hold, wakeup::WakeReason};

use crate::issue::{blocker, transition};
use crate::people::succession;
use crate::wakeup::{self, Line, Wake};
use crate::{Command, Query, Result, delivery, gate, halt, node::stay};

/// An issue that now waits on something else than before.
struct Rewired {
    issue: IssueId,
    from: Option<IssueId>,
    to: Option<IssueId>,
}

impl Command<'_> {
    /// Runs at the end of every command, and earlier in one that answers with the result.
    pub(crate) fn settle(&mut self) -> Result<()> {
        self.acting_as(Actor::System, |cx| {
            let mut rewired = Vec::new();
            loop {
                cx.store_wakes()?;
                if let Some(issue) = cx.unsettled.pop_first() {
                    rewired.extend(settle_issue(cx, issue)?);
                } else if let Some(change) = rewired.pop() {
                    // Only now are all stored paths current, so that a loop among them is real.
                    check_waits(cx, &change)?;
                } else {
                    return Ok(());
                }
            }
        })
    }

    /// For a change to an agent, which may start, hold or move any of its work.
    pub(crate) fn touch_work_of(&mut self, agent: AgentId) -> Result<()> {
        self.touch(self.tx.open_issues_of(agent)?);
        self.touch(
            self.tx.open_wakeups_of(agent)?.into_iter().filter_map(|wakeup| wakeup.issue_id),
        );
        Ok(())
    }

    /// For a change that may open or close the gate for any run in the company.
    pub(crate) fn touch_queued_issues(&mut self) -> Result<()> {
        self.touch(self.tx.issues_with_queued_runs(self.company.id)?);
        Ok(())
    }
}

/// Each mend touches the issue again, so this only ever takes one step.
fn settle_issue(cx: &mut Command<'_>, id: IssueId) -> Result<Option<Rewired>> {
    let Some(mut issue) = cx.find::<Issue>(id)? else { return Ok(None) };
    let owner =
        cx.get_some::<Agent>(issue.assignee_agent_id.filter(|_| !issue.status.is_closed()))?;
    if let Some(gone) = owner.as_ref().filter(|owner| owner.standing == Standing::Terminated) {
        return pass_to_heir(cx, &issue, gone).map(|()| None);
    }
    if !issue.status.is_closed() && succession::pass_on(cx, &mut issue)? {
        return Ok(None);
    }
    if cause_is_gone(cx, &issue)? {
        halt::end(cx, &mut issue)?;
        transition::save(cx, &mut issue)?;
    }
    let mut line = Line::at(cx, id)?;
    // Only a project has jobs, which join the line without a wakeup.
    if !line.nothing_waits() || issue.project_id.is_some() {
        wakeup::admit(cx, &issue, line)?;
        delivery::admit(cx, &mut issue)?;
        stay::inherit(cx, &issue)?;
        line = Line::at(cx, id)?;
    }
    if issue.monitor_at.is_some() {
        cx.stir();
    }
    let path = if issue.status.is_closed() {
        None
    } else {
        match next_path(cx, &issue, owner.as_ref(), &line)? {
            Ok(path) => Some(path),
            Err(gap) => return mend(cx, issue, gap).map(|()| None),
        }
    };
    if !line.queued.is_empty() {
        cx.tx.park_runs_on(id, path.as_ref().is_some_and(|it| it.kind() != PathKind::Queued))?;
    }
    store_path(cx, &issue, path)
}

/// Loads the facts about an open issue and asks the model. The audit asks the same way.
pub fn next_path(
    q: &Query<'_>,
    issue: &Issue,
    owner: Option<&Agent>,
    line: &Line,
) -> Result<Result<Path, Gap>> {
    let mut queued = Vec::new();
    for run in &line.queued {
        let facts = gate::lasting_for(q, run, &q.get(run.agent_id)?, Some(issue))?;
        queued.push(QueuedRun {
            run: run.id,
            agent: run.agent_id,
            job: run.job,
            gate: bulldog_model::gate::gate(&facts),
        });
    }
    let blockers = blocker::unresolved(q, issue.id)?;
    let blocker =
        |cancelled| blockers.iter().find(|it| (it.status == IssueStatus::Cancelled) == cancelled);
    let facts = PathFacts {
        issue,
        holder: line.holder,
        queued,
        retry_at: line.waiting.iter().filter(|it| it.for_owner).filter_map(|it| it.due_at).min(),
        tree_hold: gate::tree_hold(q, issue)?
            .map(|it| Hold::Tree { hold: it.id, root: it.root_issue_id }),
        pending: q.tx.pending_on(issue.id)?.first().copied(),
        open_blocker: blocker(false).map(|it| it.id),
        cancelled_blocker: blocker(true).map(|it| it.id),
        open_child: owner.map(|_| q.tx.first_open_child(issue.id)).transpose()?.flatten(),
        owner_takes_wakeups: owner.is_some_and(|owner| owner.config.heartbeat.wake_on_demand),
    };
    Ok(path::next_path(&facts, &q.config().limits))
}

fn mend(cx: &mut Command<'_>, mut issue: Issue, gap: Gap) -> Result<()> {
    match gap {
        Gap::Wake { owner, last } => {
            let (reason, after, due_at) = match last {
                Some(LastRun { run, sequel: Sequel::Retry { at } }) => {
                    (WakeReason::RetryFailedRun, Some(run), Some(at))
                }
                Some(LastRun { run, sequel: Sequel::Continue }) => {
                    (WakeReason::IssueContinuationNeeded, Some(run), None)
                }
                Some(LastRun { sequel: Sequel::Await { until }, .. }) => {
                    (WakeReason::AgentDeadlinePassed, None, Some(until))
                }
                Some(LastRun { sequel: Sequel::FollowUp, .. }) => {
                    (WakeReason::FinishSuccessfulRunHandoff, None, None)
                }
                Some(LastRun { sequel: Sequel::Rest, .. }) | None => {
                    (WakeReason::IssueContinuationNeeded, None, None)
                }
            };
            let mut wake = Wake { due_at, ..Wake::on(&issue, owner, reason, Actor::System) };
            wake.cause.after = after;
            cx.wake(wake);
            Ok(())
        }
        Gap::BlockerCancelled { owner, blocker } => {
            issue.tally.told_of = Some(blocker);
            cx.wake(Wake::on(&issue, owner, WakeReason::IssueBlockerCancelled, Actor::System));
            Ok(cx.tx.update(&issue)?)
        }
        Gap::Escalate(cause) => halt::escalate(cx, issue, cause),
    }
}

fn store_path(cx: &Command<'_>, of: &Issue, path: Option<Path>) -> Result<Option<Rewired>> {
    let (issue, old) = (of.id, cx.tx.find::<StoredPath>(of.id)?);
    if let Some((old, agent_id)) = old.clone().zip(of.assignee_agent_id)
        && path.as_ref().map(Path::kind) != Some(old.path.kind())
    {
        let wait =
            Wait { issue_id: issue, agent_id, path: old.path, since: old.since, until: cx.now };
        if wait.is_notable() {
            cx.tx.remember_wait(cx.company.id, &wait)?;
        }
    }
    let (from, to) =
        (old.as_ref().and_then(|old| old.path.waits_on()), path.as_ref().and_then(Path::waits_on));
    let stored =
        |path, since| StoredPath { issue_id: issue, company_id: cx.company.id, path, since };
    match (old, path) {
        (Some(old), Some(path)) if old.path == path => {}
        (Some(old), Some(path)) if old.path.kind() == path.kind() => {
            cx.tx.update(&stored(path, old.since))?
        }
        (Some(_), Some(path)) => cx.tx.update(&stored(path, cx.now))?,
        (None, Some(path)) => cx.tx.insert(&stored(path, cx.now))?,
        (Some(_), None) => cx.tx.delete::<StoredPath>(issue)?,
        (None, None) => {}
    }
    Ok((from != to).then_some(Rewired { issue, from, to }))
}

/// A terminated agent's work goes to its manager, or else to a person.
fn pass_to_heir(cx: &mut Command<'_>, before: &Issue, gone: &Agent) -> Result<()> {
    let manager = cx
        .get_some::<Agent>(gone.config.reports_to)?
        .filter(|it| it.standing != Standing::Terminated);
    let mut issue = before.clone();
    if issue.conversation {
        // It is no work that another could take up.
        issue.move_to(IssueStatus::Cancelled, cx.now);
        return transition::commit(cx, before, &mut issue);
    }
    issue.assign(Some(
        manager.map_or_else(|| Party::Person(before.responsible()), |it| Party::Agent(it.id)),
    ));
    transition::commit(cx, before, &mut issue)
}

/// An escalation about how issues are linked ends when the links are mended.
fn cause_is_gone(q: &Query<'_>, issue: &Issue) -> Result<bool> {
    Ok(match issue.escalation().map(|escalation| &escalation.cause) {
        Some(EscalationCause::CancelledBlocker(id)) => !q
            .tx
            .blockers_of(issue.id)?
            .iter()
            .any(|it| it.id == *id && it.status == IssueStatus::Cancelled),
        Some(EscalationCause::Deadlock { through }) => match through.first() {
            Some(child) if q.tx.parent_of(*child)? == Some(issue.id) => {
                q.tx.wait_chain(*child)?.split_last() != Some((&issue.id, through))
            }
            _ => true,
        },
        _ => false,
    })
}

/// Blockers cannot loop and nor can parents, but waits made of both can.
fn check_waits(cx: &mut Command<'_>, change: &Rewired) -> Result<()> {
    if let Some(old) = change.from {
        // That chain may end in a deadlock which this change has undone.
        cx.touch(cx.tx.wait_chain(old)?.pop());
    }
    if change.to.is_none() || !cx.tx.is_waited_on(change.issue)? {
        return Ok(());
    }
    let path_of = |id: IssueId| {
        Ok::<_, crate::Error>(cx.tx.find::<StoredPath>(id)?.map(|stored| stored.path))
    };
    let mut ring = cx.tx.wait_chain(change.issue)?;
    let end = ring.last().map(|last| path_of(*last)).transpose()?.flatten();
    if end.and_then(|path| path.waits_on()) != Some(change.issue) {
        return Ok(());
    }
    for _ in 0..ring.len() {
        if matches!(path_of(ring[0])?, Some(Path::Waiting { link: Link::Child, .. })) {
            break;
        }
        ring.rotate_left(1);
    }
    let parent = cx.get(ring.remove(0))?;
    halt::escalate(cx, parent, EscalationCause::Deadlock { through: ring })
}
