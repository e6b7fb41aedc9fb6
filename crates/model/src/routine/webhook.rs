//! Requests from outside: whether one is genuine, and what it says.

use std::ops::RangeInclusive;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::Sha256;

use crate::{refusal::Refusal, time::Timestamp, words};

/// The most bytes in a payload.
pub const PAYLOAD_MAX: usize = 1 << 20;
const REPLAY_WINDOW: RangeInclusive<u32> = 30..=86_400;

words! {
    #[derive(Default)]
    pub enum Signing { #[default] Bearer, HmacSha256, GithubHmac, None }
}

impl Signing {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Bearer => "On a webhook with a bearer token",
            Self::HmacSha256 => "On a signed webhook",
            Self::GithubHmac => "On a webhook from GitHub",
            Self::None => "On an unsigned webhook",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Webhook {
    pub signing: Signing,
    /// How far a signed timestamp may be from the server's clock.
    pub replay_window_sec: u32,
}

impl Default for Webhook {
    fn default() -> Self {
        Self { signing: Signing::default(), replay_window_sec: 300 }
    }
}

/// It may hold a secret, so it is not `Debug`.
#[derive(Clone, Default)]
pub struct WebhookRequest {
    pub bearer: Option<String>,
    /// In hex, with or without `sha256=`.
    pub signature: Option<String>,
    /// Unix seconds, as they were signed.
    pub timestamp: Option<String>,
    pub delivery_id: Option<String>,
    /// The sender is only testing the address.
    pub ping: bool,
    pub body: Vec<u8>,
}

impl Webhook {
    pub fn check(self) -> Result<Self, Refusal> {
        let problem = format!("must be {} to {}", REPLAY_WINDOW.start(), REPLAY_WINDOW.end());
        let fits = REPLAY_WINDOW.contains(&self.replay_window_sec);
        fits.then_some(self).ok_or(Refusal::invalid("replay_window_sec", problem))
    }

    /// Gives the signature in its one spelling, if this way of signing has one.
    pub fn verify(
        self,
        secret: &str,
        request: &WebhookRequest,
        now: Timestamp,
    ) -> Result<Option<String>, Refusal> {
        let refuse = Refusal::WebhookNotGenuine;
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes())
            .map_err(|_| refuse("cannot be checked"))?;
        let signed = match self.signing {
            Signing::None => return Ok(None),
            Signing::Bearer => {
                let token = request.bearer.as_ref().ok_or(refuse("has no bearer token"))?;
                // Their MACs can be compared in constant time.
                let wanted = mac.clone().chain_update(secret).finalize().into_bytes();
                let same = mac.chain_update(token).verify_slice(&wanted);
                return same.map(|()| None).map_err(|_| refuse("has the wrong token"));
            }
            Signing::GithubHmac => mac,
            Signing::HmacSha256 => {
                let sent = request.timestamp.as_deref().unwrap_or_default();
                let seconds: i64 =
                    sent.parse().map_err(|_| refuse("has no timestamp in Unix seconds"))?;
                if seconds.abs_diff(now.millis() / 1_000) > self.replay_window_sec.into() {
                    return Err(refuse("has a timestamp that is too far from the server's clock"));
                }
                mac.chain_update(sent).chain_update(".")
            }
        };
        let sent = request.signature.as_deref().ok_or(refuse("has no signature"))?;
        let sent = hex::decode(sent.strip_prefix("sha256=").unwrap_or(sent)).unwrap_or_default();
        let genuine = signed.chain_update(&request.body).verify_slice(&sent);
        genuine.map(|()| Some(hex::encode(sent))).map_err(|_| refuse("has the wrong signature"))
    }
}

impl WebhookRequest {
    /// JSON, or JSON in the form field `payload`, which is GitHub's default. All else is one string.
    pub fn payload(&self) -> Option<Value> {
        let body = self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body).trim_ascii();
        let in_form = || {
            let (_, json) =
                url::form_urlencoded::parse(body).find(|(name, _)| name == "payload")?;
            serde_json::from_str(&json).ok()
        };
        let as_text = || String::from_utf8_lossy(body).into();
        (!body.is_empty())
            .then(|| serde_json::from_slice(body).ok().or_else(in_form).unwrap_or_else(as_text))
    }
}
