//! Failures, as a status and a JSON body with a code, a cause and a hint.

use std::{collections::BTreeMap, fmt::Display, io};

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bulldog_control::StoreError;
use bulldog_model::refusal::{Class, Refusal};
use bulldog_model::text;
use utoipa::{IntoResponses, openapi};

use crate::wire::{self, ErrorDetails, FieldProblem, PathStep};
use crate::{intake::BODY_MAX, intake::IMPORT_MAX, reply};

/// Parsers quote the input in their messages, and the input can be megabytes long.
const MESSAGE_MAX: usize = 500;

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub enum ApiError {
    /// With the field at fault as a dotted path in its wire spelling, if there is one.
    Refused(Refusal, Option<String>),
    /// Part of the request cannot be read.
    Malformed(FieldProblem),
    /// The field asks for a feature that Bulldog lacks, and ignoring it would mislead.
    Unsupported(FieldProblem),
    UntrustedOrigin,
    NoRoute,
    WrongMethod,
    TooLarge,
    /// The run was told to stop, and its processes are not gone yet.
    StillStopping,
    /// The issue was not finished, since a person has said this. It now counts as read.
    Unread(Vec<wire::Comment>),
    /// Git cannot show the issue's work, for this reason.
    NoDiff(String),
    /// A file is on another node, and this says why it cannot be had.
    Elsewhere(String),
    Full,
    /// The fault is the server's. The cause has been logged, and is not for callers.
    Unavailable,
}

impl ApiError {
    /// `field` is a dotted path in its wire spelling, or empty for the body as a whole.
    pub fn malformed(field: &str, problem: impl Display) -> Self {
        Self::Malformed(problem_at(dotted(field), "invalid_field", problem))
    }

    pub fn unsupported(field: &str, problem: impl Display) -> Self {
        Self::Unsupported(problem_at(dotted(field), "unsupported", problem))
    }

    /// A value of the wrong shape, somewhere in a body or a query.
    pub fn misfit(error: &serde_path_to_error::Error<impl Display>) -> Self {
        use serde_path_to_error::Segment;
        let step = |segment: &Segment| match segment {
            Segment::Seq { index } => Some(PathStep::Index(*index)),
            Segment::Map { key } => Some(PathStep::Key(text::gist(key, MESSAGE_MAX))),
            Segment::Enum { .. } | Segment::Unknown => None,
        };
        let mut path: Vec<_> = error.path().iter().filter_map(step).collect();
        let message = error.inner().to_string();
        // Serde reports a missing field at its parent, and names it only in the message.
        Self::Malformed(match message.strip_prefix("missing field `") {
            Some(name) => {
                path.push(PathStep::Key(name.trim_end_matches('`').to_owned()));
                problem_at(path, "required", "is required")
            }
            None => problem_at(path, "invalid_field", message),
        })
    }

    pub fn unavailable(cause: impl Display) -> Self {
        tracing::error!("a request failed: {cause}");
        Self::Unavailable
    }

    /// For a request that has a command's field under another name.
    pub fn renamed(self, names: &[(&str, &str)]) -> Self {
        let Self::Refused(refusal, Some(field)) = self else { return self };
        let name = names.iter().find(|(usual, _)| *usual == field).map(|(_, here)| *here);
        Self::Refused(refusal, Some(name.map_or(field, str::to_owned)))
    }

    fn status(&self) -> StatusCode {
        match self {
            Self::Refused(Refusal::PayloadTooLarge, _) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Refused(refusal, _) => match refusal.class() {
                Class::Malformed => StatusCode::BAD_REQUEST,
                Class::Unauthenticated => StatusCode::UNAUTHORIZED,
                Class::Forbidden => StatusCode::FORBIDDEN,
                Class::TooMany => StatusCode::TOO_MANY_REQUESTS,
                Class::Missing => StatusCode::NOT_FOUND,
                Class::Conflict => StatusCode::CONFLICT,
                Class::BrokenRule => StatusCode::UNPROCESSABLE_ENTITY,
            },
            Self::Malformed(_) => StatusCode::BAD_REQUEST,
            Self::Unsupported(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::UntrustedOrigin => StatusCode::FORBIDDEN,
            Self::NoRoute => StatusCode::NOT_FOUND,
            Self::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::StillStopping | Self::Unread(_) | Self::NoDiff(_) => StatusCode::CONFLICT,
            Self::Full => StatusCode::INSUFFICIENT_STORAGE,
            Self::Elsewhere(_) | Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    pub fn body(&self, for_person: bool) -> wire::Error {
        const SEE_ROUTES: &str = "the routes are listed at /api/openapi.json";
        // It is part of the cause, since Paperclip's command line prints no hint.
        const SEE_ABSENT: &str = "docs/paperclip.md lists what Bulldog lacks of Paperclip's API";
        match self {
            Self::Refused(refusal, field) => refused(refusal, field.as_deref(), for_person),
            Self::Malformed(problem) => wire::Error::about(
                problem.clone(),
                "invalid_field",
                "correct that and send the request again",
            ),
            Self::Unsupported(problem) => {
                wire::Error::about(problem.clone(), "unsupported", "leave that field out")
            }
            Self::UntrustedOrigin => wire::Error::new(
                "untrusted_origin",
                "without a token, `Host` must be a loopback address and `Origin` must match it",
                "send a bearer token, or call the server at 127.0.0.1",
            ),
            Self::NoRoute => wire::Error::new(
                "no_such_route",
                format!("no such route; {SEE_ABSENT}"),
                SEE_ROUTES,
            ),
            Self::WrongMethod => wire::Error::new(
                "method_not_allowed",
                format!("this route does not take that method; {SEE_ABSENT}"),
                SEE_ROUTES,
            ),
            Self::TooLarge => wire::Error::new(
                "body_too_large",
                format!(
                    "a body or a file may have at most {BODY_MAX} bytes, an import {IMPORT_MAX}"
                ),
                "send less, or link to it from a work product",
            ),
            Self::StillStopping => wire::Error::new(
                "run_still_stopping",
                "the run was told to stop, and has not ended yet",
                "the stop stands; repeat the request to wait longer",
            ),
            Self::Unread(comments) => wire::Error {
                details: Some(ErrorDetails::Unread { comments: comments.clone() }),
                ..wire::Error::new(
                    "unread_comments",
                    "the issue is still open: a person has commented since this run began",
                    "act on these comments, then finish again",
                )
            },
            Self::NoDiff(why) => wire::Error::new(
                "worktree_unreadable",
                why.clone(),
                "mend the worktree or its repository, then ask again",
            ),
            Self::Elsewhere(why) => wire::Error::new(
                "node_unreachable",
                format!("this cannot be read now: {why}"),
                "try again once that node is up; `bulldog node list` shows each node and its address",
            ),
            Self::Full => wire::Error::new(
                "storage_full",
                "the server's disk is full, so nothing was stored",
                "send it again once there is space; the server needs no restart",
            ),
            Self::Unavailable => wire::Error::new(
                "unavailable",
                "the server could not reach its storage",
                "try again with the same Idempotency-Key; the server's log has the cause",
            ),
        }
    }

    pub fn response(&self, for_person: bool) -> Response {
        let mut response = (self.status(), axum::Json(self.body(for_person))).into_response();
        if self.status() == StatusCode::UNAUTHORIZED {
            let challenge = HeaderValue::from_static("Bearer");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        }
        if let Self::Refused(Refusal::TooManyAttempts(wait), _) = self {
            response.headers_mut().insert(header::RETRY_AFTER, (wait.as_secs() + 1).into());
        }
        response
    }
}

fn refused(refusal: &Refusal, field: Option<&str>, for_person: bool) -> wire::Error {
    let (code, message, hint) = (refusal.code(), refusal.to_string(), refusal.hint(for_person));
    if let Some((input, field)) = refusal.field().zip(field) {
        let problem = message.strip_prefix(&format!("{input}: ")).unwrap_or(&message);
        return wire::Error::about(problem_at(dotted(field), code, problem), code, hint);
    }
    let details = match refusal {
        Refusal::StaleRevision { current } => {
            Some(ErrorDetails::Revision { current_revision_id: *current })
        }
        Refusal::UnresolvedBlockers { blockers, .. } => Some(ErrorDetails::Blockers {
            unresolved_blocker_issue_ids: blockers.iter().map(|(id, _)| *id).collect(),
        }),
        _ => refusal.ownership().map(|state| ErrorDetails::Ownership(state.into())),
    };
    wire::Error { details, ..wire::Error::new(code, message, hint) }
}

fn problem_at(path: Vec<PathStep>, code: &str, problem: impl Display) -> FieldProblem {
    let message = text::gist(&problem.to_string(), MESSAGE_MAX);
    FieldProblem { path, code: code.to_owned(), message }
}

fn dotted(field: &str) -> Vec<PathStep> {
    field.split_terminator('.').map(|key| PathStep::Key(text::gist(key, MESSAGE_MAX))).collect()
}

/// Where a command's input field is in the request.
fn wire_name(field: &str) -> String {
    match field.split_once('.') {
        // These keys are spelled by the user already, and include the names of variables.
        Some(("adapter_config", setting)) => format!("adapterConfig.{setting}"),
        _ => camel(field),
    }
}

fn camel(snake: &str) -> String {
    let mut words = snake.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |mut name, word| {
        let mut letters = word.chars();
        name.extend(letters.next().map(|initial| initial.to_ascii_uppercase()));
        name + letters.as_str()
    })
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        let field = refusal.field().map(wire_name);
        Self::Refused(refusal, field)
    }
}

impl From<bulldog_control::Error> for ApiError {
    fn from(error: bulldog_control::Error) -> Self {
        match error {
            bulldog_control::Error::Refused(refusal) => refusal.into(),
            bulldog_control::Error::Store(StoreError::Full) => Self::Full,
            bulldog_control::Error::Store(cause) => Self::unavailable(cause),
        }
    }
}

impl From<io::Error> for ApiError {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::Full,
            _ => Self::unavailable(cause),
        }
    }
}

impl From<bulldog_files::Error> for ApiError {
    fn from(error: bulldog_files::Error) -> Self {
        use bulldog_files::Error::*;
        match error {
            Control(error) => error.into(),
            Io(error) => error.into(),
            Bucket(_) => Self::unavailable(error),
            Unreachable(_) | Missing => Self::Elsewhere(error.to_string()),
            NoDiff(why) => Self::NoDiff(why),
        }
    }
}

impl IntoResponse for ApiError {
    /// The error rides along, so that [`crate::intake`] can word it for whoever is calling.
    fn into_response(self) -> Response {
        let mut response = self.response(false);
        response.extensions_mut().insert(self);
        response
    }
}

impl IntoResponses for ApiError {
    fn responses() -> BTreeMap<String, openapi::RefOr<openapi::Response>> {
        [
            ("4XX", "The request was refused."),
            ("503", "The server's storage failed."),
            ("507", "The server's disk is full."),
        ]
        .map(|(status, meaning)| reply::documented::<wire::Error>(status, meaning))
        .into()
    }
}

#[cfg(test)]
mod tests {
    use bulldog_model::id::IssueKey;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_refused_field_is_named_as_the_caller_spelled_it() {
        for (field, path) in [
            ("assignee_agent_id", json!(["assigneeAgentId"])),
            ("unblock_descriptor.action", json!(["unblockDescriptor", "action"])),
            ("adapter_config.env.my_name", json!(["adapterConfig", "env", "my_name"])),
            ("payload.issue_id", json!(["payload", "issueId"])),
            ("Idempotency-Key", json!(["Idempotency-Key"])),
        ] {
            let body = json!(ApiError::from(Refusal::invalid(field, "is wrong")).body(false));
            let problem = json!({"path": path, "code": "invalid_field", "message": "is wrong"});
            assert_eq!(body["details"], json!([problem]), "{field}");
        }
    }

    #[test]
    fn only_a_person_is_told_what_only_a_person_may_do() {
        let halted = ApiError::from(Refusal::IssueHalted(IssueKey::new("ACM", 1)));
        assert!(halted.body(true).hint.contains("bulldog resume"));
        assert!(!halted.body(false).hint.contains("bulldog resume"));
    }

    #[test]
    fn the_cause_of_a_storage_failure_stays_in_the_log() {
        let error = ApiError::from(io::Error::other("/home/ada is full"));
        assert_eq!(error.status(), StatusCode::SERVICE_UNAVAILABLE);
        assert!(!json!(error.body(true)).to_string().contains("ada"));
    }
}
