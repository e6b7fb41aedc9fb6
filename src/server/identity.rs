//! What a home keeps so that its node is the same one after a restart.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bulldog_control::new_board_token;
use bulldog_model::{home::Home, node, text};
use uuid::Uuid;

use super::presence::{self, CHECK_THE_HOME};
use crate::error::{Error, Explain, Result};

/// The name of the one node that a SQLite database has.
pub const ALONE: &str = "local";

/// The home's name on PostgreSQL. `wanted` counts until one is kept, and must agree afterwards.
pub fn name(home: &Home, wanted: Option<&str>) -> Result<String> {
    match (read(&name_file(home))?, wanted) {
        (Some(kept), Some(wanted)) if wanted != kept => Err(Error::new(
            format!("this home is the node {kept}, and its work is known by that name"),
            format!("leave `--node-name` out, or give {wanted} a home of its own"),
        )),
        (Some(kept), _) => Ok(kept),
        (None, wanted) => Ok(wanted.map_or_else(made_up, str::to_owned)),
    }
}

/// Call it once the database knows the home by this name.
pub fn keep_name(home: &Home, name: &str) -> Result {
    read_or_make(&name_file(home), || name.to_owned()).map(drop)
}

fn name_file(home: &Home) -> PathBuf {
    home.root().join("node")
}

/// Other homes may be on the same machine.
fn made_up() -> String {
    let host = text::slug(&rustix::system::uname().nodename().to_string_lossy());
    let host = node::name("node_name", text::head(&host, 40)).unwrap_or_else(|_| "node".to_owned());
    format!("{host}-{:.4}", Uuid::new_v4().to_string())
}

/// The key by which other nodes know this one.
pub fn key(home: &Home) -> Result<String> {
    read_or_make(&home.root().join("node.key"), || Uuid::new_v4().simple().to_string())
}

pub fn board_token(home: &Home) -> Result<String> {
    read_or_make(&home.board_token(), new_board_token)
}

/// A blank file, which a crash can leave, counts as missing.
fn read(path: &Path) -> Result<Option<String>> {
    let kept = match std::fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.explain(format!("cannot read {}", path.display()), CHECK_THE_HOME)?,
    };
    Ok(Some(kept.trim().to_owned()).filter(|kept| !kept.is_empty()))
}

fn read_or_make(path: &Path, make: impl FnOnce() -> String) -> Result<String> {
    if let Some(kept) = read(path)? {
        return Ok(kept);
    }
    let made = make();
    let written = presence::replace(path, format!("{made}\n").as_bytes());
    written.explain(format!("cannot write {}", path.display()), CHECK_THE_HOME).map(|()| made)
}
