//! One company on a throwaway database, with a clock and dice that the test controls.

use std::sync::{Arc, Mutex};
use std::{cell::Cell, env, time::Duration};

use bulldog_control::agent::config::{self, AgentChange};
use bulldog_control::company::{self, CompanyChange};
use bulldog_control::issue::{self, IssueChange, IssueView};
use bulldog_control::node::lease::{self, Profile};
use bulldog_control::{
    Command, Config, Control, Credential, Error, Instance, Location, Query, World,
};
use bulldog_control::{audit, dispatch};
use bulldog_model::id::{AgentId, CompanyId, IssueId};
use bulldog_model::{home::Home, limits::Limits, refusal::Refusal, run::Run, time::Timestamp};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use tempfile::TempDir;
use uuid::Uuid;

pub type Dice = Xoshiro256PlusPlus;

pub struct FakeWorld(Mutex<(Timestamp, u128, Dice)>);

impl FakeWorld {
    pub fn advance(&self, by: Duration) {
        let now = &mut self.0.lock().unwrap().0;
        *now = *now + by;
    }
}

impl World for FakeWorld {
    fn now(&self) -> Timestamp {
        self.0.lock().unwrap().0
    }

    fn new_id(&self) -> Uuid {
        let last = &mut self.0.lock().unwrap().1;
        *last += 1;
        Uuid::from_u128(*last)
    }

    fn random(&self) -> [u8; 24] {
        self.0.lock().unwrap().2.random()
    }
}

/// A database that is gone when this is dropped.
pub struct Database {
    pub location: Location,
    _folder: Option<TempDir>,
    drop_statement: Option<(String, String)>,
}

impl Database {
    pub fn is_postgres() -> bool {
        env::var_os("BULLDOG_TEST_DATABASE_URL").is_some()
    }

    /// PostgreSQL if the environment names one, and otherwise SQLite.
    pub fn new(on_disk: bool) -> Self {
        if let Ok(admin) = env::var("BULLDOG_TEST_DATABASE_URL") {
            let name = format!("control_{}", Uuid::new_v4().simple());
            run_as_admin(&admin, &format!("CREATE DATABASE {name}"));
            let location =
                Location::Postgres(format!("{}/{name}", admin.rsplit_once('/').unwrap().0));
            let drop_statement = Some((admin, format!("DROP DATABASE {name} WITH (FORCE)")));
            return Self { location, _folder: None, drop_statement };
        }
        let folder = on_disk.then(|| TempDir::new().unwrap());
        let location =
            folder.as_ref().map_or(Location::Memory, |it| Location::Sqlite(it.path().join("db")));
        Self { location, _folder: folder, drop_statement: None }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some((admin, statement)) = &self.drop_statement {
            run_as_admin(admin, statement);
        }
    }
}

fn run_as_admin(url: &str, statement: &str) {
    postgres::Client::connect(url, postgres::NoTls).unwrap().batch_execute(statement).unwrap();
}

pub struct Rig {
    pub control: Control,
    pub world: Arc<FakeWorld>,
    pub company: CompanyId,
    pub database: Database,
    /// Set by every command that commits.
    pub written: Cell<bool>,
}

impl Rig {
    pub fn new() -> Self {
        Self::on(Database::new(true), 0, Limits::default())
    }

    pub fn on(database: Database, seed: u64, limits: Limits) -> Self {
        let start = "2026-01-31T20:00:00Z".parse().unwrap();
        let world = Arc::new(FakeWorld(Mutex::new((start, 0, Dice::seed_from_u64(seed)))));
        let config = Config {
            home: Home::new("/nonexistent".into()),
            node: "node".to_owned(),
            limits,
            public_url: None,
            secrets_key: None,
            provider_keys: Vec::new(),
            has_bucket: false,
        };
        let control = Control::open(&database.location, config, world.clone()).unwrap();
        lease::join(&control, Profile::default()).wait().unwrap();
        let acme = CompanyChange { name: Some("Acme".to_owned()), ..CompanyChange::default() };
        let found = move |it: &Instance<'_>| company::create(it, acme).map(|view| view.company.id);
        let company =
            control.instance_command(Credential::Operator, None, found).wait().unwrap().value;
        Self { control, world, company, database, written: Cell::new(true) }
    }

    /// Another node on the same records, which has joined them.
    pub fn beside(&self, name: &str) -> Control {
        let node =
            self.control.beside(Config { node: name.to_owned(), ..self.control.config().clone() });
        lease::join(&node, Profile::default()).wait().unwrap();
        node
    }

    /// Runs a command as that node.
    pub fn on_node<T: Send + 'static>(
        &self,
        node: &Control,
        command: impl FnOnce(&mut Command<'_>) -> Result<T, Error> + Send + 'static,
    ) -> T {
        self.written.set(true);
        node.command(Credential::System, self.company, |cx, _| command(cx)).wait().unwrap()
    }

    /// A refusal is an answer. Any other error fails the test.
    pub fn attempt<T: Send + 'static>(
        &self,
        credential: Credential,
        command: impl FnOnce(&mut Command<'_>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Refusal> {
        let answer = self.control.command(credential, self.company, |cx, _| command(cx)).wait();
        self.written.update(|written| written || answer.is_ok());
        answer.map_err(|error| match error {
            Error::Refused(refusal) => refusal,
            Error::Store(fault) => panic!("{fault}"),
        })
    }

    pub fn board<T: Send + 'static>(
        &self,
        command: impl FnOnce(&mut Command<'_>) -> Result<T, Error> + Send + 'static,
    ) -> T {
        self.attempt(Credential::Operator, command).unwrap()
    }

    pub fn system<T: Send + 'static>(
        &self,
        command: impl FnOnce(&mut Command<'_>) -> Result<T, Error> + Send + 'static,
    ) -> T {
        self.attempt(Credential::System, command).unwrap()
    }

    pub fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Query<'_>) -> Result<T, Error> + Send + 'static,
    ) -> T {
        self.control.query(Credential::Operator, self.company, |q, _| query(q)).wait().unwrap()
    }

    pub fn hire(&self, change: AgentChange) -> AgentId {
        self.board(|cx| config::create(cx, change)).agent.agent.id
    }

    pub fn agent(&self, name: &str) -> AgentId {
        self.hire(AgentChange { name: Some(name.to_owned()), ..AgentChange::default() })
    }

    pub fn assign(&self, title: &str, agent: Option<AgentId>) -> IssueId {
        let change = IssueChange {
            title: Some(title.to_owned()),
            assignee_agent_id: Some(agent),
            ..IssueChange::default()
        };
        self.board(|cx| issue::create(cx, change, None)).value.issue.id
    }

    pub fn issue(&self, id: IssueId) -> IssueView {
        self.read(move |q| issue::get(q, id))
    }

    pub fn agenda(&self) -> dispatch::Agenda {
        self.control.instance_query(Credential::System, dispatch::agenda).wait().unwrap()
    }

    /// Claims whatever can start.
    pub fn claim(&self) -> Vec<Run> {
        let startable = self.agenda().startable;
        self.system(move |cx| dispatch::claim(cx, &startable))
    }

    pub fn findings(&self) -> Vec<audit::Finding> {
        self.control.instance_query(Credential::System, audit::run).wait().unwrap().findings
    }

    pub fn assert_invariants(&self) {
        assert_eq!(self.findings(), []);
    }
}

pub fn bearer(token: &str) -> Credential {
    Credential::Bearer { token: token.to_owned(), run: None }
}

pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}
