//! Who is calling, and what each kind of caller may do.

use bulldog_model::agent::{Agent, Role, Standing};
use bulldog_model::environment::MASK;
use bulldog_model::id::{AgentId, CompanyId, RunId, UserId};
use bulldog_model::run::{Run, RunStatus};
use bulldog_model::{actor::Actor, refusal::Refusal, text};
use bulldog_store::Tx;

use crate::{Query, RealWorld, Result, World};

#[derive(Clone)]
pub enum Credential {
    /// `run` is the run that the caller says it is acting for.
    Bearer { token: String, run: Option<RunId> },
    /// The operator, whom the layer above has chosen to trust without a token.
    Operator,
    /// Bulldog's own runner.
    System,
}

/// A token's prefix says which table holds its hash.
#[derive(Clone, Copy)]
pub(crate) enum TokenKind {
    Board,
    Key,
    Run,
}

impl TokenKind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Board => "bdb_",
            Self::Key => "bdk_",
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
    TokenKind::Board.mint(&RealWorld)
}

pub(crate) struct Caller {
    pub actor: Actor,
    /// The only company that the caller can see, if it is confined to one.
    pub company: Option<CompanyId>,
    /// Why the caller may read but not write.
    pub read_only: Option<Refusal>,
}

impl Caller {
    fn unconfined(actor: Actor) -> Self {
        Self { actor, company: None, read_only: None }
    }

    fn run(run: &Run) -> Self {
        Self {
            actor: Actor::Agent { id: run.agent_id, run: Some(run.id) },
            company: Some(run.company_id),
            read_only: run.is_fenced().then_some(Refusal::RunSuperseded),
        }
    }
}

pub(crate) fn authenticate(tx: &Tx, credential: &Credential) -> Result<Caller> {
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
        },
        Caller::run,
    )))
}

fn is_terminated(tx: &Tx, agent: AgentId) -> Result<bool> {
    Ok(tx.find::<Agent>(agent)?.is_none_or(|agent| agent.standing == Standing::Terminated))
}

/// `deed` completes "only the board may …".
pub(crate) fn board(actor: &Actor, deed: &'static str) -> Result<UserId> {
    Ok(actor.person().cloned().ok_or(Refusal::BoardOnly(deed.into()))?)
}

impl Query<'_> {
    pub(crate) fn require_board(&self, deed: &'static str) -> Result<UserId> {
        board(&self.actor, deed)
    }

    pub(crate) fn require_board_or_ceo(&self, deed: &'static str) -> Result<()> {
        if self.is_board_or_ceo()? { Ok(()) } else { self.require_board(deed).map(drop) }
    }

    pub(crate) fn is_board_or_ceo(&self) -> Result<bool> {
        Ok(self.acting_agent()?.is_none_or(|agent| agent.config.role == Role::Ceo))
    }

    pub(crate) fn acting_agent(&self) -> Result<Option<Agent>> {
        self.actor.agent().map(|id| self.get(id)).transpose()
    }
}
