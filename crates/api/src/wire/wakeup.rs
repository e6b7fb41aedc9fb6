//! Asking for a run.

use bulldog_control::Query;
use bulldog_control::wakeup::{Requested, WakeRequest};
use bulldog_model::wakeup::{Request, Trigger, WakeOutcome, WakeSource};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Run;
use crate::error::{ApiError, Result};

requests! {
    pub struct NewWakeup {
        pub source: Option<WakeSource>,
        pub trigger_detail: Option<Option<Trigger>>,
        /// A note for the agent.
        pub reason: Option<Option<String>>,
        /// Handed to the agent as it is. An `issueId` in it binds the run to that issue.
        pub payload: Option<Option<Map<String, Value>>>,
        pub force_fresh_session: Option<bool>,
        /// A repeat for the same agent returns the first one's run.
        pub idempotency_key: Option<Option<String>>,
    }
}

objects! {
    #[serde(untagged)]
    pub enum Woken {
        Run(Box<Run>),
        NoRun(NoRun),
    }

    pub struct NoRun {
        pub status: NoRunStatus,
        pub reason: String,
    }
}

words! {
    /// A `deferred` wakeup is kept, and runs once a person resumes its issue.
    pub enum NoRunStatus { Skipped, Deferred }
}

impl NewWakeup {
    pub(crate) fn into_request(self) -> Result<WakeRequest> {
        let payload = self.payload.flatten().map(Value::Object);
        let issue =
            payload.as_ref().map(|payload| Option::deserialize(&payload["issueId"])).transpose();
        Ok(WakeRequest {
            issue_id: issue
                .map_err(|cause| ApiError::malformed("payload.issueId", cause))?
                .flatten(),
            request: Request {
                source: self.source.unwrap_or_default(),
                trigger: self.trigger_detail.flatten().unwrap_or_default(),
                note: self.reason.flatten(),
                payload,
                fresh_session: self.force_fresh_session == Some(true),
            },
            idempotency_key: self.idempotency_key.flatten(),
        })
    }
}

impl Woken {
    pub(crate) fn new(q: &Query<'_>, requested: Requested) -> Self {
        let (status, reason) = match requested {
            Requested::Run(run) => return Self::Run(Box::new(Run::in_full(q, *run))),
            Requested::Skipped(WakeOutcome::Skipped) => {
                (NoRunStatus::Skipped, "wake_on_demand_disabled")
            }
            Requested::Skipped(outcome) => (NoRunStatus::Skipped, outcome.into()),
            Requested::Kept => (NoRunStatus::Deferred, "issue_halted"),
        };
        Self::NoRun(NoRun { status, reason: reason.to_owned() })
    }
}
