//! What needs a person, and why: `status`, `inbox` and `why`.

use bulldog_api::wire;
use bulldog_model::budget::{BudgetScope, BudgetState};
use bulldog_model::id::CompanyId;
use bulldog_model::{run::RunStatus, text};
use clap::Args;
use serde::Serialize;

use super::{Session, budget};
use crate::client::{Client, with_jobs};
use crate::error::{Error, Result};
use crate::terminal::{self, Fields, Style, phrase};
use crate::view;

/// How many rows each part of `status` may have, so that all of it fits a screen.
const ROWS: usize = 6;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    company: wire::Company,
    dashboard: wire::Dashboard,
    budgets: Vec<wire::Budget>,
    attention: Vec<wire::Attention>,
    live_runs: Vec<wire::Run>,
    failing_channels: Vec<String>,
}

pub fn status(session: &Session) -> Result {
    let client = &session.client;
    let company = client.company()?;
    let path = format!("/companies/{}", company.id);
    let status = Status {
        dashboard: client.get(&format!("{path}/dashboard"))?,
        budgets: budget::list(client, company.id, false)?,
        attention: attention(client, company.id)?,
        live_runs: client.all(&format!("{path}/live-runs"), &[with_jobs()])?,
        failing_channels: super::notify::failing(client, company.id),
        company,
    };
    session.format.show(&status, print_status)
}

fn print_status(status: &Status) -> Result {
    let Status { company, dashboard, budgets, attention, live_runs, failing_channels } = status;
    terminal::print_in(Style::Heading, format!("{} is {}", company.name, company.status))?;
    let (agents, costs) = (&dashboard.agents, &dashboard.costs);
    let agents = [
        (agents.running, "running"),
        (agents.active, "idle"),
        (agents.paused, "paused"),
        (agents.error, "whose last run failed"),
    ];
    let paths = dashboard.paths.iter().map(|(kind, count)| (*count, phrase::spoken(kind)));
    let notable = budgets
        .iter()
        .filter(|it| it.scope_type == BudgetScope::Company || it.state != BudgetState::Ok);
    let fields = Fields::new()
        .with("Open issues", counts(paths))
        .with("Done", dashboard.tasks.done)
        .with("Agents", counts(agents))
        .with(
            "This month",
            phrase::cost(costs.month_spend_usd, costs.month_estimated_usd, costs.unpriced_runs),
        )
        .with_each("Budgets", notable.take(ROWS).map(budget::in_words))
        .with_some("Working hours", company.working_hours.as_ref());
    terminal::print(terminal::indent(&fields.to_string()))?;

    let running: Vec<_> = live_runs.iter().filter(|run| run.status == RunStatus::Running).collect();
    let table = view::run::live_table(running.iter().copied().take(ROWS));
    terminal::section(&titled("At work", running.len()), table)?;

    terminal::section("Not arriving: see `bulldog notify list`", failing_channels.join("\n"))?;

    let causes: Vec<_> = attention.iter().take(ROWS).map(|row| row.summary.as_str()).collect();
    let title = titled("Needs you", attention.len()) + ": see `bulldog inbox`";
    terminal::section(&title, causes.join("\n"))?;
    Ok(())
}

fn titled(title: &str, rows: usize) -> String {
    if rows > ROWS { format!("{title} ({ROWS} of {rows})") } else { title.to_owned() }
}

/// `2 running, 1 idle`, without the zeros.
fn counts(counts: impl IntoIterator<Item = (u32, impl std::fmt::Display)>) -> String {
    let some = counts.into_iter().filter(|(count, _)| *count > 0);
    let some: Vec<_> = some.map(|(count, what)| format!("{count} {what}")).collect();
    if some.is_empty() { "none".to_owned() } else { some.join(", ") }
}

fn attention(client: &Client, company: CompanyId) -> Result<Vec<wire::Attention>> {
    client.all(&format!("/companies/{company}/attention"), &[])
}

pub fn inbox(session: &Session) -> Result {
    let (client, company) = (&session.client, session.client.company()?.id);
    session.format.show(&attention(client, company)?, |rows| {
        if rows.is_empty() {
            terminal::remark("Nothing needs you.");
        }
        rows.iter().enumerate().try_for_each(|(place, row)| {
            print_cause(place, row, &view::path::remedies(client, company, &row.remedies)?)
        })?;
        Ok(())
    })
}

fn print_cause(place: usize, row: &wire::Attention, remedies: &Fields) -> Result {
    let gap = if place > 0 { "\n" } else { "" };
    terminal::print_in(Style::Heading, format!("{gap}{}. {}", place + 1, row.summary))?;
    let keys: Vec<_> = row.held_issues.iter().map(ToString::to_string).collect();
    let more = if row.work_held > keys.len() { ", …" } else { "" };
    let held = format!("{}: {}{more}", text::count(row.work_held as u64, "issue"), keys.join(", "));
    let facts = Fields::new()
        .with("Since", phrase::ago(row.since))
        .with_some("Holds", (row.work_held > 0).then_some(held))
        .with_each("Evidence", &row.evidence);
    terminal::print(terminal::indent(&format!("{facts}\n\n{remedies}")))
}

#[derive(Args)]
pub struct Why {
    /// An issue's key, an agent's name or a run's id
    #[arg(value_name = "ISSUE|AGENT|RUN")]
    subject: String,
}

impl Why {
    pub fn run(self, session: &Session) -> Result {
        let client = &session.client;
        let (company, path) = self.locate(client)?;
        let why: wire::Why = client.get(&format!("{path}/why"))?;
        session.format.show(&why, |why| {
            for (depth, step) in why.steps.iter().enumerate() {
                match depth {
                    0 => terminal::print_in(Style::Heading, &step.summary)?,
                    _ => terminal::print(format!("  {}", step.summary))?,
                }
            }
            terminal::section("Evidence", why.evidence.join("\n"))?;
            let remedies = view::path::remedies(client, company, &why.remedies)?;
            terminal::section(view::path::REMEDIES, remedies)
        })
    }

    /// The same word could be any of the three, so each is tried.
    fn locate(&self, client: &Client) -> Result<(CompanyId, String)> {
        let name = self.subject.as_str();
        if let Ok(issue) = name.parse()
            && let Some(detail) = found(client.issue(&issue))?
        {
            return Ok((detail.issue.company_id, format!("/issues/{}", detail.issue.id)));
        }
        if let Some(agent) = found(client.agent(client.company()?.id, name))? {
            return Ok((agent.company_id, format!("/agents/{}", agent.id)));
        }
        let run = found(client.run(name))?.ok_or_else(|| {
            let hint = "see `bulldog issue list`, `bulldog agent list` or `bulldog run list`";
            Error::new(format!("no issue, agent or run is named {name:?}"), hint)
        })?;
        Ok((run.company_id, format!("/heartbeat-runs/{}", run.id)))
    }
}

fn found<T>(lookup: Result<T>) -> Result<Option<T>> {
    match lookup {
        Err(error) if error.is_missing() => Ok(None),
        other => other.map(Some),
    }
}
