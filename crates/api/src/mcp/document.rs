//! The tools for an issue's documents.

use bulldog_control::document::{self, DocumentEdit};
use bulldog_control::{Error, Query};
use bulldog_model::id::{IssueId, RevisionId};
use bulldog_model::refusal::Refusal;

use super::{caller::Caller, tool::Tool};
use crate::error::Result;

arguments! {
    /// Read the latest text of one of an issue's documents. get_issue lists their keys.
    pub struct ReadDocument {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// The document, such as `plan`.
        key: String,
    }

    /// Start a document on an issue, such as a plan or a report, or replace its whole text. Earlier
    /// revisions are kept.
    pub struct WriteDocument {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// The document's name, such as `plan`: lower-case letters, digits, `-` and `_`.
        key: String,
        /// All of its text, in Markdown.
        body: String,
    }
}

impl Tool for ReadDocument {
    const NAME: &str = "read_document";
    const READS_ONLY: bool = true;

    async fn run(self, caller: &Caller) -> Result<String> {
        let issue = caller.issue(self.issue.as_deref()).await?;
        caller
            .call
            .read(issue.id, move |q, id| Ok(document::get(q, id, &self.key)?.latest.body))
            .await
    }
}

impl Tool for WriteDocument {
    const NAME: &str = "write_document";

    async fn run(self, caller: &Caller) -> Result<String> {
        let Self { issue, key, body } = self;
        let issue = caller.issue(issue.as_deref()).await?;
        let written = caller.call.start(issue.id, move |cx, id| {
            let base_revision_id = latest_revision(cx, id, &key)?;
            let edit = DocumentEdit { body, base_revision_id, ..DocumentEdit::default() };
            let number = document::put(cx, id, &key, edit)?.latest.number;
            Ok(format!("Wrote revision {number} of {key} on {}.", issue.identifier))
        });
        written.await
    }
}

fn latest_revision(q: &Query<'_>, issue: IssueId, key: &str) -> Result<Option<RevisionId>, Error> {
    match document::get(q, issue, key) {
        Err(Error::Refused(Refusal::NotFound(_))) => Ok(None),
        found => Ok(Some(found?.latest.id)),
    }
}
