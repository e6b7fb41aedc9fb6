//! Provider sessions and what they consume, as scripts report them in their events files.

use crate::harness::*;

fn session(id: &str) -> Value {
    json!({"type": "session", "id": id})
}

fn unusable(message: &str) -> Value {
    json!({"type": "failure", "kind": "session_unusable", "message": message})
}

fn offered(run: &Run) -> String {
    run.ask("echo $BULLDOG_SESSION_ID")
}

/// The run writes these events, and leaves its issue waiting. Gives its record.
#[track_caller]
fn rest(run: &Run, issue: &Issue, events: &[Value]) -> Value {
    run.check_back_later(issue);
    run.emit(events);
    run.exit(0)
}

#[track_caller]
fn wake(agent: &Agent, issue: &Issue) -> Run {
    issue.comment("Any news?");
    agent.next_run()
}

#[test]
fn a_session_that_cannot_be_continued_is_dropped_and_one_fresh_start_has_the_whole_task() {
    // One failure would escalate, so this also shows that the fresh start costs no attempt.
    let world = World::with(&["BULLDOG_IDLE_RUNS=1"]);
    in_each_case(&["exit 0", "exit 1"], |case| {
        let ada = world.hire(case);
        let fields = json!({"assigneeAgentId": ada.id, "description": "Use blue ink."});
        let issue = world.file_with("Write a note", fields);
        rest(&ada.next_run(), &issue, &[session("old")]);

        let failed = wake(&ada, &issue);
        assert_eq!(offered(&failed), "old");
        failed.emit(&[session("stillborn"), unusable("No such session")]);
        failed.begin(case);

        failed.ended().assert_has(json!({"sessionIdBefore": "old"}));
        failed.history().assert_says("cannot be continued");
        let fresh = ada.next_run();
        assert_eq!(offered(&fresh), "");
        json!(fresh.stdin()).assert_says("Use blue ink.").assert_says("Any news?");
        fresh.finish(&issue);
        assert_eq!(ada.starts(), 3);
    });
}

#[test]
fn a_session_on_which_the_agent_hangs_is_dropped_too() {
    let world = World::with(&["BULLDOG_IDLE_RUNS=1"]);
    let (ada, issue, first) = world.at_work("Ada");
    rest(&first, &issue, &[session("old")]);
    ada.follow("sleep 600");
    ada.edit(json!({"adapterConfig": {"silenceSec": 1}}));

    issue.comment("Any news?");

    issue.wait_for_path("escalated");
    ada.runs().assert_has(json!([
        {"sessionIdBefore": null, "failureKind": "timeout"},
        {"sessionIdBefore": "old", "failureKind": "timeout"},
        {"sessionIdAfter": "old"},
    ]));
}

#[test]
fn a_fresh_session_that_is_unusable_too_is_not_tried_for_ever() {
    let world = World::with(&["BULLDOG_IDLE_RUNS=1"]);
    let ada = world.hire_script("Ada", &emit(&[unusable("No room")]));

    world.assign("Write a note", &ada).wait_for_path("escalated");

    assert_eq!(ada.starts(), 1);
}

#[test]
fn a_session_is_not_offered_in_another_folder_or_to_another_adapter() {
    let world = World::start();
    for (change, why) in [
        (json!({"adapterConfig": {"cwd": world.scratch().folder("other")}}), "working directory"),
        (json!({"adapterType": "claude_local"}), "adapter type"),
    ] {
        let (ada, issue, first) = world.at_work(why);
        rest(&first, &issue, &[session("old")]);
        ada.edit(merged(json!({"adapterConfig": ada.read()["adapterConfig"]}), change));

        let second = wake(&ada, &issue);

        assert_eq!(second.ask(r#"echo "$BULLDOG_SESSION_ID $*" | grep -cw old"#), "0");
        second.read().assert_has(json!({"sessionIdBefore": null}));
        second.history().assert_says(&format!("the {why} changed"));
    }
}

#[test]
fn a_session_is_rotated_with_a_handover_when_it_is_full_or_overflows() {
    let world = World::start();
    let ada = world.hire_with("Ada", json!({"adapterConfig": {"rotateAtTokens": 1000}}));
    let issue = world.assign("Write a book", &ada);
    let grown = |id, tokens, said| {
        let context = json!({"type": "context", "tokens": tokens});
        [session(id), context, json!({"type": "result", "message": said})]
    };
    rest(&ada.next_run(), &issue, &grown("one", 999, "Wrote the preface."));
    let second = wake(&ada, &issue);
    assert_eq!(offered(&second), "one");
    rest(&second, &issue, &grown("one", 1000, "Wrote chapter one."));

    let rotated = wake(&ada, &issue);

    assert_eq!(offered(&rotated), "");
    rotated.history().assert_says("context reached its limit");
    json!(rotated.stdin()).assert_says("Write a book").assert_says("Wrote chapter one.");
    rest(&rotated, &issue, &grown("two", 10, "Wrote chapter two."));

    let overflowing = wake(&ada, &issue);
    assert_eq!(offered(&overflowing), "two");
    overflowing.emit(&[unusable("The prompt is too long")]);
    overflowing.exit(1);
    let fresh = ada.next_run();
    assert_eq!(offered(&fresh), "");
    json!(fresh.stdin()).assert_says("Wrote chapter two.");
    rest(&fresh, &issue, &[session("three")]);

    world.assign("Write another", &ada);
    assert_eq!(offered(&ada.next_run()), "", "issues never share a session");
}

fn usage(covers: &str, tokens: u32) -> Value {
    json!({
        "type": "usage", "covers": covers, "inputTokens": tokens, "cachedInputTokens": tokens / 10,
        "costUsd": f64::from(tokens) / 100.0,
    })
}

#[track_caller]
fn assert_booked(world: &World, agent: &Agent, tokens: u32) {
    world.board.get(&format!("{}/runtime-state", agent.path)).assert_has(json!({
        "totalInputTokens": tokens, "totalCachedInputTokens": tokens / 10, "totalCostCents": tokens,
    }));
}

#[test]
fn running_totals_are_booked_once_and_per_run_figures_are_summed() {
    let world = World::start();
    for (covers, each, total) in [("session", [100, 150, 150], 400), ("run", [100, 250, 400], 750)]
    {
        let (ada, issue, first) = world.at_work(covers);
        let [low, middle, high] = [100, 250, 400].map(|tokens| usage(covers, tokens));

        let runs = [
            rest(&first, &issue, &[session("s"), low]),
            rest(&wake(&ada, &issue), &issue, &[middle.clone(), middle]),
            rest(&wake(&ada, &issue), &issue, &[session("s"), usage(covers, 300), high.clone()]),
        ];

        assert_eq!(
            runs.each_ref().map(|run| &run["usageJson"]["inputTokens"]),
            each.map(Value::from).each_ref()
        );
        assert_eq!(runs[2]["usageEvidence"], high);
        assert_booked(&world, &ada, total);
    }
}

#[test]
fn running_totals_are_booked_once_after_a_killed_run() {
    let world = World::with(&["BULLDOG_RETRY_BASE=10ms"]);
    in_each_case(&["agent", "supervisor"], |victim| {
        let (ada, issue, first) = world.at_work(victim);
        rest(&first, &issue, &[session("s"), usage("session", 100)]);
        let killed = wake(&ada, &issue);
        killed.emit(&[usage("session", 250)]);
        wait_until("its usage", || killed.read()["usageJson"]["inputTokens"] == 150);

        killed.begin(if victim == "agent" { "kill -9 $$" } else { "kill -9 $PPID" });

        assert_ne!(killed.ended()["status"], "succeeded");
        let next = ada.next_run();
        assert_eq!(offered(&next), "s");
        rest(&next, &issue, &[usage("session", 400)]);
        assert_booked(&world, &ada, 400);
    });
}

#[test]
fn a_cost_is_labelled_as_reported_estimated_or_unknown() {
    let world = World::start();
    let price = json!({"input": 2, "cachedInput": 1, "output": 10});
    world.board.send("PUT", &format!("{}/prices/listed", world.path), price).ok();
    let ada = world.hire("Ada");
    for (model, reported, cost, basis) in [
        ("listed", json!(0.5), json!(0.5), "reported"),
        ("listed", json!(0), json!(0.0), "reported"),
        ("listed", json!(null), json!(13.0), "estimated"),
        ("unlisted", json!(null), json!(null), "unknown"),
    ] {
        let (issue, million) = (world.assign("Work", &ada), 1_000_000);
        let usage = json!({
            "type": "usage", "model": model, "costUsd": reported,
            "inputTokens": million, "cachedInputTokens": million, "outputTokens": million,
        });

        let run = rest(&ada.next_run(), &issue, &[usage]);

        run["usageJson"].assert_has(json!({"costUsd": cost, "costBasis": basis}));
    }
    let totals = json!({"totalCostCents": 1350, "estimatedCostCents": 1300, "unpricedRuns": 1});
    world.board.get(&format!("{}/runtime-state", ada.path)).assert_has(totals);
}
