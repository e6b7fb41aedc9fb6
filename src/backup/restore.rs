//! From a backup to a home that can be served.

use std::{fs, io, path::Path};

use bulldog_control::{Credential, copy, secret};
use bulldog_model::{home::Home, text::count};
use serde::Serialize;

use super::{Backup, RECORDS, contents};
use crate::error::{Error, Explain, Result};
use crate::server::{presence::CHECK_THE_HOME, records::Records};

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
    refuse_live_agents(&records.home)?;
    let mut backup = Backup::read(folder).explain(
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
    let found = contents::check_attachments(&files, draft.path())
        .map_err(|why| damaged(why.to_string()))?;
    backup.manifest.attachments_damaged += backup.manifest.attachments.saturating_sub(found.whole);
    backup.manifest.attachments = found.whole;
    let in_place = backup.manifest.home == records.home.root();
    let fill = || -> io::Result<_> {
        copy::require_empty(&records.location).map_err(io::Error::other)?;
        contents::carry_attachments(&files, &records.home)?;
        contents::carry_logs(&files, &records.home)?;
        let heir = copy::Heir { of: &backup.manifest.node, name: &records.node, in_place };
        copy::load(draft.path(), &records.location, heir).map_err(io::Error::other)
    };
    fill().explain(&failure, hint)?;
    records.remember()?;
    let control = records.open(records.config())?;
    let missing = control.instance_query(Credential::System, secret::missing_keys).wait();
    Ok(Restored { backup, secrets_key_missing: !missing.is_ok_and(|keys| keys.is_empty()) })
}

/// The restored records would know nothing of them, and start others on their issues.
fn refuse_live_agents(home: &Home) -> Result {
    let live =
        bulldog_runner::live_runs(home).explain("cannot look for live runs", CHECK_THE_HOME)?;
    live.first().map_or(Ok(()), |run| {
        Err(Error::new(
            format!(
                "this home still has {}, such as {}",
                count(live.len() as u64, "live run"),
                run.display()
            ),
            "let them end, or serve the present records and run `bulldog pause --all` first",
        ))
    })
}
