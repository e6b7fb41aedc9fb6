//! Questions, confirmations and suggested tasks on an issue.

use bulldog_control::IssueRef;
use bulldog_control::interaction::{self, Response};
use bulldog_model::interaction::Inquiry;
use bulldog_model::{id::InteractionId, refusal::Refusal};

use super::prelude::*;
use crate::wire::{Interaction, NewInteraction, Rejection};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_interactions, create_interaction))
        .routes(routes!(answer_questions))
        .routes(routes!(give_verdicts))
        .routes(routes!(accept_interaction))
        .routes(routes!(reject_interaction))
        .routes(routes!(cancel_interaction))
}

/// List an issue's interactions, oldest first.
#[utoipa::path(get, path = "/issues/{issue}/interactions", params(PageQuery))]
async fn list_interactions(
    call: Call,
    At(issue): At<IssueRef>,
    Paging(page): Paging,
) -> Answer<List<Interaction>> {
    call.query(issue, move |q, id| interaction::list(q, id, page)).await
}

/// Ask something on an issue, which then waits. The agent that asked is woken with the answer.
#[utoipa::path(post, path = "/issues/{issue}/interactions")]
async fn create_interaction(
    call: Call,
    At(issue): At<IssueRef>,
    Json(new): Json<NewInteraction>,
) -> Answer<Created<Interaction>> {
    let new = new.into_new(&call.ignored)?;
    call.command(issue, |cx, id| Ok(interaction::ask(cx, id, new)?.value)).await
}

/// Answer its questions.
#[utoipa::path(post, path = "/issues/{issue}/interactions/{interactionId}/respond")]
async fn answer_questions(
    call: Call,
    At(at): At<(IssueRef, InteractionId)>,
    Json(answer): Json<bulldog_model::interaction::Answer>,
) -> Answer<One<Interaction>> {
    resolve(call, at, |it| !it.takes_a_yes(), Response::Give(answer)).await
}

/// Give a verdict on each of its items.
#[utoipa::path(post, path = "/issues/{issue}/interactions/{interactionId}/verdicts")]
async fn give_verdicts(
    call: Call,
    at: At<(IssueRef, InteractionId)>,
    answer: Json<bulldog_model::interaction::Answer>,
) -> Answer<One<Interaction>> {
    answer_questions(call, at, answer).await
}

/// Confirm it, or file the tasks that it suggests.
#[utoipa::path(post, path = "/issues/{issue}/interactions/{interactionId}/accept")]
async fn accept_interaction(
    call: Call,
    At(at): At<(IssueRef, InteractionId)>,
    Json(answer): Json<bulldog_model::interaction::Answer>,
) -> Answer<One<Interaction>> {
    resolve(call, at, Inquiry::takes_a_yes, Response::Give(answer)).await
}

/// Say no to it, or decline to answer.
#[utoipa::path(post, path = "/issues/{issue}/interactions/{interactionId}/reject")]
async fn reject_interaction(
    call: Call,
    At(at): At<(IssueRef, InteractionId)>,
    Json(no): Json<Rejection>,
) -> Answer<One<Interaction>> {
    resolve(call, at, |_| true, Response::Reject { reason: no.reason }).await
}

/// Withdraw it.
#[utoipa::path(post, path = "/issues/{issue}/interactions/{interactionId}/cancel")]
async fn cancel_interaction(
    call: Call,
    At(at): At<(IssueRef, InteractionId)>,
) -> Answer<One<Interaction>> {
    resolve(call, at, |_| true, Response::Cancel).await
}

/// The verb must fit what was asked, or an answer of "no" to a confirmation would count as a yes.
async fn resolve(
    call: Call,
    (issue, id): (IssueRef, InteractionId),
    fits: fn(&Inquiry) -> bool,
    response: Response,
) -> Answer<One<Interaction>> {
    call.command(issue, move |cx, issue| {
        let asked = interaction::get(cx, issue, id)?.inquiry;
        if !fits(&asked) {
            return Err(
                Refusal::broken("kind", format!("{} takes another verb", asked.kind())).into()
            );
        }
        interaction::resolve(cx, id, response)
    })
    .await
}
