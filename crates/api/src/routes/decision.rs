//! Approvals, interactions and review stages under one name each, and talking with an agent.

use bulldog_control::{AgentRef, conversation, decision};
use bulldog_model::id::CompanyId;
use serde::Deserialize;
use utoipa::IntoParams;

use super::prelude::*;
use crate::wire::{Comment, DecisionRequest, Message, NewDecision, Said};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_decisions))
        .routes(routes!(get_decision, make_decision))
        .routes(routes!(message_agent))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct DecisionQuery {
    /// Lists every approval and interaction instead, newest first.
    all: Option<bool>,
}

/// List the approvals, interactions and people's reviews that are open, oldest first.
#[utoipa::path(get, path = "/companies/{companyId}/decisions", params(DecisionQuery, PageQuery))]
async fn list_decisions(
    call: Call,
    At(company): At<CompanyId>,
    Query(which): Query<DecisionQuery>,
    Paging(page): Paging,
) -> Answer<List<DecisionRequest>> {
    let list = if which.all == Some(true) { decision::history } else { decision::open };
    call.query(company, move |q, _| list(q, page)).await
}

/// Read a request by its id, the end of its id, or the issue that waits for it.
#[utoipa::path(get, path = "/companies/{companyId}/decisions/{name}")]
async fn get_decision(
    call: Call,
    At((company, name)): At<(CompanyId, String)>,
) -> Answer<One<DecisionRequest>> {
    call.query(company, move |q, _| decision::get(q, decision::find(q, &name)?)).await
}

/// Approve, reject, send back or answer a request of any kind.
#[utoipa::path(post, path = "/companies/{companyId}/decisions/{name}")]
async fn make_decision(
    call: Call,
    At((company, name)): At<(CompanyId, String)>,
    Json(new): Json<NewDecision>,
) -> Answer<One<DecisionRequest>> {
    call.command(company, move |cx, _| {
        let subject = decision::find(cx, &name)?;
        decision::make(cx, subject, new.into())
    })
    .await
}

/// Start or continue your conversation with an agent. Only for a person.
#[utoipa::path(post, path = "/agents/{agent}/messages")]
async fn message_agent(
    call: Call,
    At(agent): At<AgentRef>,
    Json(new): Json<Message>,
) -> Answer<Created<Said>> {
    call.command(agent, |cx, id| {
        let said = conversation::say(cx, id, new.body)?;
        Ok(Said { issue: said.issue.into(), comment: Comment::new(cx, said.message)? })
    })
    .await
}
