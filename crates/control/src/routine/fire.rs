//! Firing. The record, the issue and the move to the next slot are one transaction.

use std::collections::BTreeMap;

use bulldog_model::actor::Actor;
use bulldog_model::agent::{Agent, Standing};
use bulldog_model::id::{RoutineId, TriggerId};
use bulldog_model::routine::{Arrears, Draft, Firing, FiringOutcome, FiringSource, Input};
use bulldog_model::routine::{Routine, RoutineStatus, RoutineTrigger, SkipReason};
use bulldog_model::{company::CompanyStatus, event::Action, issue::Issue, refusal::Refusal};
use serde_json::{Value, json};

use super::{FiringView, authority, stall};
use crate::document::{self, DocumentEdit};
use crate::issue::{self, IssueChange};
use crate::{Command, Error, Query, Result, secret::binding::scrub_json};

#[derive(Clone, Debug, Default)]
pub struct RunRequest {
    pub variables: BTreeMap<String, Value>,
    pub payload: Option<Value>,
    /// The trigger under which to record it.
    pub trigger_id: Option<TriggerId>,
    pub by_script: bool,
    /// A repeat gets the first firing.
    pub idempotency_key: Option<String>,
}

/// Fires now. A person may try a paused routine this way.
pub fn run(cx: &mut Command<'_>, id: RoutineId, request: RunRequest) -> Result<FiringView> {
    let RunRequest { variables, payload, trigger_id, by_script, idempotency_key } = request;
    let routine = authority::managed(cx, id)?;
    let made = cx.make_once::<Firing>(("idempotency_key", idempotency_key), id, |cx| {
        if routine.status == RoutineStatus::Archived || cx.actor.is_agent() {
            require_active(&routine)?;
        }
        let agent = authority::assignee(&routine)?;
        if cx.actor.is_agent() {
            authority::depth_of_errand(cx, agent, &routine)?;
        }
        if let Some(named) = trigger_id {
            let trigger = cx.find::<RoutineTrigger>(named)?.filter(|it| it.routine_id == id);
            note_use(cx, trigger.ok_or(Refusal::UnknownReference { field: "trigger_id" })?)?;
        }
        let (variables, payload) = scrub_json(cx, (variables, payload))?;
        let draft = draft_now(cx, &routine, &Input { variables, payload, from_outside: false })?;
        let source = if by_script { FiringSource::Api } else { FiringSource::Manual };
        let mut firing = blank(cx, id, trigger_id, source);
        attempt(cx, &routine, &mut firing, draft)?;
        record(cx, &routine, firing).map(|view| view.firing.id)
    })?;
    FiringView::new(cx, cx.get(made.value)?)
}

/// Deals with every slot of a schedule that has come.
pub(crate) fn on_schedule(cx: &mut Command<'_>, mut trigger: RoutineTrigger) -> Result<()> {
    let routine: Routine = cx.get(trigger.routine_id)?;
    let Some((schedule, first)) = trigger.schedule().cloned().zip(trigger.next_at) else {
        return Ok(());
    };
    let Arrears { missed, to_fire, next } = schedule.arrears(first, cx.now, routine.catch_up);
    (trigger.next_at, trigger.last_fired_at) = (next, to_fire.last().or(missed.last()).copied());
    cx.tx.update(&trigger)?;
    cx.stir();
    let for_slot = |cx: &Command<'_>, at| Firing {
        at,
        ..blank(cx, routine.id, Some(trigger.id), FiringSource::Schedule)
    };
    if !missed.is_empty() {
        let mut firing = Firing { slots: missed.len() as u32, ..for_slot(cx, first) };
        firing.skip(SkipReason::Missed);
        record(cx, &routine, firing)?;
    }
    for at in to_fire {
        let mut firing = for_slot(cx, at);
        let tried = match pause(cx, &routine)? {
            Some(reason) => {
                firing.skip(reason);
                Ok(())
            }
            None => Draft::new(&routine, &Input::default(), at, &schedule.timezone)
                .map_err(Error::from)
                .and_then(|draft| attempt(cx, &routine, &mut firing, draft)),
        };
        // Nobody is there to be refused, and a slot that stayed due would be tried without end.
        if let Err(Error::Refused(refusal)) = tried {
            (firing.outcome, firing.error) = (FiringOutcome::Failed, Some(refusal.to_string()));
        } else {
            tried?;
        }
        record(cx, &routine, firing)?;
    }
    Ok(())
}

/// The pause for which slots are skipped. What is asked for or sent is filed even so, and waits.
pub(super) fn pause(q: &Query<'_>, routine: &Routine) -> Result<Option<SkipReason>> {
    let agent = q.get_some::<Agent>(routine.assignee_agent_id)?;
    Ok(if q.company.status != CompanyStatus::Active {
        Some(SkipReason::CompanyPaused)
    } else {
        agent.filter(|it| it.standing != Standing::Active).map(|_| SkipReason::AgentPaused)
    })
}

pub(super) fn require_active(routine: &Routine) -> Result<(), Refusal> {
    match routine.status {
        RoutineStatus::Active => Ok(()),
        RoutineStatus::Paused => Err(Refusal::RoutineOff("the routine is paused")),
        RoutineStatus::Archived => Err(Refusal::RoutineOff("the routine is archived")),
    }
}

/// For a firing that is not the clock's.
pub(super) fn note_use(cx: &Command<'_>, trigger: RoutineTrigger) -> Result<()> {
    if !trigger.enabled {
        return Err(Refusal::RoutineOff("the trigger is switched off").into());
    }
    if trigger.schedule().is_none() {
        cx.tx.update(&RoutineTrigger { last_fired_at: Some(cx.now), ..trigger })?;
    }
    Ok(())
}

/// Dates are those of the routine's first schedule, so that a trial reads like the real thing.
pub(super) fn draft_now(q: &Query<'_>, routine: &Routine, input: &Input) -> Result<Draft> {
    let triggers = q.tx.triggers_of(routine.id)?;
    let zone = triggers.iter().find_map(RoutineTrigger::schedule).map_or("UTC", |it| &it.timezone);
    Ok(Draft::new(routine, input, q.now, zone)?)
}

pub(super) fn blank(
    cx: &Command<'_>,
    routine_id: RoutineId,
    trigger_id: Option<TriggerId>,
    source: FiringSource,
) -> Firing {
    Firing {
        id: cx.new_id(),
        company_id: cx.company.id,
        routine_id,
        trigger_id,
        source,
        at: cx.now,
        slots: 1,
        outcome: FiringOutcome::Filed,
        skip_reason: None,
        error: None,
        issue_id: None,
        input_digest: String::new(),
        delivery_id: None,
        signature: None,
        escalated: false,
        created_at: cx.now,
    }
}

/// Files the issue, unless an open one is in the way.
pub(super) fn attempt(
    cx: &mut Command<'_>,
    routine: &Routine,
    firing: &mut Firing,
    draft: Draft,
) -> Result<()> {
    firing.input_digest = draft.input_digest;
    routine.overlap.apply(firing, &cx.tx.open_issues_of_routine(routine.id)?);
    if firing.outcome != FiringOutcome::Filed {
        return stall::look(cx, routine, firing);
    }
    let change = IssueChange {
        title: Some(draft.title),
        description: Some(draft.description),
        priority: Some(routine.priority),
        assignee_agent_id: Some(routine.assignee_agent_id),
        project_id: Some(routine.project_id),
        goal_id: Some(routine.goal_id),
        parent_id: Some(routine.parent_issue_id),
        ..IssueChange::default()
    };
    let id = issue::file(cx, change)?.id;
    let mut issue = Issue { routine_id: Some(routine.id), ..cx.get(id)? };
    issue.tally.delegation_depth = issue.tally.delegation_depth.max(routine.delegation_depth);
    if cx.actor == Actor::System {
        issue.requester = cx.person_or_owner(Some(&routine.requester))?;
    }
    cx.tx.update(&issue)?;
    if let Some(body) = draft.payload_document {
        let edit = DocumentEdit { body, ..DocumentEdit::default() };
        document::put(cx, id, Draft::PAYLOAD_KEY, edit)?;
    }
    firing.issue_id = Some(id);
    cx.settle()
}

pub(super) fn record(
    cx: &mut Command<'_>,
    routine: &Routine,
    firing: Firing,
) -> Result<FiringView> {
    cx.tx.insert(&firing)?;
    let view = FiringView::new(cx, firing)?;
    let Firing { id, source, outcome, issue_id, .. } = view.firing;
    let action = match outcome {
        FiringOutcome::Filed => Action::RoutineFired,
        FiringOutcome::Coalesced | FiringOutcome::Skipped => Action::RoutineSkipped,
        FiringOutcome::Failed => Action::RoutineFailed,
    };
    let details = json!({"title": routine.title, "firingId": id, "source": source, "issueId": issue_id, "summary": view.in_words()});
    cx.record(action, routine.id.0, details)?;
    Ok(view)
}
