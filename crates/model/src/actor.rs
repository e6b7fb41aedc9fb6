//! Who did something.

use serde::{Deserialize, Serialize};

use crate::id::{AgentId, RunId, UserId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    Person(UserId),
    /// `run` is absent when the agent used a key outside any run.
    Agent {
        id: AgentId,
        run: Option<RunId>,
    },
    /// Bulldog itself.
    System,
}

impl Actor {
    pub fn person(&self) -> Option<&UserId> {
        match self {
            Self::Person(user) => Some(user),
            Self::Agent { .. } | Self::System => None,
        }
    }

    pub fn agent(&self) -> Option<AgentId> {
        match self {
            Self::Agent { id, .. } => Some(*id),
            Self::Person(_) | Self::System => None,
        }
    }

    pub fn run(&self) -> Option<RunId> {
        match self {
            Self::Agent { run, .. } => *run,
            Self::Person(_) | Self::System => None,
        }
    }

    pub fn is_person(&self) -> bool {
        self.person().is_some()
    }

    pub fn is_agent(&self) -> bool {
        self.agent().is_some()
    }
}
