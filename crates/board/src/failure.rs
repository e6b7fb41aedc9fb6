//! Why a request came to nothing, in words for a person, with nothing that they typed lost.

use std::{fmt::Display, io};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bulldog_model::refusal::{Class, Refusal};
use maud::{Markup, html};

use crate::{frame, guard::Submitted, links, ui};

pub type Result<T = Response, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub enum Failure {
    Refused(Refusal),
    /// The request cannot be carried out, for the reason in this sentence.
    Bad(String),
    /// The text has become this since the edit began.
    Conflict(String),
    OtherSite,
    Full,
    /// The fault is the server's. The cause has been logged.
    Unavailable,
}

impl Failure {
    pub fn bad(sentence: impl Into<String>) -> Self {
        Self::Bad(sentence.into())
    }

    pub fn unavailable(cause: impl Display) -> Self {
        tracing::error!("a page failed: {cause}");
        Self::Unavailable
    }

    pub fn is_signed_out(&self) -> bool {
        matches!(self, Self::Refused(Refusal::Unauthenticated))
    }

    pub fn status(&self) -> StatusCode {
        match self {
            Self::Refused(refusal) if refusal.class() == Class::Missing => StatusCode::NOT_FOUND,
            Self::Refused(refusal) if refusal.class() == Class::Forbidden => StatusCode::FORBIDDEN,
            Self::OtherSite => StatusCode::FORBIDDEN,
            Self::Refused(_) | Self::Bad(_) | Self::Conflict(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Full => StatusCode::INSUFFICIENT_STORAGE,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    fn field(&self) -> Option<&str> {
        if let Self::Refused(refusal) = self { refusal.field() } else { None }
    }

    pub fn in_words(&self) -> String {
        match self {
            Self::Refused(Refusal::Unauthenticated) => "You are not signed in.".to_owned(),
            Self::Refused(refusal) => {
                let message = refusal.to_string();
                let of_field = refusal.field().and_then(|field| {
                    Some(about(field, message.strip_prefix(&format!("{field}: "))?))
                });
                format!("{}.", ui::capital(of_field.unwrap_or(message).trim_end_matches('.')))
            }
            Self::Bad(sentence) => sentence.clone(),
            Self::Conflict(_) => {
                "Someone changed this while you were editing. Save again to replace their version:"
                    .to_owned()
            }
            Self::OtherSite => "This form was sent from another site, so nothing was done.".into(),
            Self::Full => "The server's disk is full, so nothing was saved. Send it again once there is space.".into(),
Self::Unavailable => {
                "The server could not reach its storage. Its log has the cause; try again.".into()
            }
        }
    }

    /// The reason, as it is shown inside a form.
    pub fn problem(&self) -> Markup {
        html! {
            .problem role="alert" data-field=[self.field()] {
                (self.in_words())
                @if self.is_signed_out() {
                    " " a href=(links::sign_in("/")) target="_blank" { "Sign in, then send it again." }
                }
                @if let Self::Conflict(theirs) = self {
                    pre { (theirs) }
                    (ui::base(theirs))
                }
            }
        }
    }

    /// For a browser without the script: the reason, and the form's text to mend and send again.
    pub fn page(&self, action: &str, submitted: &Submitted, back: Option<String>) -> Markup {
        let is_secret = |name: &str| name.contains("password") || name.contains("secret");
        let is_text = |name: &str, value: &str| {
            Some(name) == self.field() || !name.starts_with('_') && value.contains([' ', '\n'])
        };
        let fields = || submitted.0.iter().filter(|(name, _)| !name.is_empty());
        let again = fields().any(|(name, value)| is_text(name, value))
            && !fields().any(|(name, value)| is_secret(name) && !value.is_empty());
        let body = html! {
            form.stack method="post" action=(action) data-plain {
                @for (name, value) in fields().filter(|_| again) {
                    @if is_text(name, value) {
                        (ui::field(&ui::capital(&label(name)), ui::text_area(name, value)))
                    } @else {
                        (ui::hidden(name, value))
                    }
                }
                (self.problem())
                .cluster {
                    @if again { button.filled { "Send again" } }
                    a.button href=(back.as_deref().unwrap_or("/")) { "Go back" }
                }
            }
        };
        frame::alone(None, "That did not work", body)
    }
}

/// A problem either goes on from its field's name, or is a sentence by itself.
fn about(field: &str, problem: &str) -> String {
    const VERBS: [&str; 8] = ["must", "is", "are", "has", "needs", "names", "cannot", "may"];
    let goes_on = problem.split(' ').next().is_some_and(|word| VERBS.contains(&word));
    if goes_on { format!("{} {problem}", label(field)) } else { problem.to_owned() }
}

/// A command's name for a field, such as `parent_id`, as a person would say it.
fn label(field: &str) -> String {
    let last = field.strip_prefix("adapter_config.").unwrap_or(field);
    last.trim_end_matches("_ids").trim_end_matches("_id").replace(['_', '.'], " ")
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<bulldog_control::Error> for Failure {
    fn from(error: bulldog_control::Error) -> Self {
        match error {
            bulldog_control::Error::Refused(refusal) => refusal.into(),
            bulldog_control::Error::Store(bulldog_control::StoreError::Full) => Self::Full,
            bulldog_control::Error::Store(cause) => Self::unavailable(cause),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        if cause.kind() == io::ErrorKind::StorageFull {
            Self::Full
        } else {
            Self::unavailable(cause)
        }
    }
}

impl From<bulldog_files::Error> for Failure {
    fn from(error: bulldog_files::Error) -> Self {
        use bulldog_files::Error::*;
        match error {
            Control(error) => error.into(),
            Io(error) => error.into(),
            Bucket(_) => Self::unavailable(error),
            Unreachable(_) | Missing | NoDiff(_) => {
                Self::bad(format!("This cannot be read: {error}."))
            }
        }
    }
}

impl IntoResponse for Failure {
    /// It rides along, for [`crate::guard`] to show in the way that suits the request.
    fn into_response(self) -> Response {
        let mut response = self.status().into_response();
        response.extensions_mut().insert(self);
        response
    }
}
