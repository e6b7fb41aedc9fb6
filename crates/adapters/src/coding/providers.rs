//! Model providers, as the tools that can reach many of them see them.

use std::time::Duration;

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::time::Timestamp;
use serde_json::Value;

use super::Turn;
use crate::variables::{self, Variables};

/// A longer wait than this is a spent quota, and no passing rate limit.
pub const WAIT_MAX: Duration = Duration::from_secs(300);

/// The variables that choose an account, under each name that a tool gives the provider.
const ACCOUNTS: &[(&[&str], &[&str])] = &[
    (&["anthropic"], &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN"]),
    (&["openai"], &["OPENAI_API_KEY"]),
    (&["google"], &["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"]),
    (&["openrouter"], &["OPENROUTER_API_KEY"]),
    (&["opencode", "opencode-go"], &["OPENCODE_API_KEY"]),
    (&["vercel", "vercel-ai-gateway"], &["AI_GATEWAY_API_KEY"]),
    (&["cerebras"], &["CEREBRAS_API_KEY"]),
    (&["deepseek"], &["DEEPSEEK_API_KEY"]),
    (&["groq"], &["GROQ_API_KEY"]),
    (&["mistral"], &["MISTRAL_API_KEY"]),
    (&["xai"], &["XAI_API_KEY"]),
];
/// These open far more than a model, so they are passed on only for a model that is served there.
const CLOUDS: &[(&str, &[&str])] = &[
    ("amazon-bedrock", &["AWS_*"]),
    ("azure", &["AZURE_OPENAI_*", "AZURE_API_KEY", "AZURE_RESOURCE_NAME"]),
    ("google-vertex", &["GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_*"]),
];
/// How providers say that a plan or a credit is used up, in lower case.
const SPENT: &[&str] =
    &["usage_limit", "usage limit", "usagelimiterror", "insufficient_quota", "credit balance"];

/// The provider of a model that is named `provider/model`.
pub fn of(model: Option<&str>) -> Option<&str> {
    Some(model?.split_once('/')?.0)
}

/// The server's variables that may pay for this model. An agent's `own` key shuts them out.
pub fn credentials(model: Option<&str>, own: &Variables) -> Vec<&'static str> {
    let provider = of(model);
    let accounts = ACCOUNTS.iter().filter(|(names, keys)| {
        provider.is_none_or(|it| names.contains(&it)) && variables::select(own, keys).is_empty()
    });
    let clouds = CLOUDS.iter().filter(|(name, _)| provider == Some(name));
    accounts.flat_map(|it| it.1).chain(clouds.flat_map(|it| it.1)).copied().collect()
}

/// A request that the provider refused, or never answered.
pub struct Refused<'a> {
    pub status: Option<u16>,
    pub message: &'a str,
    /// The provider's own answer.
    pub body: &'a str,
}

impl Refused<'_> {
    pub fn failure(&self, turn: &Turn) -> Failure {
        let body = self.body.to_lowercase();
        if SPENT.iter().any(|sign| body.contains(sign)) {
            return Failure {
                retry_at: self.reset(),
                ..turn.failure(FailureKind::Quota, self.message)
            };
        }
        turn.failure(turn.kind_of_status(self.status), self.message)
    }

    fn reset(&self) -> Option<Timestamp> {
        let body: Value = serde_json::from_str(&self.body[self.body.find('{')?..]).ok()?;
        let seconds = body.get("error").unwrap_or(&body)["resets_at"].as_i64()?;
        Some(Timestamp::from_millis(seconds.saturating_mul(1_000)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_inherits_only_the_credentials_of_its_models_provider() {
        let (none, own) =
            (Variables::new(), [("OPENAI_API_KEY".to_owned(), "k".to_owned())].into());
        assert_eq!(credentials(Some("openai/gpt-5.5"), &none), ["OPENAI_API_KEY"]);
        assert_eq!(credentials(Some("amazon-bedrock/nova"), &none), ["AWS_*"]);
        assert!(credentials(Some("openai/gpt-5.5"), &own).is_empty());
        assert!(credentials(Some("local/qwen"), &none).is_empty());
        let any = credentials(None, &none);
        assert!(any.contains(&"GROQ_API_KEY") && !any.contains(&"AWS_*"));
    }
}
