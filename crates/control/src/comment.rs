//! Comments, and whom they wake.

use crate::secret::binding::scrub;
use bulldog_model::comment::{self, Comment, MENTIONS_MAX};
use bulldog_model::id::{CommentId, IssueId};
use bulldog_model::issue::{Issue, IssueStatus};
use bulldog_model::{actor::Actor, run::StopCause, text, wakeup::WakeReason};
use bulldog_model::{agent::Agent, event::Action, progress::EffectKind, refusal::Refusal};
use serde_json::json;

use crate::{
    Command, Once, Page, Paged, Query, Result, halt, issue::transition, lock, run, wakeup::Wake,
};

#[derive(Clone, Debug, Default)]
pub struct NewComment {
    pub body: String,
    /// Moves a closed issue to `todo`. Without it, a closed issue stays closed.
    pub reopen: bool,
    /// Stops the live run, so that the next one reads the comment at once.
    pub interrupt: bool,
    /// A repeat on the same issue returns the first comment.
    pub client_request_id: Option<String>,
}

/// Anyone in the company may comment, whoever holds the issue.
pub fn add(cx: &mut Command<'_>, id: IssueId, new: NewComment) -> Result<Once<Comment>> {
    let body = checked(cx, new.body)?;
    let made = cx.make_once::<Comment>(("client_request_id", new.client_request_id), id, |cx| {
        let mut issue: Issue = cx.get(id)?;
        if new.interrupt {
            cx.require_person("interrupt a run")?;
            cx.tx
                .holder(id)?
                .map(|holder| run::stop(cx, holder.run, StopCause::Interrupted))
                .transpose()?;
        }
        let reopening = new.reopen && issue.status.is_closed();
        if reopening {
            let before = lock::writable(cx, id)?;
            issue.move_to(IssueStatus::Todo, cx.now);
            transition::commit(cx, &before, &mut issue)?;
        }
        let reason = if reopening {
            WakeReason::IssueReopenedViaComment
        } else {
            WakeReason::IssueCommented
        };
        post(cx, issue, body, reason)
    })?;
    Ok(Once { value: cx.get(made.value)?, repeated: made.repeated })
}

/// A person's comment that wakes only those whom it mentions, and resumes nothing.
pub fn note(cx: &mut Command<'_>, id: IssueId, body: String) -> Result<()> {
    cx.require_person("leave a note that wakes nobody")?;
    let (issue, body) = (cx.get(id)?, checked(cx, body)?);
    post(cx, issue, body, None).map(drop)
}

/// Turns each `@name` of an agent into the link that wakes it.
pub fn with_mentions(q: &Query<'_>, typed: &str) -> Result<String> {
    let agents = crate::agent::roster(q)?;
    let names: Vec<_> = agents.iter().map(|it| (it.url_key.as_str(), it.id)).collect();
    Ok(comment::link_mentions(typed, &names))
}

fn checked(q: &Query<'_>, body: String) -> Result<String> {
    let body = text::prose("body", scrub(q, body)?)?;
    if comment::mentions(&body).len() > MENTIONS_MAX {
        let problem = format!("may mention at most {MENTIONS_MAX} agents");
        return Err(Refusal::invalid("body", problem).into());
    }
    Ok(body)
}

/// Stores the actor's comment. `reason` is what the assignee is woken with, unless it is mentioned.
pub(crate) fn post(
    cx: &mut Command<'_>,
    mut issue: Issue,
    body: String,
    reason: impl Into<Option<WakeReason>>,
) -> Result<CommentId> {
    let reason = reason.into();
    let (id, author): (CommentId, _) = (cx.new_id(), cx.actor.clone());
    let details =
        json!({"identifier": issue.key, "commentId": id, "bodySnippet": text::gist(&body, 120)});
    let seq = cx.record(Action::CommentAdded, issue.id.0, details)?;
    cx.note_effect(issue.id, EffectKind::Commented)?;
    if author.is_person() && reason.is_some() && halt::lift(cx, &mut issue)? {
        transition::save(cx, &mut issue)?;
    } else {
        cx.tx.mark_issue_active(issue.id, cx.now)?;
    }

    let mut mentioned = comment::mentions(&body);
    // Bulldog's own comments quote what commands have printed, which must wake nobody.
    mentioned.truncate(if author == Actor::System { 0 } else { MENTIONS_MAX });
    let assignee =
        issue.assignee_agent_id.filter(|it| !issue.status.is_closed() && !mentioned.contains(it));
    let mentioned = mentioned.into_iter().map(|agent| (agent, WakeReason::IssueCommentMentioned));
    for (agent, reason) in mentioned.chain(assignee.zip(reason)) {
        if author.agent() != Some(agent)
            && cx.tx.company_of::<Agent>(agent)? == Some(issue.company_id)
        {
            let mut wake = Wake::on(&issue, agent, reason, author.clone());
            wake.cause.comment = Some(id);
            cx.wake(wake);
        }
    }

    cx.tx.index_text(id.0, issue.id, &body)?;
    let (company_id, issue_id, created_at) = (issue.company_id, issue.id, cx.now);
    cx.tx.insert(&Comment { id, company_id, issue_id, seq, author, body, created_at })?;
    Ok(id)
}

/// What a sentence calls the author of a comment.
pub fn author_name(q: &Query<'_>, author: &Actor) -> Result<String> {
    match author {
        Actor::Person(user) => q.person_name(user),
        Actor::Agent { id, .. } => crate::agent::name(q, *id),
        Actor::System => Ok("Bulldog".to_owned()),
    }
}

/// For an agent, which must be able to tell a person's word from a colleague's.
pub(crate) fn introduced(q: &Query<'_>, author: &Actor) -> Result<String> {
    let name = author_name(q, author)?;
    Ok(if author.is_person() { format!("A person ({name})") } else { name })
}

pub fn get(q: &Query<'_>, issue: IssueId, id: CommentId) -> Result<Comment> {
    q.get_part(id, |comment: &Comment| comment.issue_id == issue)
}

/// With `after`, the list goes on from that comment, in the order asked for.
pub fn list(
    q: &Query<'_>,
    issue: IssueId,
    newest_first: bool,
    after: Option<CommentId>,
    page: Page,
) -> Result<Paged<Comment>> {
    let after = after.map(|anchor| get(q, issue, anchor)).transpose()?;
    Ok(q.tx.comments(issue, newest_first, after.map(|anchor| anchor.seq), page)?)
}
