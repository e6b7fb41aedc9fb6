//! Packages on the wire, and their export.

use std::collections::BTreeMap;

use bulldog_control::package::Export;
use bulldog_model::bundle::{File, Files};
use bulldog_package::{Include, PAPERCLIP_FILE, Package};

/// By path from the package's top.
pub type PackageFiles = BTreeMap<String, PackageFile>;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
#[serde(untagged, expecting = r#"must be text, or {"encoding": "base64", "data": …}"#)]
pub enum PackageFile {
    Text(String),
    Encoded(EncodedFile),
}

words! {
    pub enum FileEncoding { Base64 }
}

objects! {
    pub struct EncodedFile {
        pub encoding: FileEncoding,
        pub data: String,
        pub content_type: Option<String>,
        #[serde(default)]
        pub executable: bool,
    }

    pub struct ExportedPackage {
        /// A name for its folder.
        pub root_path: String,
        pub manifest: PackageManifest,
        pub files: BTreeMap<String, PackageFile>,
        /// What stayed behind, such as each secret that must be set again.
        pub warnings: Vec<String>,
        pub paperclip_extension_path: String,
    }

    /// What a package holds.
    #[derive(Default)]
    pub struct PackageManifest {
        pub company: Option<ManifestEntry>,
        pub agents: Vec<ManifestEntry>,
        pub projects: Vec<ManifestEntry>,
        /// With the routines.
        pub issues: Vec<ManifestEntry>,
        pub skills: Vec<ManifestEntry>,
    }

    pub struct ManifestEntry {
        pub slug: String,
        pub name: String,
        /// The same as `name`.
        pub title: String,
        pub path: String,
        /// Only an agent has one.
        pub adapter_type: Option<String>,
        /// Whether it is a routine.
        pub recurring: bool,
    }
}

requests! {
    pub struct ExportRequest {
        /// Left out, only `company` and `agents` are true.
        pub include: Option<PackageParts>,
    }

    pub struct PackageParts {
        /// Its settings, budgets and goals.
        pub company: Option<bool>,
        pub agents: Option<bool>,
        pub projects: Option<bool>,
        pub issues: Option<bool>,
        /// Left out, it is as `issues`.
        pub routines: Option<bool>,
        pub skills: Option<bool>,
    }
}

impl ExportRequest {
    pub(crate) fn include(self) -> Include {
        let usual = Include {
            projects: false,
            issues: false,
            routines: false,
            skills: false,
            ..Include::ALL
        };
        self.include.unwrap_or_default().or(usual)
    }
}

impl PackageParts {
    pub(super) fn or(self, usual: Include) -> Include {
        Include {
            company: self.company.unwrap_or(usual.company),
            agents: self.agents.unwrap_or(usual.agents),
            projects: self.projects.unwrap_or(usual.projects),
            issues: self.issues.unwrap_or(usual.issues),
            routines: self.routines.or(self.issues).unwrap_or(usual.routines),
            skills: self.skills.unwrap_or(usual.skills),
        }
    }
}

impl From<Include> for PackageParts {
    fn from(Include { company, agents, projects, issues, routines, skills }: Include) -> Self {
        let [company, agents, projects, issues, routines, skills] =
            [company, agents, projects, issues, routines, skills].map(Some);
        Self { company, agents, projects, issues, routines, skills }
    }
}

pub fn package_files(sent: PackageFiles) -> Files {
    let file = |sent| match sent {
        PackageFile::Text(text) => File::text(text),
        PackageFile::Encoded(it) => {
            File { content: it.data, base64: true, executable: it.executable }
        }
    };
    sent.into_iter().map(|(path, sent)| (path, file(sent))).collect()
}

pub fn files_to_send(files: Files) -> PackageFiles {
    let sent = |file: File| match file.base64 || file.executable {
        false => PackageFile::Text(file.content),
        true => PackageFile::Encoded(EncodedFile {
            encoding: FileEncoding::Base64,
            content_type: Some("application/octet-stream".to_owned()),
            executable: file.executable,
            data: file.into_base64(),
        }),
    };
    files.into_iter().map(|(path, file)| (path, sent(file))).collect()
}

impl From<Export> for ExportedPackage {
    fn from(Export { package, files, warnings }: Export) -> Self {
        Self {
            root_path: bulldog_package::slug(&package.company.name),
            manifest: PackageManifest::from(&package),
            files: files_to_send(files),
            warnings,
            paperclip_extension_path: PAPERCLIP_FILE.to_owned(),
        }
    }
}

impl From<&Package> for PackageManifest {
    fn from(package: &Package) -> Self {
        let entry = |slug: &str, name: &str, path| ManifestEntry {
            slug: slug.to_owned(),
            name: name.to_owned(),
            title: name.to_owned(),
            path,
            adapter_type: None,
            recurring: false,
        };
        let agents = package.agents.iter().map(|it| ManifestEntry {
            adapter_type: Some(it.setup.adapter.kind_name()),
            ..entry(&it.slug, &it.card.name, it.path())
        });
        let tasks = package.tasks.iter().map(|it| entry(&it.slug, &it.card.name, it.path()));
        let routines = package.routines.iter().map(|it| entry(&it.slug, &it.card.name, it.path()));
        let name = &package.company.name;
        Self {
            company: Some(entry(
                &bulldog_package::slug(name),
                name,
                bulldog_package::COMPANY_FILE.to_owned(),
            )),
            agents: agents.collect(),
            projects: package
                .projects
                .iter()
                .map(|it| entry(&it.slug, &it.card.name, it.path()))
                .collect(),
            issues: tasks
                .chain(routines.map(|it| ManifestEntry { recurring: true, ..it }))
                .collect(),
            skills: package.skills.iter().map(|it| entry(&it.slug, &it.slug, it.path())).collect(),
        }
    }
}
