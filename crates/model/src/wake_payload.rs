//! The wake payload: a brief in the short JSON form that agents written for Paperclip read.
//!
//! It is here because both the API and an agent's environment carry it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::brief::{Brief, Excerpt, Note, Task, Wake};
use crate::id::{ApprovalId, CommentId, InteractionId, IssueId, IssueKey};
use crate::interaction::{InteractionKind, InteractionStatus};
use crate::issue::{IssueStatus, Priority};
use crate::{actor::Actor, time::Timestamp, wakeup::WakeReason};
use crate::{approval::ApprovalStatus, decision::Decided};

const COMMENTS: usize = 8;
const TEXT_MAX: usize = 4_000;
const COMMENTS_MAX: usize = 12_000;

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WakePayload {
    pub reason: Option<WakeReason>,
    pub reasons: Vec<WakeReason>,
    pub checked_out_by_harness: bool,
    pub issue: WakeIssue,
    pub comment_ids: Vec<CommentId>,
    pub latest_comment_id: Option<CommentId>,
    pub comments: Vec<WakeComment>,
    pub comment_window: CommentWindow,
    #[serde(flatten)]
    pub counts: CommentWindow,
    pub truncated: bool,
    pub fallback_fetch_needed: bool,
    pub unresolved_blocker_issue_ids: Vec<IssueId>,
    pub child_issue_summaries: Vec<WakeChild>,
    #[serde(flatten)]
    pub decisions: WakeDecisions,
}

/// The newest approval and the newest interaction whose decisions the run was woken with.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WakeDecisions {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<ApprovalId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval_status: Option<ApprovalStatus>,
    /// Those that are linked to the approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue_ids: Option<Vec<IssueId>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interaction_id: Option<InteractionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interaction_kind: Option<InteractionKind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interaction_status: Option<InteractionStatus>,
}

impl WakeDecisions {
    pub fn of(wakes: &[Wake]) -> Self {
        let mut newest = Self::default();
        for decision in wakes.iter().filter_map(|wake| wake.decision.as_ref()) {
            match &decision.on {
                Decided::Approval { id, status, issues } => {
                    (newest.approval_id, newest.approval_status) = (Some(*id), Some(*status));
                    newest.issue_ids = Some(issues.clone());
                }
                Decided::Interaction { id, kind, status } => {
                    (newest.interaction_id, newest.interaction_kind) = (Some(*id), Some(*kind));
                    newest.interaction_status = Some(*status);
                }
            }
        }
        newest
    }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WakeIssue {
    pub id: IssueId,
    pub identifier: IssueKey,
    pub title: String,
    pub description: Option<String>,
    pub description_truncated: bool,
    pub status: IssueStatus,
    pub priority: Priority,
    pub work_mode: &'static str,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct WakeComment {
    pub id: CommentId,
    pub issue_id: IssueId,
    pub body: String,
    pub body_truncated: bool,
    pub created_at: Timestamp,
    pub author: WakeAuthor,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct WakeAuthor {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub id: Option<String>,
}

impl From<&Actor> for WakeAuthor {
    fn from(actor: &Actor) -> Self {
        match actor {
            Actor::Person(user) => Self { kind: "user", id: Some(user.to_string()) },
            Actor::Agent { id, .. } => Self { kind: "agent", id: Some(id.to_string()) },
            Actor::System => Self { kind: "system", id: None },
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommentWindow {
    pub requested_count: usize,
    pub included_count: usize,
    pub missing_count: usize,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct WakeChild {
    pub id: IssueId,
    pub identifier: IssueKey,
    pub title: String,
    pub status: IssueStatus,
}

/// The only mode in which Bulldog runs an issue.
pub const WORK_MODE: &str = "standard";

impl WakePayload {
    /// A run with no issue has no payload.
    pub fn of(brief: &Brief) -> Option<Self> {
        let task = brief.task.as_ref()?;
        let (comment_ids, comments) = (brief.comment_ids(), newest_comments(task));
        let description = task.description.as_ref().map(|whole| shorten(whole, TEXT_MAX));
        let counts = CommentWindow {
            requested_count: comment_ids.len(),
            included_count: comments.len(),
            missing_count: comment_ids.len().saturating_sub(comments.len()),
        };
        let description_truncated = description.as_ref().is_some_and(|text| text.cut);
        let truncated = counts.missing_count > 0
            || description_truncated
            || comments.iter().any(|comment| comment.body_truncated);
        let children = task.children.iter().map(|child| WakeChild {
            id: child.issue.id,
            identifier: child.issue.key.clone(),
            title: child.issue.title.clone(),
            status: child.issue.status,
        });
        Some(Self {
            reason: brief.wakes.last().map(|wake| wake.reason),
            reasons: brief.wakes.iter().map(|wake| wake.reason).collect(),
            checked_out_by_harness: task.checked_out,
            decisions: WakeDecisions::of(&brief.wakes),
            issue: WakeIssue {
                id: task.issue.id,
                identifier: task.issue.key.clone(),
                title: task.issue.title.clone(),
                description: description.map(|excerpt| excerpt.text),
                description_truncated,
                status: task.issue.status,
                priority: task.issue.priority,
                work_mode: WORK_MODE,
            },
            latest_comment_id: comment_ids.last().copied(),
            comment_ids,
            comments,
            comment_window: counts,
            counts,
            truncated,
            fallback_fetch_needed: truncated,
            unresolved_blocker_issue_ids: task.unresolved_blockers.iter().map(|b| b.id).collect(),
            child_issue_summaries: children.collect(),
        })
    }
}

fn shorten(whole: &Excerpt, max: usize) -> Excerpt {
    let short = Excerpt::of(&whole.text, max);
    Excerpt { cut: short.cut || whole.cut, ..short }
}

fn newest_comments(task: &Task) -> Vec<WakeComment> {
    let mut room = COMMENTS_MAX;
    let fit = |note: &Note| {
        let body = (room > 0).then(|| shorten(&note.body, room.min(TEXT_MAX)))?;
        room -= body.text.chars().count();
        Some(WakeComment {
            id: note.id,
            issue_id: task.issue.id,
            body: body.text,
            body_truncated: body.cut,
            created_at: note.created_at,
            author: WakeAuthor::from(&note.author),
        })
    };
    let mut comments: Vec<_> =
        task.unread_comments.iter().rev().take(COMMENTS).map_while(fit).collect();
    comments.reverse();
    comments
}
