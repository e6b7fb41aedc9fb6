//! Asking for runs, reading them and cancelling them.

use bulldog_control::{self as control, AgentRef, IssueRef, Page, Paged, RunFilter, run, wakeup};
use bulldog_model::id::{AgentId, CompanyId, IssueId, RunId};
use serde::Deserialize;
use utoipa::IntoParams;

use super::prelude::*;
use crate::reply::{Accepted, Reply};
use crate::wire::{ActiveRun, IssueRun, NewWakeup, Run, RunIssue, Woken};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(wake_agent))
        .routes(routes!(invoke_heartbeat))
        .routes(routes!(list_runs))
        .routes(routes!(list_live_runs))
        .routes(routes!(list_issue_runs))
        .routes(routes!(list_issue_live_runs))
        .routes(routes!(get_active_run))
        .routes(routes!(get_run))
        .routes(routes!(list_run_issues))
        .routes(routes!(cancel_run))
}

/// Ask for a run of an agent. An agent may wake only itself.
#[utoipa::path(post, path = "/agents/{agent}/wakeup")]
async fn wake_agent(
    call: Call,
    At(agent): At<AgentRef>,
    Json(new): Json<NewWakeup>,
) -> Answer<Accepted<Woken>> {
    let request = new.into_request()?;
    call.command(agent, |cx, id| wakeup::request(cx, id, request).map(|it| Woken::new(cx, it)))
        .await
}

/// Another name for `wakeup`.
#[utoipa::path(post, path = "/agents/{agent}/heartbeat/invoke")]
async fn invoke_heartbeat(
    call: Call,
    agent: At<AgentRef>,
    new: Json<NewWakeup>,
) -> Answer<Accepted<Woken>> {
    wake_agent(call, agent, new).await
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct RunQuery {
    agent_id: Option<AgentId>,
    /// Runs that were started for the issue, or that checked it out.
    issue_id: Option<IssueId>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct JobsQuery {
    /// Also the runs in which Bulldog itself verifies, merges, publishes or cleans up.
    #[serde(default)]
    jobs: bool,
}

fn runs(q: &control::Query<'_>, filter: RunFilter, page: Page) -> control::Result<Paged<Run>> {
    run::list(q, &filter, page)?.try_map(|view| Ok(Run::new(q, view)))
}

/// List a company's runs, newest first.
#[utoipa::path(
    get,
    path = "/companies/{companyId}/heartbeat-runs",
    params(RunQuery, JobsQuery, PageQuery)
)]
async fn list_runs(
    call: Call,
    At(company): At<CompanyId>,
    Query(only): Query<RunQuery>,
    Query(JobsQuery { jobs }): Query<JobsQuery>,
    Paging(page): Paging,
) -> Answer<List<Run>> {
    let filter =
        RunFilter { agent: only.agent_id, issue: only.issue_id, jobs, ..Default::default() };
    call.query(company, move |q, _| runs(q, filter, page)).await
}

/// List a company's queued and running runs.
#[utoipa::path(get, path = "/companies/{companyId}/live-runs", params(JobsQuery, PageQuery))]
async fn list_live_runs(
    call: Call,
    At(company): At<CompanyId>,
    Query(JobsQuery { jobs }): Query<JobsQuery>,
    Paging(page): Paging,
) -> Answer<List<Run>> {
    call.query(company, move |q, _| {
        runs(q, RunFilter { live: true, jobs, ..Default::default() }, page)
    })
    .await
}

/// List an issue's runs, newest first.
#[utoipa::path(get, path = "/issues/{issue}/runs", params(JobsQuery, PageQuery))]
async fn list_issue_runs(
    call: Call,
    At(issue): At<IssueRef>,
    Query(JobsQuery { jobs }): Query<JobsQuery>,
    Paging(page): Paging,
) -> Answer<List<IssueRun>> {
    call.query(issue, move |q, id| {
        runs(q, RunFilter { issue: Some(id), jobs, ..Default::default() }, page)
    })
    .await
}

/// List an issue's queued and running runs.
#[utoipa::path(get, path = "/issues/{issue}/live-runs", params(JobsQuery, PageQuery))]
async fn list_issue_live_runs(
    call: Call,
    At(issue): At<IssueRef>,
    Query(JobsQuery { jobs }): Query<JobsQuery>,
    Paging(page): Paging,
) -> Answer<List<Run>> {
    call.query(issue, move |q, id| {
        runs(q, RunFilter { issue: Some(id), live: true, jobs, ..Default::default() }, page)
    })
    .await
}

/// Read the run that has an issue, or else the first that is queued for it.
#[utoipa::path(get, path = "/issues/{issue}/active-run")]
async fn get_active_run(call: Call, At(issue): At<IssueRef>) -> Answer<One<ActiveRun>> {
    call.query(issue, |q, id| Ok(ActiveRun(run::active_on(q, id)?.map(|view| Run::new(q, view)))))
        .await
}

fn in_full(q: &control::Query<'_>, id: RunId) -> control::Result<Run> {
    Ok(Run::in_full(q, run::detail(q, id)?))
}

/// Read a run, with why it was woken.
#[utoipa::path(get, path = "/heartbeat-runs/{runId}")]
async fn get_run(call: Call, At(id): At<RunId>) -> Answer<One<Run>> {
    call.query(id, in_full).await
}

/// List the issue that a run was started for, then those that it checked out.
#[utoipa::path(get, path = "/heartbeat-runs/{runId}/issues", params(PageQuery))]
async fn list_run_issues(
    call: Call,
    At(id): At<RunId>,
    Paging(page): Paging,
) -> Answer<List<RunIssue>> {
    call.query(id, move |q, id| run::issues(q, id, page)).await
}

/// Stop a run, and hold its agent's issue until a person resumes it. For people.
///
/// The reply comes once the run's processes are gone, or after 30 seconds with `stopping` set.
#[utoipa::path(post, path = "/heartbeat-runs/{runId}/cancel")]
async fn cancel_run(call: Call, At(id): At<RunId>) -> Answer<One<Run>> {
    let company = call.start(id, |cx, id| run::cancel(cx, id).map(|_| cx.company_id())).await?;
    call.read_until(company, id, in_full, |run| run.status.is_terminal()).await.map(Reply::of)
}
