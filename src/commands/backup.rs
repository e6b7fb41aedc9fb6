//! `bulldog backup` and `restore`. They work on the records themselves, with no server between.

use std::path::PathBuf;

use bulldog_model::{home::Home, text::count};
use clap::Args;

use crate::backup::{self, Destination, Occasion};
use crate::error::{Explain, Result};
use crate::server::{presence::Tenancy, records::Records, settings::Database};
use crate::terminal::{self, Format, Style, Table};

#[derive(Args)]
pub struct Backup {
    /// List the good backups, and take none
    #[arg(long)]
    list: bool,
    #[arg(long, hide = true, default_value = "manual")]
    occasion: Occasion,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    database: Database,
}

impl Backup {
    pub fn run(self, home: &Home, format: Format) -> Result {
        let folder = self.destination.folder(home);
        if self.list {
            let all = folder.list().explain("cannot list the backups", "check `--backup-dir`")?;
            backup::trouble(home).into_iter().for_each(|why| terminal::remark_in(Style::Bad, why));
            let row = |backup::Backup { path, manifest }: &backup::Backup| {
                let (occasion, path) = (manifest.occasion.to_string(), path.display().to_string());
                [manifest.taken_at.in_words(), occasion, path]
            };
            return format.show(&all, |all| {
                Table::new(["TAKEN", "OCCASION", "FOLDER"], all.iter().map(row))
                    .print_or("No backups.")
            });
        }
        let taken = folder.take(&Records::as_last_served(home, &self.database)?, self.occasion)?;
        let said = format!(
            "Backed up and checked {}, in {}.\nThe secrets' master key is not in it; keep that apart.",
            contents(&taken),
            taken.path.display(),
        );
        format.confirm(&taken, said)
    }
}

fn contents(backup::Backup { manifest, .. }: &backup::Backup) -> String {
    let own = format!(
        "{} and {}",
        count(manifest.rows, "record"),
        count(manifest.attachments, "attachment")
    );
    let others = [
        (manifest.attachments_elsewhere, "that the home did not have"),
        (manifest.attachments_damaged, "damaged"),
    ];
    let others = others.iter().filter(|(count, _)| *count > 0);
    others.fold(own, |said, (count, which)| format!("{said} (and not {count} {which})"))
}

#[derive(Args)]
pub struct Restore {
    /// A backup's own folder
    backup: PathBuf,
    #[command(flatten)]
    database: Database,
}

impl Restore {
    pub fn run(self, home: &Home, format: Format) -> Result {
        let _tenancy = Tenancy::take(home)?;
        let restored = backup::restore(&self.backup, &Records::of(home, &self.database)?)?;
        if restored.secrets_key_missing {
            let warning = format!(
                "The secrets' master key is missing. Put the old one in {}, or in BULLDOG_SECRETS_KEY.\n\
                 Until then no secret, channel or webhook can be used.",
                home.secrets_key().display(),
            );
            terminal::remark_in(Style::Bad, warning);
        }
        let (what, when) =
            (contents(&restored.backup), restored.backup.manifest.taken_at.in_words());
        format.confirm(
            &restored,
            format!("Restored {what}, as of {when}. Start it with `bulldog serve`.\n\
It will run agents and remove expired files. If the original is still in use, give this copy a bucket of its own."),
        )
    }
}
