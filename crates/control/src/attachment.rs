//! Attachments. The bytes are stored first, so a record never names a missing file.

use bulldog_model::id::{AttachmentId, IssueId};
use bulldog_model::retention::FileKind;
use bulldog_model::{attachment::Attachment, event::Action, progress::EffectKind, text};
use serde_json::json;

use crate::{Command, Page, Paged, Query, Result, lock};

/// Stored bytes that have no record yet. Dropping this removes them.
pub struct Staged {
    id: AttachmentId,
    remove: Option<Box<dyn FnOnce() + Send>>,
    byte_size: u64,
    pub sha256: String,
}

impl Staged {
    pub fn new(id: AttachmentId, bytes: &[u8], remove: impl FnOnce() + Send + 'static) -> Self {
        let (byte_size, sha256) = (bytes.len() as u64, text::digest(bytes));
        Self { id, remove: Some(Box::new(remove)), byte_size, sha256 }
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(remove) = self.remove.take() {
            remove();
        }
    }
}

pub fn add(
    cx: &mut Command<'_>,
    issue: IssueId,
    mut staged: Staged,
    filename: String,
    content_type: String,
) -> Result<Attachment> {
    lock::writable(cx, issue)?;
    let attachment = Attachment {
        id: staged.id,
        company_id: cx.company.id,
        issue_id: issue,
        filename: text::line("filename", filename)?,
        content_type: text::line("content_type", content_type)?,
        byte_size: staged.byte_size,
        sha256: staged.sha256.clone(),
        created_by: cx.actor.clone(),
        created_at: cx.now,
    };
    cx.tx.insert(&attachment)?;
    announce(cx, Action::AttachmentAdded, &attachment)?;
    cx.note_effect(issue, EffectKind::AttachmentAdded)?;
    staged.remove = None;
    cx.get(attachment.id)
}

pub fn get(q: &Query<'_>, id: AttachmentId) -> Result<Attachment> {
    q.get(id)
}

pub fn list(q: &Query<'_>, issue: IssueId, page: Page) -> Result<Paged<Attachment>> {
    Ok(q.tx.attachments(issue, page)?)
}

pub fn delete(cx: &mut Command<'_>, id: AttachmentId) -> Result<()> {
    let attachment = get(cx, id)?;
    lock::writable(cx, attachment.issue_id)?;
    cx.tx.delete::<Attachment>(id)?;
    cx.discard(FileKind::Attachment, [id.0])?;
    announce(cx, Action::AttachmentRemoved, &attachment)
}

fn announce(cx: &mut Command<'_>, action: Action, attachment: &Attachment) -> Result<()> {
    let details = json!({"attachmentId": attachment.id, "originalFilename": attachment.filename});
    cx.record(action, attachment.issue_id.0, details).map(drop)
}
