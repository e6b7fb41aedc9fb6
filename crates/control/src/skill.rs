//! The company's library of skills.

use bulldog_model::bundle::{Bundle, File, Files};
use bulldog_model::skill::{self, SKILL_FILE, Skill};
use bulldog_model::{event::Action, id::SkillId, refusal::Refusal, text};
use serde_json::json;

use crate::{Command, Page, Paged, Query, Result, bundle};

#[derive(Clone, Debug)]
pub struct SkillView {
    pub skill: Skill,
    pub bundle: Bundle,
}

#[derive(Clone, Debug, Default)]
pub struct NewSkill {
    /// Left out, it is the name in the front matter. The slug is made from the name in turn.
    pub name: Option<String>,
    pub slug: Option<String>,
    /// With no `SKILL.md` among them, an outline is written.
    pub files: Files,
    pub source: Option<String>,
    /// A skill that has this slug gets a new version, if anything differs.
    pub replace: bool,
}

pub fn create(cx: &mut Command<'_>, new: NewSkill) -> Result<SkillView> {
    let NewSkill { name, slug, mut files, source, replace } = new;
    let name = text::optional_line("name", name)?;
    if !files.contains_key(SKILL_FILE) {
        let name = json!(text::line("name", name.clone().unwrap_or_default())?);
        files.insert(
            SKILL_FILE.to_owned(),
            File::text(format!("---\nname: {name}\ndescription: {name}\n---\n")),
        );
    }
    let name = text::line("name", name.map_or_else(|| read(&mut files).map(|it| it.name), Ok)?)?;
    let slug = text::slug(&text::optional_line("slug", slug)?.unwrap_or_else(|| name.clone()));
    if slug.len() > skill::SLUG_MAX {
        return Err(
            Refusal::invalid("slug", format!("must be at most {} bytes", skill::SLUG_MAX)).into()
        );
    }
    let source = text::optional_line("source", source)?;
    let skill = match cx.tx.skill_named(cx.company.id, &slug)? {
        Some(_) if !replace => {
            return Err(Refusal::NameTaken(format!("the skill name {slug:?}")).into());
        }
        Some(old) => Skill { name, source: source.or(old.source.clone()), ..old },
        None => {
            let (id, company_id, description, now) =
                (cx.new_id(), cx.company.id, String::new(), cx.now);
            let skill = Skill {
                id,
                company_id,
                slug,
                name,
                description,
                source,
                created_at: now,
                updated_at: now,
            };
            cx.tx.insert(&skill)?;
            skill
        }
    };
    revise(cx, skill, files)
}

pub fn put_file(cx: &mut Command<'_>, id: SkillId, path: String, file: File) -> Result<SkillView> {
    let SkillView { skill, bundle: Bundle { mut files, .. } } = get(cx, id, None)?;
    files.insert(path, file);
    revise(cx, skill, files)
}

fn revise(cx: &mut Command<'_>, skill: Skill, mut files: Files) -> Result<SkillView> {
    may_write(cx)?;
    let (id, description) = (skill.id, read(&mut files)?.description);
    if let Some(version) = bundle::revise(cx, id.0, SKILL_FILE.to_owned(), files)? {
        let action = if version == 1 { Action::SkillCreated } else { Action::SkillUpdated };
        cx.record(action, id.0, json!({"slug": skill.slug, "version": version}))?;
        cx.tx.update(&Skill { description, updated_at: cx.now, ..skill })?;
    }
    get(cx, id, None)
}

/// Also leaves `SKILL.md` in the form that tools need.
fn read(files: &mut Files) -> Result<skill::FrontMatter, Refusal> {
    let file = files.get_mut(SKILL_FILE).filter(|file| !file.base64);
    let file = file.ok_or_else(|| {
        Refusal::invalid("markdown", format!("{SKILL_FILE} must be saved as UTF-8"))
    })?;
    let (matter, clean) = skill::read(&file.content)?;
    file.content = clean;
    Ok(matter)
}

/// The latest version, unless one is named.
pub fn get(q: &Query<'_>, id: SkillId, version: Option<u32>) -> Result<SkillView> {
    let skill = q.get(id)?;
    Ok(SkillView {
        skill,
        bundle: q.tx.bundle(id.0, version)?.ok_or(Refusal::NotFound("version"))?,
    })
}

pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<SkillView>> {
    q.tx.skills(q.company.id, page)?.try_map(|skill| get(q, skill.id, None))
}

/// Newest first.
pub fn versions(q: &Query<'_>, id: SkillId, page: Page) -> Result<Paged<Bundle>> {
    Ok(q.tx.bundles(q.get::<Skill>(id)?.id.0, page)?)
}

/// Finds a skill by its key, its slug or its id.
pub fn named(q: &Query<'_>, name: &str) -> Result<Option<Skill>> {
    let slug = name.strip_prefix(&format!("company/{}/", q.company.id)).unwrap_or(name);
    match name.parse() {
        Ok(id) => q.find(id),
        Err(_) => Ok(q.tx.skill_named(q.company.id, slug)?),
    }
}

pub fn delete(cx: &mut Command<'_>, id: SkillId) -> Result<SkillView> {
    may_write(cx)?;
    let view = get(cx, id, None)?;
    let agents = cx.tx.agents(cx.company.id, Page::ALL)?.items;
    let users: Vec<_> =
        agents.iter().filter(|it| it.config.skills.contains(&id)).map(|it| it.name()).collect();
    if !users.is_empty() {
        return Err(Refusal::SkillInUse(users.join(", ")).into());
    }
    cx.tx.delete_bundles(id.0)?;
    cx.tx.delete::<Skill>(id)?;
    cx.record(Action::SkillDeleted, id.0, json!({"slug": view.skill.slug}))?;
    Ok(view)
}

fn may_write(q: &Query<'_>) -> Result<()> {
    match q.acting_agent()? {
        Some(agent) if !agent.permissions.can_create_skills => {
            Err(Refusal::NotPermitted("change skills").into())
        }
        _ => Ok(()),
    }
}
