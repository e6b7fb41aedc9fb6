//! Attachments. The bytes reach the disk first, so a record never names a missing file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use bulldog_model::id::{AttachmentId, IssueId};
use bulldog_model::{attachment::Attachment, event::Action, progress::EffectKind, text};
use serde_json::json;

use crate::{Command, Control, Page, Paged, Query, Result, lock};

/// Bytes on disk that have no record yet. Dropping this removes them.
pub struct Staged {
    id: AttachmentId,
    path: Option<PathBuf>,
    byte_size: u64,
    pub sha256: String,
}

impl Drop for Staged {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            let _ = fs::remove_file(path);
        }
    }
}

/// Blocks until the bytes are durable.
pub fn stage(control: &Control, bytes: &[u8]) -> io::Result<Staged> {
    let (home, id) = (&control.config().home, control.shared().world.new_id().into());
    let (path, sha256) = (home.attachment(id), text::digest(bytes));
    fs::create_dir_all(home.attachments())?;
    let mut file = File::create_new(&path)?;
    let staged = Staged { id, path: Some(path), byte_size: bytes.len() as u64, sha256 };
    file.write_all(bytes)?;
    file.sync_all()?;
    File::open(home.attachments())?.sync_all()?;
    Ok(staged)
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
    staged.path = None;
    cx.get(attachment.id)
}

/// The bytes are at [`bulldog_model::home::Home::attachment`].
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
    cx.discard([cx.config().home.attachment(id)]);
    announce(cx, Action::AttachmentRemoved, &attachment)
}

fn announce(cx: &mut Command<'_>, action: Action, attachment: &Attachment) -> Result<()> {
    let details = json!({"attachmentId": attachment.id, "originalFilename": attachment.filename});
    cx.record(action, attachment.issue_id.0, details).map(drop)
}
