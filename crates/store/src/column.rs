//! How each of the model's types is kept in a column.

use std::{borrow::Cow, fmt::Display};

use bulldog_model::id::*;
use bulldog_model::person;
use bulldog_model::routine;
use bulldog_model::{
    actor, adapter, agent, brief, checkout, company, event, goal, hold, issue, outage, path,
    progress, project, run, time::Timestamp, usage::Micros, wakeup, work_product,
};
use bulldog_model::{approval, budget, hours, interaction, review};
use bulldog_model::{
    bundle, callback, delivery, environment, kit, plugin, price, session, worktree,
};
use bulldog_model::{channel, node, notice, retention};
use uuid::Uuid;

use crate::{Error, Result};

#[derive(Debug, Hash, PartialEq)]
pub enum Value<'a> {
    Null,
    Int(i64),
    Text(Cow<'a, str>),
    Uuid(Uuid),
}

impl Value<'_> {
    pub(crate) fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Int(number) => Value::Int(number),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Uuid(id) => Value::Uuid(id),
        }
    }
}

pub trait Param {
    fn to_value(&self) -> Value<'_>;
}

pub trait Column: Param + Sized {
    fn from_value(value: Value<'_>) -> Result<Self>;
}

impl Error {
    pub(crate) fn unreadable(cause: impl Display) -> Self {
        Self::Unreadable(cause.to_string())
    }
}

/// PostgreSQL refuses NUL in text and SQLite does not, so neither is ever given one.
fn text(text: &str) -> Value<'_> {
    Value::Text(if text.contains('\0') {
        text.replace('\0', "\u{fffd}").into()
    } else {
        text.into()
    })
}

fn json(value: &impl serde::Serialize) -> Value<'static> {
    Value::Text(bulldog_model::json::write(value).into())
}

impl Param for &str {
    fn to_value(&self) -> Value<'_> {
        text(self)
    }
}

impl<T: Param> Param for Option<T> {
    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: Column> Column for Option<T> {
    fn from_value(value: Value<'_>) -> Result<Self> {
        match value {
            Value::Null => Ok(None),
            value => T::from_value(value).map(Some),
        }
    }
}

macro_rules! columns {
    ($($type:ty),+ as $variant:ident: |$own:ident| $write:expr, |$cell:ident| $read:expr) => {$(
        impl Param for $type {
            fn to_value(&self) -> Value<'_> {
                let $own = self;
                $write
            }
        }

        impl Column for $type {
            fn from_value(value: Value<'_>) -> Result<Self> {
                match value {
                    Value::$variant($cell) => $read,
                    other => Err(Error::unreadable(format!("{other:?} as {}", stringify!($type)))),
                }
            }
        }
    )+};
}

columns!(u32, u64 as Int:
    |number| Value::Int(i128::from(*number).try_into().unwrap_or(i64::MAX)),
    |cell| cell.try_into().map_err(Error::unreadable));
columns!(bool as Int: |flag| Value::Int((*flag).into()), |cell| Ok(cell != 0));
columns!(Timestamp as Int: |at| Value::Int(at.millis()), |cell| Ok(Self::from_millis(cell)));
columns!(Micros as Int: |money| Value::Int(money.0), |cell| Ok(Self(cell)));
columns!(String as Text: |own| text(own), |cell| Ok(cell.into_owned()));
columns!(UserId, IssueKey as Text: |name| text(&name.0), |cell| Ok(Self(cell.into_owned())));
columns!(Uuid as Uuid: |id| Value::Uuid(*id), |cell| Ok(cell));

// A number, so that lists and the queue can be ordered by it.
columns!(issue::Priority as Int: |priority| Value::Int(*priority as i64), |cell| {
    let all = [Self::Critical, Self::High, Self::Medium, Self::Low];
    all.into_iter().find(|priority| *priority as i64 == cell).ok_or_else(|| Error::unreadable(cell))
});

columns!(
    FiringId, RoutineId, TriggerId,
    AgentId, AttachmentId, CommentId, CompanyId, DocumentId, GoalId, HoldId, IssueId, KeyId, LabelId,
    ChannelId, NoticeId,
    InvitationId, OutageId, ProjectId, RevisionId, RunId, SecretId, SkillId, SpendId,
    WakeupId, WorkProductId, WorkspaceId, ApprovalId, BudgetId, InteractionId
    as Uuid: |id| Value::Uuid(id.0), |cell| Ok(Self(cell))
);

columns!(
    adapter::AdapterKind, agent::Standing, checkout::Grip, company::CompanyStatus, event::Action,
    event::EntityKind, goal::GoalLevel, goal::GoalStatus, hold::TreeHoldMode, issue::IssueStatus,
    channel::ChannelKind, notice::Topic, node::NodeRole, retention::FileKind, run::LogState,
    person::MemberRole, person::TokenPurpose,
    outage::OutageCause, path::PathKind, project::ProjectStatus, run::RunStatus, run::StopCause,
    wakeup::Trigger, wakeup::WakeOutcome, wakeup::WakeReason, wakeup::WakeSource,
    work_product::ReviewState, work_product::WorkProductKind, work_product::WorkProductStatus,
    delivery::Job, worktree::WorkspaceMode, worktree::WorktreeState, approval::ApprovalKind,
    approval::ApprovalStatus, budget::BudgetScope, budget::Unit, budget::Window,
    routine::CatchUp, routine::FiringOutcome, routine::FiringSource, routine::Overlap,
    routine::RoutineStatus, routine::SkipReason,
    interaction::Continuation, interaction::InteractionStatus, interaction::Resolvers
    as Text:
    |word| Value::Text(Cow::Borrowed(word.into())),
    |cell| cell.parse().map_err(|_| Error::unreadable(cell))
);

columns!(
    actor::Actor, environment::Environment, agent::AgentConfig, agent::Permissions, brief::Brief,
    channel::Claim, channel::Envelope, Vec<notice::Topic>, Vec<String>,
    issue::Halt, issue::Monitor, issue::Unblock, outage::OutageScope, path::Path,
    run::AdapterIdentity, run::Outcome, run::Place, run::Runtime, run::Survival, wakeup::Cause,
    serde_json::Value, Vec<GoalId>, Vec<progress::Effect>, Vec<hold::Cancelled>, bundle::Files,
    delivery::Delivery, kit::Kit, worktree::Repository, worktree::WorkPolicy, callback::Callback,
    plugin::Plugin, price::Price, session::Meter, hours::WorkingHours, review::Review,
    routine::Rule, routine::Seal, Vec<routine::Variable>,
    interaction::Answer, interaction::Inquiry
    as Text:
    |own| json(own),
    |cell| serde_json::from_str(&cell).map_err(Error::unreadable)
);

// Most issues have nothing counted, and each is read far more often than it is written.
columns!(progress::Tally as Text:
    |own| if *own == Self::default() { text("{}") } else { json(own) },
    |cell| serde_json::from_str(&cell).map_err(Error::unreadable));
