//! Adapters and plugins, and tests of them that spend nothing.

use bulldog_control::agent::runtime;
use bulldog_control::{AgentRef, Paged, plugin};
use bulldog_model::{adapter::AdapterKind, id::CompanyId};
use strum::VariantArray;

use super::prelude::*;
use crate::wire::{Adapter, AgentRuntime, AgentTest, NewPlugin, RuntimeDraft};
use crate::{call::blocking, reply::Reply};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_adapters, add_plugin))
        .routes(routes!(remove_plugin))
        .routes(routes!(test_agent))
        .routes(routes!(test_settings))
}

/// List the built-in adapters, then the plugins.
#[utoipa::path(get, path = "/adapters", params(PageQuery))]
async fn list_adapters(call: Call, Paging(page): Paging) -> Answer<List<Adapter>> {
    call.instance_query(move |instance| {
        let built_in = AdapterKind::VARIANTS.iter().copied().map(Adapter::from);
        let plugins = plugin::list(instance)?.into_iter().map(Adapter::from);
        Ok(Paged::slice(built_in.chain(plugins), page))
    })
    .await
}

/// Add a plugin for every company, in place of any that has its name. For the operator.
#[utoipa::path(post, path = "/adapters")]
async fn add_plugin(call: Call, Json(new): Json<NewPlugin>) -> Answer<Created<Adapter>> {
    call.instance_command(|instance| plugin::add(instance, new.manifest, new.command)).await
}

/// Remove a plugin that no agent uses. For the operator.
#[utoipa::path(delete, path = "/adapters/{name}")]
async fn remove_plugin(call: Call, At(name): At<String>) -> Answer<One<Adapter>> {
    call.instance_command(move |instance| plugin::remove(instance, &name)).await
}

/// Check that an agent and its fallbacks could run, in the server's environment. For owners.
#[utoipa::path(post, path = "/agents/{agent}/test")]
async fn test_agent(call: Call, At(agent): At<AgentRef>) -> Answer<One<AgentTest>> {
    let runtimes = call.read(agent, |q, id| {
        let config = bulldog_control::agent::get(q, id)?.agent.config;
        Ok(config.runtimes().map(|it| it.kind()).zip(runtime::opened(q, id)?).collect())
    });
    test(&call, runtimes.await?).await
}

/// Check settings that are not saved yet. For owners.
#[utoipa::path(post, path = "/companies/{companyId}/adapters/test")]
async fn test_settings(
    call: Call,
    At(company): At<CompanyId>,
    Json(draft): Json<RuntimeDraft>,
) -> Answer<One<AgentTest>> {
    let RuntimeDraft { adapter_type, adapter_config, agent_id } = draft;
    let written = AgentRuntime { adapter_type, adapter_config }.into_written()?;
    let kind = written.kind;
    let runtime = call.read(company, move |q, _| runtime::opened_draft(q, &written, agent_id));
    test(&call, vec![(kind, runtime.await?)]).await
}

async fn test(
    call: &Call,
    runtimes: Vec<(AdapterKind, runtime::Testable)>,
) -> Answer<One<AgentTest>> {
    let home = call.control.config().home.clone();
    blocking(move || Ok(Reply::of(AgentTest::of(runtimes, &home)))).await
}
