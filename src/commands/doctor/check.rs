//! One line of the doctor's report.

use serde::Serialize;

use crate::error::Result;
use crate::terminal::{self, Style};

#[derive(Serialize)]
pub struct Check {
    name: String,
    pub health: Health,
    detail: String,
    hint: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    Warning,
    Breach,
}

impl Check {
    pub fn ok(name: &str, detail: impl Into<String>) -> Self {
        Self { name: name.to_owned(), health: Health::Ok, detail: detail.into(), hint: None }
    }

    pub fn bad(
        health: Health,
        name: &str,
        detail: impl Into<String>,
        hint: impl Into<String>,
    ) -> Self {
        Self { health, hint: Some(hint.into()), ..Self::ok(name, detail) }
    }

    pub fn print(&self) -> Result {
        let (style, mark) = match self.health {
            Health::Ok => (Style::Plain, "ok"),
            Health::Warning => (Style::Heading, "warn"),
            Health::Breach => (Style::Bad, "FAIL"),
        };
        terminal::print_in(style, format!("{mark:4}  {:12}  {}", self.name, self.detail))?;
        self.hint.iter().try_for_each(|hint| terminal::print(format!("{:20}hint: {hint}", "")))
    }
}
