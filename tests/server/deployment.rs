//! The settings file, service units, and a proxy in front.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::{fs, net::TcpStream, time::Duration};

use reqwest::{Certificate, blocking::Client, redirect::Policy};

use crate::harness::*;

#[test]
fn a_flag_wins_over_a_variable_and_that_over_the_file_whose_misspelt_key_is_an_error() {
    let scratch = Scratch::new();
    let server = Server::prepare(
        scratch.path(),
        &["BULLDOG_LABELS=env", "BULLDOG_NODE_RUNS=2", "--node-runs=3"],
    );
    fs::create_dir(&server.home).unwrap();
    let write = |text: &str| fs::write(server.home.join("bulldog.toml"), text).unwrap();

    write("node-runs = 1\nlabels = ['file']\nnode-url = 'https://a.test'\npublic-metrics = true\n");
    let anyone = Api::new(&server.start());

    server
        .board()
        .get("/nodes")
        .only()
        .assert_has(json!({"capacity": 3, "labels": ["env"], "url": "https://a.test"}));
    anyone.page("/metrics").ok();
    server.stop();
    write("publc-url = 'https://a.test'");
    json!(server.cli.run(&["serve"]).failed())
        .assert_says("bulldog.toml")
        .assert_says("did you mean `public-url`?");
}

#[test]
fn a_service_unit_keeps_its_paths_whole_and_lets_agents_outlive_the_server() {
    let scratch = Scratch::new();
    let home = scratch.path().join("50% of \"$HOME\" & <more>");
    let cli = Cli::new(scratch.path()).env("BULLDOG_HOME", home.to_str().unwrap());
    let install = |manager| {
        let said = cli.run(&["service", "install", "--json", "--manager", manager]).ok();
        serde_json::from_str::<Value>(&said).unwrap()["path"].text().to_owned()
    };

    let (unit, plist) = (install("systemd"), install("launchd"));

    assert!(unit.ends_with("/user/.config/systemd/user/bulldog.service"), "{unit}");
    json!(fs::read_to_string(unit).unwrap())
        .assert_says("\nKillMode=process\n")
        .assert_says("/50%% of \\\"$$HOME\\\" & <more>\"\n");
    let read =
        "import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], 'rb'))))";
    let read = Command::new("python3").args(["-c", read, &plist]).output().unwrap().stdout;
    serde_json::from_slice::<Value>(&read).unwrap().assert_has(json!({
        "AbandonProcessGroup": true,
        "ProgramArguments": [env!("CARGO_BIN_EXE_bulldog"), "serve", "--home", home],
    }));
}

#[test]
fn the_board_the_api_and_their_streams_work_behind_nginx() {
    let port = Port::reserve();
    let public = format!("https://localhost:{}", port.number());
    let world = World::with(&[&format!("--public-url={public}")]);
    let folder = certify(world.scratch().folder("nginx"));
    let site = fs::read_to_string(repository("deploy/nginx.conf")).unwrap();
    let site = site
        .replace("listen 443", &format!("listen {}", port.address()))
        .replace("127.0.0.1:3100", &world.server.address)
        .replace("/etc/bulldog", folder.to_str().unwrap());
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|it| format!("{it}_temp_path {it};"));
    let all = format!(
        "user root; daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {} {site} }}",
        temporary.concat()
    );
    fs::write(folder.join("nginx.conf"), all).unwrap();
    let mut nginx = Command::new(pinned("nginx").with_file_name("sbin").join("nginx"));
    nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(&folder).stdin(Stdio::null());
    // Its command line names the test's folder, so that a failing test ends it too.
    let mut nginx = nginx.spawn().unwrap();
    wait_until("nginx to listen", || {
        assert!(nginx.try_wait().unwrap().is_none(), "nginx exited as it started");
        TcpStream::connect(port.address()).is_ok()
    });
    let trusted = Certificate::from_pem(&fs::read(folder.join("client.pem")).unwrap()).unwrap();
    let browser = Client::builder().no_proxy().redirect(Policy::none()).tls_certs_only([trusted]);
    let browser = browser.timeout(Duration::from_secs(90)).build().unwrap();

    let link = world.board.post("/auth/sign-in-links", json!({}));
    let entered = browser.get(link["link"].text()).send().unwrap();
    let cookie = entered.headers()["set-cookie"].to_str().unwrap();
    assert!(entered.url().as_str().starts_with(&public) && cookie.contains("; Secure"), "{cookie}");
    let visit = |request: reqwest::blocking::RequestBuilder| {
        request
            .header("cookie", cookie.split(';').next().unwrap())
            .header("origin", &public)
            .send()
            .unwrap()
    };
    let mut changes = BufReader::new(visit(browser.get(format!("{public}/c/ACM/events")))).lines();
    let mut next_change =
        || changes.find(|line| line.as_ref().unwrap().starts_with("data:")).unwrap().unwrap();
    let before = next_change();
    let posted =
        visit(browser.post(format!("{public}/c/ACM/issues/new")).body("title=From+the+board"));
    assert!(posted.status().is_redirection(), "{posted:?}");
    assert_ne!(next_change(), before);

    let remote = Cli::new(world.scratch().path())
        .env("PAPERCLIP_API_URL", &public)
        .env("PAPERCLIP_API_KEY", &world.server.board_token())
        .env("SSL_CERT_FILE", folder.join("client.pem").to_str().unwrap());
    json!(remote.run(&["issue", "list"]).ok()).assert_says("From the board");
    let api = |request: reqwest::blocking::RequestBuilder| {
        request.bearer_auth(world.server.board_token()).send().unwrap().status()
    };
    let big = json!({"title": "Big", "padding": "x".repeat(3 << 20)});
    assert_eq!(api(browser.post(format!("{public}/api{}/issues", world.path)).json(&big)), 201);
    let mut upgrade = browser.get(format!("{public}/api{}/events/ws", world.path));
    for (name, value) in [
        ("connection", "upgrade"),
        ("upgrade", "websocket"),
        ("sec-websocket-version", "13"),
        ("sec-websocket-key", "bWFkZSB1cCBmb3IgdGVzdA=="),
    ] {
        upgrade = upgrade.header(name, value);
    }
    assert_eq!(api(upgrade), 101);
    nginx.kill().and_then(|()| nginx.wait()).unwrap();
}
