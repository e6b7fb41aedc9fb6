//! What a remote agent says about its run.

use bulldog_adapters::StatusReport;
use bulldog_control::{Credential, remote};
use bulldog_model::{id::RunId, refusal::Refusal};

use super::prelude::*;
use crate::{error::ApiError, wire::Acknowledged};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(report_on_run))
}

/// Report a remote agent's progress or its end, with the run's own token.
///
/// A run that ended with its stop unconfirmed still takes one final report.
#[utoipa::path(post, path = "/heartbeat-runs/{runId}/report")]
async fn report_on_run(
    call: Call,
    At(run): At<RunId>,
    Json(report): Json<StatusReport>,
) -> Answer<One<Acknowledged>> {
    let Credential::Bearer { token, .. } = call.credential.clone() else {
        return Err(Refusal::Unauthenticated.into());
    };
    let callback = report.checked()?;
    // The command checks the token itself, and a repeat does no harm.
    let system = Call { credential: Credential::System, idempotency: None, ..call.clone() };
    let answer =
        system.command(run, move |cx, id| remote::call_back(cx, id, &token, callback)).await;
    if matches!(answer, Err(ApiError::Refused(Refusal::Unauthenticated, _))) {
        // To an agent, another company's run does not exist.
        call.read(run, |_, _| Ok(())).await?;
    }
    answer
}
