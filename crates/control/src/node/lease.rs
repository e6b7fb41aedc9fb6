//! Leases. A node keeps its runs while it renews, and the others take over when it has not.
//!
//! A node's row changes under no company's lock. Each company then catches up in a command of its
//! own, which any node may run, and repeat.

use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::id::CompanyId;
use bulldog_model::node::{Node, NodeRole};
use bulldog_model::run::{Fate, LogState, Run, Survival};
use bulldog_model::spool::{Ending, RunResult};
use bulldog_model::{event::Action, refusal::Refusal, text, time::Timestamp};
use serde_json::json;

use super::locked;
use crate::{Command, Control, Credential::System, Instance, Pending, Result, lifecycle, run};

/// What a node says of itself, besides its name and its limits.
#[derive(Clone, Default)]
pub struct Profile {
    pub role: NodeRole,
    pub labels: Vec<String>,
    pub url: String,
    pub key: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tenure {
    pub term: u64,
    /// A node that is alone needs no deadline, since nobody could take its runs.
    pub has_peers: bool,
}

pub(crate) fn clock(instance: &Instance<'_>) -> Result<Timestamp> {
    Ok(instance.shared.world.shared_now(instance.tx)?)
}

/// False while another server runs under this node's name, as one in a copy of its home would.
/// A server that has died or frozen loses the name within [`bulldog_model::node::Lease::stall`].
pub fn hold_name(control: &Control) -> Pending<bool> {
    control.write_apart(|instance| Ok(instance.tx.hold_node_name(&instance.config().node)?))
}

/// Enters this node in the records, or brings its entry up to date.
pub fn join(control: &Control, profile: Profile) -> Pending<()> {
    control.register(System, move |instance| {
        let (config, Profile { role, labels, url, key }) = (instance.config(), profile);
        let (known, now) = (instance.tx.lock_node(&config.node)?, clock(instance)?);
        let node = Node {
            name: config.node.clone(),
            role,
            labels,
            capacity: config.limits.node_runs,
            url,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            key_hash: text::digest(key),
            draining: false,
            // Above any term of a node that had the name and was forgotten.
            term: now.millis().cast_unsigned(),
            bound: false,
            gone: false,
            renewed_at: now,
            expires_at: now + config.limits.lease.0,
        };
        let Some(Node { draining, term, bound, gone, expires_at, key_hash, .. }) = known else {
            return Ok(instance.tx.insert(&node)?);
        };
        // A node that is not bound may have agents at work long after its lease.
        let may_be_at_work = expires_at >= now || (!bound && expires_at.millis() > 0);
        if instance.shared.is_shared && key_hash != node.key_hash && !gone && may_be_at_work {
            return Err(Refusal::NodeNameTaken(node.name).into());
        }
        let known = Node { draining, term, bound, gone, expires_at, ..node };
        Ok(instance.tx.update(&renewed(instance, known, now))?)
    })
}

fn renewed(instance: &Instance<'_>, node: Node, now: Timestamp) -> Node {
    // Its supervisors may still go by a longer lease, from before a restart.
    let expires_at = node.expires_at.max(now + instance.config().limits.lease.0);
    Node {
        term: node.term + u64::from(node.gone),
        gone: false,
        renewed_at: now,
        expires_at,
        ..node
    }
}

/// `bound` says that this node's supervisors have a deadline. It fails for good if the node has
/// been forgotten, or the data upgraded.
pub fn renew(control: &Control, bound: bool) -> Pending<Tenure> {
    control.write_apart(move |instance| {
        instance.tx.version()?;
        let node = locked(instance, &instance.config().node)?;
        let has_peers = instance.shared.is_shared && instance.tx.nodes()?.len() > 1;
        let node = Node { bound: bound && has_peers, ..renewed(instance, node, clock(instance)?) };
        instance.tx.update(&node)?;
        Ok(Tenure { term: node.term, has_peers })
    })
}

/// Marks as gone the other nodes whose leases have ended, and names them.
pub fn expire(control: &Control) -> Pending<Vec<String>> {
    control.write(System, |instance| {
        let mut expired = instance.tx.lock_expired_nodes(clock(instance)?)?;
        expired.retain(|node| node.name != instance.config().node);
        let mark = |node| {
            let node = Node { gone: true, ..node };
            instance.stir();
            Ok(instance.tx.update(&node).map(|()| node.name)?)
        };
        expired.into_iter().map(mark).collect()
    })
}

/// The companies that have yet to catch up with a node, each with that node's name.
pub fn behind(instance: &Instance<'_>) -> Result<Vec<(CompanyId, String)>> {
    let mut behind = Vec::new();
    for node in instance.tx.nodes()? {
        let companies = instance.tx.companies_behind(&node)?;
        behind.extend(companies.into_iter().map(|company| (company, node.name.clone())));
    }
    Ok(behind)
}

pub async fn catch_up(control: &Control) -> Result<()> {
    // One company's fault must not keep the others waiting.
    let mut fault = Ok(());
    for (company, node) in control.instance_query(System, behind).await? {
        fault = fault.and(control.command(System, company, move |cx, _| reckon(cx, &node)).await);
    }
    fault
}

/// Ends the company's runs on the node if that is gone, and tells its issues how the node stands.
pub fn reckon(cx: &mut Command<'_>, name: &str) -> Result<()> {
    let Some(node) = cx.tx.find::<Node>(name.to_owned())? else { return Ok(()) };
    if cx.tx.set_away(cx.company.id, name, !node.takes_runs())? {
        // Channels and open pages go by events, and an issue may now need a person.
        let details = json!({"node": name, "takesRuns": node.takes_runs()});
        cx.record(Action::NodeChanged, cx.company.id.0, details)?;
        cx.touch(cx.tx.clean_ups_due_on(cx.company.id, name)?);
    }
    let (company, running) = (cx.company.id, cx.tx.running_on(name)?);
    for lost in running.into_iter().filter(|run| node.gone && run.company_id == company) {
        let survival =
            Survival { process: Fate::Lost, session: Fate::Unknown, workspace: Fate::Unknown };
        lifecycle::finalize(cx, lost.id, RunResult::unheard(lapsed(name), cx.now), Some(survival))?;
        // If the node comes back, it books what the run spent after it was cut off.
        run::save(cx, &mut Run { log_state: LogState::Due, ..cx.get(lost.id)? })?;
    }
    cx.stir();
    cx.touch_queued_issues()
}

pub(crate) fn lapsed(node: &str) -> Ending {
    Ending::Failed(Failure::new(FailureKind::Lost, format!("The node {node} lost its lease")))
}
