//! Paperclip's own programs, pinned: its command line, its MCP server and its server.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{Api, Cli, Mcp, Process, Record, World, pinned, repository, wait_for};

/// The `paperclipai` command, with a scratch home and nothing that calls home.
#[derive(Clone)]
pub struct StockCli(Cli);

pub struct StockMcp(Mcp);

fn path_with_node() -> String {
    format!("{}:{}", pinned("node").display(), Cli::PATH)
}

impl StockCli {
    /// It acts as the board, on the world's first company.
    pub fn of(world: &World) -> Self {
        let cache = world.scratch().folder("node-cache");
        let cli = Cli::new(world.scratch().path())
            .running(pinned("paperclip").join("paperclipai"))
            .env("PATH", &path_with_node())
            .env("NODE_COMPILE_CACHE", cache.to_str().unwrap())
            .env("DO_NOT_TRACK", "1")
            .env("PAPERCLIP_TELEMETRY_DISABLED", "1")
            .env("PAPERCLIP_UPDATE_CHECK", "0")
            .env("PAPERCLIP_API_URL", &world.board.url)
            .env("PAPERCLIP_COMPANY_ID", &world.id);
        Self(cli).with("PAPERCLIP_API_KEY", &world.server.board_token())
    }

    pub fn with(&self, variable: &str, value: &str) -> Self {
        Self(self.0.env(variable, value))
    }

    /// Runs the words, in which each `{}` stands for the next value, and gives the JSON.
    #[track_caller]
    pub fn json(&self, words: &str, values: &[&dyn Word]) -> Value {
        let printed = self.text(&format!("{words} --json"), values);
        printed.text().parse().unwrap_or_else(|_| panic!("{words} printed {printed}"))
    }

    #[track_caller]
    pub fn text(&self, words: &str, values: &[&dyn Word]) -> Value {
        self.run(words, values).ok().into()
    }

    #[track_caller]
    pub fn failed(&self, words: &str, values: &[&dyn Word]) -> Value {
        self.run(words, values).failed().into()
    }

    /// Starts a command, and gives its lines as it prints them.
    pub fn following(&self, args: &[&str]) -> (Child, impl Iterator<Item = String> + use<>) {
        let mut command = self.0.command(args);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        (child, lines.map(Result::unwrap))
    }

    #[track_caller]
    fn run(&self, words: &str, values: &[&dyn Word]) -> super::cli::Finished {
        let mut values = values.iter();
        let fill = |word: &str| match word {
            "{}" => values.next().unwrap().word(),
            _ => word.to_owned(),
        };
        let args: Vec<_> = words.split_whitespace().map(fill).collect();
        self.0.run(&Vec::from_iter(args.iter().map(String::as_str)))
    }

    /// Paperclip's MCP server, with the same caller.
    #[track_caller]
    pub fn mcp(&self) -> StockMcp {
        let server = self.0.running(pinned("paperclip").join("paperclip-mcp-server"));
        StockMcp(Mcp::spawned(server.command(&[]), "paperclip"))
    }
}

/// What can be one argument of a command.
pub trait Word {
    fn word(&self) -> String;
}

impl Word for String {
    fn word(&self) -> String {
        self.clone()
    }
}

impl Word for PathBuf {
    fn word(&self) -> String {
        self.display().to_string()
    }
}

impl Word for Value {
    fn word(&self) -> String {
        self.as_str().map_or_else(|| self.to_string(), str::to_owned)
    }
}

impl StockMcp {
    /// The tool's name is given without its `paperclip`.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let answer = self.attempt(tool, arguments);
        assert!(answer["error"].is_null(), "{tool} failed: {answer:#}");
        answer
    }

    /// A failure is an ordinary result, with `error`, `status` and `body`.
    #[track_caller]
    pub fn attempt(&mut self, tool: &str, arguments: Value) -> Value {
        let call = json!({"name": format!("paperclip{tool}"), "arguments": arguments});
        let response = self.0.ask("tools/call", call);
        let text = response["result"]["content"].only()["text"].text();
        text.parse().unwrap_or_else(|_| panic!("{tool} answered {text}"))
    }
}

/// A server in trusted-local mode, on a PostgreSQL of its own.
pub struct Paperclip {
    pub board: Api,
    launcher: Child,
    /// It stops the server, after which the launcher stops the database.
    keeper: Process,
}

impl Paperclip {
    pub fn start() -> Self {
        const KEEP: &str = "echo $$; exec python3 -B conformance/checks/server.py \
                            --paperclip \"$0\" --database-url \"$BULLDOG_TEST_DATABASE_URL\"";
        let modules = pinned("paperclip").with_file_name("");
        let path = format!("{}:{}", pinned("node").display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(repository("scripts/with-postgres"));
        command.args(["sh", "-c", KEEP]).arg(modules).env("PATH", path).current_dir(repository(""));
        let mut launcher = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(launcher.stdout.take().unwrap()).lines();
        let mut line = || lines.next().expect("Paperclip did not start").unwrap();
        let keeper = Process::of(line().parse().unwrap()).unwrap();
        let board = Api::new(line().rsplit(' ').next().unwrap());
        Self { board, launcher, keeper }
    }
}

impl Drop for Paperclip {
    fn drop(&mut self) {
        self.keeper.signal(Signal::TERM);
        wait_for("Paperclip to stop", || self.launcher.try_wait().unwrap());
    }
}
