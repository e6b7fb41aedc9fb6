//! PostgreSQL: one transaction per job, on connections that are made when needed.

mod address;
mod exchange;
mod session;

use std::{sync::Arc, time::Duration};

pub use self::exchange::Exchange;
use self::{address::Address, session::Session};
use crate::idle::Idle;
use crate::job::{Job, Queue, Workers};
use crate::{Result, Store, Tx, apart, migrations, tx::Dialect};

const WRITERS: usize = 4;
const READERS: usize = 4;
const WRITE: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
pub const SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
/// Keeps nodes that start together from migrating at once. It ends with the connection.
const MIGRATION_LOCK: &str = "SELECT pg_advisory_lock(hashtext('bulldog migrations'))";
/// For a connection that no lease depends on.
const UNHURRIED: Duration = Duration::from_secs(30);

pub fn open(url: &str, stall: Duration) -> Result<Store> {
    apart(|| migrate(url))?;
    let address = Address::parse(url, stall)?;
    // A frozen node must not keep a company's lock, and those that wait for it must outlast that.
    let (idle, wait) = (stall.as_millis(), stall.as_millis() * 3 / 2);
    let settings = format!(
        "SET idle_in_transaction_session_timeout = {idle}; SET tcp_user_timeout = {idle};
         SET lock_timeout = {wait}"
    );
    let pool =
        |settings| Arc::new(Pool { address: address.clone(), settings, idle: Idle::default() });
    // The lease's connection holds the node's name, which a node that has died must let go of.
    let (own, shared) =
        (pool(format!("{settings}; SET idle_session_timeout = {idle}")), pool(settings));
    Ok(Store {
        writers: Workers::spawn(
            "store-writer",
            vec![(Arc::clone(&shared), WRITE); WRITERS],
            serve,
        )?,
        readers: Some(Workers::spawn("store-reader", vec![(shared, SNAPSHOT); READERS], serve)?),
        spare: Some(Workers::spawn("store-lease", [(own, WRITE)], serve)?),
        exchange: Some(Exchange::new(address)),
    })
}

pub fn connect(url: &str) -> Result<Tx> {
    Ok(Tx::new(Session::new(Address::parse(url, UNHURRIED)?.connect()?)))
}

pub fn migrate(url: &str) -> Result<()> {
    let mut client = Address::parse(url, UNHURRIED)?.connect()?;
    client.batch_execute(MIGRATION_LOCK)?;
    migrations::runner(Dialect::Postgres, migrations::VERSION)?.run(&mut client)?;
    Ok(())
}

fn serve((pool, begin): (Arc<Pool>, &'static str), queue: Queue) {
    for mut job in queue {
        let ended = pool.transact(begin, job.as_mut());
        job.finish(ended);
    }
}

struct Pool {
    address: Address,
    settings: String,
    idle: Idle,
}

impl Pool {
    /// The connection is kept only if the transaction ends cleanly.
    fn transact(&self, begin: &str, job: &mut dyn Job) -> Result<()> {
        let kept = self.idle.take();
        // A kept connection may have died while idle. Nothing has run yet, so another is safe.
        let tx = match kept.filter(|tx| tx.execute(begin, &[]).is_ok()) {
            Some(tx) => tx,
            None => self.connect(begin)?,
        };
        let keep = job.run(&tx);
        tx.execute(if keep { "COMMIT" } else { "ROLLBACK" }, &[])?;
        self.idle.put(tx);
        Ok(())
    }

    fn connect(&self, begin: &str) -> Result<Tx> {
        let mut client = self.address.connect()?;
        client.batch_execute(&self.settings)?;
        client.batch_execute(begin)?;
        Ok(Tx::new(Session::new(client)))
    }
}
