//! Requests to a Paperclip, and what its refusals mean.

use std::time::Duration;

use bulldog_model::text;
use reqwest::blocking::RequestBuilder;
use reqwest::{StatusCode, Url, header};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::TOKEN_VARIABLE;
use crate::client;
use crate::error::{Error, Explain, Result};

/// An export can fetch skills from the network before it answers.
const REPLY_TIMEOUT: Duration = Duration::from_secs(300);
const VERSION_HINT: &str = "Bulldog reads Paperclip 2026.916.1; upgrade an older one first";

pub struct Source {
    http: reqwest::blocking::Client,
    /// With no slash at its end.
    origin: String,
    token: Option<String>,
    needs_token: bool,
}

struct Reply {
    status: StatusCode,
    location: Option<String>,
    /// Null if it is not JSON.
    body: Value,
}

/// Only the origin counts, so the address of any of Paperclip's pages will do.
pub fn address(typed: &str) -> Result<Url, &'static str> {
    let url = Url::parse(typed.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("expected an address such as http://127.0.0.1:3100")
}

/// Judges by the answer of `/api/health`, in which Bulldog has no such field.
pub fn is_paperclip(health: &Value) -> bool {
    health.get("bootstrapStatus").is_some()
}

impl Source {
    /// Makes sure that it is a Paperclip, before any token is sent to it.
    pub fn find(address: &Url) -> Result<Self> {
        let origin = address.origin().ascii_serialization();
        let http = client::http(address.scheme() == "https")?;
        let source = Self { http, origin, token: None, needs_token: false };
        let Reply { status, location, body } =
            source.send(source.http.get(source.url("/health")))?;
        if is_paperclip(&body) {
            return Ok(Self { needs_token: body["deploymentMode"] != "local_trusted", ..source });
        }
        let answer = match location {
            Some(elsewhere) => format!("redirects to {elsewhere}"),
            None if status.is_success() => "answers as something else".to_owned(),
            None => format!("answers {}", refusal(status, &body)),
        };
        Err(Error::new(
            format!("no working Paperclip is at {}: /api/health {answer}", source.origin),
            "give the address at which you open Paperclip in a browser",
        ))
    }

    pub fn needs_token(&self) -> bool {
        self.needs_token
    }

    pub fn use_token(&mut self, token: &str) {
        self.token = Some(token.trim().to_owned());
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.get_with(path, &[])
    }

    pub fn get_with<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        self.read(path, self.http.get(self.url(path)).query(query))
    }

    pub fn export<T: DeserializeOwned>(&self, company: &str, request: &Value) -> Result<T> {
        let path = format!("/companies/{company}/export");
        self.read(&path, self.http.post(self.url(&path)).json(request))
    }

    fn url(&self, path: &str) -> String {
        format!("{}/api{path}", self.origin)
    }

    fn read<T: DeserializeOwned>(&self, path: &str, request: RequestBuilder) -> Result<T> {
        let Reply { status, mut body, .. } = self.send(request)?;
        if !status.is_success() {
            let hint = match status.as_u16() {
                401 | 403 => format!(
                    "set {TOKEN_VARIABLE} to a board token, which `paperclipai token board create` makes"
                ),
                404 => format!("if a record was just deleted, try again. {VERSION_HINT}"),
                _ => "see Paperclip's log, then try again; nothing was imported".to_owned(),
            };
            let answer = refusal(status, &body);
            return Err(Error::new(format!("Paperclip answers /api{path} with {answer}"), hint));
        }
        drop_nulls(&mut body);
        serde_json::from_value(body)
            .explain(format!("cannot read Paperclip's answer to /api{path}"), VERSION_HINT)
    }

    fn send(&self, request: RequestBuilder) -> Result<Reply> {
        let request = self.token.iter().fold(request, RequestBuilder::bearer_auth);
        let reply = request.timeout(REPLY_TIMEOUT).send().and_then(|response| {
            let location = response.headers().get(header::LOCATION);
            let location = location.and_then(|it| it.to_str().ok()).map(str::to_owned);
            let status = response.status();
            let body = serde_json::from_slice(&response.bytes()?).unwrap_or_default();
            Ok(Reply { status, location, body })
        });
        reply.map_err(reqwest::Error::without_url).explain(
            format!("no answer from Paperclip at {}", self.origin),
            "check the address, and that Paperclip is running; nothing was imported",
        )
    }
}

fn refusal(status: StatusCode, body: &Value) -> String {
    match body["error"].as_str() {
        Some(cause) => format!("{status}: {}", text::gist(cause, 300)),
        None => status.to_string(),
    }
}

/// Paperclip writes an unset list or object as null. Without those, a field's default covers it.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => fields.retain(|_, field| {
            drop_nulls(field);
            !field.is_null()
        }),
        _ => {}
    }
}
