//! Runs whose agent is elsewhere: its callbacks, and stops that it has not confirmed.

use bulldog_model::issue::Issue;
use bulldog_model::run::{Run, RunStatus, StopCause};
use bulldog_model::{actor::Actor, callback::Callback, checkout::Lock, event::Action, id::RunId};
use bulldog_model::{progress::EscalationCause, refusal::Refusal, text};

use crate::{Command, Result, halt, issue::transition, run, secret::binding::scrub_some};

/// Stores a callback for the run's adapter, and numbers it. A final one stands.
///
/// Call it as the system. It checks `token` itself, since a run that may no longer write, or that
/// has ended, can still say that it has stopped.
pub fn call_back(cx: &mut Command<'_>, id: RunId, token: &str, callback: Callback) -> Result<()> {
    let (mut run, hash) = (cx.get::<Run>(id)?, Some(text::digest(token)));
    let confirms = run.runtime.confirmer == hash && callback.status.is_final();
    if run.token_hash != hash && !confirms {
        return Err(Refusal::Unauthenticated.into());
    }
    if run.adapter.is_none_or(|adapter| !adapter.kind.is_remote()) {
        return Err(Refusal::NothingToDo("only a remote agent's run takes reports").into());
    }
    cx.acting_as(Actor::Agent { id: run.agent_id, run: Some(id) }, |cx| {
        let last = run.callback.take();
        if confirms {
            return confirm_stop(cx, run, callback);
        } else if last.as_ref().is_some_and(|last| last.status.is_final()) {
            return Ok(());
        }
        // Only the newest is relayed, so it carries all that is known.
        let (seq, usage, session) =
            last.map(|it| (it.seq, it.usage, it.session)).unwrap_or_default();
        let message = text::optional_prose("message", scrub_some(cx, callback.message)?)?;
        let said = format!("The agent reported: {}", callback.status);
        run.callback = Some(Callback {
            seq: seq + 1,
            status: callback.status,
            message,
            usage: callback.usage.or(usage),
            session: text::optional_line("session", callback.session)?.or(session),
        });
        run::save(cx, &mut run)?;
        run::announce(cx, &run, Action::RunCalledBack, &said).map(drop)
    })
}

/// Part of finalizing. `run` still has its token, and the caller saves it.
pub(crate) fn note_end(run: &mut Run) {
    let said_so = run.callback.take().is_some_and(|last| last.status.is_final());
    run.runtime.remote_live &= !said_so && run.status != RunStatus::Succeeded;
    run.runtime.confirmer = run.token_hash.take().filter(|_| run.runtime.remote_live);
}

/// Keeps successors off the issues of a run whose agent may still be working.
pub(crate) fn escalate(cx: &mut Command<'_>, run: &Run, locks: &[Lock]) -> Result<()> {
    for lock in locks.iter().filter(|_| run.runtime.remote_live) {
        let issue: Issue = cx.get(lock.issue_id)?;
        if !issue.status.is_closed() {
            halt::escalate(cx, issue, EscalationCause::StopUnconfirmed(run.id))?;
        }
    }
    Ok(())
}

fn confirm_stop(cx: &mut Command<'_>, mut run: Run, callback: Callback) -> Result<()> {
    (run.runtime.remote_live, run.runtime.confirmer) = (false, None);
    callback.usage.map(|usage| crate::spend::book(cx, &mut run, usage.into())).transpose()?;
    run::save(cx, &mut run)?;
    run::announce(cx, &run, Action::RunCalledBack, "The agent confirmed that it has stopped")?;
    for id in run.issue_id.into_iter().chain(cx.tx.checkouts_of(run.id)?) {
        let mut issue: Issue = cx.get(id)?;
        if issue.unconfirmed_stop() == Some(run.id) {
            halt::end(cx, &mut issue)?;
            transition::save(cx, &mut issue)?;
            if run.stop == Some(StopCause::Operator) {
                // The escalation took the place of the person's stop.
                let by = issue.responsible();
                halt::hold(cx, issue, by, false)?;
            }
        }
    }
    Ok(())
}
