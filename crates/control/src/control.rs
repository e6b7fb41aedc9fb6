//! The command transaction: lock the company, check the actor, apply, settle, commit, signal.

use std::sync::{Arc, atomic::AtomicU64};

use crate::secret::keyring::Keyring;
use bulldog_model::{home::Home, limits::Limits, refusal::Refusal, text, time::Timestamp};
use bulldog_store::{Location, Store};
use serde::{Serialize, de::DeserializeOwned};

use crate::pending::{Pending, Way};
use crate::{
    Command, Credential, Idempotency, Instance, Once, Query, Result, Signals, Target, World,
};

type Boxed<Id, T> = Box<dyn FnOnce(&mut Command<'_>, Id) -> Result<T> + Send>;

#[derive(Clone)]
pub struct Config {
    pub home: Home,
    /// This server's name. Its runs are found by it after a restart, so it must not change.
    pub node: String,
    pub limits: Limits,
    /// The address at which remote agents, and the readers of links, reach the server.
    pub public_url: Option<String>,
    /// Master keys for the secrets, in hex with commas between, in place of the home's file.
    pub secrets_key: Option<String>,
    /// The credentials in the server's environment, which agents inherit and must not get stored.
    pub provider_keys: Vec<String>,
    /// Logs are copied to an object store as their runs end.
    pub has_bucket: bool,
}

pub(crate) struct Shared {
    pub config: Config,
    /// Other nodes may use the same records.
    pub is_shared: bool,
    pub world: Arc<dyn World>,
    pub signals: Signals,
    pub standby: crate::standby::Post,
    pub keyring: Keyring,
    pub hasher: crate::people::Hasher,
    /// How many findings the backstop audit has repaired since the start.
    pub repaired: AtomicU64,
}

#[derive(Clone)]
pub struct Control {
    store: Arc<Store>,
    shared: Arc<Shared>,
}

impl Control {
    pub fn open(location: &Location, config: Config, world: Arc<dyn World>) -> Result<Self> {
        let store = Store::open(location, config.limits.lease.stall())?;
        let is_shared = store.exchange().is_some();
        Ok(Self::on(Arc::new(store), config, world, is_shared))
    }

    /// Another node on the same store, which lets a simulation have a cluster in one process.
    pub fn beside(&self, config: Config) -> Self {
        Self::on(Arc::clone(&self.store), config, Arc::clone(&self.shared.world), true)
    }

    fn on(store: Arc<Store>, config: Config, world: Arc<dyn World>, is_shared: bool) -> Self {
        let shared = Shared {
            keyring: Keyring::new(&config),
            hasher: Default::default(),
            config,
            is_shared,
            world,
            signals: Signals::default(),
            standby: Default::default(),
            repaired: 0.into(),
        };
        Self { store, shared: Arc::new(shared) }
    }

    /// Whether other nodes may use the same records.
    pub fn is_shared(&self) -> bool {
        self.shared.is_shared
    }

    /// From now on, signals pass between this node and any others.
    pub fn exchange_signals(&self) -> std::io::Result<()> {
        let Some(exchange) = self.store.exchange() else { return Ok(()) };
        let shared = Arc::clone(&self.shared);
        let others = exchange.open(move |line| {
            serde_json::from_str(line).into_iter().for_each(|signal| shared.signals.hear(signal));
        })?;
        self.signals().connect(move |line| drop(others.try_send(line)));
        Ok(())
    }

    pub fn new_id(&self) -> uuid::Uuid {
        self.shared.world.new_id()
    }

    pub fn config(&self) -> &Config {
        &self.shared.config
    }

    pub fn signals(&self) -> &Signals {
        &self.shared.signals
    }

    pub fn now(&self) -> Timestamp {
        self.shared.world.now()
    }

    pub(crate) fn shared(&self) -> &Shared {
        &self.shared
    }

    /// Makes `token` this node's board token, in place of any earlier one.
    pub fn set_board_token(&self, token: &str) -> Pending<()> {
        let hash = text::digest(token);
        self.write(Credential::System, move |it| {
            Ok(it.tx.set_board_token(&it.config().node, &hash)?)
        })
    }

    /// Reads from one snapshot of the target's company.
    pub fn query<G: Target, T: Send + 'static>(
        &self,
        credential: Credential,
        target: G,
        query: impl FnOnce(&Query<'_>, G::Id) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.instance_query(credential, move |instance| {
            let (company, id) = instance.locate(&target)?;
            let company = instance.tx.find(company)?.ok_or(Refusal::NotFound(G::NOUN))?;
            query(&instance.query(company), id)
        })
    }

    /// Runs a command in the target's company. It happens even if the answer is not awaited.
    pub fn command<G: Target, T: Send + 'static>(
        &self,
        credential: Credential,
        target: G,
        command: impl FnOnce(&mut Command<'_>, G::Id) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.write(credential, move |instance| {
            let (company, id) = instance.lock(&target)??;
            instance.command(company, |cx| command(cx, id))
        })
    }

    /// As [`Self::command`], but a repeat of the key gets the first answer and writes nothing.
    pub fn command_once<G: Target, T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        credential: Credential,
        target: G,
        idempotency: Option<Idempotency>,
        command: impl FnOnce(&mut Command<'_>, G::Id) -> Result<T> + Send + 'static,
    ) -> Pending<Once<T>> {
        self.boxed_once(credential, target, idempotency, Box::new(command))
    }

    /// Boxed, or each of the API's commands would get its own copy of this code.
    fn boxed_once<G: Target, T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        credential: Credential,
        target: G,
        idempotency: Option<Idempotency>,
        command: Boxed<G::Id, T>,
    ) -> Pending<Once<T>> {
        self.write(credential, move |instance| {
            // The target may be gone because the first request deleted it, so ask the key first.
            let locked = instance.lock(&target)?;
            instance.once(idempotency, || {
                let (company, id) = locked?;
                instance.command(company, |cx| command(cx, id))
            })
        })
    }

    /// Reads what belongs to no one company.
    pub fn instance_query<T: Send + 'static>(
        &self,
        credential: Credential,
        query: impl FnOnce(&Instance<'_>) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.submit(Way::Read, credential, move |instance| query(instance))
    }

    /// Runs a command that belongs to no company yet.
    pub fn instance_command<T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        credential: Credential,
        idempotency: Option<Idempotency>,
        command: impl FnOnce(&Instance<'_>) -> Result<T> + Send + 'static,
    ) -> Pending<Once<T>> {
        self.write(credential, move |instance| {
            instance.tx.lock_registry()?;
            instance.once(idempotency, || command(instance))
        })
    }

    /// As [`Self::instance_command`], for an answer that must not be stored, such as a token.
    pub fn register<T: Send + 'static>(
        &self,
        credential: Credential,
        command: impl FnOnce(&Instance<'_>) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.write(credential, move |instance| {
            instance.tx.lock_registry()?;
            command(instance)
        })
    }

    /// Does the work and undoes it, whatever its answer.
    pub(crate) fn rehearse<T: Send + 'static>(
        &self,
        credential: Credential,
        work: impl FnOnce(&mut Instance<'_>) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.submit(Way::Rehearse, credential, work)
    }

    /// For a lease, which must never wait behind a command.
    pub(crate) fn write_apart<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Instance<'_>) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.submit(Way::Apart, Credential::System, move |instance| work(instance))
    }

    pub(crate) fn write<T: Send + 'static>(
        &self,
        credential: Credential,
        work: impl FnOnce(&mut Instance<'_>) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        self.submit(Way::Write, credential, work)
    }

    fn submit<T: Send + 'static>(
        &self,
        way: Way,
        credential: Credential,
        work: impl FnOnce(&mut Instance<'_>) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        Pending::of(&self.store, Arc::clone(&self.shared), way, credential, work)
    }
}
