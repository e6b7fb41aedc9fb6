//! The simulator: real commands and a real store, under seeded people, agents and faults.
//!
//! Each seed lives through a day, a night and a morning. By day everyone acts at random. At night
//! the people are gone, and automation must come to rest by itself. In the morning a person applies
//! the remedies on offer and the agents behave, and every issue must close. The audit and the
//! [`oracle`] run after every step. Every other seed has several [`nodes`], which lose their leases.
//!
//! `BULLDOG_SEEDS=7` replays one seed, and `BULLDOG_SEEDS=0..10000` runs a range.

mod agents;
mod governance;
mod jobs;
mod nodes;
mod oracle;
mod people;
mod routines;
mod runner;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{env, fmt::Debug, ops::Range, time::Duration};

use bulldog_control::issue::IssueView;
use bulldog_model::id::{AgentId, IssueId};
use bulldog_model::{limits::Limits, refusal::Refusal};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};

use self::{nodes::Node, oracle::Oracle, runner::FakeRunner};
use crate::rig::{Database, Dice, Rig};

const DAY_STEPS: Range<usize> = 20..100;
/// Far above what the limits allow for so few issues, so that only a real loop reaches it.
const CALM_STEPS_MAX: usize = 20_000;
const ISSUES_MAX: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Day,
    Night,
    Morning,
}

struct Simulation {
    rig: Rig,
    dice: Dice,
    phase: Phase,
    agents: Vec<AgentId>,
    /// Every issue, as of the end of the last step.
    issues: Vec<IssueView>,
    nodes: Vec<Node>,
    runner: FakeRunner,
    oracle: Oracle,
    story: Vec<String>,
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let mut dice = Dice::seed_from_u64(seed);
        // Low limits put every kind of escalation within reach of a short story.
        let limits = Limits {
            exchanges: dice.random_range(2..5),
            unattended_runs: dice.random_range(4..10),
            review_rounds: dice.random_range(1..3),
            delegation_depth: dice.random_range(1..4),
            node_runs: dice.random_range(2..6),
            ..Limits::default()
        };
        let rig = Rig::on(Database::new(false), seed, limits);
        let nodes =
            Node::some(&rig, if seed.is_multiple_of(2) { 1 } else { dice.random_range(2..4) });
        Self {
            rig,
            nodes,
            dice,
            phase: Phase::Day,
            agents: Vec::new(),
            issues: Vec::new(),
            runner: FakeRunner::default(),
            oracle: Oracle::default(),
            story: Vec::new(),
        }
    }

    fn live(&mut self) {
        self.found_company();
        for _ in 0..self.dice.random_range(DAY_STEPS) {
            match self.dice.random_range(0..100) {
                0..6 if self.nodes.len() > 1 => self.a_node_changes(),
                0..76 if self.machinery_moves() => {}
                0..92 => self.person_acts(),
                92..95 => self.zombie_writes(),
                95..97 => self.server_restarts(),
                wait => self.time_passes(Duration::from_secs(1 << (2 * (wait - 96)))),
            }
            self.check();
            self.slots_pass();
        }
        self.begin(Phase::Night);
        self.stop_timers();
        self.stop_routines();
        self.leave_one_node_at_work();
        self.come_to_rest();
        self.expect_everything_accounted_for();

        self.begin(Phase::Morning);
        for _ in 0..CALM_STEPS_MAX / 100 {
            if !self.apply_a_remedy() {
                return self.expect_everything_delivered();
            }
            self.check();
            self.come_to_rest();
        }
        panic!("the remedies did not get the work done");
    }

    fn come_to_rest(&mut self) {
        for _ in 0..CALM_STEPS_MAX {
            if self.phase == Phase::Night && self.one_in(60) {
                self.server_restarts();
            } else if !self.machinery_moves() {
                match self.next_alarm() {
                    Some(due) => self.time_passes(due.since(self.rig.control.now())),
                    None => return,
                }
            }
            self.check();
        }
        panic!("automation did not come to rest");
    }

    fn begin(&mut self, phase: Phase) {
        self.phase = phase;
        self.story.push(format!("--- {phase:?}"));
    }

    fn time_passes(&mut self, by: Duration) {
        self.rig.world.advance(by);
        self.story.push(format!("{by:?} pass"));
        self.leases_run_on();
    }

    /// Adds a deed and its answer to the story.
    fn tell<T>(&mut self, deed: impl Debug, answer: &Result<T, Refusal>) {
        let answer = answer.as_ref().map_or_else(Refusal::code, |_| "ok");
        self.story.push(format!("{deed:?}: {answer}"));
    }

    fn one_in(&mut self, chances: u32) -> bool {
        self.dice.random_ratio(1, chances)
    }

    fn any<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.dice).unwrap()
    }

    fn any_agent(&mut self) -> AgentId {
        *self.agents.choose(&mut self.dice).unwrap()
    }

    fn any_issue(&mut self) -> IssueId {
        self.issues.choose(&mut self.dice).unwrap().issue.id
    }

    fn view(&self, id: IssueId) -> &IssueView {
        self.issues.iter().find(|view| view.issue.id == id).unwrap()
    }
}

/// Panics with the seed's story if a promise is broken.
fn simulate(seed: u64) -> Simulation {
    let mut simulation = Simulation::new(seed);
    if catch_unwind(AssertUnwindSafe(|| simulation.live())).is_err() {
        // Ids are counted from 1, so their zeros are only noise.
        let story = simulation.story.join("\n").replace("00000000-0000-0000-0000-00000000", "");
        panic!("{story}\n\nseed {seed} failed; replay it with BULLDOG_SEEDS={seed}");
    }
    simulation
}

fn seeds() -> Range<u64> {
    let usual = if Database::is_postgres() { "0..3" } else { "0..30" };
    let chosen = env::var("BULLDOG_SEEDS").unwrap_or_else(|_| usual.to_owned());
    let number = |text: &str| text.parse::<u64>().expect("BULLDOG_SEEDS is a seed or FIRST..END");
    match chosen.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&chosen)..number(&chosen) + 1,
    }
}

#[test]
fn work_never_collides_and_never_disappears() {
    let (mut steps, mut reached) = (0, BTreeMap::<String, u32>::new());
    for simulation in seeds().map(simulate) {
        steps += simulation.story.len();
        for state in simulation.oracle.reached {
            *reached.entry(state).or_default() += 1;
        }
    }
    println!(
        "{} seeds, {steps} steps. Seeds that reached each state: {reached:?}",
        seeds().count()
    );
}

#[test]
fn a_seed_replays_exactly() {
    assert_eq!(simulate(1).story, simulate(1).story);
}
