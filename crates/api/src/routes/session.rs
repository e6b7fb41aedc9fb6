//! An agent's provider sessions.

use bulldog_control::{AgentRef, agent::session};

use super::prelude::*;
use crate::wire::{ResetSession, RuntimeState, SessionsReset, TaskSession};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_runtime_state))
        .routes(routes!(list_sessions))
        .routes(routes!(reset_sessions))
}

/// Read an agent's latest session and lifetime totals. For people.
#[utoipa::path(get, path = "/agents/{agent}/runtime-state")]
async fn get_runtime_state(call: Call, At(agent): At<AgentRef>) -> Answer<One<RuntimeState>> {
    call.query(agent, session::runtime_state).await
}

/// List an agent's sessions, newest first. For people.
#[utoipa::path(get, path = "/agents/{agent}/task-sessions", params(PageQuery))]
async fn list_sessions(
    call: Call,
    At(agent): At<AgentRef>,
    Paging(page): Paging,
) -> Answer<List<TaskSession>> {
    call.query(agent, move |q, id| session::list(q, id, page)).await
}

/// Have an agent's next run start a fresh session. For people.
#[utoipa::path(post, path = "/agents/{agent}/runtime-state/reset-session")]
async fn reset_sessions(
    call: Call,
    At(agent): At<AgentRef>,
    Json(only): Json<ResetSession>,
) -> Answer<One<SessionsReset>> {
    call.command(agent, move |cx, id| {
        let cleared_task_sessions = session::reset(cx, id, only.task_key.flatten())?;
        Ok(SessionsReset { state: session::runtime_state(cx, id)?.into(), cleared_task_sessions })
    })
    .await
}
