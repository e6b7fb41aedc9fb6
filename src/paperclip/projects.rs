//! Projects, with their folders and variables.

use std::collections::BTreeMap;

use bulldog_model::project::ProjectStatus;
use bulldog_package::{self as package, Input, Inputs};
use serde::de::IgnoredAny;

use super::company::budgets;
use super::translation::{Kind, Translation, records};
use crate::error::Result;

records! {
    struct Project {
        id: String,
        name: String,
        description: Option<String>,
        status: Option<ProjectStatus>,
        lead_agent_id: Option<String>,
        goal_ids: Vec<String>,
        target_date: Option<String>,
        execution_workspace_policy: package::Policy,
        workspaces: Vec<package::Workspace>,
        env: Environment,
        archived_at: Option<IgnoredAny>,
    }
}

/// Unlike an agent's, the variables of a project or a routine are not masked.
#[derive(Default, serde::Deserialize)]
pub struct Environment(BTreeMap<String, Binding>);

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Binding {
    Text(String),
    Plain { value: String },
    Secret {},
}

impl From<Environment> for Inputs {
    fn from(Environment(bindings): Environment) -> Self {
        let input = |(name, binding)| match binding {
            Binding::Text(value) | Binding::Plain { value } => (name, Input::plain(&value)),
            Binding::Secret {} => (name, Input::secret()),
        };
        Self { env: bindings.into_iter().map(input).collect() }
    }
}

pub fn all(t: &mut Translation<'_>) -> Result<Vec<package::Project>> {
    let projects: Vec<Project> = t.get("projects?includeArchived=true")?;
    Ok(projects.into_iter().map(|project| translate(t, project)).collect())
}

fn translate(t: &mut Translation<'_>, project: Project) -> package::Project {
    let Project { id, name, .. } = &project;
    if project.archived_at.is_some() {
        t.note("Bulldog archives no projects, so these are listed again", name);
    }
    let mut made =
        package::Project { slug: t.admit(Kind::Project, id, name), ..Default::default() };
    made.card.owner = t.link(name, project.lead_agent_id.as_deref());
    made.extra.goals = project.goal_ids.iter().filter_map(|it| t.link(name, Some(it))).collect();
    made.extra.budgets = budgets(t, id, 0);
    made.card.name = project.name;
    made.description = project.description;
    made.setup.status = project.status;
    made.setup.target_date = project.target_date;
    made.setup.execution_workspace_policy = project.execution_workspace_policy;
    made.setup.workspaces =
        (1..).map(|number| format!("workspace-{number}")).zip(project.workspaces).collect();
    made.setup.inputs = project.env.into();
    made
}
