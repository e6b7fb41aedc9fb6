//! What an import did, or would do.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

/// Why a record that lacks nothing is paused.
pub const PAUSED: &str = "imports arrive paused";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportReport)]
pub struct Report {
    /// The company comes first. The ids in a preview name nothing, unless the record was there already.
    pub records: Vec<Record>,
    /// Every command, path, URL, variable, power and budget that the package brings to the server.
    pub exposures: Vec<Exposure>,
    /// The values that the package does not carry and that were not supplied.
    pub missing: Vec<Missing>,
    /// What could not come, or came changed.
    pub warnings: Vec<String>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = ImportedKind)]
pub enum Kind {
    Company,
    Skill,
    Agent,
    Goal,
    Project,
    Label,
    Task,
    Routine,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = ImportOutcome)]
pub enum Outcome {
    Created,
    Updated,
    /// The company has one of that name, which is left as it is.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportedRecord)]
pub struct Record {
    pub kind: Kind,
    pub slug: String,
    pub id: Uuid,
    /// In the company, where a clash may have added a number.
    pub name: String,
    pub outcome: Outcome,
    /// Why it is paused, if the import left it so.
    pub paused: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = ImportExposure)]
pub struct Exposure {
    pub kind: Kind,
    pub slug: String,
    pub setting: String,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[schema(as = MissingValue)]
pub struct Missing {
    pub kind: Kind,
    pub slug: String,
    /// A variable, or a remote agent's credential.
    pub key: String,
    pub description: Option<String>,
}

impl Report {
    pub fn of(&self, kind: Kind) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(move |record| record.kind == kind)
    }
}
