//! The prices from which a cost is estimated when a tool reports only tokens.

use bulldog_control::price;
use bulldog_model::{id::CompanyId, price::Price};

use super::prelude::*;
use crate::wire::{Acknowledged, ModelPrice};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_prices)).routes(routes!(set_price, remove_price))
}

/// List the company's prices and the built-in ones, by model.
#[utoipa::path(get, path = "/companies/{companyId}/prices", params(PageQuery))]
async fn list_prices(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<ModelPrice>> {
    call.query(company, move |q, _| price::list(q, page)).await
}

/// Set a model's price. It also prices earlier runs whose cost was unknown. For the operator.
#[utoipa::path(put, path = "/companies/{companyId}/prices/{model}")]
async fn set_price(
    call: Call,
    At((company, model)): At<(CompanyId, String)>,
    Json(new): Json<Price>,
) -> Answer<One<ModelPrice>> {
    call.command(company, move |cx, _| price::set(cx, model, new)).await
}

/// Remove the company's price for a model, so that a built-in one applies again. For the operator.
#[utoipa::path(delete, path = "/companies/{companyId}/prices/{model}")]
async fn remove_price(
    call: Call,
    At((company, model)): At<(CompanyId, String)>,
) -> Answer<One<Acknowledged>> {
    call.command(company, move |cx, _| price::remove(cx, &model)).await
}
