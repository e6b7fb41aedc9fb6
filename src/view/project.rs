//! Projects.

use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::{delivery::DeliveryPolicy, worktree::WorkPolicy};

use crate::client::Roster;
use crate::error::Result;
use crate::terminal::{self, Fields, Table, phrase};

pub fn folder(project: &wire::Project) -> Option<&str> {
    project.primary_workspace.as_ref()?.cwd.as_deref()
}

fn url(project: &wire::Project) -> Option<&str> {
    project.primary_workspace.as_ref()?.repo_url.as_deref()
}

pub fn table(projects: &[wire::Project]) -> Table<3> {
    let row = |project: &wire::Project| {
        let folder = folder(project).or(url(project)).unwrap_or("-");
        [project.name.clone(), project.status.to_string(), folder.to_owned()]
    };
    Table::new(["PROJECT", "STATUS", "FOLDER OR URL"], projects.iter().map(row))
}

pub fn print(project: &wire::Project, roster: &Roster) -> Result {
    let policy = project.policy();
    let fields = Fields::new()
        .with("Id", project.id)
        .with("Status", project.status)
        .with_some("Folder", folder(project))
        .with_some("URL", url(project))
        .with_some("Lead", project.lead_agent_id.map(|lead| roster.name(lead)))
        .with_each("Goals", project.goals.iter().map(|goal| &goal.title))
        .with_each("Variables", super::agent::variable_names(&project.env));
    let fields = with_policy(fields, &policy).with(
        "Command limit",
        phrase::duration(Duration::from_secs(policy.command_timeout_sec.into())),
    );
    fields.print_under(&project.name)?;
    terminal::section("Description", project.description.as_deref().unwrap_or_default())
}

/// Adds how the project's issues are worked on, checked and delivered.
pub fn with_policy(fields: Fields, policy: &WorkPolicy) -> Fields {
    fields
        .with("Work", arrangement(policy))
        .with_some("Override", (!policy.allow_issue_override).then_some("not allowed"))
        .with_some("Base", policy.base_ref.as_ref())
        .with_some("Branches", policy.branch_template.as_ref())
        .with_some("Worktrees", policy.worktree_parent_dir.as_ref())
        .with("Copies", policy.copy_files.join(", "))
        .with_some("Provision", policy.provision_command.as_ref())
        .with_some("Teardown", policy.teardown_command.as_ref())
        .with("Verify", policy.verify_command.as_deref().unwrap_or("nothing"))
}

fn arrangement(policy: &WorkPolicy) -> String {
    if !policy.isolated {
        return "Issues take turns in the folder, and edit it in place.".to_owned();
    }
    let delivery = match policy.delivery {
        DeliveryPolicy::None => "where the work stays",
        DeliveryPolicy::Review => "which you review and merge",
        DeliveryPolicy::Automatic => "which Bulldog merges",
        DeliveryPolicy::PullRequest => "which becomes a pull request",
    };
    format!("Each issue gets a worktree and a branch, {delivery}.")
}
