//! The schema's versions. A released migration is never edited: add another.

use bulldog_model::text;
use refinery::{Migration, Runner, Target};

use crate::{Error, Result, Tx, tx::Dialect};

/// The version that this binary writes.
pub const VERSION: u32 = 5;

/// Applies what is missing up to `version`, all or nothing.
pub fn runner(dialect: Dialect, version: u32) -> Result<Runner> {
    let (search, triggers, recent) = match dialect {
        Dialect::Sqlite => (
            include_str!("../migrations/search.sqlite.sql"),
            include_str!("../migrations/sums.sqlite.sql"),
            include_str!("../migrations/recent.sqlite.sql"),
        ),
        Dialect::Postgres => (
            include_str!("../migrations/search.postgres.sql"),
            include_str!("../migrations/sums.postgres.sql"),
            "-- A GIN index has a pending list of its own.",
        ),
    };
    let migrations: [_; VERSION as usize] = [
        Migration::unapplied("V1__records", include_str!("../migrations/records.sql"))?,
        Migration::unapplied("V2__search", search)?,
        Migration::unapplied(
            "V3__sums",
            &[include_str!("../migrations/sums.sql"), triggers].concat(),
        )?,
        Migration::unapplied("V4__parking", include_str!("../migrations/parking.sql"))?,
        Migration::unapplied("V5__recent", recent)?,
    ];
    let target = Target::Version(version.cast_signed());
    Ok(Runner::new(&migrations).set_grouped(true).set_abort_missing(true).set_target(target))
}

impl Tx {
    /// Zero for an empty database. It fails for one that a newer Bulldog has migrated.
    pub fn version(&self) -> Result<u32> {
        let history = match self.dialect() {
            Dialect::Sqlite => "sqlite_master WHERE name = 'refinery_schema_history'",
            Dialect::Postgres => "to_regclass('refinery_schema_history') t WHERE t IS NOT NULL",
        };
        let sql = "SELECT CAST(MAX(version) AS BIGINT) FROM refinery_schema_history";
        match self.exists(history, &[])?.then(|| self.value(sql, &[])).transpose()?.flatten() {
            Some(newer) if newer > VERSION => Err(Error::Newer(newer)),
            version => Ok(version.unwrap_or(0)),
        }
    }
}

impl From<refinery::Error> for Error {
    fn from(error: refinery::Error) -> Self {
        let first: &dyn std::error::Error = &error;
        let causes = std::iter::successors(first.source(), |cause| cause.source());
        // A cause may quote the whole migration.
        let said: Vec<_> = causes.map(|cause| text::gist(&cause.to_string(), 200)).collect();
        Self::Migration(if said.is_empty() { first.to_string() } else { said.join(": ") })
    }
}
