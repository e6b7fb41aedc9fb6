//! Agents: who they are, their settings and their standing.

use bulldog_control::agent::config::{self, Configured};
use bulldog_control::agent::{self, AgentView, hire, standing};
use bulldog_control::{self as control, AgentRef, issue};
use bulldog_model::id::{CompanyId, RevisionId};

use super::prelude::*;
use crate::warning::Ignored;
use crate::wire::{
    Acknowledged, Agent, AgentFields, ConfigRevision, Hired, InboxEntry, Me, OrgNode,
    PermissionFields,
};

const BUNDLE_PATHS: &[(&str, &str)] =
    &[("path", "instructionsBundle.files"), ("files", "instructionsBundle.files")];

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_agents, create_agent))
        .routes(routes!(hire_agent))
        .routes(routes!(get_org_chart))
        .routes(routes!(get_me))
        .routes(routes!(list_inbox))
        .routes(routes!(get_agent, update_agent, delete_agent))
        .routes(routes!(set_permissions))
        .routes(routes!(list_config_revisions))
        .routes(routes!(roll_back_config))
        .routes(routes!(pause_agent))
        .routes(routes!(resume_agent))
        .routes(routes!(terminate_agent))
}

/// List a company's agents, apart from the terminated.
#[utoipa::path(get, path = "/companies/{companyId}/agents", params(PageQuery))]
async fn list_agents(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Agent>> {
    call.query(company, move |q, _| agent::list(q, page)).await
}

/// Create an agent.
#[utoipa::path(post, path = "/companies/{companyId}/agents")]
async fn create_agent(
    call: Call,
    At(company): At<CompanyId>,
    Json(fields): Json<AgentFields>,
) -> Answer<Created<Agent>> {
    let (change, ignored) = (fields.into_change()?, call.ignored.clone());
    let created =
        call.command(company, move |cx, _| Ok(noted(config::create(cx, change)?, &ignored)));
    created.await.map_err(|error| error.renamed(BUNDLE_PATHS))
}

/// Create an agent, which waits for a person's approval if it needs one.
#[utoipa::path(post, path = "/companies/{companyId}/agent-hires")]
async fn hire_agent(
    call: Call,
    At(company): At<CompanyId>,
    Json(mut fields): Json<AgentFields>,
) -> Answer<Created<Hired>> {
    let mut issues = fields.source_issue_ids.take().unwrap_or_default();
    issues.extend(fields.source_issue_id.flatten());
    let (change, ignored) = (fields.into_change()?, call.ignored.clone());
    let hired = call.command(company, move |cx, _| {
        let hire::Hired { configured, approval } = hire::hire(cx, change, issues)?;
        Ok(Hired { agent: noted(configured, &ignored).into(), approval: approval.map(Into::into) })
    });
    let names = [BUNDLE_PATHS, &[("issueIds", "sourceIssueIds")]].concat();
    hired.await.map_err(|error| error.renamed(&names))
}

fn noted(configured: Configured, ignored: &Ignored) -> AgentView {
    for setting in configured.ignored_settings {
        ignored.note(&format!("adapterConfig.{setting}"));
    }
    configured.agent
}

/// List the agents who report to nobody, each with everyone below it.
#[utoipa::path(get, path = "/companies/{companyId}/org", params(PageQuery))]
async fn get_org_chart(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<OrgNode>> {
    call.query(company, move |q, _| agent::org_chart(q, page)).await
}

/// Read the calling agent and its managers.
#[utoipa::path(get, path = "/agents/me")]
async fn get_me(call: Call) -> Answer<One<Me>> {
    call.query(control::Me, |q, id| Ok((agent::get(q, id)?, agent::chain_of_command(q, id)?))).await
}

/// List the calling agent's issues that are to do, in progress or blocked.
#[utoipa::path(get, path = "/agents/me/inbox-lite", params(PageQuery))]
async fn list_inbox(call: Call, Paging(page): Paging) -> Answer<List<InboxEntry>> {
    call.query(control::Me, move |q, id| {
        issue::inbox(q, id, page)?.try_map(|it| Ok(InboxEntry::new(q, it)))
    })
    .await
}

/// Read an agent.
#[utoipa::path(get, path = "/agents/{agent}")]
async fn get_agent(call: Call, At(agent): At<AgentRef>) -> Answer<One<Agent>> {
    call.query(agent, agent::get).await
}

/// Change an agent. For people or a CEO.
#[utoipa::path(patch, path = "/agents/{agent}")]
async fn update_agent(
    call: Call,
    At(agent): At<AgentRef>,
    Json(fields): Json<AgentFields>,
) -> Answer<One<Agent>> {
    let (change, ignored) = (fields.into_change()?, call.ignored.clone());
    let updated =
        call.command(agent, move |cx, id| Ok(noted(config::update(cx, id, change)?, &ignored)));
    updated.await.map_err(|error| error.renamed(BUNDLE_PATHS))
}

/// Delete an agent that has no history. For owners.
#[utoipa::path(delete, path = "/agents/{agent}")]
async fn delete_agent(call: Call, At(agent): At<AgentRef>) -> Answer<One<Acknowledged>> {
    call.command(agent, standing::delete).await
}

/// Change what an agent may do. For people or a CEO.
#[utoipa::path(patch, path = "/agents/{agent}/permissions")]
async fn set_permissions(
    call: Call,
    At(agent): At<AgentRef>,
    Json(fields): Json<PermissionFields>,
) -> Answer<One<Agent>> {
    call.command(agent, |cx, id| config::set_permissions(cx, id, fields.into())).await
}

/// List the changes to an agent's settings, newest first.
#[utoipa::path(get, path = "/agents/{agent}/config-revisions", params(PageQuery))]
async fn list_config_revisions(
    call: Call,
    At(agent): At<AgentRef>,
    Paging(page): Paging,
) -> Answer<List<ConfigRevision>> {
    call.query(agent, move |q, id| config::revisions(q, id, page)).await
}

/// Apply the settings that a revision led to. For people or a CEO.
#[utoipa::path(post, path = "/agents/{agent}/config-revisions/{revisionId}/rollback")]
async fn roll_back_config(
    call: Call,
    At((agent, revision)): At<(AgentRef, RevisionId)>,
) -> Answer<One<Agent>> {
    call.command(agent, move |cx, id| config::roll_back(cx, id, revision)).await
}

/// Stop an agent's runs and hold its work. For people.
#[utoipa::path(post, path = "/agents/{agent}/pause")]
async fn pause_agent(call: Call, At(agent): At<AgentRef>) -> Answer<One<Agent>> {
    call.command(agent, standing::pause).await
}

/// Let an agent work again. For people or a CEO.
#[utoipa::path(post, path = "/agents/{agent}/resume")]
async fn resume_agent(call: Call, At(agent): At<AgentRef>) -> Answer<One<Agent>> {
    call.command(agent, standing::resume).await
}

/// End an agent's runs and keys, and pass its work to its manager. For owners.
#[utoipa::path(post, path = "/agents/{agent}/terminate")]
async fn terminate_agent(call: Call, At(agent): At<AgentRef>) -> Answer<One<Agent>> {
    call.command(agent, standing::terminate).await
}
