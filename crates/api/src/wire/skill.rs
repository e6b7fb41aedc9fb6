//! The library of skills, and which of them an agent has.

use std::collections::BTreeMap;

use bulldog_control::agent::equipment;
use bulldog_control::skill::{self as control, SkillView};
use bulldog_model::id::{CompanyId, SkillId};
use bulldog_model::skill::{self, SKILL_FILE};
use bulldog_model::{bundle::File, time::Timestamp};

use super::{FileEntry, bundle::inventory};

objects! {
    pub struct Skill {
        #[serde(flatten)]
        pub summary: SkillSummary,
        pub company_id: CompanyId,
        /// The folder or URL that it was imported from.
        pub source: Option<String>,
        pub version: u32,
        pub file_inventory: Vec<FileEntry>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct SkillSummary {
        pub id: SkillId,
        /// `company/{companyId}/{slug}`.
        pub key: String,
        pub slug: String,
        pub name: String,
        pub description: String,
    }

    pub struct AgentSkills {
        /// The keys of `entries`.
        pub desired_skills: Vec<String>,
        pub entries: Vec<SkillSummary>,
        /// Always true, with no `warnings`: every adapter takes skills.
        pub supported: bool,
        pub warnings: Vec<String>,
    }

    pub struct SkillSync {
        pub mode: SyncMode,
        /// Keys, slugs or ids.
        pub desired_skills: Vec<String>,
    }
}

words! {
    pub enum SyncMode { Add, Remove, Replace }
}

requests! {
    pub struct NewSkill {
        /// Left out, it is the name in the front matter.
        pub name: Option<String>,
        /// Left out, it is made from the name.
        pub slug: Option<Option<String>>,
        /// The text of `SKILL.md`, in place of any among `files`.
        pub markdown: Option<Option<String>>,
        /// By relative path.
        pub files: Option<BTreeMap<String, File>>,
        pub source: Option<Option<String>>,
        /// A skill that has this slug gets a new version, if anything differs.
        pub replace: Option<bool>,
    }
}

impl From<SkillView> for Skill {
    fn from(SkillView { skill, bundle }: SkillView) -> Self {
        Self {
            company_id: skill.company_id,
            source: skill.source.clone(),
            version: bundle.version,
            file_inventory: inventory(&bundle.files),
            created_at: skill.created_at,
            updated_at: skill.updated_at,
            summary: skill.into(),
        }
    }
}

impl From<skill::Skill> for SkillSummary {
    fn from(skill: skill::Skill) -> Self {
        let key = skill.key();
        let skill::Skill { id, slug, name, description, .. } = skill;
        Self { id, key, slug, name, description }
    }
}

impl From<Vec<skill::Skill>> for AgentSkills {
    fn from(skills: Vec<skill::Skill>) -> Self {
        Self {
            desired_skills: skills.iter().map(skill::Skill::key).collect(),
            entries: super::all(skills),
            supported: true,
            warnings: Vec::new(),
        }
    }
}

impl From<NewSkill> for control::NewSkill {
    fn from(new: NewSkill) -> Self {
        let mut files = new.files.unwrap_or_default();
        files.extend(new.markdown.flatten().map(|text| (SKILL_FILE.to_owned(), File::text(text))));
        Self {
            name: new.name,
            slug: new.slug.flatten(),
            files,
            source: new.source.flatten(),
            replace: new.replace == Some(true),
        }
    }
}

impl From<SyncMode> for equipment::SyncMode {
    fn from(mode: SyncMode) -> Self {
        match mode {
            SyncMode::Add => Self::Add,
            SyncMode::Remove => Self::Remove,
            SyncMode::Replace => Self::Replace,
        }
    }
}
