//! Skills and instructions have a history, and reach a run without touching its repository.

use crate::harness::*;

fn markdown(advice: &str) -> String {
    format!("---\nname: tidy-knots\ndescription: Tie them neatly.\n---\n\n{advice}\n")
}

/// Adds the skill, or a version of it, and gives its place in the API.
#[track_caller]
fn teach(world: &World, advice: &str, files: Value) -> String {
    let body = json!({"markdown": markdown(advice), "files": files, "replace": true});
    format!("{}/skills/{}", world.path, world.post("/skills", body)["id"].text())
}

#[track_caller]
fn instruct(world: &World, agent: &Agent, path: &str, content: &str) -> Reply {
    let file = format!("{}/instructions-bundle/file", agent.path);
    world.board.send("PUT", &file, json!({"path": path, "content": content}))
}

#[test]
fn each_change_to_a_skill_is_a_version_that_can_still_be_read() {
    let world = World::start();
    let script = json!({"tie.sh": {"content": "echo bowline", "executable": true}});
    let skill = teach(&world, "Trim the ends.", script.clone());
    let file =
        |query: &str| world.board.send("GET", &format!("{skill}/files?{query}"), json!(null));

    assert_eq!(teach(&world, "Trim the ends.", script), skill);
    let edit = json!({"path": "tie.sh", "content": "echo hitch"});
    let edited = world.board.patch(&format!("{skill}/files"), edit);
    teach(&world, "Leave the ends.", json!({}));

    edited.assert_has(json!({"version": 2, "executable": true}));
    assert_eq!(world.board.get(&format!("{skill}/versions")).each("version"), [3, 2, 1]);
    assert_eq!(file("path=SKILL.md").ok()["content"], markdown("Leave the ends."));
    assert_eq!(file("path=tie.sh&version=1").ok()["content"], "echo bowline");
    for gone in ["path=tie.sh", "version=4"] {
        file(gone).refused(404, "not_found");
    }
}

#[test]
fn a_folder_as_windows_and_macos_save_it_is_the_same_skill() {
    let world = World::start();
    let import = |name: &str, files: &[(&str, &[u8])]| {
        let folder = world.scratch().folder(name);
        files.iter().for_each(|(path, bytes)| std::fs::write(folder.join(path), bytes).unwrap());
        world.cli().run(&["skill", "import", folder.to_str().unwrap()]).ok()
    };
    let clean = markdown("Trim the ends.");
    import("clean", &[("SKILL.md", clean.as_bytes()), ("tie.sh", b"#!/bin/sh\necho\n")]);

    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let wide: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let script = b"#!/bin/sh\r\necho\r\n";
    let said = import("saved", &[("Skill.MD", &wide), ("tie.sh", script), (".DS_Store", b"\0")]);

    assert_eq!(said, "tidy-knots is unchanged, at version 1.\n");
}

#[test]
fn files_that_no_tool_could_use_are_refused_by_name_and_store_nothing() {
    let world = World::start();
    let (skill, ada) = (teach(&world, "Trim the ends.", json!({})), world.hire("Ada"));
    let (skills, files) = (format!("{}/skills", world.path), format!("{skill}/files"));
    let new = |files| json!({"name": "Other", "files": files});
    let bundle = json!({"instructionsBundle": {"files": {"../up": "Out"}}});

    for (method, path, body, field) in [
        ("POST", &skills, json!({"name": "Other", "markdown": "No front matter"}), "markdown"),
        ("POST", &skills, new(json!({"../up": {"content": "Out"}})), "files"),
        ("POST", &skills, new(json!({"logo": {"content": "?", "base64": true}})), "files"),
        ("PATCH", &files, json!({"path": "SKILL.md", "content": "No front matter"}), "content"),
        ("PATCH", &files, json!({"path": "/etc/knots", "content": "Out"}), "path"),
        ("PATCH", &ada.path, bundle, "instructionsBundle"),
    ] {
        let refusal = world.board.send(method, path, body).refused(400, "invalid_field");
        assert_eq!(refusal["details"][0]["path"][0], field, "{refusal}");
    }

    world.board.send("POST", &skills, json!({"name": "Tidy knots"})).refused(409, "name_taken");
    world.get("/skills").only().assert_has(json!({"version": 1}));
    world.board.get(&format!("{}/instructions-bundle", ada.path)).assert_has(json!({"files": []}));
}

#[test]
fn a_script_finds_its_skills_and_instructions_and_the_repository_stays_clean() {
    let world = World::start();
    let files = json!({
        "scripts/tie.sh": {"content": "#!/bin/sh\necho bowline\n", "executable": true},
        "logo.bin": {"content": "AP8=", "base64": true},
    });
    teach(&world, "Trim the ends.", files);
    world.post("/skills", json!({"name": "Not assigned"}));
    let bundle = json!({"files": {"AGENTS.md": "Be brief.", "style/tone.md": "Be kind."}});
    let ada = world
        .hire_with("Ada", json!({"desiredSkills": ["tidy-knots"], "instructionsBundle": bundle}));
    let (checkout, project) = world.git_project(json!({}));

    let (issue, run) = (project.assign(&ada), ada.next_run());

    for (script, answer) in [
        (r#"ls "$BULLDOG_SKILLS_DIR""#, "tidy-knots"),
        (r#"tail -n 1 "$BULLDOG_SKILLS_DIR/tidy-knots/SKILL.md""#, "Trim the ends."),
        (r#""$BULLDOG_SKILLS_DIR/tidy-knots/scripts/tie.sh""#, "bowline"),
        (r#"od -An -tx1 "$BULLDOG_SKILLS_DIR/tidy-knots/logo.bin""#, " 00 ff"),
        (r#"cat "$BULLDOG_INSTRUCTIONS_FILE""#, "Be brief."),
        (r#"cat "$BULLDOG_INSTRUCTIONS_DIR/style/tone.md""#, "Be kind."),
    ] {
        assert_eq!(run.ask(script), answer, "{script}");
    }
    for folder in [checkout, issue.checkout()] {
        assert_eq!(folder.sh("git status --porcelain --ignored"), "");
    }
}

#[test]
fn a_run_keeps_and_records_the_versions_that_it_started_with() {
    let world = World::start();
    teach(&world, "Trim the ends.", json!({}));
    let ada = world.hire_with("Ada", json!({"desiredSkills": ["tidy-knots"]}));
    instruct(&world, &ada, "AGENTS.md", "Be brief.").ok();
    world.assign("First", &ada);
    let first = ada.next_run();

    teach(&world, "Leave the ends.", json!({}));
    instruct(&world, &ada, "AGENTS.md", "Be thorough.").ok();
    world.assign("Second", &ada);
    let second = ada.next_run();

    let read = r#"tail -qn 1 "$BULLDOG_SKILLS_DIR"/*/SKILL.md "$BULLDOG_INSTRUCTIONS_FILE""#;
    for (run, version, text) in
        [(first, 1, "Trim the ends.\nBe brief."), (second, 2, "Leave the ends.\nBe thorough.")]
    {
        let skills = json!([{"slug": "tidy-knots", "version": version}]);
        run.read()["kit"].assert_has(json!({"skills": skills, "instructionsVersion": version}));
        assert_eq!(run.ask(read), text);
    }
}

#[test]
fn an_agent_reads_only_its_own_instructions_and_cannot_equip_itself() {
    let world = World::start();
    teach(&world, "Trim the ends.", json!({}));
    let (ada, bob) = (world.hire("Ada"), world.hire("Bob"));
    instruct(&world, &ada, "AGENTS.md", "Be brief.").ok();
    let (own, file) = (ada.key(), format!("{}/instructions-bundle/file?path=AGENTS.md", ada.path));
    let sync = json!({"mode": "add", "desiredSkills": ["tidy-knots"]});

    assert_eq!(own.get(&file)["content"], "Be brief.");
    for refusal in [
        bob.key().send("GET", &file, json!(null)),
        own.send("DELETE", &file, json!(null)),
        own.send("POST", &format!("{}/skills/sync", ada.path), sync),
    ] {
        assert_eq!(refusal.status, 403, "{refusal}");
    }
    let emptied = world.board.send("DELETE", &file, json!(null)).ok();
    emptied.assert_has(json!({"version": 2, "files": []}));
}
