//! Worktrees: an issue's own checkout and branch, away from the user's.

mod policy;

use serde::{Deserialize, Serialize};

pub use self::policy::*;
use crate::id::{CompanyId, IssueId, ProjectId};
use crate::{time::Timestamp, words};

words! {
    /// An issue's own choice, in place of its project's.
    pub enum WorkspaceMode { SharedWorkspace, IsolatedWorkspace }
}

/// A project's folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repository {
    pub path: String,
    /// Set when the folder is Bulldog's own clone of this URL, to be made and fetched as needed.
    pub remote: Option<String>,
}

impl Repository {
    /// Each node has its own clone of a URL.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.remote == other.remote && (self.remote.is_some() || self.path == other.path)
    }
}

words! {
    pub enum WorktreeState {
        /// The next run makes and provisions it, or finishes doing so.
        Planned,
        /// It has been made. If it is now missing or broken, a run fails.
        Ready,
        /// It was found broken, and a person was told. When they try again, a missing folder is remade.
        Mending,
        Removed,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    pub issue_id: IssueId,
    pub company_id: CompanyId,
    pub project_id: ProjectId,
    pub repository: Repository,
    pub path: String,
    /// Until `fork_commit` is set this is only a wish: a branch of that name may be someone else's.
    pub branch: String,
    /// The project's base branch. Unset until the first run has looked it up.
    pub base: Option<String>,
    pub state: WorktreeState,
    /// The last commit of its target that the branch took in. The issue's diff starts here.
    pub fork_commit: Option<String>,
    /// Where the branch was at the end of the last run.
    pub head_commit: Option<String>,
    /// Where the branch was on `origin` then.
    pub pushed_commit: Option<String>,
    pub verified_commit: Option<String>,
    pub merged_commit: Option<String>,
    pub pull_request_url: Option<String>,
    /// It takes the place of one on another node.
    pub moved: bool,
    pub clean_up_due: bool,
    /// Why the last clean-up left it alone.
    pub kept_because: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// The state of the git work tree in which a run ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TreeState {
    /// Absent in a repository with no commit.
    pub commit: Option<String>,
    /// The first of the paths that differ from it, untracked ones included.
    pub uncommitted: Vec<String>,
    pub uncommitted_count: u32,
    /// Where a worktree's branch is on `origin`, as far as its repository knows.
    pub pushed: Option<String>,
}
