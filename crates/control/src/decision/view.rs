//! Finding what is to be decided, and putting it into words.

use std::cmp::Reverse;

use bulldog_model::approval::{Approval, ApprovalStatus};
use bulldog_model::decision::{Pending, RequestKind, RequestStatus, Subject};
use bulldog_model::id::{ApprovalId, InteractionId, IssueId, IssueKey, UserId};
use bulldog_model::interaction::Interaction;
use bulldog_model::issue::{Issue, Party};
use bulldog_model::{actor::Actor, path::PathKind, refusal::Refusal, text, time::Timestamp};

use crate::comment::author_name;
use crate::{Page, Paged, Query, Result, agent, approval};

/// How far back the short name of a request that is already decided is looked for.
const RECENT: Page = Page::first(1_000);
const UNKNOWN: Refusal = Refusal::NotFound("request");

#[derive(Clone, Debug)]
pub struct RequestView {
    pub subject: Subject,
    /// What a person types for it: the end of its id or, for a review, the issue's key.
    pub name: String,
    pub kind: RequestKind,
    pub status: RequestStatus,
    pub title: String,
    /// All that is asked, a line or a paragraph at a time.
    pub details: Vec<String>,
    pub asked_by: String,
    pub asked_of: String,
    pub issues: Vec<IssueKey>,
    pub since: Timestamp,
    pub decided_by: Option<String>,
    /// The decider's note, or the answer.
    pub outcome: Vec<String>,
}

/// All that waits for a decision, oldest first. A review that an agent has is left out.
pub fn open(q: &Query<'_>, page: Page) -> Result<Paged<RequestView>> {
    let mut all = open_requests(q)?;
    for stored in q.tx.paths_of_kind(q.company.id, PathKind::WithPerson)? {
        if q.get::<Issue>(stored.issue_id)?.is_under_review() {
            all.push((stored.since, Subject::Review(stored.issue_id)));
        }
    }
    all.sort();
    Paged::slice(all, page).try_map(|(_, subject)| get(q, subject))
}

/// Approvals and interactions, decided or not, newest first.
pub fn history(q: &Query<'_>, page: Page) -> Result<Paged<RequestView>> {
    let enough = Page::first(page.offset.saturating_add(page.limit).saturating_add(1));
    Paged::slice(latest(q, enough)?, page).try_map(|(_, subject)| get(q, subject))
}

fn open_requests(q: &Query<'_>) -> Result<Vec<(Timestamp, Subject)>> {
    let approvals = |status| q.tx.approvals(q.company.id, Some(status), Page::ALL);
    let mut open = approvals(ApprovalStatus::Pending)?.items;
    open.extend(approvals(ApprovalStatus::RevisionRequested)?.items);
    Ok(dated(open, q.tx.pending_interactions(q.company.id)?))
}

fn latest(q: &Query<'_>, of_each: Page) -> Result<Vec<(Timestamp, Subject)>> {
    let approvals = q.tx.approvals(q.company.id, None, of_each)?.items;
    let mut all = dated(approvals, q.tx.interactions_of(q.company.id, of_each)?.items);
    all.sort_by_key(|it| Reverse(*it));
    Ok(all)
}

fn dated(approvals: Vec<Approval>, asked: Vec<Interaction>) -> Vec<(Timestamp, Subject)> {
    let approvals = approvals.into_iter().map(|it| (it.created_at, Subject::Approval(it.id)));
    approvals
        .chain(asked.into_iter().map(|it| (it.created_at, Subject::Interaction(it.id))))
        .collect()
}

/// By its id or the end of it, or by an issue that waits for only one decision.
pub fn find(q: &Query<'_>, name: &str) -> Result<Subject> {
    let name = name.trim();
    if let Ok(id) = name.parse::<IssueId>() {
        let (approval, interaction) = (ApprovalId(id.0), InteractionId(id.0));
        return if q.find::<Approval>(approval)?.is_some() {
            Ok(Subject::Approval(approval))
        } else if q.find::<Interaction>(interaction)?.is_some() {
            Ok(Subject::Interaction(interaction))
        } else {
            awaited_by(q, &q.find(id)?.ok_or(UNKNOWN)?)
        };
    }
    if let Some((_, id)) = q.tx.issue_with_key(&IssueKey::typed(name))? {
        return awaited_by(q, &q.find(id)?.ok_or(UNKNOWN)?);
    }
    let among = |all: Vec<(Timestamp, Subject)>| {
        all.into_iter().map(|(_, it)| it).find(|it| it.short().eq_ignore_ascii_case(name))
    };
    match among(open_requests(q)?) {
        Some(open) => Ok(open),
        None => Ok(among(latest(q, RECENT)?).ok_or(UNKNOWN)?),
    }
}

fn awaited_by(q: &Query<'_>, issue: &Issue) -> Result<Subject> {
    if issue.is_under_review() {
        return Ok(Subject::Review(issue.id));
    }
    let awaited: Vec<_> = q.tx.pending_on(issue.id)?.into_iter().map(Pending::subject).collect();
    let problem = match awaited[..] {
        [only] => return Ok(only),
        [] if issue.active_delivery().is_some() => {
            format!("{0} has no review stage left; `bulldog merge {0}` merges it", issue.key)
        }
        [] => format!("{} waits for no decision", issue.key),
        _ => {
            let names: Vec<_> = awaited.iter().map(|it| it.short()).collect();
            format!("{} waits for several; name one of {}", issue.key, names.join(", "))
        }
    };
    Err(Refusal::broken("request", problem).into())
}

pub fn get(q: &Query<'_>, subject: Subject) -> Result<RequestView> {
    match subject {
        Subject::Approval(id) => of_approval(q, approval::get(q, id)?),
        Subject::Interaction(id) => of_interaction(q, q.get(id)?),
        Subject::Review(id) => of_review(q, q.get(id)?),
    }
}

fn of_approval(q: &Query<'_>, approval: Approval) -> Result<RequestView> {
    let linked = q.tx.issues_of_approval(approval.id)?.into_iter();
    let issues = linked.filter_map(|id| q.tx.summary(id).transpose()).map(|it| Ok(it?.key));
    Ok(RequestView {
        subject: Subject::Approval(approval.id),
        name: approval.id.short(),
        kind: if approval.hire.is_some() { RequestKind::Hire } else { RequestKind::Approval },
        status: approval.status.into(),
        title: approval.title(),
        details: approval.details(),
        asked_by: author_name(q, &approval.requested_by)?,
        asked_of: person(q, approval.asked)?,
        issues: issues.collect::<Result<_>>()?,
        since: approval.created_at,
        decided_by: approval.decided_by.map(|it| person(q, it)).transpose()?,
        outcome: Vec::from_iter(approval.decision_note),
    })
}

fn of_interaction(q: &Query<'_>, asked: Interaction) -> Result<RequestView> {
    let issue: Issue = q.get(asked.issue_id)?;
    let yes_or_no = asked.inquiry.takes_a_yes();
    Ok(RequestView {
        subject: Subject::Interaction(asked.id),
        name: asked.id.short(),
        kind: if yes_or_no { RequestKind::Confirmation } else { RequestKind::Question },
        status: asked.status.into(),
        outcome: asked.outcome()?,
        title: asked.title.unwrap_or_else(|| asked.inquiry.gist()),
        details: asked.inquiry.details(),
        asked_by: author_name(q, &asked.created_by)?,
        asked_of: person(q, issue.responsible())?,
        issues: vec![issue.key],
        since: asked.created_at,
        decided_by: asked.resolved_by.map(|it| author_name(q, &it)).transpose()?,
    })
}

/// The stage that is pending. Its details are the last comment, which is usually the author's report.
fn of_review(q: &Query<'_>, issue: Issue) -> Result<RequestView> {
    let review = issue.review.as_ref().filter(|it| it.is_pending()).ok_or(UNKNOWN)?;
    let name = |party| match party {
        Some(Party::Agent(id)) => agent::name(q, id),
        Some(Party::Person(user)) => person(q, user),
        None => author_name(q, &issue.created_by),
    };
    Ok(RequestView {
        subject: Subject::Review(issue.id),
        name: issue.key.to_string(),
        kind: RequestKind::Review,
        status: RequestStatus::Pending,
        title: text::gist(&issue.title, 200),
        details: Vec::from_iter(q.tx.last_comment(issue.id)?.map(|it| it.body)),
        asked_by: name(review.author.clone())?,
        asked_of: name(issue.assignee())?,
        issues: vec![issue.key.clone()],
        since: issue.updated_at,
        decided_by: None,
        outcome: Vec::new(),
    })
}

fn person(q: &Query<'_>, user: UserId) -> Result<String> {
    author_name(q, &Actor::Person(user))
}
