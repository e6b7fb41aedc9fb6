//! From a prepared run to a living supervisor.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use bulldog_adapters::{RunContext, variables};
use bulldog_control::lifecycle::Prepared;
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::{briefing, run::PlaceSource, spool::VERSION};
use rustix::fs::Access;

use super::{Node, environment};
use crate::mailbox::{Chime, Mailbox, make_private};
use crate::orders::{Orders, TimeLimits};

pub struct Launched {
    pub supervisor: Child,
    pub chime: Chime,
}

/// It blocks. A failure means that nothing was started.
pub fn launch(node: &Node, mailbox: &Mailbox, prepared: Prepared) -> Result<Launched, Failure> {
    check_folder(Path::new(&prepared.cwd), prepared.place.source)?;
    start(node, mailbox, prepared).map_err(|error| cannot_start(&error))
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
            PlaceSource::AgentCwd => (FailureKind::Configuration, "The agent's cwd"),
            PlaceSource::IssueFolder | PlaceSource::AgentHome => {
                (FailureKind::Transient, "The working directory")
            }
        };
        Failure::new(kind, format!("{what} {} cannot be used: {error}", cwd.display()))
    })
}

fn start(node: &Node, mailbox: &Mailbox, prepared: Prepared) -> io::Result<Launched> {
    mailbox.open()?;
    make_private(&node.home().agent_home(prepared.agent.id))?;
    let orders = serde_json::to_vec(&orders(node, mailbox, prepared)?)?;
    let lock = mailbox.try_lock()?.ok_or_else(|| io::Error::other("the run already has one"))?;
    let (chime, bell) = mailbox.bell()?;
    let mut supervisor = Command::new(node.binary.install()?)
        .arg("supervise")
        .arg(mailbox.root())
        .current_dir("/")
        .env_clear()
        .envs(variables::select(&node.variables, variables::BASIC))
        .stdin(Stdio::piped())
        .stdout(bell)
        .stderr(lock)
        .spawn()?;
    // If this fails the supervisor is dead, which its attendant finds out as it would at any time.
    supervisor.stdin.take().map(|mut pipe| pipe.write_all(&orders));
    Ok(Launched { supervisor, chime })
}

fn orders(node: &Node, mailbox: &Mailbox, prepared: Prepared) -> io::Result<Orders> {
    let env = environment::build(node, &prepared, &mailbox.scratch())?;
    let Prepared { run, agent, brief, cwd, session, .. } = prepared;
    let adapter = agent.config.adapter;
    Ok(Orders {
        version: VERSION,
        options: adapter.options,
        limits: TimeLimits::of(&adapter.launch),
        home: node.home().root().to_owned(),
        open_files: node.open_files,
        context: RunContext {
            run: run.id,
            company: run.company_id,
            agent: agent.id,
            agent_name: agent.config.name,
            issue: run.issue_id,
            briefing: briefing::render(&brief),
            session,
            command: adapter.launch.command,
            cwd: PathBuf::from(cwd),
            env,
        },
    })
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
