//! The environment that an agent is started with.

use std::{fs, io, path::Path};

use bulldog_adapters::variables::{self, Variables};
use bulldog_control::lifecycle::Prepared;
use bulldog_model::wake_payload::{WORK_MODE, WakePayload};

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
/// last the run's identity.
pub fn build(node: &Node, prepared: &Prepared, scratch: &Path) -> io::Result<Variables> {
    let Prepared { run, agent, .. } = prepared;
    let config = &agent.config.adapter;
    let mut own = about_the_run(node, prepared, scratch)?;
    let configured = prepared.project_env.iter().chain(config.launch.env.iter());
    own.extend(configured.map(|(name, value)| variable(name, value)));
    own.extend([
        variable("PAPERCLIP_API_URL", &node.api_url),
        variable("PAPERCLIP_API_KEY", &prepared.token),
        variable("PAPERCLIP_RUN_ID", run.id),
        variable("PAPERCLIP_AGENT_ID", run.agent_id),
        variable("PAPERCLIP_COMPANY_ID", run.company_id),
    ]);
    let adapter = bulldog_adapters::adapter(&config.options);
    let mut all = variables::for_agent(&*adapter, &node.variables, own);
    let path = path_with(node.binary.folder(), all.get("PATH"))?;
    all.extend([variable("PATH", path)]);
    Ok(all)
}

fn about_the_run(node: &Node, prepared: &Prepared, scratch: &Path) -> io::Result<Variables> {
    let Prepared { run, brief, place, cwd, .. } = prepared;
    let mut about = Variables::from([
        variable("AGENT_HOME", node.home().agent_home(run.agent_id).display()),
        variable("PAPERCLIP_WAKE_REASON", run.reason),
        variable("PAPERCLIP_WORKSPACE_CWD", place.project_folder.as_ref().unwrap_or(cwd)),
        variable("PAPERCLIP_WORKSPACE_SOURCE", place.source),
        variable("PAPERCLIP_WORKSPACE_STRATEGY", "project_primary"),
    ]);
    about.extend(SCRATCH_NAMES.map(|name| variable(name, scratch.display())));
    if let Some(payload) = WakePayload::of(brief) {
        about.extend([
            variable("PAPERCLIP_TASK_ID", payload.issue.id),
            variable("PAPERCLIP_ISSUE_WORK_MODE", WORK_MODE),
            deliver_payload(serde_json::to_string(&payload)?, scratch)?,
        ]);
        about.extend(payload.latest_comment_id.map(|id| variable("PAPERCLIP_WAKE_COMMENT_ID", id)));
    }
    Ok(about)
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
    }
}
