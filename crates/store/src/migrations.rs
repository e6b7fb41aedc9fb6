//! The schema's versions. A released migration is never edited: add another.

use refinery::{Migration, Runner};

use crate::{Error, Result, tx::Dialect};

/// Applies what is missing, all or nothing, and refuses a database from a newer Bulldog.
pub fn runner(dialect: Dialect) -> Result<Runner> {
    let search = match dialect {
        Dialect::Sqlite => include_str!("../migrations/search.sqlite.sql"),
        Dialect::Postgres => include_str!("../migrations/search.postgres.sql"),
    };
    let migrations = [
        Migration::unapplied("V1__records", include_str!("../migrations/records.sql"))?,
        Migration::unapplied("V2__search", search)?,
    ];
    Ok(Runner::new(&migrations).set_grouped(true).set_abort_missing(true))
}

impl From<refinery::Error> for Error {
    fn from(error: refinery::Error) -> Self {
        Self::Migration(error.to_string())
    }
}
