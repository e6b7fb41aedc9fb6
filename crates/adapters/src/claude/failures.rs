//! Names the failure behind a result, from its typed fields. Wording decides nothing.

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::time::Timestamp;

use super::events::{ApiError, Final, RateLimit, TerminalReason};
use crate::coding::Turn;

/// What the events before a result said about it.
#[derive(Default)]
pub struct Symptoms {
    /// The tool got as far as its `init` event.
    pub started: bool,
    pub api_error: Option<ApiError>,
    pub rate_limit: Option<RateLimit>,
}

impl Symptoms {
    pub fn judge(&self, result: &Final, turn: &Turn) -> Result<(), Failure> {
        let aborted = result.terminal_reason == Some(TerminalReason::Aborted);
        if result.subtype == "success" && !result.is_error && !aborted {
            return Ok(());
        }
        if result.subtype == "error_max_budget_usd" {
            let message = "Claude Code stopped at the share of the budget that this run had";
            return Err(Failure::new(FailureKind::AllowanceSpent, message));
        }
        let said = match aborted {
            true => "it was interrupted",
            false => result.errors.first().or(result.result.as_ref()).unwrap_or(&result.subtype),
        };
        let kind = self.kind(result, turn);
        let reset = self.spent_quota().and_then(|quota| quota.resets_at);
        Err(Failure {
            retry_at: reset
                .filter(|_| kind == FailureKind::Quota)
                .map(|seconds| Timestamp::from_millis(seconds.saturating_mul(1_000))),
            ..turn.failure(kind, said)
        })
    }

    fn kind(&self, result: &Final, turn: &Turn) -> FailureKind {
        match result.terminal_reason {
            None if !self.started => turn.kind_of_rejection(),
            Some(TerminalReason::PromptTooLong) => turn.kind_of_rejection(),
            Some(TerminalReason::ApiError) => self.api_failure(result, turn),
            // Older versions give no reason.
            None if self.api_error.is_some() => self.api_failure(result, turn),
            // A cap on turns belongs here too: the next run may finish the work.
            _ => FailureKind::Crash,
        }
    }

    fn api_failure(&self, result: &Final, turn: &Turn) -> FailureKind {
        match self.api_error {
            Some(ApiError::BillingError) => FailureKind::Quota,
            Some(ApiError::RateLimit) if self.spent_quota().is_some() => FailureKind::Quota,
            Some(ApiError::AuthenticationFailed) => FailureKind::Login,
            _ => turn.kind_of_status(result.api_error_status),
        }
    }

    fn spent_quota(&self) -> Option<&RateLimit> {
        self.rate_limit.as_ref().filter(|limit| limit.status == "rejected")
    }
}
