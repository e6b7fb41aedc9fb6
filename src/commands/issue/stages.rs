//! The options that give an issue its review stages.

use bulldog_api::wire;
use bulldog_model::{id::CompanyId, review::StageKind};
use clap::Args;

use crate::{client::Client, error::Result};

#[derive(Args)]
pub struct Stages {
    /// Who reviews the work before it is done; `me` is you. Each one is a stage, in this order
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    reviewer: Vec<String>,
    /// Who approves it after the reviews; `me` is you
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    approver: Vec<String>,
}

impl Stages {
    /// Absent if no option was given.
    pub fn policy(
        &self,
        client: &Client,
        company: CompanyId,
    ) -> Result<Option<wire::ExecutionPolicy>> {
        let reviews = self.reviewer.iter().map(|name| (StageKind::Review, name));
        let approvals = self.approver.iter().map(|name| (StageKind::Approval, name));
        let stage = |(kind, name): (_, &String)| {
            Ok(wire::ExecutionStage::new(kind, client.owner(company, name)?.party()))
        };
        let stages = reviews.chain(approvals).map(stage).collect::<Result<Vec<_>>>()?;
        Ok((!stages.is_empty()).then(|| wire::ExecutionPolicy::with_stages(stages)))
    }
}
