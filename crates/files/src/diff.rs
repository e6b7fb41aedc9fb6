//! An issue's diff, which only the node with its worktree can make.

use bulldog_control::{Credential::System, node::stay, secret, worktree};
use bulldog_git::Diff;
use bulldog_model::id::IssueId;

use crate::{Error, Files, Result, blocking};

impl Files {
    /// Secrets are masked in it.
    pub async fn diff(&self, issue: IssueId) -> Result<Diff> {
        let node = self.control().query(System, issue, stay::node_of).await?;
        let made = match node.filter(|node| *node != self.control().config().node) {
            None => self.own_diff(issue).await?,
            Some(node) => {
                let answer = self.ask(&node, &format!("issues/{issue}/diff")).await?;
                let read = answer.and_then(|bytes| serde_json::from_slice(&bytes).ok());
                read.ok_or(Error::Unreachable(node))?
            }
        };
        made.map_err(Error::NoDiff)
    }

    /// The inner error is git's.
    pub(crate) async fn own_diff(&self, issue: IssueId) -> Result<Result<Diff, String>> {
        let found = self
            .control()
            .query(System, issue, |q, id| Ok((worktree::get(q, id)?, secret::mask_for(q, id)?)));
        let (tree, mask) = found.await?;
        let masked = move |diff: Diff| Diff { patch: mask(diff.patch), ..diff };
        Ok(blocking(move || Ok(bulldog_git::diff(&tree).map(masked).map_err(|it| it.to_string())))
            .await?)
    }
}
