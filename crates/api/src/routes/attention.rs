//! What needs a person, and why things stand as they do.

use bulldog_control::{AgentRef, IssueRef, attention, outage, why};
use bulldog_model::id::{CompanyId, OutageId, RunId};

use super::prelude::*;
use crate::wire::{Attention, Outage, Why};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_attention))
        .routes(routes!(explain_issue))
        .routes(routes!(explain_agent))
        .routes(routes!(explain_run))
        .routes(routes!(list_outages))
        .routes(routes!(lift_outage))
}

/// List the root causes that need a person, the one that holds most work first.
#[utoipa::path(get, path = "/companies/{companyId}/attention", params(PageQuery))]
async fn list_attention(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Attention>> {
    call.query(company, move |q, id| {
        attention::list(q, page)?.try_map(|row| Ok(Attention::new(id, row)))
    })
    .await
}

/// Read the chain of causes behind an issue's next path.
#[utoipa::path(get, path = "/issues/{issue}/why")]
async fn explain_issue(call: Call, At(issue): At<IssueRef>) -> Answer<One<Why>> {
    call.query(issue, |q, id| Ok(Why::new(q.company_id(), why::issue(q, id)?))).await
}

/// Read what an agent is doing, or what keeps it from working.
#[utoipa::path(get, path = "/agents/{agent}/why")]
async fn explain_agent(call: Call, At(agent): At<AgentRef>) -> Answer<One<Why>> {
    call.query(agent, |q, id| Ok(Why::new(q.company_id(), why::agent(q, id)?))).await
}

/// Read why a run was woken, and why it waits or how it ended.
#[utoipa::path(get, path = "/heartbeat-runs/{runId}/why")]
async fn explain_run(call: Call, At(run): At<RunId>) -> Answer<One<Why>> {
    call.query(run, |q, id| Ok(Why::new(q.company_id(), why::run(q, id)?))).await
}

/// List the outages that hold work.
#[utoipa::path(get, path = "/companies/{companyId}/outages", params(PageQuery))]
async fn list_outages(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Outage>> {
    call.query(company, move |q, _| outage::list(q, page)).await
}

/// Say that an outage's cause is mended, which restarts all that it held. For people.
#[utoipa::path(post, path = "/outages/{outageId}/lift")]
async fn lift_outage(call: Call, At(id): At<OutageId>) -> Answer<One<Outage>> {
    call.command(id, outage::lift).await
}
