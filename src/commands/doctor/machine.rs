//! Coding tools, agents' commands, git, the sandbox and disk, as this shell finds them.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use bulldog_api::wire;
use bulldog_model::{
    adapter::AdapterConfig, delivery::DeliveryPolicy, home::Home, worktree::WorkPolicy,
};
use bulldog_runner::sandbox;
use bulldog_runner::tools::{self, SignIn, Tool};

use super::check::{Check, Health};
use crate::view;

const MEGABYTE: u64 = 1 << 20;
const DISK_NEEDED: u64 = 100 * MEGABYTE;
const DISK_WANTED: u64 = 1_024 * MEGABYTE;
/// The oldest git that can do all that worktrees need.
const GIT_NEEDED: [u32; 2] = [2, 33];

/// The working agents, and the projects' policies.
#[derive(Default)]
pub struct Needs {
    pub agents: Vec<wire::Agent>,
    pub policies: Vec<WorkPolicy>,
}

pub fn checks(home: &Home, Needs { agents, policies }: &Needs) -> Vec<Check> {
    let agents: Vec<_> =
        agents.iter().filter_map(|agent| Some((agent, view::agent::settings(agent)?))).collect();
    let mut checks = Vec::new();
    for tool in Tool::all() {
        let needed = agents.iter().any(|(_, settings)| {
            let launch = &settings.launch;
            settings.kind() == tool.kind() && launch.command.is_none() && launch.env.is_empty()
        });
        checks.push(coding_tool(&tool, if needed { Health::Breach } else { Health::Warning }));
    }
    checks.extend(agents.iter().filter_map(|(agent, settings)| missing_command(agent, settings)));
    if agents.iter().any(|(_, settings)| settings.launch.sandbox == Some(true)) {
        checks.push(sandbox(home));
    }
    let has_worktrees = policies.iter().any(|policy| policy.isolated);
    checks.push(git(if has_worktrees { Health::Breach } else { Health::Warning }));
    if policies.iter().any(|policy| policy.delivery == DeliveryPolicy::PullRequest) {
        checks.push(gh());
    }
    checks.extend(disk(home.root()));
    checks.extend(exposed_token(home));
    checks
}

fn coding_tool(tool: &Tool, if_unusable: Health) -> Check {
    let name = tool.name();
    let state = || Ok::<_, tools::ToolError>((tool.locate()?, tool.version()?, tool.sign_in()?));
    match state() {
        Ok((path, version, SignIn::SignedIn { account })) => {
            let payer = format!("in this shell it is paid for by {account}");
            Check::ok(name, format!("{version} at {}; {payer}", path.display()))
        }
        Ok((_, version, SignIn::SignedOut { hint })) => Check::bad(
            if_unusable,
            name,
            format!("{version} is not signed in, in this shell"),
            hint,
        ),
        Err(error) => {
            Check::bad(if_unusable, name, error.to_string(), format!("install {name} on the PATH"))
        }
    }
}

/// A command that depends on the run's folder or on the agent's own PATH is left to its runs.
fn missing_command(agent: &wire::Agent, settings: &AdapterConfig) -> Option<Check> {
    let launch = &settings.launch;
    let command = launch.command.as_deref()?;
    let depends_on_run = if command.contains('/') {
        Path::new(command).is_relative() && launch.cwd.is_none()
    } else {
        launch.env.iter().any(|(name, _)| name == "PATH")
    };
    let error = tools::locate_command(settings).err().filter(|_| !depends_on_run)?;
    let hint = format!("install it, or run `bulldog agent edit {} -- COMMAND`", agent.url_key);
    Some(Check::bad(Health::Breach, &agent.url_key, error.to_string(), hint))
}

fn sandbox(home: &Home) -> Check {
    match sandbox::trial(home) {
        Ok(()) => Check::ok("sandbox", "a trial commit works under bubblewrap"),
        Err(reason) => {
            let hint = "mend that, or run `bulldog agent edit NAME --sandbox false`";
            Check::bad(Health::Breach, "sandbox", reason, hint)
        }
    }
}

fn git(if_unusable: Health) -> Check {
    let [major, minor] = GIT_NEEDED;
    let hint = format!("install git {major}.{minor} or later, for worktrees and to tell progress");
    let Some(version) = bulldog_git::folder::git_version() else {
        return Check::bad(if_unusable, "git", "cannot be run", hint);
    };
    if version.split('.').map_while(|number| number.parse::<u32>().ok()).lt(GIT_NEEDED) {
        return Check::bad(if_unusable, "git", format!("{version} is too old"), hint);
    }
    Check::ok("git", version)
}

fn gh() -> Check {
    match which::which("gh") {
        Ok(path) => {
            Check::ok("gh", format!("at {}; `gh auth status` shows its sign-in", path.display()))
        }
        Err(_) => {
            let hint = "install it and run `gh auth login`; a project delivers by pull request";
            Check::bad(Health::Breach, "gh", "is not on the PATH", hint)
        }
    }
}

/// A home that is not there yet will be on the disk of its nearest folder that is.
fn disk(home: &Path) -> Option<Check> {
    let disk = home.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok())?;
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    let detail = format!("{} free for {}", indicatif::HumanBytes(free), home.display());
    let low = |health| Check::bad(health, "disk", &detail, "free some space");
    Some(match free {
        ..DISK_NEEDED => low(Health::Breach),
        DISK_NEEDED..DISK_WANTED => low(Health::Warning),
        _ => Check::ok("disk", &detail),
    })
}

fn exposed_token(home: &Home) -> Option<Check> {
    let path = home.board_token();
    let open_to_others = path.metadata().ok()?.permissions().mode() & 0o077 != 0;
    open_to_others.then(|| {
        let detail = format!("{} is open to other users", path.display());
        Check::bad(Health::Breach, "board token", detail, "delete it and restart the server")
    })
}
