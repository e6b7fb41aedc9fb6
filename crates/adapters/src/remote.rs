//! What the adapters of agents that are reached over the network have in common.

use std::{error::Error, fs, path::PathBuf};

use bulldog_model::context_snapshot::ContextSnapshot;
use bulldog_model::environment::Environment;
use bulldog_model::failure::{Failure, FailureKind};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};

use crate::{Host, RunContext};

pub(crate) const UNCONFIRMED: &str = "The agent has not confirmed that it has stopped";

/// The part of a run's context that only a remote agent's adapter needs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Remote {
    /// The server's address, as a remote agent reaches it.
    pub api_url: String,
    pub token: String,
    pub snapshot: Option<ContextSnapshot>,
    /// The file with the key by which gateways know this server.
    pub device_key: PathBuf,
}

/// An address fit to be shown: its user and its query may be secret.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

pub(crate) fn url(setting: &str) -> Result<Url, Failure> {
    Url::parse(setting).map_err(|error| unusable("url", error))
}

pub(crate) fn headers(setting: &Environment) -> Result<HeaderMap, Failure> {
    let header = |(name, value): (&str, &str)| {
        let both = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        both.ok_or_else(|| unusable("headers", format!("{name:?} is not a valid header")))
    };
    setting.iter().map(header).collect()
}

pub(crate) fn unusable(setting: &str, why: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Configuration, format!("The setting {setting} cannot be used: {why}"))
}

/// The innermost cause, which says what happened and does not quote the address.
pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

pub(crate) fn prepare_tls() {
    // This fails only if there is a provider already.
    #[expect(deprecated, reason = "the post-quantum provider takes minutes more to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The entry file of the agent's instructions. Its other files and its skills stay here.
pub(crate) fn instructions(context: &RunContext) -> Result<Option<String>, Failure> {
    context.kit.instructions.as_ref().map(fs::read_to_string).transpose().map_err(|error| {
        Failure::new(FailureKind::Transient, format!("Cannot read the instructions: {error}"))
    })
}

/// Resolves once the agent has had all of its time to confirm a stop.
pub(crate) async fn grace_is_over(host: &dyn Host) {
    host.stopping().await;
    tokio::time::sleep(host.grace()).await;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_shown_without_what_may_be_secret() {
        let whole = url("wss://key@agent.test:8443/hook?token=key#key").unwrap();
        assert_eq!(shown(&whole), "wss://agent.test:8443/hook");
    }

    #[test]
    fn a_bad_header_is_named_and_its_value_is_not() {
        let failure = headers(&[("X-Key", "one\ntwo")].into_iter().collect()).unwrap_err();
        assert!(failure.message.contains("X-Key") && !failure.message.contains("two"));
    }
}
