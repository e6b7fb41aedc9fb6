//! Approvals: asking, deciding, and asking again.

use bulldog_model::approval::{Approval, ApprovalComment, ApprovalKind, ApprovalStatus};
use bulldog_model::decision::{Decided, Decision};
use bulldog_model::id::{AgentId, ApprovalId, IssueId};
use bulldog_model::issue::{Issue, IssueStatus, LINKS_MAX};
use bulldog_model::{
    event::Action, person::MemberRole, progress::EffectKind, refusal::Refusal, text,
    wakeup::WakeReason,
};
use serde_json::{Value, json};

use crate::secret::binding::{scrub, scrub_json};
use crate::{
    Command, Page, Paged, Query, Result, access, agent, comment, company, decision, issue, lock,
    relation, run,
};

/// The most bytes of a payload, as JSON.
pub(crate) const PAYLOAD_MAX: usize = 256 * 1024;

pub fn get(q: &Query<'_>, id: ApprovalId) -> Result<Approval> {
    shown(q, q.get(id)?)
}

/// A hire's settings are no more for its peers to read than any agent's.
fn shown(q: &Query<'_>, mut approval: Approval) -> Result<Approval> {
    let is_peer = q.actor.is_agent() && q.actor.agent() != approval.requested_by.agent();
    if approval.kind == ApprovalKind::HireAgent && is_peer {
        approval.payload["adapterConfig"] = json!({});
    }
    Ok(approval)
}

/// Newest first.
pub fn list(q: &Query<'_>, status: Option<ApprovalStatus>, page: Page) -> Result<Paged<Approval>> {
    q.tx.approvals(q.company.id, status, page)?.try_map(|it| shown(q, it))
}

pub fn list_on(q: &Query<'_>, issue: IssueId, page: Page) -> Result<Paged<Approval>> {
    q.tx.approvals_on(issue, page)?.try_map(|it| shown(q, it))
}

pub fn issues(q: &Query<'_>, id: ApprovalId, page: Page) -> Result<Paged<issue::IssueView>> {
    Paged::slice(q.tx.issues_of_approval(id)?, page).try_map(|linked| issue::get(q, linked))
}

/// The linked issues wait for the decision.
pub fn request(
    cx: &mut Command<'_>,
    kind: ApprovalKind,
    payload: Value,
    issues: Vec<IssueId>,
) -> Result<Approval> {
    if kind == ApprovalKind::HireAgent {
        // A yes to it would employ nobody.
        return Err(Refusal::broken("type", "a hire is proposed with a POST to agent-hires").into());
    }
    let payload = checked(cx, payload)?;
    open(cx, kind, payload, issues, None)
}

pub(crate) fn open(
    cx: &mut Command<'_>,
    kind: ApprovalKind,
    payload: Value,
    issues: Vec<IssueId>,
    hire: Option<AgentId>,
) -> Result<Approval> {
    let issues = relation::references::<Issue>(cx, "issue_ids", issues)?;
    let first = cx.get_some::<Issue>(issues.first().copied())?;
    let mut asked =
        first.map_or_else(|| run::person_behind_caller(cx), |it| Ok(it.responsible()))?;
    if hire.is_some() && access::role(cx.tx, cx.company.id, &asked)? != Some(MemberRole::Owner) {
        asked = company::owner(cx)?;
    }
    let approval = Approval {
        id: cx.new_id(),
        company_id: cx.company.id,
        kind,
        status: ApprovalStatus::Pending,
        payload,
        requested_by: cx.actor.clone(),
        asked,
        hire,
        decision_note: None,
        decided_by: None,
        decided_at: None,
        created_at: cx.now,
        updated_at: cx.now,
    };
    cx.tx.insert(&approval)?;
    announce(cx, Action::ApprovalCreated, &approval)?;
    issues.into_iter().try_for_each(|issue| link(cx, issue, approval.id))?;
    Ok(approval)
}

fn checked(q: &Query<'_>, payload: Value) -> Result<Value> {
    if !payload.is_object() || payload.to_string().len() > PAYLOAD_MAX {
        let problem = format!("must be an object of at most {} KB", PAYLOAD_MAX >> 10);
        return Err(Refusal::invalid("payload", problem).into());
    }
    scrub_json(q, payload)
}

pub fn link(cx: &mut Command<'_>, issue: IssueId, id: ApprovalId) -> Result<()> {
    let approval: Approval = cx.get(cx.reference::<Approval>("approval_id", id)?)?;
    let (issue, linked) = (cx.get::<Issue>(issue)?, cx.tx.issues_of_approval(id)?);
    if linked.len() >= LINKS_MAX {
        let problem = format!("an approval has at most {LINKS_MAX} issues");
        return Err(Refusal::broken("approval_id", problem).into());
    }
    if !linked.contains(&issue.id) {
        let details = json!({"identifier": issue.key, "approvalId": id});
        let seq = cx.record(Action::ApprovalLinked, issue.id.0, details)?;
        cx.tx.link_approval(id, issue.id, seq)?;
        cx.touch([issue.id]);
        if approval.status == ApprovalStatus::Pending {
            cx.note_effect(issue.id, EffectKind::WaitRecorded)?;
        }
    }
    Ok(())
}

/// An agent cannot take off its issue an approval that somebody else has asked for.
pub fn unlink(cx: &mut Command<'_>, issue: IssueId, id: ApprovalId) -> Result<()> {
    let (issue, linked) = (lock::writable(cx, issue)?, cx.tx.issues_of_approval(id)?);
    let approval = cx.get_part(id, |_: &Approval| linked.contains(&issue.id))?;
    if approval.status.is_open() {
        require_requester(cx, &approval, "unlink another's request for approval")?;
    }
    cx.tx.unlink_approval(id, issue.id)?;
    cx.record(
        Action::ApprovalUnlinked,
        issue.id.0,
        json!({"identifier": issue.key, "approvalId": id}),
    )?;
    if approval.status == ApprovalStatus::Pending {
        decision::release(cx, issue.id)?;
    }
    Ok(())
}

fn require_requester(q: &Query<'_>, approval: &Approval, deed: &'static str) -> Result<()> {
    match q.actor.agent() {
        Some(me) if approval.requested_by.agent() != Some(me) => Err(Refusal::NotPermitted(deed))?,
        _ => Ok(()),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ruling {
    Approve,
    Reject,
    RequestRevision,
}

/// Repeating a ruling changes nothing, and so wakes nobody again.
pub fn decide(
    cx: &mut Command<'_>,
    id: ApprovalId,
    ruling: Ruling,
    note: Option<String>,
) -> Result<Approval> {
    let (by, before) = (cx.require_person("decide an approval")?, cx.get::<Approval>(id)?);
    if ruling == Ruling::Approve && before.needs_an_owner() {
        cx.require_owner("approve a hire")?;
    }
    let (status, action, reason, did) = match ruling {
        Ruling::Approve => (
            ApprovalStatus::Approved,
            Action::ApprovalApproved,
            WakeReason::ApprovalApproved,
            "approved",
        ),
        Ruling::Reject => (
            ApprovalStatus::Rejected,
            Action::ApprovalRejected,
            WakeReason::ApprovalRejected,
            "rejected",
        ),
        Ruling::RequestRevision => (
            ApprovalStatus::RevisionRequested,
            Action::RevisionRequested,
            WakeReason::ApprovalRevisionRequested,
            "asks for a revision of",
        ),
    };
    if before.status == status {
        return Ok(before);
    } else if !before.status.is_open() {
        return Err(Refusal::broken("status", format!("is already {}", before.status)).into());
    }
    let approval = Approval {
        status,
        decision_note: text::optional_prose("decision_note", note)?
            .filter(|it| !it.trim().is_empty()),
        decided_by: Some(by),
        decided_at: Some(cx.now),
        updated_at: cx.now,
        ..before
    };
    cx.tx.update(&approval)?;
    announce(cx, action, &approval)?;
    if let Some(hire) = approval.hire.filter(|_| !status.is_open()) {
        agent::standing::conclude_hire(cx, hire, status == ApprovalStatus::Approved)?;
    }
    tell(cx, &approval, reason, did)?;
    Ok(approval)
}

fn tell(cx: &mut Command<'_>, approval: &Approval, reason: WakeReason, did: &str) -> Result<()> {
    let (id, linked) = (approval.id, cx.tx.issues_of_approval(approval.id)?);
    let issues =
        linked.iter().map(|issue| decision::release(cx, *issue)).collect::<Result<Vec<_>>>()?;
    let who = comment::introduced(cx, &cx.actor)?;
    let decided = Decision {
        on: Decided::Approval { id, status: approval.status, issues: linked },
        headline: format!("{who} {did} the request {}: {}", id.short(), approval.title()),
        details: Vec::from_iter(approval.decision_note.clone()),
    };
    let told =
        decision::deliver(cx, approval.requested_by.agent(), issues.first(), reason, &decided)?;
    // Every other issue that waited for it goes on, and its owner must know how it was decided.
    for (place, issue) in issues.iter().enumerate().filter(|(_, it)| it.is_at_work()) {
        let owner = issue.assignee_agent_id.filter(|owner| place > 0 || told != Some(*owner));
        decision::deliver(cx, owner, Some(issue), reason, &decided)?;
    }
    Ok(())
}

/// A hire's payload describes its agent, so it is written anew instead.
pub fn resubmit(cx: &mut Command<'_>, id: ApprovalId, payload: Option<Value>) -> Result<Approval> {
    let before: Approval = cx.get(id)?;
    require_requester(cx, &before, "resubmit another's request")?;
    if before.status != ApprovalStatus::RevisionRequested {
        return Err(Refusal::broken("status", "no revision has been asked for").into());
    }
    let payload = match (before.hire, payload) {
        (Some(hire), _) => agent::hire::describe(cx, hire)?,
        (None, Some(payload)) => checked(cx, payload)?,
        (None, None) => before.payload.clone(),
    };
    let approval = Approval {
        status: ApprovalStatus::Pending,
        payload,
        decision_note: None,
        decided_by: None,
        decided_at: None,
        updated_at: cx.now,
        ..before
    };
    cx.tx.update(&approval)?;
    announce(cx, Action::ApprovalResubmitted, &approval)?;
    for issue in cx.tx.issues_of_approval(id)? {
        cx.touch([issue]);
        cx.note_effect(issue, EffectKind::WaitRecorded)?;
    }
    Ok(approval)
}

/// Ends the request for a hire whose agent has been terminated.
pub(crate) fn cancel_hire(cx: &mut Command<'_>, hire: AgentId) -> Result<()> {
    let Some(open) = cx.tx.hire_approval(hire)?.filter(|it| it.status.is_open()) else {
        return Ok(());
    };
    let approval = cancel(cx, open)?;
    tell(cx, &approval, WakeReason::ApprovalRejected, "cancelled")
}

/// A yes would revive work that was called off. A hire stands without its issue.
pub(crate) fn withdraw(cx: &mut Command<'_>, cancelled: IssueId) -> Result<()> {
    let linked = cx.tx.approvals_on(cancelled, Page::ALL)?.items;
    for open in linked.into_iter().filter(|it| it.status.is_open() && it.hire.is_none()) {
        let mut is_wanted = false;
        for issue in cx.tx.issues_of_approval(open.id)?.into_iter().filter(|it| *it != cancelled) {
            is_wanted |= cx.get::<Issue>(issue)?.status != IssueStatus::Cancelled;
        }
        if !is_wanted {
            cancel(cx, open)?;
        }
    }
    Ok(())
}

fn cancel(cx: &mut Command<'_>, open: Approval) -> Result<Approval> {
    let approval = Approval { status: ApprovalStatus::Cancelled, updated_at: cx.now, ..open };
    cx.tx.update(&approval)?;
    announce(cx, Action::ApprovalCancelled, &approval)?;
    Ok(approval)
}

pub fn comments(q: &Query<'_>, id: ApprovalId, page: Page) -> Result<Paged<ApprovalComment>> {
    Ok(q.tx.approval_comments(id, page)?)
}

pub fn add_comment(cx: &mut Command<'_>, id: ApprovalId, body: String) -> Result<ApprovalComment> {
    let body = text::prose("body", scrub(cx, body)?)?;
    let seq =
        cx.record(Action::ApprovalCommented, id.0, json!({"bodySnippet": text::gist(&body, 120)}))?;
    let comment = ApprovalComment {
        id: cx.new_id(),
        company_id: cx.company.id,
        approval_id: id,
        seq,
        author: cx.actor.clone(),
        body,
        created_at: cx.now,
    };
    cx.tx.insert(&comment)?;
    Ok(comment)
}

fn announce(cx: &mut Command<'_>, action: Action, approval: &Approval) -> Result<()> {
    let details = json!({"type": approval.kind, "title": approval.title(), "to": approval.asked});
    cx.record(action, approval.id.0, details).map(drop)
}
