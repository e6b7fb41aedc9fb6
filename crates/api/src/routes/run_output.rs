//! What a run was told and what it did, read afterwards or followed live.

use axum::extract::ws::{WebSocketUpgrade, rejection::WebSocketUpgradeRejection};
use axum::response::{IntoResponse, Response};
use bulldog_control::{activity, run};
use bulldog_model::id::{CompanyId, RunId};
use bulldog_model::{briefing, refusal::Refusal};
use serde::Deserialize;
use utoipa::{IntoParams, IntoResponses};

use super::prelude::*;
use crate::reply::{self, Documented, Reply};
use crate::wire::{Briefing, Frame, Log, RunEvent, Transcript};
use crate::{call::blocking, error::ApiError, extract, live, output};

const BYTES_DEFAULT: u32 = 256_000;
const BYTES_MAX: u32 = 1 << 20;
/// A client of the live stream has nothing to send but pings and a close.
const CLIENT_MESSAGE_MAX: usize = 4 << 10;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_briefing))
        .routes(routes!(read_log))
        .routes(routes!(read_transcript))
        .routes(routes!(list_run_events))
        .routes(routes!(follow_events))
}

/// Read a run's briefing, as a coding tool is given it. A run has none until it is prepared.
#[utoipa::path(get, path = "/heartbeat-runs/{runId}/briefing")]
async fn get_briefing(call: Call, At(id): At<RunId>) -> Answer<One<Briefing>> {
    call.query(id, |q, id| {
        let brief = run::detail(q, id)?.brief.ok_or(Refusal::NotFound("briefing"))?;
        Ok(Briefing { text: briefing::render(&brief) })
    })
    .await
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct RangeQuery {
    /// In bytes.
    offset: Option<u64>,
    /// More than 1 MiB counts as 1 MiB.
    #[param(minimum = 1, default = 256_000)]
    limit_bytes: Option<u32>,
}

impl RangeQuery {
    fn range(self) -> Result<output::Range> {
        let limit =
            extract::bounded("limitBytes", self.limit_bytes.unwrap_or(BYTES_DEFAULT), BYTES_MAX)?;
        Ok(output::Range { offset: self.offset.unwrap_or(0), limit: limit as usize })
    }
}

/// Read a range of a run's raw output. It never splits a character.
#[utoipa::path(get, path = "/heartbeat-runs/{runId}/log", params(RangeQuery))]
async fn read_log(
    call: Call,
    At(run_id): At<RunId>,
    Query(wanted): Query<RangeQuery>,
) -> Answer<One<Log>> {
    let range = wanted.range()?;
    let path = call.files.output(&call.read(run_id, run::get).await?.run).await?.log();
    let piece = blocking(move || output::log(&path, range)).await?;
    Ok(Reply::of(Log {
        run_id,
        content: piece.content,
        next_offset: piece.more.then_some(piece.end),
    }))
}

/// Read what a run's agent did, in the same terms for every adapter.
#[utoipa::path(get, path = "/heartbeat-runs/{runId}/transcript", params(RangeQuery))]
async fn read_transcript(
    call: Call,
    At(run_id): At<RunId>,
    Query(wanted): Query<RangeQuery>,
) -> Answer<One<Transcript>> {
    let range = wanted.range()?;
    // The status is read first: a run that had ended by then will write no more.
    let run = call.read(run_id, run::get).await?.run;
    let (ended, path) = (run.status.is_terminal(), call.files.output(&run).await?.transcript());
    let output::Piece { content, end, more } =
        blocking(move || output::transcript(&path, range)).await?;
    Ok(Reply::of(Transcript {
        run_id,
        entries: content,
        next_offset: end,
        finished: ended && !more,
    }))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
struct SeqQuery {
    /// Goes on from the event with this number.
    after_seq: Option<u64>,
}

/// List a run's events, oldest first.
#[utoipa::path(get, path = "/heartbeat-runs/{runId}/events", params(SeqQuery, PageQuery))]
async fn list_run_events(
    call: Call,
    At(id): At<RunId>,
    Query(from): Query<SeqQuery>,
    Paging(page): Paging,
) -> Answer<List<RunEvent>> {
    call.query(id, move |q, id| activity::of_run(q, id, from.after_seq.unwrap_or(0), page)).await
}

/// Follow a company's events and its runs' output, over a WebSocket.
#[utoipa::path(get, path = "/companies/{companyId}/events/ws", params(
    SeqQuery,
    ("token" = Option<String>, Query, description = "For a client that cannot set a header."),
))]
async fn follow_events(
    call: Call,
    At(company): At<CompanyId>,
    Query(from): Query<SeqQuery>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Following> {
    let stream = live::Stream::open(call, company, from.after_seq).await?;
    let upgrade = upgrade.map_err(|problem| ApiError::malformed("Upgrade", problem))?;
    let upgrade = upgrade
        .read_buffer_size(CLIENT_MESSAGE_MAX)
        .max_frame_size(CLIENT_MESSAGE_MAX)
        .max_message_size(CLIENT_MESSAGE_MAX);
    Ok(Following(upgrade.on_upgrade(|socket| stream.serve(socket))))
}

struct Following(Response);

impl IntoResponse for Following {
    fn into_response(self) -> Response {
        self.0
    }
}

impl IntoResponses for Following {
    fn responses() -> Documented {
        [reply::documented::<Frame>(101, "Each text message is one frame.")].into()
    }
}
