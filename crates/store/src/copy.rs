//! Copying all records from one database to another, and checking that they arrived.
//!
//! One end is always a SQLite file, whose schema says which tables there are. The search index
//! differs between the two kinds of database, so it is left out and made anew. So are the running
//! totals, which triggers keep.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::column::Value;
use crate::migrations::VERSION;
use crate::tx::{Dialect, Row};
use crate::{Error, Location, Result, Tx, apart, postgres, sqlite};

const ROWS_AT_ONCE: usize = 50;

/// Writes one snapshot of `source`, in its own format, to a new file. Returns how many rows it has.
pub fn dump(source: &Location, file: &Path) -> Result<u64> {
    apart(|| {
        let source = snapshot(source)?;
        sqlite::migrate(file, source.version()?)?;
        let target = sqlite::connect(Some(file))?;
        // Even records that are at fault are worth keeping.
        target.execute("PRAGMA foreign_keys = OFF", &[])?;
        target.execute("BEGIN", &[])?;
        let rows = copy(&tables(&target)?, &source, &target)?;
        target.execute("COMMIT", &[])?;
        match target.value::<String>("PRAGMA integrity_check", &[])?.as_deref() {
            Some("ok") => Ok(rows),
            fault => Err(Error::Copy(format!("the copy is damaged: {}", fault.unwrap_or("")))),
        }
    })
}

/// The node that takes the place of the one whose records are copied.
pub struct Heir<'a> {
    pub of: &'a str,
    pub name: &'a str,
    /// Its home is the same folder, and so has the same workspaces.
    pub in_place: bool,
}

/// Fills a database that has no records from a file, all or nothing. The file is brought up to
/// date first.
pub fn load(file: &Path, target: &Location, heir: Heir<'_>) -> Result<u64> {
    apart(|| {
        let from = Location::Sqlite(file.to_owned());
        from.connect()?.version()?;
        sqlite::migrate(file, VERSION)?;
        let (source, into) = (snapshot(&from)?, target.connect()?);
        require_empty(target)?;
        let begin = match target {
            Location::Postgres(url) => {
                postgres::migrate(url).map(|()| ["BEGIN", "SET CONSTRAINTS ALL DEFERRED"])
            }
            Location::Sqlite(path) => sqlite::migrate(path, VERSION)
                .map(|()| ["BEGIN IMMEDIATE", "PRAGMA defer_foreign_keys = ON"]),
            Location::Memory => Err(Error::Copy("the target has no file".to_owned())),
        };
        begin?.into_iter().try_for_each(|sql| into.execute(sql, &[]))?;
        let rows = copy(&tables(&source)?, &source, &into)?;
        into.index_copy_of(&source)?;
        into.hand_over(heir.of, heir.name)?;
        if !heir.in_place {
            into.leave_workspaces(heir.name)?;
        }
        into.execute("COMMIT", &[])?;
        if into.dialect() == Dialect::Postgres {
            // Until then the planner takes every table for empty.
            into.execute("ANALYZE", &[])?;
        }
        Ok(rows)
    })
}

/// A database on which a server has only ever been started counts as empty.
pub fn require_empty(target: &Location) -> Result<()> {
    if target.version()? > 0 && apart(|| target.connect()?.exists("companies", &[]))? {
        return Err(Error::Copy("the database already has a company".to_owned()));
    }
    Ok(())
}

/// The name and the SHA-256 of each attachment in a file that [`dump`] wrote.
pub fn attachments(file: &Path) -> Result<Vec<(uuid::Uuid, String)>> {
    let sql = "SELECT id, sha256 FROM attachments";
    sqlite::connect(Some(file))?.rows(sql, &[], |row| Ok((row.take()?, row.take()?)))
}

fn snapshot(location: &Location) -> Result<Tx> {
    let tx = location.connect()?;
    let begin = if tx.dialect() == Dialect::Postgres { postgres::SNAPSHOT } else { "BEGIN" };
    tx.execute(begin, &[]).map(|()| tx)
}

struct Table {
    name: String,
    columns: Vec<String>,
}

/// In the order in which they were made, which puts each after those that it refers to.
fn tables(sqlite: &Tx) -> Result<Vec<Table>> {
    let sql = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'search_*'
               AND name NOT GLOB 'sum_*' AND name NOT GLOB 'sqlite_*'
               AND name <> 'refinery_schema_history' ORDER BY rowid";
    let table = |name: String| {
        Ok(Table {
            columns: sqlite.column("SELECT name FROM pragma_table_info(?1)", &[&name])?,
            name,
        })
    };
    sqlite.column(sql, &[])?.into_iter().map(table).collect()
}

fn copy(tables: &[Table], source: &Tx, target: &Tx) -> Result<u64> {
    for table in tables.iter().rev() {
        target.execute(&format!("DELETE FROM {}", table.name), &[])?;
    }
    tables.iter().map(|table| table.copy(source, target)).sum()
}

impl Table {
    fn copy(&self, source: &Tx, target: &Tx) -> Result<u64> {
        let select = format!("SELECT {} FROM {}", self.columns.join(", "), self.name);
        let (mut sent, mut found, mut batch) = (Tally::default(), Tally::default(), Vec::new());
        source.stream(&select, |row| {
            batch.extend(sent.add(self.read(row)?));
            if batch.len() == ROWS_AT_ONCE * self.columns.len() {
                self.insert(target, &std::mem::take(&mut batch))?;
            }
            Ok(())
        })?;
        if !batch.is_empty() {
            self.insert(target, &batch)?;
        }
        target.stream(&select, |row| self.read(row).map(|values| drop(found.add(values))))?;
        if sent != found {
            return Err(Error::Copy(format!("{} does not read back as it was written", self.name)));
        }
        Ok(sent.rows)
    }

    fn read(&self, row: &mut Row<'_>) -> Result<Vec<Value<'static>>> {
        self.columns.iter().map(|_| row.cell().map(Value::into_owned)).collect()
    }

    fn insert(&self, target: &Tx, values: &[Value<'_>]) -> Result<()> {
        let slots: Vec<_> = (1..=values.len()).map(|n| format!("?{n}")).collect();
        let rows: Vec<_> = slots.chunks(self.columns.len()).map(|row| row.join(", ")).collect();
        let (columns, rows) = (self.columns.join(", "), rows.join("), ("));
        target
            .execute_with(&format!("INSERT INTO {} ({columns}) VALUES ({rows})", self.name), values)
    }
}

/// The same for the same rows, in any order.
#[derive(Default, PartialEq)]
struct Tally {
    rows: u64,
    sum: u64,
}

impl Tally {
    fn add<'a>(&mut self, row: Vec<Value<'a>>) -> Vec<Value<'a>> {
        let mut hasher = DefaultHasher::new();
        row.hash(&mut hasher);
        (self.rows, self.sum) = (self.rows + 1, self.sum.wrapping_add(hasher.finish()));
        row
    }
}
