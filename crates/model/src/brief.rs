//! The brief: what a run was told when it started. It is kept with the run.

use serde::{Deserialize, Serialize};

use crate::id::{AgentId, CommentId, IssueKey, RunId};
use crate::run::{RunStatus, Survival};
use crate::wakeup::{Cause, Request, WakeReason, Wakeup};
use crate::{
    actor::Actor, agent::Role, decision::Decision, progress::Verdict, text, time::Timestamp,
};
use crate::{issue::IssueSummary, review::Review};

/// The most characters of an issue's description in a brief.
pub const DESCRIPTION_MAX: usize = 30_000;
/// The most characters of one comment, and of all of them.
pub const COMMENT_MAX: usize = 10_000;
pub const COMMENTS_MAX: usize = 60_000;
/// The most characters of background: a goal, an ancestor, an earlier comment.
pub const BACKGROUND_MAX: usize = 1_000;
/// The most colleagues, children, blockers or earlier comments that are listed.
pub const LISTED_MAX: usize = 20;
/// The most of a manager's reports that are listed.
pub const REPORTS_MAX: usize = 100;
/// How many runs of a lost session are told to the next.
pub const HANDOVER_RUNS: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    pub company: String,
    pub agent: Colleague,
    pub manager: Option<String>,
    pub colleagues: Vec<Colleague>,
    /// Those who report to the agent. They are not among `colleagues`.
    #[serde(default)]
    pub reports: Vec<Colleague>,
    /// For a run with no issue: the company's goal, then that goal's ancestors.
    #[serde(default)]
    pub goals: Vec<Background>,
    /// Oldest first.
    pub wakes: Vec<Wake>,
    pub task: Option<Task>,
    /// The run continues a provider session that has seen the earlier briefs.
    pub resumed: bool,
}

impl Brief {
    /// Oldest first.
    pub fn decisions(&self) -> impl Iterator<Item = &Decision> {
        self.wakes.iter().filter_map(|wake| wake.decision.as_ref())
    }

    /// Every unread comment, oldest first, including those whose text was left out.
    pub fn comment_ids(&self) -> Vec<CommentId> {
        self.wakes.iter().filter_map(|wake| wake.comment).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Colleague {
    pub id: AgentId,
    pub name: String,
    pub url_key: String,
    pub role: Role,
    pub title: Option<String>,
    pub capabilities: Option<String>,
    /// For a report, the first few issues that it has to work on.
    #[serde(default)]
    pub issues: Vec<IssueSummary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wake {
    pub reason: WakeReason,
    pub by: Actor,
    pub comment: Option<CommentId>,
    pub request: Option<Request>,
    #[serde(default)]
    pub decision: Option<Decision>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub issue: IssueSummary,
    pub description: Option<Excerpt>,
    /// See [`crate::issue::Issue::task_digest`].
    pub digest: String,
    /// The title or description differs from what the resumed session was shown.
    pub edited: bool,
    /// The agent is the issue's assignee, and not a visitor.
    pub owner: bool,
    pub checked_out: bool,
    /// Present if the issue has review stages.
    #[serde(default)]
    pub review: Option<Review>,
    #[serde(default)]
    pub conversation: bool,
    pub project: Option<String>,
    /// The issue's goal, then that goal's ancestors.
    pub goals: Vec<Background>,
    /// Nearest first.
    pub ancestors: Vec<(IssueKey, Background)>,
    pub unresolved_blockers: Vec<IssueSummary>,
    /// Children, and blockers that are done, each with its last comment.
    pub children: Vec<Outcome>,
    pub finished_blockers: Vec<Outcome>,
    pub documents: Vec<String>,
    /// What the issue was last said to be waiting for.
    pub waiting_for: Option<String>,
    /// The questions and approvals that have no answer yet.
    #[serde(default)]
    pub open_requests: Vec<String>,
    /// Recent comments that did not wake the agent and that its session has not seen, oldest first.
    pub earlier_comments: Vec<Note>,
    /// The newest unread comments that fit, oldest first.
    pub unread_comments: Vec<Note>,
    pub previous: Option<Previous>,
    /// What the agent did in a provider session that cannot be continued, oldest first.
    #[serde(default)]
    pub handover: Vec<Excerpt>,
    /// The issue's own branch, if it has a worktree.
    #[serde(default)]
    pub branch: Option<String>,
    #[serde(default)]
    pub verify_command: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Background {
    pub title: String,
    pub description: Option<Excerpt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub issue: IssueSummary,
    pub last_comment: Option<Excerpt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub id: CommentId,
    pub author: Actor,
    pub author_name: String,
    pub body: Excerpt,
    pub created_at: Timestamp,
}

/// The last run on the issue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Previous {
    pub run: RunId,
    pub status: RunStatus,
    pub verdict: Verdict,
    pub error: Option<String>,
    pub survival: Option<Survival>,
    /// How many more runs without progress are allowed, this one included.
    pub tries_left: u32,
}

/// Text that may have been cut.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub text: String,
    pub cut: bool,
}

impl Excerpt {
    pub fn of(whole: &str, max: usize) -> Self {
        let head = text::head(whole, max);
        Self { text: head.to_owned(), cut: head.len() < whole.len() }
    }
}

impl From<&Wakeup> for Wake {
    fn from(wakeup: &Wakeup) -> Self {
        let Cause { by, comment, request, decision, .. } = wakeup.cause.clone();
        Self { reason: wakeup.reason, by, comment, request, decision }
    }
}
