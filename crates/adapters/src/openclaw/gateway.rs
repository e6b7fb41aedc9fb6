//! A connection to a gateway: the handshake, pairing, and frames in both directions.

use std::{fmt, path::Path, time::Duration};

use bulldog_model::adapter::OpenclawOptions;
use bulldog_model::environment::Variable;
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::text;
use futures_util::{SinkExt, StreamExt};
use reqwest::{Url, header::HeaderMap};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{net::TcpStream, time::timeout};
use tokio_tungstenite::tungstenite::{self, Message, client::IntoClientRequest};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use super::device::Device;
use super::frames::{Challenge, Frame, Hello, Refusal, Server};
use crate::remote::{self, root_cause, shown};

const PROTOCOL: u32 = 4;
const BACKEND: &str = "backend";
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(20);
/// A gateway sends a tick every 30 seconds, so a connection that is this quiet is dead.
const QUIET_MAX: Duration = Duration::from_secs(75);

pub struct Gateway<'a> {
    options: &'a OpenclawOptions,
    url: Url,
    headers: HeaderMap,
    pub device: Option<Device>,
}

pub struct Connection {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    pub server: Server,
}

/// Why there is no connection, or is none any more.
pub enum Trouble {
    Broken(String),
    Refused(Refusal),
}

impl From<tungstenite::Error> for Trouble {
    fn from(error: tungstenite::Error) -> Self {
        Self::Broken(root_cause(&error))
    }
}

impl From<serde_json::Error> for Trouble {
    fn from(_: serde_json::Error) -> Self {
        Self::Broken("it does not speak OpenClaw's protocol".to_owned())
    }
}

impl fmt::Display for Gateway<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "gateway {}", shown(&self.url))
    }
}

impl<'a> Gateway<'a> {
    pub fn new(options: &'a OpenclawOptions, device_key: &Path) -> Result<Self, Failure> {
        remote::prepare_tls();
        let has_device = options.disable_device_auth != Some(true);
        Ok(Self {
            options,
            url: remote::url(&options.url)?,
            headers: remote::headers(&options.headers)?,
            device: has_device.then(|| Device::kept_in(device_key)).transpose()?,
        })
    }

    /// Some of a request's fields are for this mode alone.
    pub fn is_backend(&self) -> bool {
        self.mode() == BACKEND
    }

    pub async fn connect(&self) -> Result<Connection, Trouble> {
        let attempt = timeout(HANDSHAKE_TIMEOUT, async {
            let first = self.greet(self.device.as_ref(), self.mode()).await;
            let request = first.as_ref().err().and_then(Trouble::pairing_request);
            match request.filter(|_| self.options.auto_pair_on_first_connect != Some(false)) {
                Some(request) if self.approve(request).await.is_ok() => {
                    self.greet(self.device.as_ref(), self.mode()).await
                }
                _ => first,
            }
        });
        attempt.await.map_err(|_| Trouble::Broken("it did not answer in time".to_owned()))?
    }

    pub fn failure(&self, trouble: Trouble) -> Failure {
        let (kind, what) = match (trouble.pairing_request(), &trouble) {
            (Some(request), _) => (
                FailureKind::Login,
                format!(
                    "has not paired this device: run `openclaw devices approve {request}` there"
                ),
            ),
            (None, Trouble::Broken(why)) => {
                (FailureKind::Transient, format!("is out of reach: {why}"))
            }
            (None, Trouble::Refused(refusal)) => {
                let kind = match (refusal.code.as_str(), refusal.details.code.as_str()) {
                    ("UNAVAILABLE", _) | (_, "AUTH_RATE_LIMITED") => FailureKind::Transient,
                    _ => FailureKind::Configuration,
                };
                (kind, format!("refused the connection: {}", refusal.message))
            }
        };
        Failure::new(kind, text::gist(&format!("The {self} {what}"), text::LINE_MAX))
    }

    /// It works only where the gateway trusts its token without a device.
    async fn approve(&self, request: &str) -> Result<Value, Trouble> {
        let mut connection = self.greet(None, BACKEND).await?;
        connection.ask("device.pair.approve", json!({"requestId": request})).await
    }

    async fn greet(&self, device: Option<&Device>, mode: &str) -> Result<Connection, Trouble> {
        let mut request = self.url.as_str().into_client_request()?;
        request.headers_mut().extend(self.headers.clone());
        let (socket, _) = connect_async(request).await?;
        let mut connection = Connection { socket, server: Server::default() };
        let challenge = loop {
            if let Frame::Event { event, payload } =
                serde_json::from_str(&connection.next().await?)?
                && event == "connect.challenge"
            {
                break Challenge::deserialize(payload)?;
            }
        };
        let hello = connection.ask("connect", self.introduction(device, mode, &challenge)).await?;
        Ok(Connection { server: Hello::deserialize(hello)?.server, ..connection })
    }

    fn introduction(&self, device: Option<&Device>, mode: &str, challenge: &Challenge) -> Value {
        let OpenclawOptions { client_id, role, scopes, auth_token, password, .. } = self.options;
        let client = client_id.as_deref().unwrap_or("gateway-client");
        let role = role.as_deref().unwrap_or("operator");
        let scopes = if scopes.is_empty() { &vec!["operator.admin".to_owned()] } else { scopes };
        let [token, password] =
            [auth_token, password].map(|it| it.as_ref().and_then(Variable::plain));
        let (platform, Challenge { nonce, ts }) = (std::env::consts::OS, challenge);
        let device = device.map(|device| {
            let (id, scopes, token) = (device.id(), scopes.join(","), token.unwrap_or_default());
            let claim =
                format!("v3|{id}|{client}|{mode}|{role}|{scopes}|{ts}|{token}|{nonce}|{platform}|");
            let (key, signature) = (device.public_key(), device.sign(&claim));
            json!({"id": id, "publicKey": key, "signature": signature, "signedAt": ts, "nonce": nonce})
        });
        let version = env!("CARGO_PKG_VERSION");
        without_nulls(json!({
            "minProtocol": PROTOCOL,
            "maxProtocol": PROTOCOL,
            "client": {"id": client, "version": version, "platform": platform, "mode": mode},
            "caps": ["tool-events"],
            "role": role,
            "scopes": scopes,
            "auth": without_nulls(json!({"token": token, "password": password})),
            "device": device,
        }))
    }

    fn mode(&self) -> &str {
        self.options.client_mode.as_deref().unwrap_or(BACKEND)
    }
}

/// The gateway refuses null where a field may be left out.
fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|it| it.retain(|_, value| !value.is_null()));
    object
}

impl Trouble {
    fn pairing_request(&self) -> Option<&str> {
        match self {
            Self::Refused(Refusal { details, .. }) if details.code == "PAIRING_REQUIRED" => {
                details.request_id.as_deref()
            }
            _ => None,
        }
    }
}

impl Connection {
    /// A request's id is its method, since no two of a kind are open at once.
    pub async fn send(&mut self, method: &str, params: &Value) -> Result<(), Trouble> {
        let request = json!({"type": "req", "id": method, "method": method, "params": params});
        Ok(self.socket.send(Message::text(request.to_string())).await?)
    }

    /// The next frame. It is safe to cancel.
    pub async fn next(&mut self) -> Result<String, Trouble> {
        loop {
            let message = timeout(QUIET_MAX, self.socket.next()).await;
            match message.map_err(|_| Trouble::Broken("it has fallen silent".to_owned()))? {
                Some(Ok(Message::Text(frame))) => return Ok(frame.to_string()),
                Some(Ok(Message::Close(_))) | None => {
                    return Err(Trouble::Broken("it closed the connection".to_owned()));
                }
                Some(other) => drop(other?),
            }
        }
    }

    /// For use before a run, as it drops all events up to the answer.
    pub async fn ask(&mut self, method: &str, params: Value) -> Result<Value, Trouble> {
        self.send(method, &params).await?;
        loop {
            if let Frame::Res(reply) = serde_json::from_str(&self.next().await?)? {
                return reply.error.map_or(Ok(reply.payload), |it| Err(Trouble::Refused(it)));
            }
        }
    }
}
