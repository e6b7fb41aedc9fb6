//! Documents on an issue.

use crate::secret::binding::{scrub, scrub_some};
use bulldog_model::document::{self, Document, Revision};
use bulldog_model::id::{IssueId, RevisionId};
use bulldog_model::{event::Action, progress::EffectKind, refusal::Refusal, text};
use serde_json::json;

use crate::{Command, Page, Paged, Query, Result, lock};

#[derive(Clone, Debug)]
pub struct DocumentView {
    pub document: Document,
    /// Its `number` is 1 when the document is new.
    pub latest: Revision,
}

#[derive(Clone, Debug, Default)]
pub struct DocumentEdit {
    pub body: String,
    /// Left out, the last title stays.
    pub title: Option<String>,
    pub change_summary: Option<String>,
    /// Must be the latest revision, and absent for a new document.
    pub base_revision_id: Option<RevisionId>,
}

pub fn put(
    cx: &mut Command<'_>,
    issue: IssueId,
    key: &str,
    edit: DocumentEdit,
) -> Result<DocumentView> {
    lock::writable(cx, issue)?;
    if !document::is_key(key) {
        let problem =
            format!("must match [a-z0-9][a-z0-9_-]* and be at most {} long", document::KEY_MAX);
        return Err(Refusal::invalid("key", problem).into());
    }
    let present = cx.tx.document(issue, key)?.map(|document| view(cx, document)).transpose()?;
    let current = present.as_ref().map(|view| view.latest.id);
    if edit.base_revision_id != current {
        return Err(Refusal::StaleRevision { current }.into());
    }
    let (document, last) = match present {
        Some(DocumentView { document, latest }) => (document, Some(latest)),
        None => (start(cx, issue, key)?, None),
    };
    let title = text::optional_line("title", scrub_some(cx, edit.title)?)?;
    let revision = Revision {
        id: cx.new_id(),
        company_id: document.company_id,
        document_id: document.id,
        number: last.as_ref().map_or(1, |last| last.number + 1),
        title: title.or_else(|| last.as_ref()?.title.clone()),
        body: text::optional_prose("body", Some(scrub(cx, edit.body)?))?.unwrap_or_default(),
        change_summary: text::optional_line(
            "change_summary",
            scrub_some(cx, edit.change_summary)?,
        )?,
        author: cx.actor.clone(),
        created_at: cx.now,
    };
    cx.tx.insert(&revision)?;
    let action = if last.is_some() { Action::DocumentUpdated } else { Action::DocumentCreated };
    cx.record(action, issue.0, json!({"key": key, "revisionNumber": revision.number}))?;
    if last.is_none_or(|last| last.body != revision.body) {
        cx.note_effect(issue, EffectKind::DocumentRevised)?;
    }
    view(cx, document)
}

fn start(cx: &Command<'_>, issue: IssueId, key: &str) -> Result<Document> {
    let document = Document {
        id: cx.new_id(),
        company_id: cx.company.id,
        issue_id: issue,
        key: key.to_owned(),
        created_by: cx.actor.clone(),
        created_at: cx.now,
    };
    cx.tx.insert(&document)?;
    Ok(document)
}

/// Adds a revision with an earlier one's text.
pub fn restore(
    cx: &mut Command<'_>,
    issue: IssueId,
    key: &str,
    id: RevisionId,
) -> Result<DocumentView> {
    let DocumentView { document, latest } = get(cx, issue, key)?;
    let old = cx.get_part(id, |revision: &Revision| revision.document_id == document.id)?;
    let change_summary = Some(format!("Restored revision {}", old.number));
    let edit = DocumentEdit {
        body: old.body,
        title: old.title,
        change_summary,
        base_revision_id: Some(latest.id),
    };
    put(cx, issue, key, edit)
}

pub fn get(q: &Query<'_>, issue: IssueId, key: &str) -> Result<DocumentView> {
    view(q, q.tx.document(issue, key)?.ok_or(Refusal::NotFound("document"))?)
}

pub fn list(q: &Query<'_>, issue: IssueId, page: Page) -> Result<Paged<DocumentView>> {
    q.tx.documents(issue, page)?.try_map(|document| view(q, document))
}

/// Newest first.
pub fn revisions(q: &Query<'_>, issue: IssueId, key: &str, page: Page) -> Result<Paged<Revision>> {
    Ok(q.tx.revisions(get(q, issue, key)?.document.id, page)?)
}

pub fn delete(cx: &mut Command<'_>, issue: IssueId, key: &str) -> Result<()> {
    lock::writable(cx, issue)?;
    cx.tx.delete::<Document>(get(cx, issue, key)?.document.id)?;
    cx.record(Action::DocumentDeleted, issue.0, json!({"key": key})).map(drop)
}

fn view(q: &Query<'_>, document: Document) -> Result<DocumentView> {
    let latest = q.tx.latest_revision(document.id)?.ok_or(Refusal::NotFound("revision"))?;
    Ok(DocumentView { document, latest })
}
