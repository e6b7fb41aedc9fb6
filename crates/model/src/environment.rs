//! Variables for an agent's process, plain or bound to secrets.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{refusal::Refusal, secret::SecretRef};

/// What stands in for a value that must not be shown.
pub const MASK: &str = "***REDACTED***";

/// A plain value can be written, and read back only as [`MASK`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Environment(BTreeMap<String, Variable>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Value {
    Plain { value: String },
    SecretRef(SecretRef),
}

/// A value that may be written as a bare string.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Written")]
pub struct Variable(Value);

impl Variable {
    /// Absent while it is bound to a secret that has not been opened.
    pub fn plain(&self) -> Option<&str> {
        match &self.0 {
            Value::Plain { value } => Some(value),
            Value::SecretRef(_) => None,
        }
    }
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = r#"must be a string, {"type": "plain", "value": …} or {"type": "secret_ref", "secretId": …}"#
)]
enum Written {
    Bare(String),
    Typed(Value),
}

impl From<Written> for Variable {
    fn from(written: Written) -> Self {
        match written {
            Written::Bare(value) => Self(Value::Plain { value }),
            Written::Typed(value) => Self(value),
        }
    }
}

impl Environment {
    pub(crate) fn of(variables: impl Iterator<Item = (String, Variable)>) -> Self {
        Self(variables.collect())
    }

    pub(crate) fn variable(&self, name: &str) -> Option<&Variable> {
        self.0.get(name)
    }

    pub(crate) fn variables_mut(&mut self) -> impl Iterator<Item = (&String, &mut Variable)> {
        self.0.iter_mut()
    }

    /// The chosen variables, each with its value or its secret's id.
    pub(crate) fn spelt_out(&self, chosen: impl Fn(&str) -> bool) -> Vec<(&str, String)> {
        let plain = self.iter().map(|(name, value)| (name, value.to_owned()));
        let bound = self.secret_refs().map(|(name, it)| (name, it.secret_id.to_string()));
        plain.chain(bound).filter(|(name, _)| chosen(name)).collect()
    }

    /// The plain variables.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|(name, value)| Some((name.as_str(), value.plain()?)))
    }

    pub fn secret_refs(&self) -> impl Iterator<Item = (&str, SecretRef)> {
        self.0.iter().filter_map(|(name, Variable(value))| match value {
            Value::Plain { .. } => None,
            Value::SecretRef(reference) => Some((name.as_str(), *reference)),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn set(&mut self, name: String, value: String) {
        self.0.insert(name, Variable(Value::Plain { value }));
    }

    pub fn bind(&mut self, name: String, secret: SecretRef) {
        self.0.insert(name, Variable(Value::SecretRef(secret)));
    }

    pub fn remove(&mut self, name: &str) -> bool {
        self.0.remove(name).is_some()
    }

    /// These variables, with `other`'s on top.
    pub fn overlaid(mut self, other: &Self) -> Self {
        self.0.extend(other.0.clone());
        self
    }

    pub fn masked(&self) -> Self {
        self.clone().overlaid(&self.iter().map(|(name, _)| (name, MASK)).collect())
    }

    /// Puts the stored value back wherever a client returned the mask that it was shown.
    pub fn unmask(&mut self, field: &'static str, stored: &Self) -> Result<(), Refusal> {
        for (name, sent) in &mut self.0 {
            if matches!(&sent.0, Value::Plain { value } if value == MASK) {
                let problem =
                    || Refusal::invalid(field, format!("{name} is masked but has no value"));
                *sent = stored.0.get(name).ok_or_else(problem)?.clone();
            }
        }
        Ok(())
    }

    /// Refuses what no process could be given.
    pub fn check(&self, field: &'static str) -> Result<(), Refusal> {
        let bad_name = self
            .0
            .keys()
            .map(String::as_str)
            .find(|name| name.is_empty() || name.contains(['=', '\0']));
        match bad_name.or(self.iter().find(|(_, value)| value.contains('\0')).map(|(name, _)| name))
        {
            Some(name) => {
                let problem =
                    format!("{name:?} is empty, has `=` in its name, or holds a NUL character");
                Err(Refusal::invalid(field, problem))
            }
            None => Ok(()),
        }
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let mut environment = Self::default();
        pairs.into_iter().for_each(|(name, value)| environment.set(name.into(), value.into()));
        environment
    }
}
