//! The commands that give agents their secrets, skills and instructions.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::harness::*;

fn write(path: &Path, content: &str) -> String {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    path.to_str().unwrap().to_owned()
}

fn set_secret(world: &World, args: &[&str], value: &str) {
    let stdin = fs::File::open(write(&world.scratch().path().join("value"), value)).unwrap();
    let set =
        world.cli().command(&[&["secret", "set"], args].concat()).stdin(stdin).output().unwrap();
    assert!(set.status.success(), "{set:?}");
}

/// What a command prints in a new run of the agent.
fn seen_by(agent: &Agent, command: &str) -> String {
    agent.wake().ok();
    let run = agent.next_run();
    let answer = run.ask(command);
    run.exit(0);
    answer
}

#[test]
fn a_secret_is_set_rotated_bound_and_taken_away() {
    let world = World::start();
    let ada = world.hire_with("Ada", json!({"adapterConfig": {"env": {"PLAIN": "kept"}}}));
    let (cli, look) = (world.cli(), r#"echo "$PLAIN ${#TOKEN} ${#OTHER}""#);

    set_secret(&world, &["TOKEN", "--agent", "ada"], "seven77\n");
    assert_eq!(seen_by(&ada, look), "kept 7 0");

    set_secret(&world, &["TOKEN"], "eight888");
    cli.run(&["secret", "bind", "token", "--agent", "ada", "--as", "OTHER"]).ok();
    cli.run(&["secret", "rotate-key"]).ok();
    assert_eq!(seen_by(&ada, look), "kept 8 8");
    assert!(cli.run(&["secret", "list"]).ok().contains("Ada as OTHER"));

    assert!(cli.run(&["secret", "delete", "TOKEN"]).failed().contains("bound to Ada"));
    cli.run(&["secret", "unbind", "TOKEN", "--agent", "ada"]).ok();
    assert!(cli.run(&["secret", "list"]).ok().contains("nothing"));
    cli.run(&["agent", "edit", "ada", "--secret", "OTHER=TOKEN"]).ok();
    cli.run(&["secret", "delete", "TOKEN", "--force"]).ok();
    assert_eq!(seen_by(&ada, look), "kept 0 0");
}

#[test]
fn a_value_on_the_command_line_is_refused_and_not_repeated() {
    let world = World::start();
    for args in [&["secret", "set", "TOKEN", "hunter2"][..], &["secret", "set", "TOKEN=hunter2"]] {
        assert!(!world.cli().run(args).failed().contains("hunter2"));
    }
    assert_eq!(world.get("/secrets"), json!([]));
}

#[test]
fn an_env_file_is_imported_as_written_or_not_at_all() {
    let world = World::start();
    let (ada, file) = (world.hire("Ada"), world.scratch().path().join(".env"));

    let bad = write(&file, "FIRST=fine\n\nSECOND='hunter2\n");
    let said = world.cli().run(&["secret", "import", &bad]).failed();
    assert!(said.contains("line 3") && !said.contains("hunter2"), "{said}");
    assert_eq!(world.get("/secrets"), json!([]));

    let good = write(&file, "\u{feff}export lower=$HOME\r\nEMPTY=\r\nLINES=\"a\r\nb\" # two\r\n");
    world.cli().run(&["secret", "import", &good, "--agent", "ada"]).ok();
    assert_eq!(
        seen_by(&ada, r#"[ "$lower" = '$HOME' ] && echo ${#LINES} ${EMPTY-unset}"#),
        "3 unset"
    );
}

fn skill(name: &str, text: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}.\n---\n{text}\n")
}

#[test]
fn importing_skills_again_adds_a_version_only_where_one_changed() {
    let world = World::start();
    let (ada, cli, library) =
        (world.hire("Ada"), world.cli(), world.scratch().repository("library"));
    write(&library.join("knots/SKILL.md"), &skill("knots", "Bowline"));
    write(&library.join("knots/.git/config"), "");
    write(&library.join("more/sails/SKILL.md"), &skill("sails", "Reef"));
    symlink(library.join("README.md"), library.join("knots/link")).unwrap();
    let import = || cli.run(&["skill", "import", library.to_str().unwrap()]).ok();

    assert_eq!(import(), "knots is new.\nsails is new.\n");
    write(&library.join("knots/SKILL.md"), &skill("knots", "Hitch"));
    assert_eq!(import(), "knots is now at version 2.\nsails is unchanged, at version 1.\n");
    assert_eq!(
        cli.run(&["skill", "show", "knots", "--version", "1"]).ok(),
        skill("knots", "Bowline")
    );
    assert_eq!(cli.run(&["skill", "history", "knots"]).ok().lines().count(), 1 + 2);

    cli.run(&["skill", "assign", "knots", "ada"]).ok();
    assert_eq!(seen_by(&ada, r#"cd "$BULLDOG_SKILLS_DIR"; find . ! -type d"#), "./knots/SKILL.md");
    assert!(cli.run(&["skill", "delete", "knots"]).failed().contains("Ada"));
    cli.run(&["skill", "unassign", "knots", "ada"]).ok();
    cli.run(&["skill", "delete", "knots"]).ok();
}

#[test]
fn one_bad_skill_is_named_and_none_is_imported() {
    let world = World::start();
    let library = world.scratch().folder("library");
    write(&library.join("knots/SKILL.md"), &skill("knots", "Bowline"));
    write(&library.join("sails/SKILL.md"), "# Sails");

    let said = world.cli().run(&["skill", "import", library.to_str().unwrap()]).failed();
    assert!(said.contains("cannot import sails in"), "{said}");
    assert_eq!(world.get("/skills"), json!([]));
}

#[test]
fn a_skill_is_imported_from_a_git_url() {
    let world = World::start();
    let library = world.scratch().folder("library");
    write(&library.join("SKILL.md"), &skill("knots", "Bowline"));
    let url = format!("file://{}", world.scratch().repository("library").display());

    world.cli().run(&["skill", "import", &url]).ok();
    let files = json!([{"path": "README.md"}, {"path": "SKILL.md"}]);
    world.get("/skills").only().assert_has(json!({"source": url, "fileInventory": files}));
}

#[test]
fn instructions_are_replaced_by_a_file_or_a_folder() {
    let world = World::start();
    let (ada, cli, folder) = (world.hire("Ada"), world.cli(), world.scratch().folder("rules"));
    let style = write(&folder.join("style.md"), "Use tabs.\n");
    let from_folder = || cli.run(&["agent", "instructions", "ada", folder.to_str().unwrap()]);

    assert!(from_folder().failed().contains("AGENTS.md"));
    cli.run(&["agent", "instructions", "ada", &style]).ok();
    assert_eq!(cli.run(&["agent", "instructions", "ada"]).ok(), "Use tabs.\n");

    write(&folder.join("AGENTS.md"), "See style.md.\n");
    assert!(from_folder().ok().contains("version 2"));
    assert_eq!(seen_by(&ada, r#"cat "$BULLDOG_INSTRUCTIONS_DIR"/*"#), "See style.md.\nUse tabs.");
}
