//! Budgets stop real processes, and reports say where the money went.

use crate::harness::*;

/// Reports ten cents more, again and again.
const STREAM: &str = r#"
for ((n = 1; ; n++)); do
    [[ -e $DESK/test ]] || exit
    echo "{\"type\": \"usage\", \"costUsd\": ${n}e-1}" >>"$BULLDOG_EVENTS_FILE"
    sleep 0.2
done"#;

fn used(world: &World) -> f64 {
    world.get("/budgets").only()["used"].as_f64().unwrap()
}

#[test]
fn streaming_runs_stop_at_the_cap_and_a_raise_resumes_all_but_the_paused() {
    let world = World::start();
    let cli = world.cli();
    cli.run(&["budget", "set", "1"]).ok();
    let team = ["Ada", "Bob", "Cy"].map(|name| world.at_work(name));

    team.iter().for_each(|(.., run)| drop(run.begin(STREAM)));

    let mut booked = 0.0;
    for (agent, issue, run) in &team {
        let run = run.ended();
        run.assert_has(json!({"status": "cancelled"}))["error"].assert_says("budget");
        booked += run["usageJson"]["costUsd"].as_f64().unwrap_or(0.0);
        issue.wait_for_path("held");
        agent.follow(FINISH);
    }
    assert!(booked > 0.999 && (booked - used(&world)).abs() < 1e-6, "{booked}");
    let [(ada, first, _), (_, second, _), (cy, third, _)] = &team;
    ada.wake().refused(409, "over_budget");
    json!(cli.run(&["status"]).ok()).assert_says("of $1.00 a month, spent");
    cy.act("pause");

    let inbox = cli.run(&["inbox"]).ok();
    let remedy = inbox.lines().find_map(|line| line.split_once("bulldog budget raise ")).unwrap().1;
    let (id, amount) = remedy.split_once(' ').unwrap();
    json!(cli.run(&["budget", "raise", id, "1"]).failed()).assert_says("must be above");
    cli.run(&["budget", "raise", id, amount]).ok();

    first.wait_until_done();
    second.wait_until_done();
    third.next_path().assert_has(json!({"kind": "held"}))["summary"].assert_says("paused");
    assert_eq!(cy.starts(), 1);
}

#[test]
fn twenty_parallel_agents_overshoot_a_dollar_by_at_most_four_reports() {
    const REPORT: f64 = 0.22;
    let world = World::start();
    let budget = world.cap("company", &world.id, 1.0);
    world.edit(json!({"status": "paused"}));
    let script = emit(&[json!({"type": "usage", "costUsd": REPORT})]) + FINISH;
    let issues: Vec<_> =
        (0..20).map(|_| world.assign("Work", &world.hire_script("Spender", &script))).collect();

    world.edit(json!({"status": "active"}));

    wait_until("the budget to be spent", || used(&world) >= 1.0);
    wait_until("every run to end", || {
        !world.get("/live-runs").each("status").contains(&json!("running"))
    });
    world.let_dispatch_pass();
    assert!(used(&world) <= 1.0 + 4.0 * REPORT, "{}", used(&world));

    world.board.send("DELETE", &format!("/budgets/{budget}"), json!(null)).ok();
    issues.iter().for_each(Issue::wait_until_done);
}

#[test]
fn a_report_shows_fractions_unknown_costs_and_wasted_spend_and_its_csv_keeps_text_as_text() {
    let world = World::start();
    let usage = |fields| emit(&[merged(json!({"type": "usage", "inputTokens": 100}), fields)]);
    let priced = usage(json!({"model": "small", "costUsd": 0.003}));
    let ada = world.hire_script("=1+1, \"Ada\"", &(priced.clone() + FINISH));
    let bob = world.hire_script("Bob", &(usage(json!({"model": "local"})) + FINISH));
    for agent in [&ada, &ada, &bob] {
        world.assign("Work", agent).wait_until_done();
    }
    ada.follow(&priced);
    ada.wake().ok();
    wait_until("an idle run", || ada.runs()[0]["verdict"] == "no_progress");
    let costs = |args: &[&str]| world.cli().run(&[&["costs", "--period", "2d"], args].concat());

    json!(costs(&[]).ok())
        .assert_says("In all: $0.0090 reported and 1 run of unknown cost.")
        .assert_says("$0.0030 of it went on runs that failed or made no progress");
    let sheet = costs(&["--csv"]).ok();
    let rows: Vec<_> = sheet.split_terminator("\r\n").skip(1).collect();
    let dear = format!(r#","'=1+1, ""Ada""",{},,0.009000,0.000000,0.003000,0,3,300,0,0"#, ada.id);
    assert_eq!(rows, [dear, format!(",Bob,{},,,0.000000,0.000000,1,1,100,0,0", bob.id)]);
    for (by, names) in [
        ("model", json!(["small", "local"])),
        ("project", json!([null])),
        ("goal", json!([null])),
        ("company", json!(["Acme"])),
    ] {
        assert_eq!(json!(world.get(&format!("/costs?by={by}&period=all")).each("name")), names);
    }
    assert!(world.get("/costs?by=issue&daily=true&period=2d")[0]["day"].is_string());
    assert_eq!(world.get("/costs/by-agent?to=2020-01-01"), json!([]));
    json!(world.cli().run(&["costs", "--period", "01/02"]).failed()).assert_says("2026-01-31");
}

#[test]
fn caps_and_hours_are_set_where_records_are_and_no_agent_loosens_its_own() {
    let world = World::start();
    let (cli, ada) = (world.cli().within(&world.scratch().repository("shop")), world.hire("Ada"));
    cli.run(&["init", "--budget", "50"]).ok();
    cli.run(&["agent", "edit", "ada", "--budget", "20"]).ok();
    cli.run(&["budget", "set", "2M", "tokens", "--project", "shop", "--per", "day"]).ok();
    let daily = json!({"runtimeConfig": {"heartbeat": {"maxDailyRuns": 9}}});
    ada.edit(daily.clone()).assert_has(daily);

    // An hour's shift that begins in twelve hours.
    let shift = [12, 13].map(|hours| in_seconds(hours * 3600)[11..16].to_owned()).join("-");
    json!(cli.run(&["company", "edit", "--hours", &format!("{shift} utc")]).ok())
        .assert_says(&format!("mon-sun {shift} UTC"));
    cli.run(&["task", "Fix it", "--here", "--budget", "3 runs"]).ok();
    json!(cli.run(&["why", "ACM-1"]).ok()).assert_says("when working hours begin");
    cli.run(&["company", "edit", "--hours", "always"]).ok();
    let run = ada.next_run();

    let listed = json!(cli.run(&["budget", "list"]).ok());
    for cap in
        ["$50.00 a month", "$20.00 a month", "2000000 tokens a day", "9 runs a day", "1 of 3 runs"]
    {
        listed.assert_says(cap);
    }
    let own = format!("/budgets/{}", world.get("/budgets")[1]["id"].text());
    run.api.send("DELETE", &own, json!(null)).refused(403, "board_only");
    run.api.send("POST", &format!("{own}/raise"), json!({"amount": 99})).refused(403, "board_only");
    let recruit = json!({"name": "Bob", "adapterType": "claude_local", "budgetMonthlyCents": 9000});
    let hired = run.api.post(&format!("{}/agents", world.path), recruit);
    hired.assert_has(json!({"budgetMonthlyCents": 2000}));
    json!(cli.run(&["budget", "set", "0"]).failed()).assert_says("above zero");
}
