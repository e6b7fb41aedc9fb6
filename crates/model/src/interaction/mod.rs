//! Interactions: questions, confirmations and suggestions that wait on an issue for an answer.

mod answer;
mod inquiry;
mod typed;

pub use self::{answer::*, inquiry::*};
use crate::id::{CompanyId, InteractionId, IssueId};
use crate::{actor::Actor, refusal::Refusal, text, time::Timestamp, words};

#[derive(Clone, Debug, PartialEq)]
pub struct Interaction {
    pub id: InteractionId,
    pub company_id: CompanyId,
    pub issue_id: IssueId,
    pub status: InteractionStatus,
    pub title: Option<String>,
    pub inquiry: Inquiry,
    pub continuation: Continuation,
    pub resolvers: Resolvers,
    pub answer: Option<Answer>,
    pub created_by: Actor,
    pub resolved_by: Option<Actor>,
    pub created_at: Timestamp,
    pub resolved_at: Option<Timestamp>,
}

impl Interaction {
    /// The answer in words, and the reason that was given. One that does not fit is refused.
    pub fn outcome(&self) -> Result<Vec<String>, Refusal> {
        let Some(answer) = &self.answer else { return Ok(Vec::new()) };
        let mut lines =
            if self.status.is_agreed() { self.inquiry.read(answer)? } else { Vec::new() };
        lines.extend(text::optional_prose("reason", answer.reason.clone())?);
        Ok(lines)
    }
}

words! {
    pub enum InteractionKind {
        AskUserQuestions,
        RequestConfirmation,
        SuggestTasks,
        RequestCheckboxConfirmation,
        RequestItemVerdicts,
    }
}

words! {
    pub enum InteractionStatus { Pending, Answered, Accepted, Rejected, Cancelled, Expired }
}

impl InteractionStatus {
    pub fn is_agreed(self) -> bool {
        matches!(self, Self::Accepted | Self::Answered)
    }
}

words! {
    /// Whether the answer wakes the issue's assignee. It always wakes the agent that asked.
    pub enum Continuation { None, WakeAssignee, WakeAssigneeOnAccept }
}

words! {
    /// Who may answer. The agent that asked never may.
    #[derive(Default)]
    pub enum Resolvers { #[default] Anyone, NotCreator, HumanOnly }
}

fn join<'a>(parts: impl Iterator<Item = &'a String>, separator: &str) -> String {
    parts.map(String::as_str).collect::<Vec<_>>().join(separator)
}
