//! Goals.

use bulldog_control::goal;
use bulldog_model::id::{CompanyId, GoalId};

use super::prelude::*;
use crate::wire::{Goal, GoalFields};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_goals, create_goal)).routes(routes!(
        get_goal,
        update_goal,
        delete_goal
    ))
}

/// List a company's goals.
#[utoipa::path(get, path = "/companies/{companyId}/goals", params(PageQuery))]
async fn list_goals(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Goal>> {
    call.query(company, move |q, _| goal::list(q, page)).await
}

/// Create a goal.
#[utoipa::path(post, path = "/companies/{companyId}/goals")]
async fn create_goal(
    call: Call,
    At(company): At<CompanyId>,
    Json(fields): Json<GoalFields>,
) -> Answer<Created<Goal>> {
    call.command(company, |cx, _| goal::create(cx, fields.into())).await
}

/// Read a goal.
#[utoipa::path(get, path = "/goals/{goalId}")]
async fn get_goal(call: Call, At(id): At<GoalId>) -> Answer<One<Goal>> {
    call.query(id, goal::get).await
}

/// Change a goal.
#[utoipa::path(patch, path = "/goals/{goalId}")]
async fn update_goal(
    call: Call,
    At(id): At<GoalId>,
    Json(fields): Json<GoalFields>,
) -> Answer<One<Goal>> {
    call.command(id, |cx, id| goal::update(cx, id, fields.into())).await
}

/// Delete a goal that has none below it. Its issues and projects stay.
#[utoipa::path(delete, path = "/goals/{goalId}")]
async fn delete_goal(call: Call, At(id): At<GoalId>) -> Answer<One<Goal>> {
    call.command(id, goal::delete).await
}
