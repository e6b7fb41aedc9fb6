//! The person as whom a home's commands act, in place of its board.

use std::{fs, io::ErrorKind, path::PathBuf};

use bulldog_model::home::Home;
use serde::{Deserialize, Serialize};

use crate::error::{Explain, Result};
use crate::server::presence::{self, CHECK_THE_HOME};

#[derive(Clone, Serialize, Deserialize)]
pub struct Login {
    /// Absent for the home's own server, whose address may change.
    pub server: Option<String>,
    pub token: String,
}

impl Login {
    pub fn of(home: &Home) -> Result<Option<Self>> {
        let path = file(home);
        let failure = format!("cannot read {}", path.display());
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => serde_json::from_slice(&read.explain(&failure, CHECK_THE_HOME)?)
                .explain(failure, "run `bulldog login` again"),
        }
    }

    pub fn save(&self, home: &Home) -> Result {
        presence::create(home)?;
        let saved = serde_json::to_vec(self).map_err(Into::into);
        let saved = saved.and_then(|json| presence::replace(&file(home), &json));
        saved.explain("cannot save the login", CHECK_THE_HOME)
    }

    pub fn forget(home: &Home) -> Result {
        fs::remove_file(file(home)).explain("cannot remove the login", CHECK_THE_HOME)
    }
}

fn file(home: &Home) -> PathBuf {
    home.root().join("login.json")
}
