//! Approvals, their comments, and the issues that wait for them.

use bulldog_control::approval::{self, Ruling};
use bulldog_control::{IssueRef, Page};
use bulldog_model::approval::ApprovalStatus;
use bulldog_model::id::{ApprovalId, CompanyId};
use serde::Deserialize;
use utoipa::IntoParams;

use super::prelude::*;
use crate::extract::LIMIT_MAX;
use crate::wire::{Acknowledged, Approval, ApprovalComment, ApprovalLink, ApprovalNote};
use crate::wire::{Issue, LinkedApprovals, Message, NewApproval, Resubmission};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_approvals, request_approval))
        .routes(routes!(get_approval))
        .routes(routes!(grant_approval))
        .routes(routes!(reject_approval))
        .routes(routes!(request_revision))
        .routes(routes!(resubmit_approval))
        .routes(routes!(list_approval_issues))
        .routes(routes!(list_approval_comments, comment_on_approval))
        .routes(routes!(list_issue_approvals, link_approval))
        .routes(routes!(unlink_approval))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct ApprovalQuery {
    #[param(inline)]
    status: Option<ApprovalStatus>,
}

/// List a company's approvals, newest first.
#[utoipa::path(get, path = "/companies/{companyId}/approvals", params(ApprovalQuery, PageQuery))]
async fn list_approvals(
    call: Call,
    At(company): At<CompanyId>,
    Query(only): Query<ApprovalQuery>,
    Paging(page): Paging,
) -> Answer<List<Approval>> {
    call.query(company, move |q, _| approval::list(q, only.status, page)).await
}

/// Ask a person for an approval. The requester is woken with the decision.
#[utoipa::path(post, path = "/companies/{companyId}/approvals")]
async fn request_approval(
    call: Call,
    At(company): At<CompanyId>,
    Json(new): Json<NewApproval>,
) -> Answer<Created<Approval>> {
    call.command(company, move |cx, _| {
        approval::request(cx, new.kind, new.payload.into(), new.issue_ids)
    })
    .await
}

/// Read an approval.
#[utoipa::path(get, path = "/approvals/{approvalId}")]
async fn get_approval(call: Call, At(id): At<ApprovalId>) -> Answer<One<Approval>> {
    call.query(id, approval::get).await
}

/// Grant a request. Only for a person.
#[utoipa::path(post, path = "/approvals/{approvalId}/approve")]
async fn grant_approval(
    call: Call,
    At(id): At<ApprovalId>,
    Json(note): Json<ApprovalNote>,
) -> Answer<One<Approval>> {
    call.command(id, |cx, id| approval::decide(cx, id, Ruling::Approve, note.decision_note)).await
}

/// Refuse a request. Only for a person.
#[utoipa::path(post, path = "/approvals/{approvalId}/reject")]
async fn reject_approval(
    call: Call,
    At(id): At<ApprovalId>,
    Json(note): Json<ApprovalNote>,
) -> Answer<One<Approval>> {
    call.command(id, |cx, id| approval::decide(cx, id, Ruling::Reject, note.decision_note)).await
}

/// Send a request back to be revised. Only for a person.
#[utoipa::path(post, path = "/approvals/{approvalId}/request-revision")]
async fn request_revision(
    call: Call,
    At(id): At<ApprovalId>,
    Json(note): Json<ApprovalNote>,
) -> Answer<One<Approval>> {
    call.command(id, |cx, id| approval::decide(cx, id, Ruling::RequestRevision, note.decision_note))
        .await
}

/// Make a request again, after a revision was asked for.
#[utoipa::path(post, path = "/approvals/{approvalId}/resubmit")]
async fn resubmit_approval(
    call: Call,
    At(id): At<ApprovalId>,
    Json(again): Json<Resubmission>,
) -> Answer<One<Approval>> {
    call.command(id, |cx, id| approval::resubmit(cx, id, again.payload.map(Into::into))).await
}

/// List the issues that are linked to an approval.
#[utoipa::path(get, path = "/approvals/{approvalId}/issues", params(PageQuery))]
async fn list_approval_issues(
    call: Call,
    At(id): At<ApprovalId>,
    Paging(page): Paging,
) -> Answer<List<Issue>> {
    call.query(id, move |q, id| approval::issues(q, id, page)).await
}

/// List an approval's comments, oldest first.
#[utoipa::path(get, path = "/approvals/{approvalId}/comments", params(PageQuery))]
async fn list_approval_comments(
    call: Call,
    At(id): At<ApprovalId>,
    Paging(page): Paging,
) -> Answer<List<ApprovalComment>> {
    call.query(id, move |q, id| {
        approval::comments(q, id, page)?.try_map(|it| ApprovalComment::new(q, it))
    })
    .await
}

/// Comment on an approval. It wakes nobody.
#[utoipa::path(post, path = "/approvals/{approvalId}/comments")]
async fn comment_on_approval(
    call: Call,
    At(id): At<ApprovalId>,
    Json(new): Json<Message>,
) -> Answer<Created<ApprovalComment>> {
    call.command(id, |cx, id| {
        approval::add_comment(cx, id, new.body).and_then(|it| ApprovalComment::new(cx, it))
    })
    .await
}

/// List the approvals that are linked to an issue.
#[utoipa::path(get, path = "/issues/{issue}/approvals", params(PageQuery))]
async fn list_issue_approvals(
    call: Call,
    At(issue): At<IssueRef>,
    Paging(page): Paging,
) -> Answer<List<Approval>> {
    call.query(issue, move |q, id| approval::list_on(q, id, page)).await
}

/// Have an issue wait for an approval. Answers with the first 1,000 that are linked to it.
#[utoipa::path(post, path = "/issues/{issue}/approvals")]
async fn link_approval(
    call: Call,
    At(issue): At<IssueRef>,
    Json(link): Json<ApprovalLink>,
) -> Answer<Created<LinkedApprovals>> {
    call.command(issue, move |cx, id| {
        approval::link(cx, id, link.approval_id)?;
        let linked = approval::list_on(cx, id, Page::first(LIMIT_MAX))?.items;
        Ok(LinkedApprovals(linked.into_iter().map(Into::into).collect()))
    })
    .await
}

/// Let an issue go on without an approval.
#[utoipa::path(delete, path = "/issues/{issue}/approvals/{approvalId}")]
async fn unlink_approval(
    call: Call,
    At((issue, id)): At<(IssueRef, ApprovalId)>,
) -> Answer<One<Acknowledged>> {
    call.command(issue, move |cx, issue| approval::unlink(cx, issue, id)).await
}
