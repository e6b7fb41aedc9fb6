//! What goes into a run, and what comes out of it.

use super::*;

fn transcript_of(world: &World, run: &Run) -> Value {
    world.board.get(&format!("{}/transcript", run.path))["entries"].take()
}

#[test]
fn a_briefing_marks_its_cuts() {
    let world = World::start();
    let briefing = |description: usize, comments: &[usize]| {
        let ada = world.hire("Ada");
        ada.act("pause");
        let fields = json!({"assigneeAgentId": ada.id, "description": text(description)});
        let issue = world.file_with("Read it all", fields);
        comments.iter().for_each(|length| _ = issue.comment(&text(*length)));
        ada.act("resume");
        let briefing = ada.next_run().briefing();
        ["[Cut here.", "ones left out"].map(|mark| briefing.to_string().contains(mark))
    };
    let (description, comment) =
        (stated("The description in a briefing"), stated("A comment in a briefing"));
    let all = vec![comment; stated("All comments in a briefing") / comment];

    assert_eq!(briefing(description, &all), [false, false]);
    assert_eq!(briefing(description + 1, &[]), [true, false]);
    assert_eq!(briefing(1, &[comment + 1]), [true, false]);
    assert_eq!(briefing(1, &[&[1], &all[..]].concat()), [false, true]);
}

#[test]
fn an_event_past_a_limit_is_skipped_with_a_notice() {
    let world = World::start();
    let usage = |field: &str, value| json!({"type": "usage", field: value});
    let events: [(&str, &dyn Fn(usize) -> Value); 4] = [
        ("A session's id or a model's name in an event", &|n| usage("model", json!(text(n)))),
        ("Tokens in an event", &|n| usage("outputTokens", json!(n))),
        ("A reported cost", &|n| usage("costUsd", json!(n))),
        ("One event, with its line end", &|n| {
            let event = |length| json!({"type": "context", "tokens": 1, "more": text(length)});
            event(n - event(0).to_string().len() - 1)
        }),
    ];

    for (what, event) in events {
        for skipped in [0, 1] {
            let (ada, file) = (world.hire("Ada"), world.scratch().path().join("event"));
            std::fs::write(&file, format!("{}\n", event(stated(what) + skipped))).unwrap();
            ada.follow(&format!("cat '{}' >>\"$BULLDOG_EVENTS_FILE\"", file.display()));
            ada.wake().ok();
            let run = ada.next_run();
            run.ended();
            let said = transcript_of(&world, &run).to_string();
            assert_eq!(said.matches("Skipped").count(), skipped, "{what}: {said:.500}");
        }
    }
}

#[test]
fn an_events_file_past_its_limit_is_no_longer_read() {
    let world = World::start();
    for more in [0, 1] {
        let size = stated("The events file") + more;
        let ada = world.hire_script("Ada", &format!("truncate -s {size} \"$BULLDOG_EVENTS_FILE\""));
        ada.wake().ok();
        let run = ada.next_run();
        run.ended();
        assert_eq!(transcript_of(&world, &run).to_string().contains("over 32 MB"), more == 1);
    }
}

#[test]
fn what_a_run_leaves_is_cut_where_it_is_long() {
    let world = World::start();
    let (shown, tail) =
        (stated("One text in the transcript"), stated("Each stream in the run's record"));
    let (posted, recorded) = (
        stated("The final message, as a comment"),
        stated("The final message, in the run's record"),
    );
    let usage = |length| json!({"type": "usage", "outputTokens": 1, "raw": text(length)});
    let evidence = stated("`usageEvidence`") - usage(0).to_string().len();

    for more in [0, 1] {
        let events = [
            json!({"type": "text", "text": text(shown + more)}),
            usage(evidence + more),
            json!({"type": "result", "message": text(posted + more)}),
        ];
        let printed = padded("^", tail + more);
        let ada = world.hire_script("Ada", &format!("printf {printed} >&2\n{}", emit(&events)));
        // In a conversation, a script's final message is posted too.
        let reply = world.cli().run(&["ask", &ada.id, "Well?"]).ok();
        let run = ada.next_run();
        let (record, said) = (run.ended(), transcript_of(&world, &run).to_string());

        assert!(said.contains(&text(shown)) && reply.contains(&text(posted)));
        assert_eq!(said.contains("[1 more bytes"), more == 1);
        assert_eq!(reply.contains("[Cut here."), more == 1);
        assert_eq!(record["usageEvidence"].is_null(), more == 1);
        assert_eq!(record["stderrExcerpt"], printed[more..]);
        assert_eq!(record["finalMessage"], text(recorded));
    }
}

#[test]
fn pages_and_pieces_say_where_to_go_on() {
    let world = World::start();
    let (records, bytes) = (stated("A page of a list"), stated("A piece of a log or a transcript"));
    let (_, issue, run) = world.at_work("Ada");
    run.sh(&format!("head -c {bytes} /dev/zero | tr '\\0' x"));
    run.finish(&issue);
    let label = |n| json!({"name": format!("Label {n}"), "color": "#ff8800"});
    together(7, |first| {
        (first..=records).step_by(7).for_each(|n| _ = world.post("/labels", label(n)))
    });

    for more in [0, 1] {
        let path = format!("{}/labels?limit={}", world.path, records + more);
        let page = world.board.send("GET", &path, Value::Null);
        assert_eq!(page.header("Bulldog-Next-Offset"), Some(records.to_string().as_str()));
        assert_eq!(page.ok().items().len(), records);
        let piece = world.board.get(&format!("{}/log?limitBytes={}", run.path, bytes + more));
        assert_eq!((piece["content"].text().len(), &piece["nextOffset"]), (bytes, &json!(bytes)));
    }
}

#[test]
fn a_remote_agent_s_reply_is_bounded() {
    let world = World::start();
    let agent = RemoteAgent::reporting(&world, json!({"pollSec": 1}));
    let run = agent.next_run();
    run.start.answer(202, &["Location: /runs/1"], Value::Null);
    let answer = |status: &str, size: usize| {
        let report = |length| json!({"status": status, "message": text(length)});
        agent.endpoint.next().answer(200, &[], report(size - report(0).to_string().len()));
    };

    answer("failed", stated("A remote agent's reply") + 1);
    answer("succeeded", stated("A remote agent's reply"));

    run.ended().assert_has(json!({"status": "succeeded"}));
    run.wait_for_transcript("it is longer than");
}

#[test]
fn a_tool_call_is_cut_where_it_is_long_and_loses_an_input_that_is_too_much() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    let label = stated("A tool call's id, its tool's name, a changed path or a denial");
    let what = "A tool call's input, or a reading's evidence";
    let nested = |levels| (0..levels).fold(json!(1), |inner, _| json!([inner]));
    let sized = |bytes: usize| json!(text(bytes - 2));
    let (levels, bytes) = (stated(what), stated_nth(what, 1));
    let inputs = [nested(levels), sized(bytes), nested(levels + 1), sized(bytes + 1)];
    let names = ["é".repeat(label), "é".repeat(label + 1)];

    for (input, name) in inputs.iter().zip(names.iter().cycle()) {
        run.emit(&[
            json!({"type": "tool_call", "id": name, "tool": name, "input": input}),
            json!({"type": "diff", "id": name, "path": name, "patch": "+a"}),
        ]);
    }
    run.finish(&issue);

    let entries = transcript_of(&world, &run);
    let of = |field| entries.items().iter().filter_map(|it| it.get(field)).collect::<Vec<_>>();
    assert_eq!(of("input"), [&inputs[0], &inputs[1], &Value::Null, &Value::Null]);
    assert_eq!([of("id"), of("tool"), of("path")].concat(), [&json!(names[0]); 16]);
}

/// A script that reports one more cent each time, up to that many.
fn readings(cents: usize) -> String {
    let event = r#"{"type": "usage", "costUsd": %se-2}\n"#;
    format!("printf '{event}' {{1..{cents}}} >>\"$BULLDOG_EVENTS_FILE\"")
}

#[test]
fn a_flood_of_readings_is_thinned_and_its_last_is_booked() {
    let world = World::start();
    let most = stated("Reports of usage, of context, of a session or of a version");
    let [prompt, flood] = [most, 10 * most].map(|cents| {
        let ada = world.hire_script("Ada", &readings(cents));
        ada.wake().ok();
        let run = ada.next_run();
        assert_eq!(run.ended()["usageJson"]["costUsd"].as_f64(), Some((cents / 100) as f64));
        world.server.count("SELECT MAX(reports_offset) FROM runs")
    });

    assert!(flood < 2 * prompt, "{flood} bytes of reports against {prompt}");
}

#[test]
fn a_budget_stops_a_run_whose_readings_are_thinned() {
    let world = World::start();
    let cents = 2 * stated("Reports of usage, of context, of a session or of a version");
    world.cap("company", &world.id, (cents / 100) as f64);
    let (_, _, run) = world.at_work("Ada");

    // Only the last reading spends the budget, and nothing follows it.
    run.begin(&readings(cents));

    run.ended().assert_has(json!({"status": "cancelled"}))["error"].assert_says("budget");
}
