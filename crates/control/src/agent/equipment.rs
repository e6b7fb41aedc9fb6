//! What an agent is given to work with: its skills and its instructions.

use bulldog_model::bundle::{Bundle, File, Files, INSTRUCTIONS_FILE};
use bulldog_model::id::{AgentId, SkillId};
use bulldog_model::{
    agent::Agent, agent::AgentConfig, event::Action, refusal::Refusal, skill::Skill,
};
use serde_json::json;

use super::{config, employed};
use crate::{Command, Query, Result, bundle, skill};

const SKILLS_MAX: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SyncMode {
    Add,
    Remove,
    Replace,
}

pub fn skills(q: &Query<'_>, agent: AgentId) -> Result<Vec<Skill>> {
    let assigned = q.get::<Agent>(agent)?.config.skills;
    assigned.into_iter().filter_map(|id| q.find(id).transpose()).collect()
}

/// `names` are keys, slugs or ids.
pub fn sync_skills(
    cx: &mut Command<'_>,
    id: AgentId,
    mode: SyncMode,
    names: &[String],
) -> Result<Vec<Skill>> {
    cx.require_person_or_ceo("change an agent's skills")?;
    let agent = employed(cx, id)?;
    let skills = synced(cx, agent.config.skills.clone(), mode, names)?;
    let changed = AgentConfig { skills, ..agent.config.clone() };
    config::revise(cx, agent, changed, None)?;
    self::skills(cx, id)
}

pub(super) fn synced(
    q: &Query<'_>,
    mut skills: Vec<SkillId>,
    mode: SyncMode,
    names: &[String],
) -> Result<Vec<SkillId>> {
    const FIELD: &str = "desired_skills";
    if mode == SyncMode::Replace {
        skills.clear();
    }
    for name in names {
        let id = skill::named(q, name)?.ok_or(Refusal::UnknownReference { field: FIELD })?.id;
        if mode == SyncMode::Remove {
            skills.retain(|other| *other != id);
        } else if !skills.contains(&id) {
            skills.push(id);
        }
        if skills.len() > SKILLS_MAX {
            return Err(Refusal::broken(
                FIELD,
                format!("an agent has at most {SKILLS_MAX} skills"),
            )
            .into());
        }
    }
    Ok(skills)
}

#[derive(Clone, Debug, Default)]
pub struct Instructions {
    pub entry_file: Option<String>,
    pub files: Files,
}

/// The latest version, if the agent has any.
pub fn instructions(q: &Query<'_>, agent: AgentId) -> Result<Option<Bundle>> {
    if !super::may_see_settings(q, agent)? {
        q.require_person("read another agent's instructions")?;
    }
    Ok(q.tx.bundle(agent.0, None)?)
}

/// Writes one file of the instructions, or with `None` removes it.
pub fn put_instructions_file(
    cx: &mut Command<'_>,
    agent: AgentId,
    path: String,
    file: Option<File>,
) -> Result<()> {
    cx.require_person_or_ceo("change an agent's instructions")?;
    employed(cx, agent)?;
    let (entry_file, mut files) =
        cx.tx.bundle(agent.0, None)?.map(|it| (Some(it.entry_file), it.files)).unwrap_or_default();
    match file {
        Some(file) => drop(files.insert(path, file)),
        None => drop(files.remove(&path).ok_or(Refusal::NotFound("file"))?),
    }
    set_instructions(cx, agent, Instructions { entry_file, files })
}

pub(super) fn set_instructions(
    cx: &mut Command<'_>,
    agent: AgentId,
    new: Instructions,
) -> Result<()> {
    let entry_file = match new.entry_file {
        Some(named) if named != INSTRUCTIONS_FILE && !new.files.contains_key(&named) => {
            return Err(Refusal::broken(
                "instructions_bundle.entry_file",
                "must be one of the files",
            )
            .into());
        }
        named => named.unwrap_or_else(|| INSTRUCTIONS_FILE.to_owned()),
    };
    if let Some(version) = bundle::revise(cx, agent.0, entry_file, new.files)? {
        cx.record(Action::InstructionsUpdated, agent.0, json!({"version": version}))?;
    }
    Ok(())
}
