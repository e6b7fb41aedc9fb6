//! Moments in a run's life that are too short to hit from outside.

use bulldog_control::agent::config::{self, AgentChange};
use bulldog_control::comment::{self, NewComment};
use bulldog_control::lifecycle::{self, Prepared, Turn};
use bulldog_control::{World, agent, run};
use bulldog_model::adapter::AdapterKind;
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::id::{IssueId, RunId};
use bulldog_model::spool::{Ending, Report, RunResult};
use bulldog_model::usage::{Micros, Usage};
use bulldog_model::{brief::Brief, run::Run, run::RunStatus};
use serde_json::json;

use crate::rig::Rig;

/// An agent's run, ready to be launched.
pub struct Started {
    pub run: Run,
    pub token: String,
    pub brief: Brief,
    pub session: Option<String>,
}

impl Rig {
    pub fn prepare(&self, run: RunId) -> Option<Prepared> {
        self.system(move |cx| lifecycle::prepare(cx, run))
    }

    pub fn next_run(&self) -> Started {
        let [run] = &self.claim()[..] else { panic!("not exactly one run could start") };
        let Prepared { run, turn, .. } = self.prepare(run.id).unwrap();
        let Turn { token, brief, session, .. } = turn.unwrap();
        Started { run, token, brief, session }
    }

    pub fn report(&self, run: RunId, reports: &[Report], offset: u64) {
        let reports = reports.to_vec();
        self.system(move |cx| lifecycle::report(cx, run, reports, offset));
    }

    pub fn end(&self, run: RunId, ending: Ending, briefed: bool) {
        let result = RunResult { briefed, ..RunResult::unheard(ending, self.world.now()) };
        self.system(move |cx| lifecycle::finalize(cx, run, result, None));
    }

    pub fn say(&self, issue: IssueId, body: &str) -> bulldog_model::id::CommentId {
        let new = NewComment { body: body.to_owned(), ..NewComment::default() };
        self.board(move |cx| comment::add(cx, issue, new)).value.id
    }
}

fn settings(value: serde_json::Value) -> AgentChange {
    AgentChange { adapter_settings: value.as_object().unwrap().clone(), ..AgentChange::default() }
}

#[test]
fn a_run_whose_adapter_changed_after_the_claim_never_starts_and_loses_no_wakeup() {
    let new_type =
        AgentChange { adapter_kind: Some(AdapterKind::ClaudeLocal), ..AgentChange::default() };
    for change in [settings(json!({"command": "other"})), new_type] {
        let rig = Rig::new();
        let ada = rig.agent("Ada");
        let issue = rig.assign("Mend the net", Some(ada));
        let remark = rig.say(issue, "Use the green twine");
        let first = rig.claim()[0].id;

        rig.board(move |cx| config::update(cx, ada, change));
        assert!(rig.prepare(first).is_none());

        let failed = rig.read(move |q| run::get(q, first)).run;
        assert_eq!(failed.status, RunStatus::Failed);
        assert_eq!(failed.failure().unwrap().kind, FailureKind::AdapterMismatch);
        let second = rig.next_run();
        assert_eq!((second.run.retry_of, second.brief.comment_ids()), (Some(first), vec![remark]));
        assert_eq!(rig.issue(issue).issue.tally.idle_runs, 0);
        rig.assert_invariants();
    }
}

#[test]
fn a_new_title_is_no_change_of_adapter() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    rig.assign("Mend the net", Some(ada));
    let run = rig.claim()[0].id;
    let change = AgentChange { title: Some(Some("Netmaker".to_owned())), ..AgentChange::default() };
    rig.board(move |cx| config::update(cx, ada, change));
    assert!(rig.prepare(run).is_some());
}

#[test]
fn a_run_that_is_cancelled_between_claim_and_launch_never_starts() {
    let rig = Rig::new();
    rig.assign("Mend the net", Some(rig.agent("Ada")));
    let run = rig.claim()[0].id;
    rig.board(move |cx| run::cancel(cx, run));
    assert!(rig.prepare(run).is_none());
    assert_eq!(rig.read(move |q| run::get(q, run)).run.status, RunStatus::Cancelled);
    assert_eq!(rig.claim(), []);
    rig.assert_invariants();
}

#[test]
fn replayed_reports_and_a_repeated_result_book_nothing_twice() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let issue = rig.assign("Mend the net", Some(ada));
    let run = rig.next_run().run.id;
    let so_far =
        |cost| Report::Usage(Usage { cost: Some(Micros(cost)), ..Usage::default() }.into());

    rig.report(run, &[so_far(100)], 10);
    rig.report(run, &[so_far(250)], 20);
    rig.report(run, &[so_far(100)], 10);
    rig.end(run, Ending::Completed, true);
    rig.end(run, Ending::Completed, true);

    assert_eq!(rig.read(move |q| agent::get(q, ada)).month.cost, Micros(250));
    assert_eq!(rig.issue(issue).issue.tally.idle_runs, 1);
    rig.assert_invariants();
}

#[test]
fn a_session_is_continued_until_it_proves_unusable_or_the_folder_changes() {
    let rig = Rig::new();
    let ada =
        rig.hire(AgentChange { name: Some("Ada".to_owned()), ..settings(json!({"cwd": "/one"})) });
    let issue = rig.assign("Mend the net", Some(ada));
    let work = |session: &str, ending| {
        rig.say(issue, "Go on");
        let Started { run, session: offered, .. } = rig.next_run();
        rig.report(run.id, &[Report::Session { id: session.to_owned() }], 1);
        rig.end(run.id, ending, true);
        offered
    };
    let unusable = Ending::Failed(Failure::new(FailureKind::SessionUnusable, "No such session"));

    assert_eq!(work("first", Ending::Completed), None);
    assert_eq!(work("stillborn", unusable).as_deref(), Some("first"));
    assert_eq!(work("second", Ending::Completed), None);
    assert_eq!(work("second", Ending::Completed).as_deref(), Some("second"));
    rig.board(move |cx| config::update(cx, ada, settings(json!({"cwd": "/two"}))));
    assert_eq!(work("third", Ending::Completed), None);
    rig.assert_invariants();
}
