//! Opening a home's database.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use bulldog_control::{Config, Control, Location, RealWorld, new_board_token};
use bulldog_model::{home::Home, limits::Limits};
use uuid::Uuid;

use super::presence::{self, CHECK_THE_HOME};
use super::settings::Database;
use crate::error::{Error, Explain, Result};

/// Also makes the board token on the first start.
pub fn open_to_serve(
    home: &Home,
    database: &Database,
    limits: Limits,
    public_url: Option<String>,
) -> Result<Control> {
    let control = open(home, database, limits, public_url)?;
    let token = read_or_make(&home.board_token(), new_board_token)?;
    let stored = control.set_board_token(&token).wait();
    stored.explain("cannot store the board token", hint(database))?;
    Ok(control)
}

pub fn open(
    home: &Home,
    database: &Database,
    limits: Limits,
    public_url: Option<String>,
) -> Result<Control> {
    // Other homes may share a PostgreSQL database, so there each needs a name of its own.
    let (location, node) = match database.postgres_url() {
        None => (Location::Sqlite(home.database()), "local".to_owned()),
        Some(url) => {
            let name = read_or_make(&home.root().join("node"), || Uuid::new_v4().to_string())?;
            (Location::Postgres(url.to_owned()), name)
        }
    };
    // Never a flag, which other users could read. An empty variable counts as unset.
    let secrets_key = std::env::var_os("BULLDOG_SECRETS_KEY").filter(|key| !key.is_empty());
    let secrets_key = secrets_key.map(|key| key.display().to_string());
    let provider_keys = std::env::vars_os()
        .filter(|(name, _)| name.to_str().is_some_and(bulldog_model::masking::is_credential))
        .filter_map(|(_, value)| value.into_string().ok())
        .collect();
    let config =
        Config { home: home.clone(), node, limits, public_url, secrets_key, provider_keys };
    Control::open(&location, config, Arc::new(RealWorld))
        .explain("cannot open the records", hint(database))
}

/// Going on with SQLite would show an empty company in place of the real one.
pub fn elsewhere() -> Error {
    Error::new(
        "this home's last server kept its records in PostgreSQL",
        "set BULLDOG_DATABASE_URL to that database",
    )
}

fn hint(database: &Database) -> &'static str {
    match database.postgres_url() {
        Some(_) => "check `--database-url` or BULLDOG_DATABASE_URL, and that PostgreSQL is up",
        None => CHECK_THE_HOME,
    }
}

/// A blank file, which a crash can leave, counts as missing.
fn read_or_make(path: &Path, make: impl FnOnce() -> String) -> Result<String> {
    let failure = format!("cannot use {}", path.display());
    let kept = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.explain(&failure, CHECK_THE_HOME)?,
    };
    if !kept.trim().is_empty() {
        return Ok(kept.trim().to_owned());
    }
    let made = make();
    presence::replace(path, format!("{made}\n").as_bytes()).explain(failure, CHECK_THE_HOME)?;
    Ok(made)
}
