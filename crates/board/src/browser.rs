//! What a request says about the browser that sent it: its cookies, and where it came from.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::extract::FromRequestParts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header, request::Parts};
use axum::response::{IntoResponse, Response};
use bulldog_control::{Control, Credential};
use cookie::{Cookie, SameSite};
use jiff::tz::TimeZone;
use maud::{Markup, html};

use crate::{Board, frame, guard::Submitted};

/// Sent by the board's own script, which deals with redirects and refusals itself.
const SCRIPT_HEADER: &str = "board-script";

pub fn posts_by_script(headers: &HeaderMap) -> bool {
    headers.get(SCRIPT_HEADER).is_some_and(|why| why == "form")
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Jar {
    Session,
    Flash,
    /// The prefix of the company that was chosen last.
    Company,
    Theme,
    /// Present while the single-key shortcuts are off.
    NoKeys,
}

#[derive(Clone)]
pub struct Browser {
    board: Arc<Board>,
    headers: HeaderMap,
    pub uri: Uri,
    pub submitted: Submitted,
}

impl FromRequestParts<Arc<Board>> for Browser {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, board: &Arc<Board>) -> Result<Self, Infallible> {
        Ok(Self {
            board: Arc::clone(board),
            headers: parts.headers.clone(),
            uri: parts.uri.clone(),
            submitted: parts.extensions.get().cloned().unwrap_or_default(),
        })
    }
}

impl Browser {
    pub fn control(&self) -> &Control {
        &self.board.control
    }

    pub fn files(&self) -> &bulldog_files::Files {
        &self.board.files
    }

    /// Whether a new agent can be given the sandbox. It blocks.
    pub fn can_confine(&self) -> bool {
        (self.board.can_confine)(&self.control().config().home)
    }

    pub fn credential(&self) -> Option<Credential> {
        let session =
            self.cookie(Jar::Session).map(|token| Credential::Bearer { token, run: None });
        session.or_else(|| (self.board.trusts)(&self.headers).then_some(Credential::Operator))
    }

    fn header(&self, name: header::HeaderName) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The server's address, for a link that is sent elsewhere.
    pub fn server(&self) -> String {
        let seen = || format!("http://{}", self.header(header::HOST).unwrap_or_default());
        self.control().config().public_url.clone().unwrap_or_else(seen)
    }

    /// Browsers share cookies between the ports of a host, and each port is another server.
    fn name_of(&self, jar: Jar) -> String {
        let port = self.header(header::HOST).and_then(|host| host.rsplit_once(':'));
        let port = port.and_then(|(_, port)| port.parse::<u16>().ok());
        format!("bulldog_{jar}{}", port.map(|port| format!("_{port}")).unwrap_or_default())
    }

    fn find(&self, name: &str) -> Option<String> {
        let lists = self.headers.get_all(header::COOKIE).iter().filter_map(|it| it.to_str().ok());
        let mut cookies = lists.flat_map(Cookie::split_parse_encoded).flatten();
        cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
    }

    pub fn cookie(&self, jar: Jar) -> Option<String> {
        self.find(&self.name_of(jar))
    }

    /// The script sets this cookie, so a first page is in UTC.
    pub fn zone(&self) -> TimeZone {
        self.find("zone").and_then(|name| TimeZone::get(&name).ok()).unwrap_or(TimeZone::UTC)
    }

    pub fn remember(&self, response: &mut Response, jar: Jar, value: &str, life: Duration) {
        let public_url = self.control().config().public_url.as_deref();
        let is_https = |url: Option<&str>| url.is_some_and(|url| url.starts_with("https:"));
        let on_public_host = public_url
            .and_then(|url| url.parse::<Uri>().ok())
            .is_some_and(|url| url.authority().map(|it| it.as_str()) == self.header(header::HOST));
        let cookie = Cookie::build((self.name_of(jar), value))
            .path("/")
            .http_only(true)
            // A link in a notification must arrive signed in.
            .same_site(SameSite::Lax)
            .secure(is_https(self.header(header::ORIGIN)) || on_public_host && is_https(public_url))
            .max_age(life.try_into().unwrap_or_default());
        if let Ok(value) = HeaderValue::try_from(cookie.build().encoded().to_string()) {
            response.headers_mut().append(header::SET_COOKIE, value);
        }
    }

    pub fn forget(&self, response: &mut Response, jar: Jar) {
        self.remember(response, jar, "", Duration::ZERO);
    }

    /// The page that the request came from.
    pub fn back(&self) -> Option<String> {
        came_from(&self.headers)
    }

    /// Whether the script asks for a page that it is showing already.
    pub fn is_refreshing(&self) -> bool {
        self.headers.get(SCRIPT_HEADER).is_some_and(|why| why == "refresh")
    }

    /// An answer that is shown inside its form, such as a test's result. With `spent`, the form has
    /// done its work, and is cleared.
    pub fn report(&self, title: &str, spent: bool, body: Markup) -> Response {
        if posts_by_script(&self.headers) {
            return html! { .problem.report.stack role="status" data-spent[spent] { (body) } }
                .into_response();
        }
        let back = html! { a.button href=(self.back().as_deref().unwrap_or("/")) { "Go back" } };
        frame::alone(Some(self), title, html! { .stack { (body) } .cluster { (back) } })
            .into_response()
    }

    pub fn go_to(&self, path: &str) -> Response {
        let status =
            if posts_by_script(&self.headers) { StatusCode::OK } else { StatusCode::SEE_OTHER };
        (status, [(header::LOCATION, local(path).unwrap_or("/"))]).into_response()
    }
}

pub fn came_from(headers: &HeaderMap) -> Option<String> {
    let uri: Uri = headers.get(header::REFERER)?.to_str().ok()?.parse().ok()?;
    local(uri.path_and_query()?.as_str()).map(str::to_owned)
}

/// The path, if no browser could read it as another site's address.
pub fn local(path: &str) -> Option<&str> {
    let rest = path.strip_prefix('/')?;
    (!rest.starts_with(['/', '\\']) && rest.bytes().all(|it| it.is_ascii_graphic())).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_stays_on_this_server() {
        assert_eq!(local("/c/ACM/issues?q=a%20b"), Some("/c/ACM/issues?q=a%20b"));
        for path in ["", "https://example.test", "//example.test", "/\\example.test", "/\t/a.test"]
        {
            assert_eq!(local(path), None, "{path:?}");
        }
    }
}
