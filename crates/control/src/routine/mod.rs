//! Routines: making, changing and removing them. What they do when they fire is in [`fire`].

mod authority;
pub mod fire;
mod stall;
pub mod trigger;
mod view;
pub mod webhook;

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::id::{AgentId, GoalId, IssueId, ProjectId, RoutineId};
use bulldog_model::issue::{Issue, Party, Priority};
use bulldog_model::routine::{CatchUp, Overlap, Routine, RoutineStatus, Variable};
use bulldog_model::{environment::Environment, event::Action, goal::Goal, project::Project, text};
use serde_json::json;

pub use self::trigger::TriggerChange;
pub use self::view::{FiringView, RoutineView, TriggerView, firings, get, list};
use crate::secret::binding::{self, scrub_json, scrub_some};
use crate::{Clearable, Command, Query, Result, issue, outage, run, set, set_checked};

#[derive(Clone, Debug, Default)]
pub struct RoutineChange {
    /// Required on creation.
    pub title: Option<String>,
    pub description: Clearable<String>,
    /// Without one, the routine is paused.
    pub assignee_agent_id: Clearable<AgentId>,
    pub project_id: Clearable<ProjectId>,
    pub goal_id: Clearable<GoalId>,
    pub parent_issue_id: Clearable<IssueId>,
    pub priority: Option<Priority>,
    pub status: Option<RoutineStatus>,
    pub overlap: Option<Overlap>,
    pub catch_up: Option<CatchUp>,
    /// Replaces them all, as does `env`.
    pub variables: Option<Vec<Variable>>,
    pub env: Option<Environment>,
}

/// The view has the secrets of new webhooks, which are never shown again.
pub fn create(
    cx: &mut Command<'_>,
    change: RoutineChange,
    triggers: Vec<TriggerChange>,
) -> Result<RoutineView> {
    let mut routine = Routine {
        id: cx.new_id(),
        company_id: cx.company.id,
        title: String::new(),
        description: None,
        assignee_agent_id: cx.actor.agent(),
        project_id: None,
        goal_id: None,
        parent_issue_id: None,
        priority: Priority::default(),
        status: RoutineStatus::default(),
        status_by: cx.actor.clone(),
        overlap: Overlap::default(),
        catch_up: CatchUp::default(),
        variables: Vec::new(),
        env: Environment::default(),
        delegation_depth: 0,
        requester: run::person_behind_caller(cx)?,
        created_by: cx.actor.clone(),
        created_at: cx.now,
        updated_at: cx.now,
    };
    let title = Some(change.title.unwrap_or_default());
    apply(cx, &mut routine, RoutineChange { title, ..change })?;
    authority::vouch(cx, None, &mut routine)?;
    cx.tx.insert(&routine)?;
    announce(cx, Action::RoutineCreated, &routine)?;
    let added = triggers.into_iter().map(|change| trigger::add(cx, routine.id, change));
    let triggers = added.collect::<Result<_>>()?;
    Ok(RoutineView { triggers, ..get(cx, routine.id)? })
}

/// Slots that pass during a pause are not made up.
pub fn update(cx: &mut Command<'_>, id: RoutineId, change: RoutineChange) -> Result<RoutineView> {
    let before = authority::managed(cx, id)?;
    let mut routine = before.clone();
    let resumes = change.status == Some(RoutineStatus::Active);
    apply(cx, &mut routine, change)?;
    if resumes {
        authority::assignee(&routine)?;
    }
    authority::vouch(cx, Some(&before), &mut routine)?;
    save(cx, &mut routine)?;
    outage::lift_mendable(cx, |_| routine.env != before.env)?;
    get(cx, id)
}

/// Its triggers and firings go with it. Its issues stay.
pub fn delete(cx: &mut Command<'_>, id: RoutineId) -> Result<RoutineView> {
    let (routine, view) = (authority::managed(cx, id)?, get(cx, id)?);
    if routine.created_by.is_person() {
        cx.require_person("remove a routine that a person set up")?;
    }
    cx.tx.delete::<Routine>(id)?;
    announce(cx, Action::RoutineDeleted, &routine)?;
    Ok(view)
}

/// A terminated agent's routines go to its manager, as its issues do. With none, they are paused.
pub(crate) fn pass_on(cx: &mut Command<'_>, gone: AgentId) -> Result<()> {
    let manager = cx.get_some::<Agent>(cx.get::<Agent>(gone)?.config.reports_to)?;
    let heir = manager.filter(|it| it.standing != Standing::Terminated).map(|it| it.id);
    for mut routine in cx.tx.routines_of(gone)? {
        let change = RoutineChange { assignee_agent_id: Some(heir), ..RoutineChange::default() };
        apply(cx, &mut routine, change)?;
        save(cx, &mut routine)?;
    }
    Ok(())
}

fn save(cx: &mut Command<'_>, routine: &mut Routine) -> Result<()> {
    routine.updated_at = cx.now;
    cx.tx.update(routine)?;
    trigger::wind_all(cx, routine)?;
    announce(cx, Action::RoutineUpdated, routine)
}

fn announce(cx: &mut Command<'_>, action: Action, routine: &Routine) -> Result<()> {
    let Routine { title, status, assignee_agent_id: agent, .. } = routine;
    let details = json!({"title": title, "status": status, "assigneeAgentId": agent});
    cx.record(action, routine.id.0, details).map(drop)
}

fn apply(q: &Query<'_>, routine: &mut Routine, change: RoutineChange) -> Result<()> {
    set_checked(&mut routine.title, scrub_some(q, change.title)?, |it| text::line("title", it))?;
    let description = change.description.map(|it| scrub_some(q, it)).transpose()?;
    set_checked(&mut routine.description, description, |it| {
        text::optional_prose("description", it)
    })?;
    if let Some(Some(agent)) = change.assignee_agent_id {
        issue::check_recipient(q, "assignee_agent_id", &Party::Agent(agent))?;
    }
    set(&mut routine.assignee_agent_id, change.assignee_agent_id);
    set_checked(&mut routine.project_id, change.project_id, |id| {
        q.optional_reference::<Project>("project_id", id)
    })?;
    set_checked(&mut routine.goal_id, change.goal_id, |id| {
        q.optional_reference::<Goal>("goal_id", id)
    })?;
    set_checked(&mut routine.parent_issue_id, change.parent_issue_id, |id| {
        q.optional_reference::<Issue>("parent_issue_id", id)
    })?;
    set(&mut routine.priority, change.priority);
    set(&mut routine.overlap, change.overlap);
    set(&mut routine.catch_up, change.catch_up);
    set_checked(&mut routine.variables, scrub_json(q, change.variables)?, Variable::check_all)?;
    let status = match change.status.unwrap_or(routine.status) {
        RoutineStatus::Active if routine.assignee_agent_id.is_none() => RoutineStatus::Paused,
        status => status,
    };
    if status != routine.status || (change.status.is_some() && q.actor.is_person()) {
        (routine.status, routine.status_by) = (status, q.actor.clone());
    }
    if let Some(env) = change.env {
        routine.env = binding::replace(q, env, &routine.env, "set a routine's environment")?;
    }
    Ok(())
}
