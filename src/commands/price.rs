//! `bulldog price`: what a cost is estimated from when a tool reports only tokens.

use bulldog_api::wire;
use bulldog_model::price::Price;
use clap::Subcommand;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Session;
use crate::error::Result;
use crate::terminal::Table;

#[derive(Subcommand)]
pub enum Command {
    /// List the prices, in US dollars for a million tokens
    List,
    /// Set a model's price, in US dollars for a million tokens. It also prices earlier runs of unknown cost
    Set {
        /// The model, as `bulldog run show` names it
        model: String,
        /// For what the model reads
        #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
        input: f64,
        /// For input that is read from the provider's cache [default: as --input]
        #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
        cached_input: Option<f64>,
        /// For what it writes
        #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
        output: f64,
    },
    /// Remove a price that you set. A built-in one then holds again
    Remove { model: String },
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let prices = format!("/companies/{}/prices", client.company()?.id);
        let of = |model: &str| format!("{prices}/{}", utf8_percent_encode(model, NON_ALPHANUMERIC));
        match self {
            Self::List => {
                format.show(&client.all(&prices, &[])?, |all| table(all).print_or("No prices."))
            }
            Self::Set { model, input, cached_input, output } => {
                let price = Price { input, cached_input: cached_input.unwrap_or(input), output };
                let set: wire::ModelPrice = client.put(&of(&model), &price)?;
                format.confirm(&set, table(std::slice::from_ref(&set)).to_string())
            }
            Self::Remove { model } => {
                let removed: wire::Acknowledged = client.delete(&of(&model))?;
                format.confirm(&removed, format!("Removed your price for {model}."))
            }
        }
    }
}

fn dollars(typed: &str) -> Result<f64, &'static str> {
    let amount = typed.parse().ok().filter(|amount: &f64| amount.is_finite());
    amount.ok_or("expected an amount such as 1.25")
}

fn table(prices: &[wire::ModelPrice]) -> Table<5> {
    let row = |wire::ModelPrice { model, price, built_in }: &wire::ModelPrice| {
        let [input, cached, output] =
            [price.input, price.cached_input, price.output].map(|it| format!("${it}"));
        [
            model.clone(),
            input,
            cached,
            output,
            if *built_in { "built in" } else { "you" }.to_owned(),
        ]
    };
    Table::new(["MODEL", "INPUT", "CACHED INPUT", "OUTPUT", "SOURCE"], prices.iter().map(row))
}
