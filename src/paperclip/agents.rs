//! Agents, with their settings, variables and instructions.

use bulldog_model::adapter::Settings;
use bulldog_model::bundle::{File, Files, INSTRUCTIONS_FILE};
use bulldog_model::environment::MASK;
use bulldog_package::{self as package, Input, InputKind, Variables};
use serde_json::{Value, json};

use super::company::budgets;
use super::translation::{Kind, Translation, records};
use crate::error::Result;

/// Settings in which Paperclip keeps what a package holds elsewhere.
const BOOKKEEPING: [&str; 5] = [
    "instructionsBundleMode",
    "instructionsRootPath",
    "instructionsEntryFile",
    "instructionsFilePath",
    "paperclipSkillSync",
];

records! {
    struct Agent {
        id: String,
        name: String,
        title: Option<String>,
        role: Option<String>,
        icon: Option<String>,
        status: Standing,
        capabilities: Option<String>,
        reports_to: Option<String>,
        adapter_type: Option<String>,
        adapter_config: Settings,
        runtime_config: package::Runtime,
        permissions: package::Permissions,
        budget_monthly_cents: u32,
        metadata: Option<Value>,
    }

    struct Detail {
        access: Access,
    }

    struct Access {
        can_assign_tasks: Option<bool>,
    }

    struct Skills {
        desired_skills: Vec<String>,
    }

    struct Bundle {
        entry_file: String,
        files: Vec<BundleFile>,
    }

    struct BundleFile {
        path: String,
        /// It stands for the setting `promptTemplate`.
        r#virtual: bool,
        content: String,
    }

    struct Export {
        manifest: Manifest,
    }

    /// Of one agent. It has the values that the agent's record masks.
    struct Manifest {
        agents: Vec<Exported>,
        env_inputs: Vec<EnvInput>,
    }

    struct Exported {
        adapter_config: Settings,
    }

    struct EnvInput {
        key: String,
        kind: Option<InputKind>,
        default_value: String,
    }
}

#[derive(Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Standing {
    Paused,
    PendingApproval,
    #[default]
    #[serde(other)]
    AtWork,
}

pub fn all(t: &mut Translation<'_>) -> Result<Vec<package::Agent>> {
    let agents: Vec<Agent> = t.get("agents")?;
    let slugs: Vec<_> = agents.iter().map(|it| t.admit(Kind::Agent, &it.id, &it.name)).collect();
    agents.into_iter().zip(slugs).map(|(agent, slug)| translate(t, agent, slug)).collect()
}

fn translate(t: &mut Translation<'_>, mut agent: Agent, slug: String) -> Result<package::Agent> {
    let path = format!("/agents/{}", agent.id);
    let request = json!({"include": {"company": true, "agents": true}, "agents": [agent.id]});
    let Export { manifest } = t.source.export(&t.company.id, &request)?;
    let Detail { access } = t.source.get(&path)?;
    let Skills { desired_skills } = t.source.get(&format!("{path}/skills"))?;
    let (entry_file, instructions) = instructions(t, &path)?;
    if agent.status == Standing::PendingApproval {
        t.note("These hires were not approved yet; resuming one takes it on", &agent.name);
    }

    let mut made = package::Agent { slug, instructions, ..Default::default() };
    made.setup.inputs.env = variables(t, &mut agent, manifest.env_inputs);
    let exported = manifest.agents.into_iter().next().unwrap_or_default();
    made.setup.adapter.config = settings(t, &mut agent, exported.adapter_config);
    made.card = package::AgentCard {
        reports_to: t.link(&agent.name, agent.reports_to.as_deref()),
        name: agent.name,
        title: agent.title,
        skills: desired_skills.into_iter().filter(|key| !package::Skill::is_bundled(key)).collect(),
    };
    made.setup.adapter.kind = agent.adapter_type;
    made.setup.role = agent.role;
    made.setup.icon = agent.icon;
    made.setup.capabilities = agent.capabilities;
    made.setup.runtime = agent.runtime_config;
    made.setup.permissions = agent.permissions;
    made.setup.permissions.can_assign_tasks = access.can_assign_tasks;
    made.setup.metadata = agent.metadata;
    made.extra.paused = matches!(agent.status, Standing::Paused | Standing::PendingApproval);
    made.extra.entry_file = entry_file;
    made.extra.budgets = budgets(t, &agent.id, agent.budget_monthly_cents);
    Ok(made)
}

/// The files, and which is read first if that is not the usual one.
fn instructions(t: &Translation<'_>, agent: &str) -> Result<(Option<String>, Files)> {
    let bundle: Bundle = t.source.get(&format!("{agent}/instructions-bundle"))?;
    let route = format!("{agent}/instructions-bundle/file");
    let mut files = Files::new();
    for listed in bundle.files.into_iter().filter(|file| !file.r#virtual) {
        let file: BundleFile = t.source.get_with(&route, &[("path", &listed.path)])?;
        files.insert(listed.path, File::text(file.content));
    }
    let is_unusual = |entry: &String| entry != INSTRUCTIONS_FILE && files.contains_key(entry);
    Ok((Some(bundle.entry_file).filter(is_unusual), files))
}

fn variables(t: &mut Translation<'_>, agent: &mut Agent, exported: Vec<EnvInput>) -> Variables {
    let input = |it: EnvInput| match it.kind {
        Some(InputKind::Plain) => (it.key, Input::plain(&it.default_value)),
        Some(InputKind::Secret) | None => (it.key, Input::secret()),
    };
    let variables: Variables = exported.into_iter().map(input).collect();
    if let Some(Value::Object(all)) = agent.adapter_config.remove("env") {
        for name in all.keys().filter(|name| !variables.contains_key(*name)) {
            note_hidden(t, agent, &format!("env.{name}"));
        }
    }
    variables
}

fn settings(t: &mut Translation<'_>, agent: &mut Agent, mut exported: Settings) -> Settings {
    let mut settings = Settings::new();
    for (name, shown) in std::mem::take(&mut agent.adapter_config) {
        if BOOKKEEPING.contains(&name.as_str()) {
            continue;
        }
        match [Some(shown), exported.remove(&name)].into_iter().flatten().find(is_whole) {
            Some(value) => drop(settings.insert(name, value)),
            None => note_hidden(t, agent, &name),
        }
    }
    settings
}

fn note_hidden(t: &mut Translation<'_>, agent: &Agent, setting: &str) {
    let what = "Paperclip does not reveal these settings. Set them with `bulldog agent edit`";
    t.note(what, format!("{}'s {setting}", agent.name));
}

/// No part of it is masked, or names one of Paperclip's secrets.
fn is_whole(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.contains(MASK),
        Value::Array(items) => items.iter().all(is_whole),
        Value::Object(fields) => !fields.contains_key("secretId") && fields.values().all(is_whole),
        _ => true,
    }
}
