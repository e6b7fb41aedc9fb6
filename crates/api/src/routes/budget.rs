//! Budgets: Bulldog's own routes, then Paperclip's.

use bulldog_control::budget::{self, BudgetChange};
use bulldog_control::{AgentRef, Page, agent, company};
use bulldog_model::budget::{BudgetScope, Quantity};
use bulldog_model::id::{BudgetId, CompanyId};
use bulldog_model::{refusal::Refusal, usage::Micros};
use serde::Deserialize;
use utoipa::IntoParams;

use super::prelude::*;
use crate::wire::{self, Agent, Budget, BudgetFields, BudgetRaise, Company, MonthlyBudget};
use crate::wire::{BudgetIncident, BudgetOverview, BudgetPolicy, BudgetPolicyFields};
use crate::wire::{IncidentAction, IncidentResolution};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_budgets, set_budget, set_company_budget))
        .routes(routes!(raise_budget))
        .routes(routes!(remove_budget))
        .routes(routes!(set_agent_budget))
        .routes(routes!(set_budget_policy))
        .routes(routes!(get_budget_overview))
        .routes(routes!(resolve_budget_incident))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct BudgetQuery {
    /// Adds the budgets of closed issues.
    all: Option<bool>,
}

/// List the budgets, with what is used of each.
#[utoipa::path(get, path = "/companies/{companyId}/budgets", params(BudgetQuery, PageQuery))]
async fn list_budgets(
    call: Call,
    At(company): At<CompanyId>,
    Query(wanted): Query<BudgetQuery>,
    Paging(page): Paging,
) -> Answer<List<Budget>> {
    let list = if wanted.all == Some(true) { budget::list } else { budget::in_force };
    call.query(company, move |q, _| list(q, page)).await
}

/// Create or change a budget. Work that it no longer holds goes on. For an owner.
#[utoipa::path(post, path = "/companies/{companyId}/budgets")]
async fn set_budget(
    call: Call,
    At(company): At<CompanyId>,
    Json(fields): Json<BudgetFields>,
) -> Answer<One<Budget>> {
    let change = fields.into_change()?;
    call.command(company, move |cx, _| {
        Ok(budget::put(cx, change)?.ok_or(Refusal::invalid("amount", "must be above zero"))?)
    })
    .await
}

/// Give a budget a new amount, which must be above what is used. For an owner.
#[utoipa::path(post, path = "/budgets/{budgetId}/raise")]
async fn raise_budget(
    call: Call,
    At(id): At<BudgetId>,
    Json(raise): Json<BudgetRaise>,
) -> Answer<One<Budget>> {
    call.command(id, move |cx, id| {
        let unit = budget::get(cx, id)?.budget.unit;
        budget::raise(cx, id, Quantity::of("amount", raise.amount, unit)?.0)
    })
    .await
}

/// Remove a budget. Work that it held goes on. For an owner.
#[utoipa::path(delete, path = "/budgets/{budgetId}")]
async fn remove_budget(call: Call, At(id): At<BudgetId>) -> Answer<One<Budget>> {
    call.command(id, budget::remove).await
}

/// Set the company's monthly budget. For an owner.
#[utoipa::path(patch, path = "/companies/{companyId}/budgets")]
async fn set_company_budget(
    call: Call,
    At(id): At<CompanyId>,
    Json(monthly): Json<MonthlyBudget>,
) -> Answer<One<Company>> {
    let amount = Micros::from_cents(monthly.budget_monthly_cents);
    call.command(id, move |cx, id| {
        budget::put(cx, BudgetChange::monthly(BudgetScope::Company, id.0, amount))?;
        company::get(cx, id)
    })
    .await
}

/// Set an agent's monthly budget. For an owner.
#[utoipa::path(patch, path = "/agents/{agent}/budgets")]
async fn set_agent_budget(
    call: Call,
    At(agent): At<AgentRef>,
    Json(monthly): Json<MonthlyBudget>,
) -> Answer<One<Agent>> {
    let amount = Micros::from_cents(monthly.budget_monthly_cents);
    call.command(agent, move |cx, id| {
        budget::put(cx, BudgetChange::monthly(BudgetScope::Agent, id.0, amount))?;
        agent::get(cx, id)
    })
    .await
}

/// Create, change or remove a budget, with money in cents. For an owner.
#[utoipa::path(post, path = "/companies/{companyId}/budgets/policies")]
async fn set_budget_policy(
    call: Call,
    At(company): At<CompanyId>,
    Json(fields): Json<BudgetPolicyFields>,
) -> Answer<One<BudgetPolicy>> {
    let change = BudgetChange::from(fields);
    call.command(company, move |cx, _| {
        Ok(budget::put(cx, change)?.map_or_else(|| BudgetPolicy::removed(&change), Into::into))
    })
    .await
}

/// Read the budgets as policies, and as incidents those that are nearly or wholly spent.
#[utoipa::path(get, path = "/companies/{companyId}/budgets/overview")]
async fn get_budget_overview(
    call: Call,
    At(company): At<CompanyId>,
) -> Answer<One<BudgetOverview>> {
    call.query(company, |q, _| Ok(budget::in_force(q, Page::ALL)?.items)).await
}

/// Raise a budget, or leave it and take it off the list of incidents. For an owner.
#[utoipa::path(post, path = "/companies/{companyId}/budget-incidents/{budgetId}/resolve")]
async fn resolve_budget_incident(
    call: Call,
    At((company, id)): At<(CompanyId, BudgetId)>,
    Json(resolution): Json<IncidentResolution>,
) -> Answer<One<BudgetIncident>> {
    call.command(company, move |cx, _| match resolution.action {
        IncidentAction::KeepPaused => budget::accept(cx, id),
        IncidentAction::RaiseBudgetAndResume => {
            let amount = resolution.amount.ok_or(Refusal::invalid("amount", "is required"))?;
            let unit = budget::get(cx, id)?.budget.unit;
            budget::raise(cx, id, wire::from_metric(amount, unit).0)
        }
    })
    .await
}
