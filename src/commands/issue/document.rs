//! An issue's documents.

use bulldog_api::wire;
use clap::Args;

use super::subject;
use crate::commands::Session;
use crate::error::{Error, Result};
use crate::input::Text;
use crate::terminal::{Table, phrase};

#[derive(Args)]
pub struct Document {
    /// The issue [default: the one for which this run was woken]
    key: Option<Text>,
    /// The document, such as `plan`. Without it, they are listed
    name: Option<Text>,
    /// Make this the document's new text; `-` reads it from stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    write: Option<Text>,
}

impl Document {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let (issue, [name]) = subject::split([self.key, self.name], subject::is_key)?;
        let detail = client.issue(&issue)?;
        let (issue, documents) = (&detail.issue, &detail.document_summaries);
        if name.is_none() && self.write.is_none() {
            return format.show(documents, |documents| list(documents));
        }
        let name = checked(name.as_ref().map_or("", Text::as_typed))?;
        let path = format!("/issues/{}/documents/{name}", issue.id);
        let Some(body) = self.write else {
            let document: wire::Document = client.get(&path)?;
            return format.confirm(&document, document.body.trim_end());
        };
        let base = documents.iter().find(|it| it.key == name).map(|it| it.latest_revision_id);
        let revision =
            wire::PutDocument { body: body.read()?, base_revision_id: base, ..Default::default() };
        let document: wire::Document = client.put(&path, &revision)?;
        let number = document.summary.latest_revision_number;
        format.confirm(
            &document,
            format!("Wrote revision {number} of {name} on {}.", issue.identifier),
        )
    }
}

fn checked(name: &str) -> Result<String> {
    let name = name.to_ascii_lowercase();
    if !bulldog_model::document::is_key(&name) {
        let hint = "name it with letters, digits, `-` and `_`, as in `plan`";
        return Err(Error::new(format!("{name:?} is not a document's name"), hint));
    }
    Ok(name)
}

fn list(documents: &[wire::DocumentSummary]) -> Result {
    let row = |it: &wire::DocumentSummary| {
        let revision = it.latest_revision_number.to_string();
        [it.key.clone(), revision, phrase::ago(it.updated_at), it.title.clone().unwrap_or_default()]
    };
    Table::new(["NAME", "REVISION", "UPDATED", "TITLE"], documents.iter().map(row))
        .print_or("It has no documents.")
}
