//! An agent's skills and instructions.

use bulldog_control::{AgentRef, agent::equipment};
use serde::Deserialize;
use utoipa::IntoParams;

use super::prelude::*;
use crate::wire::{AgentSkills, BundleFile, FileEdit, InstructionsBundle, SkillSync};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_agent_skills))
        .routes(routes!(sync_agent_skills))
        .routes(routes!(get_instructions))
        .routes(routes!(get_instructions_file, put_instructions_file, delete_instructions_file))
}

/// Read which skills an agent has.
#[utoipa::path(get, path = "/agents/{agent}/skills")]
async fn get_agent_skills(call: Call, At(agent): At<AgentRef>) -> Answer<One<AgentSkills>> {
    call.query(agent, equipment::skills).await
}

/// Give an agent skills, or take them away. For people or a CEO.
#[utoipa::path(post, path = "/agents/{agent}/skills/sync")]
async fn sync_agent_skills(
    call: Call,
    At(agent): At<AgentRef>,
    Json(SkillSync { mode, desired_skills }): Json<SkillSync>,
) -> Answer<One<AgentSkills>> {
    call.command(agent, move |cx, id| equipment::sync_skills(cx, id, mode.into(), &desired_skills))
        .await
}

/// Read which files an agent's instructions have.
#[utoipa::path(get, path = "/agents/{agent}/instructions-bundle")]
async fn get_instructions(call: Call, At(agent): At<AgentRef>) -> Answer<One<InstructionsBundle>> {
    call.query(agent, equipment::instructions).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FileQuery {
    path: String,
}

/// Read one file of an agent's instructions.
#[utoipa::path(get, path = "/agents/{agent}/instructions-bundle/file", params(FileQuery))]
async fn get_instructions_file(
    call: Call,
    At(agent): At<AgentRef>,
    Query(FileQuery { path }): Query<FileQuery>,
) -> Answer<One<BundleFile>> {
    call.query(agent, |q, id| Ok(BundleFile::of(equipment::instructions(q, id)?, Some(path))?))
        .await
}

/// Write one file of an agent's instructions. For people or a CEO.
#[utoipa::path(put, path = "/agents/{agent}/instructions-bundle/file")]
async fn put_instructions_file(
    call: Call,
    At(agent): At<AgentRef>,
    Json(edit): Json<FileEdit>,
) -> Answer<One<BundleFile>> {
    let written = call.command(agent, |cx, id| {
        let (path, file) = edit.onto(equipment::instructions(cx, id)?);
        equipment::put_instructions_file(cx, id, path.clone(), Some(file))?;
        Ok(BundleFile::of(equipment::instructions(cx, id)?, Some(path))?)
    });
    written.await.map_err(|error| error.renamed(&[("files", "content")]))
}

/// Remove one file of an agent's instructions. For people or a CEO.
#[utoipa::path(delete, path = "/agents/{agent}/instructions-bundle/file", params(FileQuery))]
async fn delete_instructions_file(
    call: Call,
    At(agent): At<AgentRef>,
    Query(FileQuery { path }): Query<FileQuery>,
) -> Answer<One<InstructionsBundle>> {
    call.command(agent, |cx, id| {
        equipment::put_instructions_file(cx, id, path, None)?;
        equipment::instructions(cx, id)
    })
    .await
}
