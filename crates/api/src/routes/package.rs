//! Exporting a company as a package, and importing one.

use bulldog_control::package::{self, Import};
use bulldog_control::{Error, Once};
use bulldog_model::{adapter::AdapterKind, id::CompanyId, refusal::Refusal};
use bulldog_package::Collision;
use serde_json::json;

use super::prelude::*;
use crate::call::blocking;
use crate::error::ApiError;
use crate::reply::{Draft, Reply};
use crate::wire::{ExportRequest, ExportedPackage, ImportPreview, ImportRequest, Imported};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(export_company))
        .routes(routes!(create_export))
        .routes(routes!(preview_export))
        .routes(routes!(preview_import))
        .routes(routes!(import_package))
        .routes(routes!(preview_addition))
        .routes(routes!(apply_addition))
}

/// Export the company as the files of a package, without its secrets' values. Owners only.
#[utoipa::path(post, path = "/companies/{companyId}/export")]
async fn export_company(
    call: Call,
    At(id): At<CompanyId>,
    Json(request): Json<ExportRequest>,
) -> Answer<One<ExportedPackage>> {
    call.query(id, |q, _| package::export(q, request.include())).await
}

/// The same as `export`.
#[utoipa::path(post, path = "/companies/{companyId}/exports")]
async fn create_export(
    call: Call,
    At(id): At<CompanyId>,
    Json(request): Json<ExportRequest>,
) -> Answer<One<ExportedPackage>> {
    export_company(call, At(id), Json(request)).await
}

/// The same as `export`, which stores nothing.
#[utoipa::path(post, path = "/companies/{companyId}/exports/preview")]
async fn preview_export(
    call: Call,
    At(id): At<CompanyId>,
    Json(request): Json<ExportRequest>,
) -> Answer<One<ExportedPackage>> {
    export_company(call, At(id), Json(request)).await
}

/// Show what an import would do, with every command, path and URL that it brings.
#[utoipa::path(post, path = "/companies/import/preview")]
async fn preview_import(
    call: Call,
    Json(request): Json<ImportRequest>,
) -> Answer<One<ImportPreview>> {
    preview(call, None, request).await
}

/// Import a package, all of it or nothing. A new company needs the operator, and any other an owner.
#[utoipa::path(post, path = "/companies/import")]
async fn import_package(call: Call, Json(request): Json<ImportRequest>) -> Answer<One<Imported>> {
    import(call, None, request).await
}

/// Show what `imports/apply` would do.
#[utoipa::path(post, path = "/companies/{companyId}/imports/preview")]
async fn preview_addition(
    call: Call,
    At(id): At<CompanyId>,
    Json(request): Json<ImportRequest>,
) -> Answer<One<ImportPreview>> {
    preview(call, Some(id), request).await
}

/// Add a package to this company. It refuses `replace`, and `process` agents. Owners only.
#[utoipa::path(post, path = "/companies/{companyId}/imports/apply")]
async fn apply_addition(
    call: Call,
    At(id): At<CompanyId>,
    Json(request): Json<ImportRequest>,
) -> Answer<One<Imported>> {
    import(call, Some(id), request).await
}

async fn preview(
    call: Call,
    company: Option<CompanyId>,
    request: ImportRequest,
) -> Answer<One<ImportPreview>> {
    let files = request.source.as_ref().and_then(|it| it.files.clone()).unwrap_or_default();
    let order = read(&call, company, request).await?;
    let outline = ImportPreview::outline(&order, files);
    Ok(Reply::of(match package::preview(&call.control, call.credential, order).await {
        Err(Error::Refused(refusal @ Refusal::BadPackage { .. })) => {
            ImportPreview { errors: vec![refusal.to_string()], ..outline }
        }
        report => outline.with(report?),
    }))
}

async fn import(
    mut call: Call,
    company: Option<CompanyId>,
    request: ImportRequest,
) -> Answer<One<Imported>> {
    if let Some(values) = &request.secret_values {
        let rest = ImportRequest { secret_values: None, ..request.clone() };
        call = call.known_by(json!([company, Vec::from_iter(values.keys()), rest]));
    }
    let order = read(&call, company, request).await?;
    // A preview lets it pass: Paperclip's command line chooses other adapters from what it shows.
    if company.is_some() && brings_a_script(&order) {
        return Err(too_bold("import a `process` agent"));
    }
    let Once { value, repeated } =
        package::import(&call.control, call.credential, call.idempotency, order).await?;
    Ok(Once { value: Draft::of::<One<Imported>, _>(value), repeated }.into())
}

async fn read(call: &Call, company: Option<CompanyId>, request: ImportRequest) -> Result<Import> {
    // Parsing is costly, so a stranger is turned away first.
    call.control.instance_query(call.credential.clone(), |_| Ok(())).await?;
    let order = blocking(move || request.into_import(company)).await?;
    if company.is_some() && order.options.collision == Collision::Replace {
        return Err(too_bold("replace records"));
    }
    Ok(order)
}

fn brings_a_script(order: &Import) -> bool {
    order.reading.package.agents.iter().any(|agent| {
        let kind = order.options.adapters.get(&agent.slug).map(|it| it.kind.clone());
        bulldog_package::as_word(&kind.unwrap_or_else(|| agent.setup.adapter.kind_name())).parse()
            == Ok(AdapterKind::Process)
    })
}

fn too_bold(deed: &str) -> ApiError {
    Refusal::OwnerOnly(format!("{deed}, and only through /companies/import").into()).into()
}
