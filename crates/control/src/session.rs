//! Which provider session a run continues, and which it leaves for the next.

use bulldog_model::failure::FailureKind;
use bulldog_model::run::{Fate, Run};
use bulldog_model::{agent::Agent, event::Action, session::Session, wakeup::Wakeup};

use crate::{Command, Result, run};

/// The session to continue. One that cannot be continued is dropped, and the run records why.
pub fn offer(
    cx: &mut Command<'_>,
    run: &Run,
    agent: &Agent,
    wakeups: &[Wakeup],
) -> Result<Option<Session>> {
    let known = run.issue_id.map(|issue| cx.tx.session(agent.id, issue)).transpose()?.flatten();
    let (Some(session), Some(place)) = (known, &run.place) else { return Ok(None) };
    let unwanted =
        wakeups.iter().filter_map(|it| it.cause.request.as_ref()).any(|it| it.fresh_session);
    let adapter = &agent.config.adapter;
    let why_not = (session.mismatch(adapter, &place.cwd))
        .or(unwanted.then_some("that was requested"))
        .or(session.is_full(adapter).then_some("the last one's context reached its limit"));
    let Some(why_not) = why_not else { return Ok(Some(session)) };
    cx.tx.delete_session(agent.id, session.issue_id)?;
    let message = format!("A fresh session starts because {why_not}");
    run::announce(cx, run, Action::SessionDropped, &message).map(|_| None)
}

/// Whether the run's failure is put down to the session that it was offered.
pub fn is_to_blame(run: &Run, failure: FailureKind) -> bool {
    let never_resumed = run.session_before.is_some() && run.session_after.is_none();
    match failure {
        FailureKind::SessionUnusable => true,
        // A tool may hang, or die, on a session that it cannot read.
        FailureKind::Timeout | FailureKind::Crash => never_resumed,
        _ => false,
    }
}

/// A session is worth continuing only if it has seen its briefing.
pub fn keep(cx: &mut Command<'_>, run: &Run, agent: &Agent, briefed: bool) -> Result<()> {
    let Some(issue_id) = run.issue_id else { return Ok(()) };
    let fate = run.survival.map(|survival| survival.session);
    let unusable = run.failure().is_some_and(|failure| is_to_blame(run, failure.kind));
    if unusable || fate == Some(Fate::Lost) {
        cx.tx.delete_session(run.agent_id, issue_id)?;
        let message = "The session cannot be continued, so the next run starts a fresh one";
        return run::announce(cx, run, Action::SessionDropped, message).map(drop);
    }
    let (Some(provider_id), Some(adapter), Some(place)) =
        (run.session_after.clone(), run.adapter, &run.place)
    else {
        return Ok(());
    };
    let continued = run.session_before == run.session_after;
    let known = cx.tx.session(run.agent_id, issue_id)?.filter(|_| continued);
    let meter = run.runtime.meter.clone();
    let session = if briefed || fate == Some(Fate::Survived) {
        let task = cx.tx.brief(run.id)?.and_then(|brief| brief.task);
        Session {
            company_id: run.company_id,
            agent_id: run.agent_id,
            issue_id,
            adapter: adapter.kind,
            home: agent.config.adapter.session_home(),
            cwd: place.cwd.clone(),
            provider_id,
            task_digest: task.map(|task| task.digest).unwrap_or_default(),
            meter,
            last_run_id: run.id,
            updated_at: cx.now,
        }
    } else if let Some(known) = known {
        // What this run has booked must not be booked again by the next.
        Session { meter, ..known }
    } else {
        return Ok(());
    };
    cx.tx.delete_session(run.agent_id, issue_id)?;
    Ok(cx.tx.insert(&session)?)
}
