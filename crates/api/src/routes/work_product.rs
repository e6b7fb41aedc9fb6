//! Work products.

use bulldog_control::{IssueRef, work_product};
use bulldog_model::id::WorkProductId;

use super::prelude::*;
use crate::wire::{WorkProduct, WorkProductFields};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_work_products, create_work_product))
        .routes(routes!(update_work_product, delete_work_product))
}

/// List an issue's work products.
#[utoipa::path(get, path = "/issues/{issue}/work-products", params(PageQuery))]
async fn list_work_products(
    call: Call,
    At(issue): At<IssueRef>,
    Paging(page): Paging,
) -> Answer<List<WorkProduct>> {
    call.query(issue, move |q, id| work_product::list(q, id, page)).await
}

/// Record a result that lives somewhere else, such as a branch or a pull request.
#[utoipa::path(post, path = "/issues/{issue}/work-products")]
async fn create_work_product(
    call: Call,
    At(issue): At<IssueRef>,
    Json(fields): Json<WorkProductFields>,
) -> Answer<Created<WorkProduct>> {
    call.command(issue, |cx, id| work_product::create(cx, id, fields.into())).await
}

/// Change a work product.
#[utoipa::path(patch, path = "/work-products/{workProductId}")]
async fn update_work_product(
    call: Call,
    At(id): At<WorkProductId>,
    Json(fields): Json<WorkProductFields>,
) -> Answer<One<WorkProduct>> {
    call.command(id, |cx, id| work_product::update(cx, id, fields.into())).await
}

/// Delete a work product's record.
#[utoipa::path(delete, path = "/work-products/{workProductId}")]
async fn delete_work_product(call: Call, At(id): At<WorkProductId>) -> Answer<One<WorkProduct>> {
    call.command(id, work_product::delete).await
}
