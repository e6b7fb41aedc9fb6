//! Goals.

use bulldog_model::goal::{Goal, GoalLevel, GoalStatus};
use bulldog_model::id::{AgentId, GoalId};
use bulldog_model::{agent::Agent, event::Action, issue::NESTING_MAX, refusal::Refusal, text};
use serde_json::json;

use crate::{Clearable, Command, Page, Paged, Query, Result, relation, set, set_checked};

#[derive(Clone, Debug, Default)]
pub struct GoalChange {
    /// Required on creation.
    pub title: Option<String>,
    pub description: Clearable<String>,
    pub level: Option<GoalLevel>,
    pub status: Option<GoalStatus>,
    pub parent_id: Clearable<GoalId>,
    pub owner_agent_id: Clearable<AgentId>,
}

pub fn create(cx: &mut Command<'_>, change: GoalChange) -> Result<Goal> {
    let mut goal = Goal {
        id: cx.new_id(),
        company_id: cx.company.id,
        title: text::line("title", change.title.clone().unwrap_or_default())?,
        description: None,
        level: GoalLevel::default(),
        status: GoalStatus::default(),
        parent_id: None,
        owner_agent_id: None,
        created_at: cx.now,
        updated_at: cx.now,
    };
    apply(cx, &mut goal, change)?;
    cx.tx.insert(&goal)?;
    cx.record(Action::GoalCreated, goal.id.0, json!({"title": goal.title}))?;
    cx.get(goal.id)
}

pub fn get(q: &Query<'_>, id: GoalId) -> Result<Goal> {
    q.get(id)
}

pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<Goal>> {
    Ok(q.tx.goals(q.company.id, page)?)
}

pub fn update(cx: &mut Command<'_>, id: GoalId, change: GoalChange) -> Result<Goal> {
    let mut goal = Goal { updated_at: cx.now, ..cx.get(id)? };
    apply(cx, &mut goal, change)?;
    cx.tx.update(&goal)?;
    cx.record(Action::GoalUpdated, id.0, json!({"title": goal.title, "status": goal.status}))?;
    cx.get(id)
}

fn apply(q: &Query<'_>, goal: &mut Goal, change: GoalChange) -> Result<()> {
    set_checked(&mut goal.title, change.title, |title| text::line("title", title))?;
    set_checked(&mut goal.description, change.description, |it| {
        text::optional_prose("description", it)
    })?;
    set(&mut goal.level, change.level);
    set(&mut goal.status, change.status);
    set_checked(&mut goal.owner_agent_id, change.owner_agent_id, |owner| {
        q.optional_reference::<Agent>("owner_agent_id", owner)
    })?;
    if let Some(parent) = change.parent_id.filter(|parent| *parent != goal.parent_id) {
        goal.parent_id = q.optional_reference::<Goal>("parent_id", parent)?;
        let above: Vec<_> = lineage(q, parent)?.into_iter().map(|it| (it.id, it.title)).collect();
        let below = |most| q.tx.levels_below_goal(goal.id, most);
        relation::check_ancestry("parent_id", (goal.id, &goal.title), &above, below)?;
    }
    Ok(())
}

/// The goal, then its ancestors.
pub(crate) fn lineage(q: &Query<'_>, mut next: Option<GoalId>) -> Result<Vec<Goal>> {
    let mut goals = Vec::new();
    while let Some(goal) = q.get_some::<Goal>(next.filter(|_| goals.len() < NESTING_MAX))? {
        next = goal.parent_id;
        goals.push(goal);
    }
    Ok(goals)
}

/// Its issues and projects stay, without it.
pub fn delete(cx: &mut Command<'_>, id: GoalId) -> Result<Goal> {
    let goal: Goal = cx.get(id)?;
    if cx.tx.has_subgoals(id)? {
        return Err(Refusal::InUse { what: "goal", holder: "goals below it" }.into());
    }
    for mut project in cx.tx.projects(cx.company.id, Page::ALL)?.items {
        if project.goal_ids.contains(&id) {
            project.goal_ids.retain(|other| *other != id);
            cx.tx.update(&project)?;
        }
    }
    cx.tx.delete::<Goal>(id)?;
    cx.record(Action::GoalDeleted, id.0, json!({"title": goal.title}))?;
    Ok(goal)
}
