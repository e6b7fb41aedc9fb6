//! `bulldog routine`.

mod settings;
mod triggers;

use bulldog_api::wire::{self, Routine, RoutineFields};
use bulldog_model::{id::CompanyId, routine::RoutineStatus};
use clap::{Args, Subcommand};
use serde_json::json;

use self::{settings::Settings, triggers::Triggers};
use super::Session;
use crate::error::Result;
use crate::{input, terminal, view};

const EXAMPLES: &str = "\
Examples:
  bulldog routine add \"Report of {{date}}\" --agent ada --cron \"0 9 * * MON-FRI\" --tz Europe/Oslo
  bulldog routine add \"Triage {{issue.title}}\" --agent ada --webhook github_hmac";

#[derive(Subcommand)]
pub enum Command {
    /// List routines, with when each fires next
    List,
    /// Show a routine, its next three firings and its latest ones
    Show(Which),
    /// Set up a routine
    #[command(after_help = EXAMPLES, mut_arg("agent", |agent| agent.required(true)))]
    Add {
        /// The title of its issues; `{{name}}` stands for a variable
        title: String,
        #[command(flatten)]
        settings: Settings,
        #[command(flatten)]
        triggers: Triggers,
        /// Do not start it yet
        #[arg(long)]
        paused: bool,
    },
    /// Change a routine, its schedule or its webhook
    Edit {
        #[command(flatten)]
        which: Which,
        /// The new title of its issues
        #[arg(long)]
        title: Option<String>,
        #[command(flatten)]
        settings: Settings,
        #[command(flatten)]
        triggers: Triggers,
        /// Remove its webhook
        #[arg(long, conflicts_with = "webhook")]
        no_webhook: bool,
        /// Give its webhook a new secret; the old one is void at once
        #[arg(long, conflicts_with = "no_webhook")]
        rotate_secret: bool,
    },
    /// Fire a routine now, even a paused one
    Run {
        #[command(flatten)]
        which: Which,
        /// A variable's value
        #[arg(long = "var", value_name = "NAME=VALUE", value_parser = input::name_and_value)]
        variables: Vec<(String, String)>,
    },
    /// Stop a routine from firing; its open issues go on
    Pause(Which),
    /// Let a routine fire again, from its next slot on
    Resume(Which),
    /// Remove a routine; its issues stay
    Remove(Which),
}

#[derive(Args)]
pub struct Which {
    /// Its title or its id
    routine: String,
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let company = client.company()?.id;
        let find = |which: Which| client.routine(company, &which.routine);
        match self {
            Self::List => format.show(&client.routines(company)?, |routines| {
                view::routine::table(routines)
                    .print_or("No routines; `bulldog routine add` sets one up.")
            }),
            Self::Show(which) => {
                format.show(&client.get(&path(&find(which)?))?, view::routine::print_detail)
            }
            Self::Add { title, settings, triggers, paused } => {
                let fields = RoutineFields {
                    title: Some(title),
                    status: paused.then_some(RoutineStatus::Paused),
                    triggers: Some(triggers.for_a_new_routine()?),
                    ..settings.into_fields(client, company, &[])?
                };
                add(session, company, &fields)
            }
            Self::Edit { which, title, settings, triggers, no_webhook, rotate_secret } => {
                let routine = find(which)?;
                let fields = settings.into_fields(client, company, &routine.variables)?;
                let edit = triggers.plan(&routine, no_webhook, rotate_secret)?;
                let secret =
                    edit.carry_out(client, &routine, &RoutineFields { title, ..fields })?;
                let routine = client.get(&path(&routine))?;
                show_new(session, &wire::CreatedRoutine { routine, secret_material: secret })
            }
            Self::Run { which, variables } => {
                let variables = variables.into_iter().map(|(name, value)| (name, json!(value)));
                let variables = Some(Some(variables.collect()));
                let request = wire::RunRoutine { variables, ..Default::default() };
                let firing: wire::RoutineRun =
                    client.post(&format!("{}/run", path(&find(which)?)), &request)?;
                format.confirm(&firing, format!("{}.", firing.summary))
            }
            Self::Pause(which) => set_status(session, &find(which)?, RoutineStatus::Paused),
            Self::Resume(which) => set_status(session, &find(which)?, RoutineStatus::Active),
            Self::Remove(which) => {
                let gone: Routine = client.delete(&path(&find(which)?))?;
                format.confirm(&gone, format!("Removed {:?}.", gone.title))
            }
        }
    }
}

fn path(routine: &Routine) -> String {
    format!("/routines/{}", routine.id)
}

fn add(session: &Session, company: CompanyId, fields: &RoutineFields) -> Result {
    show_new(session, &session.client.post(&format!("/companies/{company}/routines"), fields)?)
}

fn show_new(session: &Session, made: &wire::CreatedRoutine) -> Result {
    session.format.show(made, |wire::CreatedRoutine { routine, secret_material }| {
        view::routine::print(routine)?;
        let signing = routine.triggers.iter().find_map(|trigger| trigger.signing_mode);
        if !routine.upcoming.is_empty() {
            terminal::remark("A routine fires only while the server runs.");
        }
        secret_material.iter().try_for_each(|it| view::routine::print_secret(it, signing))
    })
}

fn set_status(session: &Session, routine: &Routine, status: RoutineStatus) -> Result {
    let change = RoutineFields { status: Some(status), ..RoutineFields::default() };
    let routine: Routine = session.client.patch(&path(routine), &change)?;
    let next = routine.upcoming.first().map(|slot| format!(" It fires next on {}.", slot.local));
    let obstacle = routine.obstacle.as_ref().filter(|_| status == RoutineStatus::Active);
    let more = obstacle.map(|obstacle| format!(" {obstacle}")).or(next).unwrap_or_default();
    session.format.confirm(&routine, format!("{:?} is {status}.{more}", routine.title))
}
