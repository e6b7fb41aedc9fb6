//! The answers to an import and to its preview. All but `report` is Paperclip's view of that field.

use std::collections::BTreeMap;

use bulldog_control::package::{Destination, Import};
use bulldog_model::id::CompanyId;
use bulldog_package::Collision;
use bulldog_package::report::{Kind, Missing, Outcome, Record, Report};
use uuid::Uuid;

use super::{PackageFile, PackageFiles, PackageManifest, PackageParts};

objects! {
    pub struct Imported {
        pub company: Option<ImportedEntry>,
        pub agents: Vec<ImportedEntry>,
        pub projects: Vec<ImportedEntry>,
        pub skills: Vec<ImportedEntry>,
        pub routines: Vec<ImportedEntry>,
        /// The values that must still be set.
        pub env_inputs: Vec<EnvInput>,
        pub warnings: Vec<String>,
        pub report: Report,
    }

    pub struct ImportedEntry {
        pub slug: String,
        pub id: Uuid,
        pub name: String,
        pub action: Outcome,
    }

    pub struct EnvInput {
        pub key: String,
        pub description: Option<String>,
        pub agent_slug: Option<String>,
        pub project_slug: Option<String>,
    }

    pub struct ImportPreview {
        pub include: PackageParts,
        pub target_company_id: Option<CompanyId>,
        pub target_company_name: Option<String>,
        pub collision_strategy: Collision,
        pub plan: ImportPlan,
        pub selected_agent_slugs: Vec<String>,
        pub manifest: PackageManifest,
        /// As they were sent.
        pub files: BTreeMap<String, PackageFile>,
        pub env_inputs: Vec<EnvInput>,
        pub warnings: Vec<String>,
        /// The refusal that the import would meet. With one, the plan and the report are empty.
        pub errors: Vec<String>,
        pub report: Report,
    }

    pub struct ImportPlan {
        pub company_action: PlannedAction,
        pub agent_plans: Vec<PlannedEntry>,
        pub project_plans: Vec<PlannedEntry>,
        /// With the routines.
        pub issue_plans: Vec<PlannedEntry>,
    }

    pub struct PlannedEntry {
        pub slug: String,
        pub action: PlannedAction,
        pub planned_name: String,
        /// The same as `plannedName`.
        pub planned_title: String,
    }
}

words! {
    /// Only the company has `none`, in place of `skip`.
    pub enum PlannedAction { Create, Update, Skip, None }
}

impl From<Outcome> for PlannedAction {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Created => Self::Create,
            Outcome::Updated => Self::Update,
            Outcome::Skipped => Self::Skip,
        }
    }
}

impl From<&Record> for ImportedEntry {
    fn from(it: &Record) -> Self {
        Self { slug: it.slug.clone(), id: it.id, name: it.name.clone(), action: it.outcome }
    }
}

impl From<&Record> for PlannedEntry {
    fn from(it: &Record) -> Self {
        let (planned_name, planned_title) = (it.name.clone(), it.name.clone());
        Self { slug: it.slug.clone(), action: it.outcome.into(), planned_name, planned_title }
    }
}

impl From<&Missing> for EnvInput {
    fn from(it: &Missing) -> Self {
        let slug_if = |kind| (it.kind == kind).then(|| it.slug.clone());
        Self {
            key: it.key.clone(),
            description: it.description.clone(),
            agent_slug: slug_if(Kind::Agent),
            project_slug: slug_if(Kind::Project),
        }
    }
}

impl From<Report> for Imported {
    fn from(report: Report) -> Self {
        let all = |kind| report.of(kind).map(Into::into).collect::<Vec<_>>();
        Self {
            company: all(Kind::Company).pop(),
            agents: all(Kind::Agent),
            projects: all(Kind::Project),
            skills: all(Kind::Skill),
            routines: all(Kind::Routine),
            env_inputs: report.missing.iter().map(Into::into).collect(),
            warnings: report.warnings.clone(),
            report,
        }
    }
}

impl ImportPreview {
    /// What is known before the import has been tried.
    pub(crate) fn outline(import: &Import, files: PackageFiles) -> Self {
        let Import { reading, destination, options } = import;
        Self {
            include: options.include.into(),
            target_company_id: match destination {
                Destination::Existing(id) => Some(*id),
                Destination::New { .. } => None,
            },
            target_company_name: None,
            collision_strategy: options.collision,
            plan: ImportPlan::from(&Report::default()),
            selected_agent_slugs: reading.package.agents.iter().map(|it| it.slug.clone()).collect(),
            manifest: PackageManifest::from(&reading.package),
            files,
            env_inputs: Vec::new(),
            warnings: reading.warnings.clone(),
            errors: Vec::new(),
            report: Report::default(),
        }
    }

    pub(crate) fn with(self, report: Report) -> Self {
        let target_company_name = report.of(Kind::Company).next().map(|it| it.name.clone());
        Self {
            target_company_name,
            plan: ImportPlan::from(&report),
            env_inputs: report.missing.iter().map(Into::into).collect(),
            warnings: report.warnings.clone(),
            report,
            ..self
        }
    }
}

impl From<&Report> for ImportPlan {
    fn from(report: &Report) -> Self {
        let changed = report.of(Kind::Company).find(|it| it.outcome != Outcome::Skipped);
        Self {
            company_action: changed.map_or(PlannedAction::None, |it| it.outcome.into()),
            agent_plans: report.of(Kind::Agent).map(Into::into).collect(),
            project_plans: report.of(Kind::Project).map(Into::into).collect(),
            issue_plans: report
                .of(Kind::Task)
                .chain(report.of(Kind::Routine))
                .map(Into::into)
                .collect(),
        }
    }
}
