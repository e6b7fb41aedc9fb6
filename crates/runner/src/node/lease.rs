//! Keeping this node's lease, and looking after those of the others.

use std::{io, sync::Arc, time::Duration};

use bulldog_control::node::lease::{self, Tenure};
use bulldog_control::{Error, StoreError};
use tokio::sync::watch;
use tokio::time::sleep;

use super::Node;
use crate::deadline::{Deadline, Limits};
use crate::os;

const RETRY: Duration = Duration::from_secs(1);

/// What the last renewal gave.
#[derive(Clone, Copy)]
pub struct Held {
    deadline: Deadline,
    /// In uptime: when the present unbroken series of renewals began, and when the last was asked for.
    steady_since: Duration,
    asked: Duration,
}

pub type Standing = watch::Sender<Option<Held>>;

/// Returns once a supervisor of this term that starts now would not be told to stop for want of
/// a renewal which is on its way.
pub async fn held(standing: &Standing, term: u64) {
    let is_good = |held: &Option<Held>| {
        held.is_some_and(|Held { deadline, .. }| {
            let left = deadline.left(deadline.term, |it| it.stop_at, os::uptime());
            deadline.term >= term && left != Some(Duration::ZERO)
        })
    };
    standing.subscribe().wait_for(is_good).await.ok();
}

/// Returns only if this node may no longer use the database, and says why.
pub async fn keep(node: Arc<Node>) -> Error {
    let (control, file) = (&node.control, node.home().lease());
    let length = control.config().limits.lease;
    let write = |deadline: Deadline| tokio::task::block_in_place(|| deadline.write(&file));
    let mut bound = Deadline::read(&file).is_some_and(|it| it.limits.is_some());
    let (mut failing, mut unwritten) = (false, None::<Deadline>);
    loop {
        // A node that cannot tell its supervisors of a renewal must let its lease lapse.
        while let Some(Err(_)) = unwritten.map(write) {
            sleep(RETRY).await;
        }
        let asked = os::uptime();
        let renewal = match lease::hold_name(control).await {
            Ok(true) => lease::renew(control, bound).await,
            Ok(false) => {
                Err(StoreError::Database("another server has this node's name".into()).into())
            }
            Err(fault) => Err(fault),
        };
        unwritten = None;
        let outcome = match renewal {
            Err(fatal @ (Error::Refused(_) | Error::Store(StoreError::Newer(_)))) => return fatal,
            Err(fault) => Err(io::Error::other(fault)),
            Ok(Tenure { term, has_peers }) => {
                let limits = has_peers.then(|| Limits::from(asked, length));
                let deadline = Deadline { term, limits };
                write(deadline).inspect_err(|_| unwritten = Some(deadline)).map(|()| deadline)
            }
        };
        let (was_failing, was_bound) = (std::mem::replace(&mut failing, outcome.is_err()), bound);
        let deadline = match outcome {
            Ok(deadline) => deadline,
            Err(error) => {
                if !was_failing {
                    tracing::warn!("cannot renew this node's lease, and will keep trying: {error}");
                }
                sleep(RETRY.min(length.renewal())).await;
                continue;
            }
        };
        if was_failing {
            tracing::info!("renewed this node's lease again");
        }
        node.lease.send_modify(|held| {
            let unbroken =
                held.filter(|last| !was_failing && asked < last.asked + length.stop_after());
            let steady_since = unbroken.map_or(os::uptime(), |last| last.steady_since);
            *held = Some(Held { deadline, steady_since, asked });
        });
        bound = deadline.limits.is_some();
        if !control.is_shared() {
            return std::future::pending().await;
        }
        // The others are told at once that the supervisors now have a deadline.
        if was_bound || !bound {
            sleep(length.renewal()).await;
        }
    }
}

/// After each renewal, takes over from nodes that are gone and makes up for lost signals.
pub async fn look_around(node: Arc<Node>) {
    let (control, mut renewals) = (&node.control, node.lease.subscribe());
    renewals.mark_changed();
    while renewals.changed().await.is_ok() {
        let Some(Held { steady_since, .. }) = *renewals.borrow_and_update() else { continue };
        // When the database has been away, all leases are late, and the others need time to renew.
        if os::uptime() >= steady_since + control.config().limits.lease.probation() {
            for gone in lease::expire(control).await.unwrap_or_default() {
                tracing::warn!("the node {gone} has lost its lease, and its runs");
            }
        }
        if let Err(error) = lease::catch_up(control).await {
            tracing::warn!("cannot take over from other nodes: {error}");
        }
        control.signals().rouse();
    }
}
