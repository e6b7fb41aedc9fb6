//! What an agent may do with a routine: only with its own, and nothing that it could not do without.

use std::time::Duration;

use bulldog_model::id::{AgentId, RoutineId};
use bulldog_model::routine::{Routine, RoutineStatus, RoutineTrigger, Rule};
use bulldog_model::{issue::Issue, refusal::Refusal};

use crate::budget::ledger::Payers;
use crate::{Query, Result, run};

/// Each firing starts the counts of unattended runs anew, so these two bound an agent's own.
const OWN_ROUTINES_MAX: usize = 20;
const OWN_GAP_MIN: Duration = Duration::from_secs(15 * 60);

/// The routine, if the caller may change it or run it.
pub fn managed(q: &Query<'_>, id: RoutineId) -> Result<Routine> {
    let routine: Routine = q.get(id)?;
    if q.actor.agent().is_some_and(|me| routine.assignee_agent_id != Some(me)) {
        return Err(Refusal::NotPermitted("manage a routine that is not assigned to it").into());
    }
    if routine.status != RoutineStatus::Active && routine.status_by.is_person() {
        q.require_person("change or run a routine that a person has paused")?;
    }
    Ok(routine)
}

pub fn assignee(routine: &Routine) -> Result<AgentId, Refusal> {
    let nobody = || Refusal::broken("assignee_agent_id", "a routine needs an agent to fire");
    routine.assignee_agent_id.ok_or_else(nobody)
}

/// The caller answers for the routine as it now is, so its own limits become the routine's.
pub fn vouch(q: &Query<'_>, before: Option<&Routine>, routine: &mut Routine) -> Result<()> {
    let Some(me) = q.actor.agent() else {
        routine.delegation_depth = 0;
        return Ok(());
    };
    if routine.assignee_agent_id != Some(me) {
        return Err(Refusal::NotPermitted("give a routine to anyone but itself").into());
    }
    let own = q.tx.routines_of(me)?.iter().filter(|it| it.created_by.is_agent()).count();
    if before.is_none() && own >= OWN_ROUTINES_MAX {
        let problem = format!("an agent may set up at most {OWN_ROUTINES_MAX} routines");
        return Err(Refusal::broken("assignee_agent_id", problem).into());
    }
    if let Some(before) = before {
        payers(q, me, before)?.require_cover(q, payers(q, me, routine)?)?;
    }
    if let Some(depth) = depth_of_errand(q, me, routine)? {
        routine.delegation_depth = depth;
    }
    Ok(())
}

/// How deep the work lies that an agent sets going through the routine. `None` if it is the
/// routine's own work, or if there is none.
pub fn depth_of_errand(q: &Query<'_>, me: AgentId, routine: &Routine) -> Result<Option<u32>> {
    let issue = run::issue_of_caller(q)?;
    let is_its_own = issue.as_ref().is_some_and(|issue| issue.routine_id == Some(routine.id));
    if is_its_own || routine.status != RoutineStatus::Active {
        return Ok(None);
    }
    Payers::of(me, issue.as_ref()).require_cover(q, payers(q, me, routine)?)?;
    Ok(Some(run::depth_of_caller(q)? + 1))
}

fn payers(q: &Query<'_>, agent: AgentId, routine: &Routine) -> Result<Payers> {
    let parent = q.get_some::<Issue>(routine.parent_issue_id)?;
    let project = routine.project_id.or(parent.and_then(|parent| parent.project_id));
    Ok(Payers { agent, project, issue: routine.parent_issue_id })
}

/// With a webhook's secret an agent could fire its routine as a stranger, whom no depth binds.
pub fn check_trigger(q: &Query<'_>, trigger: &RoutineTrigger) -> Result<()> {
    match &trigger.rule {
        Rule::Webhook(_) => q.require_person("manage a webhook").map(drop),
        Rule::Schedule(schedule)
            if q.actor.is_agent()
                && trigger.enabled
                && schedule.shortest_gap(q.now) < OWN_GAP_MIN =>
        {
            let minutes = OWN_GAP_MIN.as_secs() / 60;
            let problem = format!("an agent must leave {minutes} minutes between firings");
            Err(Refusal::broken("cron_expression", problem).into())
        }
        Rule::Schedule(_) | Rule::Api => Ok(()),
    }
}
