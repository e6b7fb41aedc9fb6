//! Delivery: from an agent's "done" to work that is verified and merged.
//!
//! Each step is a run with no agent in it, so it holds the issue's lock, has a supervisor and a log,
//! and is recovered after a crash like any other.

use serde::{Deserialize, Serialize};

use crate::worktree::{Repository, WorkPolicy, Worktree};
use crate::{id::AgentId, id::IssueKey, phrase, words};

words! {
    #[derive(Default)]
    pub enum DeliveryPolicy {
        /// The work stays on its branch.
        #[default] None,
        /// A person merges it.
        Review,
        Automatic,
        PullRequest,
    }
}

words! {
    /// What a run is for.
    #[derive(Default)]
    pub enum Job {
        /// A turn of its agent.
        #[default] Agent,
        /// Commit what was left in the worktree, and run the project's checks on that commit.
        Verify,
        /// Bring the branch up to date, verify it again, and advance its target.
        Merge,
        /// Push the branch and open a pull request, or see what has become of it.
        Publish,
        /// Remove the worktree if it is clean and merged.
        CleanUp,
    }
}

impl Job {
    /// Completes "Bulldog is …" before an issue's key.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Agent => "running",
            Self::Verify => "verifying",
            Self::Merge => "merging",
            Self::Publish => "publishing",
            Self::CleanUp => "cleaning up after",
        }
    }
}

/// An issue that has been declared done, and is `in_review` until it really is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    /// The agent whose work it is, and whose policy confines the project's commands.
    pub agent: AgentId,
    pub stage: Stage,
    /// What only a person can clear away, and how often Bulldog has looked.
    pub impediment: Option<Impediment>,
    pub looks: u32,
}

impl Delivery {
    pub fn new(agent: AgentId, stage: Stage) -> Self {
        Self { agent, stage, impediment: None, looks: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Verify,
    AwaitReview,
    /// Into the base, by policy or on a person's word.
    Merge,
    /// It needs nobody's word, so it must never end up anywhere else.
    MergeIntoParent,
    /// `merge` means that a person has asked for the pull request to be merged too.
    Publish {
        merge: bool,
    },
}

impl Stage {
    pub fn job(self) -> Option<Job> {
        match self {
            Self::Verify => Some(Job::Verify),
            Self::AwaitReview => None,
            Self::Merge | Self::MergeIntoParent => Some(Job::Merge),
            Self::Publish { .. } => Some(Job::Publish),
        }
    }

    /// What follows for verified changes. `None` means that the issue is done.
    pub fn after_verifying(policy: DeliveryPolicy, lineage: Lineage) -> Option<Self> {
        match policy {
            _ if lineage == Lineage::ParentAtWork => Some(Self::MergeIntoParent),
            DeliveryPolicy::None => None,
            DeliveryPolicy::Review => Some(Self::AwaitReview),
            DeliveryPolicy::Automatic if lineage == Lineage::ParentUnmerged => {
                Some(Self::AwaitReview)
            }
            DeliveryPolicy::Automatic => Some(Self::Merge),
            DeliveryPolicy::PullRequest => Some(Self::Publish { merge: false }),
        }
    }
}

/// What has become of the branch that an issue's own was cut from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lineage {
    Base,
    ParentAtWork,
    /// The issue's branch carries work of its parent's that nobody has accepted.
    ParentUnmerged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Impediment {
    Obstruction(Obstruction),
    OpenPullRequest { url: String },
}

/// The target cannot be advanced, through no fault of the work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Obstruction {
    /// A clause, such as "main has uncommitted changes in /home/me/app".
    pub reason: String,
    pub files: Vec<String>,
}

/// What a job found. A job that could not be carried out has none, and fails instead.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Landing {
    /// The checks passed, or there are none. `has_changes` is whether the branch differs from
    /// where it left its target.
    Verified {
        has_changes: bool,
    },
    /// `status` is how the command ended, such as "exited with code 1".
    CheckFailed {
        status: String,
        tail: String,
    },
    /// The merge is left in progress in the worktree, for the agent to resolve.
    Conflict {
        with: String,
        files: Vec<String>,
    },
    Obstructed(Obstruction),
    /// Also when an earlier attempt turns out to have merged it.
    Merged {
        into: String,
        commit: String,
    },
    /// The pull request is open.
    Published {
        url: String,
    },
    Removed,
    /// `why` is a clause, such as "it has uncommitted changes to a.txt".
    Kept {
        why: String,
    },
}

impl Landing {
    pub fn in_words(&self) -> String {
        match self {
            Self::Verified { has_changes: true } => "verified the changes".to_owned(),
            Self::Verified { has_changes: false } => "verified, with nothing to merge".to_owned(),
            Self::CheckFailed { status, .. } => format!("the verify command {status}"),
            Self::Conflict { with, files } => {
                format!("conflicts with {with} in {}", some_of(files))
            }
            Self::Obstructed(obstruction) => obstruction.in_words(),
            Self::Merged { into, commit } => {
                format!("merged into {into} as {}", phrase::commit(commit))
            }
            Self::Published { url } => format!("the pull request {url} is open"),
            Self::Removed => "removed the worktree".to_owned(),
            Self::Kept { why } => format!("kept the worktree, because {why}"),
        }
    }
}

impl Obstruction {
    /// One that no file is the cause of.
    pub fn new(reason: String) -> Self {
        Self { reason, files: Vec::new() }
    }

    pub fn in_words(&self) -> String {
        match &self.files[..] {
            [] => self.reason.clone(),
            files => format!("{}: {}", self.reason, some_of(files)),
        }
    }
}

/// A list of files that fits in a sentence.
pub fn some_of(files: &[String]) -> String {
    const NAMED: usize = 10;
    match files.split_at_checked(NAMED) {
        Some((named, rest)) if !rest.is_empty() => {
            format!("{} and {} more", named.join(", "), rest.len())
        }
        _ => files.join(", "),
    }
}

/// What a supervisor needs in order to set up, check or deliver an issue's work in a project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub job: Job,
    pub key: IssueKey,
    pub title: String,
    pub repository: Repository,
    pub policy: WorkPolicy,
    /// The branch for a worktree whose own `base` is unset, or for a shared clone. Absent, it is
    /// the repository's current branch.
    pub base: Option<String>,
    /// Absent when the issue is worked on in the project's own folder, where nothing is committed.
    pub worktree: Option<Worktree>,
    /// The worktree that this one branches from and merges into, in place of the base. A merge
    /// holds its folder's lock, so what was left uncommitted there may be committed.
    pub parent: Option<Worktree>,
    /// The results of finished blockers, which the branch must include before its agent starts.
    pub includes: Vec<(IssueKey, String)>,
    /// For [`Job::Publish`]: merge the pull request too.
    pub merge_pull_request: bool,
}
