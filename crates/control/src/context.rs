//! What commands and queries are handed: a transaction, a moment, an actor and a company.

use std::{cell::RefCell, collections::BTreeSet, ops::Deref};

use crate::secret::keyring::Keyring;
use crate::signals::Signal;
use bulldog_model::event::{Action, EntityKind, Event};
use bulldog_model::id::{CompanyId, IssueId};
use bulldog_model::retention::{Discard, FileKind};
use bulldog_model::run::Run;
use bulldog_model::{actor::Actor, company::Company, refusal::Refusal, time::Timestamp};
use bulldog_store::{CompanyRecord, Tx};
use serde_json::Value;
use uuid::Uuid;

use crate::access::{self, Caller};
use crate::{Config, Credential, Result, Signals, Target, World, control::Shared, wakeup::Wake};

/// A transaction for a known caller, in no company.
pub struct Instance<'a> {
    pub(crate) tx: &'a Tx,
    pub(crate) now: Timestamp,
    pub(crate) caller: Caller,
    pub(crate) shared: &'a Shared,
    pub(crate) aftermath: RefCell<Aftermath>,
    credential: Credential,
}

impl<'a> Instance<'a> {
    pub(crate) fn new(tx: &'a Tx, shared: &'a Shared, credential: Credential) -> Result<Self> {
        let now = shared.world.now();
        let caller = access::authenticate(tx, &credential, now)?;
        Ok(Self { tx, now, caller, shared, aftermath: RefCell::default(), credential })
    }

    pub fn actor(&self) -> &Actor {
        &self.caller.actor
    }

    pub fn config(&self) -> &Config {
        &self.shared.config
    }

    /// Has every dispatcher look again after the commit.
    pub(crate) fn stir(&self) {
        self.signal(Signal::Work);
    }

    pub(crate) fn signal(&self, signal: Signal) {
        self.aftermath.borrow_mut().signals.insert(signal);
    }

    pub(crate) fn locate<G: Target>(&self, target: &G) -> Result<(CompanyId, G::Id)> {
        match target.locate(self)? {
            Some((company, id)) if self.can_see(company)? => Ok((company, id)),
            _ if self.actor().is_agent() => Err(G::out_of_reach().into()),
            _ => Err(Refusal::NotFound(G::NOUN).into()),
        }
    }

    /// The outer error is about the caller, and the inner one about the target.
    pub(crate) fn lock<G: Target>(&mut self, target: &G) -> Result<Result<(Company, G::Id)>> {
        let (company, id) = match self.locate(target) {
            Err(missing @ crate::Error::Refused(_)) => return Ok(Err(missing)),
            located => located?,
        };
        let company = self.tx.lock_company(company)?;
        // The wait for the lock took time, and the command that had it may have ended this run.
        self.now = self.shared.world.now();
        if self.caller.actor.is_agent() {
            self.caller = access::authenticate(self.tx, &self.credential, self.now)?;
        }
        Ok(company.map(|company| (company, id)).ok_or(Refusal::NotFound(G::NOUN).into()))
    }

    pub(crate) fn query(&self, company: Company) -> Query<'_> {
        let (tx, now, actor) = (self.tx, self.now, self.caller.actor.clone());
        Query { tx, now, actor, company, shared: self.shared }
    }

    /// The company must be locked.
    pub(crate) fn command<T>(
        &self,
        company: Company,
        command: impl FnOnce(&mut Command<'_>) -> Result<T>,
    ) -> Result<T> {
        self.require_writer(company.id)?;
        self.command_as(self.caller.actor.clone(), company, command)
    }

    /// For an actor whose right to act the caller has checked.
    pub(crate) fn command_as<T>(
        &self,
        actor: Actor,
        company: Company,
        command: impl FnOnce(&mut Command<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut cx = Command {
            query: Query { actor, ..self.query(company) },
            aftermath: &self.aftermath,
            last_seq: None,
            unsettled: BTreeSet::new(),
            wakes: Vec::new(),
        };
        let value = command(&mut cx)?;
        cx.settle()?;
        Ok(value)
    }
}

/// A view of one company.
pub struct Query<'a> {
    pub(crate) tx: &'a Tx,
    pub(crate) now: Timestamp,
    pub(crate) actor: Actor,
    pub(crate) company: Company,
    shared: &'a Shared,
}

impl Query<'_> {
    pub fn actor(&self) -> &Actor {
        &self.actor
    }

    pub fn company_id(&self) -> CompanyId {
        self.company.id
    }

    pub fn config(&self) -> &Config {
        &self.shared.config
    }

    pub(crate) fn world(&self) -> &dyn World {
        self.shared.world.as_ref()
    }

    pub(crate) fn keyring(&self) -> &Keyring {
        &self.shared.keyring
    }

    pub(crate) fn after_back_off(&self, failures: u32) -> Timestamp {
        let [high, low, ..] = self.world().random();
        self.now + self.config().limits.back_off(failures, u16::from_be_bytes([high, low]))
    }

    /// Finds nothing of another company.
    pub(crate) fn find<R: CompanyRecord>(&self, id: R::Id) -> Result<Option<R>> {
        Ok(self.tx.find::<R>(id)?.filter(|record| record.company_id() == self.company.id))
    }

    pub(crate) fn get<R: CompanyRecord>(&self, id: R::Id) -> Result<R> {
        Ok(self.find(id)?.ok_or(Refusal::NotFound(R::NOUN))?)
    }

    /// A record that is reached through another, such as a comment through its issue.
    pub(crate) fn get_part<R: CompanyRecord>(
        &self,
        id: R::Id,
        belongs: impl Fn(&R) -> bool,
    ) -> Result<R> {
        Ok(self.find(id)?.filter(belongs).ok_or(Refusal::NotFound(R::NOUN))?)
    }

    pub(crate) fn get_some<R: CompanyRecord>(&self, id: Option<R::Id>) -> Result<Option<R>> {
        id.map(|id| self.get(id)).transpose()
    }

    /// Checks an id that the caller put in `field`.
    pub(crate) fn reference<R: CompanyRecord>(
        &self,
        field: &'static str,
        id: R::Id,
    ) -> Result<R::Id> {
        let ours = self.tx.company_of::<R>(id)? == Some(self.company.id);
        Ok(ours.then_some(id).ok_or(Refusal::UnknownReference { field })?)
    }

    pub(crate) fn optional_reference<R: CompanyRecord>(
        &self,
        field: &'static str,
        id: Option<R::Id>,
    ) -> Result<Option<R::Id>> {
        id.map(|id| self.reference::<R>(field, id)).transpose()
    }
}

/// A change to one company, which no other command can touch meanwhile.
pub struct Command<'a> {
    pub(crate) query: Query<'a>,
    aftermath: &'a RefCell<Aftermath>,
    last_seq: Option<u64>,
    pub(crate) unsettled: BTreeSet<IssueId>,
    pub(crate) wakes: Vec<Wake>,
}

impl<'a> Deref for Command<'a> {
    type Target = Query<'a>;

    fn deref(&self) -> &Query<'a> {
        &self.query
    }
}

impl Command<'_> {
    pub(crate) fn new_id<Id: From<Uuid>>(&self) -> Id {
        self.world().new_id().into()
    }

    /// Appends an event, and returns its number.
    pub(crate) fn record(
        &mut self,
        action: Action,
        entity_id: Uuid,
        details: Value,
    ) -> Result<u64> {
        let (company_id, entity_kind) = (self.company.id, action.entity_kind());
        let seq = 1 + self.last_seq.map_or_else(|| self.tx.last_event_seq(company_id), Ok)?;
        self.last_seq = Some(seq);
        let (actor, created_at) = (self.actor.clone(), self.now);
        let event =
            Event { company_id, seq, actor, action, entity_kind, entity_id, details, created_at };
        self.tx.insert(&event)?;
        self.signal(Signal::Events(company_id));
        if entity_kind == EntityKind::Channel {
            self.signal(Signal::Channels);
        }
        if !matches!(
            entity_kind,
            EntityKind::Issue
                | EntityKind::Goal
                | EntityKind::Label
                | EntityKind::Channel
                | EntityKind::Notice
                | EntityKind::Secret
                | EntityKind::Skill
        ) {
            self.stir();
        }
        Ok(seq)
    }

    /// Has these issues settled before the command commits.
    pub(crate) fn touch(&mut self, issues: impl IntoIterator<Item = IssueId>) {
        self.unsettled.extend(issues);
    }

    /// Has the dispatcher look again after the commit.
    pub(crate) fn stir(&self) {
        self.signal(Signal::Work);
    }

    /// As [`Self::stir`], for a queued run that may be able to start.
    pub(crate) fn offer_run(&self) {
        self.stir();
        self.query.shared.standby.call();
    }

    fn signal(&self, signal: Signal) {
        self.aftermath.borrow_mut().signals.insert(signal);
    }

    pub(crate) fn note_ended(&self, run: &Run) {
        self.aftermath.borrow_mut().ended.push(run.clone());
    }

    /// Has every copy of these files removed after the commit.
    pub(crate) fn discard(
        &self,
        kind: FileKind,
        ids: impl IntoIterator<Item = Uuid>,
    ) -> Result<()> {
        self.signal(Signal::Discards);
        Ok(ids.into_iter().try_for_each(|id| self.tx.discard(Discard { kind, id }))?)
    }

    pub(crate) fn acting_as<T>(&mut self, actor: Actor, act: impl FnOnce(&mut Self) -> T) -> T {
        let caller = std::mem::replace(&mut self.query.actor, actor);
        let result = act(self);
        self.query.actor = caller;
        result
    }
}

/// What must wait until the transaction has committed.
#[derive(Default)]
pub(crate) struct Aftermath {
    signals: BTreeSet<Signal>,
    ended: Vec<Run>,
}

impl Aftermath {
    pub fn carry_out(self, signals: &Signals) {
        self.ended.into_iter().for_each(|run| signals.announce_end(run));
        self.signals.into_iter().for_each(|signal| signals.announce(signal));
    }
}
