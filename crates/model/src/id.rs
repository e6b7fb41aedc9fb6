//! One id type per entity, so that a `RunId` never fits where an `IssueId` belongs.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

macro_rules! ids {
    ($($name:ident),* $(,)?) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, ToSchema)]
        pub struct $name(pub Uuid);

        impl $name {
            /// The end of the id, which is its random part. People use it to name a record.
            pub fn short(self) -> String {
                format!("{:08x}", self.0.as_u128() as u32)
            }
        }

        impl From<Uuid> for $name {
            fn from(id: Uuid) -> Self {
                Self(id)
            }
        }

        impl FromStr for $name {
            type Err = uuid::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                text.parse().map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids!(
    AgentId,
    ApprovalId,
    AttachmentId,
    BudgetId,
    ChannelId,
    CommentId,
    CompanyId,
    DocumentId,
    FiringId,
    GoalId,
    HoldId,
    InteractionId,
    InvitationId,
    IssueId,
    KeyId,
    LabelId,
    NoticeId,
    OutageId,
    ProjectId,
    RevisionId,
    RoutineId,
    RunId,
    SecretId,
    SkillId,
    SpendId,
    TriggerId,
    WakeupId,
    WorkProductId,
    WorkspaceId,
);

/// A person.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
pub struct UserId(pub String);

impl UserId {
    const OPERATOR: &str = "local-board";

    /// Whoever holds the board token.
    pub fn operator() -> Self {
        Self(Self::OPERATOR.to_owned())
    }

    pub fn is_operator(&self) -> bool {
        self.0 == Self::OPERATOR
    }
}

impl fmt::Display for UserId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The name that people use for an issue, such as `ACM-12`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
pub struct IssueKey(pub String);

impl IssueKey {
    pub fn new(prefix: &str, number: u64) -> Self {
        Self(format!("{prefix}-{number}"))
    }

    /// Reads a key as people type it, in any letter case.
    pub fn typed(text: &str) -> Self {
        Self(text.trim().to_ascii_uppercase())
    }

    pub fn number(&self) -> Option<u64> {
        self.0.rsplit_once('-')?.1.parse().ok()
    }
}

impl fmt::Display for IssueKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
