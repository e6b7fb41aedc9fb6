//! The options that say how a project's issues are worked on, checked and delivered.

use std::time::Duration;

use bulldog_model::{delivery::DeliveryPolicy, worktree::WorkPolicy};
use clap::Args;

use crate::error::{Error, Result};
use crate::input;
use crate::server::settings::some_time;

#[derive(Args)]
#[command(next_help_heading = "Work (an empty value clears a setting)")]
pub struct PolicyChange {
    /// Give each issue its own worktree and branch
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    worktrees: Option<bool>,
    /// What becomes of verified work. Any but `none` turns worktrees on
    #[arg(long, value_parser = input::one_of::<DeliveryPolicy>())]
    delivery: Option<DeliveryPolicy>,
    /// The shell command that work must pass
    #[arg(long, value_name = "CMD")]
    verify: Option<String>,
    /// The shell command that sets a new worktree up
    #[arg(long, value_name = "CMD")]
    provision: Option<String>,
    /// The shell command that is run before a worktree is removed
    #[arg(long, value_name = "CMD")]
    teardown: Option<String>,
    /// The time limit of each of those commands
    #[arg(long, value_name = "TIME", value_parser = some_time)]
    command_timeout: Option<Duration>,
    /// The ignored files to copy into a new worktree
    #[arg(long, value_name = "FILE")]
    copy: Vec<String>,
    /// The branch that work starts from and is merged into [default: the current one]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// The name of an issue's branch [default: {{issue.identifier}}-{{slug}}]
    #[arg(long, value_name = "TEMPLATE")]
    branch_template: Option<String>,
    /// The folder that holds the worktrees [default: in the server's home]
    #[arg(long, value_name = "DIR", value_parser = input::path_or_empty)]
    worktree_dir: Option<String>,
    /// Let an issue choose for itself whether it gets a worktree, as `task --here` does
    #[arg(long, value_name = "BOOL")]
    allow_override: Option<bool>,
}

impl PolicyChange {
    /// The server takes an empty setting for an unset one.
    pub fn apply(&self, old: WorkPolicy) -> Result<WorkPolicy> {
        let delivers = self.delivery.is_some_and(|policy| policy != DeliveryPolicy::None);
        if delivers && self.worktrees == Some(false) {
            return Err(Error::new(
                "work can be delivered only from a worktree",
                "use `--delivery none`",
            ));
        }
        let isolated = self.worktrees.unwrap_or(old.isolated || delivers);
        let seconds = self.command_timeout.map(|time| time.as_secs_f64().ceil() as u32);
        Ok(WorkPolicy {
            isolated,
            delivery: self.delivery.or(isolated.then_some(old.delivery)).unwrap_or_default(),
            allow_issue_override: self.allow_override.unwrap_or(old.allow_issue_override),
            base_ref: self.base.clone().or(old.base_ref),
            branch_template: self.branch_template.clone().or(old.branch_template),
            worktree_parent_dir: self.worktree_dir.clone().or(old.worktree_parent_dir),
            copy_files: input::new_list(&self.copy).unwrap_or(old.copy_files),
            provision_command: self.provision.clone().or(old.provision_command),
            teardown_command: self.teardown.clone().or(old.teardown_command),
            verify_command: self.verify.clone().or(old.verify_command),
            command_timeout_sec: seconds.unwrap_or(old.command_timeout_sec),
        })
    }
}
