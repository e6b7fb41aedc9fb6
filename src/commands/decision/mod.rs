//! Asking for decisions, reading them and making them.

mod decide;
mod request;

use std::str::FromStr;

use bulldog_api::wire;
use bulldog_model::id::{ApprovalId, CompanyId};

pub use self::decide::{Answer, Approve, Reject};
pub use self::request::Command;
use crate::client::{Client, IssueRef};
use crate::error::{Error, Result};

/// A request as a person names it. Either form is safe inside a URL.
#[derive(Clone)]
pub enum Name {
    /// The end of its id.
    Short(String),
    /// Its whole id, or the issue that waits for it.
    Whole(IssueRef),
}

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        if text.len() == 8 && text.chars().all(|c| c.is_ascii_hexdigit()) {
            return Ok(Self::Short(text.to_owned()));
        }
        let expected = "expected an id from `bulldog approval list`, or an issue's key";
        text.parse().map(Self::Whole).map_err(|_| expected)
    }
}

/// A request, and where it is.
struct Found {
    company: CompanyId,
    request: wire::DecisionRequest,
}

impl Name {
    fn find(&self, client: &Client) -> Result<Found> {
        let (company, name) = match self {
            Self::Short(short) => (client.company()?.id, short.clone()),
            Self::Whole(IssueRef::Id(id)) => (client.company()?.id, id.to_string()),
            Self::Whole(key) => (client.issue(key)?.issue.company_id, key.to_string()),
        };
        match client.get(&format!("/companies/{company}/decisions/{name}")) {
            Err(error) if error.is_missing() => Err(Error::missing(
                format!("there is no request {name}"),
                "see `bulldog approval list --all`",
            )),
            found => Ok(Found { company, request: found? }),
        }
    }
}

impl Found {
    fn approval(&self) -> Option<ApprovalId> {
        self.request.kind.is_approval().then_some(ApprovalId(self.request.id))
    }
}
