//! Deciding a request of any kind, in a person's own words.

use bulldog_model::decision::{RequestStatus, Stance, Subject};
use bulldog_model::id::{ApprovalId, InteractionId, IssueId};
use bulldog_model::{interaction::Interaction, issue::IssueStatus, refusal::Refusal};

use super::{RequestView, get};
use crate::approval::{self, Ruling};
use crate::interaction::{self, Response};
use crate::issue::{self, IssueChange, IssueUpdate};
use crate::{Command, Result, comment};

#[derive(Clone, Debug)]
pub struct Verdict {
    pub stance: Stance,
    /// A note or, for an answer, one text for each question.
    pub words: Vec<String>,
    /// The options or tasks to which an approval is limited.
    pub only: Option<Vec<String>>,
}

impl Verdict {
    fn note(&self) -> Option<String> {
        Some(self.words.join(" ")).filter(|note| !note.trim().is_empty())
    }

    /// For a request that is granted or refused as a whole.
    fn ruling(&self) -> Result<Ruling, Refusal> {
        match self.stance {
            _ if self.only.is_some() => Err(Refusal::broken("only", "there is no list")),
            Stance::Approve => Ok(Ruling::Approve),
            Stance::Reject => Ok(Ruling::Reject),
            Stance::Revise => Ok(Ruling::RequestRevision),
            Stance::Answer => Err(Refusal::broken("verdict", "this is to be approved or rejected")),
        }
    }
}

/// Gives the request as it then stands.
pub fn make(cx: &mut Command<'_>, subject: Subject, verdict: Verdict) -> Result<RequestView> {
    match subject {
        Subject::Approval(id) => on_approval(cx, id, &verdict)?,
        Subject::Interaction(id) => on_interaction(cx, id, verdict)?,
        Subject::Review(id) => return on_review(cx, id, &verdict),
    }
    get(cx, subject)
}

fn on_approval(cx: &mut Command<'_>, id: ApprovalId, verdict: &Verdict) -> Result<()> {
    approval::decide(cx, id, verdict.ruling()?, verdict.note()).map(drop)
}

fn on_interaction(cx: &mut Command<'_>, id: InteractionId, verdict: Verdict) -> Result<()> {
    let (inquiry, reason) = (cx.get::<Interaction>(id)?.inquiry, verdict.note());
    let response = match verdict.stance {
        Stance::Approve => Response::Give(inquiry.yes(verdict.only, reason)?),
        Stance::Answer => Response::Give(inquiry.answer(verdict.words)?),
        Stance::Reject | Stance::Revise => Response::Reject { reason },
    };
    interaction::resolve(cx, id, response).map(drop)
}

fn on_review(cx: &mut Command<'_>, id: IssueId, verdict: &Verdict) -> Result<RequestView> {
    let (asked, note) = (get(cx, Subject::Review(id))?, verdict.note());
    let (to, status) = match verdict.ruling()? {
        Ruling::Approve => (IssueStatus::Done, RequestStatus::Approved),
        _ if note.is_none() => return Err(Refusal::broken("words", "say what must change").into()),
        _ => (IssueStatus::InProgress, RequestStatus::RevisionRequested),
    };
    let change = IssueChange { status: Some(to), ..IssueChange::default() };
    let update = IssueUpdate { change, comment: note, ..IssueUpdate::default() };
    let said = issue::update(cx, id, update)?.comment.map(|it| it.body);
    let decided_by = Some(comment::author_name(cx, &cx.actor)?);
    Ok(RequestView { status, decided_by, outcome: Vec::from_iter(said), ..asked })
}
