//! Routines, as people and agents use them by day.

use std::time::Duration;

use bulldog_control::routine::{self, RoutineChange, RoutineView, TriggerChange, fire};
use bulldog_control::{Command, Page, Result};
use bulldog_model::id::{AgentId, IssueId, RoutineId};
use bulldog_model::routine::{CatchUp, FiringSource, Overlap, RoutineStatus, TriggerKind};
use rand::RngExt;

use super::{ISSUES_MAX, Phase, Simulation, people::Deed};

const EVERY_MINUTE: &str = "* * * * *";

#[derive(Clone, Debug)]
pub enum Errand {
    SetUp { agent: AgentId, parent: Option<IssueId>, cron: &'static str, rules: (Overlap, CatchUp) },
    Run(RoutineId),
    SetStatus(RoutineId, RoutineStatus),
    Remove(RoutineId),
}

impl Errand {
    pub fn carry_out(self, cx: &mut Command<'_>) -> Result<()> {
        match self {
            Self::SetUp { agent, parent, cron, rules: (overlap, catch_up) } => {
                let change = RoutineChange {
                    title: Some("Sweep".to_owned()),
                    assignee_agent_id: Some(Some(agent)),
                    parent_issue_id: Some(parent),
                    overlap: Some(overlap),
                    catch_up: Some(catch_up),
                    ..Default::default()
                };
                let schedule = TriggerChange {
                    kind: Some(TriggerKind::Schedule),
                    cron_expression: Some(cron.to_owned()),
                    ..Default::default()
                };
                routine::create(cx, change, vec![schedule]).map(drop)
            }
            Self::Run(id) => fire::run(cx, id, Default::default()).map(drop),
            Self::SetStatus(id, status) => {
                let change = RoutineChange { status: Some(status), ..Default::default() };
                routine::update(cx, id, change).map(drop)
            }
            Self::Remove(id) => routine::delete(cx, id).map(drop),
        }
    }
}

impl Simulation {
    fn routines(&self) -> Vec<RoutineView> {
        self.rig.read(|q| routine::list(q, Page::ALL)).items
    }

    /// `me` is the agent that acts, if it is no person.
    pub(super) fn scheduling(&mut self, issue: IssueId, me: Option<AgentId>) -> Deed {
        if self.phase != Phase::Day || self.issues.len() >= ISSUES_MAX {
            return Deed::Prioritize(issue);
        }
        let routines: Vec<_> = self.routines().iter().map(|view| view.routine.id).collect();
        let chosen = (!routines.is_empty()).then(|| self.any(&routines));
        Deed::Routine(match (chosen, self.dice.random_range(0..8)) {
            (Some(id), 0..3) => Errand::Run(id),
            (Some(id), 3) => Errand::SetStatus(id, RoutineStatus::Paused),
            (Some(id), 4) => Errand::SetStatus(id, RoutineStatus::Active),
            (Some(id), 5) => Errand::Remove(id),
            _ => Errand::SetUp {
                agent: me.unwrap_or_else(|| self.any_agent()),
                parent: self.one_in(4).then_some(issue),
                cron: if me.is_some() { "*/15 * * * *" } else { EVERY_MINUTE },
                rules: self.any(&[
                    (Overlap::CoalesceIfActive, CatchUp::EnqueueMissedWithCap),
                    (Overlap::SkipIfActive, CatchUp::EnqueueMissedWithCap),
                    (Overlap::SkipIfActive, CatchUp::SkipMissed),
                    (Overlap::AlwaysEnqueue, CatchUp::RunOnce),
                ]),
            },
        })
    }

    /// A day is too short for many slots, so while a schedule runs the clock sometimes leaps.
    pub(super) fn slots_pass(&mut self) {
        if self.issues.len() >= ISSUES_MAX {
            self.stop_routines();
        } else if self.one_in(10) && self.routines().iter().any(|it| !it.upcoming.is_empty()) {
            let minutes = self.dice.random_range(1..8);
            self.time_passes(Duration::from_secs(60 * minutes));
        }
    }

    pub(super) fn stop_routines(&mut self) {
        for view in self.routines().into_iter().filter(|it| !it.upcoming.is_empty()) {
            self.expect_each_slot_once(&view);
            let pause = Errand::SetStatus(view.routine.id, RoutineStatus::Paused);
            self.rig.board(|cx| pause.carry_out(cx));
        }
    }

    /// Counted in plain minutes, for a routine that has run without a change.
    fn expect_each_slot_once(&self, RoutineView { routine, triggers, upcoming, .. }: &RoutineView) {
        let every_minute = triggers[0].trigger.schedule().is_some_and(|it| it.cron == EVERY_MINUTE);
        if !every_minute || routine.updated_at != routine.created_at {
            return;
        }
        let (id, minute) = (routine.id, |at: bulldog_model::time::Timestamp| at.millis() / 60_000);
        let firings = self.rig.read(move |q| routine::firings(q, id, Page::ALL)).items;
        let recorded: Vec<_> = (firings.iter().rev().map(|view| &view.firing))
            .filter(|it| it.source == FiringSource::Schedule)
            .flat_map(|it| minute(it.at)..minute(it.at) + i64::from(it.slots))
            .collect();
        let passed = Vec::from_iter(minute(routine.created_at) + 1..minute(upcoming[0].at));
        assert_eq!(recorded, passed, "a slot was lost or doubled");
    }
}
