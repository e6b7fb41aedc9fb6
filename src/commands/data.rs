//! `backup`, `restore` and `db move`. They work on the records themselves, with no server between.

use std::path::PathBuf;

use bulldog_control::{Location, copy};
use bulldog_model::{home::Home, text::count};
use clap::{Args, Subcommand};
use serde_json::json;

use crate::backup::{self, Destination, Occasion};
use crate::error::{Error, Explain, Result};
use crate::server::presence::{CHECK_THE_HOME, Tenancy};
use crate::server::records::{self, Records};
use crate::server::{file, identity, settings::Database};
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
    match manifest.attachments_elsewhere {
        0 => own,
        others => format!("{own} (not the {others} that the home did not have)"),
    }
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
            format!("Restored {what}, as of {when}. Start it with `bulldog serve`."),
        )
    }
}

#[derive(Subcommand)]
pub enum Db {
    /// Move the records from SQLite to an empty PostgreSQL database. Stop the server first
    Move {
        /// Such as postgres://bulldog:PASSWORD@db/bulldog
        #[arg(long, value_name = "URL")]
        to: String,
        #[command(flatten)]
        database: Database,
        #[command(flatten)]
        destination: Destination,
    },
}

impl Db {
    pub fn run(self, home: &Home, format: Format) -> Result {
        let Self::Move { to, database, destination } = self;
        if database.postgres_url().is_some() {
            return Err(Error::new(
                "this home is already set to keep its records in PostgreSQL",
                "if they are still in SQLite, unset BULLDOG_DATABASE_URL and `database-url` first",
            ));
        }
        let _tenancy = Tenancy::take(home)?;
        let old = Records::of(home, &database)?;
        if old.format()? == 0 {
            return Err(Error::new(
                "this home has no records to move",
                "start it with `--database-url`",
            ));
        }
        old.back_up_if_old(&destination.folder(home))?;
        let (node, target) =
            (identity::name(home, database.node_name())?, Location::Postgres(to.clone()));
        let rows = copy::load(&home.database(), &target, (&old.node, &node)).explain(
            "cannot move the records, which are still in SQLite",
            "check that the URL is that of an empty database, and that PostgreSQL is up",
        )?;
        let (settings, kept) = (file::path(home), records::moved(home));
        file::add(home, "database-url", &to)
            .and_then(|()| std::fs::rename(home.database(), &kept))
            .explain(
                "the records are in PostgreSQL, but the home does not say so yet",
                format!("{CHECK_THE_HOME}; serve it with `--database-url`"),
            )?;
        let said = format!(
            "Moved and checked {}. This home is now the node {node}, and {} names the database.\n\
             Start it with `bulldog serve`. The old records are in {}.",
            count(rows, "record"),
            settings.display(),
            kept.display(),
        );
        format.confirm(&json!({"rows": rows, "node": node}), said)
    }
}
