//! The pinned OpenClaw gateway, with a scratch home and a mock model, behind a line that can be cut.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{fs, io, thread};

use serde_json::{Value, json};

use super::{Cli, MockModel, Record, Scratch, pinned, wait_until};

pub struct Gateway {
    pub url: String,
    pub workspace: PathBuf,
    connections: Arc<Mutex<Vec<TcpStream>>>,
    child: Child,
    _scratch: Scratch,
}

impl Gateway {
    pub const TOKEN: &str = "made-up-gateway-token";

    /// It rests a provider that has failed, so the model is there as `mock`, `spent` and `refused`.
    pub fn start(model: &MockModel) -> Self {
        let scratch = Scratch::new();
        let (workspace, log) = (scratch.folder("workspace"), scratch.path().join("server.log"));
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let settings = scratch.folder(".openclaw").join("openclaw.json");
        fs::write(settings, Self::settings(port, &workspace, model)).unwrap();
        let output = fs::File::create(&log).unwrap();
        let child = Command::new(pinned("openclaw").join("openclaw"))
            .args(["gateway", "run"])
            .current_dir(&workspace)
            .env_clear()
            .env("PATH", format!("{}:{}", pinned("node").display(), Cli::PATH))
            .envs(["HOME", "TMPDIR"].map(|name| (name, scratch.path())))
            .envs(
                ["OPENCLAW_SKIP_CHANNELS", "OPENCLAW_NO_AUTO_UPDATE", "DO_NOT_TRACK"]
                    .map(|name| (name, "1")),
            )
            .stdin(Stdio::null())
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap();
        let (url, connections) = relay(port);
        let gateway = Self { url, workspace, connections, child, _scratch: scratch };
        // In steps, as a busy machine may need the harness's patience for each.
        for stage in ["starting", "starting HTTP server", "http server listening", "ready"] {
            let line = format!("[gateway] {stage}");
            wait_until(&line, || fs::read_to_string(&log).unwrap().contains(&line));
        }
        gateway
    }

    /// Makes one request of the gateway, as its operator.
    pub fn call(&self, method: &str, params: Value) {
        let (mut socket, _) = tungstenite::connect(&self.url).unwrap();
        let hello = json!({
            "minProtocol": 4, "maxProtocol": 4, "role": "operator", "scopes": ["operator.admin"],
            "client": {"id": "gateway-client", "version": "0", "platform": "linux", "mode": "backend"},
            "auth": {"token": Self::TOKEN},
        });
        socket.read().unwrap();
        for (method, params) in [("connect", hello), (method, params)] {
            let request = json!({"type": "req", "id": method, "method": method, "params": params});
            socket.send(request.to_string().into()).unwrap();
            let frame = || serde_json::from_slice::<Value>(&socket.read().unwrap().into_data());
            let reply = std::iter::repeat_with(frame).flatten().find(|it| it["id"] == method);
            reply.unwrap().assert_has(json!({"ok": true}));
        }
    }

    pub fn cut_connections(&self) {
        for connection in self.connections.lock().unwrap().drain(..) {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }

    fn settings(port: u16, workspace: &Path, model: &MockModel) -> String {
        let provider = json!({
            "baseUrl": format!("{}/v1", model.url), "apiKey": "made-up", "api": "openai-completions",
            "models": [{"id": "m", "name": "m"}],
        });
        let settings = json!({
            "gateway": {
                "mode": "local", "bind": "loopback", "port": port,
                "auth": {"mode": "token", "token": Self::TOKEN},
                "nodes": {"pairing": {"autoApproveLocal": false}},
            },
            "update": {"checkOnStart": false},
            "discovery": {"mdns": {"mode": "off"}},
            "agents": {"defaults": {"workspace": workspace, "model": {"primary": "mock/m"}}},
            "models": {
                "catalogRefresh": {"enabled": false},
                "providers": {"mock": provider, "spent": provider, "refused": provider},
            },
        });
        settings.to_string()
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Gives a URL that leads to `port`, and the connections that it has carried.
fn relay(port: u16) -> (String, Arc<Mutex<Vec<TcpStream>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}", listener.local_addr().unwrap());
    let connections = Arc::new(Mutex::new(Vec::new()));
    let kept = Arc::clone(&connections);
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(("127.0.0.1", port)) else { continue };
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            }
            kept.lock().unwrap().push(near);
        }
    });
    (url, connections)
}
