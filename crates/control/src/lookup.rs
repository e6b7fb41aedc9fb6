//! Finding a record of the query's own company, by what a person calls it.

use bulldog_model::id::{self, AgentId, IssueId, IssueKey, ProjectId};
use bulldog_model::{agent::Agent, issue::Issue, project::Project, refusal::Refusal, text};
use bulldog_store::CompanyRecord;

use crate::{Query, Result};

/// Another company's record is not found.
pub trait Lookup: Sized {
    fn look_up(q: &Query<'_>, name: &str) -> Result<Self>;
}

fn own<R: CompanyRecord>(q: &Query<'_>, id: Option<R::Id>) -> Result<R::Id> {
    match id {
        Some(id) if q.tx.company_of::<R>(id)? == Some(q.company.id) => Ok(id),
        _ => Err(Refusal::NotFound(R::NOUN).into()),
    }
}

impl Lookup for IssueId {
    fn look_up(q: &Query<'_>, name: &str) -> Result<Self> {
        let by_key = q.tx.issue_with_key(&IssueKey::typed(name))?.map(|(_, id)| id);
        own::<Issue>(q, name.parse().ok().or(by_key))
    }
}

impl Lookup for AgentId {
    fn look_up(q: &Query<'_>, name: &str) -> Result<Self> {
        let named = q.tx.agent_named(q.company.id, &text::slug(name))?.map(|it| it.id);
        own::<Agent>(q, name.parse().ok().or(named))
    }
}

impl Lookup for ProjectId {
    fn look_up(q: &Query<'_>, name: &str) -> Result<Self> {
        let named = q.tx.project_named(q.company.id, &text::slug(name))?.map(|it| it.id);
        own::<Project>(q, name.parse().ok().or(named))
    }
}

macro_rules! by_id {
    ($($id:ident => $module:ident::$record:ident),* $(,)?) => {$(
        impl Lookup for id::$id {
            fn look_up(q: &Query<'_>, name: &str) -> Result<Self> {
                own::<bulldog_model::$module::$record>(q, name.parse().ok())
            }
        }
    )*};
}

by_id! {
    ApprovalId => approval::Approval,
    AttachmentId => attachment::Attachment,
    BudgetId => budget::Budget,
    ChannelId => channel::Channel,
    GoalId => goal::Goal,
    InteractionId => interaction::Interaction,
    LabelId => label::Label,
    RoutineId => routine::Routine,
    RunId => run::Run,
    SecretId => secret::Secret,
    SkillId => skill::Skill,
    TriggerId => routine::RoutineTrigger,
}
