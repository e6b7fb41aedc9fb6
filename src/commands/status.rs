//! `bulldog status`: the company on one screen.

use bulldog_api::wire;
use bulldog_model::budget::{BudgetScope, BudgetState};
use bulldog_model::run::RunStatus;
use serde::Serialize;

use super::{Session, budget, inbox};
use crate::client::with_jobs;
use crate::error::Result;
use crate::terminal::{self, Fields, phrase};
use crate::view;

/// How many rows each part may have, so that all of it fits a screen.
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

pub fn run(session: &Session) -> Result {
    let client = &session.client;
    let company = client.company()?;
    let path = format!("/companies/{}", company.id);
    let status = Status {
        dashboard: client.get(&format!("{path}/dashboard"))?,
        budgets: budget::list(client, company.id, false)?,
        attention: inbox::causes(client, company.id)?,
        live_runs: client.all(&format!("{path}/live-runs"), &[with_jobs()])?,
        failing_channels: super::notify::failing(client, company.id),
        company,
    };
    session.format.show(&status, print)
}

fn print(status: &Status) -> Result {
    let Status { company, dashboard, budgets, attention, live_runs, failing_channels } = status;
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
    fields.print_under(format!("{} is {}", company.name, company.status))?;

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
