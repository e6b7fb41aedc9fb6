//! Nodes that are drained, cut off, found gone and brought back.
//!
//! A node that is cut off takes no step, and goes on with what it meant to do when it is back. Its
//! processes work on until their supervisors' deadline.

use std::time::Duration;

use bulldog_control::node::{self, lease};
use bulldog_control::{Control, Credential};
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Ending, RunResult};
use bulldog_model::{node::Lease, time::Timestamp};
use rand::RngExt;

use super::{Simulation, agents::Process, runner::Chore};
use crate::rig::{Rig, block_on};

pub struct Node {
    pub control: Control,
    /// What its server means to do next. It dies with the server.
    pub chores: Vec<Chore>,
    /// When its server means to look again without a signal.
    pub alarm: Option<Timestamp>,
    pub is_cut_off: bool,
    /// What its supervisors have been told.
    term: u64,
    kill_at: Option<Timestamp>,
    /// Since it was cut off, the others have looked for leases that have ended after its own did.
    is_given_up: bool,
}

impl Node {
    pub fn some(rig: &Rig, count: usize) -> Vec<Self> {
        let control = |n| match (n, count) {
            (_, 1) => rig.control.clone(),
            (0, _) => rig.beside("node"),
            (n, _) => rig.beside(&format!("node-{n}")),
        };
        let node = |control| Self {
            control,
            chores: Vec::new(),
            alarm: None,
            is_cut_off: false,
            term: 0,
            kill_at: None,
            is_given_up: false,
        };
        let mut nodes: Vec<_> = (0..count).map(control).map(node).collect();
        // The first gives the supervisors a deadline, and the second says so.
        for _ in 0..2 {
            nodes.iter_mut().for_each(Self::renew);
        }
        nodes
    }

    fn renew(&mut self) {
        let tenure = lease::renew(&self.control, self.kill_at.is_some()).wait().unwrap();
        let kill_at = self.control.now() + Lease::default().kill_after();
        (self.term, self.kill_at) = (tenure.term, tenure.has_peers.then_some(kill_at));
    }

    pub fn lets_live(&self, process: &Process) -> bool {
        self.term <= process.term && self.kill_at.is_none_or(|at| self.control.now() < at)
    }

    /// A moment at which its lease has surely ended.
    fn lease_end(&self) -> Option<Timestamp> {
        self.kill_at.map(|at| at + Lease::default().0 / 5)
    }

    pub fn plan(&mut self, chore: Chore) {
        let kind = std::mem::discriminant(&chore);
        if !self.chores.iter().any(|planned| std::mem::discriminant(planned) == kind) {
            self.chores.push(chore);
        }
    }
}

impl Simulation {
    pub(super) fn a_node_changes(&mut self) {
        let index = self.dice.random_range(0..self.nodes.len());
        let name = self.nodes[index].control.config().node.clone();
        if self.one_in(5) {
            let draining = self.one_in(2);
            self.set_draining(&name, draining);
        } else if self.nodes[index].is_cut_off {
            self.reconnect(index);
        } else {
            self.story.push(format!("{name} is cut off"));
            (self.nodes[index].is_cut_off, self.nodes[index].is_given_up) = (true, false);
            let seconds = self.any(&[0, 60, 101, 121, 121]);
            self.time_passes(Duration::from_secs(seconds));
        }
    }

    fn set_draining(&mut self, name: &str, draining: bool) {
        self.story.push(format!("{name} is draining: {draining}"));
        self.rig.written.set(true);
        block_on(node::set_draining(
            &self.rig.control,
            Credential::Operator,
            name.to_owned(),
            draining,
        ))
        .unwrap();
    }

    fn reconnect(&mut self, index: usize) {
        self.story.push(format!("node {index} is back"));
        self.nodes[index].is_cut_off = false;
        self.nodes[index].plan(Chore::Renew);
    }

    /// The others stay as they are, so their issues must move, or wait for a person.
    pub(super) fn leave_one_node_at_work(&mut self) {
        if self.nodes.len() > 1 {
            self.reconnect(0);
            self.set_draining("node", false);
            self.check();
        }
    }

    /// Nodes that reach the database have renewed all along.
    pub(super) fn leases_run_on(&mut self) {
        for index in 0..self.nodes.len() {
            if self.nodes.len() > 1 && !self.nodes[index].is_cut_off {
                self.renew(index);
            }
        }
        self.supervisors_keep_their_deadlines();
    }

    pub(super) fn renew(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        node.renew();
        node.plan(Chore::Expire);
        node.plan(Chore::Look);
        self.supervisors_keep_their_deadlines();
    }

    pub(super) fn supervisors_keep_their_deadlines(&mut self) {
        let (nodes, now) = (&self.nodes, self.rig.control.now());
        let late = self.runner.processes.extract_if(.., |it| !nodes[it.node].lets_live(it));
        for process in late.collect::<Vec<_>>() {
            let lost = Ending::Failed(Failure::new(FailureKind::Lost, "The lease has ended"));
            self.exits(process, RunResult::unheard(lost, now));
        }
    }

    pub(super) fn expire(&mut self, index: usize) {
        let (control, now) = (self.nodes[index].control.clone(), self.rig.control.now());
        for gone in lease::expire(&control).wait().unwrap() {
            self.story.push(format!("{gone} is found gone"));
            self.oracle.reached.insert("node_gone".to_owned());
        }
        for node in self.nodes.iter_mut().filter(|node| node.is_cut_off) {
            node.is_given_up = node.lease_end().is_some_and(|end| end <= now);
        }
        let behind = control.instance_query(Credential::System, lease::behind).wait().unwrap();
        self.nodes[index].chores.extend(behind.into_iter().map(|(_, node)| Chore::Reckon(node)));
    }

    pub(super) fn next_alarm(&self) -> Option<Timestamp> {
        let alarm = |node: &Node| match node.is_cut_off {
            true => node.lease_end().filter(|_| !node.is_given_up),
            false => node.alarm,
        };
        self.nodes.iter().filter_map(alarm).min()
    }
}
