//! Who has an issue: taking it, giving it back, and a person stepping in.

use bulldog_control::{IssueRef, checkout, halt, monitor};
use serde::Deserialize;
use utoipa::IntoParams;

use super::prelude::*;
use crate::wire::{Acknowledged, Checkout, ForceReleased, Issue, Takeover};
use crate::{error::ApiError, reply::Reply};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(check_out))
        .routes(routes!(release))
        .routes(routes!(force_release))
        .routes(routes!(stop_issue))
        .routes(routes!(resume_issue))
        .routes(routes!(retry_issue))
        .routes(routes!(fire_monitor))
        .routes(routes!(take_over))
}

/// Take an issue: set its assignee, lock and status in one step.
#[utoipa::path(post, path = "/issues/{issue}/checkout")]
async fn check_out(
    call: Call,
    At(issue): At<IssueRef>,
    Json(claim): Json<Checkout>,
) -> Answer<One<Issue>> {
    call.command(issue, move |cx, id| {
        checkout::check_out(cx, id, claim.agent_id, &claim.expected_statuses)
    })
    .await
}

/// Give an issue back, and clear its assignee.
#[utoipa::path(post, path = "/issues/{issue}/release")]
async fn release(call: Call, At(issue): At<IssueRef>) -> Answer<One<Issue>> {
    call.command(issue, checkout::release).await
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct ReleaseQuery {
    #[serde(default)]
    clear_assignee: bool,
}

/// Take an issue from its run, which is stopped. For people.
#[utoipa::path(post, path = "/issues/{issue}/admin/force-release", params(ReleaseQuery))]
async fn force_release(
    call: Call,
    At(issue): At<IssueRef>,
    Query(how): Query<ReleaseQuery>,
) -> Answer<One<ForceReleased>> {
    call.command(issue, move |cx, id| checkout::force_release(cx, id, how.clear_assignee)).await
}

/// Stop an issue's run, and keep any other from starting until it is resumed. For people.
#[utoipa::path(post, path = "/issues/{issue}/stop")]
async fn stop_issue(call: Call, At(issue): At<IssueRef>) -> Answer<One<Issue>> {
    call.command(issue, halt::stop).await
}

/// Lift a stop or an escalation, reset the counts and wake the owner. For people.
#[utoipa::path(post, path = "/issues/{issue}/resume")]
async fn resume_issue(call: Call, At(issue): At<IssueRef>) -> Answer<One<Issue>> {
    call.command(issue, halt::resume).await
}

/// Run the owner now, without waiting for a back-off, a monitor or an outage. For people.
#[utoipa::path(post, path = "/issues/{issue}/retry")]
async fn retry_issue(call: Call, At(issue): At<IssueRef>) -> Answer<One<Issue>> {
    call.command(issue, halt::retry).await
}

/// Fire an issue's monitor now.
#[utoipa::path(post, path = "/issues/{issue}/monitor/check-now")]
async fn fire_monitor(call: Call, At(issue): At<IssueRef>) -> Answer<One<Acknowledged>> {
    call.command(issue, monitor::check_now).await
}

/// Stop an issue in order to work on it by hand. For people.
///
/// The reply comes once the issue's run has ended. If that takes more than 30 seconds it is 409
/// `run_still_stopping`, and the request can be repeated.
#[utoipa::path(post, path = "/issues/{issue}/takeover")]
async fn take_over(call: Call, At(issue): At<IssueRef>) -> Answer<One<Takeover>> {
    // The seat holds secrets, so it stays out of the command's remembered reply.
    let stopped = call.start(issue, |cx, id| {
        halt::take_over(cx, id)?;
        halt::seat(cx, id).map(|_| (cx.company_id(), id))
    });
    let (company, id) = stopped.await?;
    let is_free = |seat: &halt::Seat| seat.issue.holder.is_none();
    let seat = call.read_until(company, id, halt::seat, is_free).await?;
    if is_free(&seat) { Ok(Reply::of(seat)) } else { Err(ApiError::StillStopping) }
}
