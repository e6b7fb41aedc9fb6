//! Coding tools, agents' commands, git, the sandbox and disk, as this shell finds them.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use bulldog_adapters::{Check, CheckStatus, side_by_side};
use bulldog_api::wire;
use bulldog_model::{
    adapter::AdapterConfig, delivery::DeliveryPolicy, home::Home, worktree::WorkPolicy,
};
use bulldog_runner::sandbox;
use bulldog_runner::tools::{self, SignIn, Tool, ToolError};

use super::finding;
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
    let runtimes: Vec<_> =
        agents.iter().flat_map(|(agent, _)| view::agent::runtimes(agent)).collect();
    let mut checks = coding_tools(&runtimes);
    checks.extend(agents.iter().filter_map(|(agent, settings)| missing_command(agent, settings)));
    if runtimes.iter().any(|settings| settings.launch.sandbox == Some(true)) {
        checks.push(sandbox(home));
    }
    let has_worktrees = policies.iter().any(|policy| policy.isolated);
    checks.push(git(if has_worktrees { CheckStatus::Fail } else { CheckStatus::Warn }));
    if policies.iter().any(|policy| policy.delivery == DeliveryPolicy::PullRequest) {
        checks.push(gh());
    }
    checks.extend(disk(home.root()));
    checks.extend(exposed_token(home));
    checks
}

/// Those that are installed or needed.
fn coding_tools(runtimes: &[AdapterConfig]) -> Vec<Check> {
    let is_needed = |tool: &Tool| {
        let as_installed =
            |it: &&AdapterConfig| it.launch.command.is_none() && it.launch.env.is_empty();
        runtimes.iter().filter(as_installed).any(|it| it.kind() == tool.kind())
    };
    let (present, absent): (Vec<_>, Vec<_>) =
        Tool::all().into_iter().partition(|tool| is_needed(tool) || tool.locate().is_ok());
    if present.is_empty() {
        let names: Vec<_> = absent.iter().map(Tool::name).collect();
        let hint = format!("install one of {}", names.join(", "));
        return vec![finding(CheckStatus::Warn, "coding tools", "none is on the PATH", hint)];
    }
    side_by_side(&present, |tool| {
        coding_tool(tool, if is_needed(tool) { CheckStatus::Fail } else { CheckStatus::Warn })
    })
}

fn coding_tool(tool: &Tool, if_unusable: CheckStatus) -> Check {
    let name = tool.name();
    let state = || Ok::<_, ToolError>((tool.locate()?, tool.version()?, tool.sign_in()?));
    match state() {
        Ok((path, version, SignIn::SignedIn { account })) => {
            let payer = format!("in this shell it is paid for by {account}");
            Check::pass(name, format!("{version} at {}; {payer}", path.display()))
        }
        Ok((_, version, SignIn::SignedOut { hint })) => {
            finding(if_unusable, name, format!("{version} is not signed in, in this shell"), hint)
        }
        Err(ToolError::Missing(why)) => {
            finding(if_unusable, name, why, format!("install {name} on the PATH"))
        }
        Err(error) => finding(if_unusable, name, error, "run that command yourself to see why"),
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
    Some(Check::fail(&agent.url_key, error.to_string(), hint))
}

fn sandbox(home: &Home) -> Check {
    match sandbox::trial(home) {
        Ok(()) => Check::pass("sandbox", "a trial commit works under bubblewrap"),
        Err(reason) => {
            let hint = "mend that, or run `bulldog agent edit NAME --sandbox false`";
            Check::fail("sandbox", reason, hint)
        }
    }
}

fn git(if_unusable: CheckStatus) -> Check {
    let [major, minor] = GIT_NEEDED;
    let hint = format!("install git {major}.{minor} or later, for worktrees and to tell progress");
    let Some(version) = bulldog_git::folder::git_version() else {
        return finding(if_unusable, "git", "cannot be run", hint);
    };
    if version.split('.').map_while(|number| number.parse::<u32>().ok()).lt(GIT_NEEDED) {
        return finding(if_unusable, "git", format!("{version} is too old"), hint);
    }
    Check::pass("git", version)
}

fn gh() -> Check {
    match which::which("gh") {
        Ok(path) => {
            Check::pass("gh", format!("at {}; `gh auth status` shows its sign-in", path.display()))
        }
        Err(_) => {
            let hint = "install it and run `gh auth login`; a project delivers by pull request";
            Check::fail("gh", "is not on the PATH", hint)
        }
    }
}

/// A home that is not there yet will be on the disk of its nearest folder that is.
fn disk(home: &Path) -> Option<Check> {
    let disk = home.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok())?;
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    let detail = format!("{} free for {}", indicatif::HumanBytes(free), home.display());
    let low = |status| finding(status, "disk", &detail, "free some space");
    Some(match free {
        ..DISK_NEEDED => low(CheckStatus::Fail),
        DISK_NEEDED..DISK_WANTED => low(CheckStatus::Warn),
        _ => Check::pass("disk", &detail),
    })
}

fn exposed_token(home: &Home) -> Option<Check> {
    let path = home.board_token();
    let open_to_others = path.metadata().ok()?.permissions().mode() & 0o077 != 0;
    open_to_others.then(|| {
        let detail = format!("{} is open to other users", path.display());
        Check::fail("board token", detail, "delete it and restart the server")
    })
}
