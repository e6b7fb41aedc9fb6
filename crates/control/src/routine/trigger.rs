//! A routine's triggers. This module sets the time at which each is next due.

use bulldog_model::id::{RoutineId, TriggerId};
use bulldog_model::routine::{
    Routine, RoutineTrigger, Rule, Schedule, Signing, TriggerKind, Webhook,
};
use bulldog_model::{event::Action, refusal::Refusal, text};
use serde_json::json;

use super::{TriggerView, authority, webhook};
use crate::{Clearable, Command, Query, Result, set, set_checked};

const TRIGGERS_MAX: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct TriggerChange {
    /// Required on creation, and fixed from then on.
    pub kind: Option<TriggerKind>,
    pub label: Clearable<String>,
    pub enabled: Option<bool>,
    pub cron_expression: Option<String>,
    /// UTC at first.
    pub timezone: Option<String>,
    pub signing_mode: Option<Signing>,
    pub replay_window_sec: Option<u32>,
}

pub fn add(cx: &mut Command<'_>, routine: RoutineId, change: TriggerChange) -> Result<TriggerView> {
    let routine = authority::managed(cx, routine)?;
    if cx.tx.triggers_of(routine.id)?.len() >= TRIGGERS_MAX {
        let problem = format!("a routine has at most {TRIGGERS_MAX} triggers");
        return Err(Refusal::broken("kind", problem).into());
    }
    let rule = match change.kind.ok_or(Refusal::invalid("kind", "is required"))? {
        TriggerKind::Schedule => {
            Rule::Schedule(Schedule { cron: String::new(), timezone: "UTC".to_owned() })
        }
        TriggerKind::Webhook => Rule::Webhook(Webhook::default()),
        TriggerKind::Api => Rule::Api,
    };
    let mut trigger = RoutineTrigger {
        id: cx.new_id(),
        company_id: cx.company.id,
        routine_id: routine.id,
        label: None,
        enabled: true,
        rule,
        public_id: None,
        seal: None,
        next_at: None,
        last_fired_at: None,
        created_at: cx.now,
        updated_at: cx.now,
    };
    apply(cx, &mut trigger, change)?;
    trigger.public_id = trigger.webhook().map(|_| hex::encode(cx.world().random()));
    let secret = trigger.webhook().map(|_| webhook::new_secret(cx, &mut trigger)).transpose()?;
    cx.tx.insert(&trigger)?;
    Ok(TriggerView { secret, ..save(cx, routine, trigger, Action::TriggerCreated)? })
}

pub fn update(cx: &mut Command<'_>, id: TriggerId, change: TriggerChange) -> Result<TriggerView> {
    let mut trigger: RoutineTrigger = cx.get(id)?;
    let routine = authority::managed(cx, trigger.routine_id)?;
    apply(cx, &mut trigger, change)?;
    save(cx, routine, trigger, Action::TriggerUpdated)
}

/// The old secret is void at once.
pub fn rotate_secret(cx: &mut Command<'_>, id: TriggerId) -> Result<TriggerView> {
    let mut trigger: RoutineTrigger = cx.get(id)?;
    let routine = authority::managed(cx, trigger.routine_id)?;
    cx.require_person("rotate a webhook's secret")?;
    trigger.webhook().ok_or(Refusal::NothingToDo("only a webhook has a secret"))?;
    let secret = Some(webhook::new_secret(cx, &mut trigger)?);
    Ok(TriggerView { secret, ..save(cx, routine, trigger, Action::TriggerSecretRotated)? })
}

pub fn delete(cx: &mut Command<'_>, id: TriggerId) -> Result<()> {
    let trigger = RoutineTrigger { enabled: false, ..cx.get(id)? };
    authority::managed(cx, trigger.routine_id)?;
    authority::check_trigger(cx, &trigger)?;
    cx.tx.delete::<RoutineTrigger>(id)?;
    announce(cx, Action::TriggerDeleted, &trigger)
}

fn apply(q: &Query<'_>, trigger: &mut RoutineTrigger, change: TriggerChange) -> Result<()> {
    let TriggerChange { cron_expression, timezone, signing_mode, replay_window_sec, .. } = &change;
    let kind = trigger.kind();
    for (field, misplaced) in [
        ("kind", change.kind.is_some_and(|wanted| wanted != kind)),
        ("cron_expression", cron_expression.is_some() && kind != TriggerKind::Schedule),
        ("timezone", timezone.is_some() && kind != TriggerKind::Schedule),
        ("signing_mode", signing_mode.is_some() && kind != TriggerKind::Webhook),
        ("replay_window_sec", replay_window_sec.is_some() && kind != TriggerKind::Webhook),
    ] {
        if misplaced {
            return Err(Refusal::broken(field, format!("does not fit a {kind} trigger")).into());
        }
    }
    let rule = match &trigger.rule {
        Rule::Schedule(old) => Rule::Schedule(Schedule::new(
            cron_expression.as_ref().unwrap_or(&old.cron),
            timezone.as_ref().unwrap_or(&old.timezone),
            q.now,
        )?),
        Rule::Webhook(old) => {
            let signing = signing_mode.unwrap_or(old.signing);
            let replay_window_sec = replay_window_sec.unwrap_or(old.replay_window_sec);
            Rule::Webhook(Webhook { signing, replay_window_sec }.check()?)
        }
        Rule::Api => Rule::Api,
    };
    if rule != trigger.rule {
        (trigger.rule, trigger.next_at) = (rule, None);
    }
    set_checked(&mut trigger.label, change.label, |it| text::optional_line("label", it))?;
    set(&mut trigger.enabled, change.enabled);
    authority::check_trigger(q, trigger)
}

fn save(
    cx: &mut Command<'_>,
    mut routine: Routine,
    mut trigger: RoutineTrigger,
    action: Action,
) -> Result<TriggerView> {
    if trigger.enabled {
        authority::vouch(cx, Some(&routine.clone()), &mut routine)?;
        cx.tx.update(&routine)?;
    }
    trigger.updated_at = cx.now;
    wind(cx, &routine, &mut trigger)?;
    announce(cx, action, &trigger)?;
    TriggerView::new(cx, trigger)
}

fn announce(cx: &mut Command<'_>, action: Action, trigger: &RoutineTrigger) -> Result<()> {
    let details = json!({"triggerId": trigger.id, "trigger": trigger.in_words()});
    cx.record(action, trigger.routine_id.0, details).map(drop)
}

/// Starts the routine's schedules that should be running, and stops the others.
pub(crate) fn wind_all(cx: &Command<'_>, routine: &Routine) -> Result<()> {
    cx.tx.triggers_of(routine.id)?.iter_mut().try_for_each(|trigger| wind(cx, routine, trigger))
}

/// A schedule that is running keeps its next slot, so that no edit loses one.
fn wind(cx: &Command<'_>, routine: &Routine, trigger: &mut RoutineTrigger) -> Result<()> {
    let schedule = trigger.running_schedule(routine);
    if let Some(variable) = schedule.and(routine.variables.iter().find(|it| it.needs_a_value())) {
        let problem = format!("{} needs a default, as a schedule brings no values", variable.name);
        return Err(Refusal::broken("variables", problem).into());
    }
    // The clock may have been set back since the last slot.
    let from = trigger.last_fired_at.map_or(cx.now, |last| last.max(cx.now));
    trigger.next_at =
        schedule.and_then(|it| trigger.next_at.or_else(|| it.slots_after(from).next()));
    Ok(cx.tx.update(trigger)?)
}
