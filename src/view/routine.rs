//! Routines.

use bulldog_api::wire::{Routine, RoutineDetail, RoutineRun, RoutineTrigger, SecretMaterial};
use bulldog_model::routine::{RoutineStatus, Signing, Variable};

use crate::error::Result;
use crate::terminal::{self, Fields, Table};

/// How many past firings are shown.
const RECENT: usize = 10;

pub fn table(routines: &[Routine]) -> Table<6> {
    let row = |routine: &Routine| {
        let when: Vec<_> = routine.triggers.iter().map(|it| it.summary.as_str()).collect();
        let next = routine.upcoming.first().map(|slot| &slot.local);
        [
            routine.id.short(),
            routine.title.clone(),
            routine.assignee_name.clone().unwrap_or_else(|| "-".to_owned()),
            routine.obstacle.as_ref().or(next).map_or("-", String::as_str).to_owned(),
            routine.last_run.as_ref().map_or("-", |last| &last.summary).to_owned(),
            if when.is_empty() { "By hand".to_owned() } else { when.join("; ") },
        ]
    };
    Table::new(["ID", "ROUTINE", "AGENT", "NEXT", "LAST", "WHEN"], routines.iter().map(row))
}

pub fn print(routine: &Routine) -> Result {
    let webhooks = routine.triggers.iter().filter_map(|it| it.public_id.as_deref());
    let has_schedule = routine.triggers.iter().any(|it| it.cron_expression.is_some());
    let is_meant_to_fire = routine.status == RoutineStatus::Active;
    let fields = Fields::new()
        .with("Id", routine.id.short())
        .with("Status", routine.status)
        .with_some("Note", routine.obstacle.as_ref().filter(|_| is_meant_to_fire))
        .with("Agent", routine.assignee_name.as_deref().unwrap_or("none"))
        .with_each("When", routine.triggers.iter().map(when))
        .with_some("When", routine.triggers.is_empty().then_some("By hand"))
        .with_each("Next", routine.upcoming.iter().map(|slot| &slot.local))
        .with_each("Webhook", webhooks.map(bulldog_model::routine::webhook_path))
        .with("Overlap", routine.concurrency_policy.in_words())
        .with_some("Missed slots", has_schedule.then(|| routine.catch_up_policy.in_words()))
        .with_each("Variables", routine.variables.iter().map(variable))
        .with_each("Environment", super::agent::variable_names(&routine.env))
        .with_some("Open issue", routine.active_issue.as_ref().map(|issue| &issue.identifier));
    fields.unwrapped().print_under(&routine.title)
}

pub fn print_detail(RoutineDetail { routine, recent_runs }: &RoutineDetail) -> Result {
    print(routine)?;
    terminal::section("Description", routine.description.as_deref().unwrap_or_default())?;
    let row = |run: &RoutineRun| {
        [run.triggered_at.in_words(), run.source.to_string(), run.summary.clone()]
    };
    let rows = recent_runs.iter().take(RECENT).map(row);
    terminal::section("Firings", Table::new(["WHEN", "SOURCE", "OUTCOME"], rows))
}

pub fn print_secret(material: &SecretMaterial, signing: Option<Signing>) -> Result {
    let secret = signing.filter(|it| *it != Signing::None).map(|_| &material.webhook_secret);
    let fields = Fields::new().with("URL", &material.webhook_url).with_some("Secret", secret);
    let title = if secret.is_some() { "Webhook (the secret is shown only now)" } else { "Webhook" };
    terminal::section(title, fields.unwrapped())
}

fn when(trigger: &RoutineTrigger) -> String {
    let cron = trigger.cron_expression.as_ref().map(|cron| format!(": {cron}"));
    format!("{}{}", trigger.summary, cron.unwrap_or_default())
}

fn variable(variable @ Variable { name, .. }: &Variable) -> String {
    match &variable.default_value {
        Some(default) => format!("{name}, by default {default}"),
        None if variable.required => format!("{name}, required"),
        None => name.clone(),
    }
}
