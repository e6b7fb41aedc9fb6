//! The transaction: the one interface behind which both databases sit.

use std::sync::LazyLock;

use crate::column::{Column, Param, Value};
use crate::{Record, Result, record::Statements};

const IDS_AT_ONCE: usize = 64;

/// The end of a query for 1, 2, 4, … ids.
static AMONG: LazyLock<Vec<String>> = LazyLock::new(|| {
    let slots: Vec<_> = (1..=IDS_AT_ONCE).map(|n| format!("?{n}")).collect();
    (0..=IDS_AT_ONCE.ilog2()).map(|n| format!(" IN ({})", slots[..1 << n].join(", "))).collect()
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

pub trait Backend: Send {
    fn dialect(&self) -> Dialect;

    /// Runs a statement whose parameters are written `?1`, `?2`, and hands over each row.
    fn run(
        &self,
        sql: &str,
        params: &[Value<'_>],
        each: &mut dyn FnMut(&dyn Cells) -> Result<()>,
    ) -> Result<()>;

    /// As [`Self::run`], for more rows than fit in memory.
    fn stream(&self, sql: &str, each: &mut dyn FnMut(&dyn Cells) -> Result<()>) -> Result<()> {
        self.run(sql, &[], each)
    }
}

pub trait Cells {
    fn cell(&self, index: usize) -> Result<Value<'_>>;
}

/// A row that is read from left to right.
pub struct Row<'a> {
    cells: &'a dyn Cells,
    position: usize,
}

impl Row<'_> {
    pub fn take<T: Column>(&mut self) -> Result<T> {
        T::from_value(self.cell()?)
    }

    pub(crate) fn cell(&mut self) -> Result<Value<'_>> {
        self.position += 1;
        self.cells.cell(self.position - 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Page {
    pub limit: u32,
    pub offset: u32,
}

impl Page {
    /// For lists whose size something else bounds.
    pub const ALL: Self = Self::first(u32::MAX);

    pub const fn first(limit: u32) -> Self {
        Self { limit, offset: 0 }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Paged<T> {
    pub items: Vec<T>,
    /// Where the next page starts, if there is one.
    pub next_offset: Option<u32>,
}

impl<T> Paged<T> {
    /// Cuts a page out of a list that is already in memory.
    pub fn slice(all: impl IntoIterator<Item = T>, page: Page) -> Self {
        let rest = all.into_iter().skip(page.offset as usize);
        Self::from_one_too_many(rest.take(page.limit as usize + 1).collect(), page)
    }

    fn from_one_too_many(mut items: Vec<T>, page: Page) -> Self {
        let more = items.len() > page.limit as usize;
        items.truncate(page.limit as usize);
        Self { items, next_offset: more.then(|| page.offset.saturating_add(page.limit)) }
    }

    pub fn try_map<U, E>(self, f: impl FnMut(T) -> Result<U, E>) -> Result<Paged<U>, E> {
        let items = self.items.into_iter().map(f).collect::<Result<_, E>>()?;
        Ok(Paged { items, next_offset: self.next_offset })
    }
}

pub struct Tx(Box<dyn Backend>);

pub type Params<'a> = &'a [&'a dyn Param];

impl Tx {
    pub(crate) fn new(backend: impl Backend + 'static) -> Self {
        Self(Box::new(backend))
    }

    pub fn find<R: Record>(&self, id: R::Id) -> Result<Option<R>> {
        Ok(self.rows(&R::sql().find, &[&id], R::read)?.pop())
    }

    /// Those of the records that exist, in no order.
    pub fn find_all<R: Record>(&self, ids: &[R::Id]) -> Result<Vec<R>> {
        self.rows_among(&format!("{} WHERE t.{}", R::sql().select, R::sql().id), ids, R::read)
    }

    pub fn insert<R: Record>(&self, record: &R) -> Result<()> {
        self.execute_with(&R::sql().insert, &record.values())
    }

    pub fn update<R: Record>(&self, record: &R) -> Result<()> {
        self.overwrite(R::sql(), record.values())
    }

    /// SQLite rewrites the index entries of every column that is set, changed or not.
    fn overwrite(&self, sql: &Statements, values: Vec<Value<'_>>) -> Result<()> {
        if self.dialect() == Dialect::Postgres {
            return self.execute_with(&sql.update(1..values.len()), &values);
        }
        let mut changed = Vec::new();
        self.0.run(&sql.stored, &values[..1], &mut |cells| {
            for (column, value) in values.iter().enumerate().skip(1) {
                changed.extend((cells.cell(column)? != *value).then_some(column));
            }
            Ok(())
        })?;
        // A statement takes exactly as many values as its highest `?N`.
        let Some(last) = changed.last() else { return Ok(()) };
        self.execute_with(&sql.update(changed.iter().copied()), &values[..=*last])
    }

    pub fn delete<R: Record>(&self, id: R::Id) -> Result<()> {
        self.execute(&R::sql().delete, &[&id])
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.0.dialect()
    }

    /// SQLite has only one writer, and so no row locks.
    pub(crate) fn locking(&self, rest: &str, lock: &str) -> String {
        match self.dialect() {
            Dialect::Sqlite => rest.to_owned(),
            Dialect::Postgres => format!("{rest} {lock}"),
        }
    }

    pub(crate) fn stream(
        &self,
        sql: &str,
        mut each: impl FnMut(&mut Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.0.stream(sql, &mut |cells| each(&mut Row { cells, position: 0 }))
    }

    pub(crate) fn execute_with(&self, sql: &str, values: &[Value<'_>]) -> Result<()> {
        self.0.run(sql, values, &mut |_| Ok(()))
    }

    pub(crate) fn execute(&self, sql: &str, params: Params<'_>) -> Result<()> {
        self.rows(sql, params, |_| Ok(())).map(drop)
    }

    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: Params<'_>,
        mut read: impl FnMut(&mut Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let values: Vec<_> = params.iter().map(|param| param.to_value()).collect();
        let mut found = Vec::new();
        self.0.run(sql, &values, &mut |cells| {
            read(&mut Row { cells, position: 0 }).map(|item| found.push(item))
        })?;
        Ok(found)
    }

    /// As [`Self::rows`], for a query that ends in a column which must hold one of `ids`.
    pub(crate) fn rows_among<T>(
        &self,
        sql: &str,
        ids: &[impl Param],
        mut read: impl FnMut(&mut Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for some in ids.chunks(IDS_AT_ONCE) {
            let mut params: Vec<_> = some.iter().map(|id| id as &dyn Param).collect();
            // Repeating an id up to a power of two leaves few different statements to prepare.
            params.resize(some.len().next_power_of_two(), params[some.len() - 1]);
            let sql = [sql, &AMONG[params.len().ilog2() as usize]].concat();
            found.extend(self.rows(&sql, &params, &mut read)?);
        }
        Ok(found)
    }

    /// The first column of every row.
    pub(crate) fn column<T: Column>(&self, sql: &str, params: Params<'_>) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.take())
    }

    /// The one value that a query gives, if it gives a row and the value is not null.
    pub(crate) fn value<T: Column>(&self, sql: &str, params: Params<'_>) -> Result<Option<T>> {
        Ok(self.column::<Option<T>>(sql, params)?.pop().flatten())
    }

    /// `from` is a table and its condition.
    pub(crate) fn count(&self, from: &str, params: Params<'_>) -> Result<u32> {
        Ok(self.value(&format!("SELECT COUNT(*) FROM {from}"), params)?.unwrap_or(0))
    }

    pub(crate) fn exists(&self, from: &str, params: Params<'_>) -> Result<bool> {
        Ok(!self.rows(&format!("SELECT 1 FROM {from} LIMIT 1"), params, |_| Ok(()))?.is_empty())
    }

    /// Whole records. `rest` follows `FROM`, and calls the record's table `t`.
    pub(crate) fn select<R: Record>(&self, rest: &str, params: Params<'_>) -> Result<Vec<R>> {
        self.rows(&[&R::sql().select, rest].join(" "), params, R::read)
    }

    pub(crate) fn first<R: Record>(&self, rest: &str, params: Params<'_>) -> Result<Option<R>> {
        Ok(self.select(&[rest, " LIMIT 1"].concat(), params)?.pop())
    }

    pub(crate) fn page<R: Record>(
        &self,
        rest: &str,
        params: Params<'_>,
        page: Page,
    ) -> Result<Paged<R>> {
        let (limit, next) = (u64::from(page.limit) + 1, params.len() + 1);
        let rest = format!("{rest} LIMIT ?{next} OFFSET ?{}", next + 1);
        let found = self.select(&rest, &[params, &[&limit, &page.offset]].concat())?;
        Ok(Paged::from_one_too_many(found, page))
    }
}

/// A `WHERE` clause that is put together from the filters that are set.
#[derive(Default)]
pub struct Conditions<'a> {
    clauses: Vec<String>,
    pub params: Vec<&'a dyn Param>,
}

impl<'a> Conditions<'a> {
    /// Each `?` in the clause stands for the one value.
    pub fn with(&mut self, clause: &str, value: &'a dyn Param) {
        self.params.push(value);
        self.clauses.push(clause.replace('?', &format!("?{}", self.params.len())));
    }

    pub fn with_some(&mut self, clause: &str, value: &'a Option<impl Param>) {
        if let Some(value) = value {
            self.with(clause, value);
        }
    }

    pub fn plain(&mut self, clause: impl Into<String>) {
        self.clauses.push(clause.into());
    }

    pub fn sql(&self, order: &str) -> String {
        format!("{} ORDER BY {order}", self.filter())
    }

    pub fn filter(&self) -> String {
        format!("WHERE {}", self.clauses.join(" AND "))
    }
}
