//! Export and import. An import is one transaction, made of the commands that a person would give.

mod export;
mod import;

use std::collections::BTreeMap;

use bulldog_model::{adapter::Settings, id::CompanyId};
use bulldog_package::{Collision, Include, Reading, report::Report};

pub use self::export::{Export, export};
use crate::{Control, Credential, Idempotency, Once, Pending};

pub struct Import {
    /// From [`bulldog_package::read`].
    pub reading: Reading,
    pub destination: Destination,
    pub options: Options,
}

#[derive(Clone, Debug)]
pub enum Destination {
    /// With the package's name, unless another is given.
    New {
        name: Option<String>,
    },
    Existing(CompanyId),
}

#[derive(Clone)]
pub struct Options {
    pub include: Include,
    pub collision: Collision,
    /// Without it, only what was paused at export or is incomplete arrives paused.
    pub pause: bool,
    /// By the agent's slug.
    pub adapters: BTreeMap<String, AdapterOverride>,
    /// By the project's slug: its folder on the server.
    pub folders: BTreeMap<String, String>,
    /// By `KEY`, or for one holder by `agent:SLUG:KEY`, `project:SLUG:KEY` or `routine:SLUG:KEY`.
    pub secret_values: BTreeMap<String, String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            include: Include::ALL,
            collision: Collision::default(),
            pause: true,
            adapters: BTreeMap::new(),
            folders: BTreeMap::new(),
            secret_values: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct AdapterOverride {
    pub kind: String,
    /// Left out, the package's settings stay, as far as they are of use to this kind.
    pub settings: Option<Settings>,
}

/// Stores all of the package or nothing. A repeat of the key gets the first report.
pub fn import(
    control: &Control,
    credential: Credential,
    idempotency: Option<Idempotency>,
    order: Import,
) -> Pending<Once<Report>> {
    control.write(credential, move |instance| {
        let company = import::lock(instance, &order.destination)?;
        instance.once(idempotency, || import::run(instance, company, order))
    })
}

/// Carries the import out and rolls it back, so that it meets every check that the real one will.
pub fn preview(control: &Control, credential: Credential, order: Import) -> Pending<Report> {
    control.rehearse(credential, move |instance| {
        let company = import::lock(instance, &order.destination)?;
        import::run(instance, company, order)
    })
}
