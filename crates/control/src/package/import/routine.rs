//! Routines, with their triggers.

use bulldog_model::routine::{Routine, RoutineStatus};
use bulldog_model::{environment::Environment, id::RoutineId};
use bulldog_package::report::{Kind, PAUSED};
use bulldog_package::{self as package, Trigger};

use super::{Blame, Importer, Place, Plan};
use crate::Result;
use crate::routine::{self, RoutineChange, TriggerChange, trigger};

impl Importer<'_, '_> {
    pub(super) fn routine(&mut self, routine: package::Routine) -> Result<()> {
        let place = Place::new(Kind::Routine, &routine.slug, routine.path());
        let Some(plan) = self.plan(&place, &routine.card.name) else { return Ok(()) };
        self.store_routine(&place, plan, routine).blame(&place)
    }

    fn store_routine(
        &mut self,
        place: &Place,
        plan: Plan<RoutineId>,
        written: package::Routine,
    ) -> Result<()> {
        let package::Routine { card, description, setup, extra, .. } = written;
        let had = match plan {
            Plan::Create => Environment::default(),
            Plan::Replace(id) => self.cx.get::<Routine>(id)?.env,
        };
        let (agent, missing_before) =
            (self.find_some(place, Kind::Agent, &card.assignee), self.report.missing.len());
        let env = self.environment(place, extra.inputs.env, &had)?;
        let status = setup.status.unwrap_or_default();
        let paused = match status {
            RoutineStatus::Archived => None,
            RoutineStatus::Paused => Some("it was paused when it was exported"),
            RoutineStatus::Active if agent.is_none() => Some("it has no agent"),
            RoutineStatus::Active if self.report.missing.len() > missing_before => {
                Some("it lacks a value")
            }
            RoutineStatus::Active => self.options.pause.then_some(PAUSED),
        };
        let change = RoutineChange {
            title: Some(card.name),
            description: Some(description),
            assignee_agent_id: Some(agent),
            project_id: Some(self.find_some(place, Kind::Project, &card.project)),
            goal_id: Some(self.find_some(place, Kind::Goal, &extra.goal)),
            parent_issue_id: Some(self.find_some(place, Kind::Task, &extra.parent)),
            priority: setup.priority,
            status: Some(paused.map_or(status, |_| RoutineStatus::Paused)),
            overlap: setup.concurrency_policy,
            catch_up: setup.catch_up_policy,
            variables: Some(setup.variables),
            env: Some(env),
        };
        let made = match plan {
            Plan::Create => routine::create(self.cx, change, Vec::new()),
            Plan::Replace(id) => routine::update(self.cx, id, change),
        };
        let made = made?.routine;
        self.triggers(place, made.id, setup.triggers)?;
        self.done(place, made.id.0, made.title, plan.outcome());
        paused.into_iter().for_each(|why| self.note_paused(why.to_owned()));
        Ok(())
    }

    /// A routine that is being replaced keeps its webhooks' addresses and secrets.
    fn triggers(&mut self, place: &Place, routine: RoutineId, wanted: Vec<Trigger>) -> Result<()> {
        let mut present = self.cx.tx.triggers_of(routine)?;
        for written in wanted {
            let alike = present.iter().position(|it| Some(it.kind()) == written.kind);
            let change = TriggerChange {
                kind: written.kind,
                label: Some(written.label),
                enabled: Some(written.enabled != Some(false)),
                cron_expression: written.cron_expression,
                timezone: written.timezone,
                signing_mode: written.signing_mode,
                replay_window_sec: written.replay_window_sec,
            };
            let made = match alike {
                Some(at) => trigger::update(self.cx, present.remove(at).id, change)?,
                None => trigger::add(self.cx, routine, change)?,
            };
            self.expose(place, "trigger", made.trigger.in_words());
            if alike.is_none() && made.trigger.webhook().is_some() {
                self.warn(place, "its webhook is new: rotate the secret, and give the sender that and the address".to_owned());
            }
        }
        present.into_iter().try_for_each(|it| trigger::delete(self.cx, it.id).map(drop))
    }
}
