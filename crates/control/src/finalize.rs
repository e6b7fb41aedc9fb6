//! The one transaction that ends a run.

use std::time::Duration;

use bulldog_model::agent::{Agent, OnSuccess};
use bulldog_model::checkout::{Grip, Lock};
use bulldog_model::failure::{Failure, FailureKind, Recovery};
use bulldog_model::id::{IssueId, RunId};
use bulldog_model::issue::{Issue, IssueStatus};
use bulldog_model::progress::{Effect, EffectKind, LastRun, RunFacts, Sequel, Verdict};
use bulldog_model::run::{LogState, Outcome, Run, RunStatus, StopCause, Survival, final_status};
use bulldog_model::spool::{Ending, Output, RunResult};
use bulldog_model::wakeup::{WakeOutcome, WakeReason, Wakeup};
use bulldog_model::{actor::Actor, event::Action, text, time::Timestamp};
use bulldog_model::{delivery::Job, delivery::Stage, worktree::WorktreeState};

use crate::{
    Command, Query, Result, comment, delivery, lifecycle, lock, outage, remote, run, session,
    wakeup, worktree,
};
use crate::{agent::runtime, budget::ledger, issue::transition, node::stay};

/// The most characters of a final message in the run's record. Its comment has it whole.
const MESSAGE_MAX: usize = 10_000;
/// The most effects that a run's evidence spells out.
const EVIDENCE_MAX: usize = 10;

/// Records the result, saves the session, ends the token, frees the locks and judges progress.
/// Call it only once the run's processes are gone, and after its last reports. `survival` is for a
/// run that was lost or that ended while the server was down.
pub fn finalize(
    cx: &mut Command<'_>,
    id: RunId,
    result: RunResult,
    survival: Option<Survival>,
) -> Result<()> {
    let Some(run) = lifecycle::running(cx, id)? else { return Ok(()) };
    let (agent, status) = (runtime::agent_of(cx, &run)?, final_status(&result.ending, run.stop));
    if status == RunStatus::Succeeded && run.job == Job::Agent {
        post_final_message(cx, &run, &agent, &result.output)?;
    }
    let mut run = Run {
        status,

        log_state: match run.prepared_at {
            None => LogState::Open,
            Some(_) if cx.config().has_bucket => LogState::Due,
            Some(_) => LogState::Kept,
        },
        survival: survival.or(run.survival),
        exited_at: Some(result.ended_at),
        finished_at: Some(cx.now),
        ..cx.get(id)?
    };
    remote::note_end(&mut run);
    stay::note_end(cx, &run, result.tree.as_ref(), result.changed_files)?;
    if run.job != Job::Agent {
        return delivery::finalize_job(cx, run, result);
    }
    ledger::release(cx, id)?;
    keep_head(cx, &run, &result)?;
    let awaited_until = match result.ending {
        Ending::Delivered { wait_sec } => Some(cx.now + Duration::from_secs(wait_sec.into())),
        Ending::Completed | Ending::Stopped | Ending::Failed(_) => None,
    };
    let failure = failure(cx, &run, result.ending)?;
    let ended = Ended {
        failure,
        awaited_until,
        changed_files: result.changed_files,
        wakeups: cx.tx.open_wakeups_for(id)?,
    };
    let locks = lock::free_all(cx, id)?;
    for lock in &locks {
        judge(cx, &mut run, &agent, &ended, lock)?;
    }

    let verdict = ended.verdict(&run, &locks);
    let final_message =
        result.output.final_message.map(|whole| text::head(&whole, MESSAGE_MAX).to_owned());
    run.outcome = Some(Outcome {
        failure: ended.failure.clone(),
        exit: result.exit,
        verdict,
        evidence: evidence(cx, &run, &ended, verdict)?,
        output: Output { final_message, ..result.output },
        tree: result.tree,
        landing: None,
    });
    run::save(cx, &mut run)?;
    run::announce(cx, &run, Action::RunFinished, run.error().unwrap_or(verdict.in_words()))?;

    session::keep(cx, &run, &agent, result.briefed)?;
    remote::escalate(cx, &run, &locks)?;
    if let Some(failure) = &ended.failure
        && let Recovery::Hold(cause) = failure.kind.recovery()
    {
        outage::raise(cx, &run, cause, failure)?;
    }
    ended.wakeups.into_iter().try_for_each(|it| deliver_or_pass_on(cx, &run, it, result.briefed))
}

struct Ended {
    awaited_until: Option<Timestamp>,
    failure: Option<Failure>,
    changed_files: bool,
    wakeups: Vec<Wakeup>,
}

impl Ended {
    fn facts(&self, run: &Run, issue: Option<IssueId>, owner: bool) -> RunFacts {
        let asked =
            |by: fn(&Wakeup) -> bool| self.wakeups.iter().any(|it| it.issue_id == issue && by(it));
        let here = |effect: &&Effect| issue.is_none_or(|issue| effect.issue == issue);
        let blame = |it: &Failure| {
            if session::is_to_blame(run, it.kind) { FailureKind::SessionUnusable } else { it.kind }
        };
        RunFacts {
            status: run.status,
            failure: self.failure.as_ref().map(blame),
            effects: run.effects.iter().filter(here).map(|effect| effect.kind).collect(),
            changed_files: self.changed_files,
            awaited_until: self.awaited_until,
            owner,
            asked_by_person: asked(Wakeup::is_persons_comment),
            mentioned: asked(Wakeup::is_mention),
            asked_by_agent: asked(|it| it.cause.comment.is_some() && it.cause.by.is_agent()),
        }
    }

    /// The run as a whole: its own issue, and any progress on others that it held.
    fn verdict(&self, run: &Run, locks: &[Lock]) -> Verdict {
        let moved = |lock: &Lock| self.facts(run, Some(lock.issue_id), false).progressed();
        match self.facts(run, run.issue_id, false).verdict() {
            Verdict::NoProgress | Verdict::Answered if locks.iter().any(moved) => Verdict::Advanced,
            own => own,
        }
    }
}

fn failure(q: &Query<'_>, run: &Run, ending: Ending) -> Result<Option<Failure>> {
    let failure = match ending {
        // Only the budget ends a series of free restarts, and spend of unknown cost never reaches it.
        Ending::Failed(it)
            if it.kind == FailureKind::AllowanceSpent && !ledger::was_paid_for(q, run.id)? =>
        {
            Some(Failure { kind: FailureKind::Crash, ..it })
        }
        // A restart is free, so it must not be had twice running: a fresh session is no excuse.
        Ending::Failed(it)
            if it.kind == FailureKind::SessionUnusable && run.session_before.is_none() =>
        {
            Some(Failure { kind: FailureKind::Crash, ..it })
        }
        Ending::Failed(failure) => Some(failure),
        Ending::Completed | Ending::Delivered { .. } | Ending::Stopped => None,
    };
    Ok(failure.filter(|_| run.status.is_failure()))
}

/// A coding tool's last words are often its only report.
fn post_final_message(
    cx: &mut Command<'_>,
    run: &Run,
    agent: &Agent,
    output: &Output,
) -> Result<()> {
    let commented = run
        .effects
        .iter()
        .any(|it| it.kind == EffectKind::Commented && Some(it.issue) == run.issue_id);
    let message = output.final_message.as_deref().filter(|message| !message.trim().is_empty());
    let talks = cx.get_some::<Issue>(run.issue_id)?.is_some_and(|it| it.conversation);
    let reports = talks || agent.config.adapter.kind().calls_a_model();
    let wanted = reports && !commented && !run.is_fenced();
    let Some((message, issue)) = message.zip(run.issue_id).filter(|_| wanted) else {
        return Ok(());
    };
    let (issue, body) = (cx.get(issue)?, text::head(message, text::PROSE_MAX).to_owned());
    let author = Actor::Agent { id: agent.id, run: Some(run.id) };
    cx.acting_as(author, |cx| comment::post(cx, issue, body, WakeReason::IssueCommented)).map(drop)
}

/// Counts the run against one issue that it held, and moves the issue if the run's end says to.
fn judge(
    cx: &mut Command<'_>,
    run: &mut Run,
    agent: &Agent,
    ended: &Ended,
    lock: &Lock,
) -> Result<()> {
    let mut issue: Issue = cx.get(lock.issue_id)?;
    let owner = issue.assignee_agent_id == Some(agent.id) && lock.grip != Grip::Released;
    let mut facts = ended.facts(run, Some(issue.id), owner);
    if let Some((status, effect)) =
        implied_status(cx, &issue, agent, &facts)?.filter(|_| lock.grip == Grip::CheckedOut)
    {
        let before = issue.clone();
        issue.move_to(status, cx.now);
        // As the agent, whose own changes never wake it.
        cx.acting_as(Actor::Agent { id: agent.id, run: None }, |cx| {
            transition::commit(cx, &before, &mut issue)
        })?;
        facts.effects.extend(effect);
        run.effects.extend(effect.map(|kind| Effect { kind, issue: issue.id, at: cx.now }));
    }
    let may_have_changed =
        ended.changed_files || (run.invoked_at.is_some() && run.status.is_failure());
    if let Some(author) = issue.active_delivery().filter(|_| may_have_changed).map(|it| it.agent) {
        // What was verified, or approved, may no longer be what is there.
        delivery::begin(&mut issue, author, Stage::Verify);
    }
    let not_before = ended.failure.as_ref().and_then(|failure| failure.retry_at);
    issue.tally.count(run.id, &facts, |failures| {
        cx.after_back_off(failures).max(not_before.unwrap_or(cx.now))
    });
    Ok(cx.tx.update(&issue)?)
}

/// The status that the owner's run implies without having set it, and the effect to credit.
fn implied_status(
    q: &Query<'_>,
    issue: &Issue,
    agent: &Agent,
    facts: &RunFacts,
) -> Result<Option<(IssueStatus, Option<EffectKind>)>> {
    let did = |kind| facts.effects.contains(&kind);
    let finished = facts.status == RunStatus::Succeeded && facts.awaited_until.is_none();
    if !finished || issue.halt.is_some() || did(EffectKind::WaitRecorded) {
        return Ok(None);
    }
    if issue.unblock.is_some()
        && !issue.is_under_review()
        && facts.asked_by_person
        && facts.progressed()
    {
        // The person answered and the agent went on, so the question no longer holds the issue.
        return Ok(Some((IssueStatus::InProgress, None)));
    }
    let chosen = match agent.config.on_success {
        _ if issue.status != IssueStatus::InProgress || did(EffectKind::ChildCreated) => {
            return Ok(None);
        }
        _ if issue.conversation => return Ok(None),
        OnSuccess::Nothing => return Ok(None),
        OnSuccess::Done => (IssueStatus::Done, Some(EffectKind::Closed)),
        OnSuccess::Review => (IssueStatus::InReview, Some(EffectKind::StatusDecided)),
    };
    Ok((!wakeup::has_unread_comment(q, issue)?).then_some(chosen))
}

fn evidence(q: &Query<'_>, run: &Run, ended: &Ended, verdict: Verdict) -> Result<Vec<String>> {
    let stopped =
        run.stop.filter(|_| verdict == Verdict::Stopped).map(|cause| cause.in_words().to_owned());
    let failed = ended.failure.as_ref().map(|failure| text::gist(&failure.message, 500));
    let mut evidence: Vec<_> = failed.into_iter().chain(stopped).collect();
    if verdict == Verdict::NoProgress {
        evidence.push(
            "no progress: it changed no file, decided no status and recorded no wait".to_owned(),
        );
    }
    evidence.extend(
        ended
            .awaited_until
            .map(|_| "the endpoint took the task, and does not report how it ends".to_owned()),
    );
    evidence.extend(ended.changed_files.then(|| "changed files in its work tree".to_owned()));
    for effect in run.effects.iter().rev().take(EVIDENCE_MAX).rev() {
        let key =
            q.tx.summary(effect.issue)?.map_or_else(|| "a deleted issue".to_owned(), |it| it.key.0);
        evidence.push(format!("{} {key}", effect.kind.in_words()));
    }
    Ok(evidence)
}

fn keep_head(cx: &Command<'_>, run: &Run, result: &RunResult) -> Result<()> {
    let in_worktree = run.issue_id.filter(|_| run.is_isolated());
    let Some((issue, state)) = in_worktree.zip(result.tree.as_ref()) else { return Ok(()) };
    worktree::change(cx, issue, |tree| {
        tree.head_commit = state.commit.clone();
        if tree.state == WorktreeState::Mending {
            tree.state = WorktreeState::Ready;
        }
    })
}

fn deliver_or_pass_on(
    cx: &mut Command<'_>,
    run: &Run,
    mut wakeup: Wakeup,
    briefed: bool,
) -> Result<()> {
    let recovery = run.failure().map(|failure| failure.kind.recovery());
    let issue = cx
        .get_some::<Issue>(wakeup.issue_id)?
        .filter(|it| wakeup.for_owner && !it.status.is_closed());
    let replied =
        |it: &Effect| it.kind == EffectKind::Commented && Some(it.issue) == wakeup.issue_id;
    // A person's words, or a decision, are not used up by a run that died on them.
    let unanswered = (wakeup.is_persons_comment() || wakeup.cause.decision.is_some())
        && !run.effects.iter().any(replied);
    let read = briefed && !unanswered && recovery.is_none_or(|it| it == Recovery::Retry);
    if run.status == RunStatus::Succeeded || read {
        return wakeup::close(cx, wakeup, WakeOutcome::Delivered);
    }
    if run.stop == Some(StopCause::Operator) && issue.is_none() {
        return wakeup::close(cx, wakeup, WakeOutcome::Cancelled);
    }
    if recovery == Some(Recovery::Retry) {
        wakeup.hops += 1;
        // An open issue's own tally bounds its owner's retries. Nothing else bounds the rest.
        if issue.is_none() && wakeup.hops >= cx.config().limits.idle_runs {
            return wakeup::close(cx, wakeup, WakeOutcome::LimitReached);
        }
        wakeup.due_at = Some(match issue.and_then(|issue| issue.tally.last) {
            Some(LastRun { sequel: Sequel::Retry { at }, .. }) => at,
            _ => cx.after_back_off(wakeup.hops),
        });
    }
    wakeup.cause.after = Some(run.id);
    cx.tx.update(&Wakeup { run_id: None, ..wakeup })?;
    if run.issue_id.is_none() { wakeup::admit_without_issue(cx, run.agent_id) } else { Ok(()) }
}
