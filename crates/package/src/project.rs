//! Projects, with their folders and their policies.

use std::collections::BTreeMap;

use bulldog_model::context_snapshot::{ExecutionMode, StrategyType, chosen, spelled};
use bulldog_model::worktree::{WorkPolicy, WorkspaceMode};
use bulldog_model::{delivery::DeliveryPolicy, project::ProjectStatus};

use crate::{Budget, Inputs};

pub(crate) const PROJECT_FILE: &str = "PROJECT.md";

parts! {
    pub struct Project {
        pub slug: String,
        pub card: ProjectCard,
        /// The text below the card, or else the card's `description`.
        pub description: Option<String>,
        pub setup: ProjectSetup,
        pub extra: ProjectExtra,
    }

    pub struct ProjectCard {
        pub name: String,
        /// Its lead.
        pub owner: Option<String>,
        /// [`crate::read`] moves it to [`Project::description`].
        pub description: Option<String>,
    }

    pub struct ProjectSetup {
        pub lead_agent_slug: Option<String>,
        pub status: Option<ProjectStatus>,
        pub target_date: Option<String>,
        pub execution_workspace_policy: Policy,
        pub workspaces: BTreeMap<String, Workspace>,
        pub inputs: Inputs,
    }

    pub struct ProjectExtra {
        pub goals: Vec<String>,
        pub budgets: Vec<Budget>,
        pub copy_files: Vec<String>,
        pub verify_command: Option<String>,
        pub command_timeout_sec: Option<u32>,
        pub delivery: Option<DeliveryPolicy>,
    }

    pub struct Workspace {
        pub name: Option<String>,
        pub cwd: Option<String>,
        pub repo_url: Option<String>,
        pub repo_ref: Option<String>,
        pub is_primary: bool,
    }

    pub struct Policy {
        pub enabled: Option<bool>,
        pub default_mode: Option<ExecutionMode>,
        pub allow_issue_override: Option<bool>,
        pub workspace_strategy: Strategy,
    }

    pub struct Strategy {
        #[serde(rename = "type")]
        pub kind: Option<StrategyType>,
        pub base_ref: Option<String>,
        pub branch_template: Option<String>,
        pub worktree_parent_dir: Option<String>,
        pub provision_command: Option<String>,
        pub teardown_command: Option<String>,
    }
}

impl Project {
    pub fn path(&self) -> String {
        format!("projects/{}/{PROJECT_FILE}", self.slug)
    }

    pub fn policy(&self) -> WorkPolicy {
        let (usual, policy) = (WorkPolicy::default(), &self.setup.execution_workspace_policy);
        let strategy = policy.workspace_strategy.clone();
        let mode = chosen(policy.default_mode, strategy.kind);
        WorkPolicy {
            isolated: policy.enabled != Some(false)
                && mode == Some(WorkspaceMode::IsolatedWorkspace),
            allow_issue_override: policy.allow_issue_override.unwrap_or(usual.allow_issue_override),
            base_ref: strategy.base_ref,
            branch_template: strategy.branch_template,
            worktree_parent_dir: strategy.worktree_parent_dir,
            provision_command: strategy.provision_command,
            teardown_command: strategy.teardown_command,
            copy_files: self.extra.copy_files.clone(),
            verify_command: self.extra.verify_command.clone(),
            command_timeout_sec: self
                .extra
                .command_timeout_sec
                .unwrap_or(usual.command_timeout_sec),
            delivery: self.extra.delivery.unwrap_or(usual.delivery),
        }
    }

    /// The inverse of [`Self::policy`].
    pub fn set_policy(&mut self, policy: WorkPolicy) {
        let (usual, (mode, kind)) = (WorkPolicy::default(), spelled(policy.isolated));
        self.setup.execution_workspace_policy = Policy {
            enabled: Some(policy.isolated),
            default_mode: Some(mode),
            allow_issue_override: Some(policy.allow_issue_override),
            workspace_strategy: Strategy {
                kind: Some(kind),
                base_ref: policy.base_ref,
                branch_template: policy.branch_template,
                worktree_parent_dir: policy.worktree_parent_dir,
                provision_command: policy.provision_command,
                teardown_command: policy.teardown_command,
            },
        };
        self.extra.copy_files = policy.copy_files;
        self.extra.verify_command = policy.verify_command;
        self.extra.command_timeout_sec =
            Some(policy.command_timeout_sec).filter(|it| *it != usual.command_timeout_sec);
        self.extra.delivery = Some(policy.delivery).filter(|it| *it != usual.delivery);
    }

    /// Puts the project in a folder of this machine, in place of its primary workspace.
    pub fn set_folder(&mut self, cwd: String) {
        let workspaces = &mut self.setup.workspaces;
        let primary = workspaces.iter().find(|(_, it)| it.is_primary).or(workspaces.iter().next());
        let key = primary.map_or("main", |(key, _)| key).to_owned();
        let primary = workspaces.entry(key).or_default();
        (primary.cwd, primary.is_primary) = (Some(cwd), true);
    }
}
