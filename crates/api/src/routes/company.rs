//! Companies, and the views of one as a whole.

use bulldog_control::company::{self, CompanyChange};
use bulldog_control::{ActivityFilter, activity, dashboard};
use bulldog_model::id::{AgentId, CompanyId};
use bulldog_model::{company::CompanyStatus, event::EntityKind};
use serde::Deserialize;
use utoipa::IntoParams;
use uuid::Uuid;

use super::prelude::*;
use crate::wire::{Acknowledged, Activity, Company, CompanyFields, Dashboard};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_companies, create_company))
        .routes(routes!(get_company, update_company, delete_company))
        .routes(routes!(archive_company))
        .routes(routes!(get_dashboard))
        .routes(routes!(list_activity))
}

/// List your companies. For people.
#[utoipa::path(get, path = "/companies", params(PageQuery))]
async fn list_companies(call: Call, Paging(page): Paging) -> Answer<List<Company>> {
    call.instance_query(move |instance| company::list(instance, page)).await
}

/// Create a company. For the operator.
#[utoipa::path(post, path = "/companies")]
async fn create_company(call: Call, Json(fields): Json<CompanyFields>) -> Answer<Created<Company>> {
    call.instance_command(|instance| company::create(instance, fields.into())).await
}

/// Read a company.
#[utoipa::path(get, path = "/companies/{companyId}")]
async fn get_company(call: Call, At(id): At<CompanyId>) -> Answer<One<Company>> {
    call.query(id, company::get).await
}

/// Change a company. Pausing it stops its runs and holds its work.
#[utoipa::path(patch, path = "/companies/{companyId}")]
async fn update_company(
    call: Call,
    At(id): At<CompanyId>,
    Json(fields): Json<CompanyFields>,
) -> Answer<One<Company>> {
    call.command(id, |cx, id| company::update(cx, id, fields.into())).await
}

/// Archive a company. For owners.
#[utoipa::path(post, path = "/companies/{companyId}/archive")]
async fn archive_company(call: Call, At(id): At<CompanyId>) -> Answer<One<Company>> {
    let change = CompanyChange { status: Some(CompanyStatus::Archived), ..Default::default() };
    call.command(id, |cx, id| company::update(cx, id, change)).await
}

/// Delete a company with its records, logs and attachments. For owners.
#[utoipa::path(delete, path = "/companies/{companyId}")]
async fn delete_company(call: Call, At(id): At<CompanyId>) -> Answer<One<Acknowledged>> {
    call.command(id, company::delete).await
}

/// Read the company in numbers.
#[utoipa::path(get, path = "/companies/{companyId}/dashboard")]
async fn get_dashboard(call: Call, At(id): At<CompanyId>) -> Answer<One<Dashboard>> {
    call.query(id, |q, _| dashboard::get(q)).await
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct ActivityQuery {
    /// Without it, the events of runs and wakeups are left out.
    entity_type: Option<EntityKind>,
    entity_id: Option<Uuid>,
    /// The agent that acted.
    agent_id: Option<AgentId>,
}

/// List what has happened in the company, newest first.
#[utoipa::path(get, path = "/companies/{companyId}/activity", params(ActivityQuery, PageQuery))]
async fn list_activity(
    call: Call,
    At(id): At<CompanyId>,
    Query(only): Query<ActivityQuery>,
    Paging(page): Paging,
) -> Answer<List<Activity>> {
    let filter = ActivityFilter {
        entity_kind: only.entity_type,
        entity_id: only.entity_id,
        agent: only.agent_id,
    };
    call.query(id, move |q, _| activity::list(q, &filter, page)?.try_map(|it| Activity::new(q, it)))
        .await
}
