//! Requests and replies as they are on the wire, and how they map to Bulldog's own records.

/// Declares requests in which any field may be left out. Only an `Option<Option<_>>` takes `null`.
macro_rules! requests {
    ($(
        $(#[$meta:meta])*
        pub struct $name:ident {
            $($(#[$field_meta:meta])* pub $field:ident: Option<$value:ty>,)*
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[serde(rename_all = "camelCase", expecting = "an object")]
        pub struct $name {$(
            $(#[$field_meta])*
            #[serde(default, deserialize_with = "super::sent")]
            #[serde(skip_serializing_if = "Option::is_none")]
            #[schema(value_type = $value, required = false)]
            pub $field: Option<$value>,
        )*}
    )*};
}

/// Declares objects whose fields are always written, with their names in camel case.
macro_rules! objects {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[serde(rename_all = "camelCase", expecting = "an object")]
        $item
    )*};
}

/// Declares enums that are written as one word in snake case.
macro_rules! words {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[serde(rename_all = "snake_case")]
        $item
    )*};
}

mod activity;
mod adapter;
mod agent;
mod agent_change;
mod approval;
mod attachment;
mod budget;
mod budget_policy;
mod bundle;
mod channel;
mod checkout;
mod comment;
mod company;
mod cost;
mod dashboard;
mod decision;
mod delivery;
mod document;
mod error;
mod goal;
mod instance;
mod interaction;
mod issue;
mod issue_change;
mod issue_edit;
mod issue_search;
mod label;
mod live;
mod next_path;
mod node;
mod outage;
mod package;
mod package_import;
mod package_report;
mod people;
mod price;
mod project;
mod review;
mod routine;
mod routine_trigger;
mod run;
mod run_output;
mod secret;
mod session;
mod skill;
mod tree_hold;
mod turn;
mod wakeup;
mod work_policy;
mod work_product;

use std::collections::BTreeMap;

use serde::de::{self, DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub use bulldog_model::context_snapshot::{ContextSnapshot, ExecutionMode, StrategyType};

pub(crate) use self::issue_search::{Direction, IssueSearch};
pub use self::{
    activity::*, adapter::*, agent::*, agent_change::*, approval::*, attachment::*, budget::*,
    budget_policy::*, bundle::*, channel::*, checkout::*, comment::*, company::*, cost::*,
    dashboard::*, decision::*, delivery::*, document::*, error::*, goal::*, instance::*,
    interaction::*, issue::*, issue_change::*, issue_edit::*, label::*, live::*, next_path::*,
    node::*, outage::*, package::*, package_import::*, package_report::*, people::*, price::*,
    project::*, review::*, routine::*, routine_trigger::*, run::*, run_output::*, secret::*,
    session::*, skill::*, tree_hold::*, wakeup::*, work_policy::*, work_product::*,
};
use crate::error::{ApiError, Result};

objects! {
    /// The reply to a request that has nothing to show.
    pub struct Acknowledged {
        pub ok: bool,
    }

    pub struct Change {
        pub from: Value,
        pub to: Value,
    }
}

impl From<()> for Acknowledged {
    fn from((): ()) -> Self {
        Self { ok: true }
    }
}

/// The fields in which two objects differ.
fn changes(mut before: Value, after: Value) -> BTreeMap<String, Change> {
    let Value::Object(after) = after else { return BTreeMap::new() };
    let change = |(name, to): (String, Value)| {
        let from = before.get_mut(&name)?.take();
        (from != to).then_some((name, Change { from, to }))
    };
    after.into_iter().filter_map(change).collect()
}

fn all<T: Into<W>, W>(records: Vec<T>) -> Vec<W> {
    records.into_iter().map(Into::into).collect()
}

/// Keeps `null` apart from a field that was left out, which serde would treat alike.
fn sent<'de, D: Deserializer<'de>, T: Deserialize<'de>>(field: D) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// Reads an enum's word. Unlike `FromStr`, the error lists the words that there are.
fn word<T: DeserializeOwned>(text: &str) -> Result<T, de::value::Error> {
    T::deserialize(text.into_deserializer())
}

/// Refuses a field that asks for a feature which Bulldog lacks.
fn refuse_if(asked: bool, field: &str, feature: &str) -> Result<()> {
    if asked {
        Err(ApiError::unsupported(field, format!("Bulldog has no {feature}")))
    } else {
        Ok(())
    }
}
