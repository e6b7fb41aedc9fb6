//! `bulldog inbox`: what needs a person, by root cause.

use bulldog_api::wire;
use bulldog_model::{id::CompanyId, text};

use super::Session;
use crate::client::Client;
use crate::error::Result;
use crate::terminal::{self, Fields, Style, phrase};
use crate::view;

pub fn causes(client: &Client, company: CompanyId) -> Result<Vec<wire::Attention>> {
    client.all(&format!("/companies/{company}/attention"), &[])
}

pub fn run(session: &Session) -> Result {
    let (client, company) = (&session.client, session.client.company()?.id);
    session.format.show(&causes(client, company)?, |rows| {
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
