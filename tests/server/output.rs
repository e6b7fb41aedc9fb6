//! Input and output of any size and in any encoding.

use crate::harness::*;

#[test]
fn a_huge_issue_reaches_the_agent_by_stdin_with_its_cuts_marked() {
    let world = World::start();
    let ada = world.hire_stand_in("Ada");
    ada.act("pause");
    let description = format!("{}The very end.", "All work and no play. ".repeat(48_000));
    let issue =
        world.file_with("Big", json!({"assigneeAgentId": ada.id, "description": description}));
    let long = "Long remark. ".repeat(400);
    together(10, |_| (0..50).for_each(|_| _ = issue.comment(&long)));

    ada.act("resume");

    let run = ada.next_run();
    let prompt = json!(run.stdin());
    prompt.assert_says("All work and no play.").assert_says("[Cut here.").assert_says("left out");
    assert!(prompt.text().len() < 150_000);
    assert!(run.process().command_line().len() < 2_000);
    assert!(run.ask("env").len() < 64_000);
    let wake = &run.context()["paperclipWake"];
    wake.assert_has(json!({"truncated": true, "commentWindow": {"requestedCount": 500}}));

    assert_eq!(run.api.get(&issue.path)["description"], description);
    assert_eq!(run.api.get_all(&format!("{}/comments", issue.path)).items().len(), 500);
    assert!(run.ask(&format!("bulldog issue show {}", issue.key)).contains("The very end."));
}

#[test]
fn binary_output_breaks_nothing_and_a_split_character_stays_whole() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");

    run.sh(r"printf 'nul \0 bad \377\376 split \342\202'");
    wait_until("the first half to be read", || run.log("stdout").contains("split"));
    run.sh(r"printf '\254\n'");
    // One of every three offsets is on a character's edge, so an excerpt must look for it.
    run.sh("printf '€%.0s' {1..50000} >&2; printf '.' >&2");
    let record = run.finish(&issue);

    let output = run.log("stdout");
    assert!(output.ends_with("bad \u{fffd}\u{fffd} split €\n"), "{output:?}");
    assert_eq!(run.log("stderr"), "€".repeat(50_000) + ".");
    assert_eq!(record["stderrExcerpt"].text().trim_start_matches('€'), ".");
    for list in ["/heartbeat-runs", "/issues", "/activity", "/dashboard", "/agents"] {
        world.get(list);
    }
    for part in ["events", "transcript"] {
        world.board.get(&format!("{}/{part}", run.path));
    }
}

#[test]
fn a_comment_that_holds_nul_is_cleaned_or_refused() {
    let world = World::start();
    let issue = world.file("Fix the login page");

    let reply =
        world.board.send("POST", &format!("{}/comments", issue.path), json!({"body": "a\0b"}));

    assert!([201, 400].contains(&reply.status), "{reply}");
    assert_eq!(issue.comments().len(), usize::from(reply.is_ok()));
    assert!(issue.comments().iter().all(|comment| !comment.text().contains('\0')));
}

#[test]
fn a_gigabyte_of_output_is_capped_in_flat_memory_and_the_result_is_still_seen() {
    let world = World::start();
    let ada = world.hire_stand_in("Ada");
    let issue = world.assign("Print it all", &ada);
    let run = ada.next_run();
    run.check_back_later(&issue);
    let _viewer_that_never_reads = EventStream::open(&world.board, &world.id).unwrap();
    let watched = [world.server.process(), run.process().parent()];
    let before = watched.each_ref().map(Process::peak_megabytes);

    let flooded = run.begin(
        r#"head -c 100M /dev/zero | tr '\0' x; echo
        line=$(printf '%01000d' 0)
        yes "$line" | head -c 450M; echo
        yes "$line" | head -c 450M >&2"#,
    );
    world.let_dispatch_pass();
    wait_while_moving("the flood to pass", || watched[1].megabytes_read(), || flooded.exists());

    for (process, before) in watched.iter().zip(before) {
        let growth = process.peak_megabytes() - before;
        assert!(growth < 80, "{} grew by {growth} MB", process.command_line());
    }
    run.replay("success");
    run.exit(0).assert_has(json!({"status": "succeeded", "finalMessage": "Wrote note.txt."}));
    let log = world.server.home.join("runs").join(&run.id).join("log.jsonl");
    let log = std::fs::read_to_string(log).unwrap();
    assert!(log.len() < 50 << 20);
    assert!(log.contains("The output is cut here") && log.contains("Wrote note.txt."));
}
