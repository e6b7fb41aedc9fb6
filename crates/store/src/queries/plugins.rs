//! Plugins.

use bulldog_model::plugin::Plugin;

use crate::{Result, Tx};

impl Tx {
    pub fn plugins(&self) -> Result<Vec<Plugin>> {
        self.column("SELECT plugin FROM plugins ORDER BY name", &[])
    }

    pub fn plugin(&self, name: &str) -> Result<Option<Plugin>> {
        self.value("SELECT plugin FROM plugins WHERE name = ?1", &[&name])
    }

    pub fn set_plugin(&self, plugin: &Plugin) -> Result<()> {
        self.execute(
            "INSERT INTO plugins (name, plugin) VALUES (?1, ?2)
             ON CONFLICT (name) DO UPDATE SET plugin = ?2",
            &[&plugin.manifest.name, plugin],
        )
    }

    pub fn delete_plugin(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM plugins WHERE name = ?1", &[&name])
    }
}
