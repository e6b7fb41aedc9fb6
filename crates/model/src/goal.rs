//! Goals: the reasons behind projects and issues.

use crate::id::{AgentId, CompanyId, GoalId};
use crate::{time::Timestamp, words};

words! {
    #[derive(Default)]
    pub enum GoalLevel { Company, Team, Agent, #[default] Task }
}

words! {
    #[derive(Default)]
    pub enum GoalStatus { #[default] Planned, Active, Achieved, Cancelled }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Goal {
    pub id: GoalId,
    pub company_id: CompanyId,
    pub title: String,
    pub description: Option<String>,
    pub level: GoalLevel,
    pub status: GoalStatus,
    pub parent_id: Option<GoalId>,
    pub owner_agent_id: Option<AgentId>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}
