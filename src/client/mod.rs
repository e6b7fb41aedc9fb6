//! The HTTP client through which every command reaches the server.

mod endpoint;
mod login;
mod names;
mod records;
mod reference;

use std::time::{Duration, Instant};

use bulldog_api::mcp;
use reqwest::{Method, StatusCode};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use uuid::Uuid;

pub use self::login::Login;
pub use self::records::{Owner, Roster};
pub use self::{endpoint::Endpoint, reference::IssueRef};
use crate::error::{Error, Explain, Result};
use crate::{interrupt, terminal};

/// How long a restart of the server is waited out. Coding tools end a command after two minutes.
const RESTART: Duration = Duration::from_secs(90);
const RETRY_EVERY: Duration = Duration::from_millis(200);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The server itself waits up to 30 seconds for a run to stop.
const REPLY_TIMEOUT: Duration = Duration::from_secs(45);

#[derive(Clone)]
pub struct Client {
    http: reqwest::blocking::Client,
    endpoint: Endpoint,
    /// The company that the user named.
    company: Option<String>,
    patience: Duration,
    reply_timeout: Duration,
}

pub type Query<'a> = &'a [(&'a str, String)];

/// Lists of runs leave checks and merges out unless they are asked for.
pub fn with_jobs() -> (&'static str, String) {
    ("jobs", true.to_string())
}

pub struct Page<T> {
    pub items: Vec<T>,
    pub next_offset: Option<u64>,
}

struct Request<'a> {
    method: Method,
    /// From the server's root.
    path: String,
    query: Query<'a>,
    body: Option<Value>,
    /// The same for every attempt, so that a write takes effect once.
    idempotency_key: Uuid,
}

struct Reply {
    status: StatusCode,
    next_offset: Option<u64>,
    body: Vec<u8>,
}

enum Attempt {
    Answered(Reply),
    Unanswered(Error),
}

pub fn install_tls() {
    // This fails only if there is a provider already.
    #[expect(deprecated, reason = "the post-quantum provider takes minutes more to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// It follows no redirect, so a token goes only where it was meant to.
pub fn http(uses_tls: bool) -> Result<reqwest::blocking::Client> {
    install_tls();
    // A proxy cannot reach this machine's loopback, and has no business with the token.
    let mut http = reqwest::blocking::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    if !uses_tls {
        // Reading the system's certificates would take longer than the command.
        http = http.tls_certs_only([]);
    }
    http.build().explain("cannot set up HTTP", "check the system's certificates")
}

impl Client {
    pub fn new(endpoint: Endpoint, company: Option<String>) -> Result<Self> {
        let http = http(endpoint.uses_tls())?;
        let patience = if endpoint.has_key() { RESTART } else { Duration::ZERO };
        Ok(Self { http, endpoint, company, patience, reply_timeout: REPLY_TIMEOUT })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// One for work that grows with the size of a company.
    pub fn unhurried(&self) -> Self {
        self.waiting(Duration::from_mins(30))
    }

    /// One that waits out a restart of the server, as an agent's always does.
    pub fn patient(&self) -> Self {
        Self { patience: RESTART, ..self.clone() }
    }

    /// One for a request that is known to take the server long.
    pub fn waiting(&self, reply_timeout: Duration) -> Self {
        Self { reply_timeout, ..self.clone() }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.get_with(path, &[])
    }

    pub fn get_with<T: DeserializeOwned>(&self, path: &str, query: Query<'_>) -> Result<T> {
        self.send(&Request { query, ..Request::new(Method::GET, path) })?.read()
    }

    pub fn page<T: DeserializeOwned>(&self, path: &str, query: Query<'_>) -> Result<Page<T>> {
        let reply = self.send(&Request { query, ..Request::new(Method::GET, path) })?;
        Ok(Page { next_offset: reply.next_offset, items: reply.read()? })
    }

    /// An answer that is not JSON.
    pub fn bytes(&self, path: &str, query: Query<'_>) -> Result<Vec<u8>> {
        Ok(self.send(&Request { query, ..Request::new(Method::GET, path) })?.accepted()?.body)
    }

    /// Every page of a list.
    pub fn all<T: DeserializeOwned>(&self, path: &str, query: Query<'_>) -> Result<Vec<T>> {
        let (mut items, mut offset) = (Vec::new(), Some(0));
        while let Some(at) = offset {
            let page = self.page(path, &[query, &[("offset", at.to_string())]].concat())?;
            items.extend(page.items);
            offset = page.next_offset.filter(|next| *next > at);
        }
        Ok(items)
    }

    /// A POST that has nothing to say beyond its path.
    pub fn act<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.post(path, &serde_json::Map::new())
    }

    pub fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.write(Method::POST, path, body)
    }

    pub fn patch<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.write(Method::PATCH, path, body)
    }

    pub fn put<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.write(Method::PUT, path, body)
    }

    pub fn delete<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(&Request::new(Method::DELETE, path))?.read()
    }

    /// A DELETE whose answer has no body.
    pub fn remove(&self, path: &str) -> Result {
        self.send(&Request::new(Method::DELETE, path))?.accepted().map(drop)
    }

    pub fn mcp<T: DeserializeOwned>(&self, within: mcp::Defaults, message: Value) -> Result<T> {
        let ids = [
            ("companyId", within.company_id.map(|id| id.0)),
            ("projectId", within.project_id.map(|id| id.0)),
        ];
        let query: Vec<_> =
            ids.into_iter().filter_map(|(name, id)| Some((name, id?.to_string()))).collect();
        let (path, body) = (mcp::PATH.to_owned(), Some(message));
        self.send(&Request { path, query: &query, body, ..Request::new(Method::POST, "") })?.read()
    }

    fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        let body = serde_json::to_value(body).explain("cannot send this", "check the arguments")?;
        self.send(&Request { body: Some(body), ..Request::new(method, path) })?.read()
    }

    fn send(&self, request: &Request<'_>) -> Result<Reply> {
        let (began, mut told) = (Instant::now(), false);
        loop {
            let silence = match self.attempt(request)? {
                Attempt::Answered(reply) => return Ok(reply),
                Attempt::Unanswered(silence) => silence,
            };
            if began.elapsed() >= self.patience {
                return Err(silence);
            }
            if !std::mem::replace(&mut told, true) {
                terminal::remark("The server does not answer. Waiting for it to come back.");
            }
            interrupt::pause(RETRY_EVERY)?;
        }
    }

    fn attempt(&self, request: &Request<'_>) -> Result<Attempt> {
        // Asked each time, since a restarted server may listen elsewhere.
        let url = match self.endpoint.url() {
            Ok(url) => url,
            Err(absent) => return Ok(Attempt::Unanswered(absent)),
        };
        let reply = self.http.execute(self.build(&url, request)?).and_then(Reply::receive);
        let failure = format!("no answer from the server at {url}");
        let reply = reply.map_err(reqwest::Error::without_url);
        Ok(match reply.explain(failure, self.endpoint.when_silent()) {
            // Its storage is away, or a proxy in front of it is answering in its place.
            Ok(reply) if matches!(reply.status.as_u16(), 502..=504) => {
                Attempt::Unanswered(reply.error())
            }
            Ok(reply) => Attempt::Answered(reply),
            Err(silence) => Attempt::Unanswered(silence),
        })
    }

    fn build(&self, url: &str, request: &Request<'_>) -> Result<reqwest::blocking::Request> {
        let url = format!("{url}{}", request.path);
        let mut call = self.http.request(request.method.clone(), url).query(request.query);
        call = call.timeout(self.reply_timeout);
        // MCP insists on both, though the answer is always JSON.
        call = call.header("Accept", "application/json, text/event-stream");
        if let Some(key) = self.endpoint.key()? {
            call = call.bearer_auth(key.token);
            if let Some(run) = key.run {
                call = call.header("X-Paperclip-Run-Id", run.to_string());
            }
        }
        if request.method != Method::GET {
            call = call.header("Idempotency-Key", request.idempotency_key.to_string());
        }
        if let Some(body) = &request.body {
            call = call.json(body);
        }
        call.build().explain("cannot make the request", endpoint::CHECK_VARIABLES)
    }
}

impl Request<'_> {
    fn new(method: Method, path: &str) -> Self {
        let path = format!("/api{path}");
        Self { method, path, query: &[], body: None, idempotency_key: Uuid::new_v4() }
    }
}

impl Reply {
    fn receive(response: reqwest::blocking::Response) -> reqwest::Result<Self> {
        let status = response.status();
        let next = response.headers().get("Bulldog-Next-Offset");
        let next_offset = next.and_then(|next| next.to_str().ok()?.parse().ok());
        Ok(Self { status, next_offset, body: response.bytes()?.into() })
    }

    fn accepted(self) -> Result<Self> {
        if self.status.is_success() { Ok(self) } else { Err(self.error()) }
    }

    fn read<T: DeserializeOwned>(self) -> Result<T> {
        self.accepted()?.decode()
    }

    fn error(&self) -> Error {
        self.decode().map_or_else(|unreadable| unreadable, Error::Refused)
    }

    fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).explain(
            format!("cannot read the server's answer ({})", self.status),
            "check that the server is Bulldog, and of this command's version",
        )
    }
}
