//! Notices: what a channel tells people, and which events give one.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::event::{Action, Event};
use crate::id::{AgentId, CompanyId, IssueKey, NoticeId};
use crate::{issue::IssueStatus, words};

words! {
    /// `attention` is what needs a person, `done` is finished issues, and `all` is every event.
    pub enum Topic { Attention, Done, All }
}

impl Topic {
    /// The topic that an event has besides `All`.
    pub fn of(event: &Event) -> Option<Self> {
        let is_done = || event.details["changes"]["status"]["to"] == json!(IssueStatus::Done);
        match event.action {
            Action::AttentionRaised | Action::BudgetWarning => Some(Self::Attention),
            Action::RoutineStalled => Some(Self::Attention),
            Action::IssueUpdated if is_done() => Some(Self::Done),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    /// One plain sentence.
    pub summary: String,
    /// The name of whoever is to act or to know.
    pub responsible: String,
    /// The board's page about it, from the server's root.
    pub path: String,
}

/// A cause that has been announced, and is still there.
#[derive(Clone, Debug, PartialEq)]
pub struct Announced {
    pub id: NoticeId,
    pub company_id: CompanyId,
    pub cause: String,
}

/// The pages that notices lead to.
#[derive(Clone, Debug)]
pub enum Landmark {
    Home,
    Issue(IssueKey),
    Approvals,
    Costs,
    Agent(AgentId),
}

impl Landmark {
    pub fn path(&self, prefix: &str) -> String {
        match self {
            Self::Home => format!("/c/{prefix}/"),
            Self::Issue(key) => format!("/c/{prefix}/issues/{key}"),
            Self::Approvals => format!("/c/{prefix}/approvals"),
            Self::Costs => format!("/c/{prefix}/costs"),
            Self::Agent(id) => format!("/c/{prefix}/agents/{id}"),
        }
    }
}

/// One event, as it is to be sent on one channel.
#[derive(Clone, Debug)]
pub struct Message {
    /// The same on every attempt, and on no other message.
    pub id: String,
    pub company: String,
    pub event: Event,
    /// Absent for an event that only `All` asks for.
    pub notice: Option<Notice>,
}
