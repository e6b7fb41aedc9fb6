//! Skills, packages, manifests, settings files and diffs.

use std::fs;

use super::*;

#[test]
fn a_skill_is_bounded() {
    let world = World::start();
    let matter = "---\nname: big\ndescription: Big\n---\n";
    let add = |slug: String, others: Vec<(String, String)>| {
        let files = others.into_iter().chain([("SKILL.md".to_owned(), matter.to_owned())]);
        let files: Value = files.map(|(path, it)| (path, json!({"content": it}))).collect();
        let skill = json!({"slug": slug, "files": files, "replace": true});
        world.board.send("POST", &format!("{}/skills", world.path), skill)
    };

    bounds("A skill's slug", |n| add(text(n), vec![]));
    bounds("The path of one", |n| add(text(1), vec![(text(n), text(1))]));
    bounds("Files in a skill, or in an agent's instructions", |n| {
        add(text(2), (1..n).map(|n| (format!("{n}.md"), text(1))).collect())
    });
    bounds("Their size together", |n| add(text(3), vec![(text(1), text(n - matter.len()))]));
}

fn preview(world: &World, path: String, content: String) -> Reply {
    let files = json!({"COMPANY.md": "---\nname: Acme\n---\n", path: content});
    let route = format!("{}/imports/preview", world.path);
    world.board.send("POST", &route, json!({"source": {"files": files}}))
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn the_nodes_of_a_yaml_file_are_bounded() {
    let world = World::start();
    let of = |nodes: usize| {
        // The map, its key and the list are nodes too.
        let yaml = format!("metadata:\n{}", "- a\n".repeat(nodes - 3));
        preview(&world, ".paperclip.yaml".to_owned(), yaml)
    };

    let most = stated("Nodes in one YAML file");
    of(most).ok();
    of(most + 1).body["error"].assert_says("past a limit on YAML");
}

#[test]
fn a_package_is_bounded() {
    let world = World::start();
    let preview = |path, content| preview(&world, path, content);
    let nested = |levels: usize| {
        let yaml = format!("metadata: {}{}\n", "[".repeat(levels - 1), "]".repeat(levels - 1));
        preview(".paperclip.yaml".to_owned(), yaml)
    };

    bounds("A path in a package", |n| preview(text(n), text(1)));
    bounds("Parts in that path", |n| preview(vec!["a"; n].join("/"), text(1)));
    let levels = stated("Nesting in a package's YAML");
    nested(levels).ok();
    nested(levels + 1).body["error"].assert_says("epth");

    // A package of this size takes seconds to send.
    let (files, bytes) = (stated("Files in a package"), stated("A package's size"));
    let fits = |files, bytes| bulldog_package::check_size(files, bytes).is_ok();
    assert!(fits(files, bytes) && !fits(files + 1, bytes) && !fits(files, bytes + 1));
}

#[test]
fn a_manifest_and_files_of_settings_are_bounded() {
    let world = World::start();
    let folder = world.scratch().folder("plugin");
    let manifest = json!({"protocol": 1, "name": "big", "version": "1", "level": "callable"});
    bounds("A plugin's settings", |n| {
        let settings: Value =
            (0..n).map(|n| (format!("s{n}"), json!({"type": "string"}))).collect();
        let manifest = merged(manifest.clone(), json!({"settings": {"properties": settings}}));
        world.board.send("POST", "/adapters", json!({"command": "/bin/true", "manifest": manifest}))
    });

    let manifest = merged(manifest, json!({"command": "/bin/true"})).to_string();
    let (plugin, env) = (folder.to_str().unwrap(), folder.join(".env"));
    for (what, file, start, command, says) in [
        (
            "A plugin's manifest",
            folder.join("bulldog-plugin.json"),
            manifest.as_str(),
            vec!["adapter", "add", plugin],
            "over 256 KB",
        ),
        (
            "A `.env` file",
            env.clone(),
            "KEY=made-up\n#",
            vec!["secret", "import", env.to_str().unwrap()],
            "more than 1 MB",
        ),
    ] {
        let run = |size| {
            fs::write(&file, start.to_owned() + &" ".repeat(size - start.len())).unwrap();
            world.cli().run(&command)
        };
        json!(run(stated(what) + 1).failed()).assert_says(says);
        run(stated(what)).ok();
    }

    world.server.stop();
    let (file, size) = (world.server.home.join("bulldog.toml"), stated("`bulldog.toml`"));
    fs::write(&file, padded("#", size + 1)).unwrap();
    let refusal = world.cli().run(&["serve", "--listen", "127.0.0.1:0"]).failed();
    json!(refusal).assert_says(&format!("over {size} bytes"));
    fs::write(&file, padded("#", size)).unwrap();
    world.server.start();
}

#[test]
fn a_diff_says_when_it_is_cut() {
    let world = World::start();
    let (_, project) = world.git_project(json!({}));
    let (_, issue, run) = project.at_work("Ada");
    let diff_after = |script: String| {
        run.sh(&script);
        issue.get("/diff")
    };

    let files = stated("Files in a diff");
    for (script, is_cut) in [(format!("touch f{{1..{files}}}"), false), ("touch f0".into(), true)] {
        let diff = diff_after(script);
        assert_eq!((diff["files"].items().len(), &diff["truncated"]), (files, &json!(is_cut)));
    }

    let line = |length| format!("rm -f f*; head -c {length} /dev/zero | tr '\\0' x >line");
    let (framing, size) = (diff_after(line(1))["patch"].text().len() - 1, stated("A diff's patch"));
    for (length, is_cut) in [(size - framing, false), (size - framing + 1, true)] {
        let diff = diff_after(line(length));
        assert_eq!((diff["patch"].text().len(), &diff["truncated"]), (size, &json!(is_cut)));
    }

    let compared = stated("A file whose lines are compared");
    for (length, is_binary) in [(compared, false), (compared + 1, true)] {
        assert_eq!(diff_after(line(length))["files"][0]["binary"], is_binary);
    }
}

#[test]
fn a_run_names_only_so_many_uncommitted_files() {
    let world = World::start();
    let most = stated("Uncommitted files named in the record");
    for count in [most, most + 1] {
        let folder = world.scratch().repository(&format!("shop-{count}"));
        let ada = world.hire_script("Ada", &format!("touch f{{1..{count}}}; {FINISH}"));
        let fields =
            json!({"assigneeAgentId": ada.id, "projectId": world.project("Shop", &folder)});
        world.file_with("Scatter", fields);

        let git = ada.next_run().ended()["git"].take();
        assert_eq!(git["uncommitted"].items().len(), most);
        git.assert_has(json!({"uncommittedCount": count}));
    }
}

fn preview_yaml(world: &World, yaml: String) -> Reply {
    let files = json!({"COMPANY.md": "---\nname: Acme\n---\n", ".paperclip.yaml": yaml});
    let route = format!("{}/imports/preview", world.path);
    world.board.send("POST", &route, json!({"source": {"files": files}}))
}

#[test]
fn what_anchors_hold_is_bounded() {
    let (world, most) = (World::start(), stated_nth("Nodes in one YAML file", 1));
    // The list itself counts twice.
    let anchored =
        |nodes: usize| preview_yaml(&world, format!("metadata: &a\n{}", "- a\n".repeat(nodes - 2)));

    anchored(most).ok();
    anchored(most + 1).body["error"].assert_says("past a limit on YAML");
}
