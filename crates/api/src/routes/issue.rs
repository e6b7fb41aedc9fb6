//! Filing, reading and changing issues.

use axum::http::{HeaderMap, StatusCode};
use bulldog_control::document::{self, DocumentEdit};
use bulldog_control::issue::{self, Finished, blocker};
use bulldog_control::{ActivityFilter, IssueRef, Once, activity};
use bulldog_model::id::{CommentId, CompanyId, IssueId};
use serde::Deserialize;
use utoipa::{IntoParams, IntoResponses};

use super::prelude::*;
use crate::error::ApiError;
use crate::reply::{CreatedOrFound, Documented, Rendered, Shape};
use crate::wire::{Activity, Comment, Done, FiledIssue, HeartbeatContext, Issue};
use crate::wire::{IssueDetail, IssuePatch, IssueSearch, NewBlockers, NewChild};
use crate::wire::{NewIssue, PLAN_KEY, Patched, UpdatedIssue};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_issues, create_issue))
        .routes(routes!(create_child))
        .routes(routes!(get_issue, update_issue, delete_issue))
        .routes(routes!(finish_issue))
        .routes(routes!(add_blockers))
        .routes(routes!(drop_blocker))
        .routes(routes!(get_heartbeat_context))
        .routes(routes!(list_issue_activity))
}

/// List or search a company's issues.
#[utoipa::path(get, path = "/companies/{companyId}/issues", params(IssueSearch, PageQuery))]
async fn list_issues(
    call: Call,
    At(company): At<CompanyId>,
    Query(search): Query<IssueSearch>,
    Paging(page): Paging,
) -> Answer<List<Issue>> {
    let filter = search.into_filter()?;
    call.query(company, move |q, _| issue::list(q, &filter, page)).await
}

/// File an issue.
#[utoipa::path(post, path = "/companies/{companyId}/issues")]
async fn create_issue(
    call: Call,
    At(company): At<CompanyId>,
    Json(mut new): Json<NewIssue>,
) -> Answer<CreatedOrFound<FiledIssue>> {
    let (change, key) = (new.take_change()?, new.idempotency_key.flatten());
    let cap = new.budget.flatten().map(crate::wire::IssueBudget::into_quantity).transpose()?;
    let filed = call.command(company, move |cx, _| {
        let filed = issue::create(cx, change, key)?;
        if let Some(amount) = cap.filter(|_| !filed.repeated) {
            bulldog_control::budget::cap_issue(cx, filed.value.issue.id, amount)?;
        }
        if let Some(body) = new.initial_plan.flatten().filter(|_| !filed.repeated) {
            document::put(
                cx,
                filed.value.issue.id,
                PLAN_KEY,
                DocumentEdit { body, ..Default::default() },
            )?;
        }
        Ok(for_status_and_body(filed))
    });
    filed.await.map_err(|error| error.renamed(&[("body", "initialPlan")]))
}

/// File a part of an issue. It takes its parent's project and goal.
#[utoipa::path(post, path = "/issues/{issue}/children")]
async fn create_child(
    call: Call,
    At(parent): At<IssueRef>,
    Json(mut new): Json<NewChild>,
) -> Answer<CreatedOrFound<FiledIssue>> {
    let (change, options) = (new.take_change()?, new.into_options());
    call.command(parent, |cx, id| {
        issue::create_child(cx, id, change, options).map(for_status_and_body)
    })
    .await
}

/// Both tell of a repeat.
fn for_status_and_body<T>(filed: Once<T>) -> Once<Once<T>> {
    Once { repeated: filed.repeated, value: filed }
}

/// Read an issue, with what it belongs to and what it waits for.
#[utoipa::path(get, path = "/issues/{issue}")]
async fn get_issue(call: Call, At(issue): At<IssueRef>) -> Answer<One<IssueDetail>> {
    call.query(issue, issue::detail).await
}

/// Change an issue, and comment in the same step.
#[utoipa::path(patch, path = "/issues/{issue}", params(
    ("Prefer" = Option<String>, Header, description = "`return=minimal` shortens the reply."),
))]
async fn update_issue(
    call: Call,
    At(issue): At<IssueRef>,
    headers: HeaderMap,
    Json(patch): Json<IssuePatch>,
) -> Answer<One<Patched>> {
    let (update, minimal) = (patch.into_update()?, prefers_minimal(&headers));
    call.command(issue, move |cx, id| {
        let updated = issue::update(cx, id, update)?;
        Ok(Patched::new(UpdatedIssue::new(cx, updated)?, minimal))
    })
    .await
}

fn prefers_minimal(headers: &HeaderMap) -> bool {
    let lists = headers.get_all("prefer").iter().filter_map(|list| list.to_str().ok());
    lists
        .flat_map(|list| list.split([',', ';']))
        .any(|it| it.trim().eq_ignore_ascii_case("return=minimal"))
}

/// Delete an issue that has no children, blocks nothing and has had no run.
#[utoipa::path(delete, path = "/issues/{issue}")]
async fn delete_issue(call: Call, At(issue): At<IssueRef>) -> Answer<One<Issue>> {
    call.command(issue, issue::delete).await
}

/// The refusal here is a reply like any other, since it commits that the comments were read.
enum Finishing {
    Done(Box<Issue>),
    Unread(Vec<Comment>),
}

impl Shape<Self> for Finishing {
    fn render(outcome: Self) -> Rendered {
        match outcome {
            Self::Done(issue) => Rendered::json(StatusCode::OK, &issue),
            Self::Unread(comments) => {
                Rendered::json(StatusCode::CONFLICT, &ApiError::Unread(comments).body(false))
            }
        }
    }
}

impl IntoResponses for Finishing {
    fn responses() -> Documented {
        One::<Issue>::responses()
    }
}

/// Close an issue as done.
///
/// If a person has said something that the calling run has not seen, this is refused once, with
/// 409 `unread_comments` and the comments in `details`.
#[utoipa::path(post, path = "/issues/{issue}/done")]
async fn finish_issue(
    call: Call,
    At(issue): At<IssueRef>,
    Json(done): Json<Done>,
) -> Answer<Finishing> {
    call.command(issue, |cx, id| match issue::finish(cx, id, done.comment.flatten())? {
        Finished::Done(updated) => Ok(Finishing::Done(Box::new(updated.issue.into()))),
        Finished::Unread(comments) => Comment::all(cx, comments).map(Finishing::Unread),
    })
    .await
}

/// Add blockers to an issue, and mark it as blocked.
#[utoipa::path(post, path = "/issues/{issue}/blockers")]
async fn add_blockers(
    call: Call,
    At(issue): At<IssueRef>,
    Json(new): Json<NewBlockers>,
) -> Answer<One<Issue>> {
    let added = call
        .command(issue, |cx, id| Ok(blocker::block_on(cx, id, new.issue_ids, new.comment)?.issue));
    added.await.map_err(|error| error.renamed(&[("blockedByIssueIds", "issueIds")]))
}

/// Let an issue go on without one of its blockers.
#[utoipa::path(delete, path = "/issues/{issue}/blockers/{blockerId}")]
async fn drop_blocker(
    call: Call,
    At((issue, blocker)): At<(IssueRef, IssueId)>,
) -> Answer<One<Issue>> {
    call.command(issue, move |cx, id| Ok(blocker::drop_one(cx, id, blocker)?.issue)).await
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct ContextQuery {
    wake_comment_id: Option<CommentId>,
}

/// Read what an agent needs in order to start on an issue.
#[utoipa::path(get, path = "/issues/{issue}/heartbeat-context", params(ContextQuery))]
async fn get_heartbeat_context(
    call: Call,
    At(issue): At<IssueRef>,
    Query(woken): Query<ContextQuery>,
) -> Answer<One<HeartbeatContext>> {
    call.query(issue, move |q, id| {
        HeartbeatContext::new(q, issue::heartbeat_context(q, id, woken.wake_comment_id)?)
    })
    .await
}

/// List what has happened to an issue, newest first.
#[utoipa::path(get, path = "/issues/{issue}/activity", params(PageQuery))]
async fn list_issue_activity(
    call: Call,
    At(issue): At<IssueRef>,
    Paging(page): Paging,
) -> Answer<List<Activity>> {
    let about = |id: IssueId| ActivityFilter { entity_id: Some(id.0), ..Default::default() };
    call.query(issue, move |q, id| {
        activity::list(q, &about(id), page)?.try_map(|it| Activity::new(q, it))
    })
    .await
}
