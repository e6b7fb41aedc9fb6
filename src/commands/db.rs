//! `bulldog db move`: from SQLite to PostgreSQL, while no server runs.

use bulldog_control::{Location, copy};
use bulldog_model::{home::Home, text::count};
use clap::Subcommand;
use serde_json::json;

use crate::backup::Destination;
use crate::error::{Error, Explain, Result};
use crate::server::presence::{CHECK_THE_HOME, Tenancy};
use crate::server::records::{self, Records};
use crate::server::{file, identity, settings::Database};
use crate::terminal::Format;

#[derive(Subcommand)]
pub enum Command {
    /// Move the records from SQLite to an empty PostgreSQL database. Stop the server first
    Move {
        /// Such as postgres://bulldog:PASSWORD@db/bulldog
        #[arg(long, value_name = "URL")]
        to: String,
        #[command(flatten)]
        database: Database,
        #[command(flatten)]
        destination: Destination,
    },
}

impl Command {
    pub fn run(self, home: &Home, format: Format) -> Result {
        let Self::Move { to, database, destination } = self;
        if database.postgres_url().is_some() {
            return Err(Error::new(
                "this home is already set to keep its records in PostgreSQL",
                "if they are still in SQLite, unset BULLDOG_DATABASE_URL and `database-url` first",
            ));
        }
        let _tenancy = Tenancy::take(home)?;
        let old = Records::of(home, &database)?;
        if old.format()? == 0 {
            return Err(Error::new(
                "this home has no records to move",
                "start it with `--database-url`",
            ));
        }
        old.back_up_if_old(&destination.folder(home))?;
        let node = identity::name(home, database.node_name())?;
        let new =
            Records { home: home.clone(), location: Location::Postgres(to), node: node.clone() };
        let heir = copy::Heir { of: &old.node, name: &node, in_place: true };
        let rows = copy::load(&home.database(), &new.location, heir).explain(
            "cannot move the records, which are still in SQLite",
            "check that the URL is that of an empty database, and that PostgreSQL is up",
        )?;
        let (settings, kept) = (file::path(home), records::moved(home));
        new.remember()?;
        std::fs::rename(home.database(), &kept)
            .explain("cannot set the old records aside", CHECK_THE_HOME)?;
        let said = format!(
            "Moved and checked {}. This home is now the node {node}, and {} names the database.\n\
             Start it with `bulldog serve`. The old records are in {}.",
            count(rows, "record"),
            settings.display(),
            kept.display(),
        );
        format.confirm(&json!({"rows": rows, "node": node}), said)
    }
}
