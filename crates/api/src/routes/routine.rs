//! Routines and their triggers. An agent manages only those that are assigned to it.

use bulldog_control::routine::{self, TriggerView, fire, trigger};
use bulldog_control::{Command, Page, Target};
use bulldog_model::id::{CompanyId, RoutineId, TriggerId};

use super::prelude::*;
use crate::reply::{Accepted, NoContent};
use crate::wire::{CreatedRoutine, Routine, RoutineDetail, RoutineFields, RoutineRun, RunRoutine};
use crate::wire::{RoutineTrigger, SecretMaterial, TriggerFields, TriggerWithSecret};
use crate::{access::PublicUrl, error::ApiError, reveal};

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
    PublicUrl(server): PublicUrl,
    Json(fields): Json<RoutineFields>,
) -> Answer<Created<CreatedRoutine>> {
    let (change, triggers) = fields.into_change()?;
    let created = reveal::once(|door| {
        call.command(company, move |cx, _| {
            let view = routine::create(cx, change, triggers)?;
            let secrets = view.triggers.iter().filter_map(|it| SecretMaterial::of(it, &server));
            let made = CreatedRoutine { secret_material: secrets.collect(), routine: view.into() };
            Ok(door.pass(made, |it| it.secret_material.clear()))
        })
    });
    created.await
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
    PublicUrl(server): PublicUrl,
    Json(fields): Json<TriggerFields>,
) -> Answer<Created<TriggerWithSecret>> {
    revealing(call, server, id, |cx, id| trigger::add(cx, id, fields.into())).await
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
    PublicUrl(server): PublicUrl,
) -> Answer<One<TriggerWithSecret>> {
    revealing(call, server, id, trigger::rotate_secret).await
}

async fn revealing<G: Target, const STATUS: u16>(
    call: Call,
    server: String,
    target: G,
    command: impl FnOnce(&mut Command<'_>, G::Id) -> bulldog_control::Result<TriggerView>
    + Send
    + 'static,
) -> Answer<One<TriggerWithSecret, STATUS>> {
    let changed = reveal::once(|door| {
        call.command(target, move |cx, id| {
            let view = command(cx, id)?;
            let secret_material = SecretMaterial::of(&view, &server);
            let shown = TriggerWithSecret { trigger: view.into(), secret_material };
            Ok(door.pass(shown, |it| it.secret_material = None))
        })
    });
    changed.await
}
