//! What an import did, or would do, for a person to read.

use std::collections::BTreeMap;

use bulldog_model::{delivery::some_of, id::RoutineId, text};
use bulldog_package::report::{Kind, Outcome, PAUSED, Record, Report};

use crate::client::Client;
use crate::error::Result;
use crate::terminal::{self, Fields, escaped};

pub fn print_preview(report: &Report) -> Result {
    terminal::print(format!(
        "This would be imported into {}. Nothing was stored.",
        company(report)
    ))?;
    print_parts(report)
}

pub fn print_outcome(client: &Client, report: &Report) -> Result {
    terminal::print(format!("Imported into {}.", company(report)))?;
    print_parts(report)?;
    let id = report.of(Kind::Company).next().map(|it| it.id.into());
    let flag = id.map(|id| client.company_flag(id)).transpose()?.flatten().unwrap_or_default();
    let steps: Vec<_> =
        next_steps(report).into_iter().map(|step| format!("bulldog {step}{flag}")).collect();
    terminal::section("Next", lines(&steps))
}

fn company(report: &Report) -> String {
    let named = |it: &Record| match it.outcome {
        Outcome::Created => format!("a new company, {}", one_line(&it.name)),
        Outcome::Updated | Outcome::Skipped => one_line(&it.name),
    };
    report.of(Kind::Company).map(named).collect()
}

fn print_parts(report: &Report) -> Result {
    for (title, outcome) in [
        ("New", Outcome::Created),
        ("Replaced", Outcome::Updated),
        ("Already there", Outcome::Skipped),
    ] {
        let mut names = BTreeMap::<_, Vec<_>>::new();
        for record in report.records.iter().filter(|it| it.outcome == outcome) {
            if record.kind != Kind::Company || outcome == Outcome::Updated {
                names.entry(record.kind).or_default().push(text::gist(&record.name, 60));
            }
        }
        let rows = names.iter().map(|(kind, names)| {
            (text::count(names.len() as u64, &kind.to_string()), some_of(names))
        });
        terminal::section(title, fields(rows))?;
    }
    let exposures = report
        .exposures
        .iter()
        .map(|it| (format!("{} {}", it.kind, it.slug), format!("{}: {}", it.setting, it.value)));
    terminal::section(
        "What the server will run, read, call or spend",
        fields(exposures).unwrapped(),
    )?;
    let missing = report.missing.iter().map(|it| {
        let about = it.description.as_ref().map(|text| format!(" ({})", text::gist(text, 200)));
        (format!("{} {}", it.kind, it.slug), format!("{}{}", it.key, about.unwrap_or_default()))
    });
    terminal::section("Values that must be set again", fields(missing))?;
    let paused = report
        .records
        .iter()
        .filter_map(|it| Some((format!("{} {}", it.kind, it.slug), it.paused.clone()?)));
    terminal::section("Paused", fields(paused))?;
    terminal::section("Left out or changed", lines(&report.warnings))
}

/// A package may be a stranger's, so nothing in it may hide or pass for a line of the report.
fn one_line(text: &str) -> String {
    escaped(text).replace('\n', "\\n")
}

fn fields(rows: impl Iterator<Item = (String, String)>) -> Fields {
    rows.fold(Fields::new(), |fields, (name, value)| fields.with(&name, one_line(&value)))
}

pub fn lines(all: &[String]) -> String {
    all.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n")
}

/// Commands that a person may paste, so only slugs and plain keys go in them.
fn next_steps(report: &Report) -> Vec<String> {
    let key_of =
        |kind, slug: &str| Some(text::slug(&report.of(kind).find(|it| it.slug == slug)?.name));
    let is_variable =
        |key: &str| key.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    let unset = report.missing.iter().filter(|it| it.kind != Kind::Routine && is_variable(&it.key));
    let mut steps: Vec<_> = unset
        .filter_map(|it| {
            Some(format!("secret set {} --{} {}", it.key, it.kind, key_of(it.kind, &it.slug)?))
        })
        .collect();
    let waits = |it: &&Record| {
        it.paused.as_deref() == Some(PAUSED)
            || report.missing.iter().any(|lack| (lack.kind, &lack.slug) == (it.kind, &it.slug))
    };
    steps.extend(
        report
            .of(Kind::Agent)
            .filter(waits)
            .map(|it| format!("agent resume {}", text::slug(&it.name))),
    );
    steps.extend(
        report
            .of(Kind::Routine)
            .filter(waits)
            .map(|it| format!("routine resume {}", RoutineId(it.id).short())),
    );
    steps.push("status".to_owned());
    steps
}
