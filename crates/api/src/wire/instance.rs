//! The server as a whole.

use bulldog_control::audit;
use bulldog_model::id::CompanyId;

objects! {
    pub struct Health {
        pub status: HealthStatus,
        pub version: String,
        pub deployment_mode: DeploymentMode,
    }

    pub struct Audit {
        /// Empty when all is well.
        pub findings: Vec<Finding>,
        /// How many findings the server has repaired since it started. It should be none.
        pub repaired: u64,
    }

    pub struct Finding {
        /// The number of the invariant that is broken.
        pub invariant: u8,
        pub name: String,
        pub company_id: CompanyId,
        pub detail: String,
    }
}

words! {
    pub enum HealthStatus { Ok }

    pub enum DeploymentMode { LocalTrusted, Authenticated }
}

impl From<audit::Audit> for Audit {
    fn from(audit::Audit { findings, repaired }: audit::Audit) -> Self {
        Self { findings: super::all(findings), repaired }
    }
}

impl From<audit::Finding> for Finding {
    fn from(audit::Finding { invariant, company, detail }: audit::Finding) -> Self {
        Self {
            invariant: invariant.number(),
            name: invariant.name().to_owned(),
            company_id: company,
            detail,
        }
    }
}
