//! An MCP client, which speaks JSON-RPC itself so that it shares no code with the server.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{Api, Cli, PATIENCE, Record, Reply};

pub enum Mcp {
    Http(Api),
    Stdio { process: Child, lines: Receiver<String> },
}

impl Mcp {
    pub const TRANSPORTS: [&str; 2] = ["http", "stdio"];

    /// A session with this caller's token.
    #[track_caller]
    pub fn over(transport: &str, api: &Api, cli: &Cli) -> Self {
        if transport == "http" {
            return Self::Http(api.clone()).initialized("bulldog");
        }
        let token = api.token.as_ref().unwrap();
        Self::started_by(&cli.env("PAPERCLIP_API_URL", &api.url).env("PAPERCLIP_API_KEY", token))
    }

    #[track_caller]
    pub fn started_by(cli: &Cli) -> Self {
        Self::spawned(cli.command(&["mcp"]), "bulldog")
    }

    /// A session with a server that must go by this name.
    #[track_caller]
    pub fn spawned(mut command: Command, name: &str) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (stdout, (sender, lines)) = (process.stdout.take().unwrap(), mpsc::channel());
        let printed = BufReader::new(stdout).lines().map_while(Result::ok);
        std::thread::spawn(move || printed.map(|line| sender.send(line)).all(|sent| sent.is_ok()));
        Self::Stdio { process, lines }.initialized(name)
    }

    /// Sends one message to the route, whatever comes of it.
    pub fn post(api: &Api, message: Value) -> Reply {
        let api = api.with_header("Accept", "application/json, text/event-stream");
        api.send("POST", "/../mcp", message)
    }

    #[track_caller]
    fn initialized(mut self, name: &str) -> Self {
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let server = json!({"serverInfo": {"name": name}, "capabilities": {"tools": {}}});
        self.ask("initialize", hello)["result"].assert_has(server);
        self.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        self
    }

    /// Gives the whole response.
    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params}))
    }

    #[track_caller]
    fn send(&mut self, message: Value) -> Value {
        match self {
            Self::Http(api) => Self::post(api, message).ok(),
            Self::Stdio { process, lines } => {
                writeln!(process.stdin.as_ref().unwrap(), "{message}").unwrap();
                let answer = message.get("id").map(|_| lines.recv_timeout(PATIENCE).unwrap());
                answer.map_or(Value::Null, |line| line.parse().unwrap())
            }
        }
    }

    /// Requires success, and gives the JSON, or the text if it is not JSON.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let text = self.text(tool, arguments, false);
        text.text().parse().unwrap_or(text)
    }

    /// Requires a tool's error with a hint, and gives its text.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value) -> Value {
        self.text(tool, arguments, true).assert_says("\nhint: ").clone()
    }

    #[track_caller]
    fn text(&mut self, tool: &str, arguments: Value, is_error: bool) -> Value {
        let response = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        response.assert_has(json!({"result": {"isError": is_error}}));
        response["result"]["content"].only()["text"].clone()
    }
}

impl Drop for Mcp {
    /// The end of its input is all that stops the command.
    fn drop(&mut self) {
        if let Self::Stdio { process, .. } = self {
            drop(process.stdin.take());
            if !std::thread::panicking() {
                assert!(super::wait_for("its exit", || process.try_wait().unwrap()).success());
            }
        }
    }
}
