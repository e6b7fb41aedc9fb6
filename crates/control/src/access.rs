//! Who is calling, and what each kind of caller may do.

use std::borrow::Cow;

use bulldog_model::agent::{Agent, Role, Standing};
use bulldog_model::environment::MASK;
use bulldog_model::id::{AgentId, CompanyId, KeyId, RunId, UserId};
use bulldog_model::person::MemberRole;
use bulldog_model::run::{Run, RunStatus};
use bulldog_model::{actor::Actor, refusal::Refusal, text, time::Timestamp};
use bulldog_store::Tx;

use crate::{Instance, Query, RealWorld, Result, World};

#[derive(Clone)]
pub enum Credential {
    /// `run` is the run that the caller says it is acting for.
    Bearer { token: String, run: Option<RunId> },
    /// The operator, whom the layer above has chosen to trust without a token.
    Operator,
    /// Bulldog's own runner.
    System,
}

impl Credential {
    /// The token, if it has the shape of a run's or of an agent's key. It may not be valid.
    pub fn agent_token(&self) -> Option<&str> {
        let Self::Bearer { token, .. } = self else { return None };
        let kinds = [TokenKind::Run, TokenKind::Key];
        kinds.iter().any(|kind| token.starts_with(kind.prefix())).then_some(token)
    }
}

/// A token's prefix says which table holds its hash.
#[derive(Clone, Copy)]
pub(crate) enum TokenKind {
    Board,
    Invitation,
    Key,
    Person,
    Run,
}

impl TokenKind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Board => "bdb_",
            Self::Invitation => "bdi_",
            Self::Key => "bdk_",
            Self::Person => "bdp_",
            Self::Run => "bdr_",
        }
    }

    pub fn mint(self, world: &dyn World) -> String {
        format!("{}{}", self.prefix(), hex::encode(world.random()))
    }
}

/// A run's token is stored only as a hash, so it is known here by its shape.
pub(crate) fn mask_run_tokens(text: String) -> String {
    const DIGITS: usize = 48;
    let prefix = TokenKind::Run.prefix();
    let mut parts = text.split(prefix);
    let mut masked = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_at_checked(DIGITS).filter(|(digits, _)| hex::decode(digits).is_ok()) {
            Some((_, rest)) => masked.extend([MASK, rest]),
            None => masked.extend([prefix, part]),
        }
    }
    masked
}

/// A token for [`crate::Control::set_board_token`].
pub fn new_board_token() -> String {
    TokenKind::Board.mint(&RealWorld::default())
}

pub(crate) struct Caller {
    pub actor: Actor,
    /// The only company that an agent can see.
    pub company: Option<CompanyId>,
    /// Why the caller may read but not write.
    pub read_only: Option<Refusal>,
    /// The session or personal token that the caller sent.
    pub token: Option<KeyId>,
}

impl Caller {
    fn unconfined(actor: Actor) -> Self {
        Self { actor, company: None, read_only: None, token: None }
    }

    fn run(run: &Run) -> Self {
        Self {
            actor: Actor::Agent { id: run.agent_id, run: Some(run.id) },
            company: Some(run.company_id),
            read_only: run.is_fenced().then_some(Refusal::RunSuperseded),
            token: None,
        }
    }
}

pub(crate) fn authenticate(tx: &Tx, credential: &Credential, now: Timestamp) -> Result<Caller> {
    let operator = || Caller::unconfined(Actor::Person(UserId::operator()));
    let (token, named_run) = match credential {
        Credential::Operator => return Ok(operator()),
        Credential::System => return Ok(Caller::unconfined(Actor::System)),
        Credential::Bearer { token, run } => (token, *run),
    };
    let hash = text::digest(token);
    let caller = if token.starts_with(TokenKind::Run.prefix()) {
        by_run_token(tx, &hash, named_run)?
    } else if token.starts_with(TokenKind::Key.prefix()) {
        by_key(tx, &hash, named_run)?
    } else if token.starts_with(TokenKind::Person.prefix()) {
        let held = tx.user_token(&hash, now)?.filter(|it| it.purpose.is_bearer());
        held.map(|it| Caller {
            token: Some(it.id),
            ..Caller::unconfined(Actor::Person(it.user_id))
        })
    } else {
        tx.is_board_token(&hash)?.then(operator)
    };
    Ok(caller.ok_or(Refusal::Unauthenticated)?)
}

fn by_run_token(tx: &Tx, hash: &str, named_run: Option<RunId>) -> Result<Option<Caller>> {
    let Some(run) = tx.run_with_token(hash)? else { return Ok(None) };
    if named_run.is_some_and(|named| named != run.id) {
        return Err(Refusal::RunMismatch.into());
    }
    let valid =
        run.status == RunStatus::Running && !(run.is_fenced() && is_terminated(tx, run.agent_id)?);
    Ok(valid.then(|| Caller::run(&run)))
}

fn by_key(tx: &Tx, hash: &str, named_run: Option<RunId>) -> Result<Option<Caller>> {
    let Some(key) = tx.key_with_token(hash)? else { return Ok(None) };
    let run = named_run.map(|id| tx.find::<Run>(id)).transpose()?.flatten();
    let own = run.filter(|run| run.agent_id == key.agent_id && run.status == RunStatus::Running);
    Ok(Some(own.as_ref().map_or_else(
        || Caller {
            actor: Actor::Agent { id: key.agent_id, run: None },
            company: Some(key.company_id),
            // Otherwise a process that outlived its run could go on writing with the key.
            read_only: named_run.map(|_| Refusal::RunNotLive),
            token: None,
        },
        Caller::run,
    )))
}

fn is_terminated(tx: &Tx, agent: AgentId) -> Result<bool> {
    Ok(tx.find::<Agent>(agent)?.is_none_or(|agent| agent.standing == Standing::Terminated))
}

pub(crate) fn role(tx: &Tx, company: CompanyId, user: &UserId) -> Result<Option<MemberRole>> {
    if user.is_operator() {
        return Ok(Some(MemberRole::Owner));
    }
    Ok(tx.membership(company, user)?.map(|membership| membership.role))
}

/// To an agent, all people together are the board.
fn person(actor: &Actor, deed: impl Into<Cow<'static, str>>) -> Result<UserId> {
    Ok(actor.person().cloned().ok_or_else(|| Refusal::BoardOnly(deed.into()))?)
}

fn operator(actor: &Actor, deed: &'static str) -> Result<UserId> {
    Ok(Some(person(actor, deed)?).filter(UserId::is_operator).ok_or(Refusal::OperatorOnly(deed))?)
}

/// In each check, `deed` completes "only … may".
impl Instance<'_> {
    pub(crate) fn require_person(&self, deed: &'static str) -> Result<UserId> {
        person(self.actor(), deed)
    }

    pub fn require_operator(&self, deed: &'static str) -> Result<()> {
        operator(self.actor(), deed).map(drop)
    }

    pub(crate) fn can_see(&self, company: CompanyId) -> Result<bool> {
        match self.actor().person() {
            Some(user) => Ok(role(self.tx, company, user)?.is_some()),
            None => Ok(self.caller.company.is_none_or(|own| own == company)),
        }
    }

    /// Every command passes this, so none needs a check of its own to keep viewers out.
    pub(crate) fn require_writer(&self, company: CompanyId) -> Result<()> {
        let refusal = match self.actor().person() {
            Some(user) => match role(self.tx, company, user)? {
                None => Some(Refusal::NotFound("company")),
                Some(MemberRole::Viewer) => Some(Refusal::ViewerReadsOnly),
                Some(MemberRole::Member | MemberRole::Owner) => None,
            },
            None => self.caller.read_only.clone(),
        };
        Ok(refusal.map_or(Ok(()), Err)?)
    }
}

impl Query<'_> {
    /// The caller's role, if the caller is a person.
    pub fn role(&self) -> Result<Option<MemberRole>> {
        self.actor.person().map_or(Ok(None), |user| role(self.tx, self.company.id, user))
    }

    /// Whether the caller may choose what the server runs or calls.
    pub(crate) fn is_trusted(&self) -> Result<bool> {
        Ok(self.actor == Actor::System || self.role()? == Some(MemberRole::Owner))
    }

    pub(crate) fn require_person(&self, deed: &'static str) -> Result<UserId> {
        person(&self.actor, deed)
    }

    pub(crate) fn require_owner(&self, deed: impl Into<Cow<'static, str>>) -> Result<UserId> {
        let deed = deed.into();
        let user = person(&self.actor, deed.clone())?;
        if self.is_trusted()? { Ok(user) } else { Err(Refusal::OwnerOnly(deed).into()) }
    }

    pub(crate) fn require_operator(&self, deed: &'static str) -> Result<UserId> {
        operator(&self.actor, deed)
    }

    pub(crate) fn require_person_or_ceo(&self, deed: &'static str) -> Result<()> {
        if self.is_person_or_ceo()? { Ok(()) } else { self.require_person(deed).map(drop) }
    }

    pub(crate) fn require_owner_or_ceo(&self, deed: &'static str) -> Result<()> {
        match self.actor {
            Actor::Person(_) => self.require_owner(deed).map(drop),
            Actor::Agent { .. } | Actor::System => self.require_person_or_ceo(deed),
        }
    }

    pub(crate) fn is_person_or_ceo(&self) -> Result<bool> {
        Ok(self.acting_agent()?.is_none_or(|agent| agent.config.role == Role::Ceo))
    }

    pub(crate) fn acting_agent(&self) -> Result<Option<Agent>> {
        self.actor.agent().map(|id| self.get(id)).transpose()
    }
}
