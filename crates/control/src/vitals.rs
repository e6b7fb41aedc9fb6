//! The figures by which an operator watches the whole instance.

use std::{sync::atomic::Ordering, time::Duration};

use bulldog_model::{path::PathKind, usage::Totals};

use crate::node::{self, NodeView};
use crate::{Instance, Page, Result};

pub struct Vitals {
    pub companies: Vec<CompanyVitals>,
    pub nodes: Vec<NodeView>,
    /// What this node's backstop audit has found since it started.
    pub findings: u64,
}

pub struct CompanyVitals {
    pub prefix: String,
    pub running: u32,
    pub queued: u32,
    /// How long the issue that has been queued longest has been so.
    pub queue_age: Duration,
    pub paths: Vec<(PathKind, u32)>,
    pub month: Totals,
}

pub fn read(instance: &Instance<'_>) -> Result<Vitals> {
    let (tx, now, nodes) = (instance.tx, instance.now, node::list(instance)?);
    let mut companies = Vec::new();
    for company in tx.companies(Page::ALL)?.items {
        companies.push(CompanyVitals {
            running: tx.running_count(company.id)?,
            queued: tx.queued_count(company.id)?,
            queue_age: now.since(tx.queue_start(company.id)?.unwrap_or(now)),
            paths: tx.path_counts(company.id)?,
            month: tx.company_spend(company.id, now.start_of_month())?,
            prefix: company.issue_prefix,
        });
    }
    Ok(Vitals { companies, nodes, findings: instance.shared.repaired.load(Ordering::Relaxed) })
}

/// Whether the database answers, and still counts this node.
pub fn is_ready(instance: &Instance<'_>) -> Result<bool> {
    let own = instance.tx.find::<bulldog_model::node::Node>(instance.config().node.clone())?;
    Ok(own.is_some_and(|node| !node.gone))
}
