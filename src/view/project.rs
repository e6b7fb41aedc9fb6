//! Projects.

use bulldog_api::wire;

use crate::client::Roster;
use crate::error::Result;
use crate::terminal::{self, Fields, Style, Table};

pub fn folder(project: &wire::Project) -> Option<&str> {
    project.primary_workspace.as_ref()?.cwd.as_deref()
}

pub fn table(projects: &[wire::Project]) -> Table<3> {
    let row = |project: &wire::Project| {
        let folder = folder(project).unwrap_or("-");
        [project.name.clone(), project.status.to_string(), folder.to_owned()]
    };
    Table::new(["PROJECT", "STATUS", "FOLDER"], projects.iter().map(row))
}

pub fn print(project: &wire::Project, roster: &Roster) -> Result {
    terminal::print_in(Style::Heading, &project.name)?;
    let fields = Fields::new()
        .with("Id", project.id)
        .with("Status", project.status)
        .with_some("Folder", folder(project))
        .with_some("Lead", project.lead_agent_id.map(|lead| roster.name(lead)))
        .with_each("Goals", project.goals.iter().map(|goal| &goal.title));
    terminal::print(terminal::indent(&fields.to_string()))?;
    terminal::section("Description", project.description.as_deref().unwrap_or_default())
}
