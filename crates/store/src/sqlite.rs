//! SQLite: one writer that commits waiting commands together, and readers beside it.

use std::{borrow::Cow, path::Path, sync::Arc, time::Duration};

use rusqlite::config::DbConfig;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, StatementStatus, ToSql, params_from_iter};
use uuid::Uuid;

use crate::column::Value;
use crate::idle::Idle;
use crate::job::{Job, Queue, Workers};
use crate::tx::{Backend, Cells, Dialect};
use crate::{Error, Result, Tx, migrations};

const READERS: usize = 3;
/// The most commands in one commit, which bounds how long the first of them waits.
const BATCH_MAX: usize = 256;
/// An update is one statement for each set of columns that it changes.
const CACHED_STATEMENTS: usize = 512;
/// For a new database. A command touches many indexes, and each page is copied whole, twice.
const PAGE_BYTES: u32 = 2_048;
/// The log's size at which the writer stops to copy it into the database. With SQLite's own 1,000
/// pages, a busy writer would spend a tenth of its time on that.
const CHECKPOINT_PAGES: u32 = 8_000;
/// Any commit empties a reader's cache, so this need only hold one request's pages. With SQLite's own
/// 2,000, each reader would keep as much as its widest scan had read.
const READER_CACHE_KIB: i32 = 400;

pub fn writer(path: Option<&Path>) -> Result<Workers> {
    let mut connection = path.map_or_else(Connection::open_in_memory, Connection::open)?;
    tune(&connection)?;
    connection.pragma_update(None, "page_size", PAGE_BYTES)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", "FULL")?;
    // On macOS a plain fsync does not reach the disk.
    connection.pragma_update(None, "fullfsync", true)?;
    connection.pragma_update(None, "wal_autocheckpoint", CHECKPOINT_PAGES)?;
    connection.pragma_update(None, "foreign_keys", true)?;
    migrations::runner(Dialect::Sqlite, migrations::VERSION)?.run(&mut connection)?;
    Workers::spawn("store-writer", [connection], write)
}

pub fn connect(path: Option<&Path>) -> Result<Tx> {
    let connection = path.map_or_else(Connection::open_in_memory, Connection::open)?;
    tune(&connection).map(|()| Tx::new(connection))
}

pub fn migrate(path: &Path, version: u32) -> Result<()> {
    Ok(migrations::runner(Dialect::Sqlite, version)?.run(&mut Connection::open(path)?).map(drop)?)
}

pub fn readers(path: &Path) -> Result<Workers> {
    let idle = Arc::new(Idle::default());
    for _ in 0..READERS {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        tune(&connection)?;
        // A negative size is in KiB.
        connection.pragma_update(None, "cache_size", -READER_CACHE_KIB)?;
        idle.put(Tx::new(connection));
    }
    Workers::spawn("store-reader", vec![idle; READERS], read)
}

fn tune(connection: &Connection) -> Result<()> {
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // Without this, SQLite plans a cached statement again whenever a bound value might matter.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.busy_timeout(Duration::from_secs(10))?;
    // Savepoint journals would otherwise spill to temporary files.
    Ok(connection.pragma_update(None, "temp_store", "MEMORY")?)
}

fn write(connection: Connection, queue: Queue) {
    let tx = Tx::new(connection);
    while let Ok(first) = queue.recv() {
        let mut batch = vec![first];
        let ended = commit_together(&tx, &mut batch, &queue).inspect_err(|_| abandon(&tx));
        batch.into_iter().for_each(|job| job.finish(ended.clone()));
    }
}

/// Runs the batch, and whatever arrives meanwhile, for the price of one fsync.
fn commit_together(tx: &Tx, batch: &mut Vec<Box<dyn Job>>, queue: &Queue) -> Result<()> {
    tx.execute("BEGIN IMMEDIATE", &[])?;
    for next in 0..BATCH_MAX {
        if next == batch.len() {
            let Ok(job) = queue.try_recv() else { break };
            batch.push(job);
        }
        tx.execute("SAVEPOINT command", &[])?;
        if !batch[next].run(tx) {
            tx.execute("ROLLBACK TO command", &[])?;
        }
        tx.execute("RELEASE command", &[])?;
    }
    tx.execute("COMMIT", &[])
}

fn read(idle: Arc<Idle>, queue: Queue) {
    for mut job in queue {
        let tx = idle.take().expect("there are as many connections as threads");
        let ended = tx.execute("BEGIN", &[]).and_then(|()| {
            job.run(&tx);
            tx.execute("ROLLBACK", &[])
        });
        let ended = ended.inspect_err(|_| abandon(&tx));
        idle.put(tx);
        job.finish(ended);
    }
}

/// SQLite may have rolled back by itself already, and then this fails harmlessly.
fn abandon(tx: &Tx) {
    let _ = tx.execute("ROLLBACK", &[]);
}

impl Backend for Connection {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn run(
        &self,
        sql: &str,
        params: &[Value<'_>],
        each: &mut dyn FnMut(&dyn Cells) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.prepare_cached(sql)?;
        let mut rows = statement.query(params_from_iter(params))?;
        while let Some(row) = rows.next()? {
            each(row)?;
        }
        drop(rows);
        tracing::trace!(steps = statement.reset_status(StatementStatus::VmStep), "SQL: {sql}");
        Ok(())
    }
}

impl Cells for rusqlite::Row<'_> {
    fn cell(&self, index: usize) -> Result<Value<'_>> {
        match self.get_ref(index)? {
            ValueRef::Null => Ok(Value::Null),
            ValueRef::Integer(number) => Ok(Value::Int(number)),
            ValueRef::Text(bytes) => {
                Ok(Value::Text(Cow::Borrowed(str::from_utf8(bytes).map_err(Error::unreadable)?)))
            }
            ValueRef::Blob(bytes) => {
                Uuid::from_slice(bytes).map(Value::Uuid).map_err(Error::unreadable)
            }
            ValueRef::Real(number) => Err(Error::unreadable(number)),
        }
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self {
            Value::Null => ValueRef::Null,
            Value::Int(number) => ValueRef::Integer(*number),
            Value::Text(text) => ValueRef::Text(text.as_bytes()),
            Value::Uuid(id) => ValueRef::Blob(id.as_bytes()),
        }))
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::Full,
            _ => Self::Database(error.to_string()),
        }
    }
}
