//! Secrets. A value comes in with a request, and is in nothing that goes out.

use std::fmt;

use bulldog_control::secret::{self as control, BindingHolder, SecretChange};
use bulldog_model::id::{CompanyId, SecretId};
use bulldog_model::{environment::MASK, secret, time::Timestamp};
use serde::{Deserialize, Deserializer, Serialize, de};
use utoipa::ToSchema;
use uuid::Uuid;

objects! {
    pub struct Secret {
        pub id: SecretId,
        pub company_id: CompanyId,
        pub name: String,
        /// The variable that it is usually bound to.
        pub key: String,
        pub description: Option<String>,
        pub provider: SecretProvider,
        pub status: SecretStatus,
        pub latest_version: u32,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct SecretDetail {
        #[serde(flatten)]
        pub secret: Secret,
        pub used_by: Vec<SecretBinding>,
    }

    pub struct SecretBinding {
        #[serde(rename = "type")]
        pub kind: SecretHolder,
        pub id: Uuid,
        pub name: String,
        pub variable: String,
    }

    pub struct SecretRotation {
        pub value: SecretValue,
    }

    pub struct MasterKeyRotated {
        /// How many stored values were sealed again.
        pub resealed: usize,
    }
}

words! {
    pub enum SecretProvider { LocalEncrypted }

    pub enum SecretStatus { Active }

    pub enum SecretHolder { Agent, Project, Routine }
}

requests! {
    pub struct SecretFields {
        /// Required on creation.
        pub name: Option<String>,
        /// Required on creation, and refused afterwards.
        pub value: Option<SecretValue>,
        /// Left out, it is made from the name.
        pub key: Option<String>,
        pub description: Option<Option<String>>,
    }
}

/// Text that no reply, error or log shows.
#[derive(Clone, Default, Serialize, ToSchema)]
pub struct SecretValue(pub String);

impl<'de> Deserialize<'de> for SecretValue {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        // Serde's own message would quote a number.
        String::deserialize(value).map(Self).map_err(|_| de::Error::custom("must be a string"))
    }
}

impl fmt::Debug for SecretValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(MASK)
    }
}

impl From<SecretFields> for SecretChange {
    fn from(SecretFields { name, key, description, .. }: SecretFields) -> Self {
        Self { name, key, description }
    }
}

impl From<secret::Secret> for Secret {
    fn from(secret: secret::Secret) -> Self {
        Self {
            id: secret.id,
            company_id: secret.company_id,
            name: secret.name,
            key: secret.key,
            description: secret.description,
            provider: SecretProvider::LocalEncrypted,
            status: SecretStatus::Active,
            latest_version: secret.latest_version,
            created_at: secret.created_at,
            updated_at: secret.updated_at,
        }
    }
}

impl From<(secret::Secret, Vec<control::Binding>)> for SecretDetail {
    fn from((secret, bindings): (secret::Secret, Vec<control::Binding>)) -> Self {
        Self { secret: secret.into(), used_by: super::all(bindings) }
    }
}

impl From<control::Binding> for SecretBinding {
    fn from(control::Binding { holder, holder_name, variable }: control::Binding) -> Self {
        let (kind, id) = match holder {
            BindingHolder::Agent(agent) => (SecretHolder::Agent, agent.0),
            BindingHolder::Project(project) => (SecretHolder::Project, project.0),
            BindingHolder::Routine(routine) => (SecretHolder::Routine, routine.0),
        };
        Self { kind, id, name: holder_name, variable }
    }
}
