//! Review stages: "done" goes to each stage's reviewer in turn, and a refusal goes back to the author.

use bulldog_model::agent::{Agent, Standing};
use bulldog_model::issue::{Issue, IssueStatus, Party};
use bulldog_model::review::{
    Review, ReviewOutcome, ReviewStage, ReviewStatus, STAGES_MAX, StageKind,
};
use bulldog_model::{
    event::Action, id::AgentId, progress::EffectKind, refusal::Refusal, wakeup::WakeReason,
};
use serde_json::json;

use crate::issue::{check_recipient, transition};
use crate::{Command, Query, Result};

const FIELD: &str = "execution_policy.stages";

/// Changes the issue in memory. An agent may add stages, and change none.
pub fn set_stages(q: &Query<'_>, issue: &mut Issue, stages: Vec<ReviewStage>) -> Result<()> {
    let old = issue.review.take().unwrap_or_default();
    let only_adds = stages.starts_with(&old.stages);
    if !only_adds && q.actor.is_agent() {
        return Err(Refusal::NotPermitted("change or remove a review stage").into());
    } else if !only_adds && old.is_pending() {
        let problem = "cannot be changed during a review; decide it, or send the work back, first";
        return Err(Refusal::broken(FIELD, problem).into());
    }
    let fits = |count: usize| (1..=STAGES_MAX).contains(&count);
    if stages.len() > STAGES_MAX || !stages.iter().all(|stage| fits(stage.participants.len())) {
        let problem =
            format!("may be at most {STAGES_MAX}, each with 1 to {STAGES_MAX} participants");
        return Err(Refusal::invalid(FIELD, problem).into());
    }
    let new = stages.iter().filter(|stage| !old.stages.contains(stage));
    new.flat_map(|stage| &stage.participants)
        .try_for_each(|party| check_recipient(q, FIELD, party))?;
    let kept = if only_adds {
        old
    } else {
        Review { contributors: old.contributors, ..Review::default() }
    };
    issue.review = (!stages.is_empty()).then_some(Review { stages, ..kept });
    Ok(())
}

/// Whether setting this status decides a pending stage.
pub fn is_decision(issue: &Issue, status: Option<IssueStatus>) -> bool {
    issue.is_under_review() && status.is_some_and(|it| it == IssueStatus::Done || it.is_active())
}

/// Turns a change of status into a step of the review. True if it was the last stage's approval.
pub fn intercept(cx: &mut Command<'_>, before: &Issue, issue: &mut Issue) -> Result<bool> {
    let Some(mut review) = issue.review.take() else { return Ok(false) };
    let (moved, pending) = (issue.status != before.status, review.is_pending());
    // Work that is being delivered has been through its stages, unless an agent says that it is new.
    let is_delivered = before.active_delivery().is_some() && !cx.actor.is_agent();
    let reason = match issue.status {
        IssueStatus::Done if moved && !is_delivered => {
            if pending {
                require_reviewer(cx, before, &review)?;
                announce(cx, before, &review, ReviewOutcome::Approved)?;
            } else {
                review.author = issue.assignee();
                review.credit(issue.assignee_agent_id);
                review.credit(cx.actor.agent());
                for part in cx.tx.descendants(issue.id)? {
                    review.credit(worker(&cx.get(part)?));
                }
            }
            pass_on(cx, before, issue, &mut review)?
        }
        _ if !pending => {
            review.credit(worker(before));
            None
        }
        IssueStatus::Todo
        | IssueStatus::InProgress
        | IssueStatus::Backlog
        | IssueStatus::Cancelled
            if moved =>
        {
            require_reviewer(cx, before, &review)?;
            if issue.status != IssueStatus::Cancelled {
                announce(cx, before, &review, ReviewOutcome::ChangesRequested)?;
            }
            review.status = ReviewStatus::ChangesRequested;
            review.last_outcome = Some(ReviewOutcome::ChangesRequested);
            issue.assign(review.author.clone());
            Some(WakeReason::ExecutionChangesRequested)
        }
        _ if issue.assignee() != before.assignee() => {
            change_reviewer(cx, issue, &review).map(Some)?
        }
        _ => None,
    };
    let completed = pending && review.status == ReviewStatus::Completed;
    issue.review = Some(review);
    if let Some(reason) = reason {
        transition::wake_assignee(cx, issue, reason);
    }
    Ok(completed)
}

fn worker(issue: &Issue) -> Option<AgentId> {
    issue.assignee_agent_id.filter(|_| issue.started_at.is_some())
}

fn require_reviewer(q: &Query<'_>, issue: &Issue, review: &Review) -> Result<(), Refusal> {
    match q.actor.agent() {
        Some(me) if !review.may_review(&Party::Agent(me)) => {
            Err(Refusal::NotPermitted("review its own work"))
        }
        Some(me) if issue.assignee_agent_id != Some(me) => {
            Err(Refusal::NotPermitted("decide another's review"))
        }
        _ => Ok(()),
    }
}

/// Hands the issue to the next stage, or back to its author, done, when there is none.
fn pass_on(
    cx: &mut Command<'_>,
    before: &Issue,
    issue: &mut Issue,
    review: &mut Review,
) -> Result<Option<WakeReason>> {
    let Some(stage) = review.advance().cloned() else {
        issue.assign(review.author.clone());
        return Ok(None);
    };
    let mut able = None;
    for party in stage.participants.iter().rev() {
        able = stand_in(cx, party)?.filter(|party| review.may_review(party)).or(able);
    }
    issue.assign(able.or(Some(Party::Person(before.responsible()))));
    issue.move_to(IssueStatus::InReview, cx.now);
    (issue.delivery, issue.delivery_at) = (None, None);
    issue.halt = before.halt.clone();
    cx.note_effect(issue.id, EffectKind::StatusDecided)?;
    let details = json!({"identifier": issue.key, "stage": review.stage, "type": stage.kind, "to": issue.assignee_user_id});
    cx.record(Action::ReviewRequested, issue.id.0, details)?;
    Ok(Some(request(&stage)))
}

/// A terminated agent's reviews pass to its manager.
fn stand_in(q: &Query<'_>, party: &Party) -> Result<Option<Party>> {
    let Party::Agent(id) = party else { return Ok(Some(party.clone())) };
    let line = q.find::<Agent>(*id)?.map(|it| crate::agent::lineage(q, Some(it.id))).transpose()?;
    let employed = line.into_iter().flatten().find(|it| it.standing != Standing::Terminated);
    Ok(employed.map(|it| Party::Agent(it.id)))
}

/// A review that would be left with nobody, or with an author of the work, goes to a person.
fn change_reviewer(q: &Query<'_>, issue: &mut Issue, review: &Review) -> Result<WakeReason> {
    let able = issue.assignee().is_some_and(|party| review.may_review(&party));
    if q.actor.is_agent() && issue.assignee_agent_id.is_some() {
        return Err(Refusal::NotPermitted("choose another agent to review an issue").into());
    } else if !able && q.actor.is_person() && issue.assignee().is_some() {
        let problem =
            "has worked on the issue, and cannot review it; set the status to send it back";
        return Err(Refusal::broken("assignee_agent_id", problem).into());
    } else if !able {
        issue.assign(Some(Party::Person(issue.responsible())));
    }
    Ok(review.stages.get(review.stage).map_or(WakeReason::ExecutionReviewRequested, request))
}

fn request(stage: &ReviewStage) -> WakeReason {
    match stage.kind {
        StageKind::Review => WakeReason::ExecutionReviewRequested,
        StageKind::Approval => WakeReason::ExecutionApprovalRequested,
    }
}

fn announce(
    cx: &mut Command<'_>,
    issue: &Issue,
    review: &Review,
    outcome: ReviewOutcome,
) -> Result<()> {
    let details = json!({"identifier": issue.key, "stage": review.stage, "outcome": outcome});
    cx.note_effect(issue.id, EffectKind::StatusDecided)?;
    cx.record(Action::ReviewDecided, issue.id.0, details).map(drop)
}
