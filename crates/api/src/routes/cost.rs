//! Cost reports: Bulldog's own routes, then Paperclip's.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use bulldog_control::{IssueRef, Page, company, costs, spend};
use bulldog_model::costs::{CostRow, Period, to_csv};
use bulldog_model::{id::CompanyId, refusal::Refusal, usage::CostGroup};
use serde::{Deserialize, Serialize};
use utoipa::openapi::{Content, ResponseBuilder};
use utoipa::{IntoParams, IntoResponses};

use super::prelude::*;
use crate::reply::Documented;
use crate::wire::{AgentCost, Consumed, CostEvent, CostLine, CostSummary, NewCostEvent};
use crate::wire::{ProjectCost, ProviderCost};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_costs))
        .routes(routes!(download_costs))
        .routes(routes!(report_cost))
        .routes(routes!(get_cost_summary))
        .routes(routes!(list_costs_by_agent))
        .routes(routes!(list_costs_by_project))
        .routes(routes!(list_costs_by_provider))
        .routes(routes!(get_issue_cost))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ReportQuery {
    /// The default is `agent`. An issue's row is that of its whole tree.
    #[param(inline)]
    by: Option<CostGroup>,
    /// `month` (the default), `last-month`, `today`, `7d`, `all`, `2026-01`, `2026-01-31` or `FIRST..LAST`, in UTC.
    period: Option<String>,
    /// Gives each group a row for each day.
    daily: Option<bool>,
}

impl ReportQuery {
    fn read(self) -> Result<(CostGroup, Period, bool), Refusal> {
        let period = self.period.as_deref().map(str::parse).transpose()?;
        Ok((self.by.unwrap_or_default(), period.unwrap_or_default(), self.daily == Some(true)))
    }
}

/// Report what was consumed, by day and then the dearest first.
#[utoipa::path(get, path = "/companies/{companyId}/costs", params(ReportQuery, PageQuery))]
async fn list_costs(
    call: Call,
    At(company): At<CompanyId>,
    Query(wanted): Query<ReportQuery>,
    Paging(page): Paging,
) -> Answer<List<CostLine>> {
    let (by, period, daily) = wanted.read()?;
    call.query(company, move |q, _| costs::report(q, &costs::filter(q, by, period, daily), page))
        .await
}

/// Read a whole cost report as CSV.
#[utoipa::path(get, path = "/companies/{companyId}/costs.csv", params(ReportQuery))]
async fn download_costs(
    call: Call,
    At(company): At<CompanyId>,
    Query(wanted): Query<ReportQuery>,
) -> Result<Sheet> {
    let (by, period, daily) = wanted.read()?;
    let report = call.read(company, move |q, _| {
        costs::report(q, &costs::filter(q, by, period, daily), Page::ALL)
    });
    Ok(Sheet(to_csv(by, &report.await?.items)))
}

struct Sheet(Vec<u8>);

impl IntoResponse for Sheet {
    fn into_response(self) -> Response {
        let headers = [
            (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
            (header::CONTENT_DISPOSITION, "attachment; filename=\"costs.csv\""),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        (headers, self.0).into_response()
    }
}

impl IntoResponses for Sheet {
    fn responses() -> Documented {
        let rows =
            ResponseBuilder::new().description("The rows.").content("text/csv", Content::default());
        [("200".to_owned(), rows.into())].into()
    }
}

/// Book a cost that no adapter has seen. An agent reports only its own.
#[utoipa::path(post, path = "/companies/{companyId}/cost-events")]
async fn report_cost(
    call: Call,
    At(company): At<CompanyId>,
    Json(new): Json<NewCostEvent>,
) -> Answer<Created<CostEvent>> {
    call.command(company, |cx, _| spend::report(cx, new.into())).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct RangeQuery {
    /// A time, or a day in UTC. Without `from` and `to`, all spend counts.
    from: Option<String>,
    /// It is included.
    to: Option<String>,
}

impl RangeQuery {
    fn period(&self) -> Result<Period, Refusal> {
        Period::between(self.from.as_deref(), self.to.as_deref())
    }

    async fn report<W: Serialize + From<CostRow> + 'static>(
        self,
        call: Call,
        company: CompanyId,
        by: CostGroup,
        page: Page,
    ) -> Answer<List<W>> {
        let period = self.period()?;
        call.query(company, move |q, _| {
            costs::report(q, &costs::filter(q, by, period, false), page)
        })
        .await
    }
}

/// Read the company's spend, beside its monthly budget.
#[utoipa::path(get, path = "/companies/{companyId}/costs/summary", params(RangeQuery))]
async fn get_cost_summary(
    call: Call,
    At(id): At<CompanyId>,
    Query(range): Query<RangeQuery>,
) -> Answer<One<CostSummary>> {
    let period = range.period()?;
    call.query(id, move |q, id| {
        let filter = costs::filter(q, CostGroup::Company, period, false);
        Ok((costs::summary(q, filter.from, filter.to)?, company::get(q, id)?.funds.monthly))
    })
    .await
}

/// List each agent's spend.
#[utoipa::path(get, path = "/companies/{companyId}/costs/by-agent", params(RangeQuery, PageQuery))]
async fn list_costs_by_agent(
    call: Call,
    At(company): At<CompanyId>,
    Query(range): Query<RangeQuery>,
    Paging(page): Paging,
) -> Answer<List<AgentCost>> {
    range.report(call, company, CostGroup::Agent, page).await
}

/// List each project's spend.
#[utoipa::path(
    get,
    path = "/companies/{companyId}/costs/by-project",
    params(RangeQuery, PageQuery)
)]
async fn list_costs_by_project(
    call: Call,
    At(company): At<CompanyId>,
    Query(range): Query<RangeQuery>,
    Paging(page): Paging,
) -> Answer<List<ProjectCost>> {
    range.report(call, company, CostGroup::Project, page).await
}

/// List the spend on each provider's models.
#[utoipa::path(
    get,
    path = "/companies/{companyId}/costs/by-provider",
    params(RangeQuery, PageQuery)
)]
async fn list_costs_by_provider(
    call: Call,
    At(company): At<CompanyId>,
    Query(range): Query<RangeQuery>,
    Paging(page): Paging,
) -> Answer<List<ProviderCost>> {
    range.report(call, company, CostGroup::Model, page).await
}

/// Read what an issue and all below it have consumed.
#[utoipa::path(get, path = "/issues/{issue}/cost-summary")]
async fn get_issue_cost(call: Call, At(issue): At<IssueRef>) -> Answer<One<Consumed>> {
    call.query(issue, costs::of_tree).await
}
