//! Every way in which a request is turned down: a stable code, a cause and a remedy.

use std::{borrow::Cow, time::Duration};

use crate::id::{AgentId, IssueId, IssueKey, RevisionId, RunId};
use crate::issue::IssueStatus;

/// Field names are those of the command's own input, in snake case.
#[derive(Clone, Debug, PartialEq, thiserror::Error, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    #[error("{field}: {problem}")]
    InvalidField { field: Cow<'static, str>, problem: String },
    #[error("this needs a valid token")]
    Unauthenticated,
    #[error("only an agent can do this")]
    AgentRequired,
    #[error("an agent can check an issue out only from inside a run")]
    RunRequired,
    #[error("only the board may {0}")]
    BoardOnly(Cow<'static, str>),
    #[error("only an owner of the company may {0}")]
    OwnerOnly(Cow<'static, str>),
    #[error("only the server's operator may {0}")]
    OperatorOnly(&'static str),
    #[error("a viewer can read, and change nothing")]
    ViewerReadsOnly,
    #[error("the operator is an owner of every company")]
    OperatorStays,
    #[error("{0} is in this company already")]
    AlreadyMember(String),
    #[error("the address or the password is wrong")]
    WrongPassword,
    #[error("too many passwords have been tried")]
    TooManyAttempts(Duration),
    #[error("this link has expired, or was used or revoked")]
    DeadLink,
    #[error("this agent may not {0}")]
    NotPermitted(&'static str),
    #[error("an agent may not take work out from under a budget, and this would leave that of {0}")]
    LeavesBudget(String),
    #[error("no such {0}")]
    NotFound(&'static str),

    #[error("{} is held by a live run of {}", .0.issue, .0.holder_name)]
    OwnedByLiveRun(Box<Ownership>),
    #[error("{} is held by a run of {} that is still stopping", .0.issue, .0.holder_name)]
    OwnerStillStopping(Box<Ownership>),
    #[error("{} is assigned to {}", .0.issue, .0.holder_name)]
    AssignedElsewhere(Box<Ownership>),
    #[error("{} is {}, which was not expected", .0.issue, .0.status)]
    UnexpectedStatus(Box<Ownership>),
    #[error("{} is {}", .0.issue, .0.status)]
    IssueClosed(Box<Ownership>),
    #[error("{} is waiting for a person", .0.issue)]
    WaitingOnPerson(Box<Ownership>),
    #[error("{} is under a pause hold", .0.issue)]
    PauseHold(Box<Ownership>),
    #[error("{0} was stopped or escalated, and only a person can resume it")]
    IssueHalted(IssueKey),
    #[error("a remote agent may still be working on {0}")]
    StopUnconfirmed(IssueKey),
    #[error("{issue} has open children, such as {child}")]
    OpenChildren { issue: IssueKey, child: IssueKey },
    #[error("another issue's run is working in the folder of {0}")]
    FolderBusy(IssueKey),
    #[error("{0} is worked on in a worktree of its own, which this run is not in")]
    NeedsOwnRun(IssueKey),
    #[error("this run has let go of {0}, and can no longer change it")]
    LockReleased(IssueKey),
    #[error("this run has lost its issue, and can no longer write")]
    RunSuperseded,
    #[error("the run named in the request is not a live run of this agent")]
    RunNotLive,
    #[error("{0} is paused")]
    AgentPaused(String),
    #[error("{0} is not hired until a person approves")]
    AgentAwaitsApproval(String),
    #[error("the budget of {0} is spent")]
    OverBudget(String),
    #[error("this has already been answered, withdrawn or left to expire")]
    InteractionAlreadyResolved,
    #[error("{0} was terminated")]
    AgentTerminated(String),
    #[error("{0}")]
    RoutineOff(&'static str),
    #[error("the request {0}")]
    WebhookNotGenuine(&'static str),
    #[error("a request with this signature has been received before")]
    WebhookReplayed,
    #[error("a payload may have at most {} bytes", crate::routine::PAYLOAD_MAX)]
    PayloadTooLarge,
    #[error("the company is paused or archived")]
    CompanyPaused,
    #[error("this new agent needs the board's approval")]
    HireNeedsApproval,
    #[error("the document has changed since the revision that this edit is based on")]
    StaleRevision { current: Option<RevisionId> },
    #[error("another home is running as the node {0}")]
    NodeNameTaken(String),
    #[error("the node {0} still holds its lease")]
    NodeStillUp(String),
    #[error("{0} is already taken")]
    NameTaken(String),
    #[error("this {what} cannot be deleted while it has {holder}")]
    InUse { what: &'static str, holder: &'static str },
    #[error("{0}")]
    NothingToDo(&'static str),

    #[error("the request names a different run than its token does")]
    #[strum(serialize = "agent_jwt_run_id_mismatch")]
    RunMismatch,
    #[error("this idempotency key was used for a different request")]
    IdempotencyKeyReused,
    #[error("{field}: no such record in this company")]
    UnknownReference { field: &'static str },
    #[error("{issue} is blocked by {}", list(.blockers.iter().map(|(_, key)| key), ", "))]
    UnresolvedBlockers { issue: IssueKey, blockers: Vec<(IssueId, IssueKey)> },
    #[error("{field}: this would close a loop: {}", list(.path, " -> "))]
    Cycle { field: &'static str, path: Vec<String> },
    #[error("{file}: {problem}")]
    BadPackage { file: String, problem: String },
    #[error("the skill is assigned to {0}")]
    SkillInUse(String),
    #[error("the key to the secrets cannot be used: {0}")]
    MasterKeyUnusable(String),
    #[error("{0} needs something to wait for")]
    #[strum(serialize = "invalid_issue_disposition")]
    NoWaitNamed(IssueStatus),
    #[error("{field}: {problem}")]
    BrokenRule { field: &'static str, problem: String },
}

/// The state of an issue that a caller could not take or change.
#[derive(Clone, Debug, PartialEq)]
pub struct Ownership {
    pub issue_id: IssueId,
    pub issue: IssueKey,
    pub status: IssueStatus,
    pub assignee_agent_id: Option<AgentId>,
    pub checkout_run_id: Option<RunId>,
    pub execution_run_id: Option<RunId>,
    /// The agent of the run that holds the issue, or else its assignee.
    pub holder_name: String,
}

/// The broad kind of a refusal, from which a protocol takes its status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Malformed,
    Unauthenticated,
    Forbidden,
    Missing,
    Conflict,
    BrokenRule,
    TooMany,
}

impl Refusal {
    pub fn invalid(field: impl Into<Cow<'static, str>>, problem: impl Into<String>) -> Self {
        Self::InvalidField { field: field.into(), problem: problem.into() }
    }

    pub fn broken(field: &'static str, problem: impl Into<String>) -> Self {
        Self::BrokenRule { field, problem: problem.into() }
    }

    pub fn code(&self) -> &'static str {
        self.into()
    }

    pub fn class(&self) -> Class {
        use Refusal::*;
        match self {
            InvalidField { .. } => Class::Malformed,
            Unauthenticated | AgentRequired | RunRequired => Class::Unauthenticated,
            BoardOnly(_) | NotPermitted(_) | LeavesBudget(_) => Class::Forbidden,
            OwnerOnly(_) | OperatorOnly(_) | ViewerReadsOnly | WrongPassword => Class::Forbidden,
            TooManyAttempts(_) => Class::TooMany,
            OperatorStays | AlreadyMember(_) => Class::Conflict,
            NotFound(_) | DeadLink => Class::Missing,
            WebhookNotGenuine(_) => Class::Unauthenticated,
            RoutineOff(_) | WebhookReplayed => Class::Conflict,
            OwnedByLiveRun(_)
            | OwnerStillStopping(_)
            | AssignedElsewhere(_)
            | UnexpectedStatus(_)
            | IssueClosed(_)
            | WaitingOnPerson(_)
            | PauseHold(_)
            | OpenChildren { .. }
            | FolderBusy(_)
            | NeedsOwnRun(_)
            | IssueHalted(_)
            | StopUnconfirmed(_)
            | LockReleased(_)
            | RunSuperseded
            | RunNotLive
            | AgentPaused(_)
            | AgentAwaitsApproval(_)
            | OverBudget(_)
            | InteractionAlreadyResolved
            | AgentTerminated(_)
            | CompanyPaused
            | HireNeedsApproval
            | StaleRevision { .. }
            | NameTaken(_)
            | InUse { .. }
            | NodeNameTaken(_)
            | NodeStillUp(_)
            | MasterKeyUnusable(_)
            | NothingToDo(_) => Class::Conflict,
            RunMismatch
            | IdempotencyKeyReused
            | PayloadTooLarge
            | UnknownReference { .. }
            | UnresolvedBlockers { .. }
            | Cycle { .. }
            | NoWaitNamed(_)
            | SkillInUse(_)
            | BadPackage { .. }
            | BrokenRule { .. } => Class::BrokenRule,
        }
    }

    /// The input field at fault. The message then starts with this name.
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::InvalidField { field, .. } => Some(field),
            Self::UnknownReference { field }
            | Self::Cycle { field, .. }
            | Self::BrokenRule { field, .. } => Some(field),
            _ => None,
        }
    }

    pub fn ownership(&self) -> Option<&Ownership> {
        use Refusal::*;
        match self {
            OwnedByLiveRun(state)
            | OwnerStillStopping(state)
            | AssignedElsewhere(state)
            | UnexpectedStatus(state)
            | IssueClosed(state)
            | WaitingOnPerson(state)
            | PauseHold(state) => Some(state),
            _ => None,
        }
    }

    /// What to do about it. An agent is told only of things that an agent may do.
    pub fn hint(&self, for_person: bool) -> String {
        use Refusal::*;
        let either = |person: String, agent: &str| if for_person { person } else { agent.into() };
        let end_turn = "end your turn; a person has to lift this";
        match self {
            OwnedByLiveRun(state) | AssignedElsewhere(state) => {
                let issue = &state.issue;
                let note =
                    format!("do not retry; leave a note with `bulldog issue comment {issue} TEXT`");
                either(format!("reassign it, or stop its run with `bulldog stop {issue}`"), &note)
            }
            OwnerStillStopping(_) => "try again once that run has ended".into(),
            UnexpectedStatus(state) => {
                format!("read it again with `bulldog issue show {}`", state.issue)
            }
            IssueClosed(state) => {
                format!("reopen it with `bulldog issue comment {} --reopen`", state.issue)
            }
            WaitingOnPerson(_) => "leave it; its owner is woken when the person answers".into(),
            PauseHold(state) => either(format!("see `bulldog why {}`", state.issue), end_turn),
            IssueHalted(issue) => either(format!("run `bulldog resume {issue}`"), end_turn),
            StopUnconfirmed(issue) => either(
                format!("make sure that it has stopped, then run `bulldog resume {issue}`"),
                end_turn,
            ),
            AgentPaused(name) => either(format!("run `bulldog agent resume {name:?}`"), end_turn),
            CompanyPaused => either("run `bulldog resume --all`".into(), end_turn),
            LockReleased(_) | RunSuperseded | RunNotLive => "end your turn".into(),
            OpenChildren { .. } => "end your turn; you will be woken when they are closed".into(),
            NeedsOwnRun(issue) => {
                format!("take it with `bulldog issue assign {issue} me`; you will be woken in it")
            }
            FolderBusy(_) => "wait for that run, or stop it: `bulldog status` shows it".into(),
            UnresolvedBlockers { .. } => "its owner is woken when the last blocker is done".into(),
            NoWaitNamed(_) => {
                "name a blocker, a person or a time: see `bulldog issue block --help` and \
                 `bulldog issue wait --help`"
                    .into()
            }
            InvalidField { .. } | UnknownReference { .. } => {
                "correct that field and send the request again".into()
            }
            BrokenRule { .. } => {
                "nothing was changed; the message says what stands in the way".into()
            }
            BadPackage { .. } => "mend that and try again; nothing was imported".into(),
            Cycle { .. } => "remove one of the links in the loop first".into(),
            Unauthenticated => {
                "send a bearer token, or run `bulldog login`; a run's token ends with the run"
                    .into()
            }
            AgentRequired => "send an agent's key or a run's token".into(),
            RunRequired => "use the run's own token, or name the run beside the key".into(),
            RunMismatch => "leave the run id out; the token already names the run".into(),
            LeavesBudget(_) => {
                "give it that parent or project, as `bulldog issue delegate` does, or leave it \
                 unassigned for a person to start"
                    .into()
            }
            BoardOnly(_) | NotPermitted(_) => {
                "ask a person, with `bulldog issue ask QUESTION`".into()
            }
            OwnerOnly(_) | ViewerReadsOnly => {
                "ask an owner; `bulldog people list` names them".into()
            }
            OperatorOnly(_) => "ask whoever runs the server".into(),
            OperatorStays => "leave the operator's place as it is".into(),
            AlreadyMember(_) => "an owner changes roles with `bulldog people role`".into(),
            WrongPassword => {
                "try again, or ask the server's operator for a link that resets it".into()
            }
            TooManyAttempts(wait) => {
                format!(
                    "try again in {}",
                    crate::text::count(wait.as_secs().div_ceil(60), "minute")
                )
            }
            DeadLink => "ask for a new link".into(),
            HireNeedsApproval => {
                "propose it with `bulldog agent hire`, or POST it to agent-hires".into()
            }
            AgentAwaitsApproval(_) => either("`bulldog inbox` shows the request".into(), end_turn),
            OverBudget(_) => either("`bulldog inbox` shows how to raise it".into(), end_turn),
            RoutineOff(_) => "`bulldog routine resume` switches a routine on again".into(),
            WebhookNotGenuine(_) => "use the webhook's latest secret and its way of signing".into(),
            WebhookReplayed => "sign each request anew; a retry keeps its delivery id".into(),
            PayloadTooLarge => "send less, or a link to the rest".into(),
            NotFound(_) => "check the name or id".into(),
            AgentTerminated(_) => "choose another agent from `bulldog agent list`".into(),
            StaleRevision { .. } => {
                "read it again, and base the edit on its latest revision".into()
            }
            SkillInUse(_) => "take it from them first, with `bulldog skill unassign`".into(),
            NodeNameTaken(_) => "give this one another `--node-name`".into(),
            NodeStillUp(_) => "drain it, stop it, and wait for its lease to end".into(),
            MasterKeyUnusable(_) => {
                "restore `secrets.key` in the home, or set BULLDOG_SECRETS_KEY".into()
            }
            NameTaken(_) => "choose another name".into(),
            InUse { .. } => {
                "remove what refers to it first, or close or terminate it instead".into()
            }
            NothingToDo(_) | InteractionAlreadyResolved => {
                "read its present state; nothing was changed".into()
            }
            IdempotencyKeyReused => "use a new key for each new request".into(),
        }
    }
}

fn list(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}
