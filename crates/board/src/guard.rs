//! What happens around every handler: other sites are kept out, and a failure is put in words.

use std::sync::Arc;

use axum::body::{self, Body};
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use url::form_urlencoded;

use crate::browser;
use crate::failure::{Failure, Result};
use crate::links;

/// The most bytes in a form that has no file.
const FORM_MAX: usize = 10 << 20;
/// Above what the largest list of questions can send.
pub const FIELDS_MAX: usize = 100_000;

/// No inline script or style, and nothing from another site, images in Markdown included.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; \
    frame-ancestors 'none'";

/// The fields of a posted form, with the line ends that were typed. A browser sends CRLF.
#[derive(Clone, Debug, Default)]
pub struct Submitted(pub Arc<[(String, String)]>);

impl Submitted {
    /// The last field of that name.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().rfind(|(it, _)| it == name).map(|(_, value)| value.as_str())
    }

    /// Every field of that name.
    pub fn all(&self, name: &str) -> Vec<String> {
        self.0.iter().filter(|(it, _)| it == name).map(|(_, value)| value.clone()).collect()
    }

    pub fn encoded(&self) -> String {
        form_urlencoded::Serializer::new(String::new()).extend_pairs(self.0.iter()).finish()
    }
}

pub async fn around(request: Request, next: Next) -> Response {
    let (mut parts, mut body) = request.into_parts();
    let (uri, is_read) = (parts.uri.clone(), parts.method.is_safe());
    let by_script = browser::posts_by_script(&parts.headers);
    let back = browser::came_from(&parts.headers);
    let (submitted, mut response) = match admit(&parts.method, &parts.headers, &mut body).await {
        Ok(submitted) => {
            parts.extensions.insert(submitted.clone());
            (submitted, next.run(Request::from_parts(parts, body)).await)
        }
        Err(failure) => (Submitted::default(), failure.into_response()),
    };
    if let Some(failure) = response.extensions_mut().remove::<Failure>() {
        response = if is_read && failure.is_signed_out() {
            Redirect::to(&links::sign_in(&uri.to_string())).into_response()
        } else if by_script {
            // A browser reports any other status as an error of the page.
            (StatusCode::OK, failure.problem()).into_response()
        } else {
            (failure.status(), failure.page(&uri.to_string(), &submitted, back)).into_response()
        };
    }
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

async fn admit(method: &Method, headers: &HeaderMap, body: &mut Body) -> Result<Submitted> {
    if method.is_safe() {
        return Ok(Submitted::default());
    } else if !is_from_here(headers) {
        return Err(Failure::OtherSite);
    }
    let kind = headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    if kind.is_some_and(|kind| kind.starts_with(b"multipart/")) {
        return Ok(Submitted::default());
    }
    let too_large = |_| Failure::bad(format!("A form may have at most {} MB.", FORM_MAX >> 20));
    let bytes = body::to_bytes(std::mem::take(body), FORM_MAX).await.map_err(too_large)?;
    if form_urlencoded::parse(&bytes).nth(FIELDS_MAX).is_some() {
        return Err(too_many_fields());
    }
    let fields = form_urlencoded::parse(&bytes);
    Ok(Submitted(fields.map(|(name, it)| (name.into_owned(), it.replace("\r\n", "\n"))).collect()))
}

pub fn too_many_fields() -> Failure {
    Failure::bad(format!("A form may have at most {FIELDS_MAX} fields."))
}

/// Browsers send `Sec-Fetch-Site` over HTTPS and to loopback, and `Origin` with every POST.
fn is_from_here(headers: &HeaderMap) -> bool {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    match (header("sec-fetch-site"), header("origin").and_then(|it| it.split_once("://"))) {
        (Some(site), _) => site == "same-origin",
        (None, Some((_, host))) => header("host") == Some(host),
        (None, None) => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_board_s_own_pages_may_post() {
        for (said, want) in [
            (vec![("sec-fetch-site", "same-origin")], true),
            (vec![("origin", "http://box:3100")], true),
            (vec![("sec-fetch-site", "same-site"), ("origin", "http://box:3100")], false),
            (vec![("sec-fetch-site", "cross-site")], false),
            (vec![("origin", "http://box:8080")], false),
            (vec![("origin", "null")], false),
            (vec![], false),
        ] {
            let pairs = said.iter().chain(&[("host", "box:3100")]);
            let headers = pairs.map(|(name, it)| (name.parse().unwrap(), it.parse().unwrap()));
            assert_eq!(is_from_here(&headers.collect()), want, "{said:?}");
        }
    }
}
