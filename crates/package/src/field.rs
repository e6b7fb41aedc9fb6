//! A field's value, as people type it.

use std::{collections::BTreeMap, str::FromStr};

use bulldog_model::adapter::Settings;
use bulldog_model::context_snapshot::{ExecutionMode, StrategyType};
use bulldog_model::{agent, budget, delivery, goal, issue, project, review, routine};
use bulldog_model::{hours::WorkingHours, time::Timestamp, worktree::WorkspaceMode};
use serde::de::{DeserializeOwned, Error, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::{AuthorType, InputKind, Unblock, as_word};

pub trait Field: DeserializeOwned + Default {
    /// A key with nothing after it counts as left out.
    fn read<'de, D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        Option::deserialize(field).map(Option::unwrap_or_default)
    }
}

impl Field for String {}
impl Field for Settings {}
impl Field for Option<String> {}
impl Field for Option<Timestamp> {}
impl Field for Option<Unblock> {}
impl Field for Option<Value> {}
impl Field for Option<WorkingHours> {}
impl<T: DeserializeOwned> Field for Vec<T> {}

impl<T: DeserializeOwned + Default> Field for BTreeMap<String, T> {
    fn read<'de, D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        let entries = Option::<BTreeMap<String, Option<T>>>::deserialize(field)?;
        Ok(entries.into_iter().flatten().map(|(key, it)| (key, it.unwrap_or_default())).collect())
    }
}

/// Each may be in quotes.
macro_rules! scalars {
    ($($scalar:ty: $expected:literal,)*) => {$(
        impl Field for Option<$scalar> {
            fn read<'de, D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
                scalar(field, $expected)
            }
        }

        impl Field for $scalar {
            fn read<'de, D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
                scalar(field, $expected).map(Option::unwrap_or_default)
            }
        }
    )*};
}

scalars! {
    bool: "true or false",
    f64: "a number, such as 12.5",
    u32: "a whole number, such as 1200",
}

fn scalar<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    field: D,
    expected: &str,
) -> Result<Option<T>, D::Error> {
    let typed = Value::deserialize(field)?;
    let unquoted = typed.as_str().and_then(|it| Value::from_str(&it.to_lowercase()).ok());
    Option::deserialize(unquoted.as_ref().unwrap_or(&typed))
        .map_err(|_| Error::custom(format!("must be {expected}, and is {typed}")))
}

/// Each is read by [`as_word`].
macro_rules! words {
    ($($word:ty,)*) => {$(
        impl Field for Option<$word> {
            fn read<'de, D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
                let word = Option::<String>::deserialize(field)?.map(|typed| as_word(&typed));
                word.map(|word| <$word>::deserialize(word.into_deserializer())).transpose()
            }
        }
    )*};
}

words! {
    AuthorType, ExecutionMode, InputKind, StrategyType, WorkspaceMode,
    agent::OnSuccess, budget::Unit, budget::Window, delivery::DeliveryPolicy,
    goal::GoalLevel, goal::GoalStatus, issue::IssueStatus, issue::Priority,
    project::ProjectStatus, review::StageKind,
    routine::CatchUp, routine::Overlap, routine::RoutineStatus, routine::Signing,
    routine::TriggerKind,
}
