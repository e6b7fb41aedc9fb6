//! Promises checked from outside, against what the simulated people and processes saw.
//!
//! The audit shares its rules with the product. These checks do not, so they can catch a wrong rule.

use std::collections::{BTreeMap, BTreeSet};

use bulldog_control::issue::{self, IssueView, blocker};
use bulldog_control::{IssueFilter, Page, RunFilter, activity, agent, attention, run, why};
use bulldog_model::event::{Action, EntityKind, Event};
use bulldog_model::failure::FailureKind;
use bulldog_model::id::{AgentId, CommentId, IssueId, RunId};
use bulldog_model::issue::{IssueStatus, Party};
use bulldog_model::spool::{Ending, RunResult};
use bulldog_model::{decision::Decided, delivery::Job};
use bulldog_model::{path::PathKind, refusal::Refusal, wakeup::WakeReason};

use uuid::Uuid;

use super::{Simulation, agents::Process, people::Deed};

#[derive(Default)]
pub struct Oracle {
    last_seq: u64,
    /// People's comments that the issue's agent has yet to be shown.
    owed: BTreeMap<CommentId, IssueId>,
    /// Runs in a row that did nothing at all, with nothing else happening to the issue.
    fruitless: BTreeMap<IssueId, u32>,
    /// Each issue's blockers that were not done at the end of the last step.
    blockers: BTreeMap<IssueId, Vec<IssueId>>,
    /// Runs whose issue somebody else has reassigned or taken.
    fenced: BTreeSet<RunId>,
    /// The decisions that each agent has been shown by a run that then ended well.
    told: BTreeSet<(AgentId, Option<IssueId>, Uuid)>,
    /// Agents that wait to hear how a request of theirs has been decided.
    untold: BTreeMap<Uuid, AgentId>,
    requesters: BTreeMap<Uuid, AgentId>,
    /// The kinds of path and of escalation that have come about.
    pub reached: BTreeSet<String>,
}

impl Oracle {
    /// `issues` are as they were before the write.
    pub fn saw_write(
        &mut self,
        issues: &[IssueView],
        process: &Process,
        deed: &Deed,
        answer: &Result<(), Refusal>,
    ) {
        if answer.is_err() {
            return;
        }
        assert!(!self.fenced.contains(&process.run), "a run that lost its issue could write");
        let changed = issues.iter().find(|view| Some(view.issue.id) == deed.guarded_issue());
        let holder = changed.and_then(|view| view.holder);
        assert!(
            holder.is_none_or(|it| it.run == process.run),
            "a run changed an issue that another holds"
        );
        if let (Deed::Finish(issue), Some(_)) = (deed, holder) {
            // It was either shown the unread comments, or closed the issue.
            self.owed.retain(|_, on| on != issue);
        }
    }

    pub fn saw_end(&mut self, process: &Process, result: &RunResult) {
        let Some(brief) = &process.brief else { return };
        if result.briefed {
            let shown = brief.comment_ids();
            self.owed.retain(|comment, _| !shown.contains(comment));
        }
        for decision in brief.decisions() {
            let (request, last_word) = match decision.on {
                Decided::Approval { id, status, .. } => (id.0, !status.is_open()),
                Decided::Interaction { id, .. } => (id.0, true),
            };
            // A run that dies on a decision again and again has had it, as far as anyone can give it.
            self.untold.retain(|id, agent| (*id, *agent) != (request, process.agent));
            let hearing = (process.agent, brief.task.as_ref().map(|task| task.issue.id), request);
            let heard = last_word && result.ending == Ending::Completed;
            assert!(!heard || self.told.insert(hearing), "a decision was delivered twice");
        }
        if result.changed_files {
            // Nobody can tell which of a run's issues its files were changed for.
            self.fruitless.retain(|issue, _| !process.working_on.contains(issue));
        }
        let Some(task) = brief.task.as_ref().filter(|task| task.owner) else { return };
        let nagged =
            brief.wakes.iter().any(|it| it.reason == WakeReason::FinishSuccessfulRunHandoff);
        assert!(!(task.conversation && nagged), "a conversation was followed up");
        let own_fault = match &result.ending {
            Ending::Failed(failure) => {
                matches!(failure.kind, FailureKind::Crash | FailureKind::Timeout)
            }
            ending => *ending != Ending::Stopped,
        };
        let count = self.fruitless.entry(task.issue.id).or_default();
        *count = if process.wrote || result.changed_files || !own_fault { 0 } else { *count + 1 };
    }

    fn saw_event(&mut self, event: &Event, before: &[IssueView]) {
        let id = |key: &str| event.details[key].as_str().and_then(|id| id.parse().ok());
        let issue = IssueId(event.entity_id);
        let routine =
            ["retry_failed_run", "finish_successful_run_handoff", "agent_deadline_passed"]
                .map(Some);
        match event.action {
            Action::CheckedOut if !event.actor.is_person() => {}
            Action::WakeupRequested if routine.contains(&event.details["reason"].as_str()) => {}
            Action::WakeupRequested | Action::RunStopping => {
                self.fruitless.retain(|it, _| Some(it.0) != id("issueId"))
            }
            _ if event.entity_kind == EntityKind::Issue => {
                self.fruitless.remove(&issue);
            }
            _ => {}
        }
        self.reached.extend((event.action == Action::IssueMoved).then(|| "moved".to_owned()));
        let request = id("interactionId").unwrap_or(event.entity_id);
        match (event.action, event.actor.agent()) {
            (Action::ApprovalCreated | Action::InteractionCreated, Some(agent)) => {
                self.requesters.insert(request, agent);
            }
            (
                Action::ApprovalApproved | Action::ApprovalRejected | Action::InteractionResolved,
                None,
            ) if event.details["status"] != "expired" => {
                self.untold.extend(self.requesters.get(&request).map(|agent| (request, *agent)));
            }
            (Action::ReviewDecided, Some(reviewer)) => {
                let review = before
                    .iter()
                    .find(|it| it.issue.id == issue)
                    .and_then(|it| it.issue.review.as_ref());
                assert_ne!(
                    review.unwrap().author,
                    Some(Party::Agent(reviewer)),
                    "an agent reviewed itself"
                );
            }
            // These close wakeups, each with its recorded reason.
            (Action::AgentTerminated | Action::AgentUpdated, _) => {
                self.untold.retain(|_, agent| agent.0 != event.entity_id)
            }
            (Action::RunFinished, _) if event.details["stopCause"] == "operator" => {
                self.untold.retain(|_, agent| Some(agent.0) != id("agentId"))
            }
            _ => {}
        }
        if event.action == Action::CommentAdded && event.actor.is_person() {
            self.owed.insert(CommentId(id("commentId").unwrap()), issue);
        }
        if let Some(view) =
            before.iter().find(|view| view.issue.id == issue && view.issue.delivery.is_some())
        {
            let closed = event.details["changes"]["status"]["to"] == "done";
            assert!(
                !(closed && event.actor.is_agent()),
                "an agent closed {} unverified",
                view.issue.key
            );
        }
        let was = before.iter().find(|view| view.issue.id == issue);
        if let Some((was, holder)) = was.and_then(|view| Some((&view.issue, view.holder?))) {
            let reassigned = event.details["changes"].get("assigneeAgentId").is_some();
            let taken = event.action == Action::ForceReleased
                || (reassigned && was.assignee_agent_id == Some(holder.agent));
            self.fenced.extend((taken && event.actor.is_person()).then_some(holder.run));
        }
    }
}

impl Simulation {
    /// Runs after every step. A step that committed nothing leaves the last audit standing.
    pub(super) fn check(&mut self) {
        let mut taken = BTreeSet::new();
        for process in &self.runner.processes {
            let own: BTreeSet<_> = process.working_on.iter().collect();
            assert!(
                own.into_iter().all(|issue| taken.insert(issue)),
                "two processes work on one issue"
            );
        }
        let merges = self.runner.processes.iter().filter(|process| process.job == Job::Merge);
        assert!(merges.count() <= 1, "two merges run in one repository");
        if !self.rig.written.take() {
            return;
        }
        self.rig.assert_invariants();

        let seq = self.oracle.last_seq;
        let events = self.rig.read(move |q| activity::after(q, seq, Page::ALL)).items;
        let Some(last) = events.last() else { return };
        self.oracle.last_seq = last.seq;
        let issues = self.rig.read(|q| issue::list(q, &IssueFilter::default(), Page::ALL)).items;
        let before = std::mem::replace(&mut self.issues, issues);
        events.iter().for_each(|event| self.oracle.saw_event(event, &before));

        for view in &self.issues {
            self.oracle.reached.extend(view.next_path.iter().map(|path| path.kind.to_string()));
            let mut remedies = view.next_path.iter().flat_map(|path| &path.remedies);
            self.oracle
                .reached
                .extend(remedies.any(|it| it.action() == "move").then(|| "stranded".to_owned()));
            self.oracle
                .reached
                .extend(view.issue.escalation().map(|it| <&str>::from(&it.cause).to_owned()));
            assert_eq!(
                view.next_path.is_none(),
                view.issue.status.is_closed(),
                "{}",
                view.issue.key
            );
        }
        let limit = self.rig.control.config().limits.idle_runs;
        assert!(
            self.oracle.fruitless.values().all(|runs| *runs <= limit),
            "an issue had too many idle runs"
        );
        self.forgive_undeliverable_comments();
        self.expect_wakeups_for_finished_blockers(&events);
    }

    fn forgive_undeliverable_comments(&mut self) {
        if self.oracle.owed.is_empty() && self.oracle.untold.is_empty() {
            return;
        }
        let agents = self.rig.read(|q| agent::list(q, Page::ALL)).items;
        let listens = |id| {
            agents.iter().any(|it| it.agent.id == id && it.agent.config.heartbeat.wake_on_demand)
        };
        self.oracle.untold.retain(|_, agent| listens(*agent));
        let deliverable = |view: &&IssueView| {
            !view.issue.status.is_closed() && view.issue.assignee_agent_id.is_some_and(listens)
        };
        let deliverable: Vec<_> =
            self.issues.iter().filter(deliverable).map(|view| view.issue.id).collect();
        self.oracle.owed.retain(|_, issue| deliverable.contains(issue));
    }

    fn expect_wakeups_for_finished_blockers(&mut self, events: &[Event]) {
        if !events.iter().any(|event| event.action == Action::IssueUpdated) {
            return;
        }
        let ids: Vec<_> = self.issues.iter().map(|view| view.issue.id).collect();
        let blockers: Vec<_> =
            self.rig.read(move |q| ids.iter().map(|id| blocker::unresolved(q, *id)).collect());
        for (IssueView { issue, .. }, open) in self.issues.iter().zip(blockers) {
            let open = open.iter().map(|it| it.id).collect();
            let before = self.oracle.blockers.insert(issue.id, open).unwrap_or_default();
            let freed = !before.is_empty()
                && before.iter().all(|it| self.view(*it).issue.status == IssueStatus::Done);
            // The same step may have escalated it, which hides the status that it had.
            let status = issue.escalation().map_or(issue.status, |escalation| escalation.was);
            let at_work = issue.assignee_agent_id.is_some()
                && issue.delivery.is_none()
                && !status.is_closed()
                && status != IssueStatus::Backlog;
            let woken = |it: &Event| {
                it.details["reason"] == "issue_blockers_resolved"
                    && it.details["issueId"] == issue.id.to_string()
            };
            assert!(
                !(freed && at_work) || events.iter().any(woken),
                "{} slept through its last blocker",
                issue.key
            );
        }
    }

    /// At rest, each open issue is resting, or is counted under exactly one row that needs a person.
    pub(super) fn expect_everything_accounted_for(&mut self) {
        let rows = self.rig.read(|q| attention::list(q, Page::ALL)).items;
        for IssueView { issue, next_path, .. } in &self.issues {
            let Some(path) = next_path else { continue };
            let stalled =
                matches!(path.kind, PathKind::Running | PathKind::Queued | PathKind::Scheduled);
            assert!(!stalled, "nothing is left to happen, yet: {}", path.summary);
            let listed = rows.iter().filter(|row| row.held_issues.contains(&issue.key)).count();
            assert!(
                listed == 1 || (listed == 0 && path.kind == PathKind::Resting),
                "in {listed} rows: {}",
                path.summary
            );
            let id = issue.id;
            assert_eq!(self.rig.read(move |q| why::issue(q, id)).remedies, path.remedies);
        }
    }

    pub(super) fn expect_everything_delivered(&self) {
        assert_eq!(self.oracle.owed, BTreeMap::new(), "comments were lost");
        let held = |agent| {
            self.rig
                .read(move |q| {
                    run::list(
                        q,
                        &RunFilter { agent: Some(agent), live: true, ..Default::default() },
                        Page::ALL,
                    )
                })
                .items
        };
        let lost = self.oracle.untold.iter().find(|(_, agent)| held(**agent).is_empty());
        assert_eq!(lost, None, "a decision was lost");
    }
}
