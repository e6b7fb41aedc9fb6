//! What people do, and the deeds that people and agents have in common.

use std::time::Duration;

use bulldog_control::agent::config::{self, AgentChange};
use bulldog_control::agent::{runtime::Written, standing};
use bulldog_control::comment::{self, NewComment};
use bulldog_control::company::{self, CompanyChange};
use bulldog_control::issue::{self, IssueChange, IssueUpdate, blocker};
use bulldog_control::monitor::MonitorRequest;
use bulldog_control::project::{self, ProjectChange, workspace::WorkspaceChange};
use bulldog_control::wakeup::{self, WakeRequest};
use bulldog_control::{Command, Credential, Page, Result, RunFilter, agent};
use bulldog_control::{approval::Ruling, explain::Responsible, interaction::Response};
use bulldog_control::{checkout, delivery, document, halt, outage, run, tree_hold, worktree};
use bulldog_model::adapter::AdapterKind;
use bulldog_model::agent::OnSuccess;
use bulldog_model::company::CompanyStatus;
use bulldog_model::hold::TreeHoldMode;
use bulldog_model::id::{AgentId, HoldId, IssueId, OutageId, RunId, UserId};
use bulldog_model::issue::{IssueStatus, Party, Priority, Unblock};
use bulldog_model::{path::PathKind, remedy::Remedy, time::Timestamp};
use rand::RngExt;
use serde_json::json;

use super::{ISSUES_MAX, Simulation, governance::Act, routines::Errand};

/// One command, in a form that the story can print.
#[derive(Clone, Debug)]
pub enum Deed {
    File { parent: Option<IssueId>, assignee: Option<AgentId>, in_project: bool },
    Move(IssueId, IssueStatus),
    Finish(IssueId),
    Assign(IssueId, Option<Party>),
    Start(IssueId, AgentId),
    Reparent(IssueId, Option<IssueId>),
    Prioritize(IssueId),
    BlockOn(IssueId, IssueId),
    DropBlocker(IssueId, IssueId),
    Ask(IssueId, Option<Party>),
    Monitor(IssueId, Timestamp),
    Write(IssueId, u32),
    Comment { issue: IssueId, mention: Option<AgentId>, reopen: bool, interrupt: bool },
    CheckOut(IssueId, AgentId),
    Release(IssueId),
    ForceRelease(IssueId, bool),
    Wake(AgentId, Option<IssueId>),
    Stop(IssueId),
    Resume(IssueId),
    Retry(IssueId),
    Merge(IssueId),
    LeaveNode(IssueId),
    RequestChanges(IssueId),
    CleanUp(IssueId),
    Cancel(RunId),
    HoldTree(IssueId, TreeHoldMode),
    RestoreTree(IssueId),
    ReleaseHold(IssueId, HoldId),
    Pause(AgentId),
    Unpause(AgentId),
    Terminate(AgentId),
    Reconfigure(AgentId, u32),
    TakeWakeups(AgentId, bool),
    SetCompany(CompanyStatus),
    LiftOutage(OutageId),
    Govern(Act),
    Routine(Errand),
}

impl Deed {
    /// The issue that the deed changes, if changing it takes the issue's lock into account.
    pub fn guarded_issue(&self) -> Option<IssueId> {
        use Deed::*;
        match *self {
            Move(it, _)
            | Finish(it)
            | Assign(it, _)
            | BlockOn(it, _)
            | Ask(it, _)
            | Monitor(it, _)
            | Write(it, _)
            | CheckOut(it, _)
            | Release(it) => Some(it),
            _ => None,
        }
    }

    pub fn carry_out(self, cx: &mut Command<'_>) -> Result<()> {
        use Deed::*;
        let none = IssueChange::default;
        match self {
            File { parent, assignee, in_project } => file(cx, parent, assignee, in_project),
            Move(it, status) => edit(cx, it, IssueChange { status: Some(status), ..none() }),
            Finish(it) => {
                let reviews = issue::get(cx, it)?.issue.is_under_review();
                issue::finish(cx, it, reviews.then(|| "Good".to_owned())).map(drop)
            }
            Assign(it, party) => edit(cx, it, assignment(party)),
            Start(it, agent) => edit(
                cx,
                it,
                IssueChange {
                    status: Some(IssueStatus::Todo),
                    ..assignment(Some(Party::Agent(agent)))
                },
            ),
            Reparent(it, parent) => edit(cx, it, IssueChange { parent_id: Some(parent), ..none() }),
            Prioritize(it) => {
                edit(cx, it, IssueChange { priority: Some(Priority::Critical), ..none() })
            }
            BlockOn(it, other) => blocker::block_on(cx, it, vec![other], None).map(drop),
            DropBlocker(it, other) => blocker::drop_one(cx, it, other).map(drop),
            Ask(it, owner) => {
                let unblock_descriptor =
                    Some(Some(Unblock { owner, action: "Which colour?".to_owned() }));
                edit(
                    cx,
                    it,
                    IssueChange {
                        status: Some(IssueStatus::Blocked),
                        unblock_descriptor,
                        ..none()
                    },
                )
            }
            Monitor(it, next_check_at) => {
                let request = MonitorRequest { next_check_at, details: Default::default() };
                edit(cx, it, IssueChange { monitor: Some(Some(request)), ..none() })
            }
            Write(it, number) => {
                document::put(cx, it, &format!("note-{number}"), Default::default()).map(drop)
            }
            Comment { issue, mention, reopen, interrupt } => {
                let body = mention
                    .map_or("Any news?".to_owned(), |agent| format!("[@You](agent://{agent})"));
                comment::add(
                    cx,
                    issue,
                    NewComment { body, reopen, interrupt, client_request_id: None },
                )
                .map(drop)
            }
            CheckOut(it, agent) => checkout::check_out(cx, it, agent, &STATUSES).map(drop),
            Release(it) => checkout::release(cx, it).map(drop),
            ForceRelease(it, clear) => checkout::force_release(cx, it, clear).map(drop),
            Wake(agent, issue_id) => {
                wakeup::request(cx, agent, WakeRequest { issue_id, ..Default::default() }).map(drop)
            }
            Stop(it) => halt::stop(cx, it).map(drop),
            Resume(it) => halt::resume(cx, it).map(drop),
            Retry(it) => halt::retry(cx, it).map(drop),
            Merge(it) => delivery::merge(cx, it).map(drop),
            LeaveNode(it) => bulldog_control::node::stay::give_up(cx, it).map(drop),
            RequestChanges(it) => {
                delivery::request_changes(cx, it, Some("Again".to_owned()), Vec::new()).map(drop)
            }
            CleanUp(it) => worktree::ask_for_clean_up(cx, it).map(drop),
            Cancel(it) => run::cancel(cx, it).map(drop),
            HoldTree(it, mode) => tree_hold::create(cx, it, mode, None).map(drop),
            RestoreTree(it) => tree_hold::release_all(cx, it, TreeHoldMode::Cancel).map(drop),
            ReleaseHold(it, hold) => tree_hold::release(cx, it, hold).map(drop),
            Pause(agent) => standing::pause(cx, agent).map(drop),
            Unpause(agent) => standing::resume(cx, agent).map(drop),
            Terminate(agent) => standing::terminate(cx, agent).map(drop),
            Reconfigure(agent, seconds) => {
                let adapter_settings = json!({"graceSec": seconds}).as_object().unwrap().clone();
                config::update(cx, agent, AgentChange { adapter_settings, ..Default::default() })
                    .map(drop)
            }
            TakeWakeups(agent, on) => config::update(
                cx,
                agent,
                AgentChange { wake_on_demand: Some(on), ..Default::default() },
            )
            .map(drop),
            SetCompany(status) => company::update(
                cx,
                cx.company_id(),
                CompanyChange { status: Some(status), ..Default::default() },
            )
            .map(drop),
            LiftOutage(it) => outage::lift(cx, it).map(drop),
            Govern(act) => act.carry_out(cx),
            Routine(errand) => errand.carry_out(cx),
        }
    }
}

pub const STATUSES: [IssueStatus; 7] = {
    use IssueStatus::*;
    [Backlog, Todo, InProgress, InReview, Blocked, Done, Cancelled]
};

fn edit(cx: &mut Command<'_>, id: IssueId, change: IssueChange) -> Result<()> {
    issue::update(cx, id, IssueUpdate { change, ..IssueUpdate::default() }).map(drop)
}

fn assignment(party: Option<Party>) -> IssueChange {
    let (agent, user) = match party {
        Some(Party::Agent(agent)) => (Some(agent), None),
        Some(Party::Person(user)) => (None, Some(user)),
        None => (None, None),
    };
    IssueChange {
        assignee_agent_id: Some(agent),
        assignee_user_id: Some(user),
        ..IssueChange::default()
    }
}

fn file(
    cx: &mut Command<'_>,
    parent: Option<IssueId>,
    assignee: Option<AgentId>,
    in_project: bool,
) -> Result<()> {
    let project = project::list(cx, Page::first(1))?.items.pop().filter(|_| in_project);
    let change = IssueChange {
        title: Some("Work".to_owned()),
        parent_id: Some(parent),
        project_id: Some(project.map(|view| view.project.id)),
        ..assignment(assignee.map(Party::Agent))
    };
    issue::create(cx, change, None).map(drop)
}

impl Simulation {
    /// The first agent is never terminated, so that the morning has someone to give work to.
    pub(super) fn found_company(&mut self) {
        // Nothing touches the folder, but a node takes a first run at once only if it has it.
        let (cwd, repo_url) = match self.one_in(2) {
            true => (Some("/usr".to_owned()), None),
            false => (None, Some("https://example.test/shared.git".to_owned())),
        };
        let folder =
            WorkspaceChange { cwd: Some(cwd), repo_url: Some(repo_url), ..Default::default() };
        let named = ProjectChange {
            name: Some("Shared".to_owned()),
            policy: Some(self.any_policy()),
            ..Default::default()
        };
        self.rig.board(|cx| project::create(cx, named, Some(folder)));
        for name in ["Ada", "Bo", "Cy"] {
            let change = AgentChange {
                name: Some(name.to_owned()),
                reports_to: Some(self.agents.last().copied().filter(|_| self.one_in(2))),
                adapter_kind: Some(self.any(&[AdapterKind::Process, AdapterKind::ClaudeLocal])),
                fallbacks: self
                    .one_in(3)
                    .then(|| vec![Written { kind: AdapterKind::CodexLocal, ..Default::default() }]),
                max_concurrent_runs: Some(self.dice.random_range(1..4)),
                timer_enabled: Some(self.one_in(4)),
                interval_sec: Some(15),
                on_success: self.one_in(5).then(|| self.any(&[OnSuccess::Done, OnSuccess::Review])),
                ..AgentChange::default()
            };
            self.agents.push(self.rig.hire(change));
        }
        for _ in 0..2 {
            let deed = Deed::File {
                parent: None,
                assignee: Some(self.any_agent()),
                in_project: self.one_in(2),
            };
            self.person_does(deed);
            self.check();
        }
    }

    pub(super) fn stop_timers(&mut self) {
        for view in self.rig.read(|q| agent::list(q, Page::ALL)).items {
            let change = AgentChange { timer_enabled: Some(false), ..AgentChange::default() };
            self.rig.board(move |cx| config::update(cx, view.agent.id, change));
        }
    }

    fn person_does(&mut self, deed: Deed) -> bool {
        let command = deed.clone();
        let answer = self.rig.attempt(Credential::Operator, |cx| command.carry_out(cx));
        self.tell(format_args!("a person: {deed:?}"), &answer);
        answer.is_ok()
    }

    pub(super) fn person_acts(&mut self) {
        let (issue, other, agent) = (self.any_issue(), self.any_issue(), self.any_agent());
        let deed = match self.dice.random_range(0..62) {
            0..7 => self.filing(other),
            7..12 => {
                let (mention, reopen, interrupt) =
                    (self.one_in(4).then_some(agent), self.one_in(2), self.one_in(6));
                Deed::Comment { issue, mention, reopen, interrupt }
            }
            12..16 => Deed::Move(issue, self.any(&STATUSES)),
            16..19 => Deed::Assign(issue, self.any_party()),
            19..23 => Deed::BlockOn(issue, other),
            23 => Deed::DropBlocker(issue, other),
            24 => Deed::Reparent(issue, (!self.one_in(3)).then_some(other)),
            25 => Deed::Ask(issue, self.any_party()),
            26 => Deed::CheckOut(issue, agent),
            27 => Deed::ForceRelease(issue, self.one_in(2)),
            28..30 => Deed::Wake(agent, self.one_in(2).then_some(issue)),
            30 => Deed::Stop(issue),
            31 => Deed::Resume(issue),
            32 => Deed::Retry(issue),
            33 => self.any_live_run().map_or(Deed::Release(issue), Deed::Cancel),
            34 => Deed::HoldTree(issue, self.any(&[TreeHoldMode::Pause, TreeHoldMode::Cancel])),
            35 => Deed::RestoreTree(issue),
            36 if agent != self.agents[0] && self.one_in(2) => Deed::Terminate(agent),
            36 => Deed::Pause(agent),
            37 => Deed::Reconfigure(agent, self.dice.random_range(1..100)),
            38 => Deed::TakeWakeups(agent, self.one_in(2)),
            39 if self.one_in(2) => Deed::SetCompany(CompanyStatus::Paused),
            40 => Deed::Merge(issue),
            41 => Deed::RequestChanges(issue),
            42 => Deed::CleanUp(issue),
            43..52 => self.governing(issue, true),
            52..58 => self.scheduling(issue, None),
            _ => {
                self.apply_a_remedy();
                return;
            }
        };
        self.person_does(deed);
    }

    pub(super) fn filing(&mut self, parent: IssueId) -> Deed {
        if self.issues.len() >= ISSUES_MAX {
            return Deed::Prioritize(parent);
        }
        let assignee = (!self.one_in(6)).then(|| self.any_agent());
        Deed::File {
            parent: self.one_in(2).then_some(parent),
            assignee,
            in_project: self.one_in(2),
        }
    }

    pub(super) fn any_party(&mut self) -> Option<Party> {
        match self.dice.random_range(0..6) {
            0 => None,
            1 => Some(Party::Person(UserId::operator())),
            _ => Some(Party::Agent(self.any_agent())),
        }
    }

    pub(super) fn soon(&mut self) -> Timestamp {
        self.rig.control.now() + Duration::from_secs(self.dice.random_range(0..60))
    }

    fn any_live_run(&mut self) -> Option<RunId> {
        let live = RunFilter { live: true, ..RunFilter::default() };
        let runs = self.rig.read(move |q| run::list(q, &live, Page::ALL)).items;
        let ids: Vec<_> = runs.iter().map(|view| view.run.id).collect();
        (!ids.is_empty()).then(|| self.any(&ids))
    }

    /// Applies any remedy of any open issue, which must be accepted. False if none is open.
    pub(super) fn apply_a_remedy(&mut self) -> bool {
        let paths: Vec<_> = self.issues.iter().filter_map(|view| view.next_path.clone()).collect();
        if paths.is_empty() {
            return false;
        }
        let path = &paths[self.dice.random_range(0..paths.len())];
        assert!(!path.remedies.is_empty(), "no remedy for: {}", path.summary);
        let named = path.root.is_some() || path.responsible != Responsible::Nobody;
        assert!(path.kind != PathKind::Waiting || named, "no end to the wait: {}", path.summary);
        let deed = match path.remedies[self.dice.random_range(0..path.remedies.len())].clone() {
            Remedy::Stop(it) => Deed::Stop(it.id),
            Remedy::Resume(it) | Remedy::ConfirmStop(it) => Deed::Resume(it.id),
            Remedy::Retry(it) => Deed::Retry(it.id),
            Remedy::Prioritize(it) => Deed::Prioritize(it.id),
            Remedy::Reply(it) => {
                Deed::Comment { issue: it.id, mention: None, reopen: false, interrupt: false }
            }
            Remedy::Finish(it) => Deed::Finish(it.id),
            Remedy::Merge(it) => Deed::Merge(it.id),
            Remedy::Move(it) => Deed::LeaveNode(it.id),
            Remedy::Start(it) => Deed::Move(it.id, IssueStatus::Todo),
            Remedy::Assign(it) if self.view(it.id).issue.is_under_review() => {
                Deed::Assign(it.id, Some(Party::Person(UserId::operator())))
            }
            Remedy::Assign(it) => Deed::Start(it.id, self.agents[0]),
            Remedy::DropBlocker { issue, blocker } => Deed::DropBlocker(issue.id, blocker.id),
            Remedy::ReleaseHold { root, hold } => Deed::ReleaseHold(root.id, hold),
            Remedy::ResumeAgent { agent, .. } => Deed::Unpause(agent),
            Remedy::AllowWakeups { agent, .. } => Deed::TakeWakeups(agent, true),
            Remedy::ResumeCompany => Deed::SetCompany(CompanyStatus::Active),
            Remedy::LiftOutage(outage) => Deed::LiftOutage(outage),
            Remedy::RaiseBudget { budget, to } => Deed::Govern(Act::RaiseBudget(budget, to.0)),
            Remedy::Approve(it) => Deed::Govern(Act::Rule(it, Ruling::Approve)),
            Remedy::Reject(it) => Deed::Govern(Act::Rule(it, Ruling::Reject)),
            Remedy::Answer { interaction, .. } | Remedy::Accept { interaction, .. } => {
                Deed::Govern(Act::Respond(interaction, Response::Give(Default::default())))
            }
            Remedy::Decline { interaction, .. } => {
                Deed::Govern(Act::Respond(interaction, Response::Reject { reason: None }))
            }
            Remedy::ApproveWork(it) => Deed::Govern(Act::Judge(it.id, IssueStatus::Done)),
            Remedy::SendBack(it) => Deed::Govern(Act::Judge(it.id, IssueStatus::InProgress)),
        };
        assert!(self.person_does(deed), "a remedy was refused for: {}", path.summary);
        true
    }
}
