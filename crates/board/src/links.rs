//! The addresses of pages.

use std::fmt::Display;

use bulldog_model::id::{IssueKey, RunId};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Any text, as one part of a path or one value of a query.
pub fn escaped(text: impl Display) -> String {
    utf8_percent_encode(&text.to_string(), RESERVED).to_string()
}

pub fn sign_in(next: &str) -> String {
    if next == "/" { "/sign-in".to_owned() } else { format!("/sign-in?next={}", escaped(next)) }
}

/// The pages of one company.
#[derive(Clone, Debug)]
pub struct Links(String);

impl Links {
    pub fn new(prefix: &str) -> Self {
        Self(format!("/c/{}/", escaped(prefix)))
    }

    pub fn home(&self) -> String {
        self.0.clone()
    }

    pub fn to(&self, path: impl Display) -> String {
        format!("{}{path}", self.0)
    }

    pub fn issue(&self, key: &IssueKey) -> String {
        self.to(format_args!("issues/{}", escaped(key)))
    }

    pub fn run(&self, id: RunId) -> String {
        self.to(format_args!("runs/{id}"))
    }

    /// By its URL key or its id.
    pub fn agent(&self, agent: impl Display) -> String {
        self.to(format_args!("agents/{}", escaped(agent)))
    }

    /// By its URL key or its id.
    pub fn project(&self, project: impl Display) -> String {
        self.to(format_args!("projects/{}", escaped(project)))
    }
}
