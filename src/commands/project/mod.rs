//! `bulldog project`.

mod policy;

use bulldog_api::wire;
use bulldog_model::id::CompanyId;
use bulldog_model::{project::ProjectStatus, worktree::WorkPolicy};
use clap::{Args, Subcommand};

use self::policy::PolicyChange;
use super::Session;
use crate::client::Client;
use crate::error::Result;
use crate::{input, view};

#[derive(Subcommand)]
pub enum Command {
    /// List projects
    List,
    /// Show a project
    Show { name: String },
    /// Add a project
    Create {
        name: String,
        #[command(flatten)]
        details: Details,
    },
    /// Change a project
    Edit {
        name: String,
        /// Its new name
        #[arg(long, value_name = "NAME")]
        rename: Option<String>,
        #[command(flatten)]
        details: Details,
    },
}

#[derive(Args)]
pub struct Details {
    /// Its folder on the server's machine
    #[arg(long, value_name = "DIR", value_parser = input::folder)]
    folder: Option<String>,
    /// Its git repository, which Bulldog clones, in place of a folder
    #[arg(long, conflicts_with = "folder")]
    url: Option<String>,
    /// The agent that takes its tasks
    #[arg(long, value_name = "AGENT")]
    lead: Option<String>,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Where it stands
    #[arg(long, value_parser = input::one_of::<ProjectStatus>())]
    status: Option<ProjectStatus>,
    #[command(flatten)]
    policy: PolicyChange,
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let company = client.company()?.id;
        let project = match self {
            Self::List => {
                return format.show(&client.projects(company)?, |projects| {
                    view::project::table(projects)
                        .print_or("No projects; `bulldog init` makes one.")
                });
            }
            Self::Show { name } => client.project(company, &name)?,
            Self::Create { name, details } => details.create(client, company, name)?,
            Self::Edit { name, rename, details } => {
                details.apply(client, &client.project(company, &name)?, rename)?
            }
        };
        format.show(&project, |project| view::project::print(project, &client.roster(company)?))
    }
}

impl Details {
    fn create(self, client: &Client, company: CompanyId, name: String) -> Result<wire::Project> {
        let new = wire::ProjectFields {
            name: Some(name),
            workspace: self.workspace(),
            ..self.fields(client, company, WorkPolicy::default())?
        };
        client.post(&format!("/companies/{company}/projects"), &new)
    }

    fn apply(
        self,
        client: &Client,
        project: &wire::Project,
        name: Option<String>,
    ) -> Result<wire::Project> {
        let path = format!("/projects/{}", project.id);
        let change = wire::ProjectFields {
            name,
            ..self.fields(client, project.company_id, project.policy())?
        };
        if let Some(moved) = self.workspace() {
            let _: wire::Workspace = match &project.primary_workspace {
                Some(old) => client.patch(&format!("{path}/workspaces/{}", old.id), &moved)?,
                None => client.post(&format!("{path}/workspaces"), &moved)?,
            };
        }
        client.patch(&path, &change)
    }

    fn workspace(&self) -> Option<wire::WorkspaceFields> {
        let cloned = |url: String| wire::WorkspaceFields {
            cwd: Some(None),
            repo_url: Some(Some(url)),
            is_primary: Some(true),
            ..Default::default()
        };
        self.folder.clone().map(workspace).or(self.url.clone().map(cloned))
    }

    fn fields(
        &self,
        client: &Client,
        company: CompanyId,
        old: WorkPolicy,
    ) -> Result<wire::ProjectFields> {
        let policy = Some(self.policy.apply(old.clone())?).filter(|new| *new != old);
        let lead = self.lead.as_ref().map(|name| client.agent(company, name)).transpose()?;
        Ok(wire::ProjectFields {
            lead_agent_id: lead.map(|lead| Some(lead.id)),
            description: self.description.clone().map(Some),
            status: self.status,
            execution_workspace_policy: policy.map(|policy| Some(policy.into())),
            ..Default::default()
        })
    }
}

/// The place where a project's runs will work.
pub fn workspace(folder: String) -> wire::WorkspaceFields {
    wire::WorkspaceFields { cwd: Some(Some(folder)), is_primary: Some(true), ..Default::default() }
}
