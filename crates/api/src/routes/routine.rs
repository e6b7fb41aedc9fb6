//! Routines and their triggers. An agent manages only those that are assigned to it.

use axum::http::{HeaderMap, header::HOST};
use bulldog_control::routine::{self, TriggerView, fire, trigger};
use bulldog_control::{Command, Page, Target};
use bulldog_model::id::{CompanyId, RoutineId, TriggerId};
use tokio::sync::oneshot;

use super::prelude::*;
use crate::error::ApiError;
use crate::reply::{Accepted, NoContent, Reply};
use crate::wire::{CreatedRoutine, Routine, RoutineDetail, RoutineFields, RoutineRun, RunRoutine};
use crate::wire::{RoutineTrigger, SecretMaterial, TriggerFields, TriggerWithSecret};

const RECENT_RUNS: u32 = 25;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_routines, create_routine))
        .routes(routes!(get_routine, update_routine, delete_routine))
        .routes(routes!(run_routine))
        .routes(routes!(list_routine_runs))
        .routes(routes!(add_trigger))
        .routes(routes!(update_trigger, delete_trigger))
        .routes(routes!(rotate_trigger_secret))
}

/// List a company's routines.
#[utoipa::path(get, path = "/companies/{companyId}/routines", params(PageQuery))]
async fn list_routines(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Routine>> {
    call.query(company, move |q, _| routine::list(q, page)).await
}

/// Create a routine, with any triggers.
#[utoipa::path(post, path = "/companies/{companyId}/routines")]
async fn create_routine(
    call: Call,
    At(company): At<CompanyId>,
    headers: HeaderMap,
    Json(fields): Json<RoutineFields>,
) -> Answer<Created<CreatedRoutine>> {
    let ((change, triggers), origin) = (fields.into_change()?, origin(&call, &headers));
    // What the command returns may be stored for a replay, so secrets leave by a side door.
    let (reveal, revealed) = oneshot::channel();
    let without_secrets = call.command(company, move |cx, _| {
        let view = routine::create(cx, change, triggers)?;
        let secrets = view.triggers.iter().filter_map(|it| SecretMaterial::of(it, &origin));
        let (secret_material, routine) = (secrets.collect(), Routine::from(view));
        drop(reveal.send(CreatedRoutine { routine: routine.clone(), secret_material }));
        Ok(CreatedRoutine { routine, secret_material: Vec::new() })
    });
    let without_secrets = without_secrets.await?;
    Ok(revealed.await.map_or(without_secrets, Reply::of))
}

/// Read a routine, with its latest firings.
#[utoipa::path(get, path = "/routines/{routineId}")]
async fn get_routine(call: Call, At(id): At<RoutineId>) -> Answer<One<RoutineDetail>> {
    let recent = Page::first(RECENT_RUNS);
    call.query(id, move |q, id| Ok((routine::get(q, id)?, routine::firings(q, id, recent)?))).await
}

/// Change, pause, resume or archive a routine.
#[utoipa::path(patch, path = "/routines/{routineId}")]
async fn update_routine(
    call: Call,
    At(id): At<RoutineId>,
    Json(fields): Json<RoutineFields>,
) -> Answer<One<Routine>> {
    if fields.triggers.is_some() {
        return Err(ApiError::malformed("triggers", "are changed by routes of their own"));
    }
    let (change, _) = fields.into_change()?;
    call.command(id, |cx, id| routine::update(cx, id, change)).await
}

/// Remove a routine, with its triggers and the record of its firings. Its issues stay.
#[utoipa::path(delete, path = "/routines/{routineId}")]
async fn delete_routine(call: Call, At(id): At<RoutineId>) -> Answer<One<Routine>> {
    call.command(id, routine::delete).await
}

/// Fire a routine now. Its `concurrencyPolicy` applies.
#[utoipa::path(post, path = "/routines/{routineId}/run")]
async fn run_routine(
    call: Call,
    At(id): At<RoutineId>,
    Json(request): Json<RunRoutine>,
) -> Answer<Accepted<RoutineRun>> {
    let request = request.into_request()?;
    call.command(id, |cx, id| fire::run(cx, id, request)).await
}

/// List a routine's firings and skips, newest first.
#[utoipa::path(get, path = "/routines/{routineId}/runs", params(PageQuery))]
async fn list_routine_runs(
    call: Call,
    At(id): At<RoutineId>,
    Paging(page): Paging,
) -> Answer<List<RoutineRun>> {
    call.query(id, move |q, id| routine::firings(q, id, page)).await
}

/// Add a schedule, a webhook or a name for a script's requests. Only people add webhooks.
#[utoipa::path(post, path = "/routines/{routineId}/triggers")]
async fn add_trigger(
    call: Call,
    At(id): At<RoutineId>,
    headers: HeaderMap,
    Json(fields): Json<TriggerFields>,
) -> Answer<Created<TriggerWithSecret>> {
    revealing(call, &headers, id, |cx, id| trigger::add(cx, id, fields.into())).await
}

/// Change a trigger, or switch it on or off.
#[utoipa::path(patch, path = "/routine-triggers/{triggerId}")]
async fn update_trigger(
    call: Call,
    At(id): At<TriggerId>,
    Json(fields): Json<TriggerFields>,
) -> Answer<One<RoutineTrigger>> {
    call.command(id, |cx, id| trigger::update(cx, id, fields.into())).await
}

/// Remove a trigger.
#[utoipa::path(delete, path = "/routine-triggers/{triggerId}")]
async fn delete_trigger(call: Call, At(id): At<TriggerId>) -> Answer<NoContent> {
    call.command(id, trigger::delete).await
}

/// Give a webhook a new secret. The old one is void at once. People only.
#[utoipa::path(post, path = "/routine-triggers/{triggerId}/rotate-secret")]
async fn rotate_trigger_secret(
    call: Call,
    At(id): At<TriggerId>,
    headers: HeaderMap,
) -> Answer<One<TriggerWithSecret>> {
    revealing(call, &headers, id, trigger::rotate_secret).await
}

/// The secret is in the first reply, and not in the one that is stored for a replay.
async fn revealing<G: Target, const STATUS: u16>(
    call: Call,
    headers: &HeaderMap,
    target: G,
    command: impl FnOnce(&mut Command<'_>, G::Id) -> bulldog_control::Result<TriggerView>
    + Send
    + 'static,
) -> Answer<One<TriggerWithSecret, STATUS>> {
    let (origin, (reveal, revealed)) = (origin(&call, headers), oneshot::channel());
    let without_secret = call.command(target, move |cx, id| {
        let view = command(cx, id)?;
        let (secret_material, trigger) =
            (SecretMaterial::of(&view, &origin), RoutineTrigger::from(view));
        drop(reveal.send(TriggerWithSecret { trigger: trigger.clone(), secret_material }));
        Ok(TriggerWithSecret { trigger, secret_material: None })
    });
    let without_secret = without_secret.await?;
    Ok(revealed.await.map_or(without_secret, Reply::of))
}

/// The server's public address, or else the one at which the caller reached it.
fn origin(call: &Call, headers: &HeaderMap) -> String {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or("localhost");
    call.control.config().public_url.clone().unwrap_or_else(|| format!("http://{host}"))
}
