//! Names the failure behind a result, from its typed fields. Wording decides nothing.

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::{text, time::Timestamp};

use super::events::{ApiError, Final, RateLimit, TerminalReason};

const MESSAGE_MAX: usize = 500;

/// What the events before a result said about it.
#[derive(Default)]
pub struct Symptoms {
    pub session_offered: bool,
    /// The tool got as far as its `init` event.
    pub started: bool,
    pub api_error: Option<ApiError>,
    pub rate_limit: Option<RateLimit>,
}

impl Symptoms {
    pub fn judge(&self, result: &Final, answered: bool) -> Result<(), Failure> {
        let aborted = result.terminal_reason == Some(TerminalReason::Aborted);
        if result.subtype == "success" && !result.is_error && !aborted {
            return Ok(());
        }
        let said = match aborted {
            true => "it was interrupted",
            false => result.errors.first().or(result.result.as_ref()).unwrap_or(&result.subtype),
        };
        let kind = self.kind(result, answered);
        let reset = self.spent_quota().and_then(|quota| quota.resets_at);
        Err(Failure {
            kind,
            message: format!("Claude Code failed: {}", text::gist(said, MESSAGE_MAX)),
            retry_at: reset
                .filter(|_| kind == FailureKind::Quota)
                .map(|seconds| Timestamp::from_millis(seconds.saturating_mul(1_000))),
        })
    }

    fn kind(&self, result: &Final, answered: bool) -> FailureKind {
        let resume_failed = self.session_offered && !answered;
        match result.terminal_reason {
            None if resume_failed && !self.started => FailureKind::SessionUnusable,
            Some(TerminalReason::PromptTooLong) if resume_failed => FailureKind::SessionUnusable,
            Some(TerminalReason::ApiError) => self.api_failure(result, resume_failed),
            // Older versions give no reason.
            None if self.api_error.is_some() => self.api_failure(result, resume_failed),
            // A cap on turns or dollars belongs here too: the next run may finish the work.
            _ => FailureKind::Crash,
        }
    }

    fn api_failure(&self, result: &Final, resume_failed: bool) -> FailureKind {
        match (self.api_error, result.api_error_status) {
            (Some(ApiError::BillingError), _) => FailureKind::Quota,
            (Some(ApiError::RateLimit), _) if self.spent_quota().is_some() => FailureKind::Quota,
            (Some(ApiError::AuthenticationFailed), _) | (_, Some(401 | 403)) => FailureKind::Login,
            // The model, or the base URL, does not exist.
            (_, Some(404)) => FailureKind::Configuration,
            (_, None | Some(408 | 429 | 500..)) => FailureKind::Transient,
            // The provider rejects the session's history, and would do so every time.
            (_, Some(400 | 413)) if resume_failed => FailureKind::SessionUnusable,
            (_, Some(_)) => FailureKind::Crash,
        }
    }

    fn spent_quota(&self) -> Option<&RateLimit> {
        self.rate_limit.as_ref().filter(|limit| limit.status == "rejected")
    }
}
