//! PostgreSQL: one transaction per job, on connections that are made when needed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{borrow::Cow, cell::RefCell, collections::HashMap, thread, time::Duration};

use postgres::types::{ToSql, Type};
use postgres::{Client, Config, NoTls, Statement};
use uuid::Uuid;

use crate::column::Value;
use crate::job::{Job, Queue, Workers};
use crate::tx::{Backend, Cells, Dialect};
use crate::{Error, Result, Tx, migrations};

const WRITERS: usize = 4;
const READERS: usize = 4;
const NETWORK_TIMEOUT: Duration = Duration::from_secs(10);
/// A frozen node must not keep a company's lock.
const SESSION_SETTINGS: &str =
    "SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '15s'";
/// Keeps nodes that start together from migrating at once. It ends with the connection.
const MIGRATION_LOCK: &str = "SELECT pg_advisory_lock(hashtext('bulldog migrations'))";

/// Returns the writers and the readers.
pub fn open(url: &str) -> Result<(Workers, Workers)> {
    let mut config: Config = url.parse()?;
    config.connect_timeout(NETWORK_TIMEOUT).tcp_user_timeout(NETWORK_TIMEOUT);
    config.application_name("bulldog");
    // The client has a runtime of its own, which cannot be driven from inside the caller's.
    thread::scope(|scope| scope.spawn(|| migrate(&config)).join())
        .map_err(|_| Error::Panicked)??;
    let pool = Arc::new(Pool { config, idle: Mutex::default() });
    let workers = |count, begin| vec![(Arc::clone(&pool), begin); count];
    let snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
    Ok((
        Workers::spawn(
            "store-writer",
            workers(WRITERS, "BEGIN ISOLATION LEVEL READ COMMITTED"),
            serve,
        )?,
        Workers::spawn("store-reader", workers(READERS, snapshot), serve)?,
    ))
}

fn migrate(config: &Config) -> Result<()> {
    let mut client = config.connect(NoTls)?;
    client.batch_execute(MIGRATION_LOCK)?;
    migrations::runner(Dialect::Postgres)?.run(&mut client)?;
    Ok(())
}

fn serve((pool, begin): (Arc<Pool>, &'static str), queue: Queue) {
    for mut job in queue {
        let ended = pool.transact(begin, job.as_mut());
        job.finish(ended);
    }
}

struct Pool {
    config: Config,
    /// The last one used is taken first, so a quiet server prepares its statements on only a few.
    idle: Mutex<Vec<Tx>>,
}

impl Pool {
    /// The connection is kept only if the transaction ends cleanly.
    fn transact(&self, begin: &str, job: &mut dyn Job) -> Result<()> {
        let kept = self.idle().pop();
        // A kept connection may have died while idle. Nothing has run yet, so another is safe.
        let tx = match kept.filter(|tx| tx.execute(begin, &[]).is_ok()) {
            Some(tx) => tx,
            None => self.connect(begin)?,
        };
        let keep = job.run(&tx);
        tx.execute(if keep { "COMMIT" } else { "ROLLBACK" }, &[])?;
        self.idle().push(tx);
        Ok(())
    }

    fn connect(&self, begin: &str) -> Result<Tx> {
        let mut client = self.config.connect(NoTls)?;
        client.batch_execute(SESSION_SETTINGS)?;
        client.batch_execute(begin)?;
        Ok(Tx::new(Session { client: client.into(), statements: RefCell::default() }))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Tx>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Session {
    client: RefCell<Client>,
    statements: RefCell<HashMap<String, Statement>>,
}

impl Session {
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
        let cause = std::error::Error::source(&error);
        Self::Database(cause.map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}")))
    }
}
