//! What a repository says of its commits, and whose name new ones get.

use crate::{Git, Result};

impl Git {
    pub(crate) fn commit(&self, name: &str) -> Result<Option<String>> {
        let commit = format!("{name}^{{commit}}");
        self.ask(&["rev-parse", "--quiet", "--verify", "--end-of-options", &commit])
    }

    pub(crate) fn current_branch(&self) -> Result<Option<String>> {
        let name = self.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(name.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())))
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub(crate) fn includes(&self, tip: &str, commit: &str) -> Result<bool> {
        Ok(self.ask(&["merge-base", "--is-ancestor", "--end-of-options", commit, tip])?.is_some())
    }

    /// Commits as the user, or as Bulldog if git does not know who that is.
    pub(crate) fn with_identity(&self) -> Result<Self> {
        let mut git = self.clone();
        for (key, otherwise) in [("user.name", "Bulldog"), ("user.email", "bulldog@localhost")] {
            if self.ask(&["config", key])?.is_none_or(|value| value.is_empty()) {
                git = git.setting(&format!("{key}={otherwise}"));
            }
        }
        Ok(git)
    }
}
