//! `bulldog task`: from a sentence to an agent at work.

use bulldog_api::wire;
use bulldog_model::{budget::Quantity, delivery, issue::Priority, worktree::WorkspaceMode};
use clap::Args;

use super::issue::{Stages, title_and_description};
use super::{Session, init};
use crate::client::Roster;
use crate::error::{Error, Result};
use crate::input::{self, Text};
use crate::repository::Here;
use crate::{terminal, view, watch};

#[derive(Args)]
pub struct Task {
    /// What is to be done; `-` reads it from stdin
    #[arg(allow_hyphen_values = true)]
    text: Text,
    /// The rest of a text that was typed without quotes
    #[arg(hide = true)]
    more: Vec<String>,
    /// Who does it [default: the project's lead, or else your coding tool]
    #[arg(long, short, value_name = "NAME")]
    agent: Option<String>,
    /// How urgent it is
    #[arg(long, value_parser = input::one_of::<Priority>())]
    priority: Option<Priority>,
    /// The most that it and its parts may consume: dollars, "2M tokens" or "10 runs"
    #[arg(long, value_name = "AMOUNT")]
    budget: Option<Quantity>,
    #[command(flatten)]
    stages: Stages,
    /// Work in this checkout itself, and not in a worktree
    #[arg(long)]
    here: bool,
    /// Follow the work, and exit 0 only if it is done or ready for review. Ctrl-C detaches
    #[arg(long, short)]
    watch: bool,
}

impl Task {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let (title, description) = title_and_description(self.text.read_with(self.more)?, None)?;
        let here = Here::find()?;
        let project = init::when_needed(client, &here)?;
        let roster = client.roster(project.company_id)?;
        let agent = match &self.agent {
            Some(name) => roster.find(name)?,
            None => usual_agent(&project, &roster)?,
        };
        check_checkout(&here, &project, self.here)?;
        let shared = self.here.then(|| Some(WorkspaceMode::SharedWorkspace.into()));
        let new = wire::NewIssue {
            execution_workspace_settings: shared,
            title: Some(title),
            description: Some(description),
            priority: self.priority,
            execution_policy: self.stages.policy(client, project.company_id)?.map(Some),
            budget: self.budget.map(|amount| Some(amount.into())),
            project_id: Some(Some(project.id)),
            assignee_agent_id: Some(Some(agent.id)),
            ..Default::default()
        };
        let issues = format!("/companies/{}/issues", project.company_id);
        let issue: wire::Issue = client.patient().post(&issues, &new)?;

        if self.watch {
            return watch::detachably(&issue, || {
                watch::work(client, *format, &issue, issue.created_at)
            });
        }
        let key = &issue.identifier;
        let filed = format!("{key} is with {}: {}", agent.config.name, issue.title);
        if view::path::is_at_rest(&issue) {
            return format.show(&issue, |issue| {
                terminal::print(format!("{filed}\n{}", issue.standing()))?;
                view::path::print_remedies(client, issue)
            });
        }
        format.confirm(&issue, filed)?;
        terminal::remark(format!("Follow it with `bulldog issue watch {key}`."));
        Ok(())
    }
}

/// A worktree starts from a commit, which may not be what the user is looking at.
fn check_checkout(here: &Here, project: &wire::Project, in_place: bool) -> Result {
    let policy = project.policy();
    if policy.isolated && in_place && !policy.allow_issue_override {
        let hint = format!("run `bulldog project edit {} --allow-override true`", project.url_key);
        return Err(Error::new(format!("every issue of {} gets a worktree", project.name), hint));
    }
    if !policy.isolated || in_place {
        return Ok(());
    }
    if policy.base_ref.is_none() {
        here.require_branch()?;
    }
    let uncommitted = here.uncommitted()?;
    if !uncommitted.is_empty() {
        terminal::remark(format!(
            "The agent's worktree will not have your uncommitted changes to {}.\n\
             For a task that needs them, commit them first, or add `--here` to work in this checkout.",
            delivery::some_of(&uncommitted)
        ));
    }
    Ok(())
}

fn usual_agent<'a>(project: &wire::Project, roster: &'a Roster) -> Result<&'a wire::Agent> {
    let agents = || roster.0.iter();
    let lead = agents().find(|agent| Some(agent.id) == project.lead_agent_id);
    let tools = agents().filter(|agent| agent.config.adapter_type.is_coding_tool());
    match (lead.or(tools.min_by_key(|agent| agent.created_at)), &roster.0[..]) {
        (Some(agent), _) | (None, [agent]) => Ok(agent),
        (None, []) => Err(Error::new("there is no agent to take the task", init::get_an_agent())),
        (None, _) => Err(Error::new(
            "several agents could take the task",
            "choose one from `bulldog agent list` with `--agent NAME`",
        )),
    }
}
