//! Which processes belong to a run, even after its supervisor has died.
//!
//! A process is signalled only on proof, never because it has a pid that the run once used.

use std::{collections::HashSet, io};

use bulldog_model::id::RunId;
use rustix::process::{Pid, Signal, getpid, kill_process};
use serde::{Deserialize, Serialize};

use crate::os::{self, Identity, Process};

/// Set to the run's id for its program, and so inherited by processes that the supervisor never saw.
pub const MARK: &str = "BULLDOG_LINEAGE";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lineage {
    run: RunId,
    /// Leads the session in which the program starts.
    supervisor: Identity,
    /// Processes that are known to descend from it.
    known: Vec<Identity>,
    /// The session that bears the supervisor's pid is known to be still the supervisor's.
    #[serde(skip)]
    owns_session: bool,
}

impl Lineage {
    /// The lineage of the calling supervisor.
    pub fn found(run: RunId) -> io::Result<Self> {
        let own = os::process(getpid().as_raw_pid())?;
        let own = own.ok_or_else(|| io::Error::other("the process table cannot be read"))?;
        Ok(Self { run, supervisor: own.identity, known: Vec::new(), owns_session: true })
    }

    pub fn add(&mut self, pid: Pid) -> io::Result<()> {
        self.known.extend(os::process(pid.as_raw_pid())?.map(|process| process.identity));
        Ok(())
    }

    /// The supervisor was alive a moment ago, so its pid has not been used again.
    pub fn just_died(&mut self) {
        self.owns_session = true;
    }

    /// The run's live processes, apart from the supervisor.
    pub fn members(&mut self) -> io::Result<Vec<Process>> {
        let table = os::processes()?;
        let supervised = table.iter().any(|process| process.identity == self.supervisor);
        // While a supervisor adopts orphans, parents alone tell the whole story.
        let mark = (!supervised || !os::ADOPTS_ORPHANS).then(|| format!("{MARK}={}", self.run));
        let marked = |pid| mark.as_ref().is_some_and(|mark| os::has_variable(pid, mark));
        let members = self.select(table, marked);
        self.known = members.iter().map(|member| member.identity.clone()).collect();
        Ok(members)
    }

    fn select(&mut self, mut table: Vec<Process>, marked: impl Fn(i32) -> bool) -> Vec<Process> {
        let session = self.supervisor.pid;
        let proven =
            |it: &Identity| *it == self.supervisor || self.known.contains(it) || marked(it.pid);
        let mut members: Vec<_> = table.extract_if(.., |it| proven(&it.identity)).collect();
        loop {
            let pids: HashSet<_> = members.iter().map(|member| member.identity.pid).collect();
            // A session is entered only by birth, so one member in it vouches for the rest.
            self.owns_session |= members.iter().any(|member| member.session == session);
            let related = |it: &mut Process| {
                pids.contains(&it.parent) || (self.owns_session && it.session == session)
            };
            members.extend(table.extract_if(.., related));
            if members.len() == pids.len() {
                members.retain(|member| member.identity != self.supervisor);
                return members;
            }
        }
    }
}

/// Signals the process if its pid is still its own. One that cannot be signalled stays a member.
pub fn signal(process: &Process, signal: Signal) {
    let Identity { pid, .. } = process.identity;
    if let Ok(Some(now)) = os::process(pid)
        && now.identity == process.identity
        && let Some(pid) = Pid::from_raw(pid)
    {
        kill_process(pid, signal).ok();
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    use super::*;

    fn process(pid: i32, birth: &str, parent: i32, session: i32) -> Process {
        Process { identity: Identity { pid, birth: birth.to_owned() }, parent, group: pid, session }
    }

    /// A supervisor, 10, that started 11 and then died.
    fn orphaned(run: RunId) -> Lineage {
        let identity = |pid| Identity { pid, birth: "then".to_owned() };
        Lineage { run, supervisor: identity(10), known: vec![identity(11)], owns_session: false }
    }

    fn some_run() -> RunId {
        format!("{:032x}", std::process::id()).parse().unwrap()
    }

    #[test]
    fn a_process_is_a_survivor_only_on_proof() {
        let (program, its_child) = (process(11, "then", 1, 10), process(12, "soon", 11, 12));
        let (in_session, marked) = (process(13, "soon", 1, 10), process(99, "soon", 1, 99));
        let (heir, its_own) = (process(11, "later", 1, 11), process(14, "later", 11, 11));
        for (case, table, just_died, want) in [
            ("descendants", vec![its_child, program.clone()], false, vec![11, 12]),
            ("vouched for", vec![program, in_session.clone()], false, vec![11, 13]),
            ("session seen ending", vec![in_session.clone()], true, vec![13]),
            ("session may be another's", vec![in_session], false, vec![]),
            ("detached", vec![marked], false, vec![99]),
            ("pid used again", vec![heir, its_own], true, vec![]),
        ] {
            let mut lineage = Lineage { owns_session: just_died, ..orphaned(some_run()) };
            let found = lineage.select(table, |pid| pid == 99);
            assert_eq!(found.iter().map(|it| it.identity.pid).collect::<Vec<_>>(), want, "{case}");
        }
    }

    #[test]
    fn a_process_that_nobody_recorded_is_found_by_its_mark_and_killed() {
        let run = some_run();
        let mut stray = Command::new("sh");
        stray.args(["-c", "echo up; read line"]).env(MARK, run.to_string());
        let mut stray = stray.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(stray.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let _input = stray.stdin.take();

        let mut lineage = orphaned(run);
        let [found] = lineage.members().unwrap().try_into().unwrap();
        assert_eq!(found.identity.pid.cast_unsigned(), stray.id());
        signal(&found, Signal::KILL);
        assert_eq!(stray.wait().unwrap().code(), None);
        assert_eq!(lineage.members().unwrap(), []);
    }
}
