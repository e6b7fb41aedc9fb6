//! One caller of the HTTP API.

use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::{PATIENCE, Record};

/// Paths are relative to `/api`. The verbs require success; [`Api::send`] requires nothing.
#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: Option<String>,
    pub(super) headers: Vec<(&'static str, String)>,
    client: Client,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// The JSON, or the text if it is not JSON.
    pub body: Value,
    /// The method and path that it answers.
    pub request: String,
}

pub(super) fn client() -> Client {
    // Only the first call in a process installs it.
    #[expect(deprecated, reason = "the tests speak only plain HTTP")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // Reading the system's certificates would cost more than most tests' requests.
    Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap()
}

impl Api {
    /// A caller with no token.
    pub fn new(url: &str) -> Self {
        Self { url: url.to_owned(), token: None, headers: Vec::new(), client: client() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self { token: Some(token.to_owned()), ..self.clone() }
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut api = self.clone();
        api.headers.push((name, value.to_owned()));
        api
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, Value::Null).ok()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.send("POST", path, body).ok()
    }

    #[track_caller]
    pub fn patch(&self, path: &str, body: Value) -> Value {
        self.send("PATCH", path, body).ok()
    }

    /// A null body is not sent.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: Value) -> Reply {
        self.try_send(method, path, body).unwrap()
    }

    /// For a server that may not be there.
    pub fn try_send(&self, method: &str, path: &str, body: Value) -> reqwest::Result<Reply> {
        let request = self.request(method, path);
        Reply::to(if body.is_null() { request } else { request.json(&body) }, method, path)
    }

    #[track_caller]
    pub fn send_bytes(&self, method: &str, path: &str, kind: &str, body: Vec<u8>) -> Reply {
        let request = self.request(method, path).header("Content-Type", kind).body(body);
        Reply::to(request, method, path).unwrap()
    }

    #[track_caller]
    pub fn upload(&self, path: &str, filename: &str, content: &str) -> Reply {
        let form = format!(
            "--edge\r\nContent-Disposition: form-data; name=\"file\"; filename=\"{filename}\"\r\n\
             Content-Type: text/plain\r\n\r\n{content}\r\n--edge--\r\n"
        );
        self.send_bytes("POST", path, "multipart/form-data; boundary=edge", form.into())
    }

    /// A path outside `/api`.
    #[track_caller]
    pub fn page(&self, path: &str) -> Reply {
        let request = self.client.get(format!("{}{path}", self.url));
        Reply::to(self.token.iter().fold(request, RequestBuilder::bearer_auth), "GET", path)
            .unwrap()
    }

    /// Every page of a list.
    #[track_caller]
    pub fn get_all(&self, path: &str) -> Value {
        let joint = if path.contains('?') { '&' } else { '?' };
        let (mut items, mut offset) = (Vec::new(), Some("0".to_owned()));
        while let Some(at) = offset {
            let page = self.send("GET", &format!("{path}{joint}offset={at}"), Value::Null);
            offset = page.header("Bulldog-Next-Offset").map(str::to_owned);
            items.extend_from_slice(page.ok().items());
        }
        Value::Array(items)
    }

    fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let url = format!("{}/api{path}", self.url);
        let request = self.client.request(method.parse().unwrap(), url);
        let request = self.token.iter().fold(request, RequestBuilder::bearer_auth);
        self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value))
    }
}

impl Reply {
    fn to(request: RequestBuilder, method: &str, path: &str) -> reqwest::Result<Self> {
        let response = request.send()?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text()?;
        let body = serde_json::from_str(&text).unwrap_or(Value::String(text));
        Ok(Self { status, headers, body, request: format!("{method} {path}") })
    }

    pub fn is_ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.is_ok(), "{self}");
        self.body
    }

    /// Requires this refusal, with a cause and a hint.
    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> Value {
        assert_eq!((self.status, &self.body["code"]), (status, &json!(code)), "{self}");
        for field in ["error", "hint"] {
            assert!(self.body[field].as_str().is_some_and(|text| !text.is_empty()), "{self}");
        }
        self.body
    }
}

impl std::fmt::Display for Reply {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            out,
            "{:.300} answered {}: {:.2000}",
            self.request,
            self.status,
            self.body.to_string()
        )
    }
}
