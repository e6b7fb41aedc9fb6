//! Runs: the queue, stops, and what callers see. Their life from claim to end is in `lifecycle`.

mod effect;
mod queue;
mod stop;
mod view;

use bulldog_model::{event::Action, id::UserId, issue::Issue, run::Run};
use serde_json::json;

pub(crate) use self::queue::{enqueue, enqueue_job, let_start, withdraw};
pub use self::stop::cancel;
pub(crate) use self::stop::{stop, stop_all};
pub use self::view::{RunDetail, RunView, active_on, detail, get, issues, list, live, with_error};
use crate::{Command, Query, Result};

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
        "job": run.job,
        "error": run.error(),
        "failureKind": run.failure().map(|failure| failure.kind),
        "stopCause": run.stop,
    });
    if action == Action::RunFinished {
        cx.note_ended(run);
    }
    cx.record(action, run.id.0, details)
}

pub(crate) fn save(cx: &Command<'_>, run: &mut Run) -> Result<()> {
    run.updated_at = cx.now;
    Ok(cx.tx.update(run)?)
}

/// How many steps agents took on the way from a person to the calling run. What the run files or
/// wakes goes on from here, or a chain with no parents would have no end.
pub(crate) fn depth_of_caller(q: &Query<'_>) -> Result<u32> {
    let Some(run) = q.get_some::<Run>(q.actor.run())? else { return Ok(0) };
    let of_issue = q.get_some::<Issue>(run.issue_id)?.map(|issue| issue.tally.delegation_depth);
    let of_wakeups = q.tx.open_wakeups_for(run.id)?.into_iter().map(|wakeup| wakeup.cause.depth);
    Ok(of_wakeups.chain(of_issue).max().unwrap_or(0))
}

pub(crate) fn issue_of_caller(q: &Query<'_>) -> Result<Option<Issue>> {
    q.get_some(q.get_some::<Run>(q.actor.run())?.and_then(|run| run.issue_id))
}

/// The person who answers for what the caller does.
pub(crate) fn person_behind_caller(q: &Query<'_>) -> Result<UserId> {
    let of_run = q.get_some::<Run>(q.actor.run())?.map(|run| run.responsible);
    q.person_or_owner(q.actor.person().or(of_run.as_ref()))
}
