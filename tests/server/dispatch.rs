//! Who runs next: timers, priority and limits.

use jiff::SignedDuration;

use crate::harness::*;

fn every_second(skip_when_idle: Option<bool>) -> Value {
    let heartbeat =
        json!({"enabled": true, "intervalSec": 1, "skipTimerWhenNoActionableWork": skip_when_idle});
    json!({"runtimeConfig": {"heartbeat": heartbeat}})
}

/// Returns once another agent's one-second timer has fired a few times.
fn let_timers_tick(world: &World) {
    let clock = world.hire_script("Clock", "exit 0");
    clock.edit(every_second(None));
    wait_until("three ticks", || clock.starts() >= 3);
    clock.act("pause");
}

#[test]
fn a_timer_that_outpaces_its_agent_builds_no_backlog() {
    let world = World::start();
    let ada = world.hire_with("Ada", every_second(None));
    let slow = ada.next_run();

    let_timers_tick(&world);

    assert_eq!(ada.starts(), 1);
    assert!(ada.runs().items().len() <= 2, "at most one more is pending");
    ada.follow("exit 0");
    ada.edit(json!({"runtimeConfig": {"heartbeat": {"enabled": false}}}));
    slow.exit(0);
    world.let_dispatch_pass();
    assert!(ada.runs().items().len() <= 2);
}

#[test]
fn an_idle_timer_starts_a_script_but_not_a_coding_tool_unless_either_says_otherwise() {
    let world = World::start();
    let [idle, waiting, eager] = ["Idle", "Waiting", "Eager"].map(|it| world.hire_stand_in(it));
    let [script, thrifty] = ["Script", "Thrifty"].map(|it| world.hire(it));
    let blocker = world.file("Not yet");
    let blocked = json!({"assigneeAgentId": waiting.id, "blockedByIssueIds": [blocker.id]});
    world.file_with("Blocked", blocked);
    let choices = [
        (&idle, None),
        (&waiting, None),
        (&eager, Some(false)),
        (&script, None),
        (&thrifty, Some(true)),
    ];
    for (agent, skip_when_idle) in choices {
        agent.edit(every_second(skip_when_idle));
    }

    let_timers_tick(&world);

    for fired in [eager, script] {
        fired.next_run().read().assert_has(json!({"invocationSource": "timer"}));
    }
    assert_eq!([idle.starts(), waiting.starts(), thrifty.starts()], [0, 0, 0]);
    world.assign("Real work", &idle);
    assert_eq!(idle.next_run().reasons(), ["issue_assigned"]);
}

#[test]
fn the_most_urgent_issue_goes_first_and_the_rest_say_why_they_wait() {
    let world = World::start();
    let ada = world.hire_one_slot("Ada");
    let busy = world.assign("Keeps Ada busy", &ada);
    let live = ada.next_run();
    let [low, critical, high] = ["low", "critical", "high"].map(|priority| {
        world.file_with(priority, json!({"assigneeAgentId": ada.id, "priority": priority}))
    });

    low.next_path().assert_has(json!({"kind": "queued"}))["summary"].assert_says("Ada");
    ada.runs()[0]["gateReason"].assert_says("Ada");

    live.finish(&busy);
    for issue in [critical, high, low] {
        ada.next_run().finish(&issue).assert_has(json!({"issueId": issue.id}));
    }
}

#[test]
fn a_stream_of_urgent_work_delays_an_old_wakeup_only_for_a_bounded_time() {
    let world = World::with(&["BULLDOG_PRIORITY_AGING=1s"]);
    let ada = world.hire_one_slot("Ada");
    let file = |priority| {
        world.file_with("Work", json!({"assigneeAgentId": ada.id, "priority": priority}))
    };
    let mut current = file("critical");
    let mut run = ada.next_run();
    let old = file("low");
    // Three levels lie between low and critical, and one more second allows for rounding.
    let bound = old.read()["createdAt"].time() + SignedDuration::from_secs(3 + 1);

    loop {
        let urgent = file("critical");
        run.finish(&current);
        run = ada.next_run();
        if run.context()["issueId"] == old.id {
            break;
        }
        assert!(urgent.read()["createdAt"].time() <= bound, "work filed this late went ahead");
        current = urgent;
    }
}

#[test]
fn a_companys_limit_holds_back_its_own_agents_and_nobody_elses() {
    let world = World::start();
    world.edit(json!({"maxConcurrentRuns": 1}));
    let (_, first, run) = world.at_work("Ada");
    let bob = world.hire("Bob");
    let second = world.assign("Bob's task", &bob);

    world.let_dispatch_pass();

    second.next_path().assert_has(json!({"kind": "queued"}));
    run.finish(&first);
    bob.next_run();
}

#[test]
fn a_project_folder_has_one_run_at_a_time() {
    let world = World::start();
    let folder = world.scratch().repository("site");
    let project = world.project("Site", &folder);
    let file = |agent: &Agent| {
        world.file_with("Work", json!({"assigneeAgentId": agent.id, "projectId": project}))
    };
    let (ada, bob) = (world.hire_stand_in("Ada"), world.hire_stand_in("Bob"));
    let (first, run) = (file(&ada), ada.next_run());
    let second = file(&bob);

    world.let_dispatch_pass();

    second.next_path().assert_has(json!({"kind": "queued"}))["summary"].assert_says("folder");
    run.finish(&first);
    assert_eq!(bob.next_run().ask("pwd"), folder.to_str().unwrap());
}

#[test]
fn limits_and_pauses_hold_from_the_first_moment_after_a_restart() {
    let world = World::with(&["BULLDOG_NODE_RUNS=3", "BULLDOG_RETRY_BASE=1s"]);
    let ada = world.hire_with("Ada", json!({"runtimeConfig": {"onSuccess": "done"}}));
    let paused = world.hire("Paused");
    paused.act("pause");
    let work: Vec<_> = (0..33).map(|_| world.assign("Work", &ada)).collect();
    let held: Vec<_> = (0..20).map(|_| world.assign("Held", &paused)).collect();
    let first = [ada.next_run(), ada.next_run(), ada.next_run()];

    world.server.kill();
    ada.follow("sleep 0.1");
    first[0].begin("exit 1");
    first[1].begin("exit 1");
    world.server.start();
    first[2].exit(0);

    work.iter().for_each(Issue::wait_until_done);
    let runs = ada.runs();
    for run in runs.items() {
        let moment = run["startedAt"].time();
        let live =
            |it: &&Value| (it["startedAt"].time()..it["finishedAt"].time()).contains(&moment);
        assert!(runs.items().iter().filter(live).count() <= 3, "too many runs at {moment}");
    }
    assert_eq!((ada.starts(), paused.starts()), (33 + 2, 0));
    held.iter().for_each(|issue| _ = issue.next_path().assert_has(json!({"kind": "held"})));
}
