//! The plugins that agents of any company may use.

use bulldog_model::adapter::{AdapterOptions, check_folder};
use bulldog_model::plugin::{Manifest, Plugin};
use bulldog_model::refusal::Refusal;

use crate::{Instance, Page, Result};

/// By name.
pub fn list(instance: &Instance<'_>) -> Result<Vec<Plugin>> {
    Ok(instance.tx.plugins()?)
}

/// Replaces a plugin of the same name.
pub fn add(instance: &Instance<'_>, manifest: Manifest, command: String) -> Result<Plugin> {
    instance.require_operator("add a plugin")?;
    manifest.check()?;
    check_folder("command", &command)?;
    let plugin = Plugin { manifest, command, added_at: instance.now };
    instance.tx.set_plugin(&plugin)?;
    Ok(plugin)
}

pub fn remove(instance: &Instance<'_>, name: &str) -> Result<Plugin> {
    instance.require_operator("remove a plugin")?;
    let plugin = instance.tx.plugin(name)?.ok_or(Refusal::NotFound("plugin"))?;
    for company in instance.tx.companies(Page::ALL)?.items {
        let agents = instance.tx.agents(company.id, Page::ALL)?.items;
        let mut runtimes = agents.iter().flat_map(|agent| agent.config.runtimes());
        if runtimes
            .any(|it| matches!(&it.options, AdapterOptions::Plugin(own) if own.plugin == name))
        {
            return Err(Refusal::InUse { what: "plugin", holder: "agents" }.into());
        }
    }
    instance.tx.delete_plugin(name)?;
    Ok(plugin)
}
