//! `bulldog costs`.

use bulldog_api::wire;
use bulldog_model::usage::CostGroup;
use clap::Args;

use super::Session;
use crate::error::{Error, Result};
use crate::input;
use crate::terminal::{self, Format, Table, phrase};

#[derive(Args)]
pub struct Costs {
    /// What each row is for. An issue's row is that of its whole tree
    #[arg(long, default_value = "agent", value_parser = input::one_of::<CostGroup>())]
    by: CostGroup,
    /// today, 7d, month, last-month, all, 2026-01, 2026-01-31 or FIRST..LAST, in UTC
    #[arg(long, default_value = "month")]
    period: String,
    /// Give each a row for each day
    #[arg(long)]
    daily: bool,
    /// Print CSV, for a spreadsheet
    #[arg(long)]
    csv: bool,
}

impl Costs {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        if self.csv && *format == Format::Json {
            return Err(Error::new("`--csv` and `--json` are two formats", "choose one"));
        }
        let path = format!("/companies/{}/costs", client.company()?.id);
        let period = ("period", self.period.clone());
        let query =
            [("by", self.by.to_string()), ("daily", self.daily.to_string()), period.clone()];
        if self.csv {
            let sheet = client.bytes(&format!("{path}.csv"), &query)?;
            let show = || terminal::print(String::from_utf8_lossy(&sheet).trim_end());
            return terminal::print_exactly(&sheet, show);
        }
        format.show(&client.all(&path, &query)?, |lines| {
            self.table(lines).print_or("Nothing was consumed in that time.")?;
            let whole = [("by", CostGroup::Company.to_string()), period];
            client.all(&path, &whole)?.iter().try_for_each(print_total)
        })
    }

    fn table(&self, lines: &[wire::CostLine]) -> Table<5> {
        let row = |line: &wire::CostLine| {
            let it = &line.consumed;
            let name = line.name.clone().unwrap_or_else(|| self.by.absent());
            [
                line.day.as_ref().map_or(name.clone(), |day| format!("{day} {name}")),
                it.run_count.to_string(),
                (it.input_tokens + it.cached_input_tokens + it.output_tokens).to_string(),
                phrase::dollars(line.no_progress_usd),
                cost(it),
            ]
        };
        let day = if self.daily { "DAY AND " } else { "" };
        let group = format!("{day}{}", self.by.to_string().to_uppercase());
        Table::new([&group, "RUNS", "TOKENS", "NO PROGRESS", "COST"], lines.iter().map(row))
    }
}

fn print_total(whole: &wire::CostLine) -> Result {
    terminal::print(format!("\nIn all: {}.", cost(&whole.consumed)))?;
    if whole.no_progress_usd > 0.0 {
        let wasted = phrase::dollars(whole.no_progress_usd);
        terminal::print(format!("{wasted} of it went on runs that failed or made no progress."))?;
    }
    if whole.consumed.unpriced_runs > 0 {
        terminal::remark("`bulldog price set` prices a model's runs of unknown cost.");
    }
    Ok(())
}

fn cost(it: &wire::Consumed) -> String {
    phrase::cost(it.cost_usd, it.estimated_usd, it.unpriced_runs)
}
