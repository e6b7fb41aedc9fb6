//! Goals.

use bulldog_control::goal::GoalChange;
use bulldog_model::goal::{self, GoalLevel, GoalStatus};
use bulldog_model::id::{AgentId, CompanyId, GoalId};
use bulldog_model::time::Timestamp;

objects! {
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
}

requests! {
    pub struct GoalFields {
        /// Required on creation.
        pub title: Option<String>,
        pub description: Option<Option<String>>,
        pub level: Option<GoalLevel>,
        pub status: Option<GoalStatus>,
        pub parent_id: Option<Option<GoalId>>,
        pub owner_agent_id: Option<Option<AgentId>>,
    }
}

impl From<goal::Goal> for Goal {
    fn from(goal: goal::Goal) -> Self {
        Self {
            id: goal.id,
            company_id: goal.company_id,
            title: goal.title,
            description: goal.description,
            level: goal.level,
            status: goal.status,
            parent_id: goal.parent_id,
            owner_agent_id: goal.owner_agent_id,
            created_at: goal.created_at,
            updated_at: goal.updated_at,
        }
    }
}

impl From<GoalFields> for GoalChange {
    fn from(fields: GoalFields) -> Self {
        let GoalFields { title, description, level, status, parent_id, owner_agent_id } = fields;
        Self { title, description, level, status, parent_id, owner_agent_id }
    }
}
