//! Routines as callers see them.

use bulldog_model::id::RoutineId;
use bulldog_model::issue::IssueSummary;
use bulldog_model::person::MemberRole;
use bulldog_model::routine::{Firing, Routine, RoutineStatus, RoutineTrigger, SkipReason, Slot};

use super::fire;
use crate::{Page, Paged, Query, Result, agent};

const UPCOMING: usize = 3;

#[derive(Clone, Debug)]
pub struct RoutineView {
    /// Its `env` is masked.
    pub routine: Routine,
    pub agent_name: Option<String>,
    pub triggers: Vec<TriggerView>,
    /// The next slots of all its schedules together.
    pub upcoming: Vec<Slot>,
    pub last: Option<FiringView>,
    /// The oldest.
    pub open_issue: Option<IssueSummary>,
    /// One sentence on why its schedules file nothing for now, if that is so.
    pub obstacle: Option<String>,
}

#[derive(Clone, Debug)]
pub struct TriggerView {
    /// Without its seal. Agents and viewers are not told its address, which may be enough to fire it.
    pub trigger: RoutineTrigger,
    /// Only in the answer to the command that made it.
    pub secret: Option<String>,
}

#[derive(Clone, Debug)]
pub struct FiringView {
    pub firing: Firing,
    pub issue: Option<IssueSummary>,
}

impl TriggerView {
    pub(super) fn new(q: &Query<'_>, trigger: RoutineTrigger) -> Result<Self> {
        let may_fire = q.role()?.is_some_and(|role| role != MemberRole::Viewer);
        let public_id = trigger.public_id.filter(|_| may_fire);
        Ok(Self { trigger: RoutineTrigger { public_id, seal: None, ..trigger }, secret: None })
    }
}

impl FiringView {
    pub(super) fn new(q: &Query<'_>, firing: Firing) -> Result<Self> {
        let issue = firing.issue_id.map(|id| q.tx.summary(id)).transpose()?.flatten();
        Ok(Self { firing, issue })
    }

    pub fn in_words(&self) -> String {
        self.firing.in_words(self.issue.as_ref())
    }
}

pub fn get(q: &Query<'_>, id: RoutineId) -> Result<RoutineView> {
    view(q, q.get(id)?)
}

pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<RoutineView>> {
    q.tx.routines(q.company.id, page)?.try_map(|routine| view(q, routine))
}

/// Newest first.
pub fn firings(q: &Query<'_>, id: RoutineId, page: Page) -> Result<Paged<FiringView>> {
    q.tx.firings(id, page)?.try_map(|firing| FiringView::new(q, firing))
}

fn view(q: &Query<'_>, routine: Routine) -> Result<RoutineView> {
    let triggers = q.tx.triggers_of(routine.id)?;
    let mut upcoming = Vec::new();
    for (schedule, next) in triggers.iter().filter_map(|it| it.schedule().zip(it.next_at)) {
        let slots = std::iter::once(next).chain(schedule.slots_after(next));
        upcoming.extend(slots.take(UPCOMING).map(|at| schedule.slot(at)));
    }
    upcoming.sort_by_key(|slot| slot.at);
    upcoming.truncate(UPCOMING);
    let oldest = q.tx.open_issues_of_routine(routine.id)?.first().map(|(issue, _)| *issue);
    let agent_name = routine.assignee_agent_id.map(|id| agent::name(q, id)).transpose()?;
    Ok(RoutineView {
        triggers: triggers
            .into_iter()
            .map(|trigger| TriggerView::new(q, trigger))
            .collect::<Result<_>>()?,
        upcoming,
        last: firings(q, routine.id, Page::first(1))?.items.pop(),
        open_issue: oldest.map(|id| q.tx.summary(id)).transpose()?.flatten(),
        obstacle: obstacle(q, &routine, agent_name.as_deref())?,
        agent_name,
        routine: Routine { env: routine.env.masked(), ..routine },
    })
}

fn obstacle(q: &Query<'_>, routine: &Routine, agent: Option<&str>) -> Result<Option<String>> {
    let Some(agent) = agent else { return Ok(Some("It has no agent.".to_owned())) };
    if routine.status != RoutineStatus::Active {
        return Ok(Some(format!("It is {}.", routine.status)));
    }
    Ok(fire::pause(q, routine)?.map(|reason| match reason {
        SkipReason::CompanyPaused => {
            format!("Its slots are skipped while the company is {}.", q.company.status)
        }
        _ => format!("Its slots are skipped until {agent} is active."),
    }))
}
