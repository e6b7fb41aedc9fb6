//! Documents on an issue.

use bulldog_control::{IssueRef, Once, document};
use bulldog_model::id::RevisionId;

use super::prelude::*;
use crate::reply::CreatedOrFound;
use crate::wire::{Acknowledged, Document, DocumentRevision, PutDocument};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_documents))
        .routes(routes!(get_document, put_document, delete_document))
        .routes(routes!(list_revisions))
        .routes(routes!(restore_revision))
}

/// List an issue's documents.
#[utoipa::path(get, path = "/issues/{issue}/documents", params(PageQuery))]
async fn list_documents(
    call: Call,
    At(issue): At<IssueRef>,
    Paging(page): Paging,
) -> Answer<List<Document>> {
    call.query(issue, move |q, id| document::list(q, id, page)).await
}

/// Read a document's latest revision.
#[utoipa::path(get, path = "/issues/{issue}/documents/{key}")]
async fn get_document(
    call: Call,
    At((issue, key)): At<(IssueRef, String)>,
) -> Answer<One<Document>> {
    call.query(issue, move |q, id| document::get(q, id, &key)).await
}

/// Start a document, or add a revision to it.
#[utoipa::path(put, path = "/issues/{issue}/documents/{key}")]
async fn put_document(
    call: Call,
    At((issue, key)): At<(IssueRef, String)>,
    Json(edit): Json<PutDocument>,
) -> Answer<CreatedOrFound<Document>> {
    call.command(issue, move |cx, id| {
        let written = document::put(cx, id, &key, edit.into())?;
        Ok(Once { repeated: written.latest.number > 1, value: written })
    })
    .await
}

/// Delete a document with all of its revisions.
#[utoipa::path(delete, path = "/issues/{issue}/documents/{key}")]
async fn delete_document(
    call: Call,
    At((issue, key)): At<(IssueRef, String)>,
) -> Answer<One<Acknowledged>> {
    call.command(issue, move |cx, id| document::delete(cx, id, &key)).await
}

/// List a document's revisions, newest first.
#[utoipa::path(get, path = "/issues/{issue}/documents/{key}/revisions", params(PageQuery))]
async fn list_revisions(
    call: Call,
    At((issue, key)): At<(IssueRef, String)>,
    Paging(page): Paging,
) -> Answer<List<DocumentRevision>> {
    call.query(issue, move |q, id| document::revisions(q, id, &key, page)).await
}

/// Add a revision with an earlier one's text.
#[utoipa::path(post, path = "/issues/{issue}/documents/{key}/revisions/{revisionId}/restore")]
async fn restore_revision(
    call: Call,
    At((issue, key, revision)): At<(IssueRef, String, RevisionId)>,
) -> Answer<One<Document>> {
    call.command(issue, move |cx, id| document::restore(cx, id, &key, revision)).await
}
