//! Storing a new version of a skill's files, or of an agent's instructions.

use bulldog_model::bundle::{self, Bundle, Files};
use uuid::Uuid;

use crate::{Command, Result};

/// Returns the new version's number, or `None` if nothing differs from the latest.
pub fn revise(
    cx: &Command<'_>,
    owner_id: Uuid,
    entry_file: String,
    files: Files,
) -> Result<Option<u32>> {
    bundle::check(&files)?;
    let last = cx.tx.bundle(owner_id, None)?;
    if last.as_ref().is_some_and(|last| last.files == files && last.entry_file == entry_file) {
        return Ok(None);
    }
    let version = last.map_or(1, |last| last.version + 1);
    let (company_id, author, created_at) = (cx.company.id, cx.actor.clone(), cx.now);
    cx.tx.insert(&Bundle {
        id: cx.new_id(),
        company_id,
        owner_id,
        version,
        entry_file,
        files,
        author,
        created_at,
    })?;
    Ok(Some(version))
}
