//! Hiring: creating an agent that may first need a person's approval.

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::approval::{Approval, ApprovalKind};
use bulldog_model::id::{AgentId, IssueId};
use serde_json::{Value, json};

use super::config::{self, AgentChange, Configured};
use crate::{Command, Query, Result, approval, budget};

#[derive(Clone, Debug)]
pub struct Hired {
    pub configured: Configured,
    /// Present if the agent waits for it.
    pub approval: Option<Approval>,
}

/// Unlike [`config::create`], it takes what only a person may grant, and then asks one.
pub fn hire(cx: &mut Command<'_>, change: AgentChange, issues: Vec<IssueId>) -> Result<Hired> {
    let configured = config::employ(cx, change, true)?;
    let Agent { id, standing, .. } = configured.agent.agent;
    if standing != Standing::PendingApproval {
        return Ok(Hired { configured, approval: None });
    }
    let payload = describe(cx, id)?;
    let approval = approval::open(cx, ApprovalKind::HireAgent, payload, issues, Some(id))?;
    Ok(Hired { configured, approval: Some(approval) })
}

/// All that a yes would grant.
pub(crate) fn describe(q: &Query<'_>, id: AgentId) -> Result<Value> {
    let Agent { config, permissions, .. } = q.get(id)?;
    Ok(json!({
        "agentId": id,
        "name": config.name,
        "role": config.role,
        "title": config.title,
        "reportsTo": config.reports_to,
        "capabilities": config.capabilities,
        "adapterType": config.adapter.kind(),
        "adapterConfig": config.adapter.masked().settings(),
        "budgetMonthlyCents": budget::funds(q, id.0)?.monthly.cents(),
        "canCreateAgents": permissions.can_create_agents,
        "canAssignTasks": permissions.can_assign_tasks,
    }))
}
