//! An agent's runtimes: its own adapter, and the fallbacks for when that one's account is held.

use bulldog_model::adapter::{AdapterConfig, AdapterKind, AdapterOptions, Level, Settings};
use bulldog_model::agent::{Agent, FALLBACKS_MAX};
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::outage::{Outage, OutageScope};
use bulldog_model::{id::AgentId, refusal::Refusal, run::Run};

use crate::secret::binding::{self, Opened};
use crate::{Query, Result};

/// A runtime as a user writes it.
#[derive(Clone, Debug, Default)]
pub struct Written {
    pub kind: AdapterKind,
    pub settings: Settings,
}

/// Also lists the keys that its adapter does not have. Masked values are taken from `before`.
pub(super) fn read(
    q: &Query<'_>,
    written: &Written,
    before: &AdapterConfig,
) -> Result<(AdapterConfig, Vec<String>)> {
    let (mut runtime, ignored) = AdapterConfig::read(written.kind, &written.settings)?;
    runtime.unmask(before)?;
    binding::check(q, "adapter_config.env", &runtime.launch.env, &before.launch.env)?;
    binding::check(q, "adapter_config", &runtime.bindings(), &before.bindings())?;
    if let AdapterOptions::Plugin(own) = &runtime.options
        && runtime.options != before.options
    {
        let missing = || Refusal::broken("adapter_config.plugin", "no such plugin has been added");
        q.tx.plugin(&own.plugin)?.ok_or_else(missing)?.manifest.settings.check(&own.settings)?;
    }
    Ok((runtime, ignored))
}

pub(super) fn read_fallbacks(
    q: &Query<'_>,
    written: &[Written],
    before: &[AdapterConfig],
) -> Result<Vec<AdapterConfig>> {
    const FIELD: &str = "fallback_runtimes";
    if written.len() > FALLBACKS_MAX {
        return Err(Refusal::invalid(FIELD, format!("may be at most {FALLBACKS_MAX}")).into());
    }
    let blank = AdapterConfig::default();
    let one = |written: &Written| {
        // The list may have been reordered, so a mask is matched by what was shown with it.
        let shown = |it: &&AdapterConfig| it.masked().settings() == written.settings;
        let mut alike = before.iter().filter(|it| it.kind() == written.kind);
        let only = alike.clone().next().filter(|_| alike.clone().count() == 1);
        let (runtime, ignored) = read(q, written, alike.find(shown).or(only).unwrap_or(&blank))?;
        match ignored.first() {
            Some(key) => Err(Refusal::invalid(FIELD, format!("{} has no `{key}`", written.kind)))?,
            None => Ok(runtime),
        }
    };
    written.iter().map(one).collect()
}

/// The first runtime that is not held, nor its account: `Some(None)` is the agent's own.
pub(crate) fn first_free(agent: &Agent, outages: &[Outage]) -> Option<Option<usize>> {
    let is_held = |scope| outages.iter().any(|outage| outage.scope == scope);
    agent.config.runtimes().enumerate().find_map(|(position, runtime)| {
        let fallback = position.checked_sub(1);
        let is_broken = fallback.is_some_and(|it| is_held(OutageScope::Fallback(agent.id, it)));
        (!is_broken && !is_held(agent.account_of(runtime))).then_some(fallback)
    })
}

/// The run's agent, on the runtime with which the run was claimed.
pub(crate) fn agent_of(q: &Query<'_>, run: &Run) -> Result<Agent> {
    Ok(q.get::<Agent>(run.agent_id)?.on_fallback(run.adapter.and_then(|it| it.fallback)))
}

/// Opens its credentials and finds its plugin. The inner error is why it cannot be run.
pub(crate) fn complete(
    q: &Query<'_>,
    runtime: &mut AdapterConfig,
) -> Result<Result<(Opened, Level), Failure>> {
    let mut level = runtime.level();
    if let AdapterOptions::Plugin(own) = &mut runtime.options {
        let fail = |why| Ok(Err(Failure::new(FailureKind::Configuration, why)));
        let Some(plugin) = q.tx.plugin(&own.plugin)? else {
            return fail(format!("The plugin {} has been removed", own.plugin));
        };
        if let Err(misfit) = plugin.manifest.settings.check(&own.settings) {
            return fail(format!("The settings do not fit the plugin {}: {misfit}", own.plugin));
        }
        own.settings = plugin.manifest.settings.with_defaults(&own.settings);
        (runtime.launch.command, level) = (Some(plugin.command), plugin.manifest.level);
    }
    Ok(binding::open(q, &runtime.options.credentials())?.map(|mut opened| {
        runtime.options.set_credentials(&opened.env);
        let secret = opened.env.iter().filter(|(name, _)| !is_public_header(name));
        // A reply may quote a token without its "Bearer".
        opened
            .values
            .extend(secret.filter_map(|(_, it)| it.split(' ').next_back().map(Into::into)));
        (opened, level)
    }))
}

pub(crate) fn is_public_header(name: &str) -> bool {
    ["headers.content-type", "headers.accept", "headers.user-agent"]
        .contains(&name.to_lowercase().as_str())
}

/// A runtime with its secrets opened, for a test that shows none of them, or why it cannot be run.
pub type Testable = Result<AdapterConfig, Failure>;

/// The agent's own runtime, then its fallbacks.
pub fn opened(q: &Query<'_>, agent: AgentId) -> Result<Vec<Testable>> {
    q.get::<Agent>(agent)?.config.runtimes().map(|it| testable(q, it.clone())).collect()
}

/// The same for settings that are not saved. Masked values are those of `agent`.
pub fn opened_draft(q: &Query<'_>, written: &Written, agent: Option<AgentId>) -> Result<Testable> {
    let before = q.get_some::<Agent>(agent)?.map(|it| it.config.adapter).unwrap_or_default();
    q.require_owner(TEST)?;
    testable(q, read(q, written, &before)?.0)
}

const TEST: &str = "test an adapter";

fn testable(q: &Query<'_>, mut runtime: AdapterConfig) -> Result<Testable> {
    q.require_owner(TEST)?;
    let env = complete(q, &mut runtime)?.and(binding::open(q, &runtime.launch.env)?);
    Ok(env.map(|opened| {
        runtime.launch.env = opened.env;
        runtime
    }))
}
