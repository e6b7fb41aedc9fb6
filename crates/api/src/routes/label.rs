//! Labels.

use bulldog_control::label;
use bulldog_model::id::{CompanyId, LabelId};

use super::prelude::*;
use crate::wire::{Label, NewLabel};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_labels, create_label)).routes(routes!(delete_label))
}

/// List a company's labels.
#[utoipa::path(get, path = "/companies/{companyId}/labels", params(PageQuery))]
async fn list_labels(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Label>> {
    call.query(company, move |q, _| label::list(q, page)).await
}

/// Create a label.
#[utoipa::path(post, path = "/companies/{companyId}/labels")]
async fn create_label(
    call: Call,
    At(company): At<CompanyId>,
    Json(new): Json<NewLabel>,
) -> Answer<Created<Label>> {
    call.command(company, |cx, _| label::create(cx, new.name, new.color)).await
}

/// Delete a label, and take it off its issues.
#[utoipa::path(delete, path = "/labels/{labelId}")]
async fn delete_label(call: Call, At(id): At<LabelId>) -> Answer<One<Label>> {
    call.command(id, label::delete).await
}
