//! The environment that an agent is started with.

use std::{fs, io, path::Path};

use bulldog_adapters::KitFiles;
use bulldog_adapters::variables::{self, EVENTS_FILE, SANDBOXED, SESSION_ID, Variables};
use bulldog_control::lifecycle::{Prepared, Turn};
use bulldog_model::adapter::AdapterKind;
use bulldog_model::trace;
use bulldog_model::wake_payload::{WORK_MODE, WakeDecisions, WakePayload};

use super::Node;

/// Well under the 128 KB that Linux allows one variable, and every command of the run copies it.
const PAYLOAD_MAX: usize = 32 * 1024;
/// For a server that was started without one.
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";
const SCRATCH_NAMES: [&str; 5] = [
    "TMPDIR",
    "PAPERCLIP_TMPDIR",
    "PAPERCLIP_SCRATCH_DIR",
    "PAPERCLIP_RUN_SCRATCH_DIR",
    "PAPERCLIP_TASK_SCRATCH_DIR",
];

/// Each layer wins over those before it: the server's, the run's, the project's, the agent's, and
/// last the run's identity. A job gets what [`for_commands`] gives.
pub fn build(
    node: &Node,
    prepared: &Prepared,
    scratch: &Path,
    kit: &KitFiles,
) -> io::Result<Variables> {
    let Prepared { run, agent, turn: Some(turn), .. } = prepared else {
        return for_commands(node, prepared, scratch);
    };
    let mut own = Variables::from([
        variable("AGENT_HOME", node.home().agent_home(run.agent_id).display()),
        variable("PAPERCLIP_WAKE_REASON", run.reason),
    ]);
    own.extend(about_the_wakeup(turn, scratch)?);
    own.extend(about_the_kit(kit));
    own.extend(for_any_program(node, prepared, scratch));
    own.extend([
        variable("PAPERCLIP_API_URL", &node.api_url),
        variable("PAPERCLIP_API_KEY", &turn.token),
        variable("PAPERCLIP_AGENT_ID", run.agent_id),
    ]);
    if agent.config.adapter.kind() == AdapterKind::Process {
        own.extend([variable(EVENTS_FILE, scratch.join("events.jsonl").display())]);
        own.extend(turn.session.iter().map(|id| variable(SESSION_ID, id)));
    }
    let adapter = bulldog_adapters::adapter(&agent.config.adapter.options);
    with_bulldog(node, variables::for_agent(&*adapter, &node.variables, own))
}

/// For the project's commands, which get no token and none of the server's provider keys.
pub fn for_commands(node: &Node, prepared: &Prepared, scratch: &Path) -> io::Result<Variables> {
    with_bulldog(
        node,
        variables::for_command(&node.variables, for_any_program(node, prepared, scratch)),
    )
}

fn for_any_program(node: &Node, prepared: &Prepared, scratch: &Path) -> Variables {
    let Prepared { run, env, kit, .. } = prepared;
    let mut own = about_the_workspace(prepared);
    own.extend(SCRATCH_NAMES.map(|name| variable(name, scratch.display())));
    own.extend(run.issue_id.map(|id| variable("PAPERCLIP_TASK_ID", id)));
    own.extend(node.traces.then(|| variable("TRACEPARENT", trace::parent_of_agent(run.id))));
    own.extend(env.iter().map(|(name, value)| variable(name, value)));
    own.extend(kit.policy.sandbox.then(|| variable(SANDBOXED, 1)));
    own.extend([
        variable("PAPERCLIP_RUN_ID", run.id),
        variable("PAPERCLIP_COMPANY_ID", run.company_id),
    ]);
    own
}

fn with_bulldog(node: &Node, mut all: Variables) -> io::Result<Variables> {
    let path = path_with(node.binary.folder(), all.get("PATH"))?;
    all.extend([variable("PATH", path)]);
    Ok(all)
}

fn about_the_workspace(Prepared { place, plan, .. }: &Prepared) -> Variables {
    let worktree = plan.as_ref().and_then(|plan| plan.worktree.as_ref());
    let base = worktree.and_then(|it| it.base.clone()).or_else(|| plan.as_ref()?.base.clone());
    let strategy = if worktree.is_some() { "git_worktree" } else { "project_primary" };
    [
        ("CWD", Some(place.project_folder.as_ref().unwrap_or(&place.cwd).clone())),
        ("SOURCE", Some(place.source.to_string())),
        ("STRATEGY", Some(strategy.to_owned())),
        ("ID", worktree.map(|it| it.issue_id.to_string())),
        ("BRANCH", worktree.map(|it| it.branch.clone())),
        ("WORKTREE_PATH", worktree.map(|it| it.path.clone())),
        ("REPO_URL", plan.as_ref().and_then(|plan| plan.repository.remote.clone())),
        ("REPO_REF", base),
    ]
    .into_iter()
    .filter_map(|(name, value)| Some((format!("PAPERCLIP_WORKSPACE_{name}"), value?)))
    .collect()
}

fn about_the_wakeup(turn: &Turn, scratch: &Path) -> io::Result<Variables> {
    let WakeDecisions { approval_id, approval_status, issue_ids, .. } =
        WakeDecisions::of(&turn.brief.wakes);
    let linked = issue_ids.map(|ids| ids.iter().map(ToString::to_string).collect::<Vec<_>>());
    let mut about = Variables::new();
    about.extend(approval_id.map(|id| variable("PAPERCLIP_APPROVAL_ID", id)));
    about.extend(approval_status.map(|status| variable("PAPERCLIP_APPROVAL_STATUS", status)));
    about.extend(linked.map(|ids| variable("PAPERCLIP_LINKED_ISSUE_IDS", ids.join(","))));
    let Some(payload) = WakePayload::of(&turn.brief) else { return Ok(about) };
    about.extend([
        variable("PAPERCLIP_ISSUE_WORK_MODE", WORK_MODE),
        deliver_payload(serde_json::to_string(&payload)?, scratch)?,
    ]);
    about.extend(payload.latest_comment_id.map(|id| variable("PAPERCLIP_WAKE_COMMENT_ID", id)));
    Ok(about)
}

fn about_the_kit(kit: &KitFiles) -> Variables {
    let mut about = Variables::new();
    if !kit.skills.is_empty() {
        about.extend([variable("BULLDOG_SKILLS_DIR", kit.skills_folder().display())]);
    }
    if let Some(entry) = &kit.instructions {
        about.extend([
            variable("BULLDOG_INSTRUCTIONS_DIR", kit.instructions_folder().display()),
            variable("BULLDOG_INSTRUCTIONS_FILE", entry.display()),
        ]);
    }
    about
}

fn deliver_payload(json: String, scratch: &Path) -> io::Result<(String, String)> {
    if json.len() <= PAYLOAD_MAX {
        return Ok(variable("PAPERCLIP_WAKE_PAYLOAD_JSON", json));
    }
    let file = scratch.join("wake-payload.json");
    fs::write(&file, json)?;
    Ok(variable("PAPERCLIP_WAKE_PAYLOAD_PATH", file.display()))
}

fn path_with(first: &Path, rest: Option<&String>) -> io::Result<String> {
    let first = first.display().to_string();
    if first.contains(':') {
        return Err(io::Error::other(format!("{first} cannot go on PATH, as it has a colon")));
    }
    let rest = rest.map(String::as_str).filter(|rest| !rest.is_empty());
    Ok(format!("{first}:{}", rest.unwrap_or(DEFAULT_PATH)))
}

fn variable(name: &str, value: impl ToString) -> (String, String) {
    (name.to_owned(), value.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_payload_too_large_for_a_variable_goes_in_a_file() {
        let scratch = tempfile::tempdir().unwrap();
        let (fits, too_large) = ("x".repeat(PAYLOAD_MAX), "x".repeat(PAYLOAD_MAX + 1));
        let small = deliver_payload(fits.clone(), scratch.path()).unwrap();
        assert_eq!(small, variable("PAPERCLIP_WAKE_PAYLOAD_JSON", fits));
        let (name, file) = deliver_payload(too_large.clone(), scratch.path()).unwrap();
        assert_eq!(name, "PAPERCLIP_WAKE_PAYLOAD_PATH");
        assert_eq!(fs::read_to_string(file).unwrap(), too_large);
        let row = format!("| `PAPERCLIP_WAKE_PAYLOAD_JSON` | {} KiB |", PAYLOAD_MAX >> 10);
        assert!(include_str!("../../../../docs/limits.md").contains(&row));
    }
}
