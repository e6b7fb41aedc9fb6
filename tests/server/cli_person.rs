//! The commands with which a person hands out work and looks at it.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};

use rustix::process::Signal;

use crate::harness::*;

/// A user with no home yet, and no coding tool.
fn newcomer(scratch: &Scratch) -> Cli {
    Cli::new(scratch.path()).env("BULLDOG_LISTEN", "127.0.0.1:0")
}

fn json_of(cli: &Cli, args: &[&str]) -> Value {
    serde_json::from_str(&cli.run(&[args, &["--json"]].concat()).ok()).unwrap()
}

#[test]
fn init_is_safe_to_repeat_and_a_second_repository_joins_the_company() {
    let scratch = Scratch::new();
    let cli = newcomer(&scratch);
    let (shop, blog) = (scratch.repository("shop"), scratch.repository("blog"));

    let first = together(3, |_| json_of(&cli.within(&shop), &["init"]));
    let from_below = json_of(&cli.within(&scratch.folder("shop/src")), &["init"]);
    for setup in &first {
        assert_eq!(setup["project"]["id"], from_below["project"]["id"]);
    }
    let second = json_of(&cli.within(&blog), &["init"]);
    assert_eq!(second["company"]["id"], from_below["company"]["id"]);
    assert_eq!(json_of(&cli, &["project", "list"]).items().len(), 2);
    cli.run(&["shutdown"]).ok();
}

#[test]
fn init_asks_a_tool_once_and_hires_it_only_when_it_is_signed_in() {
    let world = World::start();
    let answering = |words| format!("echo \"$*\" >>\"$0.asked\"; echo '{words}' >&2");
    let codex = StandIn::new("codex", &answering("Not logged in"));
    let path = codex.setting();
    let cli = world.cli().within(&world.scratch().repository("shop"));
    let cli = cli.env("PATH", path.trim_start_matches("PATH="));

    json!(cli.run(&["init"]).ok()).assert_says("Codex is not signed in: run `codex login`");
    assert_eq!(world.get("/agents"), json!([]));

    codex.follow(&answering("Logged in using ChatGPT"));
    json!(cli.run(&["init"]).ok()).assert_says("paid for by your ChatGPT account");
    world.get("/agents").only().assert_has(json!({"adapterType": "codex_local"}));
    assert_eq!(std::fs::read_to_string(codex.file("asked")).unwrap(), "login status\n".repeat(2));
}

#[test]
fn a_task_with_no_coding_tool_says_what_to_install_and_files_nothing() {
    let scratch = Scratch::new();
    let cli = newcomer(&scratch).within(&scratch.repository("shop"));

    let said = cli.run(&["task", "Fix the failing test"]).failed();
    assert!(said.contains("Started a server") && said.contains("install Claude Code"), "{said}");
    assert_eq!(json_of(&cli, &["issue", "list", "--all"]), json!([]));
    cli.run(&["shutdown"]).ok();
}

#[test]
fn a_plain_script_takes_a_long_task_in_the_repository() {
    let scratch = Scratch::new();
    let shop = scratch.repository("shop");
    let cli = newcomer(&scratch).within(&shop);
    cli.run(&["init"]).ok();
    cli.run(&["agent", "create", "Toucher", "--on-success", "done", "--", "touch", "made"]).ok();

    let text = "Make a file. ".repeat(20);
    let story = cli.run(&["task", &text, "--watch"]).ok();
    assert!(story.contains("SHO-1 is ready") && story.contains("unknown (1 run)"), "{story}");
    cli.run(&["merge", "sho-1"]).ok();
    assert!(shop.join("made").exists());
    json_of(&cli, &["issue", "show", "sho-1"]).assert_has(json!({"description": text}));
    cli.run(&["shutdown"]).ok();
}

/// `bulldog task --watch`, with its output at hand.
struct Watcher {
    child: Child,
    stdout: BufReader<std::process::ChildStdout>,
}

impl Watcher {
    fn start(world: &World) -> Self {
        let cli = world.cli().within(&world.scratch().repository("shop"));
        let mut command = cli.command(&["task", "Fix it", "--agent", "ada", "--watch"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { stdout: BufReader::new(child.stdout.take().unwrap()), child }
    }

    #[track_caller]
    fn read_until(&mut self, words: &str) {
        let mut lines = self.stdout.by_ref().lines().map(Result::unwrap);
        assert!(lines.any(|line| line.contains(words)), "it never printed {words:?}");
    }

    /// Its exit code, and the rest of what it printed on both streams.
    fn ended(mut self) -> (Option<i32>, String) {
        let rest = std::io::read_to_string(&mut self.stdout).unwrap();
        let output = self.child.wait_with_output().unwrap();
        (output.status.code(), rest + &String::from_utf8(output.stderr).unwrap())
    }
}

#[test]
fn a_watch_rides_out_a_restart_and_repeats_nothing() {
    let world = World::start();
    let ada = world.hire("Ada");
    let mut watcher = Watcher::start(&world);
    let run = ada.next_run();
    run.sh("echo before the crash");
    watcher.read_until("before the crash");

    world.crash_and_restart();
    run.begin("echo after the crash; bulldog issue done; exit");
    let (code, rest) = watcher.ended();
    assert_eq!(code, Some(0), "{rest}");
    assert!(rest.contains("after the crash") && !rest.contains("before the crash"), "{rest}");
}

#[test]
fn a_watch_ends_with_the_remedies_when_a_delegated_part_needs_a_person() {
    let world = World::start();
    world.hire_script("Bo", "echo Looking; bulldog issue block 'Which database?'");
    world.hire_script("Ada", "bulldog issue delegate --to bo 'The schema'");

    let (code, story) = Watcher::start(&world).ended();
    assert_eq!(code, Some(1), "{story}");
    for words in ["ACM-2 Bo", "Looking", "ACM-1 is not done", "bulldog issue comment ACM-2 TEXT"] {
        assert!(story.contains(words), "no {words:?} in {story}");
    }
}

#[test]
fn ctrl_c_detaches_a_watch_and_says_how_to_stop_the_work() {
    let world = World::start();
    let ada = world.hire("Ada");
    let mut watcher = Watcher::start(&world);
    let run = ada.next_run();
    watcher.read_until("ACM-1 Ada");

    Process::of(watcher.child.id().cast_signed()).unwrap().signal(Signal::INT);
    let (code, rest) = watcher.ended();
    assert_eq!(code, Some(130));
    assert!(rest.contains("bulldog stop ACM-1"), "{rest}");
    run.read().assert_has(json!({"status": "running", "stopping": false}));
}

#[test]
fn what_agents_write_cannot_steer_the_terminal() {
    let world = World::start();
    let hostile = "red \x1b[31m\x1b]0;title\x07\u{9b}2J\r\x08 end";
    let ada = world.hire(hostile);
    let issue = world.assign(hostile, &ada);
    issue.comment(hostile);
    let run = ada.next_run();
    run.sh(r"printf 'red \033[31m end\n'");
    run.finish(&issue);

    for command in ["issue list --all", "issue show ACM-1", "run logs ACM-1", "agent list"] {
        for format in ["", "--json"] {
            let args: Vec<_> = command.split(' ').chain(format.split_whitespace()).collect();
            let shown = world.cli().run(&args).ok();
            assert!(shown.contains("red"), "{args:?}: {shown}");
            assert!(!shown.chars().any(|c| c.is_control() && c != '\n'), "{args:?}: {shown:?}");
        }
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let world = World::start();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = world.cli().command(&["status"]);
    let output = wait_for("a command with no reader", || {
        // A process that another test is just starting may hold the reader for a moment.
        let output = command.stdout(writer.try_clone().unwrap()).output().unwrap();
        (!output.status.success()).then_some(output)
    });
    assert_eq!((output.status.code(), output.stderr), (Some(141), Vec::new()));
}

#[test]
fn a_run_is_found_by_its_issue_or_by_the_id_that_lists_show() {
    let world = World::start();
    let (_, issue, run) = world.at_work("Ada");
    run.sh("echo Hello");
    run.finish(&issue);

    let list = world.cli().run(&["run", "list"]).ok();
    let short_id = list.lines().nth(1).unwrap().split(' ').next().unwrap();
    for name in [short_id, "acm-1", &run.id] {
        assert_eq!(json_of(world.cli(), &["run", "show", name])["id"], run.id);
        assert_eq!(world.cli().run(&["run", "logs", "-f", name]).ok().trim(), "Hello");
        world.cli().run(&["why", name]).ok();
    }
}

#[test]
fn a_wrong_name_is_answered_with_the_right_ones() {
    let world = World::start();
    world.hire("Night Owl");
    world.cli().run(&["agent", "show", "NIGHT owl"]).ok();

    let said = world.cli().run(&["agent", "show", "owl"]).failed();
    assert_eq!(said, "error: no agent is named \"owl\"\nhint: choose from night-owl\n");
}

#[test]
fn editing_one_variable_keeps_the_others_and_a_misspelt_setting_is_refused() {
    let world = World::start();
    let ada = world.hire_with("Ada", json!({"adapterConfig": {"env": {"KEPT": "old"}}}));
    world.cli().run(&["agent", "edit", "ada", "--env", "ADDED=new"]).ok();
    let said = world.cli().run(&["agent", "edit", "ada", "--set", "timeoutSecs=5"]).failed();
    assert!(said.contains("timeoutSecs"), "{said}");

    ada.wake().ok();
    assert_eq!(ada.next_run().ask("echo $KEPT $ADDED"), "old new");
}

#[test]
fn attach_holds_the_issue_and_opens_the_agents_session_in_its_folder() {
    let world = World::start();
    let shop = world.scratch().repository("shop");
    let claude = world.hire_stand_in("Claude");
    let fields = json!({"assigneeAgentId": claude.id, "projectId": world.project("Shop", &shop)});
    let issue = world.file_with("Fix it", fields);
    let run = claude.next_run();
    run.sh(&format!("{} | head -n 2", transcript("success")));
    claude.follow("echo \"opened $* in $PWD\"");

    assert!(world.cli().run(&["attach", "acm-1"]).failed().contains("needs a terminal"));
    issue.next_path().assert_has(json!({"kind": "running"}));

    let terminal = std::fs::File::open("/dev/ptmx").unwrap();
    let attached = world.cli().command(&["attach", "acm-1"]).stdin(terminal).output().unwrap();
    let [opened, said] =
        [attached.stdout, attached.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(attached.status.success() && said.contains("bulldog resume ACM-1"), "{said}");
    let session = run.ended()["sessionIdAfter"].take();
    assert!(opened.contains(session.text()) && opened.contains(shop.to_str().unwrap()), "{opened}");
    issue.next_path().assert_has(json!({"kind": "held"}));
}

#[test]
fn a_remedy_names_its_company_when_there_are_several() {
    let world = World::start();
    let other = world.found("Other");
    let ada = other.hire("Ada");
    ada.act("pause");
    let issue = other.assign("Held", &ada);

    let why = world.cli().run(&["why", &issue.key]).ok();
    assert!(why.contains("bulldog agent resume ada --company OTH"), "{why}");
    world.cli().run(&["agent", "resume", "ada", "--company", "OTH"]).ok();
    ada.next_run();
}

#[test]
fn a_comment_can_interrupt_a_run_or_reopen_a_closed_issue() {
    let world = World::start();
    let (ada, issue, first) = world.at_work("Ada");

    let said = world.cli().run(&["issue", "edit", "acm-1", "--title", "Another task"]).stderr;
    assert!(said.contains("will not see this") && said.contains("--interrupt"), "{said}");
    let said = world.cli().run(&["issue", "comment", "acm-1", "- Wrong file", "--interrupt"]).ok();
    assert!(said.contains("interrupted its run"), "{said}");
    let second = ada.next_run();
    assert_eq!(second.comments(), ["- Wrong file"]);
    first.read().assert_has(json!({"status": "cancelled"}));
    second.finish(&issue);

    world.cli().run(&["issue", "comment", "acm-1", "--reopen"]).ok();
    ada.next_run().context().assert_has(json!({"wakeReason": "issue_reopened_via_comment"}));
}

#[test]
fn a_task_outside_any_repository_makes_no_project() {
    let world = World::start();
    world.hire("Ada");
    assert!(world.cli().run(&["task", "Fix it"]).failed().contains("bulldog init"));
    assert_eq!(world.get("/projects"), json!([]));
}

#[test]
fn a_task_needs_no_quotes_and_says_what_holds_it() {
    let world = World::start();
    world.hire("Ada").act("pause");
    let cli = world.cli().within(&world.scratch().repository("shop"));

    let filed = cli.run(&["task", "fix", "the", "bug", "--agent", "ada"]).ok();
    assert!(filed.contains(": fix the bug\n") && filed.contains("agent resume ada"), "{filed}");
    assert!(cli.run(&["pause", "ACM-1"]).failed().contains("bulldog stop ACM-1"));
    cli.run(&["stop", "ACM-1"]).ok();
    assert!(cli.run(&["resume", "ACM-1"]).ok().contains("agent resume ada"));
}

#[test]
fn the_outcome_is_never_an_earlier_comment() {
    for (text, outcome) in [("", None), ("Fixed", Some("Fixed"))] {
        let world = World::start();
        let script = format!("bulldog issue comment Starting; bulldog issue done {text}");
        world.hire_script("Ada", &script);
        let (_, story) = Watcher::start(&world).ended();
        let shown = story.lines().find_map(|line| line.trim().strip_prefix("Outcome"));
        assert_eq!(shown.map(str::trim), outcome, "{story}");
    }
}

#[test]
fn a_name_after_an_at_sign_wakes_that_agent() {
    let world = World::start();
    let owl = world.hire("Night Owl");
    json_of(world.cli(), &["issue", "create", "Mine", "--to", "me"])["assigneeUserId"].text();

    world.cli().run(&["issue", "comment", "acm-1", "What do you think, @night-owl?"]).ok();
    assert_eq!(owl.next_run().reasons(), ["issue_comment_mentioned"]);
}
