//! A project's rules for its work, and the branch names that they give.

use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use crate::{adapter, delivery::DeliveryPolicy, id::IssueKey, refusal::Refusal, text};

/// How a project's issues are worked on, checked and delivered. Only the board sets it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkPolicy {
    /// Each issue gets a worktree. Otherwise they take turns in the project's folder.
    pub isolated: bool,
    pub allow_issue_override: bool,
    /// The branch that work starts from and is merged into. Unset, it is the repository's current one.
    pub base_ref: Option<String>,
    pub branch_template: Option<String>,
    pub worktree_parent_dir: Option<String>,
    /// Ignored files to copy from the repository into a new worktree, such as `.env`.
    pub copy_files: Vec<String>,
    /// These three are shell commands, run in the issue's workspace.
    pub provision_command: Option<String>,
    pub teardown_command: Option<String>,
    pub verify_command: Option<String>,
    pub command_timeout_sec: u32,
    pub delivery: DeliveryPolicy,
}

impl Default for WorkPolicy {
    fn default() -> Self {
        Self {
            isolated: false,
            allow_issue_override: true,
            base_ref: None,
            branch_template: None,
            worktree_parent_dir: None,
            copy_files: Vec::new(),
            provision_command: None,
            teardown_command: None,
            verify_command: None,
            command_timeout_sec: 3_600,
            delivery: DeliveryPolicy::default(),
        }
    }
}

const BRANCH_TEMPLATE: &str = "{{issue.identifier}}-{{slug}}";
const SLUG_MAX: usize = 40;
const COPY_FILES_MAX: usize = 100;

impl WorkPolicy {
    /// Blank settings become unset. Field names are relative to the policy.
    pub fn checked(mut self) -> Result<Self, Refusal> {
        for (field, setting) in [
            ("base_ref", &mut self.base_ref),
            ("branch_template", &mut self.branch_template),
            ("worktree_parent_dir", &mut self.worktree_parent_dir),
            ("provision_command", &mut self.provision_command),
            ("teardown_command", &mut self.teardown_command),
            ("verify_command", &mut self.verify_command),
        ] {
            *setting = text::optional_line(field, setting.take())?;
            if setting.as_ref().is_some_and(|text| text.contains('\0')) {
                return Err(Refusal::invalid(field, "must not hold a NUL character"));
            }
        }
        self.worktree_parent_dir
            .iter()
            .try_for_each(|it| adapter::check_folder("worktree_parent_dir", it))?;
        if self.base_ref.as_deref().is_some_and(|name| !is_branch_name(name)) {
            return Err(Refusal::invalid("base_ref", "must be the name of a branch"));
        }
        let example = self.branch(&IssueKey::new("ACM", 1), "Title");
        if !is_branch_name(&example) || example.contains(['{', '}']) {
            let problem =
                "must give a branch name, and can use only {{issue.identifier}} and {{slug}}";
            return Err(Refusal::invalid("branch_template", problem));
        }
        let inside = |file: &String| {
            let mut parts =
                Path::new(file).components().filter(|part| *part != Component::CurDir).peekable();
            parts.peek().is_some()
                && parts.all(|part| matches!(part, Component::Normal(name) if name != ".git"))
        };
        if self.copy_files.len() > COPY_FILES_MAX || !self.copy_files.iter().all(inside) {
            let problem = format!("must be at most {COPY_FILES_MAX} paths inside the repository");
            return Err(Refusal::invalid("copy_files", problem));
        }
        if self.command_timeout_sec == 0 {
            return Err(Refusal::invalid("command_timeout_sec", "must be at least 1"));
        }
        if self.delivery != DeliveryPolicy::None && !self.isolated {
            return Err(Refusal::broken("delivery", "needs a worktree for each issue"));
        }
        Ok(self)
    }

    pub fn branch(&self, key: &IssueKey, title: &str) -> String {
        let slug = text::slug(title);
        let template = self.branch_template.as_deref().unwrap_or(BRANCH_TEMPLATE);
        let template = template.replace("{{ ", "{{").replace(" }}", "}}");
        let slug = text::head(&slug, SLUG_MAX).trim_end_matches('-');
        template.replace("{{issue.identifier}}", &key.0).replace("{{slug}}", slug)
    }
}

/// The rules of git-check-ref-format(1) for a branch.
pub fn is_branch_name(name: &str) -> bool {
    let bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    !(name.starts_with('-')
        || name.ends_with('.')
        || ["@", "HEAD"].contains(&name)
        || name.contains("..")
        || name.contains("@{")
        || name.contains(|c: char| c.is_ascii_control() || " ~^:?*[\\".contains(c))
        || name.split('/').any(bad_part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_title_gives_a_branch_name() {
        let key = IssueKey::new("ACM", 7);
        for (title, want) in [
            ("Fix the login page!", "ACM-7-fix-the-login-page"),
            ("../~^:*.lock", "ACM-7-lock"),
            ("?", "ACM-7-unnamed"),
            (&"word ".repeat(50), "ACM-7-word-word-word-word-word-word-word-word"),
        ] {
            let branch = WorkPolicy::default().branch(&key, title);
            assert_eq!((branch.as_str(), is_branch_name(&branch)), (want, true));
        }
    }

    #[test]
    fn a_policy_that_cannot_work_is_refused_by_name() {
        let (some, usual) = (|text: &str| Some(text.to_owned()), WorkPolicy::default);
        for (policy, field) in [
            (WorkPolicy { base_ref: some("--force"), ..usual() }, "base_ref"),
            (WorkPolicy { branch_template: some("{{title}}"), ..usual() }, "branch_template"),
            (WorkPolicy { copy_files: vec!["../key".to_owned()], ..usual() }, "copy_files"),
            (WorkPolicy { copy_files: vec![".".to_owned()], ..usual() }, "copy_files"),
            (WorkPolicy { delivery: DeliveryPolicy::Review, ..usual() }, "delivery"),
        ] {
            assert_eq!(policy.checked().unwrap_err().field(), Some(field));
        }
    }
}
