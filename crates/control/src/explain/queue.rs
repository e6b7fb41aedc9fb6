//! Why a queued run has not started.

use bulldog_model::node::{Node, NodeRole};
use bulldog_model::remedy::Remedy::{self, *};
use bulldog_model::{delivery::Job, gate::Closed, hold::Hold, id::RunId, issue::Priority};
use bulldog_model::{placement::Unplaced, run::Run, text::count};

use super::{Explainer, Step, target};
use crate::{Result, gate};

impl Explainer<'_> {
    /// In the words of the gate that will start it.
    pub fn queued_run(&mut self, run: &Run) -> Result<Step> {
        let gate::Verdict { closed, issue, agent, placement, .. } = gate::ask(self.q, run)?;
        let for_issue = |remedy: fn(_) -> Remedy| issue.as_ref().map(|issue| remedy(target(issue)));
        let urgent = issue.as_ref().is_some_and(|issue| issue.priority == Priority::Critical);
        let in_line: Vec<_> = for_issue(Prioritize).filter(|_| !urgent).into_iter().collect();
        let limit = |whose: &str, limit| {
            format!("when a slot is free: {whose} limit is {} at once", count(limit, "run"))
        };
        let (when, mut remedies) = match closed {
            None => ("in a moment".to_owned(), Vec::new()),
            Some(Closed::IssueOwned(other)) => {
                (format!("when {} has ended", self.other_run(other)?), Vec::new())
            }
            Some(Closed::Blocker(blocker)) => {
                (format!("when {} is done", self.target(blocker)?.key), Vec::new())
            }
            Some(Closed::Held(Hold::Stranded) | Closed::Unplaced(Unplaced::Tied))
                if let Some(tie) = &placement.tie =>
            {
                let node = self.absent_node(&tie.node)?;
                let remedy = for_issue(Move).filter(|_| run.job != Job::CleanUp);
                (
                    format!("later, because its work or its folder is on {node}"),
                    Vec::from_iter(remedy),
                )
            }
            Some(Closed::Unplaced(_)) => match &agent.config.node_labels[..] {
                [] => ("when a node takes runs".to_owned(), Vec::new()),
                labels => {
                    (format!("when a node with {} takes runs", labels.join(" and ")), Vec::new())
                }
            },
            Some(Closed::Held(hold)) => {
                self.hold(hold).map(|it| (format!("later, because {}", it.clause), it.remedies))?
            }
            Some(Closed::BackOff(at)) => (
                format!("at {}, after a back-off", at.in_words()),
                Vec::from_iter(for_issue(Retry)),
            ),
            Some(Closed::OffHours(at)) => {
                (format!("at {}, when working hours begin", at.in_words()), Vec::new())
            }
            Some(Closed::BudgetReserved(id)) => {
                let budget = self.budget_in_words(&self.q.get(id)?)?;
                (
                    format!("when a live run ends: the rest of {budget} is set aside for them"),
                    in_line,
                )
            }
            Some(Closed::AgentFull { limit: most }) => (limit("its", most), in_line),
            Some(Closed::CompanyFull { limit: most }) => (limit("the company's", most), in_line),
            Some(Closed::NodeFull { limit: most }) => (limit("the node's", most), in_line),
            Some(Closed::FolderBusy(other)) => {
                (format!("when {} has left the folder", self.other_run(other)?), in_line)
            }
        };
        remedies.extend(for_issue(Stop));
        let what = issue.as_ref().map(|issue| format!(" {}", issue.key)).unwrap_or_default();
        let clause = |name: &str| match run.job {
            Job::Agent => format!("{name} starts{what} {when}"),
            job => format!("Bulldog starts {}{what} {when}", job.in_words()),
        };
        let step = self.for_agent(run.agent_id, clause, remedies)?;
        Ok(Step {
            due_at: if let Some(Closed::BackOff(at) | Closed::OffHours(at)) = closed {
                Some(at)
            } else {
                None
            },
            ..step
        })
    }

    pub(super) fn absent_node(&self, name: &str) -> Result<String> {
        let why = match self.q.tx.find::<Node>(name.to_owned())? {
            None | Some(Node { gone: true, .. }) => "is gone",
            Some(Node { draining: true, .. }) => {
                &format!("is drained until `bulldog node resume {name}`")
            }
            Some(Node { role: NodeRole::Api, .. }) => "runs no agents",
            Some(_) => "lacks a label that the agent needs",
        };
        Ok(format!("the node {name}, which {why}"))
    }

    /// A folder can be shared with another company, of which nothing is told.
    fn other_run(&mut self, id: RunId) -> Result<String> {
        let Some(run) = self.q.find::<Run>(id)? else { return Ok("another run".to_owned()) };
        let on = run
            .issue_id
            .map(|issue| self.target(issue))
            .transpose()?
            .map(|it| format!(" on {}", it.key));
        let whose =
            if run.job == Job::Agent { self.agent(run.agent_id)?.name() } else { "Bulldog" };
        Ok(format!("{whose}'s run{}", on.unwrap_or_default()))
    }
}
