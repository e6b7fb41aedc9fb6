//! `bulldog service install`: a unit that starts the server with the machine, and whose restart
//! leaves agents running.

use std::fs;
use std::path::{Path, PathBuf};

use bulldog_model::home::Home;
use clap::{Subcommand, ValueEnum};
use serde_json::json;

use crate::error::{Error, Explain, Result};
use crate::server::{background, file, presence};
use crate::terminal::{self, Format};

const LABEL: &str = "dev.bulldog.server";

#[derive(Subcommand)]
pub enum Command {
    /// Write a unit for this user and this home, and say how to start it
    Install {
        #[arg(long, default_value = if cfg!(target_os = "macos") { "launchd" } else { "systemd" })]
        #[arg(help = "The service manager to write it for")]
        manager: Manager,
        /// Print the unit, and write nothing
        #[arg(long)]
        print: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Manager {
    Systemd,
    Launchd,
}

/// Agents' tools are found on the `PATH` of the shell that installs it.
struct Unit {
    program: String,
    home: String,
    path: String,
    log: String,
}

impl Command {
    pub fn run(self, home: &Home, format: Format) -> Result {
        let Self::Install { manager, print } = self;
        let program =
            std::env::current_exe().explain("cannot find this program", "run it again")?;
        let unit = Unit {
            program: text(&program)?,
            home: text(home.root())?,
            path: text(std::env::var_os("PATH").unwrap_or_default().as_ref())?,
            log: text(&background::log(home))?,
        };
        let written = match manager {
            Manager::Systemd => unit.for_systemd(),
            Manager::Launchd => unit.for_launchd(),
        };
        if print {
            return terminal::print_exactly(written.as_bytes(), || {
                terminal::print(written.trim_end())
            });
        }
        let (path, start) = place(manager)?;
        presence::create(home)?;
        let made = path
            .parent()
            .map(fs::create_dir_all)
            .transpose()
            .and_then(|_| fs::write(&path, written));
        made.explain(
            format!("cannot write {}", path.display()),
            "use `--print`, and place it yourself",
        )?;
        let said = format!(
            "Wrote {}. Its settings are those in {}, and none from this shell.\n\
             Stop any server that is running with `bulldog shutdown`, then start it with:\n{}",
            path.display(),
            file::path(home).display(),
            terminal::indent(&start),
        );
        format.confirm(&json!({"path": path}), said)
    }
}

/// Where the unit goes, and the commands that start it.
fn place(manager: Manager) -> Result<(PathBuf, String)> {
    let user = std::env::home_dir();
    let user =
        user.ok_or_else(|| Error::new("this user has no home directory", "use `--print`"))?;
    Ok(match manager {
        Manager::Systemd => {
            let config = std::env::var_os("XDG_CONFIG_HOME")
                .map(PathBuf::from)
                .filter(|it| it.is_absolute());
            let start = "systemctl --user daemon-reload\nsystemctl --user enable --now bulldog\nloginctl enable-linger";
            (
                config.unwrap_or(user.join(".config")).join("systemd/user/bulldog.service"),
                start.to_owned(),
            )
        }
        Manager::Launchd => {
            let file = format!("Library/LaunchAgents/{LABEL}.plist");
            (user.join(&file), format!("launchctl bootstrap gui/$(id -u) ~/{file}"))
        }
    })
}

fn text(path: &Path) -> Result<String> {
    let plain = path.to_str().filter(|text| !text.contains(char::is_control));
    let unfit =
        || Error::new(format!("{path:?} cannot be written in a unit"), "use a plainer path");
    plain.map(str::to_owned).ok_or_else(unfit)
}

impl Unit {
    fn for_systemd(&self) -> String {
        let quoted = |word: &str| {
            format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
        };
        // Variables are expanded in a command's arguments, and nowhere else.
        let (program, home) = (quoted(&self.program), quoted(&self.home).replace('$', "$$"));
        let (path, keys) = (quoted(&format!("PATH={}", self.path)), self.home.replace('%', "%%"));
        format!(
            "[Unit]
Description=Bulldog

[Service]
ExecStart={program} serve --home {home}
Environment={path}
EnvironmentFile=-{keys}/service.env
Restart=on-failure
RestartSec=2
# Agents outlive the server, and the server outlives an agent that runs out of memory.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
"
        )
    }

    fn for_launchd(&self) -> String {
        let [program, home, path, log] = [&self.program, &self.home, &self.path, &self.log]
            .map(|text| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"));
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key>
  <array><string>{program}</string><string>serve</string><string>--home</string><string>{home}</string></array>
  <key>EnvironmentVariables</key><dict><key>PATH</key><string>{path}</string></dict>
  <key>StandardErrorPath</key><string>{log}</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
"#
        )
    }
}
