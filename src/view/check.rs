//! One line of a report on what works.

use bulldog_adapters::{Check, CheckStatus};

use crate::error::Result;
use crate::terminal::{self, Style};

pub fn print(Check { name, status, detail, hint }: &Check) -> Result {
    let (style, mark) = match status {
        CheckStatus::Pass => (Style::Plain, "ok"),
        CheckStatus::Warn => (Style::Heading, "warn"),
        CheckStatus::Fail => (Style::Bad, "FAIL"),
    };
    terminal::print_in(style, format!("{mark:4}  {name:12}  {detail}"))?;
    hint.iter().try_for_each(|hint| terminal::print(format!("{:20}hint: {hint}", "")))
}
