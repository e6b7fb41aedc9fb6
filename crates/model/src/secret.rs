//! Secrets. Their values are stored sealed, and are opened only to start a run.

use serde::{Deserialize, Serialize};

use crate::id::{CompanyId, SecretId};
use crate::{time::Timestamp, words};

/// The most bytes in a value. Linux allows one variable 128 KB.
pub const VALUE_MAX: usize = 64 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Secret {
    pub id: SecretId,
    pub company_id: CompanyId,
    pub name: String,
    /// The variable that it is usually bound to.
    pub key: String,
    pub description: Option<String>,
    pub latest_version: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SealedValue {
    pub secret_id: SecretId,
    pub company_id: CompanyId,
    pub version: u32,
    /// Names the master key without revealing it.
    pub key_id: String,
    /// The nonce and the ciphertext, in hex.
    pub sealed: String,
    pub created_at: Timestamp,
}

/// A variable's binding to a secret.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SecretRef {
    pub secret_id: SecretId,
    #[serde(default)]
    pub version: Version,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Version {
    Pinned(u32),
    Moving(Moving),
}

words! {
    pub enum Moving { Latest }
}

impl Default for Version {
    fn default() -> Self {
        Self::Moving(Moving::Latest)
    }
}

/// The variable name that a secret's name suggests: `Weather key` gives `WEATHER_KEY`.
pub fn default_key(name: &str) -> String {
    crate::text::slug(name).replace('-', "_").to_uppercase()
}
