//! Files that a browser saves, and never shows or runs.

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use bulldog_model::attachment::disposition;

pub fn download(filename: &str, bytes: impl Into<Body>) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, &disposition("attachment", filename)),
    ];
    (headers, bytes.into()).into_response()
}
