//! Plugins: adapters that are programs of their own.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::adapter::{AdapterKind, Level, SettingsSchema};
use crate::{refusal::Refusal, text, time::Timestamp};

/// The version of the protocol that plugins speak.
pub const PROTOCOL: u32 = 1;
const SETTINGS_MAX: usize = 100;

/// It is registered for every company.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plugin {
    pub manifest: Manifest,
    /// The executable, as an absolute path.
    pub command: String,
    pub added_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Manifest {
    pub protocol: u32,
    pub name: String,
    pub version: String,
    pub level: Level,
    #[serde(default)]
    pub description: Option<String>,
    #[serde(default)]
    pub settings: SettingsSchema,
}

impl Manifest {
    pub fn check(&self) -> Result<(), Refusal> {
        let Self { protocol, name, settings: SettingsSchema { properties, required }, .. } = self;
        let refuse = |field, problem: String| Err(Refusal::invalid(field, problem));
        let bad_default =
            properties.iter().find_map(|(key, it)| Some((key, it.fault(it.default.as_ref()?)?)));
        text::line("manifest.version", self.version.clone())?;
        text::optional_line("manifest.description", self.description.clone())?;
        if *protocol != PROTOCOL {
            refuse("manifest.protocol", format!("is {protocol}, and Bulldog speaks {PROTOCOL}"))
        } else if *name != text::slug(name) {
            refuse("manifest.name", format!("must be written as {}", text::slug(name)))
        } else if name.replace('-', "_").parse::<AdapterKind>().is_ok() {
            refuse("manifest.name", "is that of a built-in adapter".to_owned())
        } else if properties.len() > SETTINGS_MAX {
            refuse("manifest.settings", format!("may have at most {SETTINGS_MAX} properties"))
        } else if let Some(key) = required.iter().find(|key| !properties.contains_key(*key)) {
            refuse("manifest.settings", format!("requires {key}, which it does not describe"))
        } else if let Some((key, fault)) = bad_default {
            refuse("manifest.settings", format!("the default of {key} {fault}"))
        } else {
            Ok(())
        }
    }
}
