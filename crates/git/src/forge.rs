//! Pull requests, through `gh`.

use serde::Deserialize;

use crate::repository::{Repo, without_password};
use crate::{Error, Git, Result};

const FIELDS: &str = "url,state,headRefOid,mergeCommit,isCrossRepository";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    pub url: String,
    pub state: State,
    #[serde(rename = "headRefOid")]
    pub head: String,
    pub merge_commit: Option<Commit>,
    /// It comes from a fork, whose branch only happens to have the same name.
    #[serde(default)]
    is_cross_repository: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum State {
    Open,
    Closed,
    Merged,
}

#[derive(Deserialize)]
pub struct Commit {
    pub oid: String,
}

/// The site that hosts a repository's `origin`.
pub struct Forge {
    git: Git,
    origin: String,
}

impl Forge {
    pub fn of(repo: &Repo) -> Result<Self> {
        let missing = || Error::Workspace("The repository has no remote named origin".to_owned());
        Ok(Self {
            git: repo.git.clone(),
            origin: without_password(&repo.origin()?.ok_or_else(missing)?),
        })
    }

    /// Newest first.
    pub fn pull_requests(&self, branch: &str) -> Result<Vec<PullRequest>> {
        let answer = self.pr(&["list", "--head", branch, "--state", "all", "--json", FIELDS])?;
        let all: Vec<PullRequest> = serde_json::from_str(&answer).map_err(|error| Error::Call {
            call: "gh pr list".to_owned(),
            said: format!("its answer cannot be read: {error}"),
        })?;
        Ok(all.into_iter().filter(|it| !it.is_cross_repository).collect())
    }

    /// Returns its URL.
    pub fn open(&self, branch: &str, base: &str, title: &str, body: &str) -> Result<String> {
        let args = ["create", "--head", branch, "--base", base, "--title", title, "--body", body];
        Ok(self.pr(&args)?.lines().next_back().unwrap_or_default().to_owned())
    }

    /// Refused if the pull request has moved on from `commit`.
    pub fn merge(&self, url: &str, commit: &str) -> Result<()> {
        self.pr(&["merge", url, "--merge", "--match-head-commit", commit]).map(drop)
    }

    /// Left to itself, gh prefers a remote named `upstream`.
    fn pr(&self, args: &[&str]) -> Result<String> {
        self.git.gh(&[&["pr"], args, &["--repo", &self.origin]].concat())
    }
}
