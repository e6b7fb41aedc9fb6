//! What agents do from inside their runs, and after them.

use bulldog_model::delivery::Job;
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::id::{AgentId, IssueId, RunId};
use bulldog_model::issue::{IssueStatus, Party};
use bulldog_model::spool::{Ending, Output, RunResult};
use bulldog_model::{brief::Brief, refusal::Refusal};
use rand::RngExt;

use super::people::{Deed, STATUSES};
use super::{Phase, Simulation};
use crate::rig::bearer;

/// An agent's process. It outlives the server, and knows only what it was told.
#[derive(Clone, Debug)]
pub struct Process {
    pub run: RunId,
    pub agent: AgentId,
    pub job: Job,
    /// Its node, and the term in which that prepared it.
    pub node: usize,
    pub term: u64,
    /// A job has no token, and is told nothing.
    pub token: String,
    pub brief: Option<Brief>,
    /// The issues that it was given or has checked out, and so believes to be its own.
    pub working_on: Vec<IssueId>,
    pub habit: Habit,
    /// Whether it has written anything.
    pub wrote: bool,
    pub told_to_stop: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Habit {
    /// Closes its issue, or answers if the issue is not its own.
    Diligent,
    Erratic,
    /// Does nothing, however often it is run.
    Useless,
    /// Answers with a mention, and does nothing else.
    Chatty,
}

impl Simulation {
    /// Habits stick to an issue, so that the same failing meets it run after run.
    pub(super) fn habit_for(&mut self, issue: Option<IssueId>) -> Habit {
        match (self.phase, issue.map_or(0, |issue| issue.0.as_u128() % 5)) {
            (Phase::Morning, _) => Habit::Diligent,
            (_, 1) => Habit::Useless,
            (_, 2) if !self.one_in(4) => Habit::Chatty,
            _ => Habit::Erratic,
        }
    }

    /// The process takes one step. It has exited if this returns a result.
    pub(super) fn process_steps(&mut self, index: usize) -> Option<RunResult> {
        let process = self.runner.processes[index].clone();
        if process.job != Job::Agent {
            return Some(self.job_ends(&process));
        }
        let finished = match process.habit {
            Habit::Diligent | Habit::Chatty => process.wrote,
            Habit::Erratic => self.one_in(3),
            Habit::Useless => true,
        };
        // A process may ignore a stop for a while, and go on writing.
        if finished || (process.told_to_stop && self.one_in(2)) {
            return Some(self.result_of(&process));
        }
        let deed = self.next_deed(&process);
        let answer = self.agent_does(&process, deed.clone());
        self.oracle.saw_write(&self.issues, &process, &deed, &answer);
        let process = &mut self.runner.processes[index];
        process.wrote = true;
        if let (Deed::CheckOut(issue, _), Ok(())) = (deed, answer) {
            process.working_on.push(issue);
        }
        None
    }

    fn next_deed(&mut self, process: &Process) -> Deed {
        let task = process.brief.as_ref().and_then(|brief| brief.task.as_ref());
        let (own, other, agent) =
            (task.map(|task| task.issue.id), self.any_issue(), self.any_agent());
        let issue =
            own.filter(|_| process.habit != Habit::Erratic || !self.one_in(5)).unwrap_or(other);
        let say = |mention| Deed::Comment { issue, mention, reopen: false, interrupt: false };
        match (process.habit, self.dice.random_range(0..26)) {
            (Habit::Diligent, _) if task.is_some_and(|task| task.owner) => Deed::Finish(issue),
            (Habit::Diligent, _) => Deed::Prioritize(issue),
            (Habit::Chatty, _) | (_, 0..2) => say(Some(agent)),
            (_, 2) => say(None),
            (_, 3) => Deed::Comment { issue, mention: None, reopen: true, interrupt: false },
            (_, 4..6) => Deed::Finish(issue),
            (_, 6) => Deed::Move(issue, self.any(&STATUSES)),
            (_, 7..9) => Deed::Assign(issue, self.any_party()),
            (_, 9..12) => self.filing(issue),
            (_, 12) => Deed::BlockOn(issue, self.any_issue()),
            (_, 13) => Deed::Ask(issue, Some(Party::Agent(process.agent))),
            (_, 14) => Deed::Monitor(issue, self.soon()),
            (_, 15) => Deed::Write(issue, self.dice.random_range(0..3)),
            (_, 16..18) => Deed::CheckOut(other, process.agent),
            (_, 18) => Deed::Release(issue),
            (_, 19..24) => self.governing(issue, false),
            (_, 24) => self.scheduling(issue, Some(process.agent)),
            _ => Deed::Wake(process.agent, own),
        }
    }

    fn agent_does(&mut self, process: &Process, deed: Deed) -> Result<(), Refusal> {
        let command = deed.clone();
        let answer = self.rig.attempt(bearer(&process.token), |cx| command.carry_out(cx));
        self.tell(format_args!("run {}: {deed:?}", process.run), &answer);
        answer
    }

    fn result_of(&mut self, process: &Process) -> RunResult {
        use FailureKind::*;
        let fails = process.habit != Habit::Diligent && self.one_in(3);
        let ending = if process.told_to_stop && !self.one_in(5) {
            Ending::Stopped
        } else if fails {
            // A hang is a time-out: the supervisor ends it.
            let kinds =
                [Crash, Crash, Crash, Timeout, Timeout, Transient, Lost, Quota, SessionUnusable];
            let kind = if self.one_in(10) {
                self.any(&[Login, Configuration, Workspace, Worktree])
            } else {
                self.any(&kinds)
            };
            let retry_at = self.one_in(2).then(|| self.soon());
            Ending::Failed(Failure { retry_at, ..Failure::new(kind, "It went wrong") })
        } else if process.habit != Habit::Diligent && self.one_in(8) {
            Ending::Delivered { wait_sec: 40 }
        } else {
            Ending::Completed
        };
        let erratic = process.habit == Habit::Erratic;
        RunResult {
            briefed: matches!(ending, Ending::Completed | Ending::Delivered { .. })
                || self.one_in(2),
            changed_files: erratic && self.one_in(5),
            output: Output {
                final_message: (erratic && self.one_in(3)).then(|| "Bye".to_owned()),
                ..Output::default()
            },
            ..RunResult::unheard(ending, self.rig.control.now())
        }
    }

    /// An answer that comes too late, from a run that has been recorded as ended.
    pub(super) fn zombie_writes(&mut self) {
        if let Some(zombie) = self.runner.ended.iter().rfind(|it| it.job == Job::Agent).cloned() {
            let issue = zombie.working_on.first().copied().unwrap_or_else(|| self.any_issue());
            let answer = self.agent_does(&zombie, Deed::Move(issue, IssueStatus::Done));
            assert_eq!(answer, Err(Refusal::Unauthenticated), "a run that has ended could write");
        }
    }
}
