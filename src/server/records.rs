//! Opening a home's database.

use std::path::PathBuf;
use std::sync::Arc;

use bulldog_control::{Config, Control, FORMAT, Location, RealWorld, StoreError};
use bulldog_model::{home::Home, limits::Limits};

use super::file::{self, SettingsFile};
use super::presence::{Announcement, CHECK_THE_HOME};
use super::{identity, settings::Database};
use crate::backup::{self, Occasion};
use crate::error::{Error, Explain, Result};

/// Where a home's records are, and its name in them.
pub struct Records {
    pub home: Home,
    pub location: Location,
    pub node: String,
}

impl Records {
    pub fn of(home: &Home, database: &Database) -> Result<Self> {
        let (location, node) = match database.postgres_url() {
            None if moved(home).exists() && !home.database().exists() => return Err(elsewhere()),
            None => (Location::Sqlite(home.database()), identity::ALONE.to_owned()),
            Some(url) => {
                (Location::Postgres(url.to_owned()), identity::name(home, database.node_name())?)
            }
        };
        Ok(Self { home: home.clone(), location, node })
    }

    /// For a command that reads what the home's server keeps.
    pub fn as_last_served(home: &Home, database: &Database) -> Result<Self> {
        let was_elsewhere = Announcement::last(home).is_some_and(|last| last.postgres);
        if was_elsewhere && database.postgres_url().is_none() {
            return Err(elsewhere());
        }
        super::presence::create(home)?;
        Self::of(home, database)
    }

    /// Zero if there are no records yet.
    pub fn format(&self) -> Result<u32> {
        let version = self.location.version();
        let hint = match version {
            Err(StoreError::Newer(_)) => {
                "run the newer Bulldog, or restore the backup that it made first"
            }
            _ => self.hint(),
        };
        version.explain("cannot open the records", hint)
    }

    /// Backs up records of an older format, which opening them will change.
    pub fn back_up_if_old(&self, folder: &backup::Folder) -> Result {
        let format = self.format()?;
        if (1..FORMAT).contains(&format) {
            let taken = folder.take(self, Occasion::Upgrade)?;
            tracing::info!(
                "upgrading from format {format}; the backup is {}",
                taken.path.display()
            );
        }
        Ok(())
    }

    pub fn config(&self) -> Config {
        // Never a flag, which other users could read. An empty variable counts as unset.
        let secrets_key = std::env::var_os("BULLDOG_SECRETS_KEY").filter(|key| !key.is_empty());
        let provider_keys = std::env::vars_os()
            .filter(|(name, _)| name.to_str().is_some_and(bulldog_model::masking::is_credential))
            .filter_map(|(_, value)| value.into_string().ok())
            .collect();
        Config {
            home: self.home.clone(),
            node: self.node.clone(),
            limits: Limits::default(),
            public_url: None,
            secrets_key: secrets_key.map(|key| key.display().to_string()),
            provider_keys,
            has_bucket: false,
        }
    }

    /// It upgrades records of an older format.
    pub fn open(&self, config: Config) -> Result<Control> {
        let opened = Control::open(&self.location, config, Arc::new(RealWorld::default()));
        let hint = match opened {
            Err(bulldog_control::Error::Store(StoreError::Migration(_))) => {
                "nothing was changed, so the version that you had still runs"
            }
            _ => self.hint(),
        };
        opened.explain("cannot open the records", hint)
    }

    /// Makes the home remember a PostgreSQL database that it has just been given, and its name there.
    pub fn remember(&self) -> Result {
        let Location::Postgres(url) = &self.location else { return Ok(()) };
        identity::keep_name(&self.home, &self.node)?;
        if SettingsFile::of(&self.home)?.has("database-url") {
            return Ok(());
        }
        file::add(&self.home, "database-url", url).explain(
            "the records are in PostgreSQL, but the home does not say so yet",
            format!("{CHECK_THE_HOME}; serve it with `--database-url`"),
        )
    }

    pub fn hint(&self) -> &'static str {
        match self.location {
            Location::Postgres(_) => {
                "check `--database-url` or BULLDOG_DATABASE_URL, and that PostgreSQL is up"
            }
            Location::Sqlite(_) | Location::Memory => CHECK_THE_HOME,
        }
    }
}

/// What `db move` leaves of the SQLite database.
pub fn moved(home: &Home) -> PathBuf {
    home.database().with_extension("db.moved")
}

/// Going on with SQLite would show an empty company in place of the real one.
pub fn elsewhere() -> Error {
    Error::new(
        "this home's last server kept its records in PostgreSQL",
        "set BULLDOG_DATABASE_URL to that database",
    )
}
