//! `bulldog import`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bulldog_api::wire;
use bulldog_model::{adapter::AdapterKind, bundle::Files};
use bulldog_package::{Collision, Include, Package};
use clap::Args;

use super::{files, report};
use crate::client::Client;
use crate::commands::{Session, secret};
use crate::error::{Error, Explain, Result};
use crate::input;
use crate::paperclip::FromPaperclip;
use crate::server::background;

#[derive(Args)]
pub struct Import {
    /// The package's folder
    #[arg(required_unless_present = "from_paperclip", conflicts_with = "from_paperclip")]
    dir: Option<PathBuf>,
    #[command(flatten)]
    paperclip: FromPaperclip,
    /// Show what would come, with every command, path and URL, and store nothing
    #[arg(long)]
    preview: bool,
    /// Let agents and routines work at once [default: they arrive paused]
    #[arg(long)]
    start: bool,
    /// The new company's name [default: the package's]
    #[arg(long, conflicts_with = "into")]
    name: Option<String>,
    /// Add it to this company, and make no new one
    #[arg(long, value_name = "COMPANY")]
    into: Option<String>,
    /// What to do when that company has a record of the same name [default: rename]
    #[arg(long, requires = "into", value_name = "RULE", value_parser = input::one_of::<Collision>())]
    on_clash: Option<Collision>,
    /// Where a project's files are on this machine; name the project if there are several
    #[arg(long, value_name = "[PROJECT=]DIR")]
    folder: Vec<String>,
    /// Run every agent with this adapter, in place of the package's
    #[arg(long, value_parser = input::one_of::<AdapterKind>())]
    adapter: Option<AdapterKind>,
    /// A `.env` file with values for the package's secrets; `-` is stdin
    #[arg(long, value_name = "FILE")]
    secrets: Option<PathBuf>,
    /// Leave the package's issues out
    #[arg(long)]
    no_tasks: bool,
}

impl Import {
    pub fn run(self, session: &Session) -> Result {
        let (files, notes) = match self.paperclip.pull(&session.client)? {
            Some(pulled) => pulled,
            None => (files::read(&self.dir.clone().unwrap_or_default())?, Vec::new()),
        };
        self.bring(session, files, notes)
    }

    /// `notes` are shown among the warnings.
    fn bring(
        &self,
        Session { client, format }: &Session,
        files: Files,
        notes: Vec<String>,
    ) -> Result {
        let package = bulldog_package::read(files.clone()).map_err(files::refused)?.package;
        let project_folders = Some(self.folders(&package)?);
        let secret_values =
            self.secrets.as_deref().map(secret::value::read_env_file).transpose()?;
        client.endpoint().own_home().map(background::ensure).transpose()?;
        let request = wire::ImportRequest {
            source: Some(wire::ImportSource::inline(files)),
            target: Some(self.target(client)?),
            include: Some(Include { issues: !self.no_tasks, ..Include::ALL }.into()),
            collision_strategy: self.on_clash,
            adapter_overrides: Some(self.adapters(&package)),
            project_folders,
            secret_values,
            pause_automations: Some(!self.start),
            ..Default::default()
        };
        let mut report = if self.preview {
            let preview: wire::ImportPreview =
                client.unhurried().post("/companies/import/preview", &request)?;
            if let Some(cause) = preview.errors.first() {
                return Err(Error::new(cause, "mend that and try again"));
            }
            preview.report
        } else {
            client.unhurried().post::<wire::Imported>("/companies/import", &request)?.report
        };
        report.warnings.extend(notes);
        format.show(&report, |report| match self.preview {
            true => report::print_preview(report),
            false => report::print_outcome(client, report),
        })
    }

    fn target(&self, client: &Client) -> Result<wire::ImportTarget> {
        let named =
            |name: &String| Client::new(client.endpoint().clone(), Some(name.clone()))?.company();
        let company_id = self.into.as_ref().map(named).transpose()?.map(|company| company.id);
        let mode =
            company_id.map_or(wire::ImportMode::NewCompany, |_| wire::ImportMode::ExistingCompany);
        Ok(wire::ImportTarget {
            mode: Some(mode),
            new_company_name: self.name.clone().map(Some),
            company_id,
        })
    }

    fn adapters(&self, package: &Package) -> BTreeMap<String, wire::AdapterOverride> {
        let Some(kind) = self.adapter else { return BTreeMap::new() };
        let wanted = wire::AdapterOverride { adapter_type: kind.to_string(), adapter_config: None };
        package.agents.iter().map(|agent| (agent.slug.clone(), wanted.clone())).collect()
    }

    fn folders(&self, package: &Package) -> Result<BTreeMap<String, String>> {
        let slugs: Vec<_> = package.projects.iter().map(|it| it.slug.as_str()).collect();
        let one = |typed: &String| {
            let named = typed.split_once('=').filter(|(project, _)| !project.contains('/'));
            let (project, path) = match (named, &slugs[..]) {
                (Some(named), _) => named,
                (None, [only]) => (*only, typed.as_str()),
                (None, []) => {
                    return Err(Error::new("the package has no project", "leave `--folder` out"));
                }
                (None, _) => {
                    let hint =
                        format!("write `--folder PROJECT=DIR`, with one of {}", slugs.join(", "));
                    return Err(Error::new("the package has several projects", hint));
                }
            };
            let folder = input::folder(path).map_err(std::io::Error::other);
            Ok((
                project.to_owned(),
                folder.explain(format!("cannot use {path}"), "name a folder that exists")?,
            ))
        };
        self.folder.iter().map(one).collect()
    }
}
