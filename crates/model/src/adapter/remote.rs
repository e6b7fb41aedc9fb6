//! The settings of adapters that call an agent over the network. A field's comment is its help text.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Settings;
use crate::environment::{Environment, Variable};
use crate::{refusal::Refusal, signature::SigningKey, text, words};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct HttpOptions {
    /// The endpoint, with http or https.
    pub url: String,
    /// The request's method. The default is POST.
    pub method: Option<String>,
    /// More headers, plain or bound to secrets.
    #[schema(value_type = Object)]
    pub headers: Environment,
    /// Fields to add to the request's body.
    #[schema(value_type = Object)]
    pub payload_template: Settings,
    /// The longest wait for one reply, in milliseconds.
    pub timeout_ms: Option<u32>,
    /// With `reporting`, 202 means accepted, and the run goes on until the agent reports its end.
    #[schema(inline)]
    pub mode: Option<HttpMode>,
    /// How long the agent has for its work, in seconds.
    pub deadline_sec: Option<u32>,
    /// The time between two requests to the status URL, in seconds.
    pub poll_sec: Option<u32>,
    /// The key with which requests are signed.
    #[schema(value_type = Option<String>, format = Password)]
    pub signing_secret: Option<Variable>,
}

impl HttpOptions {
    /// A key that is bound to a secret is checked only once that is opened.
    pub(super) fn check(&self) -> Result<(), Refusal> {
        if self.method.as_ref().is_some_and(|it| !it.chars().all(|it| it.is_ascii_alphabetic())) {
            return Err(Refusal::invalid(
                "adapter_config.method",
                "must be one such as POST or PUT",
            ));
        }
        let key = self.signing_secret.as_ref().and_then(Variable::plain).map(SigningKey::new);
        let key = key.transpose().map(drop);
        key.map_err(|why| Refusal::invalid("adapter_config.signingSecret", why.to_string()))
    }
}

words! {
    pub enum HttpMode { Plain, Reporting }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct OpenclawOptions {
    /// The gateway, with ws or wss.
    pub url: String,
    /// More headers, plain or bound to secrets.
    #[schema(value_type = Object)]
    pub headers: Environment,
    /// The gateway's token.
    #[schema(value_type = Option<String>, format = Password)]
    pub auth_token: Option<Variable>,
    /// The gateway's password, if it has no token.
    #[schema(value_type = Option<String>, format = Password)]
    pub password: Option<Variable>,
    /// The default is gateway-client.
    pub client_id: Option<String>,
    /// The default is backend.
    pub client_mode: Option<String>,
    /// The default is operator.
    pub role: Option<String>,
    /// The default is operator.admin.
    pub scopes: Vec<String>,
    /// Connects without a device identity.
    pub disable_device_auth: Option<bool>,
    /// Approves this device's first pairing request with the token. On unless set to false.
    pub auto_pair_on_first_connect: Option<bool>,
    /// Fields to add to the `agent` request.
    #[schema(value_type = Object)]
    pub payload_template: Settings,
    /// Which runs share a conversation. The default is those of one issue.
    #[schema(inline)]
    pub session_key_strategy: Option<SessionKeyStrategy>,
    /// The conversation's name, for the fixed strategy.
    pub session_key: Option<String>,
    /// Bulldog's address as the agent reaches it, in place of the public URL.
    pub paperclip_api_url: Option<String>,
}

words! {
    pub enum SessionKeyStrategy { Issue, Fixed, Run }
}

/// An address that Bulldog will call. It is shown to people, so it must hold no password.
pub fn check_url(field: &'static str, address: &str, schemes: [&str; 2]) -> Result<(), Refusal> {
    let problem = match url::Url::parse(address) {
        _ if address.is_empty() => "is required".to_owned(),
        _ if address.len() > 2 * text::LINE_MAX => format!("is over {} bytes", 2 * text::LINE_MAX),
        Err(error) => format!("is not a URL: {error}"),
        Ok(url) if !schemes.contains(&url.scheme()) => {
            format!("must start with {}:// or {}://", schemes[0], schemes[1])
        }
        Ok(url) if url.password().is_some() => {
            "must not hold a password; send it in a header".to_owned()
        }
        Ok(_) => return Ok(()),
    };
    Err(Refusal::invalid(field, problem))
}
