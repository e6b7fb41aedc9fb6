//! Runs: the queue, stops, and what callers see. Their life from claim to end is in `lifecycle`.

mod effect;
mod queue;
mod stop;
mod view;

use bulldog_model::{event::Action, run::Run};
use serde_json::json;

pub(crate) use self::queue::{enqueue, withdraw};
pub use self::stop::cancel;
pub(crate) use self::stop::{stop, stop_all};
pub use self::view::{RunDetail, RunView, active_on, detail, get, issues, list};
use crate::{Command, Result};

/// Adds a line to the run's own history. Every such event has the same details.
pub(crate) fn announce(
    cx: &mut Command<'_>,
    run: &Run,
    action: Action,
    message: &str,
) -> Result<u64> {
    let details = json!({
        "message": message,
        "agentId": run.agent_id,
        "issueId": run.issue_id,
        "status": run.status,
        "error": run.error(),
        "failureKind": run.failure().map(|failure| failure.kind),
        "stopCause": run.stop,
    });
    cx.record(action, run.id.0, details)
}

pub(crate) fn save(cx: &Command<'_>, run: &mut Run) -> Result<()> {
    run.updated_at = cx.now;
    Ok(cx.tx.update(run)?)
}
