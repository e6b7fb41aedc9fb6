//! A company's library of skills.

use bulldog_control::skill;
use bulldog_model::id::{CompanyId, SkillId};
use serde::Deserialize;
use utoipa::IntoParams;

use super::prelude::*;
use crate::wire::{BundleFile, BundleVersion, FileEdit, NewSkill, Skill};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_skills, create_skill))
        .routes(routes!(get_skill, delete_skill))
        .routes(routes!(list_skill_versions))
        .routes(routes!(get_skill_file, put_skill_file))
}

/// List a company's skills.
#[utoipa::path(get, path = "/companies/{companyId}/skills", params(PageQuery))]
async fn list_skills(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Skill>> {
    call.query(company, move |q, _| skill::list(q, page)).await
}

/// Add a skill, or with `replace` a new version of one.
#[utoipa::path(post, path = "/companies/{companyId}/skills")]
async fn create_skill(
    call: Call,
    At(company): At<CompanyId>,
    Json(new): Json<NewSkill>,
) -> Answer<Created<Skill>> {
    let created = call.command(company, |cx, _| skill::create(cx, new.into()));
    created.await.map_err(|error| error.renamed(&[("path", "files"), ("content", "files")]))
}

/// Read a skill.
#[utoipa::path(get, path = "/companies/{companyId}/skills/{skillId}")]
async fn get_skill(call: Call, At((company, id)): At<(CompanyId, SkillId)>) -> Answer<One<Skill>> {
    call.query(company, move |q, _| skill::get(q, id, None)).await
}

/// Delete a skill that no agent has, with its history.
#[utoipa::path(delete, path = "/companies/{companyId}/skills/{skillId}")]
async fn delete_skill(
    call: Call,
    At((company, id)): At<(CompanyId, SkillId)>,
) -> Answer<One<Skill>> {
    call.command(company, move |cx, _| skill::delete(cx, id)).await
}

/// List a skill's versions, newest first.
#[utoipa::path(get, path = "/companies/{companyId}/skills/{skillId}/versions", params(PageQuery))]
async fn list_skill_versions(
    call: Call,
    At((company, id)): At<(CompanyId, SkillId)>,
    Paging(page): Paging,
) -> Answer<List<BundleVersion>> {
    call.query(company, move |q, _| skill::versions(q, id, page)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FileQuery {
    /// Left out, it is `SKILL.md`.
    path: Option<String>,
    /// Left out, it is the latest.
    version: Option<u32>,
}

/// Read one file of a skill.
#[utoipa::path(get, path = "/companies/{companyId}/skills/{skillId}/files", params(FileQuery))]
async fn get_skill_file(
    call: Call,
    At((company, id)): At<(CompanyId, SkillId)>,
    Query(FileQuery { path, version }): Query<FileQuery>,
) -> Answer<One<BundleFile>> {
    call.query(company, move |q, _| {
        Ok(BundleFile::of(Some(skill::get(q, id, version)?.bundle), path)?)
    })
    .await
}

/// Write one file of a skill, which makes a new version.
#[utoipa::path(patch, path = "/companies/{companyId}/skills/{skillId}/files")]
async fn put_skill_file(
    call: Call,
    At((company, id)): At<(CompanyId, SkillId)>,
    Json(edit): Json<FileEdit>,
) -> Answer<One<BundleFile>> {
    let written = call.command(company, move |cx, _| {
        let (path, file) = edit.onto(Some(skill::get(cx, id, None)?.bundle));
        let revised = skill::put_file(cx, id, path.clone(), file)?;
        Ok(BundleFile::of(Some(revised.bundle), Some(path))?)
    });
    written.await.map_err(|error| error.renamed(&[("markdown", "content"), ("files", "content")]))
}
