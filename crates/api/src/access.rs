//! From a request's headers to a credential. Whether it is valid is for `control` to say.

use std::net::IpAddr;

use axum::extract::FromRequestParts;
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, UPGRADE};
use axum::http::{HeaderMap, request::Parts, uri::Authority};
use bulldog_control::Credential;
use bulldog_model::{id::RunId, refusal::Refusal};

use crate::call::Call;
use crate::error::{ApiError, Result};

pub const RUN_HEADER: &str = "X-Paperclip-Run-Id";

/// A run header that cannot be read is left for [`named_run`] to refuse, once the token is known
/// to be good.
pub fn credential(request: &Parts, trust_local: bool) -> Result<Credential> {
    match token(request)? {
        Some(token) => {
            Ok(Credential::Bearer { token, run: named_run(&request.headers).unwrap_or_default() })
        }
        None if !trust_local => Err(Refusal::Unauthenticated.into()),
        None if is_local(&request.headers) => Ok(Credential::Operator),
        None => Err(ApiError::UntrustedOrigin),
    }
}

fn token(request: &Parts) -> Result<Option<String>, Refusal> {
    let mut sent = request.headers.get_all(AUTHORIZATION).iter();
    let Some(header) = sent.next() else { return Ok(token_in_url(request)) };
    let token = header.to_str().ok().and_then(bearer).filter(|_| sent.next().is_none());
    token.map(Some).ok_or(Refusal::Unauthenticated)
}

/// The token in an `Authorization` header.
pub fn bearer(header: &str) -> Option<String> {
    let (scheme, token) = header.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}

/// A browser cannot set a header on a WebSocket.
fn token_in_url(request: &Parts) -> Option<String> {
    let query = request.uri.query().filter(|_| request.headers.contains_key(UPGRADE))?;
    let mut parameters = form_urlencoded::parse(query.as_bytes());
    parameters.find_map(|(name, value)| (name == "token").then(|| value.into_owned()))
}

/// An empty header is what a script sends outside a run, so it names none.
pub fn named_run(headers: &HeaderMap) -> Result<Option<RunId>> {
    let Some(header) = headers.get(RUN_HEADER).filter(|it| !it.is_empty()) else { return Ok(None) };
    let run = header.to_str().ok().and_then(|id| id.parse().ok());
    run.map(Some).ok_or_else(|| ApiError::malformed(RUN_HEADER, "must be a UUID"))
}

/// Where links lead: the server's public URL, or else the address at which the caller reached it.
pub struct PublicUrl(pub String);

impl<S: Sync> FromRequestParts<S> for PublicUrl {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let stated =
            Call::from_request_parts(parts, state).await?.control.config().public_url.clone();
        let reached = || Some(format!("http://{}", parts.headers.get(HOST)?.to_str().ok()?));
        stated.or_else(reached).map(Self).ok_or_else(|| ApiError::malformed("Host", "is required"))
    }
}

/// `Host` keeps out a site whose name was pointed at loopback, and `Origin` every other site.
pub fn is_local(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(HOST).and_then(|host| host.to_str().ok()) else { return false };
    let own_origin = format!("http://{host}");
    is_loopback(host) && headers.get_all(ORIGIN).iter().all(|origin| *origin == *own_origin)
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    let loopback = name.eq_ignore_ascii_case("localhost")
        || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    loopback && !host.contains('@')
}

#[cfg(test)]
mod tests {
    use axum::http::Request;

    use super::*;

    /// The token, `board`, or the status of the refusal.
    fn caller(uri: &str, headers: &[(&str, &str)], trust_local: bool) -> String {
        let with = |request: axum::http::request::Builder, &(name, value): &(&str, &str)| {
            request.header(name, value.as_bytes())
        };
        let request = headers.iter().fold(Request::get(uri), with).body(()).unwrap();
        match credential(&request.into_parts().0, trust_local) {
            Ok(Credential::Bearer { token, .. }) => token,
            Ok(Credential::Operator) => "board".to_owned(),
            Ok(Credential::System) => "system".to_owned(),
            Err(error) => error.response(false).status().as_str().to_owned(),
        }
    }

    const LOCAL: (&str, &str) = ("host", "127.0.0.1:3100");

    #[test]
    fn loopback_alone_grants_nothing() {
        assert_eq!(caller("/", &[LOCAL], false), "401");
    }

    #[test]
    fn a_malformed_authorization_header_is_never_the_board() {
        for value in ["", "Bearer", "abc", "Basic abc", "Bearér abc"] {
            assert_eq!(caller("/", &[LOCAL, ("authorization", value)], true), "401", "{value}");
        }
        let twice = [LOCAL, ("authorization", "Bearer a"), ("authorization", "Bearer b")];
        assert_eq!(caller("/", &twice, true), "401");
        assert_eq!(caller("/", &[LOCAL, ("authorization", "bearer  abc")], true), "abc");
    }

    #[test]
    fn local_trust_needs_a_loopback_host_and_the_same_origin() {
        for (host, origin, want) in [
            ("127.0.0.1:3100", None, "board"),
            ("LocalHost", None, "board"),
            ("[::1]:3100", Some("http://[::1]:3100"), "board"),
            ("127.0.0.1:3100", Some("http://127.0.0.1:8080"), "403"),
            ("127.0.0.1:3100", Some("https://example.test"), "403"),
            ("127.0.0.1:3100", Some("null"), "403"),
            ("example.test:3100", Some("http://example.test:3100"), "403"),
            ("localhost.example.test", None, "403"),
            ("example.test@localhost", None, "403"),
        ] {
            let mut headers = vec![("host", host)];
            headers.extend(origin.map(|origin| ("origin", origin)));
            assert_eq!(caller("/", &headers, true), want, "{host} from {origin:?}");
        }
        assert_eq!(caller("/", &[], true), "403");
    }

    #[test]
    fn only_a_websocket_may_carry_its_token_in_the_url() {
        assert_eq!(caller("/?token=abc", &[("upgrade", "websocket")], false), "abc");
        assert_eq!(caller("/?token=abc", &[], false), "401");
    }
}
