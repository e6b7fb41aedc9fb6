//! Requests to an agent's endpoint: signed, limited in time and size, and sent again if that may help.

use std::fmt;
use std::time::{Duration, SystemTime};

use bulldog_model::adapter::{HttpMode, HttpOptions};
use bulldog_model::environment::Variable;
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::signature::{self, SigningKey};
use bulldog_model::time::{Timestamp, retry_after};
use reqwest::header::{CONTENT_TYPE, HeaderMap, RETRY_AFTER};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url, redirect};
use tokio::time::sleep;

use crate::remote::{self, root_cause, shown, unusable};
use crate::{Check, Host, transcript};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const REPORTING_TIMEOUT: Duration = Duration::from_secs(30);
/// A plain endpoint may do all of its work before it replies.
const PLAIN_TIMEOUT: Duration = Duration::from_secs(60 * 60);
const RESEND_PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
/// A longer Retry-After is waited out in the queue, where it holds no lock.
const PAUSE_MAX: Duration = Duration::from_secs(30);
const REPLY_MAX: usize = 1 << 20;

pub struct Endpoint {
    client: Client,
    url: Url,
    method: Method,
    headers: HeaderMap,
    key: Option<SigningKey>,
}

/// A request that got no 2xx.
pub struct Miss {
    pub failure: Failure,
    /// How long the endpoint asked to be left alone.
    pub retry_after: Option<Duration>,
    /// The agent may have taken the request all the same.
    in_doubt: bool,
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.method, shown(&self.url))
    }
}

impl Endpoint {
    pub fn new(options: &HttpOptions) -> Result<Self, Failure> {
        let url = remote::url(&options.url)?;
        let method = options.method.as_deref().unwrap_or("POST").to_uppercase();
        let secret = options.signing_secret.as_ref().and_then(Variable::plain);
        let key = secret.map(SigningKey::new).transpose();
        Ok(Self {
            client: client(&url, options)?,
            method: method.parse().map_err(|error| unusable("method", error))?,
            headers: remote::headers(&options.headers)?,
            key: key.map_err(|error| unusable("signingSecret", error))?,
            url,
        })
    }

    /// Sends `body` until it gets a 2xx or a failure that a resend would not mend. Before and
    /// after each attempt, `may_have_it` is told whether the agent may have taken any so far.
    pub async fn deliver(
        &self,
        id: &str,
        body: &str,
        host: &dyn Host,
        may_have_it: impl Fn(bool),
    ) -> Result<Response, Failure> {
        let (mut pauses, mut in_doubt) = (RESEND_PAUSES.into_iter(), false);
        loop {
            may_have_it(true);
            let request = self.client.request(self.method.clone(), self.url.clone());
            let request = request.header(CONTENT_TYPE, "application/json").body(body.to_owned());
            let miss = match send(self.signed(request, id, body), self).await {
                Ok(response) => return Ok(response),
                Err(miss) => miss,
            };
            in_doubt |= miss.in_doubt;
            may_have_it(in_doubt);
            let pause = pauses.next().map(|usual| miss.retry_after.unwrap_or(usual));
            let is_passing = miss.failure.kind == FailureKind::Transient;
            let Some(pause) = pause.filter(|pause| is_passing && *pause <= PAUSE_MAX) else {
                let retry_at = miss.retry_after.map(|wait| now() + wait);
                return Err(Failure { retry_at, ..miss.failure });
            };
            let said = miss.failure.message;
            host.transcribe(transcript::notice(&format!("{said}. Sending again in {pause:?}")));
            sleep(pause).await;
        }
    }

    /// The agent chose this URL, so another origin gets none of the endpoint's credentials.
    pub async fn poll(&self, url: &Url, id: &str) -> Result<Response, Miss> {
        let mut request = self.client.get(url.clone());
        if url.origin() == self.url.origin() {
            request = self.signed(request, id, "");
        }
        send(request, &format!("GET {}", shown(url))).await
    }

    /// OPTIONS is the one request that asks an endpoint for nothing. Any answer shows it is there.
    pub async fn check(&self) -> Check {
        let request = self.client.request(Method::OPTIONS, self.url.clone());
        let address = shown(&self.url);
        match request.timeout(CONNECT_TIMEOUT).send().await {
            Ok(reply) if reply.status().is_redirection() => {
                Check::warn("endpoint", format!("{address} redirects, which a run does not follow"))
            }
            Ok(_) => Check::pass("endpoint", format!("{address} answers")),
            Err(error) => {
                let detail = Miss::unanswered(&address, error).failure.message;
                Check::fail("endpoint", detail, "start the agent, or correct `url`")
            }
        }
    }

    fn signed(&self, request: RequestBuilder, id: &str, body: &str) -> RequestBuilder {
        let signature = signature::headers(self.key.as_ref(), id, now(), body.as_bytes());
        let request = request.headers(self.headers.clone());
        signature.into_iter().fold(request, |request, (name, value)| request.header(name, value))
    }
}

fn client(url: &Url, options: &HttpOptions) -> Result<Client, Failure> {
    remote::prepare_tls();
    let reply_timeout = match (options.timeout_ms, options.mode) {
        (Some(own @ 1..), _) => Duration::from_millis(own.into()),
        (_, Some(HttpMode::Reporting)) => REPORTING_TIMEOUT,
        (_, Some(HttpMode::Plain) | None) => PLAIN_TIMEOUT,
    };
    let mut client = Client::builder()
        .redirect(redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(reply_timeout);
    // A proxy cannot reach this machine's loopback.
    if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
        client = client.no_proxy();
    }
    // An idle connection that the agent has just closed would fail the next request.
    client.pool_max_idle_per_host(0).build().map_err(|error| {
        let message = format!("Cannot set up HTTP: {}", root_cause(&error));
        Failure::new(FailureKind::Configuration, message)
    })
}

/// A refusal's body is never read, since it may repeat the request's credentials.
async fn send(request: RequestBuilder, name: &dyn fmt::Display) -> Result<Response, Miss> {
    match request.send().await {
        Ok(response) if response.status().is_success() => Ok(response),
        Ok(response) => Err(Miss::refused(name, response.status(), response.headers())),
        Err(error) => Err(Miss::unanswered(name, error)),
    }
}

/// A reply's body, or what is wrong with it.
pub async fn read(mut response: Response) -> Result<String, String> {
    let mut body = Vec::new();
    while let Some(more) = response.chunk().await.map_err(|it| root_cause(&it.without_url()))? {
        if body.len() + more.len() > REPLY_MAX {
            return Err(format!("it is longer than {REPLY_MAX} bytes"));
        }
        body.extend(more);
    }
    String::from_utf8(body).map_err(|error| error.to_string())
}

impl Miss {
    fn refused(name: &dyn fmt::Display, status: StatusCode, headers: &HeaderMap) -> Self {
        let kind = match status.as_u16() {
            408 | 429 | 500.. => FailureKind::Transient,
            300..=399 | 401 | 403..=405 => FailureKind::Configuration,
            _ => FailureKind::Crash,
        };
        let more = if status.is_redirection() { ", and redirects are not followed" } else { "" };
        let asked = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        Self {
            failure: Failure::new(kind, format!("{name} answered {status}{more}")),
            retry_after: asked.and_then(|value| retry_after(value, SystemTime::now())),
            // These come from a proxy, which has lost sight of the agent.
            in_doubt: matches!(status, StatusCode::BAD_GATEWAY | StatusCode::GATEWAY_TIMEOUT),
        }
    }

    fn unanswered(name: &dyn fmt::Display, error: reqwest::Error) -> Self {
        let (in_doubt, timed_out) = (!error.is_connect(), error.is_timeout());
        let cause = root_cause(&error.without_url());
        let (kind, what) = match (in_doubt, timed_out) {
            (false, _) => (FailureKind::Transient, format!("cannot be reached: {cause}")),
            (true, false) => (FailureKind::Transient, format!("gave no answer: {cause}")),
            (true, true) => (FailureKind::Timeout, "did not answer in time".to_owned()),
        };
        Self { failure: Failure::new(kind, format!("{name} {what}")), retry_after: None, in_doubt }
    }
}

fn now() -> Timestamp {
    SystemTime::now().into()
}
