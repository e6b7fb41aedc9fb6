//! From a backup to a home that can be served.

use std::{fs, io, path::Path};

use bulldog_control::{Credential, copy, secret};
use bulldog_model::home::Home;
use serde::Serialize;

use super::{Backup, RECORDS, contents};
use crate::error::{Error, Explain, Result};
use crate::server::records::Records;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    #[serde(flatten)]
    pub backup: Backup,
    /// Secrets, channels and webhooks cannot be used until the master key is back.
    pub secrets_key_missing: bool,
}

/// The caller holds the home, whose database must have no company.
pub fn restore(folder: &Path, records: &Records) -> Result<Restored> {
    let backup = Backup::read(folder).explain(
        format!("{} is not a finished backup", folder.display()),
        "`bulldog backup --list` shows those that are",
    )?;
    let (files, file) = (Home::new(folder.to_owned()), folder.join(RECORDS));
    let damaged = |why: String| {
        Error::new(format!("the backup {} is damaged: {why}", folder.display()), "restore another")
    };
    if contents::sha256(&file).map_err(|why| damaged(why.to_string()))?
        != backup.manifest.records_sha256
    {
        return Err(damaged("its records have changed since it was taken".to_owned()));
    }
    let failure = format!("cannot restore into {}", records.home.root().display());
    let hint = "restore into an empty home, or an empty database, with room for twice the backup";
    // The backup itself stays in its own format.
    let draft = tempfile::NamedTempFile::new_in(records.home.root()).explain(&failure, hint)?;
    fs::copy(&file, &draft).explain(&failure, hint)?;
    let (whole, _) = contents::check_attachments(&files, draft.path())
        .map_err(|why| damaged(why.to_string()))?;
    if whole < backup.manifest.attachments {
        return Err(damaged("some of its attachments are missing".to_owned()));
    }
    let fill = || -> io::Result<_> {
        copy::require_empty(&records.location).map_err(io::Error::other)?;
        contents::carry_attachments(&files, &records.home)?;
        contents::carry_logs(&files, &records.home)?;
        let heir = (backup.manifest.node.as_str(), records.node.as_str());
        copy::load(draft.path(), &records.location, heir).map_err(io::Error::other)
    };
    fill().explain(&failure, hint)?;
    let control = records.open(records.config())?;
    let missing = control.instance_query(Credential::System, secret::missing_keys).wait();
    Ok(Restored { backup, secrets_key_missing: !missing.is_ok_and(|keys| keys.is_empty()) })
}
