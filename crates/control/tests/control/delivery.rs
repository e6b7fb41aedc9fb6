//! Deliveries whose surroundings change between two of their steps.

use bulldog_control::agent::config::AgentChange;
use bulldog_control::issue::{self, IssueChange, IssueUpdate};
use bulldog_control::lifecycle::{self, Prepared};
use bulldog_control::project::{self, ProjectChange, workspace::WorkspaceChange};
use bulldog_control::{checkout, delivery, halt};
use bulldog_model::delivery::{DeliveryPolicy, Job, Landing, Stage};
use bulldog_model::id::{AgentId, IssueId, ProjectId};
use bulldog_model::spool::{Ending, Report, RunResult};
use bulldog_model::worktree::{TreeState, WorkPolicy};
use bulldog_model::{issue::IssueStatus, path::PathKind};
use serde_json::json;

use crate::lifecycle::Started;
use crate::rig::{Rig, bearer};

struct Shop {
    rig: Rig,
    project: ProjectId,
    ada: AgentId,
}

const VERIFIED: Landing = Landing::Verified { has_changes: true };

impl Shop {
    fn new(delivery: DeliveryPolicy) -> Self {
        let rig = Rig::new();
        let policy = WorkPolicy { isolated: true, delivery, ..WorkPolicy::default() };
        let change = ProjectChange {
            name: Some("Shop".to_owned()),
            policy: Some(policy),
            ..Default::default()
        };
        let folder = WorkspaceChange { cwd: Some(Some("/shop".to_owned())), ..Default::default() };
        let project = rig.board(|cx| project::create(cx, change, Some(folder))).project.id;
        Self { project, ada: rig.agent("Ada"), rig }
    }

    fn file(&self, assignee: Option<AgentId>, parent: Option<IssueId>) -> IssueId {
        let change = IssueChange {
            title: Some("Work".to_owned()),
            assignee_agent_id: Some(assignee),
            project_id: Some(Some(self.project)),
            parent_id: Some(parent),
            ..IssueChange::default()
        };
        self.rig.board(|cx| issue::create(cx, change, None)).value.issue.id
    }

    fn start(&self) -> Started {
        let started = self.rig.next_run();
        let (branch, base, commit) = ("work".to_owned(), "main".to_owned(), "old".to_owned());
        self.rig.report(
            started.run.id,
            &[Report::Forked { branch, base, commit }, Report::Provisioned],
            1,
        );
        started
    }

    fn finish(&self, started: Started) {
        let issue = started.run.issue_id.unwrap();
        self.rig.attempt(bearer(&started.token), move |cx| issue::finish(cx, issue, None)).unwrap();
        self.conclude(started.run.id, None);
    }

    fn conclude(&self, run: bulldog_model::id::RunId, landing: Option<Landing>) {
        let tree = Some(TreeState { commit: Some("new".to_owned()), ..TreeState::default() });
        let ended = RunResult::unheard(Ending::Completed, self.rig.control.now());
        self.rig.system(move |cx| {
            lifecycle::finalize(cx, run, RunResult { landing, tree, briefed: true, ..ended }, None)
        });
    }

    /// Claims what can start, and prepares the issue's run among that.
    fn job(&self, issue: IssueId, job: Job) -> Option<Prepared> {
        let run = self.rig.claim().into_iter().find(|run| run.issue_id == Some(issue)).unwrap();
        assert_eq!(run.job, job);
        self.rig.prepare(run.id)
    }

    /// A parent that waits, and its child, verified and about to be merged into it.
    fn family(&self) -> (IssueId, IssueId) {
        let parent = self.file(Some(self.ada), None);
        let parents_run = self.start().run.id;
        let child = self.file(Some(self.ada), Some(parent));
        self.conclude(parents_run, None);
        self.finish(self.start());
        self.conclude(self.job(child, Job::Verify).unwrap().run.id, Some(VERIFIED));
        assert_eq!(self.stage(child), Stage::MergeIntoParent);
        (parent, child)
    }

    fn stage(&self, issue: IssueId) -> Stage {
        self.rig.issue(issue).issue.delivery.unwrap().stage
    }
}

#[test]
fn a_child_whose_parent_is_cancelled_reaches_the_base_only_on_a_persons_word() {
    for policy in [DeliveryPolicy::Review, DeliveryPolicy::Automatic] {
        let shop = Shop::new(policy);
        let (parent, child) = shop.family();
        let change = IssueChange { status: Some(IssueStatus::Cancelled), ..IssueChange::default() };
        shop.rig.board(move |cx| {
            issue::update(cx, parent, IssueUpdate { change, ..Default::default() })
        });

        assert!(shop.job(child, Job::Merge).is_none());
        shop.conclude(shop.job(child, Job::Verify).unwrap().run.id, Some(VERIFIED));

        assert_eq!(shop.stage(child), Stage::AwaitReview);
        shop.rig.assert_invariants();
    }
}

#[test]
fn a_merge_asked_for_during_a_clean_up_ends_done_if_the_work_was_merged_already() {
    let kept = Landing::Kept { why: "it is not merged".to_owned() };
    for (found, status) in [(Landing::Removed, IssueStatus::Done), (kept, IssueStatus::InReview)] {
        let shop = Shop::new(DeliveryPolicy::Review);
        let issue = shop.file(Some(shop.ada), None);
        shop.finish(shop.start());
        shop.conclude(shop.job(issue, Job::Verify).unwrap().run.id, Some(VERIFIED));
        let change = IssueChange { status: Some(IssueStatus::Done), ..IssueChange::default() };
        shop.rig.board(move |cx| {
            issue::update(cx, issue, IssueUpdate { change, ..Default::default() })
        });
        let clean_up = shop.job(issue, Job::CleanUp).unwrap().run.id;

        shop.rig.board(move |cx| delivery::merge(cx, issue));
        shop.conclude(clean_up, Some(found));

        assert_eq!(shop.rig.issue(issue).issue.status, status);
        let merges = shop.rig.claim().iter().filter(|run| run.job == Job::Merge).count();
        assert_eq!(merges, usize::from(status == IssueStatus::InReview));
        shop.rig.assert_invariants();
    }
}

#[test]
fn nothing_is_merged_into_a_worktree_that_a_person_has_taken_over() {
    let shop = Shop::new(DeliveryPolicy::Review);
    let (parent, child) = shop.family();
    shop.rig.board(move |cx| halt::take_over(cx, parent));

    assert!(shop.job(child, Job::Merge).is_none());

    let path = shop.rig.issue(child).next_path.unwrap();
    assert_eq!(path.kind, PathKind::WithPerson);
    assert!(
        path.summary.ends_with("a person is working in the worktree of ACM-1."),
        "{}",
        path.summary
    );
}

#[test]
fn a_comment_made_during_the_last_step_is_read_before_the_issue_closes() {
    let shop = Shop::new(DeliveryPolicy::Automatic);
    let issue = shop.file(Some(shop.ada), None);
    shop.finish(shop.start());
    shop.conclude(shop.job(issue, Job::Verify).unwrap().run.id, Some(VERIFIED));
    let merge = shop.job(issue, Job::Merge).unwrap().run.id;

    let remark = shop.rig.say(issue, "Wait, the label too");
    shop.conclude(
        merge,
        Some(Landing::Merged { into: "main".to_owned(), commit: "new".to_owned() }),
    );

    assert_eq!(shop.rig.next_run().brief.comment_ids(), [remark]);
    shop.rig.assert_invariants();
}

#[test]
fn a_merge_is_refused_while_the_agent_is_changing_what_was_reviewed() {
    let shop = Shop::new(DeliveryPolicy::Review);
    let issue = shop.file(Some(shop.ada), None);
    shop.finish(shop.start());
    shop.conclude(shop.job(issue, Job::Verify).unwrap().run.id, Some(VERIFIED));
    shop.rig.say(issue, "Why this way?");
    shop.rig.next_run();

    let answer = shop
        .rig
        .attempt(bulldog_control::Credential::Operator, move |cx| delivery::merge(cx, issue));
    assert_eq!(answer.unwrap_err().code(), "owned_by_live_run");
}

#[test]
fn a_run_cannot_check_out_an_issue_whose_worktree_it_is_not_in() {
    let shop = Shop::new(DeliveryPolicy::Review);
    let (ada, other) = (shop.ada, shop.file(None, None));
    shop.file(Some(ada), None);

    let answer = shop.rig.attempt(bearer(&shop.start().token), move |cx| {
        checkout::check_out(cx, other, ada, &[IssueStatus::Backlog])
    });
    assert_eq!(answer.unwrap_err().code(), "needs_own_run");
}

#[test]
fn a_confined_agents_work_is_verified_confined_whoever_declares_it_done() {
    let shop = Shop::new(DeliveryPolicy::Review);
    let adapter_settings = json!({"sandbox": true}).as_object().unwrap().clone();
    let confined = shop.rig.hire(AgentChange {
        name: Some("Bo".to_owned()),
        adapter_settings,
        ..Default::default()
    });
    let issue = shop.file(Some(confined), None);
    let started = shop.start();
    let change = IssueChange {
        assignee_agent_id: Some(Some(shop.ada)),
        status: Some(IssueStatus::Done),
        ..IssueChange::default()
    };
    let update = IssueUpdate { change, ..Default::default() };
    shop.rig.attempt(bearer(&started.token), move |cx| issue::update(cx, issue, update)).unwrap();
    shop.conclude(started.run.id, None);

    assert!(shop.job(issue, Job::Verify).unwrap().kit.policy.sandbox);
}

#[test]
fn merging_rejected_work_buys_one_more_check_and_no_run_of_the_agent() {
    let shop = Shop::new(DeliveryPolicy::Review);
    let issue = shop.file(Some(shop.ada), None);
    let failed = || {
        Some(Landing::CheckFailed { status: "exited with code 2".to_owned(), tail: String::new() })
    };
    for _ in 0..3 {
        shop.finish(shop.start());
        shop.conclude(shop.job(issue, Job::Verify).unwrap().run.id, failed());
    }

    shop.rig.board(move |cx| delivery::merge(cx, issue));
    shop.conclude(shop.job(issue, Job::Merge).unwrap().run.id, failed());

    let path = shop.rig.issue(issue).next_path.unwrap();
    assert_eq!((path.kind, shop.rig.claim()), (PathKind::Escalated, vec![]));
    assert!(path.summary.contains("the verify command exited with code 2"), "{}", path.summary);
}

#[test]
fn a_new_base_is_the_base_of_work_that_is_under_way() {
    let shop = Shop::new(DeliveryPolicy::Review);
    let (issue, project) = (shop.file(Some(shop.ada), None), shop.project);
    shop.start();

    let policy =
        WorkPolicy { isolated: true, base_ref: Some("trunk".to_owned()), ..WorkPolicy::default() };
    shop.rig.board(move |cx| {
        project::update(cx, project, ProjectChange { policy: Some(policy), ..Default::default() })
    });

    assert_eq!(shop.rig.issue(issue).worktree.unwrap().base.as_deref(), Some("trunk"));
}
