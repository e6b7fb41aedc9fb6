//! A report on what works.

use bulldog_adapters::{Check, CheckStatus};
use bulldog_api::wire;
use bulldog_model::text;

use crate::error::{Result, succeed_if};
use crate::terminal::{self, Format, Style};

/// Shows them all, and fails if one did.
pub fn report(format: Format, checks: &[Check]) -> Result {
    format.show(&checks, |checks| checks.iter().try_for_each(print))?;
    succeed_if(checks.iter().all(|check| check.status != CheckStatus::Fail))
}

pub fn of_outage(outage: &wire::Outage) -> Check {
    let (status, hint) = match outage.until {
        Some(end) => (CheckStatus::Warn, format!("it lifts by itself at {}", end.in_words())),
        None => (
            CheckStatus::Fail,
            format!("mend it, then run `bulldog resume --outage {}`", outage.id),
        ),
    };
    Check { status, ..Check::fail("outage", text::gist(&outage.message, 500), hint) }
}

pub fn print(Check { name, status, detail, hint }: &Check) -> Result {
    let (style, mark) = match status {
        CheckStatus::Pass => (Style::Plain, "ok"),
        CheckStatus::Warn => (Style::Heading, "warn"),
        CheckStatus::Fail => (Style::Bad, "FAIL"),
    };
    terminal::print_in(style, format!("{mark:4}  {name:12}  {detail}"))?;
    hint.iter().try_for_each(|hint| terminal::print(format!("{:20}hint: {hint}", "")))
}
