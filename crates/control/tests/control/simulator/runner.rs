//! A runner with fake supervisors. It takes one transaction at a time, so anything can come between.

use std::pin::pin;
use std::task::{Context, Waker};

use bulldog_control::dispatch::{self, Due};
use bulldog_control::{Control, Credential, lifecycle, node::lease};
use bulldog_model::delivery::Job;
use bulldog_model::id::RunId;
use bulldog_model::run::{Fate, Survival};
use bulldog_model::spool::{Report, RunResult};
use bulldog_model::usage::{Micros, Usage};
use bulldog_store::Startable;
use rand::RngExt;

use super::{Phase, Simulation, agents::Process};

#[derive(Default)]
pub struct FakeRunner {
    pub processes: Vec<Process>,
    /// Results that supervisors have written, and that are not recorded yet.
    results: Vec<(Process, RunResult)>,
    pub ended: Vec<Process>,
}

#[derive(Debug)]
pub enum Chore {
    Renew,
    Expire,
    Reckon(String),
    Look,
    Fire(Due),
    Claim(Vec<Startable>),
    Prepare(RunId),
    Launch(Box<Process>),
    Adopt(RunId),
    Finalize(RunId),
}

impl Simulation {
    /// Lets a server or a process take a step. False if none of them has anything to do.
    pub(super) fn machinery_moves(&mut self) -> bool {
        self.pass_signals();
        let connected = self.nodes.iter().enumerate().filter(|(_, node)| !node.is_cut_off);
        let chores: Vec<_> = connected
            .flat_map(|(index, node)| (0..node.chores.len()).map(move |n| (index, n)))
            .collect();
        let steps = chores.len() + self.runner.processes.len();
        if steps == 0 {
            return false;
        }
        let choice = self.dice.random_range(0..steps);
        if let Some(&(node, nth)) = chores.get(choice) {
            let chore = self.nodes[node].chores.remove(nth);
            self.do_chore(node, chore);
        } else if let Some(result) = self.process_steps(choice - chores.len()) {
            let process = self.runner.processes.remove(choice - chores.len());
            self.exits(process, result);
        }
        true
    }

    /// As in the real runner, only a signal or an alarm starts a pass. A missed signal stalls work,
    /// and one between nodes may be lost, which the next renewal makes up for.
    fn pass_signals(&mut self) {
        let signalled = |control: &Control| {
            pin!(control.signals().work()).poll(&mut Context::from_waker(Waker::noop())).is_ready()
        };
        let controls = self.nodes.iter().map(|node| &node.control).chain([&self.rig.control]);
        let (signal, now) =
            (controls.filter(|it| signalled(it)).count() > 0, self.rig.control.now());
        for index in 0..self.nodes.len() {
            let is_lost = signal && self.nodes.len() > 1 && self.one_in(10);
            let node = &mut self.nodes[index];
            if node.alarm.take_if(|due| *due <= now).is_some() || (signal && !is_lost) {
                node.plan(Chore::Look);
            } else if is_lost {
                node.plan(Chore::Renew);
            }
        }
    }

    pub(super) fn exits(&mut self, process: Process, result: RunResult) {
        self.story.push(format!(
            "run {} exits: {:?}, {:?}, briefed: {}",
            process.run, result.ending, result.landing, result.briefed
        ));
        self.nodes[process.node].chores.push(Chore::Finalize(process.run));
        self.runner.results.push((process, result));
    }

    fn do_chore(&mut self, node: usize, chore: Chore) {
        let control = &self.nodes[node].control.clone();
        match chore {
            Chore::Renew => self.renew(node),
            Chore::Expire => self.expire(node),
            Chore::Reckon(name) => {
                self.story.push(format!("the company catches up with {name}"));
                self.rig.on_node(control, move |cx| lease::reckon(cx, &name));
            }
            Chore::Look => self.look(node),
            Chore::Fire(due) => {
                self.story.push(format!("{due:?} is due"));
                self.rig.on_node(control, move |cx| dispatch::fire(cx, due));
            }
            Chore::Claim(startable) => {
                for run in self.rig.on_node(control, move |cx| dispatch::claim(cx, &startable)) {
                    self.story.push(format!(
                        "run {} of {} is claimed by node {node} for {:?}: {}",
                        run.id, run.agent_id, run.issue_id, run.reason
                    ));
                    self.nodes[node].chores.push(Chore::Prepare(run.id));
                }
            }
            Chore::Prepare(run) => self.prepare_run(node, run),
            Chore::Launch(process) => {
                self.story.push(format!(
                    "run {} starts, {}, {:?}",
                    process.run, process.job, process.habit
                ));
                self.runner.processes.push(*process);
                self.supervisors_keep_their_deadlines();
            }
            Chore::Adopt(run) => {
                let survival = Survival {
                    process: Fate::Survived,
                    session: Fate::Unknown,
                    workspace: Fate::Survived,
                };
                self.rig.on_node(control, move |cx| lifecycle::adopt(cx, run, survival));
            }
            Chore::Finalize(run) => self.finalize_run(control, run),
        }
    }

    fn look(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        let agenda =
            node.control.instance_query(Credential::System, dispatch::agenda).wait().unwrap();
        node.alarm = agenda.next_due;
        node.chores.retain(|chore| !matches!(chore, Chore::Fire(_) | Chore::Claim(_)));
        node.chores.extend(agenda.due.into_iter().map(|(_, due)| Chore::Fire(due)));
        node.chores
            .extend((!agenda.startable.is_empty()).then_some(Chore::Claim(agenda.startable)));
        for process in &mut self.runner.processes {
            process.told_to_stop |= agenda.stopping.contains(&process.run);
        }
    }

    fn prepare_run(&mut self, node: usize, run: RunId) {
        let prepared =
            self.rig.on_node(&self.nodes[node].control, move |cx| lifecycle::prepare(cx, run));
        let Some(prepared) = prepared else {
            return self.story.push(format!("run {run} ends unstarted"));
        };
        let (token, brief) = prepared.turn.map(|turn| (turn.token, turn.brief)).unzip();
        let process = Process {
            run,
            agent: prepared.agent.id,
            job: prepared.run.job,
            node,
            term: prepared.term,
            token: token.unwrap_or_default(),
            brief,
            working_on: Vec::from_iter(prepared.run.issue_id),
            habit: self.habit_for(prepared.run.issue_id),
            wrote: false,
            told_to_stop: false,
        };
        self.nodes[node].chores.push(Chore::Launch(Box::new(process)));
    }

    fn finalize_run(&mut self, control: &Control, run: RunId) {
        let index = self.runner.results.iter().position(|(process, _)| process.run == run).unwrap();
        let (process, result) = self.runner.results.remove(index);
        self.story.push(format!("run {run} is finalized"));
        let (status, _) = self.rig.read(move |q| lifecycle::ending(q, run));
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
            self.rig.on_node(control, move |cx| lifecycle::report(cx, run, reports, 1));
            self.rig.on_node(control, move |cx| lifecycle::finalize(cx, run, result, None));
            self.rig.on_node(control, move |cx| lifecycle::keep_log(cx, run));
        }
        // If another node has ended the run, nobody knows what it read.
        if !status.is_terminal() {
            self.oracle.saw_end(&process, &result);
        }
        self.runner.ended.push(process);
    }

    /// The server forgets all that it meant to do, and recovers from the database and the supervisors.
    pub(super) fn server_restarts(&mut self) {
        let index = self.dice.random_range(0..self.nodes.len());
        self.story.push(format!("the server of node {index} is killed and restarted"));
        let running =
            self.nodes[index].control.instance_query(Credential::System, dispatch::running_here);
        let recover = |run: RunId| {
            if self.runner.processes.iter().any(|process| process.run == run) {
                Chore::Adopt(run)
            } else if self.runner.results.iter().any(|(process, _)| process.run == run) {
                Chore::Finalize(run)
            } else {
                Chore::Prepare(run)
            }
        };
        let recovery = running.wait().unwrap().into_iter().map(|run| recover(run.id));
        self.nodes[index].chores = recovery.chain([Chore::Look, Chore::Renew]).collect();
        self.nodes[index].alarm = None;
    }
}
