//! Runs the README and the tutorial, with the real Claude Code and a mock model.
//!
//! Each `sh` block is a script, which goes on in the folder where the last one ended. A `text`
//! block holds lines that the script before it must have printed, where `…` stands for any words.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::*;

/// A release build takes minutes, so the binary under test stands in for what this installs.
const INSTALL: &str = "cargo install --locked --path .";

#[test]
fn the_readme_works_with_the_real_claude() {
    let mut reader = Reader::new();
    reader.folder = reader.scratch.repository("shop");
    reader.model.will(turns(&["echo fixed > test.txt && bulldog issue done Fixed."]));

    reader.follow("README.md");
}

#[test]
fn the_tutorial_works_with_the_real_claude() {
    let mut reader = Reader::new();
    reader.model.will(turns(&[
        "sed -i 's/ - / + /' total.sh && bulldog issue done 'It adds the prices now.'",
        "echo '# Prints the sum of two prices.' >> total.sh && bulldog issue done Explained.",
        "echo 'Run sh total.sh 2 3.' > README.md && bulldog issue done 'Wrote it.'",
        "bulldog issue done 'It is accurate.'",
    ]));

    reader.follow("docs/tutorial.md");
}

#[test]
fn the_readme_lists_every_page_and_names_only_files_that_exist() {
    let readme = fs::read_to_string(repository("README.md")).unwrap();
    for page in fs::read_dir(repository("docs")).unwrap().flatten() {
        let link = format!("](docs/{})", page.file_name().display());
        assert!(page.path().is_dir() || readme.contains(&link), "the README has no {link}");
    }
    let links = readme.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
    let words = readme.split(['`', ' ']).filter(|word| word.starts_with("scripts/"));
    for path in links.chain(words).filter(|path| !path.contains("://")) {
        assert!(repository(path).exists(), "the README names {path}");
    }
}

/// The model's steps for runs that each call one command.
fn turns(commands: &[&str]) -> Value {
    commands.iter().flat_map(|it| [json!({"shell": it}), json!({"say": "That is all."})]).collect()
}

/// Someone who has git and Claude Code, and has just installed Bulldog.
struct Reader {
    cli: Cli,
    folder: PathBuf,
    model: MockModel,
    /// Holds the port for the server that a command starts.
    _server: Server,
    scratch: Scratch,
}

impl Reader {
    fn new() -> Self {
        let (scratch, model) = (Scratch::new(), MockModel::start());
        let installed = Path::new(env!("CARGO_BIN_EXE_bulldog")).parent().unwrap().to_owned();
        let path = [installed, pinned("claude"), pinned("node")].map(|it| it.display().to_string());
        let settings = [
            &format!("PATH={}:{}", path.join(":"), Cli::PATH),
            &format!("TMPDIR={}", scratch.folder("tmp").display()),
            &format!("ANTHROPIC_BASE_URL={}", model.url),
            "ANTHROPIC_API_KEY=sk-ant-made-up",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
            "BROWSER=true",
        ];
        let server = Server::prepare(scratch.path(), &settings);
        let folder = scratch.folder("user");
        fs::write(folder.join(".gitconfig"), "[user]\nname = Ada\nemail = ada@example.test\n")
            .unwrap();
        Self { cli: server.cli.clone(), folder, model, _server: server, scratch }
    }

    fn follow(&mut self, page: &str) {
        let markdown = fs::read_to_string(repository(page)).unwrap();
        let mut printed = None;
        for block in markdown.split("\n```").skip(1).step_by(2) {
            match block.split_once('\n').unwrap() {
                ("sh", script) => printed = Some(self.run(&script.replace(INSTALL, ""))),
                ("text", shown) => assert_printed(shown, printed.as_ref().unwrap()),
                (language, _) => panic!("{page} has a block of {language:?}, which is not run"),
            }
        }
        assert!(!self.model.requests().is_empty(), "{page} put no agent to work");
        self.run("bulldog doctor; bulldog shutdown");
        wait_until("every process to end", || Process::under(self.scratch.path()).is_empty());
    }

    /// Gives stdout and stderr, as a terminal would show them.
    fn run(&mut self, script: &str) -> String {
        let note = self.scratch.path().join("last-folder");
        let script = format!("exec 2>&1\n{script}\npwd > \"$0\"");
        let shell = self.cli.running("/bin/sh".into()).within(&self.folder);
        let ended = shell.run(&["-ec", &script, note.to_str().unwrap()]);
        assert_eq!(ended.code, Some(0), "{script}\n\n{}", ended.stdout);
        self.folder = fs::read_to_string(note).unwrap().trim_end().into();
        ended.stdout
    }
}

/// Each line that is shown must be there, in that order. Columns may be wider or narrower.
fn assert_printed(shown: &str, printed: &str) {
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rest = printed.lines().map(words);
    for line in shown.lines().map(words).filter(|line| !line.is_empty()) {
        let fits = |it: String| match line.split_once('…') {
            Some((start, end)) => it.starts_with(start) && it.ends_with(end),
            None => it == line,
        };
        assert!(rest.any(fits), "no {line:?} in\n{printed}");
    }
}
