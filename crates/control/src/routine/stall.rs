//! An issue that stands still and keeps holding its routine up is brought to a person, once.

use bulldog_model::path::{Path, Rest, StoredPath};
use bulldog_model::progress::EscalationCause;
use bulldog_model::routine::{Firing, FiringSource, Routine, STALL_AFTER, Stall};
use bulldog_model::{actor::Actor, agent::Agent, event::Action, issue::Issue};
use serde_json::json;

use crate::{Command, Query, Result, halt};

/// `firing` has just been held up, and is not stored yet.
pub fn look(cx: &mut Command<'_>, routine: &Routine, firing: &mut Firing) -> Result<()> {
    let Some(id) = firing.issue_id.filter(|_| firing.source != FiringSource::Manual) else {
        return Ok(());
    };
    let end = cx.tx.wait_chain(id)?.pop().unwrap_or(id);
    let Some((own, root)) = cx.tx.find::<StoredPath>(id)?.zip(cx.tx.find::<StoredPath>(end)?)
    else {
        return Ok(());
    };
    let stall = Stall::of(&own.path, &root.path);
    if stall == Stall::Leave || has_timer(cx, &root.path)? || cx.tx.was_escalated_by_a_firing(id)? {
        return Ok(());
    }
    let firings = cx.tx.firings_held_up(id, root.since)? + 1;
    if firings < STALL_AFTER {
        return Ok(());
    }
    firing.escalated = true;
    let issue: Issue = cx.get(id)?;
    cx.acting_as(Actor::System, |cx| {
        if stall == Stall::Escalate {
            halt::escalate(cx, issue, EscalationCause::HoldsUpRoutine { firings })?;
            return cx.settle();
        }
        let summary = format!("{} has held up {firings} firings of {}.", issue.key, routine.title);
        let details = json!({"title": routine.title, "issueId": id, "identifier": issue.key, "to": issue.responsible(), "summary": summary});
        cx.record(Action::RoutineStalled, routine.id.0, details).map(drop)
    })
}

/// An agent that runs only on its timer will come to the issue in the end.
fn has_timer(q: &Query<'_>, path: &Path) -> Result<bool> {
    let Path::Resting(Rest::TakesNoWakeups(agent)) = path else { return Ok(false) };
    Ok(q.get::<Agent>(*agent)?.next_timer_at.is_some())
}
