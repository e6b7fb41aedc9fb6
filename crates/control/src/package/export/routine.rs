//! Routines. A webhook's address and secret stay behind.

use bulldog_model::routine::{Routine, RoutineTrigger};
use bulldog_package::{self as package, RoutineExtra, RoutineSetup, TaskCard, Trigger};

use super::Exporter;
use crate::Result;

impl Exporter<'_, '_> {
    pub(super) fn routine(&mut self, routine: Routine) -> Result<package::Routine> {
        let slug = self.own_slug(routine.id.0);
        Ok(package::Routine {
            card: TaskCard {
                name: routine.title,
                assignee: routine.assignee_agent_id.and_then(|it| self.slug(it.0)),
                project: routine.project_id.and_then(|it| self.slug(it.0)),
                recurring: true,
            },
            description: routine.description,
            setup: RoutineSetup {
                status: Some(routine.status),
                priority: Some(routine.priority),
                concurrency_policy: Some(routine.overlap),
                catch_up_policy: Some(routine.catch_up),
                variables: routine.variables,
                triggers: self.q.tx.triggers_of(routine.id)?.iter().map(trigger).collect(),
            },
            extra: RoutineExtra {
                goal: routine.goal_id.and_then(|it| self.slug(it.0)),
                parent: routine.parent_issue_id.and_then(|it| self.slug(it.0)),
                inputs: package::Inputs { env: self.env(&format!("routine {slug}"), &routine.env) },
            },
            slug,
        })
    }
}

fn trigger(trigger: &RoutineTrigger) -> Trigger {
    Trigger {
        kind: Some(trigger.kind()),
        label: trigger.label.clone(),
        enabled: Some(trigger.enabled),
        cron_expression: trigger.schedule().map(|it| it.cron.clone()),
        timezone: trigger.schedule().map(|it| it.timezone.clone()),
        signing_mode: trigger.webhook().map(|it| it.signing),
        replay_window_sec: trigger.webhook().map(|it| it.replay_window_sec),
    }
}
