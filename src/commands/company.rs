//! `bulldog company`.

use bulldog_api::wire;
use bulldog_model::{hours::WorkingHours, refusal::Refusal};
use clap::{Args, Subcommand};

use super::Session;
use crate::error::Result;
use crate::terminal::{Fields, Table};

#[derive(Subcommand)]
pub enum Command {
    /// List companies
    List,
    /// Show the company and its settings
    Show,
    /// Change the company
    Edit(Edit),
}

#[derive(Args)]
pub struct Edit {
    /// Its new name. Its issues keep their keys
    #[arg(long, visible_alias = "name", value_name = "NAME")]
    rename: Option<String>,
    /// What it is for
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// When runs may start, as in "mon-fri 09:00-17:00 Europe/Oslo", or `always`
    #[arg(long, value_name = "HOURS", value_parser = hours)]
    hours: Option<Hours>,
    /// Whether a new agent waits for a person's approval
    #[arg(long, value_name = "BOOL")]
    hires_need_approval: Option<bool>,
    /// How many runs it may have at a time
    #[arg(long, value_name = "N")]
    max_runs: Option<u32>,
}

#[derive(Clone)]
struct Hours(Option<WorkingHours>);

fn hours(typed: &str) -> Result<Hours, Refusal> {
    let always = typed.is_empty() || typed.eq_ignore_ascii_case("always");
    (!always).then(|| typed.parse()).transpose().map(Hours)
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        match self {
            Self::List => format.show(&client.companies()?, |all| {
                table(all).print_or("No companies; `bulldog init` makes one.")
            }),
            Self::Show => format.show(&client.company()?, print),
            Self::Edit(edit) => {
                let change = wire::CompanyFields {
                    name: edit.rename,
                    description: edit.description.map(Some),
                    working_hours: edit.hours.map(|it| it.0),
                    require_board_approval_for_new_agents: edit.hires_need_approval,
                    max_concurrent_runs: edit.max_runs,
                    ..Default::default()
                };
                let path = format!("/companies/{}", client.company()?.id);
                format.show(&client.patch(&path, &change)?, print)
            }
        }
    }
}

fn table(companies: &[wire::Company]) -> Table<3> {
    let row =
        |it: &wire::Company| [it.issue_prefix.clone(), it.status.to_string(), it.name.clone()];
    Table::new(["COMPANY", "STATUS", "NAME"], companies.iter().map(row))
}

fn print(company: &wire::Company) -> Result {
    let hours = company.working_hours.as_ref().map_or("always".to_owned(), ToString::to_string);
    let fields = Fields::new()
        .with("Id", company.id)
        .with("Status", company.status)
        .with_some("Description", company.description.as_ref())
        .with("Issue keys", format!("{}-1 and so on", company.issue_prefix))
        .with("Working hours", hours)
        .with("Hires need approval", company.require_board_approval_for_new_agents)
        .with("Runs at a time", company.max_concurrent_runs);
    fields.print_under(&company.name)
}
