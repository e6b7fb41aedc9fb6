//! From a prepared run to a supervisor that has its orders.

use std::io;
use std::path::{Path, PathBuf};

use bulldog_adapters::{Remote, RunContext, variables};
use bulldog_control::lifecycle::{Prepared, Turn};
use bulldog_model::context_snapshot::ContextSnapshot;
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::{briefing, run::PlaceSource, spool::VERSION};
use rustix::fs::Access;

use super::{Node, environment, groundwork::Groundwork, kit, reserve::Supervisor};
use crate::mailbox::{Chime, Mailbox, make_private};
use crate::orders::{Orders, Project, TimeLimits};

/// It blocks. A failure means that nothing of the run's is running.
pub fn launch(
    node: &Node,
    mailbox: &Mailbox,
    prepared: Prepared,
    laid: Option<Groundwork>,
) -> Result<(Supervisor, Chime), Failure> {
    let (place, plan) = (&prepared.place, prepared.plan.as_ref());
    // A worktree, or a clone, is the supervisor's to make and to check.
    let is_supervisors =
        plan.is_some_and(|plan| plan.worktree.is_some() || plan.repository.remote.is_some());
    if !is_supervisors || place.source == PlaceSource::AgentCwd {
        check_folder(Path::new(&place.cwd), place.source)?;
    }
    let laid = laid.map_or_else(|| Groundwork::lay(mailbox), Ok);
    let Groundwork { ties, chime } = laid.map_err(|error| cannot_start(&error))?;
    let mut orders = orders(node, mailbox, &prepared).map_err(|error| cannot_start(&error))?;
    orders.sandbox = kit::sandbox(node, mailbox, &prepared, &orders.context.env)?;
    let supervisor = Supervisor::engage(node, &orders, ties);
    Ok((supervisor.map_err(|error| cannot_start(&error))?, chime))
}

pub fn cannot_start(why: &dyn std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Transient, format!("Cannot start the run's supervisor: {why}"))
}

fn check_folder(cwd: &Path, source: PlaceSource) -> Result<(), Failure> {
    let made = if source.is_managed() { make_private(cwd) } else { Ok(()) };
    // The dot makes this fail for a file.
    let entered = made.and_then(|()| Ok(rustix::fs::access(cwd.join("."), Access::EXEC_OK)?));
    entered.map_err(|error| {
        let (kind, what) = match source {
            PlaceSource::ProjectPrimary => (FailureKind::Workspace, "The project's folder"),
            PlaceSource::Worktree => (FailureKind::Worktree, "The worktree"),
            PlaceSource::AgentCwd => (FailureKind::Configuration, "The agent's cwd"),
            PlaceSource::IssueFolder | PlaceSource::AgentHome => {
                (FailureKind::Transient, "The working directory")
            }
        };
        Failure::new(kind, format!("{what} {} cannot be used: {error}", cwd.display()))
    })
}

/// All but the sandbox. It also makes the folders that they name.
fn orders(node: &Node, mailbox: &Mailbox, prepared: &Prepared) -> io::Result<Orders> {
    let Prepared { run, agent, place, turn, .. } = prepared;
    let adapter = &agent.config.adapter;
    // It is on the agent's `PATH`, and may have been removed since a free supervisor started.
    let binary = node.binary.install()?;
    make_private(&node.home().agent_home(agent.id))?;
    let kit = kit::lay_out(&mailbox.kit(), turn.as_ref())?;
    let project = project(node, mailbox, prepared)?;
    let credentials = project.iter().flat_map(|project| &project.credentials);
    let tokens = credentials.filter(|(name, _)| name.ends_with("_TOKEN")).map(|(_, value)| value);
    Ok(Orders {
        version: VERSION,
        options: adapter.options.clone(),
        limits: TimeLimits::of(&prepared.kit.policy),
        sandbox: None,
        secrets: prepared.secrets.iter().chain(tokens).cloned().collect(),
        project,
        term: prepared.term,
        open_files: node.open_files,
        context: RunContext {
            run: run.id,
            company: run.company_id,
            agent: agent.id,
            agent_name: agent.config.name.clone(),
            issue: run.issue_id,
            briefing: turn.as_ref().map(|turn| briefing::render(&turn.brief)).unwrap_or_default(),
            session: turn.as_ref().and_then(|turn| turn.session.clone()),
            command: adapter.launch.command.clone(),
            cwd: PathBuf::from(&place.cwd),
            env: environment::build(node, prepared, &mailbox.scratch(), &kit)?,
            kit,
            allowance_usd: prepared.kit.policy.allowance_usd,
            remote: remote(node, prepared),
            mcp_command: adapter.options.has_mcp().then_some(binary),
        },
    })
}

fn remote(node: &Node, Prepared { run, agent, plan, turn, .. }: &Prepared) -> Remote {
    let turn = turn.as_ref().filter(|_| agent.config.adapter.kind().is_remote());
    let Some(Turn { token, brief, .. }) = turn else { return Remote::default() };
    let (home, worktree) = (node.home(), plan.as_ref().and_then(|plan| plan.worktree.as_ref()));
    Remote {
        api_url: node.control.config().public_url.clone().unwrap_or_else(|| node.api_url.clone()),
        token: token.clone(),
        snapshot: Some(ContextSnapshot::in_full(home, run, worktree, &brief.wakes, Some(brief))),
        device_key: home.device_key(),
    }
}

fn project(node: &Node, mailbox: &Mailbox, prepared: &Prepared) -> io::Result<Option<Project>> {
    let Some(plan) = prepared.plan.clone() else { return Ok(None) };
    let env = environment::for_commands(node, prepared, &mailbox.scratch())?;
    let for_git = [variables::NETWORK, bulldog_git::CREDENTIALS].concat();
    let credentials = variables::select(&node.variables, &for_git);
    Ok(Some(Project { plan, env, credentials }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bulldogs_own_folders_are_made_and_the_others_fail_by_name() {
        let folder = tempfile::tempdir().unwrap();
        let (missing, file) = (folder.path().join("missing"), folder.path().join("file"));
        std::fs::write(&file, "").unwrap();
        for (cwd, source, kind) in [
            (&missing, PlaceSource::ProjectPrimary, FailureKind::Workspace),
            (&missing, PlaceSource::AgentCwd, FailureKind::Configuration),
            (&file, PlaceSource::AgentCwd, FailureKind::Configuration),
        ] {
            let failure = check_folder(cwd, source).unwrap_err();
            assert_eq!(failure.kind, kind);
            assert!(failure.message.contains(cwd.to_str().unwrap()), "{}", failure.message);
        }
        assert_eq!(check_folder(&missing, PlaceSource::IssueFolder), Ok(()));
        assert!(missing.is_dir());
    }
}
