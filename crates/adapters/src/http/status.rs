//! What an agent says about its run: in a callback, in a reply, or at its status URL.

use bulldog_model::callback::{Callback, CallbackStatus};
use bulldog_model::usage::{Micros, Usage};
use bulldog_model::{refusal::Refusal, text};
use serde::Deserialize;
use utoipa::ToSchema;

use crate::events::DOLLARS_MAX;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(expecting = "an object")]
pub struct StatusReport {
    /// Any but `running` says that the agent has ended its work.
    status: CallbackStatus,
    /// Progress, the final message, or why it failed.
    message: Option<String>,
    #[schema(inline)]
    usage: Option<Totals>,
    /// A name for the conversation, which the agent's next run on the issue is given.
    session: Option<String>,
}

/// What the run has consumed so far.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase", expecting = "an object")]
struct Totals {
    provider: Option<String>,
    model: Option<String>,
    /// Input that was not read from the provider's cache.
    input_tokens: u32,
    cached_input_tokens: u32,
    output_tokens: u32,
    cost_usd: Option<f64>,
}

impl StatusReport {
    /// The result has no number yet.
    pub fn checked(self) -> Result<Callback, Refusal> {
        Ok(Callback {
            seq: 0,
            status: self.status,
            message: text::optional_prose("message", self.message)?,
            usage: self.usage.map(Totals::checked).transpose()?,
            session: text::optional_line("session", self.session)?,
        })
    }
}

impl Totals {
    fn checked(self) -> Result<Usage, Refusal> {
        if self.cost_usd.is_some_and(|cost| !(0.0..=DOLLARS_MAX).contains(&cost)) {
            return Err(Refusal::invalid(
                "usage.costUsd",
                format!("must be from 0 to {DOLLARS_MAX}"),
            ));
        }
        Ok(Usage {
            provider: text::optional_line("usage.provider", self.provider)?,
            model: text::optional_line("usage.model", self.model)?,
            input_tokens: self.input_tokens.into(),
            cached_input_tokens: self.cached_input_tokens.into(),
            output_tokens: self.output_tokens.into(),
            cost: self.cost_usd.map(Micros::from_dollars),
        })
    }
}
