//! The request to import a package.

use std::collections::BTreeMap;

use bulldog_control::package::{self, Destination, Import, Options};
use bulldog_model::{bundle::Files, id::CompanyId};
use bulldog_package::{BULLDOG_FILE, COMPANY_FILE, Collision, Include, PAPERCLIP_FILE, slug};
use serde_json::{Map, Value};

use super::{PackageFile, PackageParts, files_to_send, package_files};
use crate::error::{ApiError, Result};

requests! {
    pub struct ImportRequest {
        /// Required.
        pub source: Option<ImportSource>,
        /// Required, unless the route names the company.
        pub target: Option<ImportTarget>,
        /// What is left out is true.
        pub include: Option<PackageParts>,
        pub agents: Option<AgentChoice>,
        /// Only these files are read, beside those at the package's top.
        pub selected_files: Option<Vec<String>>,
        pub collision_strategy: Option<Collision>,
        /// By the agent's slug.
        pub adapter_overrides: Option<BTreeMap<String, AdapterOverride>>,
        /// By the project's slug: its folder, as an absolute path on the server.
        pub project_folders: Option<BTreeMap<String, String>>,
        /// By `KEY`, or by `agent:SLUG:KEY`, `project:SLUG:KEY` or `routine:SLUG:KEY`. Each becomes a secret.
        pub secret_values: Option<BTreeMap<String, String>>,
        /// Agents and routines arrive paused unless this is false.
        pub pause_automations: Option<bool>,
    }

    pub struct ImportSource {
        /// Only `inline`: the server fetches nothing.
        #[serde(rename = "type")]
        pub kind: Option<String>,
        /// Not needed, since the package's top is where its `COMPANY.md` is.
        pub root_path: Option<Option<String>>,
        pub files: Option<BTreeMap<String, PackageFile>>,
    }

    pub struct ImportTarget {
        pub mode: Option<ImportMode>,
        pub new_company_name: Option<Option<String>>,
        pub company_id: Option<CompanyId>,
    }
}

words! {
    pub enum ImportMode { NewCompany, ExistingCompany }

    pub enum AllAgents { All }
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
#[serde(untagged, expecting = r#"must be "all", or a list of slugs"#)]
pub enum AgentChoice {
    All(AllAgents),
    Slugs(Vec<String>),
}

objects! {
    pub struct AdapterOverride {
        pub adapter_type: String,
        /// Left out, the package's settings stay, apart from those that name a program or a model.
        pub adapter_config: Option<Map<String, Value>>,
    }
}

impl ImportSource {
    pub fn inline(files: Files) -> Self {
        Self { kind: Some("inline".to_owned()), root_path: None, files: Some(files_to_send(files)) }
    }

    fn into_files(self) -> Result<Files> {
        if self.kind.is_some_and(|kind| kind != "inline") {
            return Err(ApiError::unsupported(
                "source.type",
                "must be `inline`; clone the package and send its files",
            ));
        }
        self.files
            .map(package_files)
            .ok_or_else(|| ApiError::malformed("source.files", "is required"))
    }
}

impl ImportTarget {
    fn into_destination(self) -> Result<Destination> {
        match (self.mode, self.company_id) {
            (Some(ImportMode::NewCompany), _) => Ok(Destination::New {
                name: self.new_company_name.flatten().filter(|it| !it.trim().is_empty()),
            }),
            (Some(ImportMode::ExistingCompany), Some(id)) => Ok(Destination::Existing(id)),
            (Some(ImportMode::ExistingCompany), None) => {
                Err(ApiError::malformed("target.companyId", "is required"))
            }
            (None, _) => Err(ApiError::malformed("target.mode", "is required")),
        }
    }
}

impl ImportRequest {
    /// It blocks, while the files are parsed. `company` is the one that the route names.
    pub(crate) fn into_import(self, company: Option<CompanyId>) -> Result<Import> {
        let destination = match (company, self.target) {
            (None, target) => target.unwrap_or_default().into_destination()?,
            (Some(id), Some(target))
                if target.mode == Some(ImportMode::NewCompany)
                    || target.company_id.is_some_and(|it| it != id) =>
            {
                return Err(ApiError::unsupported("target", "must be the route's own company"));
            }
            (Some(id), _) => Destination::Existing(id),
        };
        let mut files = self.source.unwrap_or_default().into_files()?;
        if let Some(selected) = self.selected_files {
            let selected = std::collections::BTreeSet::from_iter(selected);
            let is_top = |path: &str| {
                [COMPANY_FILE, PAPERCLIP_FILE, BULLDOG_FILE].iter().any(|it| path.ends_with(it))
            };
            files.retain(|path, _| is_top(path) || selected.contains(path));
        }
        let mut reading = bulldog_package::read(files)?;
        if let Some(AgentChoice::Slugs(chosen)) = self.agents {
            reading.package.retain_agents(&chosen)?;
        }
        let adapters = self.adapter_overrides.into_iter().flatten().map(|(agent, it)| {
            (
                slug(&agent),
                package::AdapterOverride { kind: it.adapter_type, settings: it.adapter_config },
            )
        });
        let folders = self.project_folders.into_iter().flatten();
        let options = Options {
            include: self.include.unwrap_or_default().or(Include::ALL),
            collision: self.collision_strategy.unwrap_or_default(),
            pause: self.pause_automations != Some(false),
            adapters: adapters.collect(),
            folders: folders.map(|(project, folder)| (slug(&project), folder)).collect(),
            secret_values: self.secret_values.unwrap_or_default(),
        };
        reading.package.retain(options.include);
        Ok(Import { reading, destination, options })
    }
}
