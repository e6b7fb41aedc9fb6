//! One connection, as a [`Backend`].

use std::{borrow::Cow, cell::RefCell, collections::HashMap};

use postgres::types::{ToSql, Type};
use postgres::{Client, Statement, error::SqlState, fallible_iterator::FallibleIterator};
use uuid::Uuid;

use crate::tx::{Backend, Cells, Dialect};
use crate::{Error, Result, column::Value};

pub struct Session {
    client: RefCell<Client>,
    statements: RefCell<HashMap<String, Statement>>,
}

impl Session {
    pub fn new(client: Client) -> Self {
        Self { client: client.into(), statements: RefCell::default() }
    }

    fn prepare(&self, sql: &str) -> Result<Statement> {
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(statement.clone());
        }
        // Queries are written with SQLite's `?1`, and never hold a question mark otherwise.
        let statement = self.client.borrow_mut().prepare(&sql.replace('?', "$"))?;
        self.statements.borrow_mut().insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }
}

impl Backend for Session {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn run(
        &self,
        sql: &str,
        params: &[Value<'_>],
        each: &mut dyn FnMut(&dyn Cells) -> Result<()>,
    ) -> Result<()> {
        let statement = self.prepare(sql)?;
        let params: Vec<_> = params.iter().zip(statement.params()).map(bind).collect();
        let rows = self.client.borrow_mut().query(&statement, &params)?;
        rows.iter().try_for_each(|row| each(row))
    }

    fn stream(&self, sql: &str, each: &mut dyn FnMut(&dyn Cells) -> Result<()>) -> Result<()> {
        let mut client = self.client.borrow_mut();
        let mut rows = client.query_raw(sql, [0_i64; 0])?;
        while let Some(row) = rows.next()? {
            each(&row)?;
        }
        Ok(())
    }
}

fn bind<'a>((value, wanted): (&'a Value<'_>, &Type)) -> &'a (dyn ToSql + Sync) {
    match (value, wanted) {
        (Value::Int(number), _) => number,
        (Value::Text(text), _) => text,
        (Value::Uuid(id), _) => id,
        (Value::Null, &Type::INT8) => &None::<i64>,
        (Value::Null, &Type::UUID) => &None::<Uuid>,
        (Value::Null, _) => &None::<&str>,
    }
}

impl Cells for postgres::Row {
    fn cell(&self, index: usize) -> Result<Value<'_>> {
        let value = match self.columns().get(index).map(|column| column.type_()) {
            Some(&Type::INT8) => self.try_get::<_, Option<i64>>(index)?.map(Value::Int),
            Some(&Type::UUID) => self.try_get::<_, Option<Uuid>>(index)?.map(Value::Uuid),
            _ => self.try_get::<_, Option<&str>>(index)?.map(Cow::Borrowed).map(Value::Text),
        };
        Ok(value.unwrap_or(Value::Null))
    }
}

impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Self {
        if error.code() == Some(&SqlState::DISK_FULL) {
            return Self::Full;
        }
        let cause = std::error::Error::source(&error);
        Self::Database(cause.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")))
    }
}
