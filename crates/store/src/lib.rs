//! Bulldog's SQL and migrations, for SQLite and PostgreSQL. No rules live here.
//!
//! Work is a plain function of a [`Tx`], run on a thread that the store owns.

mod column;
mod job;
mod migrations;
mod postgres;
mod queries;
mod record;
mod sqlite;
mod tx;

use std::path::PathBuf;

pub use self::queries::{
    ActivityFilter, CostFilter, Due, IssueFilter, IssueGroup, IssueOrder, Remembered, RunFilter,
    Startable,
};
pub use self::record::{CompanyRecord, Record};
pub use self::tx::{Page, Paged, Tx};

use self::job::{Callbacks, Workers};

#[derive(Clone, Debug)]
pub enum Location {
    Sqlite(PathBuf),
    /// SQLite with no file, for simulations.
    Memory,
    /// A connection URL.
    Postgres(String),
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(String),
    #[error("the database cannot be migrated: {0}")]
    Migration(String),
    #[error("the database holds a value that cannot be read: {0}")]
    Unreadable(String),
    #[error("a transaction panicked, and was rolled back")]
    Panicked,
    #[error("the store has shut down")]
    Closed,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

pub struct Store {
    writers: Workers,
    /// Absent when a second connection could not see the same data.
    readers: Option<Workers>,
}

impl Store {
    /// Opens the database and brings its schema up to date.
    pub fn open(location: &Location) -> Result<Self> {
        let (writers, readers) = match location {
            Location::Sqlite(path) => (sqlite::writer(Some(path))?, Some(sqlite::readers(path)?)),
            Location::Memory => (sqlite::writer(None)?, None),
            Location::Postgres(url) => postgres::open(url).map(|(w, r)| (w, Some(r)))?,
        };
        Ok(Self { writers, readers })
    }

    /// Runs `work` in a transaction. `done` hears of success only once that is durable; an error
    /// from `work` undoes all that it wrote.
    pub fn write<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T, E> + Send + 'static,
        done: impl FnOnce(Result<T, E>) + Send + 'static,
    ) {
        self.writers.submit(Box::new(Callbacks::new(work, done)));
    }

    /// Runs `work` on one snapshot of the database, without waiting for writers.
    pub fn read<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T, E> + Send + 'static,
        done: impl FnOnce(Result<T, E>) + Send + 'static,
    ) {
        self.readers.as_ref().unwrap_or(&self.writers).submit(Box::new(Callbacks::new(work, done)));
    }
}
