//! What a request is about, and so which company it belongs to.

use bulldog_model::id::{AgentId, AttachmentId, CompanyId, GoalId, IssueId, IssueKey, LabelId};
use bulldog_model::id::{ApprovalId, BudgetId, InteractionId};
use bulldog_model::id::{OutageId, ProjectId, RunId, WorkProductId};
use bulldog_model::id::{RoutineId, TriggerId};
use bulldog_model::routine::{Routine, RoutineTrigger};
use bulldog_model::{
    agent::Agent, attachment::Attachment, goal::Goal, issue::Issue, label::Label, outage::Outage,
    project::Project, refusal::Refusal, run::Run, text, work_product::WorkProduct,
};
use bulldog_model::{approval::Approval, budget::Budget, interaction::Interaction};
use bulldog_model::{channel::Channel, id::ChannelId};
use bulldog_model::{id::SecretId, secret::Secret};
use bulldog_store::CompanyRecord;

use crate::{Instance, Result};

/// Another company's record gets the same answer as one that does not exist.
pub trait Target: Send + 'static {
    /// What the command or query is handed.
    type Id;
    const NOUN: &str;

    fn locate(&self, instance: &Instance<'_>) -> Result<Option<(CompanyId, Self::Id)>>;

    fn out_of_reach() -> Refusal {
        Refusal::NotFound(Self::NOUN)
    }
}

impl Target for CompanyId {
    type Id = Self;
    const NOUN: &str = "company";

    fn locate(&self, _: &Instance<'_>) -> Result<Option<(CompanyId, Self)>> {
        Ok(Some((*self, *self)))
    }

    /// An agent hears this of every company id but its own, real or not.
    fn out_of_reach() -> Refusal {
        Refusal::NotPermitted("use another company")
    }
}

macro_rules! targets {
    ($($id:ty => $record:ty),* $(,)?) => {$(
        impl Target for $id {
            type Id = Self;
            const NOUN: &str = <$record>::NOUN;

            fn locate(&self, instance: &Instance<'_>) -> Result<Option<(CompanyId, Self)>> {
                Ok(instance.tx.company_of::<$record>(*self)?.map(|company| (company, *self)))
            }
        }
    )*};
}

targets! {
    AgentId => Agent,
    ApprovalId => Approval,
    BudgetId => Budget,
    ChannelId => Channel,
    InteractionId => Interaction,
    AttachmentId => Attachment,
    GoalId => Goal,
    IssueId => Issue,
    LabelId => Label,
    OutageId => Outage,
    ProjectId => Project,
    RoutineId => Routine,
    TriggerId => RoutineTrigger,
    RunId => Run,
    SecretId => Secret,
    WorkProductId => WorkProduct,
}

/// An issue, by its id or its key.
#[derive(Clone, Debug)]
pub enum IssueRef {
    Id(IssueId),
    Key(IssueKey),
}

impl From<&str> for IssueRef {
    fn from(text: &str) -> Self {
        text.parse().map_or_else(|_| Self::Key(IssueKey::typed(text)), Self::Id)
    }
}

impl Target for IssueRef {
    type Id = IssueId;
    const NOUN: &str = Issue::NOUN;

    fn locate(&self, instance: &Instance<'_>) -> Result<Option<(CompanyId, IssueId)>> {
        match self {
            Self::Id(id) => id.locate(instance),
            Self::Key(key) => Ok(instance.tx.issue_with_key(key)?),
        }
    }
}

/// A record, by its id or by its name in a company. An agent need not say which company.
#[derive(Clone, Debug)]
pub enum Named<Id> {
    Id(Id),
    Name { url_key: String, company: Option<CompanyId> },
}

pub type AgentRef = Named<AgentId>;
pub type ProjectRef = Named<ProjectId>;

impl<Id: std::str::FromStr + Target<Id = Id>> Named<Id> {
    pub fn new(text: &str, company: Option<CompanyId>) -> Self {
        text.parse().map_or_else(|_| Self::Name { url_key: text::slug(text), company }, Self::Id)
    }

    fn locate_by(
        &self,
        instance: &Instance<'_>,
        find: impl FnOnce(CompanyId, &str) -> bulldog_store::Result<Option<Id>>,
    ) -> Result<Option<(CompanyId, Id)>> {
        match self {
            Self::Id(id) => id.locate(instance),
            Self::Name { url_key, company } => {
                let missing =
                    || Refusal::invalid("company_id", "is needed to look a record up by name");
                let company = company.or(instance.caller.company).ok_or_else(missing)?;
                Ok(find(company, url_key)?.map(|id| (company, id)))
            }
        }
    }
}

impl Target for AgentRef {
    type Id = AgentId;
    const NOUN: &str = Agent::NOUN;

    fn locate(&self, instance: &Instance<'_>) -> Result<Option<(CompanyId, AgentId)>> {
        self.locate_by(instance, |company, key| {
            Ok(instance.tx.agent_named(company, key)?.map(|it| it.id))
        })
    }
}

impl Target for ProjectRef {
    type Id = ProjectId;
    const NOUN: &str = Project::NOUN;

    fn locate(&self, instance: &Instance<'_>) -> Result<Option<(CompanyId, ProjectId)>> {
        self.locate_by(instance, |company, key| {
            Ok(instance.tx.project_named(company, key)?.map(|it| it.id))
        })
    }
}

/// The calling agent.
#[derive(Clone, Copy, Debug)]
pub struct Me;

impl Target for Me {
    type Id = AgentId;
    const NOUN: &str = Agent::NOUN;

    fn locate(&self, instance: &Instance<'_>) -> Result<Option<(CompanyId, AgentId)>> {
        let me = instance.caller.company.zip(instance.caller.actor.agent());
        Ok(Some(me.ok_or(Refusal::AgentRequired)?))
    }
}
