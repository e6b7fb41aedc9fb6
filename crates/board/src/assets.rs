//! The style sheet and the scripts, which are part of the binary.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bulldog_model::text;

use crate::Routes;

macro_rules! files {
    ($folder:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../assets/", $folder, "/", $name)))),*]
    };
}

const STYLES: &[(&str, &str)] = files!["css":
    "base.css", "controls.css", "parts.css", "frame.css", "home.css", "issues.css", "issue.css",
    "run.css", "agents.css", "charts.css",
];
const SCRIPTS: &[(&str, &str)] = files!["js":
    "board.js", "forms.js", "live.js", "palette.js", "drag.js", "transcript.js",
];

/// One request serves every page.
static SHEET: LazyLock<String> = LazyLock::new(|| {
    let lines = STYLES.iter().flat_map(|(_, css)| css.lines());
    lines.map(str::trim).collect::<Vec<_>>().join("\n")
});

/// It is part of each address, so that a browser may keep a file for ever.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let all: String = STYLES.iter().chain(SCRIPTS).map(|(_, content)| *content).collect();
    text::head(&text::digest(all), 12).to_owned()
});

pub fn url(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

pub fn routes() -> Routes {
    Routes::new().route("/assets/{version}/{name}", get(serve))
}

async fn serve(Path((version, name)): Path<(String, String)>) -> Response {
    let (kind, content) = match SCRIPTS.iter().find(|(script, _)| *script == name) {
        Some((_, script)) => ("text/javascript; charset=utf-8", *script),
        None if name == "board.css" => ("text/css; charset=utf-8", SHEET.as_str()),
        None => return StatusCode::NOT_FOUND.into_response(),
    };
    // A page that was opened before an upgrade asks for an older version.
    let keep = if version == *VERSION { "public, max-age=31536000, immutable" } else { "no-store" };
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, keep)], content).into_response()
}
