//! Bulldog's SQL and migrations, for SQLite and PostgreSQL. No rules live here.
//!
//! Work is a plain function of a [`Tx`], run on a thread that the store owns.

mod column;
pub mod copy;
mod idle;
mod job;
mod migrations;
mod postgres;
mod queries;
mod record;
mod sqlite;
mod tx;

use std::{path::PathBuf, time::Duration};

pub use self::migrations::VERSION;
pub use self::postgres::Exchange;
pub use self::queries::{
    ActivityFilter, CostFilter, Due, Horizon, IssueFilter, IssueGroup, IssueOrder, Remembered,
    RunFilter, Startable,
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

impl Location {
    /// The format of the data, which is zero if there is none. Nothing is written.
    pub fn version(&self) -> Result<u32> {
        match self {
            Self::Sqlite(path) if !path.exists() => Ok(0),
            _ => apart(|| self.connect()?.version()),
        }
    }

    /// One connection, outside any transaction. Use it [`apart`].
    fn connect(&self) -> Result<Tx> {
        match self {
            Self::Sqlite(path) => sqlite::connect(Some(path)),
            Self::Memory => sqlite::connect(None),
            Self::Postgres(url) => postgres::connect(url),
        }
    }
}

/// PostgreSQL's client has a runtime of its own, which cannot be driven from inside the caller's.
fn apart<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| scope.spawn(work).join()).map_err(|_| Error::Panicked)?
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(String),
    #[error("the database's disk is full")]
    Full,
    #[error(
        "the data is in format {0}, from a newer Bulldog; this one knows formats up to {VERSION}"
    )]
    Newer(u32),
    #[error("the records cannot be copied: {0}")]
    Copy(String),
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
    /// These two are for a database that other nodes may share.
    spare: Option<Workers>,
    exchange: Option<Exchange>,
}

impl Store {
    /// Opens the database and brings its schema up to date. A transaction that stands still for
    /// longer than `stall` loses its locks.
    pub fn open(location: &Location, stall: Duration) -> Result<Self> {
        location.version()?;
        let (writers, readers) = match location {
            Location::Sqlite(path) => (sqlite::writer(Some(path))?, Some(sqlite::readers(path)?)),
            Location::Memory => (sqlite::writer(None)?, None),
            Location::Postgres(url) => return postgres::open(url, stall),
        };
        Ok(Self { writers, readers, spare: None, exchange: None })
    }

    pub fn exchange(&self) -> Option<&Exchange> {
        self.exchange.as_ref()
    }

    /// As [`Self::write`], on a connection that never waits for a company's lock.
    pub fn write_apart<T: Send + 'static, E: From<Error> + Send + 'static>(
        &self,
        work: impl FnOnce(&Tx) -> Result<T, E> + Send + 'static,
        done: impl FnOnce(Result<T, E>) + Send + 'static,
    ) {
        self.spare.as_ref().unwrap_or(&self.writers).submit(Box::new(Callbacks::new(work, done)));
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
