//! `bulldog budget`.

use bulldog_api::wire;
use bulldog_model::budget::{BudgetScope, BudgetState, Quantity, Window};
use bulldog_model::{id::CompanyId, refusal::Refusal};
use clap::{Args, Subcommand};
use uuid::Uuid;

use super::Session;
use crate::client::{Client, IssueRef};
use crate::error::{Error, Result};
use crate::input;
use crate::terminal::{self, Table};

#[derive(Subcommand)]
pub enum Command {
    /// List the budgets, with what is used of each
    List {
        /// Add those of closed issues
        #[arg(long)]
        all: bool,
    },
    /// Cap the company, an agent, a project or an issue with all below it
    #[command(after_help = EXAMPLES)]
    Set(Set),
    /// Give a budget a new amount, so that the work which it holds goes on
    Raise {
        /// From `bulldog budget list`
        id: String,
        /// The whole new amount, in the budget's own unit
        #[arg(required = true)]
        amount: Vec<String>,
    },
    /// Remove a budget
    Remove {
        /// From `bulldog budget list`
        id: String,
    },
}

const EXAMPLES: &str = "\
Examples:
  bulldog budget set 200
  bulldog budget set 2M tokens --agent claude --per day
  bulldog budget set 10 runs --issue ACM-12";

#[derive(Args)]
pub struct Set {
    /// US dollars, as in `20`; or `2M tokens`, or `10 runs`
    #[arg(required = true)]
    amount: Vec<String>,
    #[command(flatten)]
    scope: Scope,
    /// Days and months are those of UTC [default: month; for an issue, lifetime]
    #[arg(long, value_parser = input::one_of::<Window>())]
    per: Option<Window>,
    /// Warn when this much is used [default: 80]
    #[arg(long, value_name = "PERCENT")]
    warn_at: Option<u32>,
    /// With `false` it only warns [default: true]
    #[arg(long, value_name = "BOOL")]
    hard_stop: Option<bool>,
    /// What each run reserves, or `default`: a quarter, up to $5 or 5M tokens
    #[arg(long, value_name = "AMOUNT")]
    allowance: Option<String>,
}

#[derive(Args)]
#[group(multiple = false)]
struct Scope {
    /// Cap this agent, and not the company
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Cap this project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Cap this issue and all below it
    #[arg(long, value_name = "KEY")]
    issue: Option<IssueRef>,
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        match self {
            Self::List { all } => format.show(&list(client, client.company()?.id, all)?, |found| {
                table(found).print_or("No budgets. For a cap of $50 a month: bulldog budget set 50")
            }),
            Self::Set(set) => confirm(session, &set.send(client)?),
            Self::Raise { id, amount } => {
                let old = find(client, &id)?;
                let amount = Quantity::read_in(&amount.join(" "), old.unit).map_err(bad_amount)?;
                let raise = wire::BudgetRaise { amount: amount.number() };
                confirm(session, &client.post(&format!("/budgets/{}/raise", old.id), &raise)?)
            }
            Self::Remove { id } => {
                let old: wire::Budget =
                    client.delete(&format!("/budgets/{}", find(client, &id)?.id))?;
                format.confirm(&old, format!("Removed the budget of {}.", old.scope_name))
            }
        }
    }
}

impl Set {
    fn send(self, client: &Client) -> Result<wire::Budget> {
        let amount: Quantity = self.amount.join(" ").parse().map_err(bad_amount)?;
        let allowance = self.allowance.map(|typed| match &*typed {
            "default" => Ok(0.0),
            _ => Quantity::read_in(&typed, amount.1).map(Quantity::number).map_err(bad_amount),
        });
        let (company, scope, id) = self.scope.find(client)?;
        let fields = wire::BudgetFields {
            period: self.per,
            warn_percent: self.warn_at,
            hard_stop: self.hard_stop,
            allowance: allowance.transpose()?,
            ..wire::BudgetFields::new(scope, id, amount)
        };
        client.post(&format!("/companies/{company}/budgets"), &fields)
    }
}

impl Scope {
    fn find(self, client: &Client) -> Result<(CompanyId, BudgetScope, Uuid)> {
        if let Some(key) = self.issue {
            let issue = client.issue(&key)?.issue;
            return Ok((issue.company_id, BudgetScope::Issue, issue.id.0));
        }
        let company = client.company()?.id;
        Ok(match (self.agent, self.project) {
            (Some(name), _) => (company, BudgetScope::Agent, client.agent(company, &name)?.id.0),
            (_, Some(name)) => {
                (company, BudgetScope::Project, client.project(company, &name)?.id.0)
            }
            (None, None) => (company, BudgetScope::Company, company.0),
        })
    }
}

pub fn set_monthly(client: &Client, company: CompanyId, amount: Quantity) -> Result<wire::Budget> {
    let fields = wire::BudgetFields::new(BudgetScope::Company, company.0, amount);
    client.post(&format!("/companies/{company}/budgets"), &fields)
}

fn bad_amount(refusal: Refusal) -> Error {
    Error::new(refusal.to_string(), "write dollars without a `$`, which a shell would expand")
}

pub fn list(client: &Client, company: CompanyId, all: bool) -> Result<Vec<wire::Budget>> {
    client.all(&format!("/companies/{company}/budgets"), &[("all", all.to_string())])
}

fn find(client: &Client, typed: &str) -> Result<wire::Budget> {
    let named = |it: &wire::Budget| {
        [it.id.short(), it.id.to_string()].iter().any(|id| id.eq_ignore_ascii_case(typed.trim()))
    };
    list(client, client.company()?.id, true)?.into_iter().find(named).ok_or_else(|| {
        Error::missing(format!("no budget has the id {typed:?}"), "see `bulldog budget list`")
    })
}

fn confirm(session: &Session, budget: &wire::Budget) -> Result {
    session
        .format
        .confirm(budget, format!("{} has used {}.", budget.scope_name, budget.summary))?;
    if budget.hard_stop && budget.state == BudgetState::Spent {
        terminal::remark("That is all of it, so its work is held.");
    }
    Ok(())
}

/// Such as `Ada: $20.00 of $20.00 a month, spent`.
pub fn in_words(budget: &wire::Budget) -> String {
    let news = (budget.state != BudgetState::Ok).then(|| format!(", {}", state(budget)));
    format!("{}: {}{}", budget.scope_name, budget.summary, news.unwrap_or_default())
}

fn state(budget: &wire::Budget) -> String {
    let soft = if budget.hard_stop { "" } else { " (only warns)" };
    format!("{}{soft}", budget.state.in_words())
}

fn table(budgets: &[wire::Budget]) -> Table<5> {
    let row = |it: &wire::Budget| {
        let renews = it.period_ends_at.map_or("-".to_owned(), |at| at.date());
        let scope = format!("{} {}", it.scope_type, it.scope_name);
        [it.id.short(), scope, it.summary.clone(), renews, state(it)]
    };
    Table::new(["BUDGET", "FOR", "USED", "RENEWS", "STATE"], budgets.iter().map(row))
}
