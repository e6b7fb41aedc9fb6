//! `bulldog adapter`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bulldog_adapters::plugin::{Exam, MANIFEST_FILE, Package};
use bulldog_api::wire::{Adapter, NewPlugin};
use bulldog_model::adapter::{SettingType, Settings, SettingsSchema};
use bulldog_model::time::parse_duration;
use clap::{Args, Subcommand};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::{Globals, Session};
use crate::error::{Error, Explain, Result};
use crate::terminal::{Format, Table};
use crate::{input, view};

#[derive(Subcommand)]
pub enum Command {
    /// List the built-in adapters and the plugins
    List,
    /// Add a plugin, or a new version of one. Its files stay where they are
    Add {
        /// The plugin's folder, or its manifest
        path: PathBuf,
    },
    /// Remove a plugin that no agent uses
    Remove { name: String },
    /// Check that a plugin keeps to the protocol, by running it. It needs no server
    Test(Test),
}

#[derive(Args)]
pub struct Test {
    /// The plugin's folder, or its manifest
    path: PathBuf,
    /// One of the plugin's settings
    #[arg(long, value_name = "NAME=VALUE", value_parser = input::name_and_value)]
    set: Vec<(String, String)>,
    /// A variable for the plugin. A name alone passes on your own value
    #[arg(long, value_name = "NAME[=VALUE]", value_parser = variable)]
    env: Vec<(String, String)>,
    /// How long it may take over a one-word answer
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = parse_duration)]
    timeout: Duration,
    /// How long it may take to exit
    #[arg(long, value_name = "TIME", default_value = "15s", value_parser = parse_duration)]
    grace: Duration,
}

impl Command {
    pub(super) fn run(self, globals: &Globals) -> Result {
        match self {
            Self::List => list(&globals.session()?),
            Self::Add { path } => add(&globals.session()?, read(&path)?),
            Self::Remove { name } => {
                let Session { client, format } = globals.session()?;
                let path = format!("/adapters/{}", utf8_percent_encode(&name, NON_ALPHANUMERIC));
                format.confirm(&client.delete::<Adapter>(&path)?, format!("Removed {name}."))
            }
            Self::Test(test) => test.run(globals.format()),
        }
    }
}

fn list(Session { client, format }: &Session) -> Result {
    let row = |it: &Adapter| {
        let name = view::agent::adapter_name(it);
        let runs = it.command.clone().unwrap_or_else(|| it.name.clone());
        [name, it.level.to_string(), it.version.clone().unwrap_or("built in".to_owned()), runs]
    };
    format.show(&client.adapters()?, |adapters| {
        let header = ["Adapter", "Level", "Version", "Runs"];
        Table::new(header, adapters.iter().map(row)).print_or("There are no adapters.")
    })
}

fn add(Session { client, format }: &Session, Package { manifest, command }: Package) -> Result {
    let not_text = |_| Error::new("the plugin's path is not UTF-8", "move it to another folder");
    let command = command.into_os_string().into_string().map_err(not_text)?;
    let (name, version) = (&manifest.name, &manifest.version);
    let news =
        format!("Added {name} {version}. Use it: bulldog agent create NAME --adapter {name}");
    let added: Adapter = client.post("/adapters", &NewPlugin { command, manifest })?;
    format.confirm(&added, news)
}

fn read(path: &Path) -> Result<Package> {
    let hint = format!("name a folder with a {MANIFEST_FILE}, as docs/plugins.md describes it");
    Package::read(path).explain(format!("{} is not a plugin", path.display()), hint)
}

impl Test {
    fn run(self, format: Format) -> Result {
        let package = read(&self.path)?;
        let exam = Exam {
            package: &package,
            settings: settings(&package.manifest.settings, self.set)?,
            env: self.env.into_iter().collect(),
            patience: self.timeout,
            grace: self.grace,
        };
        let checks = tempfile::tempdir().and_then(|scratch| exam.hold(scratch.path()));
        let checks =
            checks.explain("cannot test the plugin", "check TMPDIR")?.ok_or(Error::Interrupted)?;
        view::check::report(format, &checks)
    }
}

/// The schema says whether `7` or `true` is text.
fn settings(schema: &SettingsSchema, typed: Vec<(String, String)>) -> Result<Settings> {
    let read = |(name, typed): (String, String)| {
        let is_text = schema.properties.get(&name).is_some_and(|it| it.kind == SettingType::String);
        (name, typed.parse().ok().filter(|_| !is_text).unwrap_or(Value::String(typed)))
    };
    let settings = typed.into_iter().map(read).collect();
    schema
        .check(&settings)
        .explain("the settings do not fit", "give each as `--set NAME=VALUE`")?;
    Ok(schema.with_defaults(&settings))
}

fn variable(typed: &str) -> Result<(String, String), std::env::VarError> {
    input::name_and_value(typed).or_else(|_| Ok((typed.to_owned(), std::env::var(typed)?)))
}
