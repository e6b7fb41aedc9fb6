//! Where a project's issues are worked on, and how their work is checked and delivered.

use bulldog_model::context_snapshot::{ExecutionMode, StrategyType, chosen, spelled};
use bulldog_model::delivery::DeliveryPolicy;
use bulldog_model::worktree::{WorkPolicy, WorkspaceMode};

use super::refuse_if;
use crate::error::{ApiError, Result};

requests! {
    /// Replaces the whole policy. Only an owner may change it.
    pub struct ExecutionWorkspacePolicy {
        /// `false` keeps issues in the project's folder, whatever the mode. The rest still holds.
        pub enabled: Option<bool>,
        pub default_mode: Option<Option<ExecutionMode>>,
        pub allow_issue_override: Option<bool>,
        pub workspace_strategy: Option<Option<WorkspaceStrategy>>,
        /// A shell command that must pass before an issue is done.
        pub verify_command: Option<Option<String>>,
        /// Any but `none` needs worktrees.
        pub delivery: Option<DeliveryPolicy>,
        /// The limit for each provision, verify and teardown command.
        pub command_timeout_sec: Option<u32>,
    }

    #[derive(PartialEq)]
    pub struct WorkspaceStrategy {
        #[serde(rename = "type")]
        pub kind: Option<StrategyType>,
        /// The branch that work starts from and is merged into.
        pub base_ref: Option<Option<String>>,
        /// Can use `{{issue.identifier}}` and `{{slug}}`.
        pub branch_template: Option<Option<String>>,
        pub worktree_parent_dir: Option<Option<String>>,
        /// Ignored files to copy into a new worktree, such as `.env`.
        pub copy_files: Option<Vec<String>>,
        pub provision_command: Option<Option<String>>,
        pub teardown_command: Option<Option<String>>,
    }

    /// An issue's own choice, in place of its project's. Only a person may change it.
    pub struct ExecutionWorkspaceSettings {
        pub mode: Option<Option<ExecutionMode>>,
        /// Refused if it has more than a `type`.
        pub workspace_strategy: Option<Option<WorkspaceStrategy>>,
    }
}

impl ExecutionWorkspacePolicy {
    /// Where each field that [`WorkPolicy::checked`] can refuse is in a project.
    pub(crate) const PATHS: &[(&str, &str)] = &[
        ("baseRef", "executionWorkspacePolicy.workspaceStrategy.baseRef"),
        ("branchTemplate", "executionWorkspacePolicy.workspaceStrategy.branchTemplate"),
        ("worktreeParentDir", "executionWorkspacePolicy.workspaceStrategy.worktreeParentDir"),
        ("copyFiles", "executionWorkspacePolicy.workspaceStrategy.copyFiles"),
        ("provisionCommand", "executionWorkspacePolicy.workspaceStrategy.provisionCommand"),
        ("teardownCommand", "executionWorkspacePolicy.workspaceStrategy.teardownCommand"),
        ("verifyCommand", "executionWorkspacePolicy.verifyCommand"),
        ("commandTimeoutSec", "executionWorkspacePolicy.commandTimeoutSec"),
        ("delivery", "executionWorkspacePolicy.delivery"),
    ];

    pub(super) fn supported(self) -> Result<WorkPolicy> {
        if self.enabled != Some(false) {
            let (mode, kind) = self.asked();
            check_choice("executionWorkspacePolicy", ("defaultMode", mode), kind)?;
        }
        Ok(self.into())
    }

    fn asked(&self) -> (Option<ExecutionMode>, Option<StrategyType>) {
        let strategy = self.workspace_strategy.as_ref().and_then(Option::as_ref);
        (self.default_mode.flatten(), strategy.and_then(|strategy| strategy.kind))
    }
}

impl From<ExecutionWorkspacePolicy> for WorkPolicy {
    fn from(policy: ExecutionWorkspacePolicy) -> Self {
        let ((mode, kind), usual) = (policy.asked(), Self::default());
        let strategy = policy.workspace_strategy.flatten().unwrap_or_default();
        Self {
            isolated: policy.enabled != Some(false)
                && chosen(mode, kind) == Some(WorkspaceMode::IsolatedWorkspace),
            allow_issue_override: policy.allow_issue_override.unwrap_or(usual.allow_issue_override),
            base_ref: strategy.base_ref.flatten(),
            branch_template: strategy.branch_template.flatten(),
            worktree_parent_dir: strategy.worktree_parent_dir.flatten(),
            copy_files: strategy.copy_files.unwrap_or_default(),
            provision_command: strategy.provision_command.flatten(),
            teardown_command: strategy.teardown_command.flatten(),
            verify_command: policy.verify_command.flatten(),
            command_timeout_sec: policy.command_timeout_sec.unwrap_or(usual.command_timeout_sec),
            delivery: policy.delivery.unwrap_or_default(),
        }
    }
}

impl From<WorkPolicy> for ExecutionWorkspacePolicy {
    fn from(policy: WorkPolicy) -> Self {
        let (mode, kind) = spelled(policy.isolated);
        Self {
            enabled: Some(policy.isolated),
            default_mode: Some(Some(mode)),
            allow_issue_override: Some(policy.allow_issue_override),
            workspace_strategy: Some(Some(WorkspaceStrategy {
                kind: Some(kind),
                base_ref: Some(policy.base_ref),
                branch_template: Some(policy.branch_template),
                worktree_parent_dir: Some(policy.worktree_parent_dir),
                copy_files: Some(policy.copy_files),
                provision_command: Some(policy.provision_command),
                teardown_command: Some(policy.teardown_command),
            })),
            verify_command: Some(policy.verify_command),
            delivery: Some(policy.delivery),
            command_timeout_sec: Some(policy.command_timeout_sec),
        }
    }
}

impl ExecutionWorkspaceSettings {
    pub(super) fn into_mode(self) -> Result<Option<WorkspaceMode>> {
        let mut strategy = self.workspace_strategy.flatten().unwrap_or_default();
        let (mode, kind) = (self.mode.flatten(), strategy.kind.take());
        check_choice("executionWorkspaceSettings", ("mode", mode), kind)?;
        refuse_if(
            strategy != WorkspaceStrategy::default(),
            "executionWorkspaceSettings.workspaceStrategy",
            "worktree settings for one issue; they are the project's",
        )?;
        Ok(chosen(mode, kind))
    }
}

impl From<WorkspaceMode> for ExecutionWorkspaceSettings {
    fn from(mode: WorkspaceMode) -> Self {
        let (mode, _) = spelled(mode == WorkspaceMode::IsolatedWorkspace);
        Self { mode: Some(Some(mode)), workspace_strategy: None }
    }
}

fn check_choice(
    object: &str,
    (mode_field, mode): (&str, Option<ExecutionMode>),
    kind: Option<StrategyType>,
) -> Result<()> {
    let (mode_field, kind_field) =
        (format!("{object}.{mode_field}"), format!("{object}.workspaceStrategy.type"));
    refuse_if(mode == Some(ExecutionMode::OperatorBranch), &mode_field, "operator branches")?;
    let problem = match kind {
        Some(StrategyType::AdapterManaged | StrategyType::CloudSandbox) => {
            "Bulldog has only `project_primary` and `git_worktree`"
        }
        Some(StrategyType::ProjectPrimary) if mode == Some(ExecutionMode::IsolatedWorkspace) => {
            "Bulldog isolates an issue only with `git_worktree`"
        }
        Some(StrategyType::ProjectPrimary | StrategyType::GitWorktree) | None => return Ok(()),
    };
    Err(ApiError::unsupported(&kind_field, problem))
}

#[cfg(test)]
mod tests {
    use proptest::{option, prelude::*};
    use serde_json::{Value, json};

    use super::*;

    fn read(policy: Value) -> Result<WorkPolicy> {
        serde_json::from_value::<ExecutionWorkspacePolicy>(policy).unwrap().supported()
    }

    #[test]
    fn a_wish_for_isolation_is_granted_or_refused_and_never_ignored() {
        for (enabled, mode, kind, isolated) in [
            (true, Some("isolated_workspace"), "git_worktree", Some(true)),
            (true, None, "git_worktree", Some(true)),
            (true, Some("shared_workspace"), "git_worktree", Some(false)),
            (true, Some("adapter_default"), "project_primary", Some(false)),
            (false, Some("isolated_workspace"), "git_worktree", Some(false)),
            (true, Some("isolated_workspace"), "project_primary", None),
            (true, Some("isolated_workspace"), "cloud_sandbox", None),
            (true, None, "adapter_managed", None),
            (true, Some("operator_branch"), "git_worktree", None),
        ] {
            let sent = json!({"enabled": enabled, "defaultMode": mode, "workspaceStrategy": {"type": kind}});
            assert_eq!(read(sent.clone()).ok().map(|policy| policy.isolated), isolated, "{sent}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_policy_that_is_sent_back_as_it_was_read_is_unchanged(
            (isolated, allow_issue_override, command_timeout_sec) in any::<(bool, bool, u32)>(),
            [base_ref, branch_template, worktree_parent_dir, provision_command, teardown_command, verify_command]
                in prop::array::uniform6(option::of("[a-z]{1,5}")),
            copy_files in prop::collection::vec("[a-z]{1,5}", 0..3),
            delivery in prop::sample::select(<DeliveryPolicy as strum::VariantArray>::VARIANTS),
        ) {
            let policy = WorkPolicy {
                isolated, allow_issue_override, base_ref, branch_template, worktree_parent_dir,
                copy_files, provision_command, teardown_command, verify_command,
                command_timeout_sec, delivery,
            };
            let shown = json!(ExecutionWorkspacePolicy::from(policy.clone()));
            prop_assert_eq!(read(shown).unwrap(), policy);
        }
    }
}
