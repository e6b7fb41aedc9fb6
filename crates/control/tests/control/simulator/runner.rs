//! A runner with fake supervisors. It takes one transaction at a time, so anything can come between.

use std::pin::pin;
use std::task::{Context, Waker};

use bulldog_control::dispatch::{self, Due};
use bulldog_control::{Credential, lifecycle};
use bulldog_model::id::RunId;
use bulldog_model::run::{Fate, Survival};
use bulldog_model::spool::{Report, RunResult};
use bulldog_model::usage::{Micros, Usage};
use bulldog_model::{delivery::Job, time::Timestamp};
use bulldog_store::Startable;
use rand::RngExt;

use super::{Phase, Simulation, agents::Process};

#[derive(Default)]
pub struct FakeRunner {
    /// What the server means to do next. It dies with the server.
    chores: Vec<Chore>,
    /// When the server means to look again without a signal.
    pub alarm: Option<Timestamp>,
    pub processes: Vec<Process>,
    /// Results that supervisors have written, and that are not recorded yet.
    results: Vec<(Process, RunResult)>,
    pub ended: Vec<Process>,
}

#[derive(Debug)]
enum Chore {
    Look,
    Fire(Due),
    Claim(Vec<Startable>),
    Prepare(RunId),
    Launch(Box<Process>),
    Adopt(RunId),
    Finalize(RunId),
}

impl Simulation {
    /// Lets the server or one process take a step. False if none of them has anything to do.
    pub(super) fn machinery_moves(&mut self) -> bool {
        // As in the real runner, only a signal or the alarm starts a pass. A missed signal stalls work.
        let signal =
            pin!(self.rig.control.signals().work()).poll(&mut Context::from_waker(Waker::noop()));
        let rang = self.runner.alarm.take_if(|due| *due <= self.rig.control.now()).is_some();
        if (signal.is_ready() || rang)
            && !self.runner.chores.iter().any(|chore| matches!(chore, Chore::Look))
        {
            self.runner.chores.push(Chore::Look);
        }
        let (chores, processes) = (self.runner.chores.len(), self.runner.processes.len());
        if chores + processes == 0 {
            return false;
        }
        let choice = self.dice.random_range(0..chores + processes);
        if choice < chores {
            let chore = self.runner.chores.remove(choice);
            self.do_chore(chore);
        } else if let Some(result) = self.process_steps(choice - chores) {
            let process = self.runner.processes.remove(choice - chores);
            self.story.push(format!(
                "run {} exits: {:?}, {:?}, briefed: {}",
                process.run, result.ending, result.landing, result.briefed
            ));
            self.runner.chores.push(Chore::Finalize(process.run));
            self.runner.results.push((process, result));
        }
        true
    }

    fn do_chore(&mut self, chore: Chore) {
        match chore {
            Chore::Look => self.look(),
            Chore::Fire(due) => {
                self.story.push(format!("{due:?} is due"));
                self.rig.system(move |cx| dispatch::fire(cx, due));
            }
            Chore::Claim(startable) => {
                for run in self.rig.system(move |cx| dispatch::claim(cx, &startable)) {
                    self.story.push(format!(
                        "run {} of {} is claimed for {:?}: {}",
                        run.id, run.agent_id, run.issue_id, run.reason
                    ));
                    self.runner.chores.push(Chore::Prepare(run.id));
                }
            }
            Chore::Prepare(run) => self.prepare_run(run),
            Chore::Launch(process) => {
                self.story.push(format!(
                    "run {} starts, {}, {:?}",
                    process.run, process.job, process.habit
                ));
                self.runner.processes.push(*process);
            }
            Chore::Adopt(run) => {
                let survival = Survival {
                    process: Fate::Survived,
                    session: Fate::Unknown,
                    workspace: Fate::Survived,
                };
                self.rig.system(move |cx| lifecycle::adopt(cx, run, survival));
            }
            Chore::Finalize(run) => self.finalize_run(run),
        }
    }

    fn look(&mut self) {
        let agenda = self.rig.agenda();
        self.runner.alarm = agenda.next_due;
        self.runner.chores.retain(|chore| !matches!(chore, Chore::Fire(_) | Chore::Claim(_)));
        self.runner.chores.extend(agenda.due.into_iter().map(|(_, due)| Chore::Fire(due)));
        self.runner
            .chores
            .extend((!agenda.startable.is_empty()).then_some(Chore::Claim(agenda.startable)));
        for process in &mut self.runner.processes {
            process.told_to_stop |= agenda.stopping.contains(&process.run);
        }
    }

    fn prepare_run(&mut self, run: RunId) {
        let Some(prepared) = self.rig.prepare(run) else {
            return self.story.push(format!("run {run} ends unstarted"));
        };
        let (token, brief) = prepared.turn.map(|turn| (turn.token, turn.brief)).unzip();
        let process = Process {
            run,
            agent: prepared.agent.id,
            job: prepared.run.job,
            token: token.unwrap_or_default(),
            brief,
            working_on: Vec::from_iter(prepared.run.issue_id),
            habit: self.habit_for(prepared.run.issue_id),
            wrote: false,
            told_to_stop: false,
        };
        self.runner.chores.push(Chore::Launch(Box::new(process)));
    }

    fn finalize_run(&mut self, run: RunId) {
        let index = self.runner.results.iter().position(|(process, _)| process.run == run).unwrap();
        let (process, result) = self.runner.results.remove(index);
        self.story.push(format!("run {run} is finalized"));
        let live = process.job == Job::Agent && self.phase != Phase::Morning && self.one_in(15);
        let used = self.dice.random_range(0..4);
        let usage =
            Usage { output_tokens: used, cost: Some(Micros(used as i64)), ..Usage::default() };
        // A server that died before it heard the answer would say all of this twice.
        for _ in 0..1 + usize::from(self.one_in(5)) {
            let (branch, base, commit) =
                ("work".to_owned(), "main".to_owned(), "c0ffee".to_owned());
            let session = Report::Session { id: run.to_string() };
            let (reports, result) = (
                vec![
                    Report::Forked { branch, base, commit },
                    Report::Provisioned,
                    session,
                    Report::Remote { live },
                    Report::Usage(usage.clone().into()),
                ],
                result.clone(),
            );
            self.rig.system(move |cx| lifecycle::report(cx, run, reports, 1));
            self.rig.system(move |cx| lifecycle::finalize(cx, run, result, None));
        }
        self.oracle.saw_end(&process, &result);
        self.runner.ended.push(process);
    }

    /// The server forgets all that it meant to do, and recovers from the database and the supervisors.
    pub(super) fn server_restarts(&mut self) {
        self.story.push("the server is killed and restarted".to_owned());
        let running = self.rig.control.instance_query(Credential::System, dispatch::running_here);
        let recover = |run: RunId| {
            if self.runner.processes.iter().any(|process| process.run == run) {
                Chore::Adopt(run)
            } else if self.runner.results.iter().any(|(process, _)| process.run == run) {
                Chore::Finalize(run)
            } else {
                Chore::Prepare(run)
            }
        };
        self.runner.chores = running
            .wait()
            .unwrap()
            .iter()
            .map(|run| recover(run.id))
            .chain([Chore::Look])
            .collect();
        self.runner.alarm = None;
    }
}
