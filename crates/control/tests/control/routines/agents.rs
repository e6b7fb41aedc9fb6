//! What agents may do with routines, and what becomes of a routine whose agent goes.

use bulldog_control::agent::{config::AgentChange, standing};
use bulldog_control::budget::{self, BudgetChange};
use bulldog_control::routine::{fire, trigger};
use bulldog_model::routine::RoutineStatus;
use bulldog_model::{budget::BudgetScope, refusal::Refusal, spool::Ending, usage::Micros};

use super::*;
use crate::rig::bearer;

#[test]
fn an_agent_manages_only_its_own_routines_and_undoes_no_persons_choice() {
    let rig = Rig::new();
    let (ada, bob) = (rig.agent("Ada"), rig.agent("Bob"));
    let (own, other) = (rig.hourly(sweep(ada)), rig.hourly(sweep(bob)));
    rig.assign("Work", Some(ada));
    let as_ada = bearer(&rig.next_run().token);
    let update = |id, change| {
        rig.attempt(as_ada.clone(), move |cx| routine::update(cx, id, change).map(drop))
    };
    let add =
        |change| rig.attempt(as_ada.clone(), move |cx| trigger::add(cx, own, change).map(drop));
    let run = |id| rig.attempt(as_ada.clone(), move |cx| fire::run(cx, id, Default::default()));
    let status = |status| RoutineChange { status: Some(status), ..RoutineChange::default() };
    let env = Some([("KEY", "value")].into_iter().collect());
    let webhook = TriggerChange { kind: Some(TriggerKind::Webhook), ..Default::default() };

    for (answer, code) in [
        (
            rig.attempt(as_ada.clone(), move |cx| {
                routine::create(cx, sweep(bob), vec![]).map(drop)
            }),
            "not_permitted",
        ),
        (update(other, sweep(ada)), "not_permitted"),
        (update(own, sweep(bob)), "not_permitted"),
        (run(other).map(drop), "not_permitted"),
        (update(own, RoutineChange { env, ..Default::default() }), "board_only"),
        (add(webhook), "board_only"),
        (add(schedule("0,5 9 * * *", "UTC")), "broken_rule"),
        (rig.attempt(as_ada.clone(), move |cx| routine::delete(cx, own).map(drop)), "board_only"),
    ] {
        assert_eq!(answer.map_err(|refusal| refusal.code()), Err(code));
    }

    add(schedule("*/15 * * * *", "UTC")).unwrap();
    update(own, status(RoutineStatus::Paused)).unwrap();
    update(own, status(RoutineStatus::Active)).unwrap();
    let pause = status(RoutineStatus::Paused);
    rig.board(move |cx| routine::update(cx, own, pause));
    assert!(matches!(update(own, status(RoutineStatus::Active)), Err(Refusal::BoardOnly(_))));
    assert!(matches!(run(own), Err(Refusal::BoardOnly(_))));
}

#[test]
fn a_chain_of_routines_that_set_up_routines_ends_at_the_limit_on_delegation() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let mut issue = rig.assign("Work", Some(ada));

    for depth in 1..=rig.control.config().limits.delegation_depth + 1 {
        let started = rig.next_run();
        let pass_on = move |cx: &mut bulldog_control::Command<'_>| {
            let made = routine::create(cx, sweep(ada), vec![schedule(HOURLY, "UTC")])?;
            issue::finish(cx, issue, None).map(|_| made.routine.id)
        };
        let id = rig.attempt(bearer(&started.token), pass_on).unwrap();
        rig.end(started.run.id, Ending::Completed, true);
        rig.hours_pass(1);
        let filed = rig.issues_of(id).remove(0);
        assert_eq!(filed.tally.delegation_depth, depth);
        issue = filed.id;
        rig.board(move |cx| routine::delete(cx, id));
    }

    assert!(rig.issue(issue).issue.escalation().is_some());
    assert_eq!(rig.claim(), []);
}

#[test]
fn an_agent_takes_no_work_out_from_under_a_budget() {
    let rig = Rig::new();
    let ada = rig.agent("Ada");
    let capped = rig.assign("Capped", Some(ada));
    let cap = BudgetChange::monthly(BudgetScope::Issue, capped.0, Micros(1_000_000));
    rig.board(move |cx| budget::put(cx, cap));
    let (outside, as_ada) = (rig.hourly(sweep(ada)), bearer(&rig.next_run().token));
    let under = move |parent| RoutineChange { parent_issue_id: Some(parent), ..sweep(ada) };
    let create = |parent| {
        rig.attempt(as_ada.clone(), move |cx| routine::create(cx, under(parent), Vec::new()))
    };

    let inside = create(Some(capped)).unwrap().routine.id;

    for answer in [
        create(None).map(drop),
        rig.attempt(as_ada.clone(), move |cx| routine::update(cx, inside, under(None)).map(drop)),
        rig.attempt(as_ada.clone(), move |cx| fire::run(cx, outside, Default::default()).map(drop)),
    ] {
        assert!(answer.unwrap_err().to_string().contains("out from under a budget"));
    }
}

#[test]
fn a_terminated_agents_routines_pass_to_its_manager_or_are_paused() {
    let rig = Rig::new();
    let boss = rig.agent("Boss");
    let (name, reports_to) = (Some("Ada".to_owned()), Some(Some(boss)));
    let ada = rig.hire(AgentChange { name, reports_to, ..AgentChange::default() });
    let id = rig.hourly(sweep(ada));

    rig.board(move |cx| standing::terminate(cx, ada));
    rig.hours_pass(1);
    assert_eq!(rig.issues_of(id)[0].assignee_agent_id, Some(boss));
    rig.board(move |cx| standing::terminate(cx, boss));

    let RoutineView { routine, obstacle, .. } = rig.routine(id);
    assert_eq!((routine.status, &*obstacle.unwrap()), (RoutineStatus::Paused, "It has no agent."));
    assert_eq!(rig.agenda().next_due, None);
    rig.assert_invariants();
}
