//! The options for a routine's schedule and its webhook. The API allows several of each.

use bulldog_api::wire::{Routine, RoutineFields, RoutineTrigger, SecretMaterial};
use bulldog_api::wire::{TriggerFields, TriggerWithSecret};
use bulldog_model::routine::{Schedule, Signing, TriggerKind};
use clap::Args;

use crate::client::Client;
use crate::error::{Error, Result};
use crate::{input::one_of, terminal::phrase};

#[derive(Args)]
pub struct Triggers {
    /// Minute, hour, day, month and weekday, or @hourly, @daily, @weekly; `''` is none
    #[arg(long, value_name = "SCHEDULE")]
    cron: Option<String>,
    /// The schedule's time zone, such as Europe/Oslo [default: this machine's]
    #[arg(long, visible_alias = "tz", value_name = "ZONE")]
    timezone: Option<String>,
    /// Fire on a webhook that is signed in this way
    #[arg(long, value_name = "SIGNING", value_parser = one_of::<Signing>())]
    webhook: Option<Signing>,
}

enum Step {
    Add(TriggerFields),
    Change(String, TriggerFields),
    Rotate(String),
}

/// An edit that has been checked as far as it can be, since it takes several requests.
pub struct Plan {
    removals: Vec<String>,
    steps: Vec<Step>,
}

impl Triggers {
    pub fn for_a_new_routine(&self) -> Result<Vec<TriggerFields>> {
        Ok(self.schedule(None)?.into_iter().chain(self.webhook()).collect())
    }

    pub fn plan(&self, routine: &Routine, no_webhook: bool, rotate: bool) -> Result<Plan> {
        let reschedules = self.cron.is_some() || self.timezone.is_some();
        let rehooks = self.webhook.is_some() || no_webhook || rotate;
        let schedule = reschedules.then(|| only(routine, TriggerKind::Schedule)).transpose()?;
        let webhook = rehooks.then(|| only(routine, TriggerKind::Webhook)).transpose()?;
        let (schedule, webhook) = (schedule.flatten(), webhook.flatten());
        let path = |trigger: &RoutineTrigger| format!("/routine-triggers/{}", trigger.id);
        let mut steps = Vec::new();
        for (old, fields) in [(schedule, self.schedule(schedule)?), (webhook, self.webhook())] {
            steps.extend(fields.map(|fields| match old {
                Some(old) => Step::Change(path(old), fields),
                None => Step::Add(fields),
            }));
        }
        if rotate {
            let none = || Error::new("this routine has no webhook", "add one with `--webhook`");
            steps.push(Step::Rotate(path(webhook.ok_or_else(none)?)));
        }
        let unscheduled = schedule.filter(|_| self.cron.as_deref() == Some(""));
        let removals = unscheduled.into_iter().chain(webhook.filter(|_| no_webhook));
        Ok(Plan { removals: removals.map(path).collect(), steps })
    }

    fn schedule(&self, old: Option<&RoutineTrigger>) -> Result<Option<TriggerFields>> {
        let cron = self.cron.as_ref().or(old.and_then(|old| old.cron_expression.as_ref()));
        let Some(cron) = cron.filter(|cron| !cron.is_empty()) else {
            let needless = |_| Err(Error::new("a time zone needs a schedule", "add `--cron`"));
            return self.timezone.as_ref().map_or(Ok(None), needless);
        };
        let timezone = self.timezone.clone().or(old.and_then(|old| old.timezone.clone()));
        let timezone = timezone.unwrap_or_else(local_zone);
        let Schedule { cron, timezone } =
            Schedule::new(cron, &timezone, phrase::now()).map_err(|refusal| {
                let message = refusal.to_string().replacen("cron_expression", "cron", 1);
                Error::new(format!("--{message}"), "see `bulldog routine add --help`")
            })?;
        Ok(Some(TriggerFields {
            kind: Some(TriggerKind::Schedule),
            cron_expression: Some(Some(cron)),
            timezone: Some(Some(timezone)),
            ..TriggerFields::default()
        }))
    }

    fn webhook(&self) -> Option<TriggerFields> {
        let (kind, signing_mode) = (Some(TriggerKind::Webhook), Some(Some(self.webhook?)));
        Some(TriggerFields { kind, signing_mode, ..TriggerFields::default() })
    }
}

impl Plan {
    /// In an order in which no schedule meets a variable that it could not fill. Gives new secrets.
    pub fn carry_out(
        self,
        client: &Client,
        routine: &Routine,
        fields: &RoutineFields,
    ) -> Result<Vec<SecretMaterial>> {
        let path = super::path(routine);
        self.removals.iter().try_for_each(|trigger| client.remove(trigger))?;
        client.patch::<Routine>(&path, fields)?;
        let mut secrets = Vec::new();
        for step in self.steps {
            let made: TriggerWithSecret = match step {
                Step::Add(fields) => client.post(&format!("{path}/triggers"), &fields)?,
                Step::Rotate(trigger) => client.act(&format!("{trigger}/rotate-secret"))?,
                Step::Change(trigger, fields) => TriggerWithSecret {
                    trigger: client.patch(&trigger, &fields)?,
                    secret_material: None,
                },
            };
            secrets.extend(made.secret_material);
        }
        Ok(secrets)
    }
}

fn only(routine: &Routine, kind: TriggerKind) -> Result<Option<&RoutineTrigger>> {
    let mut triggers = routine.triggers.iter().filter(|trigger| trigger.kind == kind);
    match (triggers.next(), triggers.next()) {
        (first, None) => Ok(first),
        _ => Err(Error::new(
            format!("this routine has more than one {kind}"),
            "change one by its id, with PATCH /api/routine-triggers/ID",
        )),
    }
}

fn local_zone() -> String {
    jiff::tz::TimeZone::system().iana_name().unwrap_or("UTC").to_owned()
}
