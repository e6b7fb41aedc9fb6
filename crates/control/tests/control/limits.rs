//! Ways round a hold or a limit, each of which must be closed.

use std::time::Duration;

use bulldog_control::agent::config::{self, AgentChange};
use bulldog_control::comment::{self, NewComment};
use bulldog_control::issue::{self, IssueChange, IssueUpdate};
use bulldog_control::wakeup::{self, WakeRequest};
use bulldog_control::{World, checkout, dispatch, halt, timeline, tree_hold};
use bulldog_model::adapter::AdapterKind;
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::hold::TreeHoldMode;
use bulldog_model::id::{AgentId, IssueId};
use bulldog_model::issue::{IssueStatus, Party, Unblock};
use bulldog_model::{path::PathKind, refusal::Refusal, spool::Ending, spool::Report};

use crate::lifecycle::Started;
use crate::rig::{Rig, bearer};

impl Rig {
    fn edit_as(&self, run: &Started, id: IssueId, change: IssueChange) -> Result<(), Refusal> {
        let update = IssueUpdate { change, ..IssueUpdate::default() };
        self.attempt(bearer(&run.token), move |cx| issue::update(cx, id, update).map(drop))
    }

    fn path(&self, issue: IssueId) -> PathKind {
        self.issue(issue).next_path.unwrap().kind
    }

    fn wait_out_timers(&self) {
        self.world.advance(Duration::from_secs(7200));
        for (_, due) in self.agenda().due {
            self.system(move |cx| dispatch::fire(cx, due));
        }
    }

    fn on_timer_only(&self, kind: AdapterKind) -> AgentId {
        self.hire(AgentChange {
            name: Some("Ada".to_owned()),
            adapter_kind: Some(kind),
            wake_on_demand: Some(false),
            ..timer()
        })
    }
}

fn timer() -> AgentChange {
    AgentChange { timer_enabled: Some(true), interval_sec: Some(1), ..AgentChange::default() }
}

fn status(status: IssueStatus) -> IssueChange {
    IssueChange { status: Some(status), ..IssueChange::default() }
}

fn crash() -> Ending {
    Ending::Failed(Failure::new(FailureKind::Crash, "It fell over"))
}

fn question(agent: AgentId) -> IssueChange {
    let unblock = Unblock { owner: Some(Party::Agent(agent)), action: "Which twine?".to_owned() };
    IssueChange { unblock_descriptor: Some(Some(unblock)), ..status(IssueStatus::Blocked) }
}

#[test]
fn an_agent_can_neither_close_a_stopped_issue_nor_move_one_out_of_a_hold() {
    let rig = Rig::new();
    rig.assign("Mend the net", Some(rig.agent("Ada")));
    let run = rig.next_run();
    let (root, child) = (rig.assign("Refit", None), rig.assign("Tar the hull", None));
    let under = |parent| IssueChange { parent_id: Some(parent), ..IssueChange::default() };
    rig.edit_as(&run, child, under(Some(root))).unwrap();
    rig.board(move |cx| tree_hold::create(cx, root, TreeHoldMode::Pause, None));
    rig.board(move |cx| halt::stop(cx, root));

    assert_eq!(
        rig.edit_as(&run, root, status(IssueStatus::Done)).unwrap_err().code(),
        "issue_halted"
    );
    assert_eq!(rig.edit_as(&run, child, under(None)).unwrap_err().code(), "pause_hold");
}

#[test]
fn a_chain_through_runs_with_no_issue_meets_the_limit_on_depth() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let mut last = rig.assign("Mend the net", Some(ada));
    for _ in 0..rig.control.config().limits.delegation_depth {
        if rig.path(last) == PathKind::Escalated {
            return rig.assert_invariants();
        }
        let run = rig.next_run();
        rig.edit_as(&run, last, status(IssueStatus::Done)).unwrap();
        rig.attempt(bearer(&run.token), move |cx| wakeup::request(cx, ada, WakeRequest::default()))
            .unwrap();
        rig.end(run.run.id, Ending::Completed, true);

        let run = rig.next_run();
        let more = IssueChange {
            title: Some("More".to_owned()),
            assignee_agent_id: Some(Some(ada)),
            ..IssueChange::default()
        };
        last = rig
            .attempt(bearer(&run.token), |cx| issue::create(cx, more, None))
            .unwrap()
            .value
            .issue
            .id;
        rig.end(run.run.id, Ending::Completed, true);
    }
    panic!("the chain went on");
}

#[test]
fn an_agent_cannot_put_a_hire_on_a_timer() {
    let rig = Rig::new();
    rig.assign("Mend the net", Some(rig.agent("Ada")));
    let hire = AgentChange { name: Some("Bo".to_owned()), ..timer() };
    let answer = rig.attempt(bearer(&rig.next_run().token), |cx| config::create(cx, hire));
    assert_eq!(answer.unwrap_err().code(), "board_only");
}

#[test]
fn a_timer_moves_on_from_an_issue_that_it_has_failed_to_the_next() {
    let rig = Rig::new();
    let ada = rig.on_timer_only(AdapterKind::ClaudeLocal);
    let issues = [rig.assign("Mend the net", Some(ada)), rig.assign("Tar the hull", Some(ada))];
    for _ in 0..6 {
        rig.wait_out_timers();
        rig.end(rig.next_run().run.id, crash(), false);
    }
    assert_eq!(issues.map(|issue| rig.path(issue)), [PathKind::Escalated; 2]);
    rig.assert_invariants();
}

#[test]
fn a_script_that_checks_out_on_its_timer_and_fails_is_escalated() {
    let rig = Rig::new();
    let ada = rig.on_timer_only(AdapterKind::Process);
    let issue = rig.assign("Mend the net", Some(ada));
    for _ in 0..3 {
        rig.wait_out_timers();
        let run = rig.next_run();
        let open = [IssueStatus::Todo, IssueStatus::InProgress];
        rig.attempt(bearer(&run.token), move |cx| checkout::check_out(cx, issue, ada, &open))
            .unwrap();
        rig.end(run.run.id, crash(), true);
    }
    assert_eq!(rig.path(issue), PathKind::Escalated);
}

#[test]
fn an_answer_outlives_a_run_that_crashes_on_it() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let issue = rig.assign("Mend the net", Some(ada));
    let asking = rig.next_run();
    rig.edit_as(&asking, issue, question(ada)).unwrap();
    rig.end(asking.run.id, Ending::Completed, true);

    let answer = rig.say(issue, "The green one");
    rig.end(rig.next_run().run.id, crash(), true);
    rig.wait_out_timers();

    assert_eq!(rig.next_run().brief.comment_ids(), [answer]);
}

#[test]
fn restoring_a_cancelled_tree_gives_back_its_stops_and_questions() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let issue = rig.assign("Mend the net", Some(ada));
    let run = rig.next_run();
    rig.edit_as(&run, issue, question(ada)).unwrap();
    rig.end(run.run.id, Ending::Completed, true);
    let before = rig.board(move |cx| halt::stop(cx, issue)).issue;

    rig.board(move |cx| tree_hold::create(cx, issue, TreeHoldMode::Cancel, None));
    rig.board(move |cx| tree_hold::release_all(cx, issue, TreeHoldMode::Cancel));

    let after = rig.issue(issue).issue;
    assert_eq!(
        (after.status, after.halt, after.unblock),
        (before.status, before.halt, before.unblock)
    );
    assert_eq!(rig.claim(), []);
}

#[test]
fn a_resumed_session_is_shown_what_was_said_while_another_had_the_issue() {
    let rig = Rig::new();
    let (ada, bo) = (rig.agent("Ada"), rig.agent("Bo"));
    let issue = rig.assign("Mend the net", Some(ada));
    let pass_to = |run: Started, agent, words: &str| {
        let new = NewComment { body: words.to_owned(), ..NewComment::default() };
        rig.attempt(bearer(&run.token), move |cx| comment::add(cx, issue, new)).unwrap();
        rig.edit_as(
            &run,
            issue,
            IssueChange { assignee_agent_id: Some(Some(agent)), ..IssueChange::default() },
        )
        .unwrap();
        rig.report(run.run.id, &[Report::Session { id: "session".to_owned() }], 1);
        rig.end(run.run.id, Ending::Completed, true);
    };
    pass_to(rig.next_run(), bo, "Please review");
    pass_to(rig.next_run(), ada, "Tighten the knots");

    let brief = rig.next_run().brief;
    let said: Vec<_> =
        brief.task.unwrap().earlier_comments.into_iter().map(|it| it.body.text).collect();
    assert_eq!((brief.resumed, said), (true, vec!["Tighten the knots".to_owned()]));
}

#[test]
fn an_interrupted_issue_keeps_its_place_in_the_queue() {
    let rig = Rig::new();
    let ada = rig.hire(AgentChange {
        name: Some("Ada".to_owned()),
        max_concurrent_runs: Some(1),
        ..AgentChange::default()
    });
    let issue = rig.assign("Mend the net", Some(ada));
    let run = rig.next_run().run.id;
    rig.world.advance(Duration::from_secs(1));
    rig.assign("Tar the hull", Some(ada));

    let new = NewComment { body: "Use green".to_owned(), interrupt: true, ..NewComment::default() };
    rig.board(move |cx| comment::add(cx, issue, new));
    rig.end(run, Ending::Stopped, true);

    assert_eq!(rig.next_run().run.issue_id, Some(issue));
}

#[test]
fn done_waits_for_open_children_and_keeps_a_parting_mention() {
    let rig = Rig::new();
    let (ada, bo) = (rig.agent("Ada"), rig.agent("Bo"));
    let (issue, child) = (rig.assign("Mend the net", Some(ada)), rig.assign("Buy twine", None));
    let run = rig.next_run();
    let finish = || rig.attempt(bearer(&run.token), move |cx| issue::finish(cx, issue, None));
    rig.edit_as(
        &run,
        child,
        IssueChange { parent_id: Some(Some(issue)), ..IssueChange::default() },
    )
    .unwrap();
    assert_eq!(finish().unwrap_err().code(), "open_children");

    rig.edit_as(&run, child, status(IssueStatus::Cancelled)).unwrap();
    let new =
        NewComment { body: format!("[@Bo](agent://{bo}) have a look"), ..NewComment::default() };
    rig.attempt(bearer(&run.token), move |cx| comment::add(cx, issue, new)).unwrap();
    finish().unwrap();
    rig.end(run.run.id, Ending::Completed, true);

    assert_eq!(rig.next_run().run.agent_id, bo);
}

#[test]
fn a_coding_tool_with_only_waiting_work_is_never_started_by_its_timer() {
    let rig = Rig::new();
    let kind = Some(AdapterKind::ClaudeLocal);
    let ada = rig.hire(AgentChange { name: Some("Ada".to_owned()), adapter_kind: kind, ..timer() });
    let issue = rig.assign("Mend the net", Some(ada));
    let run = rig.next_run();
    rig.edit_as(&run, issue, question(ada)).unwrap();
    rig.end(run.run.id, Ending::Completed, true);

    for _ in 0..50 {
        rig.wait_out_timers();
        assert_eq!(rig.claim(), []);
    }
    rig.say(issue, "The green one");
    assert_eq!(rig.claim().len(), 1);
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn the_timeline_holds_only_so_many_runs_and_waits() {
    let (runs, waits) = (500, 200);
    let row =
        format!("| The timeline | The last {runs} runs, and {waits} each of past and present");
    assert!(include_str!("../../../../docs/limits.md").contains(&row));
    let rig = Rig::new();
    let (ada, from) = (rig.agent("Ada"), rig.world.now());
    let shown = || rig.read(move |q| timeline::since(q, from));
    let queue = || {
        let issue = rig.assign("Mend the net", Some(ada));
        rig.world.advance(Duration::from_secs(5));
        issue
    };

    for count in 1..=runs + 1 {
        let (issue, run) = (queue(), rig.next_run());
        rig.edit_as(&run, issue, status(IssueStatus::Done)).unwrap();
        rig.end(run.run.id, Ending::Completed, true);
        if [waits, waits + 1, runs, runs + 1].contains(&count) {
            let it = shown();
            let want = (count.min(runs), count > runs, waits);
            assert_eq!((it.runs.len(), it.is_cut, it.waits.len()), want);
        }
    }
    for count in 1..=waits + 1 {
        queue();
        assert!(count < waits || shown().waits.len() == 2 * waits, "{count}");
    }
}
