//! `bulldog token`: personal tokens, for scripts.

use bulldog_api::wire;
use clap::Subcommand;

use crate::commands::Session;
use crate::error::Result;
use crate::terminal::{self, Table, phrase};

#[derive(Subcommand)]
pub enum Command {
    /// List your tokens
    List,
    /// Print a new token, which acts as you until it is revoked
    Create {
        /// What it is for
        name: String,
    },
    /// Revoke a token
    Revoke {
        /// Its name or id
        token: String,
    },
}

impl Command {
    pub fn run(self, Session { client, format }: &Session) -> Result {
        match self {
            Self::List => format.show(&client.tokens()?, |all| {
                let row = |it: &wire::PersonalToken| {
                    [it.id.short(), it.name.clone().unwrap_or_default(), phrase::ago(it.created_at)]
                };
                Table::new(["ID", "NAME", "CREATED"], all.iter().map(row)).print_or("No tokens.")
            }),
            Self::Create { name } => {
                let made: wire::PersonalToken =
                    client.post("/me/tokens", &wire::NewPersonalToken { name })?;
                format.show(&made, |made| {
                    terminal::remark("It is shown only now. Use it as PAPERCLIP_API_KEY.");
                    terminal::print(made.token.as_deref().unwrap_or_default())
                })
            }
            Self::Revoke { token } => {
                let token = client.token(&token)?;
                let _: wire::Acknowledged = client.delete(&format!("/me/tokens/{}", token.id))?;
                format.confirm(&token, format!("Revoked {}.", token.id.short()))
            }
        }
    }
}
